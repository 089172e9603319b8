//! A rerun that the user has confirmed, what came of it, and the jobs that could wait for it.

use super::{CommandLine, Job, Outcome, SubmitCommand, TaskSet, Text};
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq)]
pub struct Resubmission {
    pub old: Arc<Job>,
    /// The new job's name, by which it is looked for if the answer is lost.
    pub name: String,
    pub commands: Vec<SubmitCommand>,
}

/// The commands are sent in order, and none is sent after one that fails.
#[derive(Debug, Clone, PartialEq)]
pub struct SubmitReport {
    pub old: Arc<Job>,
    /// One for each command that made a job.
    pub made: Vec<NewJob>,
    /// Why the other commands made none.
    pub failure: Option<SubmitFailure>,
    /// Every command made its job, and some of the user's jobs still wait for the old one.
    pub has_dependents: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct NewJob {
    /// As actions take it.
    pub id: Text,
    pub tasks: Option<TaskSet>,
    /// Its first entry in the queue. `None` if it has left already, or the queue cannot be read.
    pub listed: Option<Arc<Job>>,
    /// The scheduler's answer was lost, so the job is known only by its name and its time.
    pub is_guess: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum SubmitFailure {
    /// No job was made, for this reason.
    Refused(String),
    /// The answer was lost, and the search for the job settled nothing.
    Unknown(String),
}

impl SubmitFailure {
    pub fn describe(&self) -> String {
        match self {
            Self::Refused(reason) => format!("not submitted: {reason}"),
            Self::Unknown(reason) => format!("outcome unknown: {reason}"),
        }
    }
}

impl SubmitReport {
    pub fn refused(old: Arc<Job>, reason: String) -> Self {
        Self {
            old,
            made: Vec::new(),
            failure: Some(SubmitFailure::Refused(reason)),
            has_dependents: false,
        }
    }

    pub fn new_ids(&self) -> Vec<Text> {
        self.made.iter().map(|job| job.id.clone()).collect()
    }

    /// What follows the old job's id in a message, such as `submitted again as 4851`.
    pub fn describe(&self) -> String {
        // Where only some commands went through, the user must know which tasks are left.
        let names_tasks = self.made.len() > 1 || self.failure.is_some();
        let made = self.made.iter().map(|job| job.describe(names_tasks));
        let made = made.collect::<Vec<_>>().join(", ");

        match &self.failure {
            None => format!("submitted again as {made}"),
            Some(failure) if self.made.is_empty() => failure.describe(),
            Some(failure) => format!(
                "submitted again as {made}. The other tasks: {}",
                failure.describe()
            ),
        }
    }
}

impl NewJob {
    fn describe(&self, names_tasks: bool) -> String {
        let mut words = self.id.to_string();

        if names_tasks && let Some(tasks) = &self.tasks {
            let noun = if tasks.count() == 1 { "task" } else { "tasks" };
            words += &format!(" ({noun} {tasks})");
        }
        if self.is_guess {
            words += " (the answer was lost, but it is the one new job of that name)";
        }
        words
    }
}

/// The offer to have one job wait for the new job in place of the old.
#[derive(Debug, Clone, PartialEq)]
pub struct Repointing {
    /// Of an array, one entry, which stands for all its waiting tasks.
    pub dependent: Arc<Job>,
    /// Or why the scheduler has none for it.
    pub commands: Result<Vec<CommandLine>, String>,
    /// What the user should know before they agree.
    pub caveat: Option<String>,
}

/// What came of a [`Repointing`].
#[derive(Debug, Clone, PartialEq)]
pub struct Repointed {
    pub dependent: Arc<Job>,
    pub outcome: Outcome,
}

impl Repointed {
    /// What follows the dependent's id in a message.
    pub fn describe(&self) -> String {
        match &self.outcome {
            Outcome::Done => "now waits for the new job".to_owned(),
            Outcome::Partly(rest) => format!("now waits for the new job, except {rest}"),
            Outcome::Refused(reason) => format!("still waits for the old job: {reason}"),
            Outcome::Unknown(reason) => format!("outcome unknown: {reason}"),
        }
    }
}
