//! What `qstat -xml -j` says about one job.

use super::{GridEngine, jobs};
use crate::{
    model::{Dependency, Details, Document, Job, JobState, JobUsage, Logs, WaitReason, units},
    source::{
        Error, Result,
        logs::{self, resolve},
        xml::Elements,
    },
    transport::quote,
};

fn home(elements: &Elements) -> String {
    let pair = elements
        .0
        .windows(2)
        .find(|pair| pair[0].name == "VA_variable" && pair[0].text().ends_with("O_HOME"));
    pair.map(|pair| pair[1].text().into_owned())
        .unwrap_or_default()
}

/// A job without `-cwd` runs in its owner's home.
fn directory(elements: &Elements) -> String {
    Some(elements.text("JB_cwd").into_owned())
        .filter(|path| !path.is_empty())
        .unwrap_or_else(|| home(elements))
}

/// `NAME.oID` or `NAME.oID.TASK`.
fn default_name(job: &Job, stream: char) -> String {
    let task = job
        .array
        .as_ref()
        .map(|array| format!(".{}", array.tasks.first()))
        .unwrap_or_default();
    format!("{}.{stream}{}{task}", job.name, job.number)
}

fn log_paths(elements: &Elements, job: &Job) -> Logs {
    let (home, directory) = (home(elements), directory(elements));
    let path = |list, stream| {
        let mut pattern = elements
            .text_after(list, "PN_path")
            .unwrap_or_default()
            .into_owned();
        if let Some(rest) = pattern.strip_prefix("~/") {
            pattern = resolve(&home, rest);
        }
        let host = job.nodes.split(',').next().unwrap_or_default();
        // The name goes last, as it may itself hold a `$`.
        let values = [
            ("$JOB_ID", &*job.number.to_string()),
            ("$TASK_ID", &job.parsed_id.task.to_string()),
            ("$HOME", &home),
            ("$USER", &job.user),
            ("$HOSTNAME", host),
            ("$JOB_NAME", &job.name),
        ]
        .map(|(name, value)| (name, value.to_owned()));
        let path = values
            .iter()
            .fold(pattern, |path, (name, value)| path.replace(name, value));
        resolve(
            &directory,
            &if path.is_empty() || path.ends_with('/') {
                path + &default_name(job, stream)
            } else {
                path
            },
        )
    };
    let merged = elements.text("JB_merge_stderr") == "true";
    Logs {
        stdout: path("JB_stdout_path_list", 'o'),
        stderr: (!merged).then(|| path("JB_stderr_path_list", 'e')),
        if_missing: None,
    }
}

fn usage(elements: &Elements, job: &Job) -> Option<JobUsage> {
    let task = job.parsed_id.task.max(1).to_string();
    let own = elements
        .0
        .iter()
        .skip_while(|element| element.name != "JAT_task_number" || element.text() != task)
        .skip(1);
    let own: Vec<_> = own
        .take_while(|element| element.name != "JAT_task_number")
        .collect();
    let value = |name| {
        own.windows(2)
            .find(|pair| pair[0].name == "UA_name" && pair[0].text() == name)?[1]
            .text()
            .parse::<f64>()
            .ok()
    };
    Some(JobUsage {
        cpu_seconds: Some(value("cpu")?),
        peak_memory: value("maxvmem").map(|peak| peak as u64),
        memory_is_estimate: false,
    })
}

