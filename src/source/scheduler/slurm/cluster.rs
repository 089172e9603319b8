//! Which cluster a login's commands go to, and what tells that cluster from others.

use super::Slurm;
use crate::{
    model::Text,
    source::{ClusterId, Error, Result, succeeded},
    transport::{Command, Shell},
};

#[derive(Debug, Default, PartialEq)]
pub struct Cluster {
    /// Empty unless the user has set `SLURM_CLUSTERS`.
    pub name: Text,
    /// It is not the login's own, so commands must name it.
    pub is_remote: bool,
    /// The variable names others too.
    pub has_others: bool,
}

impl Cluster {
    /// Goes where the user's own commands go, given `SLURM_CLUSTERS`.
    pub async fn find(shell: &Shell, variable: &str) -> Result<Self> {
        if variable.is_empty() {
            return Ok(Self::default());
        }

        let config = shell
            .run(Command::new("unset SLURM_CLUSTERS; scontrol show config"))
            .await;
        let own = succeeded("scontrol", config).and_then(|config| {
            let name = setting(&config.text(), "ClusterName").map(Text::from);
            name.ok_or_else(|| {
                Error::Unparsable("scontrol show config names no cluster".to_owned())
            })
        });
        Self::choose(variable, own)
    }

    /// Job ids collide between clusters, and scancel would cancel an id on each, so a host is only ever one of them.
    fn choose(variable: &str, own: Result<Text>) -> Result<Self> {
        let names: Vec<_> = variable
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .collect();
        let is_all = names.iter().any(|name| name.eq_ignore_ascii_case("all"));
        let has_others = is_all || names.len() > 1;

        match (own, names.first()) {
            (Ok(own), _) if is_all || names.iter().any(|name| name.eq_ignore_ascii_case(&own)) => {
                Ok(Self {
                    name: own.to_lowercase(),
                    is_remote: false,
                    has_others,
                })
            }
            (Err(error), _) if has_others => Err(error),
            (_, Some(first)) => Ok(Self {
                name: first.to_lowercase().into(),
                is_remote: true,
                has_others,
            }),
            (_, None) => Ok(Self::default()),
        }
    }
}

/// From `scontrol show config`. A key may carry an index, as in `SlurmctldHost[0]`.
fn setting<'a>(config: &'a str, key: &str) -> Option<&'a str> {
    let mut settings = config.lines().filter_map(|line| line.split_once('='));
    settings
        .find(|(name, _)| name.trim().split('[').next() == Some(key))
        .map(|(_, value)| value.trim())
}

impl Slurm {
    pub(super) async fn read_identity(&self) -> Result<Option<ClusterId>> {
        let config = self
            .ask("scontrol", "scontrol show config")
            .await?
            .text()
            .into_owned();
        let name = [
            "ClusterName",
            "ControlMachine",
            "SlurmctldHost",
            "SlurmctldPort",
        ]
        .map(|key| setting(&config, key).unwrap_or_default())
        .join(" ");

        // Names such as `linux` on `master` are common, so the controller's start time must agree too.
        let started = setting(&config, "BOOT_TIME")
            .ok_or_else(|| Error::unreadable("scontrol", &self.info))?;
        Ok((!name.contains("localhost")).then(|| ClusterId {
            name,
            instance: started.to_owned(),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_several_clusters_the_logins_own_is_shown_if_it_is_among_them() {
        let choose = |variable| {
            let cluster = Cluster::choose(variable, Ok("home".into())).unwrap();
            (
                cluster.name.to_string(),
                cluster.is_remote,
                cluster.has_others,
            )
        };
        assert_eq!(choose("far"), ("far".into(), true, false));
        assert_eq!(choose("Home"), ("home".into(), false, false));
        assert_eq!(choose("far,home"), ("home".into(), false, true));
        assert_eq!(choose("all"), ("home".into(), false, true));
        assert_eq!(choose("far,wide"), ("far".into(), true, true));

        let down = || Err(Error::Unreachable(String::new()));
        assert!(
            Cluster::choose("far", down()).is_ok() && Cluster::choose("far,home", down()).is_err()
        );
    }
}
