//! What a job asks for, and changes to that.

use super::{Text, values};
use std::fmt;

/// One thing that the user can set when submitting or changing a job.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum Field {
    Time,
    Memory,
    Cpus,
    Gpus,
    Queue,
    Account,
    Name,
    Throttle,
    Tasks,
    Script,
    Arguments,
    Options,
    Directory,
}

impl Field {
    /// Those of [`Resources`].
    pub const RESOURCES: [Self; 6] = [
        Self::Time,
        Self::Memory,
        Self::Cpus,
        Self::Gpus,
        Self::Queue,
        Self::Account,
    ];

    /// Those of a [`Change`].
    pub const MODIFIABLE: [Self; 8] = [
        Self::Time,
        Self::Memory,
        Self::Cpus,
        Self::Gpus,
        Self::Queue,
        Self::Account,
        Self::Name,
        Self::Throttle,
    ];

    /// As in its flag.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// As in a form.
    pub fn label(self) -> &'static str {
        match self {
            Self::Time => "Time",
            Self::Memory => "Memory",
            Self::Cpus => "CPUs",
            Self::Gpus => "GPUs",
            Self::Queue => "Queue",
            Self::Account => "Account",
            Self::Name => "Name",
            Self::Throttle => "Throttle",
            Self::Tasks => "Tasks",
            Self::Script => "Script",
            Self::Arguments => "Arguments",
            Self::Options => "Options",
            Self::Directory => "Directory",
        }
    }

    /// What to type in it, on one line.
    pub fn help(self) -> &'static str {
        match self {
            Self::Time => "The time limit, such as 90m, 2d, 1-12:00:00, +1h or 2x",
            Self::Memory => "The memory on each node, such as 500M, 32G, +4G or 2x",
            Self::Cpus => "The number of CPUs, over all its nodes",
            Self::Gpus => "The number of GPUs, over all its nodes",
            Self::Queue => "The partition or queue to run in",
            Self::Account => "The account to charge",
            Self::Name => "The job's name",
            Self::Throttle => "How many tasks may run at once, or none",
            Self::Tasks => "Such as 3,7,10-20, or the word failed or all",
            Self::Script => "The word stored or file, or the path of a script",
            Self::Arguments => "The script's arguments. Quote a word with spaces: 'two words'",
            Self::Options => "The submit command's other options, quoted as in a shell",
            Self::Directory => "The whole path of the directory to run in",
        }
    }
}

/// What one job, or one task of an array, asks for. `None` is unknown, or left to the site.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Resources {
    /// In seconds.
    pub time: Option<u64>,
    /// In bytes, on each node.
    pub memory: Option<u64>,
    /// Over all its nodes.
    pub cpus: Option<u32>,
    /// Over all its nodes.
    pub gpus: Option<u32>,
    pub queue: Option<Text>,
    pub account: Option<Text>,
}

impl Resources {
    fn text(&self, field: Field) -> Option<String> {
        match field {
            Field::Time => self.time.map(values::time),
            Field::Memory => self.memory.map(values::memory),
            Field::Cpus => self.cpus.map(|cpus| cpus.to_string()),
            Field::Gpus => self.gpus.map(|gpus| gpus.to_string()),
            Field::Queue => self.queue.clone().map(String::from),
            Field::Account => self.account.clone().map(String::from),
            _ => None,
        }
    }

    /// These, with those of `others` where they have none.
    fn or(&self, others: &Self) -> Self {
        Self {
            time: self.time.or(others.time),
            memory: self.memory.or(others.memory),
            cpus: self.cpus.or(others.cpus),
            gpus: self.gpus.or(others.gpus),
            queue: self.queue.as_ref().or(others.queue.as_ref()).cloned(),
            account: self.account.as_ref().or(others.account.as_ref()).cloned(),
        }
    }
}

/// New values for some of a job's request. Whatever is `None` must stay as it is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Change {
    pub resources: Resources,
    pub name: Option<String>,
    /// How many of an array's tasks may run at once. 0 is no limit.
    pub throttle: Option<u32>,
}

impl Change {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn touches(&self, field: Field) -> bool {
        self.text(field).is_some()
    }

    /// Those that it sets.
    pub fn fields(&self) -> Vec<Field> {
        let all = Field::MODIFIABLE.into_iter();
        all.filter(|&field| self.touches(field)).collect()
    }

    /// The new value of `field` as the user would type it, if it has one.
    pub fn text(&self, field: Field) -> Option<String> {
        match field {
            Field::Name => self.name.clone(),
            Field::Throttle => self.throttle.map(throttle_text),
            _ => self.resources.text(field),
        }
    }
}

/// A job's whole request, as its scheduler has it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct JobRequest {
    pub resources: Resources,
    pub name: String,
    /// `None` unless it is an array. 0 is no limit.
    pub throttle: Option<u32>,
    /// `None` if that is unknown, or if the job may spread over any number of them.
    pub nodes: Option<u32>,
    /// Empty if any model will do.
    pub gpu_model: Text,
    /// The fields that cannot be set for this job, each with the reason.
    pub fixed: Vec<Objection>,
}

impl JobRequest {
    /// The word for an array whose tasks may all run at once.
    pub(super) const NO_THROTTLE: &str = "none";

    /// The value of `field` as the user would type it. Empty if it has none.
    pub fn text(&self, field: Field) -> String {
        let text = match field {
            Field::Name => Some(self.name.clone()),
            Field::Throttle => self.throttle.map(throttle_text),
            _ => self.resources.text(field),
        };
        text.unwrap_or_default()
    }

    /// The request as `change` would leave it.
    pub fn with(&self, change: &Change) -> Self {
        Self {
            resources: change.resources.or(&self.resources),
            name: change.name.as_ref().unwrap_or(&self.name).clone(),
            throttle: change.throttle.or(self.throttle),
            ..self.clone()
        }
    }

    /// `None` if the field can be set.
    pub fn why_fixed(&self, field: Field) -> Option<&str> {
        let fixed = self.fixed.iter().find(|fixed| fixed.field == Some(field))?;
        Some(&fixed.reason)
    }
}

fn throttle_text(limit: u32) -> String {
    match limit {
        0 => JobRequest::NO_THROTTLE.to_owned(),
        _ => limit.to_string(),
    }
}

/// Why a request is not sent.
#[derive(Debug, Clone, PartialEq)]
pub struct Objection {
    /// The field to mend, if one is at fault.
    pub field: Option<Field>,
    pub reason: String,
}

impl Objection {
    pub fn to(field: Field, reason: impl Into<String>) -> Self {
        Self {
            field: Some(field),
            reason: reason.into(),
        }
    }

    /// One for which no field is at fault.
    pub fn general(reason: impl Into<String>) -> Self {
        Self {
            field: None,
            reason: reason.into(),
        }
    }
}

impl fmt::Display for Objection {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.field {
            Some(field) => write!(out, "{}: {}", field.name(), self.reason),
            None => out.write_str(&self.reason),
        }
    }
}
