//! What a scheduler declares so that it can be found on a host and opened.

use super::{Scheduler, sge::resubmit::SavedJobs};
use crate::{
    config::Host,
    model::Text,
    source::{
        Result,
        facts::{Facts, WantedFacts},
    },
    transport::Shell,
};
use async_trait::async_trait;
use std::{fmt, sync::Arc};
use tokio::sync::Mutex;

/// A scheduler that a host may run. Each is an entry of [`super::KINDS`].
#[async_trait]
pub trait SchedulerKind: Sync {
    /// Its value for `scheduler` in the config. A module of this name is tried if its tools are
    /// not on the PATH.
    fn name(&self) -> &'static str;

    /// Other kinds' names by which its users also call it, so that the config may use them.
    fn other_names(&self) -> &'static [&'static str] {
        &[]
    }

    /// Lower ranks are looked for first. Equal ones go in the order of the list.
    fn rank(&self) -> u8 {
        u8::MAX
    }

    /// The command that prints its version. Kinds that share one are told apart by one answer.
    fn version_command(&self) -> &'static str;

    /// Another of its tools that prints the version, for a site whose wrapper of the first does
    /// not pass the option on.
    fn spare_version_command(&self) -> Option<&'static str> {
        None
    }

    /// The version, if this line of that command's answer is this scheduler's.
    fn version_in<'a>(&self, line: &'a str) -> Option<&'a str>;

    /// Whether its version counts although the command exits with an error.
    fn version_command_may_fail(&self) -> bool {
        false
    }

    /// An environment variable without which its tools are installed but lead to no cluster.
    fn required_variable(&self) -> Option<&'static str> {
        None
    }

    /// Whether a failed version command, its own or another kind's, is known to mean that there is
    /// no scheduler behind it. Any other failure is reported to the user.
    fn explains_away(&self, _answer: &VersionAnswer) -> bool {
        false
    }

    /// Whether its tools can be sent to another cluster, for a host named `HOST/CLUSTER`.
    fn reaches_other_clusters(&self) -> bool {
        false
    }

    /// What the first command must find out for [`Self::open`].
    fn wanted_facts(&self) -> WantedFacts {
        WantedFacts::default()
    }

    async fn open(&self, found: Found<'_>) -> Result<Box<dyn Scheduler>>;
}

impl PartialEq for dyn SchedulerKind {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Debug for dyn SchedulerKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// What a version command printed.
pub struct VersionAnswer {
    /// The program that was asked.
    pub tool: &'static str,
    /// Its stdout, and then its stderr.
    pub text: String,
    /// The kinds' required variables that are set on the host.
    pub set_variables: Vec<&'static str>,
}

/// What is known of a host on which a scheduler has been found.
pub struct Found<'a> {
    pub shell: Shell,
    pub version: Text,
    pub host: &'a Host,
    pub facts: &'a Facts,
    pub memory: &'a SchedulerMemory,
}

/// What a host's scheduler has learnt and cannot learn again. It outlasts the host's connections.
#[derive(Default)]
pub struct SchedulerMemory {
    pub(super) grid_engine: Arc<Mutex<SavedJobs>>,
}
