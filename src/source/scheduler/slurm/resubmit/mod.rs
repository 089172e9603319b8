//! Running a job again: how it was submitted, and the `sbatch` that does so once more.
//!
//! No one source has it all. The controller has the script and the present request, but forgets a
//! job soon after its end. Accounting has the command line without its quoting, and at some sites
//! the script. The script's `#SBATCH` lines have the rest.

pub mod accounting;
mod caveats;
pub mod controller;
pub mod dependencies;
mod findings;
mod gpus;
pub mod invocation;
pub mod options;
mod rebuilt;
pub mod repoint;
pub mod request;
mod stored;
mod table;
mod wrap;
mod writer;

use super::{Slurm, cluster, release::Release};
use crate::{
    model::{CommandLine, Job, Submission, Submitted, Text, units::digits},
    source::{
        Error, Result, Scheduler,
        scheduler::{recorded, script_file, submit},
    },
};
use accounting::Accounted;
use controller::Remembered;
use findings::Findings;
use invocation::{Evidence, Invocation};

const SIZE_VARIABLES: [&str; 4] = [
    "SLURM_ARRAY_TASK_COUNT",
    "SLURM_ARRAY_TASK_MAX",
    "SLURM_ARRAY_TASK_MIN",
    "SLURM_ARRAY_TASK_STEP",
];

/// Goes before sbatch in place of the usual preamble, whose settings the job would inherit.
const PREAMBLE: &str = "unset SLURM_CLUSTERS SBATCH_CLUSTERS SBATCH_WAIT";

/// Slurm's records of one job. At least one of the two is there.
struct Records {
    remembered: Option<Remembered>,
    accounted: Option<Accounted>,
    /// Why accounting could not be asked, at a site that has it.
    accounting_error: Option<Error>,
}

impl Slurm {
    pub(super) async fn read_submission(&self, job: &Job) -> Result<Submission> {
        if job.id.contains('+') {
            return Err(self.cannot("resubmit a heterogeneous job"));
        }

        let records = self.read_both_records(job).await?;
        if records.is_interactive() {
            let why = "it is an interactive job, which has no script to submit again";
            return Err(Error::Unsupported(why.to_owned()));
        }

        let (remembered, accounted) = (records.remembered.as_ref(), records.accounted.as_ref());
        let stored = self.read_stored(job, remembered, accounted).await?;
        let stored_text = stored.as_ref().map(|it| String::from_utf8_lossy(&it.bytes));

        let directory = records.directory();
        let evidence = Evidence {
            line: records.sbatch_line(),
            remembered,
            command_has_arguments: self.is_before(Release::COMMAND_LACKS_ARGUMENTS),
            name: &job.name,
            directory,
            stored: stored_text.as_deref(),
        };
        let submit_directory = evidence.submit_directory();
        let start = submit_directory.as_deref().unwrap_or(directory);
        let invocation = self.read_invocation(&evidence, start).await?;

        let path = invocation.path.as_ref().map(|path| absolute(path, start));
        let wrapped = invocation.wrapped_command().map(str::as_bytes);
        let query = script_file::Query {
            directory: Some(directory).filter(|path| !path.is_empty()),
            path: path.as_deref(),
            submitted: job.submitted,
            stored: wrapped.or(stored.as_ref().map(|it| it.bytes.as_slice())),
            size_variables: &SIZE_VARIABLES,
        };
        let mut seen = script_file::look(&self.shell, query).await?;

        if let Some(error) = &records.accounting_error {
            let caveat = format!("Accounting could not be asked: {error}.");
            seen.caveats.push(caveat);
        }

        let findings = Findings {
            job,
            remembered,
            accounted,
            stored: stored.as_ref(),
            invocation,
            seen,
            directory,
            submit_directory,
        };
        let cluster = self.cluster_to_name(&findings).await?;
        Ok(findings.into_submission(cluster))
    }

    pub(super) async fn send_submission(&self, line: &CommandLine) -> Submitted {
        let script = format!("{PREAMBLE}\n{}", line.as_str());
        submit::once(&self.shell, &script, new_id).await
    }

