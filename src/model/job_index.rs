//! Finds the entries of a listing that an id names, without reading all the others.

use super::{Job, Target, TaskSet};
use foldhash::HashMap;
use std::sync::Arc;

/// A listing's entries, by the number of their job or array.
pub struct JobIndex<'a>(HashMap<u64, Entries<'a>>);

/// The entries that share one number.
#[derive(Default)]
struct Entries<'a> {
    /// Each stands for one job or task. They are in the order of their tasks.
    singles: Vec<&'a Arc<Job>>,
    /// Each stands for several tasks. An array has few of these.
    ranges: Vec<&'a Arc<Job>>,
}

impl<'a> JobIndex<'a> {
    pub fn new(jobs: impl IntoIterator<Item = &'a Arc<Job>>) -> Self {
        let mut by_number = HashMap::<u64, Entries>::default();
        for job in jobs {
            let entries = by_number.entry(job.parsed_id.number).or_default();
            if job.tasks() == 1 {
                entries.singles.push(job);
            } else {
                entries.ranges.push(job);
            }
        }

        for entries in by_number.values_mut() {
            entries.singles.sort_by_key(|job| job.parsed_id.task);
        }
        Self(by_number)
    }

    /// The entries that `target` names.
    pub fn covered(&self, target: &Target) -> Vec<&'a Arc<Job>> {
        let mut jobs = self.with_tasks(target.number, target.tasks.as_ref());
        jobs.retain(|job| target.is_on_server_of(job));
        jobs
    }

    /// A message for the user if `entries`, which one id covers, are the jobs of several servers.
    pub fn ambiguity(entries: &[&Arc<Job>]) -> Option<String> {
        let first = entries.first()?;
        let other = entries.iter().find(|job| job.server != first.server)?;

        Some(format!(
            "that is both {} and {}. Name its server",
            first.id, other.id
        ))
    }

    /// The entries of `number` that have any of `tasks`, or all of them if `tasks` is `None`.
    pub fn with_tasks(&self, number: u64, tasks: Option<&TaskSet>) -> Vec<&'a Arc<Job>> {
        let Some(entries) = self.0.get(&number) else {
            return Vec::new();
        };

        match tasks {
            Some(tasks) => entries.with_tasks(tasks),
            None => [entries.singles.as_slice(), &entries.ranges].concat(),
        }
    }
}

impl<'a> Entries<'a> {
    fn with_tasks(&self, tasks: &TaskSet) -> Vec<&'a Arc<Job>> {
        let places = self.places_of_singles(tasks);
        let singles = places.into_iter().map(|place| self.singles[place]);

        let ranges = self.ranges.iter().copied().filter(|job| {
            job.array
                .as_ref()
                .is_some_and(|array| array.tasks.meets(tasks))
        });

        singles.chain(ranges).collect()
    }

    /// Where in `singles` the entries for `tasks` are, in order.
    fn places_of_singles(&self, tasks: &TaskSet) -> Vec<usize> {
        let singles = &self.singles;

        let mut places = Vec::new();
        for range in tasks.ranges() {
            let start = singles.partition_point(|job| job.parsed_id.task < range.first);
            let end = singles.partition_point(|job| job.parsed_id.task <= range.last);
            let is_on_a_step = |&place: &usize| range.contains(singles[place].parsed_id.task);
            places.extend((start..end).filter(is_on_a_step));
        }

        // The ranges may overlap, and come in any order.
        places.sort_unstable();
        places.dedup();
        places
    }
}
