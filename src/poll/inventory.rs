//! What is worked out from several sources together: each GPU's status, and each queue's load.

use super::{Snapshot, Store};
use crate::model::{Inventory, Job, MachineTelemetry, Node, Survey};
use std::sync::Arc;

impl Store {
    /// Call it when jobs, nodes, queues or telemetry have changed. The screen can take snapshots
    /// meanwhile.
    pub(super) fn update_inventory_and_loads(&self) {
        // The lock keeps two updates from finishing in the wrong order.
        let _turn = self.tracker();
        let snapshot = self.snapshot();

        let nodes = snapshot.nodes.value.as_deref().map(Vec::as_slice);
        let known_nodes = nodes.unwrap_or_default();
        let queues = snapshot.queues.value.as_deref();
        let readings = telemetry_by_node(&snapshot, known_nodes);

        let has_gpus = !readings.is_empty() || known_nodes.iter().any(|node| !node.gpus.is_empty());
        if !has_gpus && queues.is_none() && snapshot.inventory.gpus.is_empty() {
            return;
        }

        let jobs: Vec<Arc<Job>> = snapshot.known_jobs().cloned().collect();
        let has_all_jobs = snapshot.everyone.value.is_some();
        let survey = Survey {
            nodes: known_nodes,
            jobs: &jobs,
            placements: Some(&snapshot.placements),
            readings,
            login: snapshot.about.as_ref().map_or("", |about| &about.user),
            queues,
            now: snapshot.clock(self.now()),
        };
        let gpus = if has_gpus { survey.gpus() } else { Vec::new() };
        let inventory = Inventory::new(gpus, &jobs, has_all_jobs, queues);

        let mine = snapshot.mine.value.as_deref().map(Vec::as_slice);
        let everyone = has_all_jobs.then_some(jobs.as_slice());
        let loads = match queues {
            Some(queues) => queues.loads(mine, everyone, nodes, &inventory.gpus, survey.now),
            None => Vec::new(),
        };

        self.change(|snapshot| {
            snapshot.inventory = Arc::new(inventory);
            snapshot.loads = Arc::new(loads);
        });
    }
}

/// The telemetry of each compute node that answers, and then the host's own.
fn telemetry_by_node<'a>(
    snapshot: &'a Snapshot,
    nodes: &'a [Arc<Node>],
) -> Vec<MachineTelemetry<'a>> {
    let Some(about) = &snapshot.about else {
        return Vec::new();
    };

    let mut by_node = Vec::new();
    for (name, reading) in &snapshot.node_telemetry {
        if reading.error.is_none()
            && nodes.iter().any(|node| node.name == *name)
            && let Some(cards) = reading.value.as_deref()
        {
            by_node.push(MachineTelemetry { name, cards });
        }
    }

    // Until a cluster's nodes are known, its cards would pass for those of a bare server.
    let awaits_nodes = snapshot.may_be_scheduled() && snapshot.nodes.value.is_none();
    let own = snapshot.telemetry.value.as_deref().unwrap_or_default();
    if !awaits_nodes && !own.is_empty() {
        let name = match nodes {
            [only] if only.name == "localhost" => &only.name,
            _ => &about.hostname,
        };
        by_node.push(MachineTelemetry { name, cards: own });
    }
    by_node
}