    async fn read_both_records(&self, job: &Job) -> Result<Records> {
        let (remembered, accounted) =
            tokio::join!(self.read_remembered(job), self.read_accounted(job));
        let remembered = remembered?;

        let (accounted, accounting_error) = match accounted {
            Ok(accounted) => (accounted, None),
            Err(Error::Unsupported(_)) => (None, None),
            Err(error) if remembered.is_none() => return Err(error),
            Err(error) => (None, Some(error)),
        };
        if remembered.is_none() && accounted.is_none() {
            let why = "neither the queue nor accounting has it any more";
            return Err(Error::Refused(why.to_owned()));
        }

        Ok(Records {
            remembered,
            accounted,
            accounting_error,
        })
    }

    /// `start` is where sbatch was run.
    async fn read_invocation(&self, evidence: &Evidence<'_>, start: &str) -> Result<Invocation> {
        let text = evidence.text_to_split().unwrap_or_default();
        let files = recorded::existing_scripts(&self.shell, start, &text).await?;

        Ok(evidence.read(&files))
    }

    /// The login's own cluster is named only if the script names some, as naming needs slurmdbd.
    async fn cluster_to_name(&self, findings: &Findings<'_>) -> Result<Option<String>> {
        if self.cluster.is_remote {
            return Ok(Some(self.cluster.name.to_string()));
        }

        let scripts = [findings.directives(), findings.file_directives()];
        if !scripts.iter().any(|options| options.has("--clusters")) {
            return Ok(None);
        }

        let output = self.show_config().await?;
        let name = cluster::setting(&output.text(), "ClusterName").map(str::to_owned);
        name.map(Some)
            .ok_or_else(|| self.unreadable("scontrol", &output.stdout))
    }
}

impl Records {
    fn directory(&self) -> &str {
        let remembered = self.remembered.as_ref().map(|it| it.directory.as_str());
        let accounted = self.accounted.as_ref().map(|it| it.directory.as_str());

        remembered.or(accounted).unwrap_or_default()
    }

    /// The name of the program that made the job, and what followed it.
    fn submit_line(&self) -> Option<(&str, &str)> {
        let remembered = self.remembered.iter().map(|it| &it.submit_line);
        let accounted = self.accounted.iter().map(|it| &it.submit_line);
        let mut lines = remembered.chain(accounted).flatten();

        let line = lines.find(|line| !line.is_empty())?;
        let (path, rest) = line.split_once(' ').unwrap_or((line, ""));
        Some((path.rsplit('/').next()?, rest))
    }

    /// A site may have renamed sbatch to put a script in its place.
    fn sbatch_line(&self) -> Option<&str> {
        let (program, rest) = self.submit_line()?;
        program.contains("sbatch").then_some(rest)
    }

    fn is_interactive(&self) -> bool {
        match &self.remembered {
            Some(remembered) => remembered.setting("BatchFlag") == "0",
            None => matches!(self.submit_line(), Some(("srun" | "salloc", _))),
        }
    }
}

/// The ids under which to look for a job's record, in turn.
///
/// The id of a whole array brings a record for each task, so it comes last. It still answers for
/// tasks that never started, and for one that is forgotten while others run.
fn addresses(job: &Job) -> Vec<String> {
    let number = job.parsed_id.number;

    let task = job.array.as_ref().map(|array| array.tasks.first());
    let task = task.map(|task| format!("{number}_{task}"));
    task.into_iter().chain([number.to_string()]).collect()
}

fn absolute(path: &str, directory: &str) -> String {
    if path.starts_with('/') {
        return path.to_owned();
    }

    format!("{directory}/{}", path.trim_start_matches("./"))
}

/// Reads `42` or `42;cluster`, and the usual sentence from a site's script that drops `--parsable`.
pub fn new_id(line: &str) -> Option<Text> {
    let id = match line.strip_prefix("Submitted batch job ") {
        Some(rest) => rest.split(' ').next()?,
        None => line.split(';').next()?,
    };

    digits::<u32>(id).map(|_| id.into())
}

#[cfg(test)]
mod tests;
