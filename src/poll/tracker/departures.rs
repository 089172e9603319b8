//! Finds the jobs that came and went between two listings, among those that have left the queue.

use super::Tracker;
use crate::model::{Job, Time};
use foldhash::HashSet;
use std::sync::Arc;

#[derive(Default)]
pub struct Departures {
    /// The numbers in the scheduler's last answer.
    last: Option<HashSet<u64>>,
    /// The jobs that were new in an answer. They wait for the next listing, as one that is under
    /// way may still have them.
    new: Vec<Job>,
}

impl Departures {
    /// Takes the jobs that have lately left the queue. Nothing in the first answer is news.
    pub fn see(&mut self, jobs: Vec<Job>) {
        let numbers = jobs.iter().map(|job| job.parsed_id.number).collect();

        if let Some(last) = self.last.replace(numbers) {
            let is_new = |job: &Job| !last.contains(&job.parsed_id.number);
            self.new.extend(jobs.into_iter().filter(is_new));
        }
    }
}

impl Tracker {
    /// Treats each departed job that no listing has had as one that has just vanished.
    pub(super) fn note_unlisted_departures(
        &mut self,
        listed: &[Arc<Job>],
        now: Time,
        endings: &mut Vec<Arc<Job>>,
    ) {
        let departed = std::mem::take(&mut self.departures.new);
        if departed.is_empty() {
            return;
        }

        let known: HashSet<_> = listed
            .iter()
            .chain(&self.unresolved)
            .chain(&self.ended)
            .chain(endings.iter())
            .map(|job| job.parsed_id.number)
            .chain(self.arrays.keys().copied())
            .collect();

        for job in departed {
            if known.contains(&job.parsed_id.number) {
                continue;
            }

            if job.array.is_some() {
                self.tally(&job).see(&job);
            }
            self.note_departure(&job, now, endings);
        }
    }
}
