//! Connects to a host and finds out what it runs.

use super::{
    About, Scheduler, Site,
    host::RemoteHost,
    pbs::{Flavour, Pbs},
    sge::GridEngine,
    slurm::Slurm,
};
use crate::{
    config::{Host, SchedulerKind},
    model::Text,
    transport::{Command, ConnectError, Connector, Shell},
};
use std::{sync::Arc, time::Instant};

/// `qstat` is four different programs. Slurm's wrapper answers with a usage error, which names none of them.
const FIND_TOOLS: &str = r#"
[ "$wanted" = none ] || { squeue=$(squeue --version 2>/dev/null); echo "squeue $squeue"; }
case $wanted:$squeue in none:* | slurm:* | any:slurm*) ;; *) qstat --version 2>&1 | sed 's/^/qstat /; q' ;; esac
[ -z "$SGE_ROOT" ] || echo "sge_root $SGE_ROOT"
for tool in nvidia-smi showq gbalance mam-balance; do command -v $tool >/dev/null && echo "has $tool"; done
"#;
const FIND_SELF: &str =
    r#"echo "user $(id -un)"; echo "groups $(id -Gn)"; echo "hostname $(uname -n)"; echo "modules $MODULEPATH""#;
const MODULES: [(SchedulerKind, &str); 4] = [
    (SchedulerKind::Slurm, "slurm"),
    (SchedulerKind::Sge, "sge"),
    (SchedulerKind::Torque, "torque"),
    (SchedulerKind::Pbs, "pbs"),
];

/// Lines of `key value` from the scripts above.
pub struct Facts(String);

impl Facts {
    pub fn get(&self, key: &str) -> &str {
        self.0.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(' ')).unwrap_or_default().trim()
    }

    pub fn has(&self, tool: &str) -> bool {
        self.0.lines().any(|line| line.strip_prefix("has ") == Some(tool))
    }

    /// The schedulers whose tools work here, with their versions.
    fn schedulers(&self) -> Vec<(SchedulerKind, &str)> {
        let (squeue, qstat) = (self.get("squeue"), self.get("qstat"));
        let slurm = squeue
            .strip_prefix("slurm")
            .and_then(|rest| rest.split(' ').nth(1))
            .map(|version| (SchedulerKind::Slurm, version));
        let other = match qstat.split_once(' ') {
            Some(("Version:" | "version:", version)) => Some((SchedulerKind::Torque, version)),
            Some(("pbs_version", version)) => Some((SchedulerKind::Pbs, version.trim_start_matches("= "))),
            // Debian's qstat answers without a cell, too.
            Some(("SGE" | "GE" | "OGS/GE" | "UGE" | "AGE" | "OCS" | "GCS", _)) if !self.get("sge_root").is_empty() => {
                Some((SchedulerKind::Sge, qstat))
            }
            _ => None,
        };
        slurm.into_iter().chain(other).collect()
    }

    /// The configured scheduler, else the one that `setup` loads, else the first found.
    fn choose(&self, host: &Host) -> Option<(SchedulerKind, &str)> {
        let mut found = self.schedulers().into_iter();
        match host.scheduler {
            SchedulerKind::Auto => {
                let setup = host.setup.as_deref().unwrap_or_default().to_lowercase();
                found.min_by_key(|&(kind, _)| !setup.contains(<&str>::from(kind)))
            }
            wanted => found.find(|&(kind, _)| kind == wanted),
        }
    }
}

async fn facts(shell: &Shell, host: &Host) -> Result<Facts, ConnectError> {
    // Slurm's own `qstat` is a slow script, so it is not run where Slurm would be chosen anyway.
    let wanted =
        if host.scheduler == SchedulerKind::Auto && host.setup.is_none() { "any" } else { host.scheduler.into() };
    let script = format!("wanted={wanted}\n({FIND_TOOLS}) &\n{FIND_SELF}; {}; wait", Slurm::probe());
    let output = shell.run(Command::new(script)).await;
    let facts = Facts(
        output
            .map_err(|error| ConnectError::Unreachable(format!("the first command failed: {error}")))?
            .text()
            .into_owned(),
    );
    if facts.get("user").is_empty() {
        return Err(ConnectError::Refused(
            "its shell runs no commands. hpctop needs sh, awk, base64 and timeout there".to_owned(),
        ));
    }
    Ok(facts)
}

/// The `module load` line that brings in a scheduler's tools.
async fn find_module(shell: &Shell, host: &Host) -> Option<String> {
    for (_, module) in MODULES.iter().filter(|(kind, _)| [SchedulerKind::Auto, *kind].contains(&host.scheduler)) {
        let setup = format!("module load {module}");
        let script = crate::transport::quote(&format!("{setup} >/dev/null 2>&1 || exit; echo\n{FIND_TOOLS}"));
        let output = shell.run(Command::new(format!("bash -lc {script}"))).await.ok()?;
        if Facts(output.text().into_owned()).choose(host).is_some() {
            return Some(setup);
        }
    }
    None
}

