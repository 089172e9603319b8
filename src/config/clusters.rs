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
pub(super) fn split(name: &str) -> Option<(&str, &str)> {
    if name.starts_with("ssh://") {
        return None;
    }
    name.split_once('/')
}

impl Host {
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
pub(super) fn show_quotas_once(hosts: &mut [Host]) {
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
