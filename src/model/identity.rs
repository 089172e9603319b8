//! What tells one host from another, and one job from any other that has its number.

use super::{Job, Text, Time};
use std::ops::{Index, IndexMut};

/// One of the hosts of this run. It stands for one cluster throughout: a login that leads to
/// another cluster is refused.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct HostId(u32);

impl HostId {
    /// The ids of the hosts, in the order in which they are listed.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..).map(Self)
    }

    /// Pairs a list that has one item for each host with their ids.
    pub fn each<T>(items: impl IntoIterator<Item = T>) -> impl Iterator<Item = (Self, T)> {
        Self::all().zip(items)
    }

    pub const fn at(place: usize) -> Self {
        Self(place as u32)
    }

    pub fn place(self) -> usize {
        self.0 as usize
    }
}

impl<T> Index<HostId> for [T] {
    type Output = T;

    fn index(&self, host: HostId) -> &T {
        &self[host.place()]
    }
}

impl<T> Index<HostId> for Vec<T> {
    type Output = T;

    fn index(&self, host: HostId) -> &T {
        &self[host.place()]
    }
}

impl<T> IndexMut<HostId> for Vec<T> {
    fn index_mut(&mut self, host: HostId) -> &mut T {
        &mut self[host.place()]
    }
}

/// One job or one array. Its number alone is not enough: clusters and PBS servers use the same
/// numbers, and numbers wrap round.
#[derive(Debug, Clone, PartialEq)]
pub struct JobKey {
    pub host: HostId,
    pub number: u64,
    server: Text,
    user: Text,
    /// It was submitted no later than this. Grid Engine lists only the start of a running job.
    submitted_by: Option<Time>,
}

impl JobKey {
    pub fn of(host: HostId, job: &Job) -> Self {
        Self {
            host,
            number: job.parsed_id.number,
            server: job.server.clone(),
            user: job.user.clone(),
            submitted_by: job.submitted.or(job.started),
        }
    }

    /// Whether `job`, on this key's host, has the key's id. It may still be a later job.
    pub fn has_id_of(&self, job: &Job) -> bool {
        job.parsed_id.number == self.number && job.server == self.server
    }

    /// Whether `job`, on this key's host, is this job or a part of it. A job that Slurm has
    /// requeued is not: it gets a new submission time, so nothing tells it from a later job.
    pub fn names(&self, job: &Job) -> bool {
        let is_later = job
            .submitted
            .zip(self.submitted_by)
            .is_some_and(|(its, ours)| its > ours);

        self.has_id_of(job) && job.user == self.user && !is_later
    }

    /// Takes in another task of the same array. Servers may create the tasks one by one.
    pub fn include(&mut self, task: &Job) {
        let submitted_by = task.submitted.or(task.started);
        self.submitted_by = self.submitted_by.max(submitted_by);
    }
}

/// Tells accounting's records of one job from those of earlier jobs with its id.
#[derive(Debug, Clone, PartialEq)]
pub struct Origin {
    user: Text,
    name: Text,
    submitted: Option<Time>,
    started: Option<Time>,
}

impl Origin {
    pub fn of(job: &Job) -> Self {
        Self {
            user: job.user.clone(),
            name: job.name.clone(),
            submitted: job.submitted,
            started: job.started,
        }
    }

    /// Takes in another entry of the same job, or its entry in a later listing.
    pub fn include(&mut self, job: &Job) {
        if job.array.is_none() && job.submitted.is_some() {
            // Only the latest run of a requeued job counts.
            *self = Self::of(job);
            return;
        }

        self.submitted = earliest(self.submitted, job.submitted);
        self.started = earliest(self.started, job.started);
    }

    pub fn user(&self) -> &str {
        &self.user
    }

    /// The earliest moment at which it is known to have existed.
    pub fn since(&self) -> Option<Time> {
        self.submitted.or(self.started)
    }

    /// Of `records`, which all have its number, those that are its own.
    pub fn own(&self, mut records: Vec<Job>) -> Vec<Job> {
        records.retain(|record| self.could_own(record));

        let recorded = self.recorded_submission(&records);
        let submitted = recorded.or(self.since());

        records.retain(|record| {
            let ended_since_submission = record.ended >= submitted;
            ended_since_submission || (recorded.is_some() && self.may_be_failed_sibling(record))
        });
        records
    }

