//! A job whose record can no longer be parsed has not ended. It stays as it was last seen.

use super::Reading;
use crate::{
    model::{Job, JobIndex, Jobs, Text},
    source::Partial,
};
use foldhash::HashSet;
use std::sync::Arc;

/// The jobs that are taken to be behind the unreadable records of one kind of listing.
#[derive(Default)]
pub struct UnreadableJobs {
    /// How many records were unreadable. `None` before the first listing, which may follow those
    /// of a twin.
    count: Option<usize>,
    ids: HashSet<Text>,
}

impl UnreadableJobs {
    /// Puts them back into `listing`, as they were `before`.
    pub fn restore(&mut self, listing: &mut Partial<Vec<Arc<Job>>>, before: &Reading<Jobs>) {
        let count = listing.gaps.unparsed;
        let has_grown = count > self.count.unwrap_or(before.gaps.unparsed);
        self.count = Some(count);

        if count == 0 {
            self.ids.clear();
            return;
        }

        let fresh = JobIndex::new(&listing.value);
        let is_missing = |job: &Job| {
            let tasks = job.array.as_ref().map(|array| &array.tasks);
            !job.is_over() && fresh.with_tasks(job.parsed_id.number, tasks).is_empty()
        };

        // Unless more records are unreadable than before, a job that is newly missing has left.
        let earlier = before.value.iter().flat_map(|jobs| jobs.iter());
        let restored: Vec<_> = earlier
            .filter(|job| is_missing(job) && (has_grown || self.ids.contains(&job.id)))
            .cloned()
            .collect();

        self.ids = restored.iter().map(|job| job.id.clone()).collect();
        listing.value.extend(restored);
    }
}