/// `asked` is when the user asked for this connection, if they did.
pub async fn connect(host: &Host, connector: &Connector, asked: Option<Instant>) -> Result<Site, ConnectError> {
    let mut setup = host.setup.clone();
    let mut login = connector.open(&host.ssh, setup.as_deref(), asked).await?;
    let mut facts = facts(&login.shell, host).await?;
    let searching = host.scheduler != SchedulerKind::None && setup.is_none() && !facts.get("modules").is_empty();
    if searching && facts.choose(host).is_none() {
        setup = find_module(&login.shell, host).await;
        if setup.is_some() {
            // The first channel must go first, where a host allows only one.
            let destination = [login.destination.clone()];
            drop(login);
            login = connector.open(&destination, setup.as_deref(), asked).await?;
            facts = self::facts(&login.shell, host).await?;
        }
    }
    let shell = login.shell;
    let scheduler = match (facts.choose(host), host.scheduler) {
        (Some((kind, version)), _) => open(kind, version.into(), &shell, host, &facts),
        (None, SchedulerKind::Auto | SchedulerKind::None) => None,
        // A site's wrapper may not know --version.
        (None, kind) if has_tool(&shell, kind, &facts).await => open(kind, "unknown".into(), &shell, host, &facts),
        (None, kind) => {
            let kind: &str = kind.into();
            return Err(ConnectError::Refused(format!(
                "the tools of `{kind}` are not on its PATH. Add the line that loads them to its config, such as: setup = \"module load {kind}\""
            )));
        }
    };
    let about = About {
        hostname: facts.get("hostname").into(),
        user: facts.get("user").into(),
        route: login.route,
        destination: login.destination,
        setup,
        scheduler: scheduler.as_ref().map(|scheduler| scheduler.info().clone()),
        has_nvidia_smi: facts.has("nvidia-smi"),
    };
    Ok(Site { about: Arc::new(about), scheduler, machine: Box::new(RemoteHost::new(shell)) })
}

/// Whether the main tool of `kind` is there, and not known to belong to another scheduler.
async fn has_tool(shell: &Shell, kind: SchedulerKind, facts: &Facts) -> bool {
    let tool = if kind == SchedulerKind::Slurm { "squeue" } else { "qstat" };
    let taken = tool == "qstat"
        && (facts.get("qstat").contains("GE")
            || facts.schedulers().iter().any(|&(other, _)| other != SchedulerKind::Slurm));
    !taken && shell.run(Command::new(format!("command -v {tool}"))).await.is_ok_and(|output| output.status == 0)
}

fn open(kind: SchedulerKind, version: Text, shell: &Shell, host: &Host, facts: &Facts) -> Option<Box<dyn Scheduler>> {
    let shell = shell.clone();
    match kind {
        SchedulerKind::Slurm => Some(Box::new(Slurm::new(shell, version, facts))),
        SchedulerKind::Sge => Some(Box::new(GridEngine::new(shell, version, host))),
        SchedulerKind::Torque => Some(Box::new(Pbs::new(shell, Flavour::Torque, version, host, facts))),
        SchedulerKind::Pbs => Some(Box::new(Pbs::new(shell, Flavour::Open, version, host, facts))),
        SchedulerKind::Auto | SchedulerKind::None => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use SchedulerKind::*;

    fn chosen(facts: &str, setup: Option<&str>) -> Option<(SchedulerKind, String)> {
        let host = Host { setup: setup.map(str::to_owned), ..Host::named("h") };
        Facts(facts.to_owned()).choose(&host).map(|(kind, version)| (kind, version.to_owned()))
    }

    #[test]
    fn each_qstat_is_told_from_the_others() {
        let cases = [
            ("qstat Version: 6.1.3.h5", Some((Torque, "6.1.3.h5"))),
            ("qstat version: 2.5.12", Some((Torque, "2.5.12"))),
            ("qstat pbs_version = PBSPro_11.3.0.121723", Some((Pbs, "PBSPro_11.3.0.121723"))),
            ("qstat OCS 9.0.10\nsge_root /opt/ocs", Some((Sge, "OCS 9.0.10"))),
            ("qstat SGE 8.1.9", Option::None),
            ("qstat critical error: Please set the environment variable SGE_ROOT.", Option::None),
            ("squeue slurm-wlm 22.05.8\nqstat Unknown option: version", Some((Slurm, "22.05.8"))),
        ];
        for (facts, expected) in cases {
            assert_eq!(
                chosen(facts, Option::None),
                expected.map(|(kind, version)| (kind, version.to_owned())),
                "{facts}"
            );
        }
    }

    #[test]
    fn the_scheduler_that_setup_loads_wins() {
        let both = "squeue slurm 17.11.2\nqstat SGE 8.1.9\nsge_root /sge";
        assert_eq!(
            [chosen(both, Option::None).unwrap().0, chosen(both, Some("module load SGE/8")).unwrap().0],
            [Slurm, Sge]
        );
    }
}
