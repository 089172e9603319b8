//! Which cluster a login's commands go to, and what tells that cluster from others.

use super::Slurm;
use crate::{
    model::Text,
    source::{ClusterId, Error, Result, succeeded},
    transport::{Command, Output, Shell, quote},
};

/// The settings that together name a cluster.
const NAMING_KEYS: [&str; 4] = [
    "ClusterName",
    "ControlMachine",
    "SlurmctldHost",
    "SlurmctldPort",
];

/// A controller that is down keeps its clients trying for longer, and must not delay other clusters.
const NAME_SECONDS: u64 = 3;

#[derive(Debug, Default, PartialEq)]
pub struct Cluster {
    /// Empty unless the host's name or `SLURM_CLUSTERS` chooses it.
    pub name: Text,
    /// It is not the login's own, so commands must name it.
    pub is_remote: bool,
    /// `SLURM_CLUSTERS` names other clusters too.
    pub has_others: bool,
}

impl Cluster {
    /// The cluster of a host named `HOST/CLUSTER`.
    pub async fn named(shell: &Shell, name: &str) -> Self {
        // Naming the login's own cluster is safe, but makes every call depend on slurmdbd.
        let own = read_name(shell, None).await;

        Self {
            name: name.into(),
            is_remote: !own.is_ok_and(|own| own == name),
            has_others: false,
        }
    }

    /// The cluster that the user's own commands go to, given the value of `SLURM_CLUSTERS`.
    pub async fn find(shell: &Shell, variable: &str) -> Result<Self> {
        if variable.is_empty() {
            return Ok(Self::default());
        }

        let own = read_name(shell, None).await;
        Self::choose(variable, own)
    }

    /// Picks the login's `own` cluster if the variable names it, and else the first that it names.
    ///
    /// A host is only ever one cluster, as job ids collide between clusters, and scancel would
    /// cancel an id on each.
    fn choose(variable: &str, own: Result<Text>) -> Result<Self> {
        let names: Vec<_> = variable
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .collect();
        let is_named = |cluster: &str| names.iter().any(|name| name.eq_ignore_ascii_case(cluster));
        let names_all = is_named("all");
        let has_others = names_all || names.len() > 1;

        match own {
            Ok(own) if names_all || is_named(&own) => {
                return Ok(Self {
                    name: own,
                    is_remote: false,
                    has_others,
                });
            }
            // Among several, the choice depends on which is the login's own.
            Err(error) if has_others => return Err(error),
            _ => {}
        }

        let Some(first) = names.first() else {
            return Ok(Self::default());
        };
        Ok(Self {
            name: first.to_lowercase().into(),
            is_remote: true,
            has_others,
        })
    }
}

/// What the controller of `cluster`, or else of the login's own, calls itself, in lower case.
pub async fn read_name(shell: &Shell, cluster: Option<&str>) -> Result<Text> {
    let option = match cluster {
        Some(cluster) => format!(" -M {}", quote(cluster)),
        None => String::new(),
    };
    let script = format!("unset SLURM_CLUSTERS; scontrol{option} show config");

    let command = Command::new(script).timeout(NAME_SECONDS);
    let config = succeeded("scontrol", shell.run(command).await)?;

    let name = setting(&config.text(), "ClusterName").map(Text::from_str_to_lowercase);
    name.ok_or_else(|| Error::Unparsable("scontrol show config names no cluster".to_owned()))
}

/// A value in `scontrol show config`. A key may carry an index, as in `SlurmctldHost[0]`.
pub fn setting<'a>(config: &'a str, key: &str) -> Option<&'a str> {
    config.lines().find_map(|line| {
        let (name, value) = line.split_once('=')?;
        let without_index = name.trim().split('[').next()?;
        (without_index == key).then(|| value.trim())
    })
}

impl Slurm {
    pub(super) async fn show_config(&self) -> Result<Output> {
        let cluster = self.cluster_option();
        self.ask("scontrol", &format!("scontrol{cluster} show config"))
            .await
    }

    pub(super) async fn read_identity(&self) -> Result<Option<ClusterId>> {
        let output = self.show_config().await?;
        let config = output.text();

        let name = NAMING_KEYS
            .map(|key| setting(&config, key).unwrap_or_default())
            .join(" ");

        // Names such as `linux` on `master` are common, so the controller's start time must agree
        // too.
        let started = setting(&config, "BOOT_TIME")
            .ok_or_else(|| Error::unreadable("scontrol", &self.info))?;

        // A controller on `localhost` is another machine for every login.
        if name.contains("localhost") {
            return Ok(None);
        }

        Ok(Some(ClusterId {
            name,
            instance: started.to_owned(),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cluster(name: &str, is_remote: bool, has_others: bool) -> Cluster {
        Cluster {
            name: name.into(),
            is_remote,
            has_others,
        }
    }

    #[test]
    fn of_several_clusters_the_logins_own_is_shown_if_it_is_among_them() {
        let choose = |variable| Cluster::choose(variable, Ok("home".into())).unwrap();
        assert_eq!(choose("far"), cluster("far", true, false));
        assert_eq!(choose("Home"), cluster("home", false, false));
        assert_eq!(choose("far,home"), cluster("home", false, true));
        assert_eq!(choose("all"), cluster("home", false, true));
        assert_eq!(choose("far,wide"), cluster("far", true, true));

        let down = || Err(Error::Unreachable(String::new()));
        assert!(Cluster::choose("far", down()).is_ok());
        assert!(Cluster::choose("far,home", down()).is_err());
    }
}
