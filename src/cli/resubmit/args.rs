//! The arguments of `resubmit`, and the fields that they give.

use crate::{
    cli::{
        args::job_id,
        request::{RequestArgs, value_of},
    },
    model::{Field, Typed, check_tasks, values},
};
use clap::{Args, ValueHint, builder::NonEmptyStringValueParser};
use std::env;

#[derive(Debug, Args)]
pub struct Resubmit {
    /// The host that the job is on
    #[arg(value_hint = ValueHint::Hostname)]
    pub host: String,
    /// A job, a whole array or some of its tasks, in the queue or finished
    #[arg(value_parser = job_id)]
    pub id: String,
    /// Only what did not complete
    #[arg(long)]
    pub failed: bool,
    /// Only these tasks of an array, such as 3,7-9
    #[arg(long, value_name = "LIST", conflicts_with = "failed", value_parser = task_list)]
    tasks: Option<String>,
    #[command(flatten)]
    request: RequestArgs,
    /// The new job's name
    #[arg(long, value_name = "TEXT", value_parser = value_of(Field::Name))]
    name: Option<String>,
    /// How many of an array's tasks may run at once; 0 for no limit
    #[arg(long, value_name = "N", value_parser = value_of(Field::Throttle))]
    throttle: Option<String>,
    /// The scheduler's copy, the job's file as it is now, or another file on the host
    #[arg(long, value_name = "stored|file|PATH", value_parser = NonEmptyStringValueParser::new())]
    script: Option<String>,
    /// The directory on the host to submit it from [default: the old job's]
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    directory: Option<String>,
    /// The submit command's other options, quoted as for a shell, in place of the recorded ones
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true, value_parser = quoted_words)]
    options: Option<String>,
    /// Have your jobs that wait for the old job wait for the new one
    #[arg(long)]
    pub repoint: bool,
    /// Do not ask first
    #[arg(short, long)]
    pub yes: bool,
    /// Print the command, and submit nothing
    #[arg(long)]
    pub dry_run: bool,
    /// The script's arguments, in place of the recorded ones
    #[arg(last = true)]
    arguments: Vec<String>,
}

impl Resubmit {
    pub fn typed(&self) -> Typed {
        let failed = self.failed.then(|| "failed".to_owned());
        let flags = [
            (Field::Tasks, self.tasks.clone().or(failed)),
            (Field::Name, self.name.clone()),
            (Field::Throttle, self.throttle.clone()),
            (Field::Script, self.script.clone()),
            (Field::Directory, self.directory.clone()),
            (Field::Options, self.options.clone()),
            (Field::Arguments, self.given_arguments()),
        ];

        let mut typed = self.request.typed();
        for (field, text) in flags {
            if let Some(text) = text {
                typed.set(field, text);
            }
        }
        typed
    }

    /// Whether it gives a path, which the job's facts cannot vouch for.
    pub fn names_files(&self) -> bool {
        self.script.is_some() || self.directory.is_some()
    }

    /// A `--` with nothing after it says that there are none, and clap does not report it.
    fn given_arguments(&self) -> Option<String> {
        let ends_with_dashes = || env::args_os().next_back().is_some_and(|word| word == "--");

        let are_given = !self.arguments.is_empty() || ends_with_dashes();
        are_given.then(|| values::join_words(&self.arguments))
    }
}

fn task_list(text: &str) -> Result<String, String> {
    check_tasks(text).map(|()| text.to_owned())
}

fn quoted_words(text: &str) -> Result<String, String> {
    values::split_words(text).map(|_| text.to_owned())
}
