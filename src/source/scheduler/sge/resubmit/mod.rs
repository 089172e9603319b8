//! Submits a job again. Grid Engine knows all of a job while it is in the queue, and next to
//! nothing afterwards, so an [`Original`] has three sources: the queue, what was saved from the
//! queue, and accounting.

mod accounted;
mod command_line;
mod options;
mod original;
mod saved;
mod send;
mod tasks;
mod writer;

pub use accounted::AccountingNotes;
pub use original::Original;
pub use saved::SavedJobs;
pub use send::{new_id, run_qsub};
pub use writer::Qsub;

use super::{GridEngine, counting::Spread};
use crate::{
    model::{Job, Submission},
    source::{
        Error, Result,
        scheduler::{
            script_file::{self, Query},
            words,
        },
    },
    transport::Command,
};
use original::Program;
use std::sync::Arc;

/// The variables that tell a task of its array's range, besides the step.
const SIZE_VARIABLES: [&str; 2] = ["SGE_TASK_FIRST", "SGE_TASK_LAST"];

/// The products whose every option hpctop can read from a record.
const KNOWN_PRODUCTS: [&str; 3] = ["SGE ", "GE ", "OGS/GE "];

/// Explains the `qdel` that the command may have.
const ONE_RANGE: &str = "qsub takes one range, so any unwanted tasks in it are held and deleted.";

impl GridEngine {
    pub(super) async fn read_submission(&self, job: &Job) -> Result<Submission> {
        let mut original = self.original(job).await?;
        if original.program == Program::Interactive {
            let why = "it was an interactive job, which has no script to submit again";
            return Err(Error::Refused(why.to_owned()));
        }

        let counting = self.counting().await?;
        let other_resources = original
            .request
            .take_other_resources(&counting.gpu_resource);
        let options = options::with_resources(&other_resources, &original.options);

        let query = Query {
            directory: original.directory.as_deref(),
            path: original.program.path(),
            submitted: original.submitted,
            stored: original.stored.as_deref().map(str::as_bytes),
            size_variables: &SIZE_VARIABLES,
        };
        let mut seen = script_file::look(&self.shell, query).await?;
        self.forget_missing_origin(&mut original).await?;

        let mut request = original.request.to_model(&counting);
        request.resources.time = request.resources.time.or(job.time_limit);

        let mut caveats = std::mem::take(&mut original.caveats);
        caveats.append(&mut seen.caveats);
        if original.request.spread(&counting) == Spread::Anywhere {
            let caveat =
                "It may spread over any number of nodes, so its memory is that of one CPU.";
            caveats.push(caveat.to_owned());
        }
        caveats.extend(original.range.map(|_| ONE_RANGE.to_owned()));
        caveats.extend(self.product_caveat());

        // A record holds a command whole, as it holds no script. The writer keeps the array's size.
        seen.script.is_stored |= matches!(original.program, Program::Command(_));
        seen.script.size_variables.clear();

        Ok(Submission {
            request,
            directory: seen.directory,
            script: seen.script,
            arguments: original.arguments.clone(),
            options,
            tasks: original.tasks.clone(),
            dependencies: original.dependencies.clone(),
            caveats,
            writer: Arc::new(Qsub::new(original, seen.text, counting)),
        })
    }

    async fn original(&self, job: &Job) -> Result<Original> {
        if let Some(document) = self.record(job.number).await? {
            self.save_originals(&document).await;

            let is_saved = self.saved_jobs.lock().await.original_of(job).is_some();
            if !is_saved && !job.is_over() {
                let why = "its record cannot be read whole, so some of its options would be lost";
                return Err(Error::Unparsable(why.to_owned()));
            }
        }

        let saved = self.saved_jobs.lock().await.original_of(job).cloned();
        match saved {
            Some(original) => Ok(original),
            None => self.original_from_accounting(job).await,
        }
    }

    /// The new job is submitted from where the old one was, if that is still there.
    async fn forget_missing_origin(&self, original: &mut Original) -> Result<()> {
        let Some(origin) = &original.submitted_from else {
            return Ok(());
        };

        let enter = Command::new(format!("cd {}", words::path(origin)));
        let output = self.shell.run(enter).await;
        let output = output.map_err(|error| Error::unanswered("the job's files", error))?;

        if output.status != 0 {
            let caveat = format!("It was submitted from {origin}, which is missing.");
            original.caveats.push(caveat);
            original.submitted_from = None;
        }
        Ok(())
    }

    fn product_caveat(&self) -> Option<String> {
        let version = &self.info.version;
        let is_known = KNOWN_PRODUCTS.iter().any(|name| version.starts_with(name));

        (!is_known).then(|| {
            format!("An option that only {version} has may be lost, unless a `#$` line gives it.")
        })
    }
}
