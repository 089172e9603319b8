//! Connects to a host and finds out what it runs.

use super::{
    Error, HostInfo, Result, Scheduler, SchedulerInfo, Site,
    facts::Facts,
    gpu::{self, VENDORS},
    host::RemoteHost,
    scheduler::{
        Found, KINDS, SchedulerKind, SchedulerMemory,
        version::{Version, VersionCommand},
    },
    shared_login::{PreparedLogin, SharedLogins},
};
use crate::{
    config::{Host, SchedulerChoice},
    model::Text,
    transport::{ConnectError, Connector, Login, Shell},
};
use std::{sync::Arc, time::Instant};

type Connected<T> = std::result::Result<T, ConnectError>;

/// One attempt to find out what a host runs.
pub struct Detection<'a> {
    pub host: &'a Host,
    pub connector: &'a Connector,
    pub logins: &'a SharedLogins,
    /// When the user asked for this connection, if they did.
    pub asked: Option<Instant>,
    /// An earlier connection that found a scheduler. Its jobs are on screen, so no other will do.
    pub earlier: Option<&'a HostInfo>,
    pub memory: &'a SchedulerMemory,
}

/// What a login says before any scheduler's server is asked.
struct Survey {
    prepared: PreparedLogin,
    facts: Facts,
    version: Version,
}

/// What the answer of a version command means for the host.
enum Finding {
    /// This scheduler is to be opened, and has this version.
    Runs(&'static dyn SchedulerKind, Text),
    NoScheduler,
    /// Its tools are at fault. Another probe may find them mended.
    Fault(Error),
}

impl Detection<'_> {
    pub async fn connect(&self) -> Connected<Site> {
        let turn = self.logins.turn(self.host).await;
        let survey = match turn.open_login()? {
            Some(prepared) => self.survey(prepared).await,
            None => self.log_in().await,
        };

        // The turn ends before the scheduler is opened, so a cluster that is down delays no other.
        turn.end(survey.as_ref().map(|survey| &survey.prepared));
        self.conclude(survey?).await
    }

    /// Probes on the login of `site`, which costs no new one.
    pub async fn probe_again(&self, site: &Site) -> Connected<Site> {
        let Some(login) = site.login.clone() else {
            return self.connect().await;
        };

        let setup = site.about.setup.clone();
        let survey = self.survey(PreparedLogin { login, setup }).await?;
        self.conclude(survey).await
    }

    async fn log_in(&self) -> Connected<Survey> {
        let setup = match self.earlier {
            Some(earlier) => earlier.setup.clone(),
            None => self.host.setup.clone(),
        };
        let login = self
            .connector
            .open(&self.host.ssh, setup.as_deref(), self.asked)
            .await?;

        self.survey(PreparedLogin { login, setup }).await
    }

    async fn survey(&self, prepared: PreparedLogin) -> Connected<Survey> {
        let PreparedLogin {
            mut login,
            mut setup,
        } = prepared;

        let (facts, mut version) =
            tokio::join!(read_facts(&login.shell), self.find_version(&login.shell));
        let mut facts = facts?;

        let may_need_a_module =
            setup.is_none() && self.earlier.is_none() && !facts.get("modules").is_empty();
        if may_need_a_module && let Some(module) = self.find_module(&login.shell, &version).await {
            login = self.log_in_again(login, &module).await?;
            setup = Some(module);
            facts = read_facts(&login.shell).await?;
            version = self.find_version(&login.shell).await;
        }

        Ok(Survey {
            prepared: PreparedLogin { login, setup },
            facts,
            version,
        })
    }

    /// Opens the scheduler that the survey has found.
    async fn conclude(&self, survey: Survey) -> Connected<Site> {
        let Survey {
            prepared,
            facts,
            version,
        } = survey;

        let opened = match self.judge(version)? {
            Finding::Runs(kind, version) => self
                .open(kind, version, &prepared.login.shell, &facts)
                .await
                .map(Some),
            Finding::NoScheduler => Ok(None),
            Finding::Fault(fault) => Err(fault),
        };
        Ok(site(self.host, prepared, &facts, opened))
    }

