//! Remembers how my jobs ended, from the queue and from accounting.

use super::{Key, Recent, key};
use crate::model::{ArrayProgress, Causes, Job, JobState, Target, Time};
use foldhash::HashMap;
use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

/// How many entries are remembered. An array may lack those that come after.
const MAX_ENDINGS: usize = 100_000;

/// The last run of each job and task that has ended, for as long as [`Recent`] needs it.
#[derive(Default)]
pub struct Endings {
    /// Each job's or array's entries, by their first task.
    jobs: HashMap<Key, BTreeMap<u32, Arc<Job>>>,
    count: usize,
    /// No ending since then is missing.
    complete_since: Option<Time>,
}

impl Endings {
    /// Says that accounting has told of every ending since `time`. Listings alone cannot, as a task
    /// may come and go between two.
    pub fn complete_since(&mut self, time: Time) {
        self.complete_since = Some(self.complete_since.map_or(time, |known| known.min(time)));
    }

    /// Takes in a job that is over, from any source and in any order.
    pub fn note(&mut self, job: &Arc<Job>) {
        let is_full = self.count >= MAX_ENDINGS;
        if !job.is_over() || (is_full && job.state != JobState::Failed) {
            return;
        }

        let entries = self.jobs.entry(key(job)).or_default();
        match entries.get_mut(&job.parsed_id.task) {
            Some(known) if supersedes(job, known) => *known = job.clone(),
            Some(_) => {}
            None => {
                entries.insert(job.parsed_id.task, job.clone());
                self.count += 1;
            }
        }
    }

    /// All that it remembers of the job or array that `target` is about.
    pub fn entries_of(&self, target: &Target) -> Vec<Arc<Job>> {
        let jobs = self.jobs.iter();
        let numbered = jobs.filter(|((number, _), _)| *number == target.number);
        let entries = numbered.flat_map(|(_, entries)| entries.values());

        entries
            .filter(|job| target.is_on_server_of(job))
            .cloned()
            .collect()
    }

    /// Joins the endings with the jobs that are `listed`, and forgets those that no longer matter.
    pub fn review(&mut self, listed: &[Arc<Job>], causes: &Causes, now: Time) -> Recent {
        let live = self.see_listing(listed);

        let is_recent_failure = |job: &Arc<Job>| {
            job.state == JobState::Failed && job.ended > Some(now.saturating_sub(Recent::SPAN))
        };
        self.jobs.retain(|key, entries| {
            live.contains_key(key) || entries.values().any(is_recent_failure)
        });
        self.count = self.jobs.values().map(BTreeMap::len).sum();

        let mut recent = Recent::default();
        let complete_since = self.complete_since.filter(|_| self.count < MAX_ENDINGS);

        for (key, entries) in &self.jobs {
            let failed = entries.values().filter(|job| job.state == JobState::Failed);
            recent.failed_tasks.extend(failed.clone().cloned());

            let latest = failed.max_by_key(|job| job.ended);
            recent
                .failed
                .extend(latest.filter(|job| is_recent_failure(job)).cloned());

            let live = live.get(key).map_or(&[][..], Vec::as_slice);
            let ended: Vec<_> = entries.values().collect();
            if live.iter().chain(&ended).any(|job| job.array.is_some()) {
                let progress = ArrayProgress::new(live, &ended, causes, complete_since);
                recent.arrays.insert(key.clone(), progress);
            }
        }

        for jobs in [&mut recent.failed, &mut recent.failed_tasks] {
            jobs.sort_by_key(|job| Reverse((job.ended, job.parsed_id)));
        }
        recent
    }

    /// Gives the entries that have not ended, for each array that is listed.
    fn see_listing<'a>(&mut self, listed: &'a [Arc<Job>]) -> HashMap<Key, Vec<&'a Arc<Job>>> {
        let mut arrays = HashMap::<Key, Vec<_>>::default();

        for job in listed {
            if job.is_over() {
                self.note(job);
            } else if let Some(entries) = self.jobs.get_mut(&key(job)) {
                // It has been requeued.
                entries.remove(&job.parsed_id.task);
            }

            if job.array.is_some() {
                let live = arrays.entry(key(job)).or_default();
                live.extend((!job.is_over()).then_some(job));
            }
        }

        for key in arrays.keys() {
            self.jobs.entry(key.clone()).or_default();
        }
        arrays
    }
}

/// Of two records of one run the first stays, since some accounting takes a cancel that was seen
/// here for a failure.
fn supersedes(job: &Job, known: &Job) -> bool {
    let was_submitted_later = known.submitted.is_some() && job.submitted > known.submitted;
    let started_later = job.started > known.started && job.started >= known.ended;
    let tells_more = known.vanished && !job.vanished && job.ended >= known.started;

    was_submitted_later || started_later || tells_more
}
