//! One simulated job or task: when it ends, how, and what an action does to it.

use crate::{
    model::{Action, Job, JobState, JobUsage, Text, Time, WaitReason},
    source::demo::job_plan::{Failure, JobPlan},
};

pub struct Simulated {
    pub job: Job,
    pub plan: JobPlan,
}

impl Simulated {
    fn duration(&self) -> u64 {
        self.plan.duration_of(self.job.parsed_id.task)
    }

    fn outlasts_its_limit(&self) -> bool {
        self.job
            .time_limit
            .is_some_and(|limit| self.duration() > limit)
    }

    /// When it will end, if it is running.
    pub(super) fn end(&self) -> Option<Time> {
        if self.job.state != JobState::Running {
            return None;
        }

        let limit = self.job.time_limit.unwrap_or(u64::MAX);
        Some(self.job.started? + self.duration().min(limit) as Time)
    }

    /// How it has failed, if it has.
    pub fn failure(&self) -> Option<Failure> {
        if self.job.state != JobState::Failed {
            return None;
        }
        self.coming_failure()
    }

    fn coming_failure(&self) -> Option<Failure> {
        if self.outlasts_its_limit() {
            return Some(Failure::Timeout);
        }

        // The user may have raised the limit that it was planned to meet.
        let planned = self.plan.failure_of(self.job.parsed_id.task);
        planned.filter(|&failure| failure != Failure::Timeout)
    }

    pub(super) fn finish(&mut self, at: Time) {
        let failure = self.coming_failure();
        let job = &mut self.job;

        match failure {
            None => job.exit_code = Some(0),
            Some(Failure::Timeout) => job.reason = "timeout".into(),
            Some(Failure::OutOfMemory) => job.reason = "out of memory".into(),
            Some(_) => job.exit_code = Some(1),
        }
        set_state(
            job,
            failure.map_or(JobState::Completed, |_| JobState::Failed),
        );
        job.ended = Some(at);

        self.job.usage = self.usage(at).map(Box::new);
    }

    /// What accounting has of its whole run. The shares follow from its id.
    fn usage(&self, now: Time) -> Option<JobUsage> {
        let job = &self.job;
        let cpu_time = f64::from(job.cpus?) * job.elapsed(now)? as f64;

        let mut random = fastrand::Rng::with_seed(job.number);
        let cpu_share = 0.45 + random.f64() / 2.0;
        let memory_share = match self.failure() {
            Some(Failure::OutOfMemory) => 1.0,
            _ => 0.2 + random.f64() * 0.6,
        };

        Some(JobUsage {
            cpu_seconds: Some(cpu_time * cpu_share),
            peak_memory: job.memory.map(|size| (size as f64 * memory_share) as u64),
            memory_is_estimate: false,
        })
    }

    pub(super) fn obey(&mut self, action: Action, now: Time) {
        let job = &mut self.job;

        match action {
            Action::Cancel => {
                set_state(job, JobState::Cancelled);
                set_wait(job, None);
                job.expected = None;
                job.prerequisites = Box::default();
                job.ended = Some(now);
            }
            Action::Hold => {
                set_state(job, JobState::Held);
                set_wait(job, Some(WaitReason::HeldByUser));
                job.expected = None;
            }
            Action::Release | Action::ClearError => {
                set_state(job, JobState::Pending);
                set_wait(job, Some(WaitReason::Priority));
            }
            Action::Requeue | Action::RequeueEnded => {
                set_state(job, JobState::Pending);
                set_wait(job, Some(WaitReason::Priority));
                job.started = None;
                job.ended = None;
                job.exit_code = None;
                job.usage = None;
                job.nodes = Text::default();
                job.placements = Box::default();
            }
            Action::TimeLimit(seconds) => job.time_limit = Some(seconds),
            Action::Signal(_) | Action::Modify => {}
        }
    }
}

/// Sets the state, and the scheduler's own word for it.
pub(super) fn set_state(job: &mut Job, state: JobState) {
    job.state = state;
    job.native_state = state.name().to_uppercase().into();
}

/// Sets why it waits, and the scheduler's own words where they add something.
pub(super) fn set_wait(job: &mut Job, wait: Option<WaitReason>) {
    job.wait = wait;
    job.reason = match wait {
        Some(WaitReason::Limit) => "GPUs per group".into(),
        _ => Text::default(),
    };
}
