//! What a job asks for, and changes to that.

use super::Text;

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

/// New values for some of a job's request. Whatever is `None` must stay as it is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Change {
    pub resources: Resources,
    pub name: Option<String>,
    /// How many of an array's tasks may run at once. 0 is no limit.
    pub throttle: Option<u32>,
}

/// A job's whole request, as its scheduler has it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct JobRequest {
    pub resources: Resources,
    pub name: String,
    /// `None` unless it is an array. 0 is no limit.
    pub throttle: Option<u32>,
    pub nodes: Option<u32>,
    /// Empty if any model will do.
    pub gpu_model: Text,
    /// The fields that cannot be set for this job, each with the reason.
    pub fixed: Vec<Objection>,
}

/// Why a request is not sent.
#[derive(Debug, Clone, PartialEq)]
pub struct Objection {
    /// The field to mend, if one is at fault.
    pub field: Option<Field>,
    pub reason: String,
}
