//! Finds the entries of a listing that an id names, without reading all the others.

use super::{Job, Target, TaskSet};
use foldhash::HashMap;
use std::sync::Arc;

pub struct JobIndex<'a>(HashMap<u64, Entries<'a>>);

/// Those of one number.
#[derive(Default)]
struct Entries<'a> {
    /// In the order of their tasks.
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
                entries.singles.push(job)
            } else {
                entries.ranges.push(job)
            }
        }

        by_number
            .values_mut()
            .for_each(|entries| entries.singles.sort_by_key(|job| job.parsed_id.task));
        Self(by_number)
    }

    pub fn covered(&self, target: &Target) -> Vec<&'a Arc<Job>> {
        let mut jobs = self.with_tasks(target.number, target.tasks.as_ref());
        jobs.retain(|job| target.is_on_server_of(job));
        jobs
    }

    /// Why `entries`, which one id covers, are not of one job: several servers have its number.
    pub fn ambiguity(entries: &[&Arc<Job>]) -> Option<String> {
        let first = entries.first()?;
        let other = entries.iter().find(|job| job.server != first.server)?;
        Some(format!(
            "that is both {} and {}. Name its server",
            first.id, other.id
        ))
    }

    /// The entries of `number` that have any of `tasks`, or all of its entries.
    pub fn with_tasks(&self, number: u64, tasks: Option<&TaskSet>) -> Vec<&'a Arc<Job>> {
        let Some(Entries { singles, ranges }) = self.0.get(&number) else {
            return Vec::new();
        };
        let Some(tasks) = tasks else {
            return [singles.as_slice(), ranges].concat();
        };

        let mut places = Vec::new();
        for range in tasks.ranges() {
            let start = singles.partition_point(|job| job.parsed_id.task < range.first);
            let end = singles.partition_point(|job| job.parsed_id.task <= range.last);
            places.extend(
                (start..end).filter(|&place| range.contains(singles[place].parsed_id.task)),
            );
        }
        places.sort_unstable();
        places.dedup();

        let ranges = ranges.iter().filter(|job| {
            job.array
                .as_ref()
                .is_some_and(|array| array.tasks.meets(tasks))
        });
        places
            .into_iter()
            .map(|place| singles[place])
            .chain(ranges.copied())
            .collect()
    }
}
