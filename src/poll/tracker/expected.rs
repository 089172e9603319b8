//! What the user has just done, which is no news to them.

use crate::model::{Action, Job, Target, Time};
use foldhash::HashMap;

#[derive(Default)]
pub struct Expected(HashMap<JobOrTask, Vec<Expectation>>);

/// Single tasks have keys of their own, so that an array of any size is quick to search.
#[derive(PartialEq, Eq, Hash)]
struct JobOrTask {
    number: u64,
    /// `None` unless the id names exactly one task.
    task: Option<u32>,
}

impl JobOrTask {
    fn of(target: &Target) -> Self {
        let task = match &target.tasks {
            Some(tasks) if tasks.count() == 1 => Some(tasks.first()),
            _ => None,
        };
        Self {
            number: target.number,
            task,
        }
    }
}

struct Expectation {
    action: Action,
    target: Target,
    since: Time,
}

impl Expected {
    pub fn add(&mut self, action: Action, target: &Target, now: Time) {
        if !action.ends_a_run() {
            return;
        }

        let expectations = self.0.entry(JobOrTask::of(target)).or_default();
        expectations.push(Expectation {
            action,
            target: target.clone(),
            since: now,
        });
    }

    pub fn remove(&mut self, target: &Target) {
        let expectations = self.0.entry(JobOrTask::of(target)).or_default();
        expectations.retain(|expectation| expectation.target != *target);
    }

    pub fn drop_before(&mut self, time: Time) {
        let is_recent = |expectation: &Expectation| expectation.since > time;
        self.0
            .retain(|_, expectations| expectations.iter().any(is_recent));
    }

    pub fn has(&self, action: Action, job: &Job) -> bool {
        let number = job.parsed_id.number;
        let keys = [None, Some(job.parsed_id.task)].map(|task| JobOrTask { number, task });

        keys.iter()
            .filter_map(|key| self.0.get(key))
            .flatten()
            .any(|expectation| expectation.action == action && expectation.target.covers(job))
    }
}
