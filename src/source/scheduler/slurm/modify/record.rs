//! The records that `scontrol show job` prints.
//!
//! They have no quoting, so a name or a path could forge a line. They are read only for the user's
//! own jobs, and an id in a command is never taken from them as text.

use super::shape::{MemoryPer, Shape};
use crate::{
    model::{
        TaskSet, Text,
        units::{self, digits},
    },
    source::scheduler::slurm::{
        amounts,
        fields::{self, MIB},
        jobs,
    },
};

/// A job, a component of a heterogeneous job, or those tasks of an array that share a request.
#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    /// The job's number, or its array's, or its leader's.
    pub(super) number: u64,
    pub(super) part: Part,
    pub(super) is_waiting: bool,
    pub(super) name: String,
    pub(super) time_limit: Option<u64>,
    pub(super) partition: Text,
    pub(super) account: Text,
    pub(super) throttle: u32,
    pub(super) shape: Shape,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Part {
    Whole,
    Component(u32),
    Tasks(TaskSet),
}

/// `None` if there is no record, or if one cannot be read: a change must not miss some tasks.
pub fn records(text: &str) -> Option<Vec<Record>> {
    // A site's wrapper script may print lines of its own first.
    let start = text.find("JobId=")? + "JobId=".len();

    text[start..].split("\n\nJobId=").map(record).collect()
}

/// `text` starts after the first `JobId=`.
fn record(text: &str) -> Option<Record> {
    let (ids, rest) = text.split_once(" JobName=")?;
    let (name, body) = rest.split_once("\n   UserId=")?;
    let (number, part) = identity(ids)?;

    // A heterogeneous job's components are listed on a line after the name.
    let name = match part {
        Part::Component(_) => name.rsplit_once('\n').map_or(name, |(name, _)| name),
        Part::Whole | Part::Tasks(_) => name,
    };

    // It is among the last lines, so a record that has it was not cut off.
    word(body, "WorkDir")?;

    Some(Record {
        number,
        part,
        is_waiting: jobs::state(word(body, "JobState")?).is_waiting(),
        name: name.to_owned(),
        time_limit: units::parse_seconds(word(body, "TimeLimit")?),
        partition: word(body, "Partition")?.into(),
        account: account(body)?.into(),
        throttle: word(ids, "ArrayTaskThrottle").and_then(digits).unwrap_or(0),
        shape: shape(body)?,
    })
}

fn identity(ids: &str) -> Option<(u64, Part)> {
    if let Some(array) = word(ids, "ArrayJobId") {
        let without_throttle = word(ids, "ArrayTaskId")?.split('%').next()?;
        let tasks = TaskSet::parse(without_throttle)?;
        return Some((digits(array)?, Part::Tasks(tasks)));
    }

    // Before 20.02, a heterogeneous job was a pack.
    for [leader, offset] in [["HetJobId", "HetJobOffset"], ["PackJobId", "PackJobOffset"]] {
        if let Some(leader) = word(ids, leader) {
            let offset = digits(word(ids, offset)?)?;
            return Some((digits(leader)?, Part::Component(offset)));
        }
    }

    Some((digits(ids)?, Part::Whole))
}

/// An account's name can hold spaces.
fn account(body: &str) -> Option<&str> {
    let (_, rest) = body.split_once(" Account=")?;
    let (account, _) = rest.split_once(" QOS=")?;

    Some(fields::value(account))
}

fn shape(body: &str) -> Option<Shape> {
    let node_range = word(body, "NumNodes")?;
    let nodes = least(node_range)?.max(1);
    let most_nodes = node_range.split_once('-').map(|(_, most)| most);
    let tasks = word(body, "NumTasks").and_then(least).unwrap_or(0);

    // Before 18.08, GPUs could only be asked for on each node.
    let per_node = line(body, "TresPerNode").or(line(body, "Gres"));

    Some(Shape {
        nodes,
        may_spread: most_nodes.and_then(digits) != Some(nodes) && (nodes > 1 || tasks > 1),
        tasks: tasks.max(nodes),
        tasks_per_node: word(body, "NtasksPerN:B:S:C").and_then(least).unwrap_or(0),
        cpus: least(word(body, "NumCPUs")?)?,
        cpus_per_task: word(body, "CPUs/Task").and_then(least).unwrap_or(1),
        cpus_per_node: word(body, "MinCPUsNode").and_then(least).unwrap_or(1),
        has_cpus_per_gpu: line(body, "CpusPerTres").is_some(),
        memory: memory(body)?,
        per_node: per_node.unwrap_or_default().into(),
        per_job: line(body, "TresPerJob").unwrap_or_default().into(),
        per_task: line(body, "TresPerTask").unwrap_or_default().into(),
        per_socket: line(body, "TresPerSocket").unwrap_or_default().into(),
    })
}

fn memory(body: &str) -> Option<MemoryPer> {
    let per_node = word(body, "MinMemoryNode");
    let list = |key: &str| line(body, key).unwrap_or_default();
    if amounts::is_memory_per_gpu(per_node.unwrap_or_default(), list) {
        return Some(MemoryPer::Gpu);
    }

    match word(body, "MinMemoryCPU") {
        Some(size) => units::parse_bytes(size, MIB).map(MemoryPer::Cpu),
        None => units::parse_bytes(per_node?, MIB).map(MemoryPer::Node),
    }
}

/// The first number of a value such as `2`, `2-4` or `2:0:*:*`.
fn least(value: &str) -> Option<u32> {
    digits(value.split(['-', ':']).next()?)
}

/// The first value of `key`. The keys that this is asked for come before any path or comment.
fn word<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.split_ascii_whitespace()
        .find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
}

/// The value of a `key` that starts a line, unless it is empty. These come after the paths.
fn line<'a>(body: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = body.rsplit_once(&format!("\n   {key}="))?;
    let value = fields::value(rest.split([' ', '\n']).next()?);

    (!value.is_empty()).then_some(value)
}
