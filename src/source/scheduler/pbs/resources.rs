//! What a PBS job asked for, and what it was given.

use super::record::{Record, value_of};
use crate::model::{Placement, Text, units};

#[derive(Debug, Default, PartialEq)]
pub struct Resources {
    pub cpus: Option<u32>,
    pub gpus: u32,
    pub node_count: Option<u32>,
    pub placements: Vec<Placement>,
}

impl Resources {
    /// What a TORQUE job was given or, until it starts, what it asks for.
    pub fn of_torque(record: &Record) -> Self {
        let request = Request::of(record);
        let requested_cpus = request.map(|request| request.cpus);
        let plain_cpus = ["procs", "ncpus"]
            .iter()
            .find_map(|key| record.number("Resource_List", key));
        let requested_gpus = request.map(|request| request.gpus);
        let plain_gpus = record.number("Resource_List", "gpus");

        let mut resources = Self {
            cpus: requested_cpus.max(plain_cpus).or(Some(1)),
            gpus: requested_gpus.max(plain_gpus).unwrap_or(0),
            node_count: request.map(|request| request.nodes),
            placements: Vec::new(),
        };

        let given_cpus = resources.place_cpus(record.get("exec_host"));
        let given_gpus = resources.place_gpus(record.get("exec_gpus"));
        if given_cpus > 0 {
            resources.cpus = Some(given_cpus);
            resources.gpus = resources.gpus.max(given_gpus);
            resources.node_count = Some(resources.placements.len() as u32);
        }

        resources
    }

    /// An OpenPBS job's totals, and where it runs.
    ///
    /// `exec_vnode` reads `(a:ncpus=16)+(g[0]:ngpus=2+g[1]:ncpus=4)`. `exec_host` miscounts such a
    /// job, so it is not used.
    pub fn of_openpbs(record: &Record, gpu_resource: &str) -> Self {
        let mut resources = Self {
            cpus: record.number("Resource_List", "ncpus"),
            gpus: record.number("Resource_List", gpu_resource).unwrap_or(0),
            node_count: record.number("Resource_List", "nodect"),
            placements: Vec::new(),
        };

        for chunk in record.get("exec_vnode").split('+') {
            let chunk = chunk.trim_matches(['(', ')']);
            if chunk.is_empty() {
                continue;
            }

            let host = chunk.split([':', '[']).next().unwrap_or(chunk);
            let gpus = count_in(chunk, gpu_resource).unwrap_or(0);

            let placement = resources.placement_on(host);
            placement.gpus = placement.gpus.saturating_add(gpus);
        }

        resources
    }

    /// The names of the job's nodes, separated by commas.
    pub fn nodes(&self) -> Text {
        let names: Vec<_> = self
            .placements
            .iter()
            .map(|placement| placement.node.as_str())
            .collect();

        names.join(",").into()
    }

    /// Adds the nodes in `n1/0-35+n2/0,3-5`, and returns how many CPUs that names.
    fn place_cpus(&mut self, exec_host: &str) -> u32 {
        let mut count = 0u32;

        for part in exec_host.split('+') {
            let Some((node, slots)) = part.split_once('/') else {
                continue;
            };

            self.placement_on(node);
            count = count.saturating_add(count_slots(slots).max(1));
        }

        count
    }

    /// Adds the GPUs in `n1-gpu/2+n1-gpu/3`, and returns how many there are.
    fn place_gpus(&mut self, exec_gpus: &str) -> u32 {
        let mut count = 0;

        for part in exec_gpus.split('+') {
            let Some((node, device)) = part.rsplit_once("-gpu/") else {
                continue;
            };

            let placement = self.placement_on(node);
            placement.gpus += 1;
            if let Ok(device) = device.parse() {
                placement.devices.push(device);
            }
            count += 1;
        }

        count
    }

    /// The placement on `node`, which is added if it is new.
    fn placement_on(&mut self, node: &str) -> &mut Placement {
        // A node's entries mostly follow one another, so the search starts at the end.
        let known = self
            .placements
            .iter()
            .rposition(|placement| placement.node == node);

        let index = known.unwrap_or(self.placements.len());
        if known.is_none() {
            self.placements.push(Placement {
                node: node.into(),
                ..Placement::default()
            });
        }

        &mut self.placements[index]
    }
}

