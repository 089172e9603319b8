//! What `qstat -f` says about one job.

mod log_paths;
pub(super) mod submission;

use super::{
    Flavour, Pbs, actions, jobs, moab,
    qstat::{self, History, Which},
    record::{self, Record},
};
use crate::{
    model::{Details, Document, Job, Text},
    source::{Error, Result, logs},
    transport::quote,
};
use std::sync::Arc;
use submission::ScriptPath;

const GUESSED_SCRIPT: &str =
    "This path is a guess: with -d or -w, TORQUE does not record where qsub ran";
const NO_SCRIPT: &str = "its script came from stdin, and PBS does not show its copy";

impl Pbs {
    pub(super) async fn read_details(&self, job: &Job) -> Result<Details> {
        self.with_record(job, |record| parse(record, job, self.flavour))
            .await
    }

    /// Where several finished jobs wrote their logs, from one `qstat`.
    pub(super) async fn read_log_paths(&self, jobs: &[Arc<Job>]) -> Result<Vec<Option<Details>>> {
        let ids: Vec<_> = jobs.iter().map(|job| job.id.clone()).collect();

        // A server without history still lists the finished tasks of a live array.
        let script = |history| self.listing_script(Which::Ids(&ids, history));
        let listing = self.fetch_with_any_history(script).await?;

        let mut paths = vec![None; jobs.len()];
        jobs::each_record(&listing, self.qstat_form().format, |record| {
            let id = actions::target(&record.name).map(|target| target.id);

            for (job, paths) in jobs.iter().zip(&mut paths) {
                if id.as_ref() == Some(&job.id) {
                    *paths = Some(Details {
                        directory: submission::directory(record),
                        logs: log_paths::find(record, job, self.flavour),
                        ..Details::default()
                    });
                }
            }
        });
        Ok(paths)
    }

    /// The records of those jobs that the server still has.
    pub(super) async fn fetch_records(&self, ids: &[Text], history: History) -> Result<Vec<u8>> {
        self.fetch(&self.listing_script(Which::Ids(ids, history)))
            .await
    }

    /// The text of one job's or task's record, for [`Record::parse`].
    pub(super) async fn record_of(&self, id: &Text) -> Result<String> {
        let script = |history| self.listing_script(Which::Ids(std::slice::from_ref(id), history));
        self.find_record(id, script).await
    }

    /// As [`Self::record_of`], but for a task it is its array's.
    pub(super) async fn record_of_whole(&self, job: &Job) -> Result<String> {
        let Some(array) = &job.array else {
            return self.record_of(&job.id).await;
        };

        let script = |history| self.array_script(&array.id, &job.user, history);
        self.find_record(&array.id, script).await
    }

    async fn find_record(&self, id: &str, script: impl Fn(History) -> String) -> Result<String> {
        let listing = self.fetch_with_any_history(script).await?;

        jobs::record_text(&listing, self.qstat_form().format, id)
            .ok_or_else(|| Error::Refused(format!("qstat has no record of {id} any more")))
    }

    /// Looks among the finished jobs too, if the server keeps them.
    async fn fetch_with_any_history(&self, script: impl Fn(History) -> String) -> Result<Vec<u8>> {
        let [with, without] = [History::Included, History::Excluded].map(script);

        match self.fetch(&with).await {
            Err(Error::Unsupported(_)) => self.fetch(&without).await,
            result => result,
        }
    }

    async fn fetch(&self, script: &str) -> Result<Vec<u8>> {
        let output = self.shell.run(Self::command(script)).await;
        let output = output.map_err(|error| Error::unanswered("qstat", error))?;

        qstat::check_answer(&output)?;
        Ok(self.decoded(output.stdout))
    }

    fn decoded(&self, listing: Vec<u8>) -> Vec<u8> {
        match self.flavour {
            Flavour::Torque => listing,
            Flavour::OpenPbs => record::undo_carets(&listing),
        }
    }

    pub(super) async fn read_document(&self, job: &Job, which: Document) -> Result<String> {
        match which {
            Document::Script => self.read_script(job).await,
            Document::Record => self.read_record(job).await,
        }
    }

    async fn read_script(&self, job: &Job) -> Result<String> {
        match self.with_record(job, submission::script_path).await? {
            Some(ScriptPath::Known(path)) => logs::script_file(&self.shell, &path).await,
            Some(ScriptPath::Guessed(path)) => match logs::script_file(&self.shell, &path).await {
                Ok(script) => Ok(format!("# {GUESSED_SCRIPT}.\n{script}")),
                Err(Error::Refused(why)) => Err(Error::Refused(format!("{why}. {GUESSED_SCRIPT}"))),
                Err(error) => Err(error),
            },
            None => Err(Error::Unsupported(NO_SCRIPT.to_owned())),
        }
    }

    /// The job's record, followed by Moab's view of it.
    async fn read_record(&self, job: &Job) -> Result<String> {
        let mut text = self
            .with_record(job, |record| record.without_secrets())
            .await?;

        if self.moab.is_there() {
            // This is safe to show, as only `checkjob -v` prints the environment.
            let script = format!("checkjob {}", quote(moab::short_id(&job.id)));

            text.push_str("\n--- checkjob ---\n");
            match self.run("checkjob", &script).await {
                Ok(output) => text.push_str(&output.text()),
                Err(error) => text.push_str(&error.to_string()),
            }
        }

        Ok(text)
    }

    /// Fetches the job's record, and lends it to `read`.
    async fn with_record<T>(&self, job: &Job, read: impl FnOnce(&Record) -> T) -> Result<T> {
        let history = if job.is_over() {
            History::Included
        } else {
            History::Excluded
        };
        let script = self.listing_script(Which::Ids(std::slice::from_ref(&job.id), history));
        let output = self.run("qstat", &script).await?;
        let bytes = self.decoded(output.stdout);

        jobs::with_record(&bytes, self.qstat_form().format, |record| {
            if record.is_empty() {
                Err(Error::unreadable("qstat", &self.info))
            } else {
                Ok(read(record))
            }
        })
    }
}

pub fn parse(record: &Record, job: &Job, flavour: Flavour) -> Details {
    let mut details = Details {
        directory: submission::directory(record),
        logs: log_paths::find(record, job, flavour),
        dependencies: super::depend::dependencies(record),
        ..Details::default()
    };

    let requested = |key| record.find("Resource_List", key).unwrap_or_default();
    details.note("Nodes asked", requested("nodes"));
    details.note("Nodes asked", requested("select"));
    details.note("Partition", requested("partition"));
    details.note("QoS", requested("qos"));
    details.note("Features", requested("feature"));
    details.note("Command", submission::script(record).unwrap_or_default());

    details
}
