//! Looks for the log of a job that ended before it could be asked about.

use super::{
    GridEngine, LogMemory,
    paths::{Layout, Stream, default_name},
};
use crate::{
    model::{Job, Logs},
    source::{Result, succeeded},
    transport::{Command, quote},
};

const GUESSED_PATH: &str =
    "Grid Engine forgets where a finished job wrote its log, so the path is a guess.";

/// How many of the places that other jobs suggest are tried.
const MAX_CANDIDATES: usize = 64;

impl GridEngine {
    /// Tries the places that the owner's other jobs suggest, then the owner's home, and then the
    /// directories in it. Each path has the job's number in it, so a file there is the job's own.
    pub(super) async fn search_for_logs(&self, job: &Job) -> Result<Logs> {
        let script = format!("getent passwd {} | cut -d: -f6", quote(&job.user));
        let output = self.run(&script).await?;
        let home = output.text().trim().to_owned();
        let at_home = Layout::plain(&home).logs(job);

        let mut candidates = candidates(&*self.log_memory.lock().await, job);
        candidates.push(at_home.clone());

        let name = default_name(job, Stream::Output);
        let mut paths: Vec<_> = candidates.iter().map(|logs| quote(&logs.stdout)).collect();
        if !home.is_empty() {
            paths.push(format!("{}/*/{}", quote(&home), quote(&name)));
        }
        let found = self.first_file(&paths).await?;

        let directory = found.strip_suffix(&name);
        let logs = candidates
            .into_iter()
            .find(|logs| logs.stdout == found)
            .or_else(|| Some(Layout::plain(directory?).logs(job)))
            .unwrap_or(at_home);
        Ok(Logs {
            is_guess: found.is_empty(),
            if_missing: Some(GUESSED_PATH),
            ..logs
        })
    }

    /// `paths` are words of the shell. The answer is empty if none of them is a file.
    async fn first_file(&self, paths: &[String]) -> Result<String> {
        let script = format!(
            r#"for file in {}; do if [ -f "$file" ]; then printf %s "$file"; break; fi; done"#,
            paths.join(" ")
        );
        let output = self.shell.run(Command::new(script)).await;

        Ok(succeeded("the search for its log", output)?.text().into())
    }
}

/// Where the logs of `job` are if it was submitted like one of its owner's other jobs.
fn candidates(memory: &LogMemory, job: &Job) -> Vec<Logs> {
    let layouts = memory
        .layouts_of_user(&job.user)
        .flat_map(|layout| [numbered(layout), Layout::plain(&layout.directory)])
        .chain(memory.directories().map(Layout::plain));

    let mut candidates: Vec<Logs> = Vec::new();
    for logs in layouts.map(|layout| layout.logs(job)) {
        if candidates.iter().all(|known| known.stdout != logs.stdout) {
            candidates.push(logs);
        }
        if candidates.len() == MAX_CANDIDATES {
            break;
        }
    }
    candidates
}

/// A file without the job's number in its path may be another job's. So such an option is taken to
/// name a directory, in which the log has its default name.
fn numbered(layout: &Layout) -> Layout {
    let numbered = |pattern: &str| {
        if pattern.is_empty() || pattern.ends_with('/') || pattern.contains("$JOB_ID") {
            pattern.to_owned()
        } else {
            format!("{pattern}/")
        }
    };

    Layout {
        stdout: numbered(&layout.stdout),
        stderr: layout.stderr.as_deref().map(numbered),
        ..layout.clone()
    }
}