    async fn log_in_again(&self, login: Login, setup: &str) -> Connected<Login> {
        let destination = [login.destination.clone()];
        // A host may allow only one channel, so the first is closed before the second opens.
        drop(login);

        self.connector
            .open(&destination, Some(setup), self.asked)
            .await
    }

    fn earlier_scheduler(&self) -> Option<&SchedulerInfo> {
        self.earlier?.scheduler.as_ref()
    }

    /// The scheduler of the earlier connection, or else what the config asks for.
    fn wanted(&self) -> SchedulerChoice {
        match self.earlier_scheduler() {
            Some(info) => SchedulerChoice::Named(info.kind),
            None => self.host.scheduler,
        }
    }

    fn is_configured(&self) -> bool {
        self.host.scheduler != SchedulerChoice::Auto
    }

    /// Whether the config calls `kind` by another of its names.
    fn is_meant_by_config(&self, kind: &dyn SchedulerKind) -> bool {
        let mut names = kind.other_names().iter();
        let is_meant = names.any(|&name| self.host.scheduler == SchedulerChoice::Named(name));

        is_meant && self.earlier_scheduler().is_none()
    }

    /// The schedulers that will do, by rank. One that the config or `setup` names comes first.
    fn candidates(&self) -> Vec<&'static dyn SchedulerKind> {
        let mut kinds = KINDS.to_vec();
        kinds.retain(|&kind| self.wanted().allows(kind.name()) || self.is_meant_by_config(kind));
        if self.host.cluster.is_some() {
            kinds.retain(|kind| kind.reaches_other_clusters());
        }

        let setup = self.host.setup.as_deref().unwrap_or_default();
        let setup = setup.to_lowercase();
        kinds.sort_by_key(|kind| {
            let is_named = self.wanted().allows(kind.name());
            (!is_named, !setup.contains(kind.name()), kind.rank())
        });
        kinds
    }

    /// The first tool that is there decides. If it fails, the next scheduler is not tried.
    async fn find_version(&self, shell: &Shell) -> Version {
        let candidates = self.candidates();
        let mut asked = Vec::new();

        for &kind in &candidates {
            let command = VersionCommand::of(kind);
            if asked.contains(&command) {
                continue;
            }
            asked.push(command);

            match command.run(shell).await {
                Version::Absent => {}
                Version::Known(found, _) if !candidates.contains(&found) => {}
                version => return version,
            }
        }
        Version::Absent
    }

    /// The `module load` line that brings in a scheduler's tools, or a working copy of the tool
    /// that failed.
    async fn find_module(&self, shell: &Shell, version: &Version) -> Option<String> {
        let may_help = match version {
            Version::Absent => true,
            // With `auto`, a module could put another scheduler in place of the one that failed.
            Version::Failed(Error::Refused(_)) => self.is_configured(),
            _ => false,
        };
        if !may_help {
            return None;
        }

        let candidates = self.candidates();
        for &kind in &candidates {
            let setup = format!("module load {}", kind.name());
            let version = VersionCommand::of(kind).run_after(&setup, shell).await;
            if matches!(version, Version::Known(found, _) if candidates.contains(&found)) {
                return Some(setup);
            }
        }
        None
    }

    /// An error here is one that only the user can mend.
    fn judge(&self, version: Version) -> Connected<Finding> {
        match version {
            Version::Known(kind, version) => Ok(Finding::Runs(kind, version)),
            Version::Failed(error) => Ok(self.judge_failure(error)),
            Version::Absent => self.judge_absence(),
        }
    }

    fn judge_failure(&self, error: Error) -> Finding {
        match error {
            // A site's wrapper may not know --version, so the config is believed.
            Error::Refused(_) if self.is_configured() => match self.candidates().first() {
                Some(&kind) => Finding::Runs(kind, "unknown".into()),
                None => Finding::NoScheduler,
            },
            Error::Refused(why) if self.earlier.is_none() => {
                let why = why.trim_end_matches('.');
                Finding::Fault(Error::Refused(format!(
                    "{why}. If only --version fails there, set `scheduler` for this host"
                )))
            }
            error => Finding::Fault(error),
        }
    }

    fn judge_absence(&self) -> Connected<Finding> {
        if self.host.cluster.is_some() && self.earlier.is_none() {
            return Err(ConnectError::Refused(format!(
                "HOST/CLUSTER needs Slurm, and {} has none on its PATH. If it needs \
                 `module load`, give that host a `setup` line",
                self.host.login_name()
            )));
        }

        let SchedulerChoice::Named(name) = self.wanted() else {
            return Ok(Finding::NoScheduler);
        };

        if self.earlier.is_some() {
            let why = format!("the tools of `{name}` are no longer on its PATH");
            return Ok(Finding::Fault(Error::Unreachable(why)));
        }

        Err(ConnectError::Refused(format!(
            "the tools of `{name}` are not on its PATH. Add the line that loads them to its \
             config, such as: setup = \"module load {name}\""
        )))
    }

    async fn open(
        &self,
        kind: &dyn SchedulerKind,
        version: Text,
        shell: &Shell,
        facts: &Facts,
    ) -> Result<Box<dyn Scheduler>> {
        let found = Found {
            shell: shell.clone(),
            version,
            host: self.host,
            facts,
            memory: self.memory,
        };
        let scheduler = kind.open(found).await?;

        if let Some(earlier) = self.earlier_scheduler()
            && earlier.cluster != scheduler.info().cluster
        {
            let why = "its login now leads to another cluster. Start hpctop again to see that one";
            return Err(Error::Refused(why.to_owned()));
        }
        Ok(scheduler)
    }
}

