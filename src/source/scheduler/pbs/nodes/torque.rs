//! TORQUE's nodes, from `pbsnodes -a`.

use super::fields;
use crate::{
    model::{GpuGroup, Node, NodeState, Placement, Telemetry, Text, units},
    source::{
        Partial,
        scheduler::pbs::{
            record::{self, Record, value_of},
            resources,
        },
    },
};
use foldhash::HashMap;
use std::sync::Arc;

/// A node, and the jobs that may hold its GPUs.
pub struct TorqueNode {
    pub node: Node,
    jobs: Vec<Text>,
}

impl TorqueNode {
    /// The jobs that [`Self::count_gpus`] needs. There are none if the node itself says which GPUs
    /// are in use.
    pub fn jobs_to_look_up(&self) -> &[Text] {
        if self.node.gpus_used().is_none() {
            &self.jobs
        } else {
            &[]
        }
    }

    /// Works out which GPUs are in use from the placements of jobs, by id. Use stays unknown if
    /// any job on the node is missing from them.
    pub fn count_gpus(&mut self, placements_by_job: &HashMap<Text, Box<[Placement]>>) {
        let Some(group) = self.node.gpus.first_mut() else {
            return;
        };
        if group.used.is_some() {
            return;
        }

        let mut devices = Vec::new();
        for id in &self.jobs {
            let Some(placements) = placements_by_job.get(id) else {
                return;
            };

            for placement in placements {
                if placement.node == self.node.name {
                    devices.extend_from_slice(&placement.devices);
                }
            }
        }
        devices.sort_unstable();
        devices.dedup();

        group.used = Some((devices.len() as u32).min(group.total));
        group.devices = devices;
    }
}

pub fn parse_torque(listing: &[u8]) -> Option<Partial<Vec<TorqueNode>>> {
    let text = record::unfold(listing);
    Partial::collect(record::all(&text).map(|record| node(&record)))
}

fn node(record: &Record) -> Option<TorqueNode> {
    let native_state = record.find("", "state")?;
    let cpus_total = record.number("", "np");
    let slots = UsedSlots::parse(record.get("jobs"));
    let state = fields::state(native_state, slots.count, cpus_total.unwrap_or(0));

    // What a node last reported of itself is stale once it is down.
    let report = |key| match state {
        NodeState::Down => "",
        _ => record.get(key),
    };
    let status = Status(report("status"));
    let gpu_status = GpuStatus::parse(report("gpu_status"));

    let node = Node {
        name: record.name.as_ref().into(),
        state,
        native_state: native_state.into(),
        reason: record.get("note").into(),
        features: fields::comma_list(record.get("properties")),
        cpus_total,
        cpus_used: Some(slots.count),
        memory_total: status.size("physmem"),
        memory_used: status.memory_used(),
        load: status.get("loadave").and_then(|load| load.parse().ok()),
        gpus: gpu_groups(record, &gpu_status),
        telemetry: gpu_status.telemetry,
        ..Node::default()
    };

    Some(TorqueNode {
        node,
        jobs: slots.jobs,
    })
}

/// All of a node's GPUs as one group, or no group if it has none.
fn gpu_groups(record: &Record, status: &GpuStatus) -> Vec<GpuGroup> {
    let total: u32 = record.number("", "gpus").unwrap_or(0);
    if total == 0 {
        return Vec::new();
    }

    // TORQUE has no attribute for the model, so sites give it as a property. Racks have short
    // names that look like models too, so the longest is the likeliest.
    let model = fields::comma_list(record.get("properties"))
        .into_iter()
        .filter(|property| GpuGroup::is_model_name(property))
        .max_by_key(Text::len);

    let is_use_known = !status.telemetry.is_empty();
    vec![GpuGroup {
        model: model.unwrap_or_default(),
        total: total.min(GpuGroup::MAX),
        used: is_use_known.then_some(status.allocated.len() as u32),
        devices: status.allocated.clone(),
    }]
}

/// The CPU slots that jobs hold on a node.
#[derive(Default)]
struct UsedSlots {
    count: u32,
    jobs: Vec<Text>,
}

impl UsedSlots {
    /// Reads `0,3-5/ID,1-2/ID`, in which commas separate slots and jobs alike.
    fn parse(text: &str) -> Self {
        let mut used = Self::default();

        for part in text.split(',') {
            let slots = part.split('/').next().unwrap_or(part);
            used.count = used.count.saturating_add(resources::count_slots(slots));

            if let Some((_, id)) = part.split_once('/') {
                let id = Text::from(id.trim());
                if used.jobs.last() != Some(&id) {
                    used.jobs.push(id);
                }
            }
        }

        used
    }
}

/// A node's report on itself, such as `loadave=0.5,physmem=1024kb`.
struct Status<'a>(&'a str);

impl Status<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.split(',').find_map(|pair| value_of(pair, key))
    }

    fn size(&self, key: &str) -> Option<u64> {
        units::parse_bytes(self.get(key)?, 1)
    }

    /// Unlike `physmem`, both of these sizes include swap.
    fn memory_used(&self) -> Option<u64> {
        let total = self.size("totmem")?;
        let available = self.size("availmem")?;

        Some(total.saturating_sub(available))
    }
}

/// A node's report on its GPUs, which only some builds of TORQUE give.
#[derive(Default)]
struct GpuStatus {
    telemetry: Vec<Arc<Telemetry>>,
    /// The numbers of the GPUs that jobs hold.
    allocated: Vec<u32>,
}

impl GpuStatus {
    /// Reads `gpu[3]=gpu_id=…;gpu_state=Exclusive;…,gpu[2]=…`.
    fn parse(text: &str) -> Self {
        let gpus = text.split("gpu[").filter_map(|part| part.split_once("]="));
        let mut status = Self::default();

        for (number, pairs) in gpus.take(GpuGroup::MAX as usize) {
            let Ok(number) = number.parse() else {
                continue;
            };

            if gpu_value(pairs, "gpu_state") != "Unallocated" {
                status.allocated.push(number);
            }
            status.telemetry.push(Arc::new(telemetry(number, pairs)));
        }

        status
    }
}

fn telemetry(number: u32, pairs: &str) -> Telemetry {
    let get = |key| gpu_value(pairs, key);
    let load = get("gpu_utilization").trim_end_matches('%').parse().ok();

    Telemetry {
        index: Some(number),
        device: Some(number),
        model: get("gpu_product_name").into(),
        load: load.filter(|&percent| percent <= 100),
        memory_used: units::parse_bytes(get("gpu_memory_used"), 1),
        memory_total: units::parse_bytes(get("gpu_memory_total"), 1),
        temperature: get("gpu_temperature").trim_end_matches(" C").parse().ok(),
        compute_mode: get("gpu_mode").into(),
        ..Telemetry::default()
    }
}

/// The value of `key` among one GPU's pairs, or the empty string.
fn gpu_value<'a>(pairs: &'a str, key: &str) -> &'a str {
    pairs
        .split([';', ','])
        .find_map(|pair| value_of(pair, key))
        .unwrap_or_default()
}
