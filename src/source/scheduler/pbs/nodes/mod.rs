//! From `pbsnodes` to nodes.

use super::{
    record::{self, Record},
    resources,
};
use crate::{
    model::{GpuGroup, Node, NodeState, Placement, Telemetry, Text, units},
    source::Partial,
};
use foldhash::HashMap;
use std::sync::Arc;

/// `free` means only "not full", and an offline node may still run jobs.
fn state(words: &str, used: u32, total: u32) -> NodeState {
    let has = |wanted: &[&str]| words.split(',').any(|word| wanted.contains(&word.trim()));
    match used {
        _ if has(&["down", "state-unknown", "Stale", "unresolvable"]) => NodeState::Down,
        0 if has(&["offline"]) => NodeState::Drained,
        _ if has(&["offline"]) => NodeState::Draining,
        _ if has(&["sleep", "provisioning", "wait-provisioning"]) => NodeState::Off,
        _ if has(&["reserve", "resv-exclusive", "maintenance"]) => NodeState::Reserved,
        _ if has(&["job-exclusive", "job-sharing", "busy"]) => NodeState::Full,
        // Of a host's vnodes, one may be full and the next free.
        _ if has(&["free"]) => NodeState::by_load(used, total),
        _ if has(&["job-busy"]) => NodeState::Full,
        _ => NodeState::Unknown,
    }
}

fn list(text: &str) -> Vec<Text> {
    text.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(Text::from)
        .collect()
}

/// A node, and the jobs that may hold its GPUs.
pub struct TorqueNode {
    pub node: Node,
    jobs: Vec<Text>,
}

impl TorqueNode {
    /// None if the node itself says which GPUs are in use.
    pub fn jobs_to_look_up(&self) -> &[Text] {
        if self.node.gpus_used().is_none() {
            &self.jobs
        } else {
            &[]
        }
    }

    /// Use stays unknown if any job on the node could not be looked up.
    pub fn count_gpus(&mut self, held: &HashMap<Text, Box<[Placement]>>) {
        let Some(group) = self
            .node
            .gpus
            .first_mut()
            .filter(|group| group.used.is_none())
        else {
            return;
        };
        let Some(placements) = self
            .jobs
            .iter()
            .map(|id| held.get(id))
            .collect::<Option<Vec<_>>>()
        else {
            return;
        };
        group.devices = placements
            .into_iter()
            .flatten()
            .filter(|place| place.node == self.node.name)
            .flat_map(|place| place.devices.clone())
            .collect();
        group.devices.sort_unstable();
        group.devices.dedup();
        group.used = Some((group.devices.len() as u32).min(group.total));
    }
}

pub fn parse_torque(listing: &[u8]) -> Option<Partial<Vec<TorqueNode>>> {
    Partial::collect(record::all(&record::unfold(listing)).map(|record| torque_node(&record)))
}

fn torque_node(record: &Record) -> Option<TorqueNode> {
    let (native, total) = (record.find("", "state")?, record.number("", "np"));
    // In `0,3-5/ID,1-2/ID`, commas part slots and jobs alike.
    let (mut used, mut jobs) = (0u32, Vec::new());
    for part in record.get("jobs").split(',') {
        let (slots, id) = part.split_once('/').map_or((part, None), |(slots, id)| {
            (slots, Some(Text::from(id.trim())))
        });
        used = used.saturating_add(resources::count_slots(slots));
        jobs.extend(id.filter(|id| jobs.last() != Some(id)));
    }
    let state = state(native, used, total.unwrap_or(0));
    // The status of a node that is down is stale.
    let current = |key| {
        if state == NodeState::Down {
            ""
        } else {
            record.get(key)
        }
    };
    let status = |key: &str| {
        current("status")
            .split(',')
            .find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    };
    let size = |key| units::parse_bytes(status(key)?, 1);
    let (cards, devices) = gpu_status(current("gpu_status"));
    let gpus = record
        .number("", "gpus")
        .filter(|&total: &u32| total > 0)
        .map(|total| GpuGroup {
            model: Text::default(),
            total: total.min(GpuGroup::MAX),
            used: (!cards.is_empty()).then_some(devices.len() as u32),
            devices,
        });
    let node = Node {
        name: record.name.as_ref().into(),
        state,
        native_state: native.into(),
        reason: record.get("note").into(),
        features: list(record.get("properties")),
        cpus_total: total,
        cpus_used: Some(used),
        memory_total: size("physmem"),
        // Both count swap as well.
        memory_used: size("totmem")
            .zip(size("availmem"))
            .map(|(all, left)| all.saturating_sub(left)),
        load: status("loadave").and_then(|load| load.parse().ok()),
        gpus: gpus.into_iter().collect(),
        telemetry: cards,
        ..Node::default()
    };
    Some(TorqueNode { node, jobs })
}

