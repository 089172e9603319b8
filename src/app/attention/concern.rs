//! One thing that needs the user.

use crate::{
    app::{GpuId, alerts::Holder},
    model::{HostId, Job, Text, without_server},
};
use std::sync::Arc;

/// The most pressing comes first. What can still be saved ranks above what has been lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    LostHost,
    WritesFail,
    NearLimit,
    NearMemory,
    Failure,
    NeverStarts,
    IdleGpu,
    QuotaInGrace,
    IdleCpus,
    EarlierFailure,
    QuotaNearlyFull,
}

impl Rank {
    /// Whether it has gone wrong already, rather than being about to.
    pub fn is_fault(self) -> bool {
        matches!(
            self,
            Self::LostHost
                | Self::WritesFail
                | Self::Failure
                | Self::NeverStarts
                | Self::EarlierFailure
        )
    }
}

/// What a concern is about, which stays the same while its words and its rank change.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Topic {
    Host(HostId),
    ManyHosts,
    Quota(HostId, Text),
    Failure(HostId, Family),
    NeverStarts(HostId, Family),
    NearLimit(HostId, Text),
    NearMemory(HostId, Family),
    IdleGpus(Holder),
    IdleCpus(HostId, Family),
}

/// Jobs that share one entry, so that a sweep does not flood the line.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Family {
    Array(Text),
    /// Plain jobs of one name.
    Namesakes(Text),
}

impl Family {
    pub fn of(job: &Job) -> Self {
        match &job.array {
            Some(array) => Self::Array(array.id.clone()),
            None => Self::Namesakes(job.name.clone()),
        }
    }
}

/// How bad a concern is, beside the same one at another time. The greater is the worse.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gravity {
    /// How far it has gone, such as a quota's state or the time of the latest failure.
    pub stage: i64,
    /// How many jobs, GPUs or hosts it has reached.
    pub count: u64,
}

/// Where a jump leads.
#[derive(Debug, Clone)]
pub enum Place {
    Host(HostId),
    Job(HostId, Arc<Job>),
    Gpu(GpuId),
    Path(HostId, Text),
}

impl Place {
    pub fn host(&self) -> HostId {
        match self {
            Self::Host(host) | Self::Job(host, _) | Self::Path(host, _) => *host,
            Self::Gpu(gpu) => gpu.host,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Concern {
    pub topic: Topic,
    pub rank: Rank,
    pub gravity: Gravity,
    pub place: Place,
    /// Whom it concerns: `4817 sweep`.
    pub subject: String,
    /// What is wrong: `3 tasks failed`.
    pub problem: String,
    /// Why, or nothing: `CUDA out of memory`.
    pub cause: String,
    /// The user has evidently seen to it, so it counts as dismissed.
    pub is_seen_to: bool,
}

impl Concern {
    /// All its words, on one line.
    pub fn sentence(&self) -> String {
        let mut sentence = format!("{}: {}", self.subject, self.problem);
        if !self.cause.is_empty() {
            sentence += &format!(": {}", self.cause);
        }
        sentence
    }
}

/// `4817 sweep`. A task goes by its array. The name tells jobs apart, so the id needs no server.
pub(super) fn job_subject(job: &Job) -> String {
    let id = job.whole_id();
    let short_id = without_server(id, &job.server);

    format!("{short_id} {}", job.given_name())
}
