//! Hosts named `HOST/CLUSTER`, which are other clusters that HOST's login reaches.

use super::{
    Host,
    document::{Error, Item},
};

/// Which of a login's other clusters the dashboard adds.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Clusters {
    /// Those on which the user has jobs.
    #[default]
    Auto,
    All,
    None,
    Named(Vec<String>),
}

impl Clusters {
    pub(super) fn read(item: &Item) -> Result<Self, Error> {
        let mut words = Vec::new();
        for entry in item.list() {
            let text = entry.text()?.to_lowercase();
            // Slurm's own lists have commas, so people write them here too.
            let names = text.split(',').map(str::trim);
            words.extend(names.filter(|name| !name.is_empty()).map(str::to_owned));
        }

        let words: Vec<_> = words.iter().map(String::as_str).collect();
        match words[..] {
            ["auto"] => return Ok(Self::Auto),
            ["all"] => return Ok(Self::All),
            ["none"] | [] => return Ok(Self::None),
            _ => {}
        }

        let mut names = Vec::new();
        for word in words {
            if ["auto", "all", "none"].contains(&word) {
                return Err(item.error(format!(
                    "`{word}` cannot be one of a list. Write: clusters = \"{word}\""
                )));
            }
            names.push(cluster_name(word).map_err(|why| item.error(why))?);
        }
        Ok(Self::Named(names))
    }
}

/// The name in lower case, as Slurm keeps it, if it names exactly one cluster.
pub fn cluster_name(text: &str) -> Result<String, String> {
    let name = text.to_lowercase();

    let is_one_word = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c));
    if !is_one_word || name.is_empty() || name.starts_with('-') {
        return Err(format!(
            "{text:?} is not the name of a cluster. `sacctmgr list cluster` shows the names"
        ));
    }

    // Job ids collide between clusters, so an action on all of them would hit the wrong jobs.
    if name == "all" {
        return Err(
            "a host is one cluster, never all. To see them all, set: clusters = \"all\"".to_owned(),
        );
    }
    Ok(name)
}

/// The login and the cluster of a name such as `teton/wice`.
fn split(name: &str) -> Option<(&str, &str)> {
    let (login, cluster) = name.split_once('/')?;

    // With more slashes it is a URI, or a chain of gateways that the SSH config takes apart.
    (!cluster.contains(['/', '@'])).then_some((login, cluster))
}