/// Puts together what a probe has found. A host whose scheduler is at fault still has its machine.
fn site(
    host: &Host,
    prepared: PreparedLogin,
    facts: &Facts,
    opened: Result<Option<Box<dyn Scheduler>>>,
) -> Site {
    let PreparedLogin { login, setup } = prepared;
    let scheduler_fault = opened.as_ref().err().cloned();
    let scheduler = opened.unwrap_or_default();

    // The login machine's own cards belong to plain HOST.
    let gpu_vendors = match host.cluster {
        Some(_) => Vec::new(),
        None => gpu::vendors_on_host(facts),
    };

    let about = HostInfo {
        hostname: facts.get("hostname").into(),
        user: facts.get("user").into(),
        route: login.route.clone(),
        shell_pid: facts.get("shell").parse().ok(),
        is_simulated: false,
        destination: login.destination.clone(),
        setup,
        scheduler: scheduler.as_ref().map(|scheduler| scheduler.info().clone()),
        scheduler_fault,
        may_have_gpus: !gpu_vendors.is_empty(),
    };
    Site {
        about: Arc::new(about),
        scheduler,
        machine: Box::new(RemoteHost::new(login.shell.clone(), gpu_vendors)),
        login: Some(login),
    }
}

async fn read_facts(shell: &Shell) -> Connected<Facts> {
    let for_vendors = VENDORS.iter().map(|vendor| vendor.wanted_facts());
    let for_schedulers = KINDS.iter().map(|kind| kind.wanted_facts());
    let wanted: Vec<_> = for_vendors.chain(for_schedulers).collect();

    Facts::read(shell, &wanted)
        .await
        .map_err(|error| match error {
            Error::Unreachable(why) => ConnectError::Unreachable(why),
            other => {
                ConnectError::Refused(format!("{other}. hpctop needs sh, awk and coreutils there"))
            }
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidates(setup: Option<&str>) -> Vec<&'static str> {
        let host = Host {
            setup: setup.map(str::to_owned),
            ..Host::named("h")
        };
        let detection = Detection {
            host: &host,
            connector: &Connector::new(None, None),
            logins: &SharedLogins::default(),
            asked: None,
            earlier: None,
            memory: &SchedulerMemory::default(),
        };

        detection
            .candidates()
            .iter()
            .map(|kind| kind.name())
            .collect()
    }

    #[test]
    fn the_scheduler_that_setup_loads_is_tried_first() {
        assert_eq!(candidates(None)[..4], ["slurm", "sge", "torque", "pbs"]);
        assert_eq!(candidates(Some("module load SGE/8"))[0], "sge");
    }
}