    /// Rules out the records of other users, and of plain jobs that were submitted earlier.
    fn could_own(&self, record: &Job) -> bool {
        let was_submitted_earlier = record
            .submitted
            .zip(self.submitted)
            .is_some_and(|(its, ours)| its < ours);
        let is_earlier_job = record.array.is_none() && was_submitted_earlier;

        record.user == self.user && !is_earlier_job
    }

    /// A record that ended while the job existed is its own, and says when the job was submitted.
    fn recorded_submission(&self, records: &[Job]) -> Option<Time> {
        records
            .iter()
            .filter(|record| record.ended >= self.since())
            .filter_map(|record| record.submitted)
            .min()
    }

    /// Slurm gives a requeued task a new submission time, so the array's other tasks may look older
    /// than all that was seen of it. Those that did not complete are counted all the same, since a
    /// mistake here can never turn a failure into a success.
    fn may_be_failed_sibling(&self, record: &Job) -> bool {
        record.array.is_some() && record.name == self.name && !record.has_completed()
    }
}

/// The earlier of two times, or the only one that is known.
fn earliest(a: Option<Time>, b: Option<Time>) -> Option<Time> {
    a.into_iter().chain(b).min()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{ArrayPart, JobState, ParsedId, TaskSet};

    /// A job such as `7`, or an array's task such as `7_1`.
    fn with_id(id: &str) -> Job {
        let (number, task) = id.split_once('_').unwrap_or((id, "0"));
        let task = task.parse().unwrap();
        let array = ArrayPart {
            id: number.into(),
            tasks: TaskSet::one(task),
            limit: None,
            notation: None,
        };

        Job {
            id: id.into(),
            parsed_id: ParsedId::new(number.parse().unwrap(), task),
            array: id.contains('_').then(|| Box::new(array)),
            ..Job::default()
        }
    }

    fn job(id: &str, user: &str, submitted: Time, ended: Option<Time>) -> Job {
        let state = if ended.is_some() {
            JobState::Completed
        } else {
            JobState::Running
        };

        Job {
            user: user.into(),
            submitted: Some(submitted),
            ended,
            state,
            ..with_id(id)
        }
    }

    #[test]
    fn a_later_job_another_users_and_another_servers_are_not_the_same() {
        let key = JobKey::of(HostId::default(), &job("7", "me", 100, None));
        let elsewhere = Job {
            server: "beta".into(),
            ..job("7", "me", 100, None)
        };
        let others = [
            job("7", "me", 100, Some(200)),
            job("7", "me", 101, None),
            job("7", "you", 100, None),
            elsewhere,
        ];

        assert_eq!(
            others.map(|job| key.names(&job)),
            [true, false, false, false]
        );
    }

    #[test]
    fn records_from_before_the_submission_or_of_another_user_are_not_its_own() {
        let ids = |origin: &Origin, records| {
            origin
                .own(records)
                .into_iter()
                .map(|job| job.id)
                .collect::<Vec<_>>()
        };
        let records = || {
            let old = job("7_1", "me", 10, Some(20));
            vec![
                old,
                job("7_2", "you", 100, Some(200)),
                job("7_3", "me", 100, Some(110)),
                job("7_4", "me", 100, Some(200)),
            ]
        };
        assert_eq!(
            ids(&Origin::of(&job("7_4", "me", 100, None)), records()),
            ["7_3", "7_4"]
        );

        // As Grid Engine lists a running task.
        let running = Job {
            submitted: None,
            started: Some(150),
            ..job("7_4", "me", 0, None)
        };
        assert_eq!(ids(&Origin::of(&running), records()), ["7_3", "7_4"]);
        assert!(ids(&Origin::of(&running), records()[..2].to_vec()).is_empty());
    }

    #[test]
    fn a_failed_task_counts_although_its_sibling_was_requeued_later() {
        let failed = Job {
            state: JobState::Failed,
            ..job("7_1", "me", 10, Some(20))
        };
        let origin = Origin::of(&job("7_2", "me", 100, None));

        let own = origin.own(vec![failed, job("7_2", "me", 100, Some(200))]);
        assert_eq!(own.len(), 2);
    }
}
