//! Where a job runs, why it waits or how it ended, in a few words.

use super::{Job, JobState, WaitReason};

impl Job {
    /// Where it runs, why it waits or how it ended, in a few words.
    pub fn situation(&self) -> String {
        if self.is_over() {
            return self.ending();
        }
        if self.moved {
            return self.destination();
        }
        if !self.state.is_waiting() {
            return self.nodes.to_string();
        }

        match self.wait {
            Some(wait) => wait.phrase(self),
            None if self.reason.is_empty() => "queued".to_owned(),
            None => self.reason.to_string(),
        }
    }

    /// How it ended: `exit 3`, `timeout`, `signal 9`.
    pub fn ending(&self) -> String {
        match self.state {
            JobState::Completed | JobState::Cancelled => self.state.name().to_owned(),
            JobState::Failed => self.failure(),
            _ if self.moved => format!("{}; result unknown", self.destination()),
            _ => "left the queue; result unknown".to_owned(),
        }
    }

    /// Where a moved job has gone. Its `reason` says so, if the scheduler does.
    fn destination(&self) -> String {
        if self.reason.starts_with("moved") {
            self.reason.to_string()
        } else {
            "moved to another cluster".to_owned()
        }
    }

    /// The most telling thing that is known of why it failed.
    fn failure(&self) -> String {
        if !self.reason.is_empty() {
            self.reason.to_string()
        } else if let Some(signal) = self.signal {
            format!("signal {signal}")
        } else if let Some(code) = self.exit_code {
            format!("exit {code}")
        } else {
            "failed".to_owned()
        }
    }
}

impl WaitReason {
    /// The reason in fixed words, which a filter can search.
    pub fn words(self, job: &Job) -> &'static str {
        match self {
            Self::Resources if job.uses_gpus() => "waiting for free GPUs",
            Self::Resources => "waiting for free nodes",
            Self::Priority => "others are ahead",
            Self::Dependency => "dependency on another job",
            Self::DependencyFailed => "dependency failed: never starts",
            Self::DependencyStuck => "dependency stuck: never starts",
            Self::HeldByUser => "held by its owner",
            Self::HeldByAdmin => "held by an administrator",
            Self::Held => "on hold",
            Self::ArrayLimit => "array limit",
            Self::Limit => "limit",
            Self::BeginTime => "waiting for its start time",
            Self::NodesUnavailable => "its nodes are unavailable",
            Self::NodeLimit => "too few nodes in its queue",
            Self::Reservation => "waiting for its reservation",
            Self::QueueClosed => "its queue is stopped",
            Self::NeverFits => "cannot run as asked",
            Self::Credits => "not enough credits",
            Self::Blocked => "blocked",
            Self::Error => "stuck until its error is cleared",
        }
    }

    /// As [`Self::words`], with the job's own details, for a table.
    pub fn phrase(self, job: &Job) -> String {
        let array_limit = job.array.as_ref().and_then(|array| array.limit);

        match (self, array_limit) {
            (Self::ArrayLimit, Some(limit)) => format!("array limit of {limit}"),
            (Self::Limit | Self::Blocked, _) => format!("{}: {}", self.words(job), job.reason),
            _ => self.words(job).to_owned(),
        }
    }
}
