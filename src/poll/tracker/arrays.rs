//! How the tasks of my arrays have ended. Each task counts once, by its latest run.

use crate::model::{Job, JobState, Origin, TaskMask, TaskSet, Time};
use std::collections::BTreeMap;

pub struct Tally {
    pub origin: Origin,
    /// Whether its start has been announced, or came before hpctop was started.
    pub started: bool,
    /// When its end was announced.
    pub ended: Option<Time>,
    tasks: TaskMask,
    /// By the first task of each entry.
    results: BTreeMap<u32, Ending>,
}

/// How the tasks of one entry ended.
struct Ending {
    state: JobState,
    tasks: u32,
}

impl Tally {
    pub fn new(job: &Job) -> Self {
        Self {
            origin: Origin::of(job),
            started: false,
            ended: None,
            tasks: TaskMask::default(),
            results: BTreeMap::new(),
        }
    }

    /// Takes in an entry of a listing, or a record of accounting.
    pub fn see(&mut self, job: &Job) {
        let Some(array) = &job.array else { return };
        self.origin.include(job);

        // A waiting range only shrinks from one listing to the next.
        if !self.tasks.meets(&TaskSet::one(job.parsed_id.task)) {
            self.tasks.insert(&array.tasks);
        }

        if job.state.is_final() {
            let ending = Ending {
                state: job.state,
                tasks: job.tasks(),
            };
            self.results.insert(job.parsed_id.task, ending);
        } else if !job.is_over() {
            self.results.remove(&job.parsed_id.task);
            self.ended = None;
        }
    }

    /// For a task that came and went between two listings.
    pub fn see_if_new(&mut self, record: &Job) {
        if !self.results.contains_key(&record.parsed_id.task) {
            self.see(record);
        }
    }

    pub fn count(&self, state: JobState) -> u64 {
        self.results
            .values()
            .filter(|ending| ending.state == state)
            .map(|ending| u64::from(ending.tasks))
            .sum()
    }

    /// For example, `2 completed, 1 failed`.
    pub fn summary(&self) -> String {
        let completed = self.count(JobState::Completed);
        let failed = self.count(JobState::Failed);
        let other = self.tasks.count().saturating_sub(completed + failed);

        let counts = [
            (completed, "completed"),
            (failed, "failed"),
            (other, "cancelled or unknown"),
        ];
        let words = counts
            .into_iter()
            .filter(|&(count, _)| count > 0)
            .map(|(count, how)| format!("{count} {how}"));
        words.collect::<Vec<_>>().join(", ")
    }
}