/// The totals that a TORQUE job asks for with `-l nodes=` or `-L`.
#[derive(Clone, Copy, Default)]
struct Request {
    nodes: u32,
    cpus: u32,
    gpus: u32,
}

impl Request {
    fn of(record: &Record) -> Option<Self> {
        if let Some(nodes) = record.find("Resource_List", "nodes") {
            return Some(Self::parse(nodes, "ppn"));
        }

        let tasks = record.get("L_Request").strip_prefix("-L ")?;
        Some(Self::parse(&tasks.replace(" -L ", "+"), "lprocs"))
    }

    /// Adds up the parts of `2:ppn=18:gpus=2:p100+bignode`, or of `tasks=1:lprocs=14`.
    fn parse(parts: &str, cpus_key: &str) -> Self {
        let mut total = Self::default();

        for part in parts.split('+') {
            // A part starts with a count, or with the name of one node.
            let first_word = part.split(':').next().unwrap_or_default();
            let leading_count = first_word.parse().ok();
            let nodes = leading_count.or(count_in(part, "tasks")).unwrap_or(1);

            let cpus_each = count_in(part, cpus_key).unwrap_or(1);
            let gpus_each = count_in(part, "gpus").unwrap_or(0);

            total.nodes = total.nodes.saturating_add(nodes);
            total.cpus = total.cpus.saturating_add(nodes.saturating_mul(cpus_each));
            total.gpus = total.gpus.saturating_add(nodes.saturating_mul(gpus_each));
        }

        total
    }
}

/// The number that `key` has in a list such as `2:ppn=18:gpus=2`.
fn count_in(part: &str, key: &str) -> Option<u32> {
    part.split(':')
        .find_map(|word| value_of(word, key)?.parse().ok())
}

/// How many slots a list such as `0,3-5` names.
pub fn count_slots(list: &str) -> u32 {
    list.split(',')
        .filter_map(|range| range_length(range.trim()))
        .fold(0, u32::saturating_add)
}

/// How many numbers `3-5` or `3` names.
fn range_length(range: &str) -> Option<u32> {
    let Some((first, last)) = range.split_once('-') else {
        return range.parse::<u32>().is_ok().then_some(1);
    };

    let first: u32 = first.parse().ok()?;
    let last: u32 = last.parse().ok()?;
    last.checked_sub(first)?.checked_add(1)
}

/// The node features that a job asks for, such as `skylake` in `1:ppn=9:skylake`.
pub fn features(record: &Record) -> Box<[Text]> {
    let nodes = record.find("Resource_List", "nodes").unwrap_or_default();

    // The first word of each part is a count, or the name of a node.
    let bare_words = nodes
        .split('+')
        .flat_map(|part| part.split(':').skip(1))
        .filter(|word| !word.contains('='));

    let mut features: Vec<Text> = Vec::new();
    for feature in bare_words.chain(record.find("Resource_List", "feature")) {
        if !features.iter().any(|known| known == feature) {
            features.push(feature.into());
        }
    }
    features.into()
}

/// The memory that the whole job asks for, in whichever of three ways it does.
pub fn memory(record: &Record, cpus: Option<u32>) -> Option<u64> {
    record
        .size("Resource_List", "mem")
        .or_else(|| memory_of_cpus(record, cpus?))
        .or_else(|| memory_of_tasks(record))
}

/// `pmem` is for each CPU.
fn memory_of_cpus(record: &Record, cpus: u32) -> Option<u64> {
    let each = record.size("Resource_List", "pmem")?;
    each.checked_mul(cpus.into())
}

/// The `memory` of `-L` is for each task, and a job can have several such requests.
fn memory_of_tasks(record: &Record) -> Option<u64> {
    record
        .get("L_Request")
        .split("-L ")
        .filter_map(memory_of_request)
        .reduce(u64::saturating_add)
}

fn memory_of_request(request: &str) -> Option<u64> {
    let value = |key| request.split(':').find_map(|word| value_of(word, key));

    let each = units::parse_bytes(value("memory")?, 1)?;
    let tasks = value("tasks")?.parse().ok()?;
    each.checked_mul(tasks)
}
