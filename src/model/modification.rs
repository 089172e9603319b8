//! A waiting job whose request can be changed in place.

mod plan;
mod read_back;

pub use plan::Modification;
pub use read_back::{Modified, ReadBack};

use super::{Change, CommandLine, JobRequest, Objection, Target};
use std::{fmt::Debug, sync::Arc};

/// Writes a scheduler's commands for one waiting job. It does no I/O, so a form can call it on
/// every key.
pub trait ModifyCommands: Debug + Send + Sync {
    /// The commands that make `change` and keep all else, in the order to send them.
    fn commands(&self, change: &Change) -> Result<Vec<CommandLine>, Objection>;

    /// What `change` would leave as it was, although the user may expect otherwise. Each is a
    /// sentence.
    fn caveats(&self, _change: &Change) -> Vec<String> {
        Vec::new()
    }

    /// The memory on each node that follows from `cpus`, if the job asks for memory by the CPU.
    fn memory_with(&self, _cpus: u32) -> Option<u64> {
        None
    }
}

#[derive(Debug, Clone)]
pub struct WaitingJob {
    pub target: Target,
    pub request: JobRequest,
    pub writer: Arc<dyn ModifyCommands>,
}

impl PartialEq for WaitingJob {
    fn eq(&self, other: &Self) -> bool {
        self.target == other.target && self.request == other.request
    }
}
