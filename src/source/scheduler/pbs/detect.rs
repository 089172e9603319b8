//! How TORQUE and PBS are found on a host.

use super::{Flavour, PBS_NAME, Pbs, TORQUE_NAME};
use crate::source::{
    Result, Scheduler,
    facts::WantedFacts,
    scheduler::{Found, SchedulerKind},
};
use async_trait::async_trait;

pub struct TorqueKind;

#[async_trait]
impl SchedulerKind for TorqueKind {
    fn name(&self) -> &'static str {
        TORQUE_NAME
    }

    fn other_names(&self) -> &'static [&'static str] {
        &[PBS_NAME]
    }

    fn rank(&self) -> u8 {
        2
    }

    fn version_command(&self) -> &'static str {
        "qstat --version"
    }

    fn version_in<'a>(&self, line: &'a str) -> Option<&'a str> {
        line.strip_prefix("Version: ")
            .or_else(|| line.strip_prefix("version: "))
    }

    /// Moab's tools tell of blocked jobs and of credits.
    fn wanted_facts(&self) -> WantedFacts {
        WantedFacts {
            tools: &["showq", "gbalance", "mam-balance"],
            ..WantedFacts::default()
        }
    }

    async fn open(&self, found: Found<'_>) -> Result<Box<dyn Scheduler>> {
        Ok(open(Flavour::Torque, found))
    }
}

/// OpenPBS and PBS Professional.
pub struct PbsKind;

#[async_trait]
impl SchedulerKind for PbsKind {
    fn name(&self) -> &'static str {
        PBS_NAME
    }

    fn rank(&self) -> u8 {
        3
    }

    fn version_command(&self) -> &'static str {
        "qstat --version"
    }

    fn version_in<'a>(&self, line: &'a str) -> Option<&'a str> {
        let rest = line.strip_prefix("pbs_version ")?;
        Some(rest.trim_start_matches("= "))
    }

    /// Either tool tells of credits.
    fn wanted_facts(&self) -> WantedFacts {
        WantedFacts {
            tools: &["gbalance", "mam-balance"],
            ..WantedFacts::default()
        }
    }

    async fn open(&self, found: Found<'_>) -> Result<Box<dyn Scheduler>> {
        Ok(open(Flavour::OpenPbs, found))
    }
}

fn open(flavour: Flavour, found: Found) -> Box<dyn Scheduler> {
    let pbs = Pbs::new(found.shell, flavour, found.version, found.host, found.facts);
    Box::new(pbs)
}
