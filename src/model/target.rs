//! The job or tasks that an id names.

use super::{Job, TaskSet, Text};

/// A validated id, and the entries of a listing that it names.
#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    pub id: Text,
    /// The job's number, or its array's.
    pub number: u64,
    /// Empty if the id names no server.
    pub server: Text,
    /// `None` if the id names the whole job or array.
    pub tasks: Option<TaskSet>,
}

impl Target {
    /// A server goes by its short name too, but `pbs.a.org` is not `pbs.b.org`.
    pub fn is_on_server_of(&self, job: &Job) -> bool {
        let mut labels = self.server.split('.').zip(job.server.split('.'));
        self.server.is_empty() || labels.all(|(ours, its)| ours.eq_ignore_ascii_case(its))
    }

    pub fn covers(&self, job: &Job) -> bool {
        job.parsed_id.number == self.number && self.is_on_server_of(job) && self.has_task_of(job)
    }

    fn has_task_of(&self, job: &Job) -> bool {
        let Some(tasks) = &self.tasks else {
            return true;
        };

        match &job.array {
            Some(array) => tasks.meets(&array.tasks),
            // The components of a heterogeneous job are numbered like tasks.
            None => tasks.meets(&TaskSet::one(job.parsed_id.task)),
        }
    }
}
