//! From a command line to what the simulated scheduler is to do.

use super::{Dialect, ID, MEGABYTE, Setting, VALUE, dialect::Spelling};
use crate::{
    model::{Change, CommandLine, TaskSet, units},
    source::demo::job_plan::Awaited,
};

/// What a job is to be given.
#[derive(Default)]
pub struct Values {
    pub change: Change,
    pub tasks: Option<TaskSet>,
    pub after: Option<Awaited>,
}

impl Values {
    /// `None` if `value` makes no sense.
    fn set(&mut self, setting: Setting, value: &str) -> Option<()> {
        let resources = &mut self.change.resources;

        match setting {
            Setting::Time => resources.time = Some(units::parse_seconds(value)?),
            Setting::Memory => resources.memory = Some(units::parse_bytes(value, MEGABYTE)?),
            Setting::Cpus => resources.cpus = Some(value.parse().ok()?),
            Setting::Gpus => resources.gpus = Some(value.parse().ok()?),
            Setting::Queue => resources.queue = Some(value.into()),
            Setting::Account => resources.account = Some(value.into()),
            Setting::Name => self.change.name = Some(value.to_owned()),
            Setting::Throttle => self.change.throttle = Some(value.parse().ok()?),
            Setting::Tasks => {
                let (tasks, throttle) = value.split_once('%').unwrap_or((value, "0"));
                self.tasks = Some(TaskSet::parse(tasks)?);
                self.change.throttle = Some(throttle.parse().ok()?);
            }
            Setting::Dependency => {
                let (condition, id) = value.split_once(':')?;
                self.after = Some(Awaited {
                    number: id.parse().ok()?,
                    must_succeed: condition == "afterok",
                });
            }
        }
        Some(())
    }
}

pub struct SubmitOrder {
    pub directory: String,
    pub values: Values,
}

impl SubmitOrder {
    /// Reads `cd DIRECTORY && … TOOL OPTIONS …`. What follows the known options does not matter to
    /// a simulated job.
    pub fn read(dialect: &Dialect, line: &CommandLine) -> Option<Self> {
        let words = shlex::split(line.as_str())?;
        let [_cd, directory, rest @ ..] = words.as_slice() else {
            return None;
        };
        let tool = rest.iter().position(|word| word == dialect.submit_tool)?;

        let mut rest = &rest[tool + 1..];
        let mut values = Values::default();
        while let Some(option) = Filled::find(dialect.options, rest) {
            values.set(option.setting, option.value)?;
            rest = option.rest;
        }

        Some(Self {
            directory: directory.clone(),
            values,
        })
    }
}

pub struct ChangeOrder {
    pub id: String,
    pub values: Values,
}

impl ChangeOrder {
    pub fn read(dialect: &Dialect, line: &CommandLine) -> Option<Self> {
        let words = shlex::split(line.as_str())?;
        let command = Filled::find(dialect.changes, &words)?;

        let mut values = Values::default();
        values.set(command.setting, command.value)?;
        Some(Self {
            id: command.id.to_owned(),
            values,
        })
    }
}

/// A spelling that some words start with, and what stands in its gaps.
struct Filled<'a> {
    setting: Setting,
    id: &'a str,
    value: &'a str,
    /// The words after it.
    rest: &'a [String],
}

impl<'a> Filled<'a> {
    fn find(spellings: &[Spelling], words: &'a [String]) -> Option<Self> {
        spellings
            .iter()
            .find_map(|&spelling| Self::read(spelling, words))
    }

    fn read((setting, template): Spelling, words: &'a [String]) -> Option<Self> {
        let mut filled = Self {
            setting,
            id: "",
            value: "",
            rest: words,
        };

        for pattern in template.split(' ') {
            let (word, rest) = filled.rest.split_first()?;
            filled.rest = rest;

            if let Some((before, after)) = pattern.split_once(VALUE) {
                filled.value = word.strip_prefix(before)?.strip_suffix(after)?;
            } else if let Some(before) = pattern.strip_suffix(ID) {
                filled.id = word.strip_prefix(before)?;
            } else if word != pattern {
                return None;
            }
        }
        Some(filled)
    }
}
