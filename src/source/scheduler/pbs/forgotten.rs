//! How a task ended, when OpenPBS says no more than that it has finished.

use super::{Flavour, Pbs, record};
use crate::{
    clock,
    model::{Job, JobState, Time},
    source::{Error, Gaps, Result},
};
use std::time::Duration;

/// The reason of a task whose array was deleted, which deletes the records of its finished tasks.
pub const ARRAY_DELETED: &str = "its array was cancelled, perhaps after it had run";

const MEMORY_LIFETIME: Duration = Duration::from_secs(3600);

/// For how many seconds a server keeps finished jobs, unless it says otherwise.
const DEFAULT_HISTORY: u64 = 14 * 24 * 3600;

/// What it means on one server that a finished task has no record.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Memory {
    /// It succeeded. The server notes how each task ended, and would say if it had not.
    Results,
    /// It never ran. Each run leaves a record, which lasts this many seconds or until the array is
    /// deleted.
    Runs(u64),
    Nothing,
}

impl Memory {
    /// Releases up to 14 store each task's result. From 18 to 20, and in PBS Professional 2020, a
    /// restart of the server loses it, and a task that failed then reads like one that succeeded.
    pub fn of_release(version: &str) -> Option<Self> {
        let number = version.trim_start_matches("PBSPro_").split('.').next()?;

        match number.parse::<u32>().ok()? {
            0..=14 => Some(Self::Results),
            15..=20 | 2020 => Some(Self::Nothing),
            _ => None,
        }
    }

    /// Reads the output of `qstat -B -f`.
    pub fn of_server(listing: &[u8]) -> Option<Self> {
        let text = record::unfold(listing);
        let server = record::all(&text).find(|server| !server.get("server_state").is_empty())?;

        if !server
            .get("job_history_enable")
            .eq_ignore_ascii_case("true")
        {
            return Some(Self::Nothing);
        }

        let seconds = server.seconds("", "job_history_duration");
        Some(Self::Runs(seconds.unwrap_or(DEFAULT_HISTORY)))
    }

    pub fn settle(self, task: &mut Job, now: Time) {
        let is_within = |seconds| task.submitted > Some(now.saturating_sub_unsigned(seconds));

        task.state = match self {
            Self::Results => JobState::Completed,
            Self::Runs(_) if task.reason == ARRAY_DELETED => return,
            Self::Runs(seconds) if is_within(seconds) => JobState::Cancelled,
            Self::Runs(_) | Self::Nothing => return,
        };
        task.vanished = false;
        task.reason.clear();
    }
}

impl Pbs {
    /// Gives a state to the finished tasks that have none, as far as this server allows.
    pub(super) async fn settle_forgotten(&self, jobs: &mut [Job], gaps: &mut Gaps) {
        let is_forgotten = |job: &Job| job.vanished && !job.moved;
        if self.flavour == Flavour::Torque || !jobs.iter().any(is_forgotten) {
            return;
        }

        let memory = self.memory.get(MEMORY_LIFETIME, self.read_memory()).await;
        let Some(memory) = gaps.or_doubt(memory, "how some tasks ended is unknown") else {
            return;
        };

        let now = clock::now();
        for task in jobs.iter_mut().filter(|job| is_forgotten(job)) {
            memory.settle(task, now);
        }
    }

    async fn read_memory(&self) -> Result<Memory> {
        if let Some(memory) = Memory::of_release(&self.info.version) {
            return Ok(memory);
        }

        let output = self.run("qstat", "qstat -B -f").await?;
        Memory::of_server(&output.stdout).ok_or_else(|| Error::unreadable("qstat -B", &self.info))
    }
}
