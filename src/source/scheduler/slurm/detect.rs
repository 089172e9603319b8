//! How Slurm is found on a host.

use super::{NAME, Slurm, cluster::Cluster};
use crate::source::{
    Result, Scheduler,
    facts::WantedFacts,
    scheduler::{Found, SchedulerKind, VersionAnswer},
};
use async_trait::async_trait;

/// Lists the variables that must be unset. `SQUEUE_USERS` and its like filter silently, and
/// `SCANCEL_PARTITION` makes a cancel miss its job and still exit with 0.
const FIND_VARIABLES: &str =
    r"env | sed -n 's/^\(S\(QUEUE\|INFO\|CANCEL\|CONTROL\|ACCT\|PRIO\)_[A-Z0-9_]*\)=.*/\1/p'";

pub struct SlurmKind;

#[async_trait]
impl SchedulerKind for SlurmKind {
    fn name(&self) -> &'static str {
        NAME
    }

    fn rank(&self) -> u8 {
        0
    }

    fn version_command(&self) -> &'static str {
        "squeue --version"
    }

    fn spare_version_command(&self) -> Option<&'static str> {
        Some("scontrol --version")
    }

    /// The line is like `slurm 24.11.5`, or `slurm-wlm 22.05.8` on Debian.
    fn version_in<'a>(&self, line: &'a str) -> Option<&'a str> {
        let (product, rest) = line.split_once(' ')?;
        let has_number = rest.starts_with(|c: char| c.is_ascii_digit());
        if !product.starts_with("slurm") || !has_number {
            return None;
        }

        rest.split(' ').next()
    }

    /// Slurm comes with a `qstat` that imitates TORQUE's, and does not know `--version`.
    fn explains_away(&self, answer: &VersionAnswer) -> bool {
        answer.tool == "qstat" && answer.text.contains("Unknown option: version")
    }

    fn reaches_other_clusters(&self) -> bool {
        true
    }

    fn wanted_facts(&self) -> WantedFacts {
        let script = format!(
            r#"echo slurm_variables $({FIND_VARIABLES}); echo "slurm_clusters $SLURM_CLUSTERS""#
        );
        WantedFacts {
            script: Some(script),
            ..WantedFacts::default()
        }
    }

    async fn open(&self, found: Found<'_>) -> Result<Box<dyn Scheduler>> {
        let cluster = match &found.host.cluster {
            Some(name) => Cluster::named(&found.shell, name).await,
            None => Cluster::find(&found.shell, found.facts.get("slurm_clusters")).await?,
        };

        let slurm = Slurm::new(found.shell, found.version, found.facts, cluster);
        Ok(Box::new(slurm))
    }
}
