//! What a PBS job asked for, and what it was given.

use super::record::Record;
use crate::model::{Placement, Text, units};

#[derive(Debug, Default, PartialEq)]
pub struct Resources {
    pub cpus: Option<u32>,
    pub gpus: u32,
    pub node_count: Option<u32>,
    pub placements: Vec<Placement>,
}

impl Resources {
    fn on(&mut self, node: &str) -> &mut Placement {
        // A node's entries mostly follow one another.
        let place = self
            .placements
            .iter()
            .rposition(|place| place.node == node)
            .unwrap_or_else(|| {
                self.placements.push(Placement {
                    node: node.into(),
                    ..Placement::default()
                });
                self.placements.len() - 1
            });
        &mut self.placements[place]
    }

    pub fn nodes(&self) -> Text {
        self.placements
            .iter()
            .map(|place| place.node.as_str())
            .collect::<Vec<_>>()
            .join(",")
            .into()
    }
}

/// How many slots `0,3-5` names.
pub fn slots(list: &str) -> u32 {
    let size = |range: &str| match range.trim().split_once('-') {
        Some((first, last)) => last
            .parse::<u32>()
            .ok()?
            .checked_sub(first.parse().ok()?)?
            .checked_add(1),
        None => range.trim().parse::<u32>().ok().map(|_| 1),
    };
    list.split(',')
        .filter_map(size)
        .fold(0, u32::saturating_add)
}

/// `2:ppn=18:gpus=2:p100+bignode`, or `-L tasks=1:lprocs=14`, as nodes, CPUs and GPUs.
fn request(parts: &str, cpus_key: &str) -> (u32, u32, u32) {
    parts
        .split('+')
        .fold((0u32, 0u32, 0u32), |(nodes, cpus, gpus), part| {
            let value = |key: &str| {
                part.split(':').find_map(|word| {
                    word.strip_prefix(key)?
                        .strip_prefix('=')?
                        .parse::<u32>()
                        .ok()
                })
            };
            // A part starts with a count, or with the name of one node.
            let count = part
                .split(':')
                .next()
                .and_then(|first| first.parse().ok())
                .or(value("tasks"))
                .unwrap_or(1u32);
            let total = |sum: u32, each: u32| sum.saturating_add(count.saturating_mul(each));
            (
                total(nodes, 1),
                total(cpus, value(cpus_key).unwrap_or(1)),
                total(gpus, value("gpus").unwrap_or(0)),
            )
        })
}

pub fn torque(record: &Record) -> Resources {
    let asked = match (
        record.find("Resource_List", "nodes"),
        record.get("L_Request").strip_prefix("-L "),
    ) {
        (Some(nodes), _) => Some(request(nodes, "ppn")),
        (None, Some(tasks)) => Some(request(&tasks.replace(" -L ", "+"), "lprocs")),
        (None, None) => None,
    };
    let plain = ["procs", "ncpus"]
        .iter()
        .find_map(|key| record.number("Resource_List", key));
    let mut resources = Resources {
        cpus: asked.map(|(_, cpus, _)| cpus).max(plain).or(Some(1)),
        gpus: asked.map_or(0, |(_, _, gpus)| gpus),
        node_count: asked.map(|(nodes, ..)| nodes),
        placements: Vec::new(),
    };
    let mut given = 0u32;
    for (node, list) in record
        .get("exec_host")
        .split('+')
        .filter_map(|part| part.split_once('/'))
    {
        resources.on(node);
        given = given.saturating_add(slots(list).max(1));
    }
    let devices: Vec<_> = record
        .get("exec_gpus")
        .split('+')
        .filter_map(|part| part.rsplit_once("-gpu/"))
        .collect();
    for (node, device) in &devices {
        let place = resources.on(node);
        place.gpus += 1;
        place.devices.extend(device.parse::<u32>());
    }
    if given > 0 {
        (resources.cpus, resources.node_count) =
            (Some(given), Some(resources.placements.len() as u32));
        resources.gpus = resources.gpus.max(devices.len() as u32);
    }
    resources
}

/// The words among `1:ppn=9:skylake`.
pub fn features(record: &Record) -> Box<[Text]> {
    let words = record
        .find("Resource_List", "nodes")
        .into_iter()
        .flat_map(|nodes| nodes.split(':').skip(1))
        .filter(|word| !word.contains('='));
    words
        .chain(record.find("Resource_List", "feature"))
        .map(Text::from)
        .collect()
}

/// `mem` is for the job, `pmem` for each of its CPUs, and the `memory` of `-L` for each task.
pub fn memory(record: &Record, cpus: Option<u32>) -> Option<u64> {
    let per_cpu =
        || units::parse_bytes(record.find("Resource_List", "pmem")?, 1)?.checked_mul(cpus?.into());
    let per_task = |request: &str| {
        let value = |key: &str| request.split(':').find_map(|word| word.strip_prefix(key));
        units::parse_bytes(value("memory=")?, 1)?.checked_mul(value("tasks=")?.parse().ok()?)
    };
    let by_tasks = || {
        record
            .get("L_Request")
            .split("-L ")
            .filter_map(per_task)
            .reduce(u64::saturating_add)
    };
    record
        .size("Resource_List", "mem")
        .or_else(per_cpu)
        .or_else(by_tasks)
}

/// `exec_vnode` reads `(a:ncpus=16)+(g[0]:ngpus=2+g[1]:ncpus=4)`. `exec_host` miscounts such a job.
pub fn open(record: &Record, gpu_resource: &str) -> Resources {
    let mut resources = Resources {
        cpus: record.number("Resource_List", "ncpus"),
        gpus: record.number("Resource_List", gpu_resource).unwrap_or(0),
        node_count: record.number("Resource_List", "nodect"),
        placements: Vec::new(),
    };
    for chunk in record
        .get("exec_vnode")
        .split('+')
        .map(|chunk| chunk.trim_matches(['(', ')']))
        .filter(|chunk| !chunk.is_empty())
    {
        let gpus = chunk.split(':').find_map(|word| {
            word.strip_prefix(gpu_resource)?
                .strip_prefix('=')?
                .parse()
                .ok()
        });
        let place = resources.on(chunk.split([':', '[']).next().unwrap_or(chunk));
        place.gpus = place.gpus.saturating_add(gpus.unwrap_or(0));
    }
    resources
}
