//! What the user has just done, which is no news to them.

use crate::model::{Action, Job, Target, Time};
use foldhash::HashMap;

/// By the job's number, and by its task if the id names just one. So an array of any size is quick to search.
#[derive(Default)]
pub struct Expected(HashMap<(u64, Option<u32>), Vec<Expectation>>);

struct Expectation {
    action: Action,
    target: Target,
    since: Time,
}

fn place(target: &Target) -> (u64, Option<u32>) {
    let only_task = target
        .tasks
        .as_ref()
        .filter(|tasks| tasks.count() == 1)
        .map(|tasks| tasks.first());
    (target.number, only_task)
}

impl Expected {
    pub fn add(&mut self, action: Action, target: &Target, now: Time) {
        if matches!(action, Action::Cancel | Action::Requeue) {
            self.0.entry(place(target)).or_default().push(Expectation {
                action,
                target: target.clone(),
                since: now,
            });
        }
    }

    pub fn remove(&mut self, target: &Target) {
        self.0
            .entry(place(target))
            .or_default()
            .retain(|expectation| expectation.target != *target);
    }

    pub fn drop_before(&mut self, time: Time) {
        self.0.retain(|_, expectations| {
            expectations
                .iter()
                .any(|expectation| expectation.since > time)
        });
    }

    pub fn has(&self, action: Action, job: &Job) -> bool {
        let places = [
            (job.parsed_id.number, None),
            (job.parsed_id.number, Some(job.parsed_id.task)),
        ];
        let mut expectations = places
            .iter()
            .filter_map(|place| self.0.get(place))
            .flatten();
        expectations
            .any(|expectation| expectation.action == action && expectation.target.covers(job))
    }
}
