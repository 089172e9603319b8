//! Learns from accounting how the jobs that vanished from the queue ended.

use super::Tracker;
use crate::{
    model::{Job, JobIndex, Origin, Text, Time},
    poll::Notice,
    source::{self, Error},
};
use foldhash::HashMap;
use std::sync::Arc;

/// How long accounting is given to learn of a job. Grid Engine writes its file every 15 s.
const PATIENCE: Time = 45;

/// The same while accounting is failing.
const PATIENCE_IN_FAILURE: Time = 600;

/// The longest pause between two questions about one job.
const LONGEST_PAUSE: Time = 16;

/// How far before the earliest job a search of accounting begins.
const MARGIN: Time = 60;

/// What to ask accounting about the jobs that have left the queue.
#[derive(Debug, PartialEq)]
pub enum Lookback {
    Job(Text),
    Since(Time),
}

impl Tracker {
    /// Whether a job awaits accounting's word, and it is time to ask.
    pub fn is_lookback_due(&self, now: Time) -> bool {
        // A clock that is set back must not put the question off.
        let pause = self.next_lookback.saturating_sub(now);
        let is_paused = (1..=LONGEST_PAUSE).contains(&pause);

        !self.unresolved.is_empty() && !is_paused
    }

    /// The question covers whole arrays, as tasks can come and go between two listings.
    pub fn lookback(&self) -> Option<Lookback> {
        let first = self.unresolved.first()?;
        let is_same_job = |job: &Arc<Job>| {
            job.parsed_id.number == first.parsed_id.number && job.server == first.server
        };
        if self.unresolved.iter().all(is_same_job) {
            let id = first.whole_id();
            return Some(Lookback::Job(id.clone()));
        }

        let since = |job: &Arc<Job>| self.origin(job).since().or(job.ended);
        let earliest = self.unresolved.iter().filter_map(since).min()?;
        Some(Lookback::Since(earliest.saturating_sub(MARGIN)))
    }

    /// Takes accounting's answer to [`Self::lookback`].
    pub fn resolve(&mut self, found: source::Result<Vec<Job>>, now: Time) -> Vec<Notice> {
        let patience = match found {
            Ok(_) => PATIENCE,
            Err(Error::Unsupported(_)) => 0,
            Err(_) => PATIENCE_IN_FAILURE,
        };

        let own_records = self.records_of_unresolved(found.unwrap_or_default());
        for record in &own_records {
            if record.array.is_some() {
                self.tally(record).see_if_new(record);
                self.endings.note(record);
            }
        }

        let index = JobIndex::new(&own_records);
        let mut endings = Vec::new();
        for job in std::mem::take(&mut self.unresolved) {
            let mut records = index.with_tasks(job.parsed_id.number, Some(&job.task_set()));
            // A record that ended before this run began is that of an earlier run.
            records.retain(|record| record.server == job.server && record.ended >= job.started);

            let recorded: u64 = records.iter().map(|record| u64::from(record.tasks())).sum();
            let lacks_records = recorded < u64::from(job.tasks());
            if lacks_records && job.ended > Some(now - patience) {
                self.unresolved.push(job);
            } else if records.is_empty() {
                endings.push(job);
            } else {
                endings.extend(records.into_iter().cloned());
            }
        }

        self.put_off_lookback(now);

        let mut notices = Vec::new();
        self.announce(endings, &self.listed(), now, &mut notices);
        Notice::condense(notices)
    }

    /// Each pause is as long as the wait so far, since a question can make the host read its whole
    /// accounting file.
    fn put_off_lookback(&mut self, now: Time) {
        let latest = self.unresolved.iter().filter_map(|job| job.ended).max();
        let waited = now - latest.unwrap_or(now);

        self.next_lookback = now + waited.min(LONGEST_PAUSE);
    }

    /// Leaves out the records of other jobs, even of those that once had the same id.
    fn records_of_unresolved(&self, records: Vec<Job>) -> Vec<Arc<Job>> {
        let key = |job: &Job| (job.parsed_id.number, job.server.clone());

        let mut by_job = HashMap::<_, Vec<Job>>::default();
        for record in records {
            by_job.entry(key(&record)).or_default().push(record);
        }

        let mut own = Vec::new();
        for job in &self.unresolved {
            let candidates = by_job.remove(&key(job)).unwrap_or_default();
            let records = self.origin(job).own(candidates);
            own.extend(records.into_iter().map(Arc::new));
        }
        own
    }

    fn origin(&self, job: &Job) -> Origin {
        match self.arrays.get(&job.parsed_id.number) {
            Some(tally) if job.array.is_some() => tally.origin.clone(),
            _ => Origin::of(job),
        }
    }
}
