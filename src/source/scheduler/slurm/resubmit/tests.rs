mod reading;
mod repointing;
mod writing;

use super::{findings::Findings, stored::StoredScript, *};
use crate::{
    model::{Change, Field, Objection, Rerun, Resources, ScriptChoice, TaskSet},
    source::scheduler::{script_file::Seen, slurm::id::identity},
};

const GIB: u64 = 1 << 30;

/// What the records say of a job that ran `/w/job.sh` in `/w`.
#[derive(Default)]
struct Case<'a> {
    id: Option<&'a str>,
    name: Option<&'a str>,
    /// How many it ran on.
    nodes: Option<u32>,
    line: Option<&'a str>,
    directives: &'a str,
    /// What `scontrol show job` prints, if the controller has the job.
    record: Option<&'a str>,
    /// Accounting's `ReqTRES`.
    totals: Option<&'a str>,
    /// The script as Slurm has stored it.
    stored: Option<&'a str>,
}

impl Case<'_> {
    fn job(&self) -> Job {
        Job {
            name: self.name.unwrap_or("n").into(),
            user: "u".into(),
            node_count: self.nodes,
            ..identity(self.id.unwrap_or("7")).unwrap()
        }
    }

    fn submission(&self) -> Submission {
        let job = self.job();
        let remembered = self.record.map(|record| {
            let row = ["7", "u", "1", "0", "/w", "", "", "", "", "/w/job.sh"];
            let mut remembered = Remembered::of_row(row.map(str::to_owned), &job).unwrap();
            remembered.add_record(record, &job.name);
            remembered
        });
        let accounted = self.totals.map(|totals| {
            let listing = format!("7~u~1~/w~{totals}~7~\n");
            accounting::parse(listing.as_bytes(), "~")
                .unwrap()
                .remove(0)
        });
        let stored = self.stored.map(|text| StoredScript {
            bytes: text.into(),
            command: "print".to_owned(),
        });

        let evidence = Evidence {
            line: self.line,
            remembered: remembered.as_ref(),
            command_has_arguments: false,
            name: &job.name,
            directory: "/w",
            stored: self.stored,
        };
        let findings = Findings {
            job: &job,
            remembered: remembered.as_ref(),
            accounted: accounted.as_ref(),
            stored: stored.as_ref(),
            invocation: evidence.read(&["job.sh".to_owned()]),
            seen: Seen {
                text: Some(format!("#!/bin/sh\n#SBATCH {}\nrun\n", self.directives)),
                ..Seen::default()
            },
            directory: "/w",
            submit_directory: None,
        };
        findings.into_submission(None)
    }

    fn commands(
        &self,
        edit: impl FnOnce(&mut Rerun),
    ) -> std::result::Result<Vec<String>, Objection> {
        let submission = self.submission();
        let mut rerun = Rerun {
            change: Change::default(),
            tasks: None,
            directory: "/w".to_owned(),
            script: ScriptChoice::File("job.sh".to_owned()),
            arguments: submission.arguments.words.clone(),
            options: submission.options.words.clone(),
            dependencies: Vec::new(),
        };
        edit(&mut rerun);

        let commands = submission.writer.commands(&rerun)?;
        let start = "cd /w && sbatch --parsable --job-name=n ";
        let short = |line: &str| line.strip_prefix(start).unwrap_or(line).to_owned();
        Ok(commands.iter().map(|it| short(it.line.as_str())).collect())
    }

    fn command(&self, edit: impl FnOnce(&mut Rerun)) -> String {
        self.commands(edit).unwrap().concat()
    }

    fn asking(&self, resources: Resources) -> String {
        self.command(|rerun| rerun.change.resources = resources)
    }

    fn faulty_field(&self, edit: impl FnOnce(&mut Rerun)) -> Option<Field> {
        self.commands(edit).unwrap_err().field
    }
}

fn submitted<'a>(line: &'a str, directives: &'a str) -> Case<'a> {
    Case {
        line: Some(line),
        directives,
        ..Case::default()
    }
}

fn cpus(count: u32) -> Resources {
    Resources {
        cpus: Some(count),
        ..Resources::default()
    }
}

fn gpus(count: u32) -> Resources {
    Resources {
        gpus: Some(count),
        ..Resources::default()
    }
}

fn memory(gibibytes: u64) -> Resources {
    Resources {
        memory: Some(gibibytes * GIB),
        ..Resources::default()
    }
}
