//! The simulated nodes: what is in use on each, and where a job has room.

use super::World;
use crate::{
    model::{GpuGroup, Job, Node, NodeState, Placement, Text},
    source::demo::{USER, plan::Rack},
};

/// Nodes have this much, and jobs ask for it.
pub const MEMORY_PER_CPU: u64 = 4 << 30;

const LOAD_PER_BUSY_CPU: f32 = 0.94;

/// What the running jobs hold on one node.
#[derive(Default)]
struct InUse {
    cpus: u32,
    devices: Vec<u32>,
}

struct Outage {
    state: NodeState,
    reason: &'static str,
}

/// The same few nodes are out of service in every rack that is large enough.
fn outage(index: u32) -> Option<Outage> {
    match index {
        13 | 70 => Some(Outage {
            state: NodeState::Down,
            reason: "not responding",
        }),
        33 | 34 => Some(Outage {
            state: NodeState::Drained,
            reason: "bad DIMM, ticket 4711",
        }),
        _ => None,
    }
}

impl World {
    pub fn nodes(&self) -> Vec<Node> {
        let mut nodes = Vec::new();
        for rack in self.plan.racks {
            for index in 0..rack.node_count {
                nodes.push(self.node(rack, index));
            }
        }
        nodes
    }

    fn node(&self, rack: &Rack, index: u32) -> Node {
        let name = rack.node_name(index);
        let in_use = self.in_use(&name);

        let mut node = Node {
            name,
            state: NodeState::by_load(in_use.cpus, rack.cpus),
            queues: vec![rack.queue.into()],
            cpus_total: Some(rack.cpus),
            cpus_used: Some(in_use.cpus),
            memory_total: Some(u64::from(rack.cpus) * MEMORY_PER_CPU),
            memory_used: Some(u64::from(in_use.cpus) * MEMORY_PER_CPU),
            load: Some(in_use.cpus as f32 * LOAD_PER_BUSY_CPU),
            ..Node::default()
        };

        if let Some(outage) = outage(index) {
            node.state = outage.state;
            node.reason = outage.reason.into();
        }
        node.native_state = node.state.name().into();

        if rack.gpus > 0 {
            node.gpus.push(GpuGroup {
                model: rack.gpu_model.into(),
                total: rack.gpus,
                used: Some(in_use.devices.len() as u32),
                devices: in_use.devices,
            });
        }

        node
    }

    fn in_use(&self, node: &str) -> InUse {
        let mut in_use = InUse::default();
        for job in self.running().filter(|job| job.nodes == node) {
            in_use.cpus += job.cpus.unwrap_or(0);
            for placement in &job.placements {
                in_use.devices.extend(&placement.devices);
            }
        }
        in_use
    }

    /// The first node of `rack` that can take `job`.
    pub(super) fn find_room(&self, job: &Job, rack: &Rack) -> Option<Placement> {
        // Other users leave the last node of each rack alone, so that there is always something
        // to find free.
        let usable_count = if job.user == USER {
            rack.node_count
        } else {
            rack.node_count - 1
        };

        (0..usable_count)
            .filter(|&index| outage(index).is_none())
            .find_map(|index| self.place_on(rack.node_name(index), job, rack))
    }

    fn place_on(&self, node: Text, job: &Job, rack: &Rack) -> Option<Placement> {
        let cpus = job.cpus?;
        let gpus = job.gpus?;
        let in_use = self.in_use(&node);

        let devices: Vec<_> = (0..rack.gpus)
            .filter(|device| !in_use.devices.contains(device))
            .take(gpus as usize)
            .collect();

        let fits = in_use.cpus + cpus <= rack.cpus && devices.len() == gpus as usize;
        fits.then_some(Placement {
            node,
            gpus,
            devices,
            ..Placement::default()
        })
    }
}
