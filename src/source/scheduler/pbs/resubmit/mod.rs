//! Reads how a job was submitted. Neither server shows users its copy of a script.

mod arguments;
mod directives;
mod options;
mod original;
mod write;

pub use original::Original;

use super::{
    Flavour, Pbs, actions,
    details::submission::{self, ScriptPath},
    jobs,
    record::Record,
};
use crate::{
    model::{Job, Submission, Text},
    source::{
        Error, Result,
        scheduler::{
            recorded::{Recorded, existing_scripts},
            script_file::{self, Query},
        },
    },
};

const INTERACTIVE: &str = "it was an interactive job, which has no script to run again";

impl Pbs {
    pub(super) async fn read_submission(&self, job: &Job) -> Result<Submission> {
        let format = self.qstat_form().format;
        let whole_text = self.record_of_whole(job).await?;
        let record = Record::parse(&whole_text, format);
        let whole = self.same_job(&record, job)?;
        if !record.get("interactive").is_empty() {
            return Err(Error::Refused(INTERACTIVE.to_owned()));
        }

        // A task on TORQUE may have been given another request than its array's. Its record
        // may also be gone before the array's is.
        let task_text = match (self.flavour, &job.array) {
            (Flavour::Torque, Some(array)) if array.id != job.id => {
                match self.record_of(&job.id).await {
                    Err(Error::Refused(_)) => whole_text.clone(),
                    text => text?,
                }
            }
            _ => whole_text.clone(),
        };
        let requested = Record::parse(&task_text, format);

        let directory = submission::directory(&record);
        let line = options::line(&record, directory.as_deref());
        let start = submission::directory_of_qsub(&record).or(directory.clone());
        let scripts = existing_scripts(&self.shell, start.as_deref().unwrap_or("/"), &line).await?;
        let recorded = split(&record, &scripts);

        let script = script_path(&record, &recorded);
        let query = Query {
            directory: directory.as_deref(),
            path: script.as_ref().map(ScriptPath::path),
            submitted: whole.submitted,
            ..Query::default()
        };
        let seen = script_file::look(&self.shell, query).await?;

        let original = Original {
            site: self.site(),
            whole: &whole,
            record: &record,
            requested: &requested,
            recorded: &recorded,
            entrance: self.entrance(&record, &job.queue).await,
        };
        let unreadable = || Error::unreadable("qstat", &self.info);
        original.into_submission(seen).ok_or_else(unreadable)
    }

    /// What the listing makes of `record`, unless the id has passed from `job` to another.
    fn same_job(&self, record: &Record, job: &Job) -> Result<Job> {
        let found = jobs::job(record, self.flavour, &self.gpu_resource);
        let found = found.ok_or_else(|| Error::unreadable("qstat", &self.info))?;

        // A task is made after its array, and so has a time of its own.
        let is_as_old = job.array.is_some() || found.submitted == job.submitted;
        if found.user != job.user || !is_as_old {
            return Err(Error::Refused(
                "its id now belongs to another job".to_owned(),
            ));
        }
        Ok(found)
    }

    /// The routing queue that passed the job on to `queue`, if one did. It will choose again.
    async fn entrance(&self, record: &Record<'_>, queue: &str) -> Option<Text> {
        let first = submission::variable(record, "PBS_O_QUEUE")?;
        let is_routed = first != queue && self.routing.leads(&self.shell, &first, queue).await;

        is_routed.then(|| first.into())
    }
}

/// The recorded command line. `scripts` are the parts of it that name files.
pub fn split(record: &Record, scripts: &[String]) -> Recorded {
    let directory = submission::directory(record);
    let line = options::line(record, directory.as_deref());

    options::split(&line, record, &directory.unwrap_or_default(), scripts)
}

/// `None` if the script came from stdin, or if the job ran a program.
fn script_path(record: &Record, recorded: &Recorded) -> Option<ScriptPath> {
    if arguments::program(record).is_some() {
        return None;
    }

    let script = recorded.script.as_deref().filter(|&script| script != "-")?;
    submission::path_of(record, script)
}

/// As [`new_id`]. With `display_job_server_suffix` off, TORQUE's ids name no server.
pub fn new_torque_id(line: &str) -> Option<Text> {
    let bare = actions::target(line.trim()).filter(|target| target.server.is_empty());
    bare.map(|target| target.id).or_else(|| new_id(line))
}

/// `qsub` prints the new id alone. It names the server, which a bare number in a site's banner does
/// not.
pub fn new_id(line: &str) -> Option<Text> {
    let target = actions::target(line.trim())?;
    let has_server = target.server.contains(|c: char| c.is_ascii_alphabetic());

    has_server.then_some(target.id)
}
