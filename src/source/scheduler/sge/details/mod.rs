//! What `qstat -xml -j` says about one job.

mod fields;
mod paths;

pub use fields::parse;

use super::GridEngine;
use crate::{
    clock,
    model::{Details, Document, Job, Logs, WaitReason},
    source::{
        Error, Result,
        logs::{self, resolve},
        xml::Elements,
    },
    transport::quote,
};
use paths::{Stream, default_name};

const GUESSED_PATH: &str =
    "Grid Engine forgets where a finished job wrote its log, so the path is a guess.";
const NO_SCRIPT: &str = "its script came from stdin, and Grid Engine does not show its copy";

impl GridEngine {
    /// The job's XML, or `None` once it has left the queue.
    pub(super) async fn record(&self, number: u64) -> Result<Option<String>> {
        let output = self.run(&format!("qstat -xml -j {number}")).await?;
        let text = output.text().into_owned();

        if text.contains("<unknown_jobs") {
            return Ok(None);
        }
        if !text.contains("</detailed_job_info>") {
            return Err(Error::unreadable("qstat -j", &self.info));
        }

        Ok(Some(text))
    }

    pub(super) async fn read_details(&self, job: &Job) -> Result<Details> {
        let Some(record) = self.record(job.number).await? else {
            return Ok(Details {
                logs: Some(self.guess_logs(job).await?),
                ..Details::default()
            });
        };

        let now = clock::now().saturating_add(self.shell.skew());
        let mut details = parse(&record, job, now);

        if job.wait == Some(WaitReason::Held) {
            details.wait = Some(self.hold_reason(job).await?);
        }

        if let Some(logs) = &mut details.logs {
            self.complete_path(&mut logs.stdout, job, Stream::Output)
                .await;
            if let Some(stderr) = &mut logs.stderr {
                self.complete_path(stderr, job, Stream::Error).await;
            }
        }

        Ok(details)
    }

    /// Where the logs are if the job was submitted with no options for them.
    async fn guess_logs(&self, job: &Job) -> Result<Logs> {
        let script = format!("getent passwd {} | cut -d: -f6", quote(&job.user));
        let output = self.run(&script).await?;

        let home = output.text();
        let path = |stream| resolve(home.trim(), &default_name(job, stream));
        Ok(Logs {
            stdout: path(Stream::Output),
            stderr: Some(path(Stream::Error)),
            if_missing: Some(GUESSED_PATH),
        })
    }

    /// The list of jobs does not say whose a hold is.
    async fn hold_reason(&self, job: &Job) -> Result<WaitReason> {
        let held = self.held_by_user(Some(&job.user)).await?;

        if held.contains(&job.id) {
            Ok(WaitReason::HeldByUser)
        } else {
            Ok(WaitReason::HeldByAdmin)
        }
    }

    /// `-o DIR` puts the default name inside the directory even without a final slash, and only
    /// the host can tell that from a file.
    async fn complete_path(&self, path: &mut String, job: &Job, stream: Stream) {
        let script = format!("test -d {}", quote(path));
        let is_directory = self.run(&script).await.is_ok();

        if is_directory {
            *path = resolve(path, &default_name(job, stream));
        }
    }

    pub(super) async fn read_document(&self, job: &Job, which: Document) -> Result<String> {
        // All that is left of a finished job is its accounting record.
        let Some(record) = self.record(job.number).await? else {
            let output = self.run(&format!("qacct -j {}", job.number)).await?;
            return Ok(output.text().into_owned());
        };

        let elements = Elements::parse(&record);
        match which {
            Document::Script => self.read_script(&elements).await,
            Document::Record => Ok(without_environment(&elements)),
        }
    }

    async fn read_script(&self, elements: &Elements<'_>) -> Result<String> {
        let file = elements.text("JB_script_file");
        if file == "STDIN" {
            return Err(Error::Unsupported(NO_SCRIPT.to_owned()));
        }

        let path = resolve(&paths::directory(elements), &file);
        logs::script_file(&self.shell, &path).await
    }
}

/// The record as text that is safe to show. It is made from the XML, as nothing in the text form
/// of `qstat -j` marks where the environment ends.
fn without_environment(elements: &Elements) -> String {
    elements
        .0
        .iter()
        .filter(|element| !element.name.starts_with("VA_"))
        .filter(|element| !element.text().trim().is_empty())
        .map(|element| format!("{:<28} {}\n", element.name, element.text()))
        .collect()
}
