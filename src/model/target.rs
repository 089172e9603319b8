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
    /// Why nothing is sent for an id that a scheduler makes no target of.
    pub const NOT_AN_ID: &str = "that is not a job id there";

    /// A server goes by its short name too, but `pbs.a.org` is not `pbs.b.org`.
    pub fn is_on_server_of(&self, job: &Job) -> bool {
        let mut labels = self.server.split('.').zip(job.server.split('.'));
        self.server.is_empty() || labels.all(|(ours, its)| ours.eq_ignore_ascii_case(its))
    }

    pub fn covers(&self, job: &Job) -> bool {
        job.parsed_id.number == self.number && self.is_on_server_of(job) && self.has_task_of(job)
    }

    /// The same id as a name of `job`, if it is the number that this one task or component has to
    /// itself. That number is in the job's environment and in the name of its log.
    pub fn by_own_number(&self, job: &Job) -> Option<Self> {
        let is_named = self.tasks.is_none() && job.own_number() == Some(self.number);

        is_named.then(|| Self {
            number: job.parsed_id.number,
            tasks: Some(job.task_set()),
            ..self.clone()
        })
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