pub fn parse(text: &str, job: &Job, now: i64) -> Details {
    let elements = Elements::parse(text);
    let mut details = Details {
        directory: Some(directory(&elements)),
        logs: Some(log_paths(&elements, job)),
        usage: usage(&elements, job),
        ..Details::default()
    };
    let texts = |name| {
        elements
            .named(name)
            .map(|element| element.text().into_owned())
    };
    details.note("Command", elements.text("JB_script_file"));
    details.note(
        "Requests",
        texts("CE_name")
            .zip(texts("CE_stringval"))
            .map(|(name, value)| format!("{name}={value}"))
            .collect::<Vec<_>>()
            .join(", "),
    );
    details.note("Parallel env.", elements.text("JB_pe"));
    let grants = texts("GRU_name")
        .zip(texts("GRU_host"))
        .map(|(name, host)| format!("{name} on {host}"));
    details.note(
        "Granted",
        grants
            .chain(texts("RESL_value"))
            .collect::<Vec<_>>()
            .join(" "),
    );
    let predecessors = elements
        .0
        .iter()
        .skip_while(|element| element.name != "JB_jid_predecessor_list")
        .skip(1);
    let predecessors = predecessors
        .take_while(|element| !element.name.starts_with("JB_"))
        .filter(|element| element.name == "JRE_job_number");
    details.dependencies = predecessors
        .map(|element| Dependency {
            condition: "after".into(),
            id: element.text().into(),
            must_succeed: false,
        })
        .collect();
    if job.state.is_waiting() {
        // The remarks on the whole cluster follow those on the job, and say nothing of it.
        let own = elements
            .0
            .iter()
            .take_while(|element| element.name != "SME_global_message_list");
        details.remarks = own
            .filter(|element| ["QIM_message", "MES_message"].contains(&element.name))
            .map(|element| element.text().into_owned())
            .filter(|remark| !remark.contains("hard queue list"))
            .take(8)
            .collect();
        let begins = jobs::time(&elements.text("JB_execution_time")).filter(|&time| time > now);
        details.note(
            "Not before",
            begins
                .map(|time| units::moment(time, now))
                .unwrap_or_default(),
        );
        let said = |words| details.remarks.iter().any(|remark| remark.contains(words));
        details.wait = match job.state {
            JobState::Pending if job.wait.is_some() => None,
            JobState::Pending if begins.is_some() => Some(WaitReason::BeginTime),
            JobState::Pending if said("max_aj_instances") => Some(WaitReason::ArrayLimit),
            JobState::Pending if said("exceeds limit") || said("limitation") => {
                Some(WaitReason::Limit)
            }
            JobState::Pending
                if said("offers only") || said("only offers") || said("because it is full") =>
            {
                Some(WaitReason::Resources)
            }
            _ => None,
        };
    }
    details
}

impl GridEngine {
    /// `None` once the job has left the queue.
    pub(super) async fn record(&self, number: u64) -> Result<Option<String>> {
        let text = self
            .run(&format!("qstat -xml -j {number}"))
            .await?
            .text()
            .into_owned();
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
            let home = self
                .run(&format!("getent passwd {} | cut -d: -f6", quote(&job.user)))
                .await?;
            let [stdout, stderr] =
                ['o', 'e'].map(|stream| resolve(home.text().trim(), &default_name(job, stream)));
            let if_missing = Some(
                "Grid Engine forgets where a finished job wrote its log, so the path is a guess.",
            );
            return Ok(Details {
                logs: Some(Logs {
                    stdout,
                    stderr: Some(stderr),
                    if_missing,
                }),
                ..Details::default()
            });
        };
        let mut details = parse(
            &record,
            job,
            crate::clock::now().saturating_add(self.shell.skew()),
        );
        if job.wait == Some(WaitReason::Held) {
            let by_user = self.held_by_user(Some(&job.user)).await?.contains(&job.id);
            details.wait = Some(if by_user {
                WaitReason::HeldByUser
            } else {
                WaitReason::HeldByAdmin
            });
        }
        // `-o DIR` without a final slash puts the default name inside it.
        if let Some(logs) = &mut details.logs {
            for (path, stream) in [(Some(&mut logs.stdout), 'o'), (logs.stderr.as_mut(), 'e')] {
                if let Some(path) = path
                    && self.run(&format!("test -d {}", quote(path))).await.is_ok()
                {
                    *path = resolve(path, &default_name(job, stream));
                }
            }
        }
        Ok(details)
    }

    pub(super) async fn read_document(&self, job: &Job, which: Document) -> Result<String> {
        let Some(record) = self.record(job.number).await? else {
            return Ok(self
                .run(&format!("qacct -j {}", job.number))
                .await?
                .text()
                .into_owned());
        };
        let elements = Elements::parse(&record);
        match (which, elements.text("JB_script_file").as_ref()) {
            (Document::Script, "STDIN") => Err(Error::Unsupported(
                "its script came from stdin, and Grid Engine does not show its copy".to_owned(),
            )),
            (Document::Script, file) => {
                logs::script_file(&self.shell, &resolve(&directory(&elements), file)).await
            }
            // From the XML, as in the text form nothing marks where the environment ends.
            (Document::Record, _) => {
                let shown = elements.0.iter().filter(|element| {
                    !element.name.starts_with("VA_") && !element.text().trim().is_empty()
                });
                Ok(shown
                    .map(|element| format!("{:<28} {}\n", element.name, element.text()))
                    .collect())
            }
        }
    }
}