/// The cards in `gpu[3]=gpu_id=…;gpu_state=Exclusive;…,gpu[2]=…`, and the numbers of those that jobs hold.
fn gpu_status(text: &str) -> (Vec<Arc<Telemetry>>, Vec<u32>) {
    let (mut cards, mut held) = (Vec::new(), Vec::new());
    for (number, fields) in text
        .split("gpu[")
        .filter_map(|part| part.split_once("]="))
        .take(GpuGroup::MAX as usize)
    {
        let Ok(number) = number.parse() else { continue };
        let get = |key: &str| {
            fields
                .split([';', ','])
                .find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
                .unwrap_or_default()
        };
        held.extend((get("gpu_state") != "Unallocated").then_some(number));
        cards.push(Arc::new(Telemetry {
            index: Some(number),
            device: Some(number),
            model: get("gpu_product_name").into(),
            load: get("gpu_utilization")
                .trim_end_matches('%')
                .parse()
                .ok()
                .filter(|&load| load <= 100),
            memory_used: units::parse_bytes(get("gpu_memory_used"), 1),
            memory_total: units::parse_bytes(get("gpu_memory_total"), 1),
            temperature: get("gpu_temperature").trim_end_matches(" C").parse().ok(),
            compute_mode: get("gpu_mode").into(),
            ..Telemetry::default()
        }));
    }
    (cards, held)
}

/// OpenPBS may split a host into vnodes, which need not follow one another.
pub fn parse_vnodes(listing: &[u8], gpu_resource: &str) -> Option<Partial<Vec<Node>>> {
    let text = record::unfold(listing);
    let (mut hosts, mut places) = (
        Vec::<(Text, Vec<Record>)>::new(),
        HashMap::<Text, usize>::default(),
    );
    let (vnodes, stateless): (Vec<_>, Vec<_>) =
        record::all(&text).partition(|vnode| vnode.find("", "state").is_some());
    for vnode in vnodes {
        let name = Text::from(
            vnode
                .find("resources_available", "host")
                .unwrap_or(&vnode.name),
        );
        let place = *places.entry(name.clone()).or_insert(hosts.len());
        if place == hosts.len() {
            hosts.push((name, Vec::new()));
        }
        hosts[place].1.push(vnode);
    }
    let nodes = hosts
        .into_iter()
        .map(|(name, vnodes)| host(name, &vnodes, gpu_resource));
    Partial::rows(nodes.collect(), stateless.len())
}

fn host(name: Text, vnodes: &[Record], gpu_resource: &str) -> Node {
    const HAS: &str = "resources_available";
    const TAKEN: &str = "resources_assigned";
    let count = |group, key| {
        vnodes
            .iter()
            .filter_map(|vnode| vnode.number(group, key))
            .fold(0, u32::saturating_add)
    };
    let size = |group| {
        vnodes
            .iter()
            .filter_map(|vnode| vnode.size(group, "mem"))
            .fold(0, u64::saturating_add)
    };
    let first = |group, key| {
        vnodes
            .iter()
            .find_map(|vnode| vnode.find(group, key))
            .unwrap_or_default()
    };
    // A host's own vnode may have no CPUs, and reads `free` whatever the others do.
    let working = |vnode: &&Record| {
        vnodes.len() == 1
            || vnode.number(HAS, "ncpus").unwrap_or(0u32) > 0
            || vnode.get("state") != "free"
    };
    let mut words: Vec<_> = vnodes
        .iter()
        .filter(working)
        .map(|vnode| vnode.get("state"))
        .collect();
    words.dedup();
    let (native, used, total, gpus) = (
        words.join(","),
        count(TAKEN, "ncpus"),
        count(HAS, "ncpus"),
        count(HAS, gpu_resource).min(GpuGroup::MAX),
    );
    let memory_total = Some(size(HAS)).filter(|&size| size > 0);
    Node {
        name,
        state: state(&native, used, total),
        native_state: native.into(),
        reason: first("", "comment").into(),
        queues: list(
            vnodes
                .iter()
                .find_map(|vnode| {
                    vnode
                        .find("", "queue")
                        .or(vnode.find(HAS, "Qlist"))
                        .or(vnode.find(HAS, "qlist"))
                })
                .unwrap_or_default(),
        ),
        cpus_total: Some(total),
        cpus_used: Some(used),
        memory_total,
        memory_used: memory_total.map(|_| size(TAKEN)),
        gpus: (gpus > 0)
            .then(|| GpuGroup {
                model: first(HAS, "gpu_model").into(),
                total: gpus,
                used: Some(count(TAKEN, gpu_resource).min(gpus)),
                devices: Vec::new(),
            })
            .into_iter()
            .collect(),
        ..Node::default()
    }
}
