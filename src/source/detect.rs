//! Connects to a host and finds out what it runs.

use super::{
    Error, HostInfo, Result, Scheduler, Site,
    facts::Facts,
    host::RemoteHost,
    scheduler::pbs::{Flavour, Pbs},
    scheduler::sge::GridEngine,
    scheduler::slurm::Slurm,
    scheduler::version::{Tool, Version},
};
use crate::{
    config::{Host, SchedulerKind},
    model::Text,
    transport::{ConnectError, Connector, Login, Shell},
};
use std::{sync::Arc, time::Instant};

/// Each is also the name of the module that is tried for it.
const KINDS: [SchedulerKind; 4] = [
    SchedulerKind::Slurm,
    SchedulerKind::Sge,
    SchedulerKind::Torque,
    SchedulerKind::Pbs,
];

type Connected<T> = std::result::Result<T, ConnectError>;

/// One attempt to find out what a host runs.
pub struct Detection<'a> {
    pub host: &'a Host,
    pub connector: &'a Connector,
    /// When the user asked for this connection, if they did.
    pub asked: Option<Instant>,
    /// An earlier connection that found a scheduler. Its jobs are on screen, so no other will do.
    pub earlier: Option<&'a HostInfo>,
}

impl Detection<'_> {
    pub async fn connect(&self) -> Connected<Site> {
        let setup = self
            .earlier
            .map_or(&self.host.setup, |earlier| &earlier.setup)
            .clone();
        let login = self
            .connector
            .open(&self.host.ssh, setup.as_deref(), self.asked)
            .await?;
        self.probe(login, setup).await
    }

    /// Probes on the login of `site`, which costs no new one.
    pub async fn probe_again(&self, site: &Site) -> Connected<Site> {
        match &site.login {
            Some(login) => self.probe(login.clone(), site.about.setup.clone()).await,
            None => self.connect().await,
        }
    }

    async fn probe(&self, mut login: Login, mut setup: Option<String>) -> Connected<Site> {
        let (facts, mut version) =
            tokio::join!(read_facts(&login.shell), self.find_version(&login.shell));
        let mut facts = facts?;

        let may_need_a_module =
            setup.is_none() && self.earlier.is_none() && !facts.get("modules").is_empty();
        if may_need_a_module && let Some(module) = self.find_module(&login.shell, &version).await {
            // The first channel must go first, where a host allows only one.
            let destination = [login.destination.clone()];
            drop(login);

            login = self
                .connector
                .open(&destination, Some(&module), self.asked)
                .await?;
            setup = Some(module);
            facts = read_facts(&login.shell).await?;
            version = self.find_version(&login.shell).await;
        }

        let opened = match self.judge(version)? {
            Ok(Some((kind, version))) => self.open(kind, version, &login.shell, &facts).await,
            Ok(None) => Ok(None),
            Err(fault) => Err(fault),
        };
        let scheduler_fault = opened.as_ref().err().cloned();
        let scheduler = opened.unwrap_or_default();

        let about = HostInfo {
            hostname: facts.get("hostname").into(),
            user: facts.get("user").into(),
            route: login.route.clone(),
            destination: login.destination.clone(),
            setup,
            scheduler: scheduler.as_ref().map(|scheduler| scheduler.info().clone()),
            scheduler_fault,
            has_nvidia_smi: facts.has("nvidia-smi"),
        };
        let machine = Box::new(RemoteHost::new(login.shell.clone()));
        Ok(Site {
            about: Arc::new(about),
            scheduler,
            machine,
            login: Some(login),
        })
    }

    fn wanted(&self) -> SchedulerKind {
        self.earlier
            .and_then(|earlier| earlier.scheduler.as_ref())
            .map_or(self.host.scheduler, |info| info.kind)
    }

    /// The schedulers that will do. One that `setup` names comes first.
    fn candidates(&self) -> Vec<SchedulerKind> {
        let setup = self
            .host
            .setup
            .as_deref()
            .unwrap_or_default()
            .to_lowercase();
        let mut kinds: Vec<_> = KINDS
            .into_iter()
            .filter(|&kind| [SchedulerKind::Auto, kind].contains(&self.wanted()))
            .collect();
        kinds.sort_by_key(|&kind| !setup.contains(<&str>::from(kind)));
        kinds
    }

    /// The first tool that is there decides. One that fails never hands the host to the next scheduler.
    async fn find_version(&self, shell: &Shell) -> Version {
        let candidates = self.candidates();
        let mut asked = Vec::new();

        for tool in candidates.iter().map(|&kind| Tool::of(kind)) {
            if asked.contains(&tool) {
                continue;
            }
            asked.push(tool);

            match tool.version(shell).await {
                Version::Absent => {}
                Version::Known(kind, _) if !candidates.contains(&kind) => {}
                version => return version,
            }
        }
        Version::Absent
    }

    /// The `module load` line that brings in a scheduler's tools, or a working copy of the tool that failed.
    async fn find_module(&self, shell: &Shell, version: &Version) -> Option<String> {
        // With `auto`, a module could put another scheduler in the place of the one that failed.
        let is_configured = self.host.scheduler != SchedulerKind::Auto;
        match version {
            Version::Absent => {}
            Version::Failed(Error::Refused(_)) if is_configured => {}
            _ => return None,
        }

        let candidates = self.candidates();
        for &kind in &candidates {
            let setup = format!("module load {}", <&str>::from(kind));
            match Tool::of(kind).version_after(&setup, shell).await {
                Version::Known(found, _) if candidates.contains(&found) => return Some(setup),
                _ => {}
            }
        }
        None
    }

    /// The scheduler to open. The inner error is worth another probe, and the outer one needs the user.
    fn judge(&self, version: Version) -> Connected<Result<Option<(SchedulerKind, Text)>>> {
        let wanted = self.wanted();
        let name: &str = wanted.into();
        let is_configured = self.host.scheduler != SchedulerKind::Auto;

        Ok(match version {
            Version::Known(kind, version) => Ok(Some((kind, version))),
            // A site's wrapper may not know --version.
            Version::Failed(Error::Refused(_)) if is_configured => {
                Ok(Some((wanted, "unknown".into())))
            }
            Version::Failed(Error::Refused(why)) if self.earlier.is_none() => {
                let why = why.trim_end_matches('.');
                Err(Error::Refused(format!(
                    "{why}. If only --version fails there, set `scheduler` for this host"
                )))
            }
            Version::Failed(error) => Err(error),
            Version::Absent if matches!(wanted, SchedulerKind::Auto | SchedulerKind::None) => {
                Ok(None)
            }
            Version::Absent if self.earlier.is_some() => Err(Error::Unreachable(format!(
                "the tools of `{name}` are no longer on its PATH"
            ))),
            Version::Absent => {
                return Err(ConnectError::Refused(format!(
                    "the tools of `{name}` are not on its PATH. Add the line that loads them to its config, such as: setup = \"module load {name}\""
                )));
            }
        })
    }

    async fn open(
        &self,
        kind: SchedulerKind,
        version: Text,
        shell: &Shell,
        facts: &Facts,
    ) -> Result<Option<Box<dyn Scheduler>>> {
        let (shell, host) = (shell.clone(), self.host);
        let scheduler: Box<dyn Scheduler> = match kind {
            SchedulerKind::Slurm => Box::new(Slurm::open(shell, version, facts).await?),
            SchedulerKind::Sge => Box::new(GridEngine::new(shell, version, host)),
            SchedulerKind::Torque => {
                Box::new(Pbs::new(shell, Flavour::Torque, version, host, facts))
            }
            SchedulerKind::Pbs => Box::new(Pbs::new(shell, Flavour::Open, version, host, facts)),
            SchedulerKind::Auto | SchedulerKind::None => return Ok(None),
        };

        let before = self.earlier.and_then(|earlier| earlier.scheduler.as_ref());
        if before.is_some_and(|before| before.cluster != scheduler.info().cluster) {
            let why = "its login now leads to another cluster. Start hpctop again to see that one";
            return Err(Error::Refused(why.to_owned()));
        }
        Ok(Some(scheduler))
    }
}

async fn read_facts(shell: &Shell) -> Connected<Facts> {
    Facts::read(shell).await.map_err(|error| match error {
        Error::Unreachable(why) => ConnectError::Unreachable(why),
        other => {
            ConnectError::Refused(format!("{other}. hpctop needs sh, awk and coreutils there"))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scheduler_that_setup_loads_is_tried_first() {
        let first = |setup: Option<&str>| {
            let host = Host {
                setup: setup.map(str::to_owned),
                ..Host::named("h")
            };
            Detection {
                host: &host,
                connector: &Connector::new(None, None),
                asked: None,
                earlier: None,
            }
            .candidates()[0]
        };
        assert_eq!(
            [first(None), first(Some("module load SGE/8"))],
            [SchedulerKind::Slurm, SchedulerKind::Sge]
        );
    }
}
