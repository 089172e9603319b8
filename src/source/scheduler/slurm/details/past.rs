//! The details of a job that only accounting remembers.

use super::log_paths::logs;
use crate::{
    model::{Details, Job, Logs},
    source::{
        Error, Result,
        scheduler::slurm::{Slurm, fields, release::Release},
    },
    transport::{quote, random_token},
};

const PATH_IS_A_GUESS: &str =
    "This Slurm forgets where a finished job wrote its log, so the path is a guess.";

/// What accounting keeps about a job's logs.
#[derive(Clone, Copy, PartialEq)]
enum Kept {
    Nothing,
    SubmitLine,
    Paths,
}

impl Kept {
    /// Always two fields, so that every record has the same length. `JobID` is only filler.
    fn fields(self) -> &'static str {
        match self {
            Self::Nothing => "JobID,JobID",
            Self::SubmitLine => "SubmitLine,JobID",
            Self::Paths => "StdOut,StdErr",
        }
    }
}

impl Slurm {
    pub(super) async fn past_details(&self, job: &Job) -> Result<Details> {
        let kept = if self.is_before(Release::KEEPS_SUBMIT_LINE) {
            Kept::Nothing
        } else if self.is_before(Release::KEEPS_LOG_PATHS) {
            Kept::SubmitLine
        } else {
            Kept::Paths
        };

        let id = self.address(job)?;
        let token = format!("~{}", random_token());
        let options = format!(
            "-n -X -p --delimiter={} -j {id} -o JobIDRaw,WorkDir,{}",
            quote(&token),
            kept.fields()
        );
        let output = self.sacct(&options).await?;

        let rows = fields::table(&output.stdout, &token, |record| details(record, kept, job));
        let latest = rows.and_then(|mut rows| rows.value.pop());
        latest.ok_or_else(|| {
            Error::Refused("neither the queue nor accounting has it any more".to_owned())
        })
    }
}

/// `None` if the record is another job's.
fn details(record: [&str; 4], kept: Kept, job: &Job) -> Option<Details> {
    let [number, directory, first_kept, second_kept] = record;
    if number != job.number.to_string() {
        return None;
    }

    let host = job.node_names().into_iter().next().unwrap_or_default();
    let logs = if kept == Kept::Paths {
        logs(job, directory, [first_kept, second_kept], &host)
    } else {
        guess_logs(job, directory, first_kept, &host)
    };

    Some(Details {
        directory: Some(directory.to_owned()),
        logs: Some(logs),
        ..Details::default()
    })
}

/// The paths that the submitting command gave, or else the default. The script may have set others.
fn guess_logs(job: &Job, directory: &str, submit_line: &str, host: &str) -> Logs {
    let words = shlex::split(submit_line).unwrap_or_default();
    let stdout = option_value(&words, "-o", "--output").unwrap_or_default();
    let stderr = option_value(&words, "-e", "--error").unwrap_or_default();

    Logs {
        if_missing: Some(PATH_IS_A_GUESS),
        ..logs(job, directory, [stdout, stderr], host)
    }
}

/// Finds `-o VALUE` or `--output VALUE`, and failing those, `--output=VALUE`.
fn option_value<'a>(words: &'a [String], short: &str, long: &str) -> Option<&'a str> {
    for pair in words.windows(2) {
        if pair[0] == short || pair[0] == long {
            return Some(&pair[1]);
        }
    }

    words
        .iter()
        .find_map(|word| word.strip_prefix(long)?.strip_prefix('='))
}
