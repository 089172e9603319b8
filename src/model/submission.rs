//! How a job was submitted, and how it is to be submitted again.

use super::{Change, CommandLine, Dependency, JobRequest, Objection, TaskSet, Text};
use std::{fmt::Debug, sync::Arc};

/// What a scheduler and the host's files still tell of a job's submission.
#[derive(Debug, Clone)]
pub struct Submission {
    pub request: JobRequest,
    /// Where the job ran, which exists. `None` if that is lost, so the user must give it.
    pub directory: Option<String>,
    pub script: Script,
    /// The script's arguments.
    pub arguments: Words,
    /// The submit command's other options, without those of the request, the tasks and the
    /// dependencies.
    pub options: Words,
    /// All the tasks that it was submitted with, if it is an array and the record has them.
    pub tasks: Option<TaskSet>,
    /// All that it was submitted with, whether or not those jobs are over.
    pub dependencies: Vec<Dependency>,
    /// What cannot be recovered, or will differ, each as a sentence.
    pub caveats: Vec<String>,
    pub writer: Arc<dyn SubmitCommands>,
}

impl PartialEq for Submission {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.writer, &other.writer)
    }
}

/// Words that a scheduler has recorded, perhaps without their quoting.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Words {
    /// The likeliest reading.
    pub words: Vec<String>,
    /// Why the true words may be others. The user must then give them, or look at them.
    pub doubt: Option<String>,
}

/// What there is of a job's script.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Script {
    /// The scheduler still has it as it was submitted.
    pub is_stored: bool,
    /// `None` if it came from no file, or if its path is lost.
    pub file: Option<ScriptFile>,
    /// The variables in it that give the array's size, which a partial rerun changes.
    pub size_variables: Vec<&'static str>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ScriptFile {
    pub path: String,
    pub state: FileState,
}

/// A script's file now, against the time of the submission.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileState {
    Unchanged,
    Changed,
    Missing,
}

/// Which script the new job runs.
#[derive(Debug, Clone, PartialEq)]
pub enum ScriptChoice {
    Stored,
    /// The file at this path, as it is now.
    File(String),
}

/// All that the user has settled of the new job.
#[derive(Debug, Clone, PartialEq)]
pub struct Rerun {
    pub change: Change,
    /// `None` unless it is an array.
    pub tasks: Option<TaskSet>,
    pub directory: String,
    pub script: ScriptChoice,
    pub arguments: Vec<String>,
    pub options: Vec<String>,
    /// Those of the old job's that are not over.
    pub dependencies: Vec<Dependency>,
}

/// Writes a scheduler's commands for one job's reruns. It does no I/O, so a form can call it on
/// every key.
pub trait SubmitCommands: Debug + Send + Sync {
    /// One command for each new job. There are several if one cannot hold all the tasks.
    fn commands(&self, rerun: &Rerun) -> Result<Vec<SubmitCommand>, Objection>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct SubmitCommand {
    pub line: CommandLine,
    /// The tasks that it submits.
    pub tasks: Option<TaskSet>,
}

/// What came of one submit command.
#[derive(Debug, Clone, PartialEq)]
pub enum Submitted {
    /// The new job's id, as actions take it.
    Job(Text),
    /// No job was made, for this reason.
    Refused(String),
    /// A job may have been made. The command is never sent again.
    Unknown(String),
}