impl Host {
    /// The settings of `host` laid over those of its login, if it is named `HOST/CLUSTER`. With an
    /// `ssh` of its own it is a login, and its name is only a label.
    pub(super) fn read_cluster(
        host: &Self,
        table: &Item,
        configured: &[Self],
        schedulers: &[&'static str],
    ) -> Result<Option<Self>, Error> {
        let items = table.fields(&Self::KEYS)?;
        let has_own_login = items.iter().any(|item| item.key == "ssh");
        if has_own_login || split(&host.name).is_none() {
            return Ok(None);
        }

        let mut cluster = Self::derive(&host.name, configured).map_err(|why| table.error(why))?;
        for item in items {
            match item.key.as_str() {
                "name" => {}
                "clusters" => {
                    let login = cluster.login_name();
                    return Err(item.error(format!("`clusters` belongs to the host `{login}`")));
                }
                _ => cluster.set(&item, schedulers)?,
            }
        }
        Ok(Some(cluster))
    }

    /// The configured host of that name, or else one that has only its login's settings.
    pub(super) fn find(name: &str, configured: &[Self]) -> Result<Self, String> {
        let is_named = |host: &&Self| host.name.eq_ignore_ascii_case(name);

        match configured.iter().find(is_named) {
            Some(host) => Ok(host.clone()),
            None => Self::derive(name, configured),
        }
    }

    fn derive(name: &str, configured: &[Self]) -> Result<Self, String> {
        let host = match split(name) {
            Some((login, cluster)) => {
                Self::find(login, configured)?.on_cluster(&cluster_name(cluster)?)
            }
            None => Self::named(name),
        };

        host.check_destinations()?;
        Ok(host)
    }

    /// The host whose login this one uses. That is itself, unless it is `HOST/CLUSTER`.
    pub fn login_name(&self) -> &str {
        let parts = self.cluster.as_ref().and(split(&self.name));
        parts.map_or(&self.name, |(login, _)| login)
    }

    /// Whether this is one of the clusters that are reached through `login`.
    pub fn is_cluster_of(&self, login: &Self) -> bool {
        self.cluster.is_some() && self.login_name().eq_ignore_ascii_case(&login.name)
    }

    /// The host for another cluster behind this login. `cluster` is from [`cluster_name`].
    pub fn on_cluster(&self, cluster: &str) -> Self {
        Self {
            name: format!("{}/{cluster}", self.name),
            cluster: Some(cluster.to_owned()),
            clusters: Clusters::None,
            // These describe the login's own cluster.
            gpu_template: None,
            rates: None,
            color: None,
            ..self.clone()
        }
    }

    /// Takes its name for the SSH alias that it is, and not for `HOST/CLUSTER`.
    pub fn make_login(&mut self, alias: String) {
        self.ssh = vec![alias.clone()];
        self.name = alias;
        self.cluster = None;
        self.clusters = Clusters::default();
    }

    /// As [`Self::on_cluster`], to be shown beside this host, which has the quotas already.
    pub fn companion(&self, cluster: &str) -> Self {
        Self {
            quotas: Some(Vec::new()),
            ..self.on_cluster(cluster)
        }
    }
}

/// Adds the clusters that each host's `clusters` lists, right after that host.
pub fn with_named_clusters(hosts: &[Host]) -> Vec<Host> {
    let mut all: Vec<Host> = Vec::new();

    for host in hosts {
        all.push(host.clone());

        let Clusters::Named(names) = &host.clusters else {
            continue;
        };
        for name in names {
            let companion = host.companion(name);
            let mut known = hosts.iter().chain(&all);
            if !known.any(|known| known.name.eq_ignore_ascii_case(&companion.name)) {
                all.push(companion);
            }
        }
    }
    all
}

/// Leaves the quotas of one login to one of its hosts: the login's own, or else the first.
pub fn show_quotas_once(hosts: &mut [Host]) {
    for place in 0..hosts.len() {
        let host = &hosts[place];
        if host.cluster.is_none() {
            continue;
        }

        let shows_them = |(other_place, other): (usize, &Host)| {
            let has_precedence = other.cluster.is_none() || other_place < place;
            let is_same_login = other.login_name().eq_ignore_ascii_case(host.login_name());
            has_precedence && is_same_login && other.quotas == host.quotas
        };
        if hosts.iter().enumerate().any(shows_them) {
            hosts[place].quotas = Some(Vec::new());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use std::time::Duration;

    fn parse(text: &str) -> Result<Config, String> {
        Config::parse(text, &["slurm"]).map_err(|error| error.to_string())
    }

    fn select(text: &str, names: &[&str]) -> Vec<Host> {
        let names: Vec<_> = names.iter().map(|name| name.to_string()).collect();
        parse(text).unwrap().select(&names).unwrap()
    }

    #[test]
    fn clusters_is_a_word_or_a_list_however_it_is_typed() {
        let read = |value: &str| {
            let config = parse(&format!("[[host]]\nname = 'a'\nclusters = {value}"))?;
            Ok::<_, String>(config.hosts[0].clusters.clone())
        };
        let named = Clusters::Named(vec!["genius".to_owned(), "wice".to_owned()]);

        assert_eq!(read("' All '"), Ok(Clusters::All));
        assert_eq!(read("[]"), Ok(Clusters::None));
        assert_eq!(read("['Genius', 'wice']").as_ref(), Ok(&named));
        assert_eq!(read("'genius, wice'"), Ok(named));
        assert!(read("['all', 'wice']").unwrap_err().contains("of a list"));
        assert!(
            read("'a b'")
                .unwrap_err()
                .contains("line 3: \"a b\" is not")
        );
    }

    #[test]
    fn a_cluster_has_its_logins_rules_but_not_its_prices() {
        let text = "[[host]]\nname = 'site/Wice'\ncolor = 'red'\n\
                    [[host]]\nname = 'site'\nssh = 'login'\nmin_interval = '1m'\n\
                    gpu_template = 'srun -p {queue}'";

        for name in ["site/wice", "site/other"] {
            let host = &select(text, &[name])[0];
            assert_eq!((host.name.as_str(), host.login_name()), (name, "site"));
            assert_eq!(host.ssh, ["login"]);
            assert_eq!(host.min_interval, Some(Duration::from_secs(60)));
            assert_eq!(host.gpu_template, None);
            assert_eq!(host.color.is_some(), name == "site/wice");
        }
    }

    #[test]
    fn a_slash_in_the_name_of_a_host_with_its_own_ssh_is_only_a_label() {
        let host = &select("[[host]]\nname = 'lab/gpu'\nssh = 'gpu1'", &["lab/gpu"])[0];

        assert_eq!(
            (host.cluster.as_ref(), host.login_name()),
            (None, "lab/gpu")
        );
        assert_eq!(select("", &["ssh://me@login:22"])[0].cluster, None);
    }

    #[test]
    fn one_host_of_a_login_shows_its_quotas() {
        let show = |names: &[&str]| -> Vec<bool> {
            let mut hosts = select("", names);
            show_quotas_once(&mut hosts);
            hosts.iter().map(|host| host.quotas.is_none()).collect()
        };

        assert_eq!(show(&["a/x", "a", "b/x"]), [false, true, true]);
        assert_eq!(show(&["a/x", "a/y"]), [true, false]);
    }
}
