//! What `qstat -f` says about one job.

use super::{
    Flavour, Pbs, jobs,
    qstat::{History, Which},
    record::{self, Record},
};
use crate::{
    model::{Dependency, Details, Document, Job, Logs},
    source::{
        Error, Result,
        logs::{self, resolve},
    },
    transport::quote,
};

fn variable(record: &Record, name: &str) -> Option<String> {
    // A comma in a value is written `\,`.
    let list = record.get("Variable_List").replace("\\,", "\0");
    list.split(',')
        .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
        .map(|value| value.replace('\0', ","))
}

fn directory(record: &Record) -> Option<String> {
    record
        .find("", "init_work_dir")
        .map(str::to_owned)
        .or_else(|| variable(record, "PBS_O_WORKDIR"))
}

/// The last argument of qsub, if it looks like a file. The others can hold secrets.
fn script(record: &Record) -> Option<String> {
    let arguments = record
        .find("", "submit_args")
        .or(record.find("", "Submit_arguments"))?;
    let mut words = arguments.rsplit(' ');
    let (last, before) = (words.next()?, words.next().unwrap_or_default());
    let is_value = before.starts_with('-') && !["-V", "-h", "-I"].contains(&before);
    (!is_value && !last.starts_with('-') && !last.contains('=')).then(|| last.to_owned())
}

fn log_paths(record: &Record, job: &Job, flavour: Flavour) -> Option<Logs> {
    let kept = record.get("Keep_Files");
    let path = |key, stream: char| {
        let path = record
            .get(key)
            .split_once(':')?
            .1
            .replace("^array_index^", &job.parsed_id.task.to_string());
        let task = if job.array.is_some() {
            format!(".{}", job.parsed_id.task)
        } else {
            String::new()
        };
        let default = format!("{}.{stream}{}{task}", job.name, job.number);
        Some(match path {
            // With -k, and without OpenPBS's `d`, the file stays in the home directory under its default name.
            _ if kept.contains(stream) && !kept.contains('d') => {
                resolve(&variable(record, "PBS_O_HOME")?, &default)
            }
            _ if path.ends_with('/') && flavour == Flavour::Open && job.array.is_none() => {
                format!(
                    "{path}{}.{}",
                    job.id,
                    if stream == 'o' { "OU" } else { "ER" }
                )
            }
            _ if path.ends_with('/') => path + &default,
            _ => path,
        })
    };
    let (stdout, stderr) = match record.get("Join_Path") {
        "oe" => (path("Output_Path", 'o')?, None),
        "eo" => (path("Error_Path", 'e')?, None),
        _ => (path("Output_Path", 'o')?, path("Error_Path", 'e')),
    };
    let late = !kept.contains(['o', 'e']) && !job.is_over();
    Some(Logs {
        stdout,
        stderr,
        if_missing: late.then_some(
            "PBS delivers the log only when the job ends, unless it is submitted with -k.",
        ),
    })
}

pub fn parse(record: &Record, job: &Job, flavour: Flavour) -> Details {
    let mut details = Details {
        directory: directory(record),
        logs: log_paths(record, job, flavour),
        usage: job.usage.as_deref().copied(),
        ..Details::default()
    };
    for (label, key) in [
        ("Nodes asked", "nodes"),
        ("Nodes asked", "select"),
        ("Partition", "partition"),
        ("QoS", "qos"),
        ("Features", "feature"),
    ] {
        details.note(label, record.find("Resource_List", key).unwrap_or_default());
    }
    details.note("Command", script(record).unwrap_or_default());
    for mut words in record
        .get("depend")
        .split(',')
        .filter(|clause| clause.starts_with("after"))
        .map(|clause| clause.split(':'))
    {
        let condition = words.next().unwrap_or_default();
        for id in words {
            details.dependencies.push(Dependency {
                condition: condition.into(),
                id: id.split('@').next().unwrap_or(id).into(),
                must_succeed: condition == "afterok",
            });
        }
    }
    details
}

impl Pbs {
    async fn with_job<T>(&self, job: &Job, read: impl FnOnce(&Record) -> T) -> Result<T> {
        let history = if job.is_over() {
            History::Included
        } else {
            History::Excluded
        };
        let output = self
            .run(
                "qstat",
                &self.listing_script(Which::Ids(std::slice::from_ref(&job.id), history)),
            )
            .await?;
        let bytes = if self.flavour == Flavour::Open {
            record::undo_carets(&output.stdout)
        } else {
            output.stdout
        };
        jobs::with_record(&bytes, self.qstat_form().format, |record| {
            if record.is_empty() {
                Err(Error::unreadable("qstat", &self.info))
            } else {
                Ok(read(record))
            }
        })
    }

    pub(super) async fn read_details(&self, job: &Job) -> Result<Details> {
        self.with_job(job, |record| parse(record, job, self.flavour))
            .await
    }

    pub(super) async fn read_document(&self, job: &Job, which: Document) -> Result<String> {
        if which == Document::Script {
            let path = self
                .with_job(job, |record| {
                    Some(resolve(&directory(record)?, &script(record)?))
                })
                .await?;
            return logs::script_file(
                &self.shell,
                &path.ok_or_else(|| {
                    Error::Unsupported(
                        "its script came from stdin, and PBS does not show its copy".to_owned(),
                    )
                })?,
            )
            .await;
        }
        let mut text = self
            .with_job(job, |record| record.without_secrets())
            .await?;
        if self.moab.is_there() {
            // Only `checkjob -v` prints the environment.
            let checkjob = self
                .run(
                    "checkjob",
                    &format!(
                        "checkjob {}",
                        quote(job.id.split('.').next().unwrap_or_default())
                    ),
                )
                .await;
            text += "\n--- checkjob ---\n";
            text += &checkjob.map_or_else(
                |error| error.to_string(),
                |output| output.text().into_owned(),
            );
        }
        Ok(text)
    }
}
