//! What can be done to a job, and how a later listing proves that it was.

use super::{Job, JobState, TaskSet, Text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Cancel,
    Hold,
    Release,
}

impl Action {
    /// As in "Cancel 3 jobs?".
    pub fn verb(self) -> String {
        match self {
            Self::Cancel => "cancel",
            Self::Hold => "hold",
            Self::Release => "release",
        }
        .to_owned()
    }

    pub fn done(self) -> String {
        match self {
            Self::Cancel => "cancelled",
            Self::Hold => "held",
            Self::Release => "released",
        }
        .to_owned()
    }

    /// Whether it could change `job`. Schedulers accept a hold on a running job and let it run on.
    pub fn applies_to(self, job: &Job) -> bool {
        match self {
            _ if job.is_over() => false,
            Self::Cancel => true,
            Self::Hold => job.state == JobState::Pending,
            Self::Release => job.state == JobState::Held || job.state == JobState::Pending,
        }
    }

    /// Whether `jobs`, all that a fresh listing has of the target, show that it took effect.
    pub fn shows_in(self, jobs: &[&Job]) -> bool {
        let any = |state| jobs.iter().any(|job| job.state == state);
        match self {
            Self::Cancel => jobs.iter().all(|job| job.is_over() || job.state == JobState::Ending),
            Self::Hold => any(JobState::Held) && !any(JobState::Pending),
            Self::Release => !any(JobState::Held),
        }
    }
}

/// A validated id, and the entries of a listing that it names.
#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    pub id: Text,
    /// The job's number, or its array's.
    pub number: u64,
    /// `None` for all of them.
    pub tasks: Option<TaskSet>,
}

impl Target {
    pub fn covers(&self, job: &Job) -> bool {
        job.order.0 == self.number
            && match (&self.tasks, &job.array) {
                (None, _) => true,
                (Some(tasks), Some(array)) => tasks.meets(&array.tasks),
                // The components of a heterogeneous job are numbered like tasks.
                (Some(tasks), None) => tasks.meets(&TaskSet::one(job.order.1)),
            }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// A later listing showed it.
    Done,
    /// Nothing was changed, for this reason.
    Refused(String),
    /// It may or may not have happened. It is never sent again.
    Unknown(String),
}

impl Outcome {
    pub fn describe(&self, action: Action) -> String {
        match self {
            Self::Done => action.done(),
            Self::Refused(reason) => format!("not {}: {reason}", action.done()),
            Self::Unknown(reason) => format!("outcome unknown: {reason}"),
        }
    }
}
