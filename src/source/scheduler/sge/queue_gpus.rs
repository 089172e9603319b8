//! GPUs that a site sets on a queue and not on its hosts, of which `qhost` shows nothing.

use super::{Cell, GridEngine, resources};
use crate::{
    model::{GpuGroup, Node, Text},
    source::{Error, Partial, Result, xml::Elements},
    transport::quote,
};
use foldhash::HashMap;
use std::collections::BTreeSet;

const INSTANCE_END: &str = "</Queue-List>";

/// With these, `qstat -f` lists no job.
const NO_JOBS: &str = "-s s -u nobody";

/// How many GPUs each queue instance has left, by its name `QUEUE@HOST`.
pub type GpusLeft = HashMap<String, u32>;

impl GridEngine {
    /// Asks nothing where every GPU is set on its host.
    pub(super) async fn add_queue_gpus(&self, nodes: &mut Partial<Vec<Node>>, cell: &Cell) {
        let queues: BTreeSet<_> = nodes
            .value
            .iter()
            .filter(|node| node.gpus.is_empty())
            .flat_map(|node| gpu_queues(node, cell))
            .map(|(queue, _)| queue.as_str())
            .collect();

        let left = self.read_gpus_left(queues, &cell.gpu_resource).await;
        let left = nodes.gaps.or_doubt(left, "GPUs in use are not all counted");
        let left = left.unwrap_or_default();

        for node in &mut nodes.value {
            add_to_node(node, cell, &left);
        }
    }

    async fn read_gpus_left(&self, queues: BTreeSet<&str>, resource: &str) -> Result<GpusLeft> {
        if queues.is_empty() {
            return Ok(GpusLeft::default());
        }

        let queues = quote(&Vec::from_iter(queues).join(","));
        let script = format!("qstat -xml -F {} -q {queues} {NO_JOBS}", quote(resource));
        let output = self.run(&script).await?;

        parse(&output.text(), resource).ok_or_else(|| Error::unreadable("qstat -F", &self.info))
    }
}

/// Reads `qstat -xml -F`. `None` unless the document is whole and lists queue instances.
pub fn parse(text: &str, resource: &str) -> Option<GpusLeft> {
    if !text.contains("</job_info>") || !text.contains(INSTANCE_END) {
        return None;
    }

    let gpus_left = |record| {
        let instance = Elements::parse(record);

        // Only the lowest amount is shown, and that of the whole cell says nothing of the queue.
        let own = instance.named("resource").find(|element| {
            element.attribute("name") == resource && element.attribute("type").starts_with('q')
        })?;
        let left = resources::count(&own.text())?;

        Some((instance.text("name").into_owned(), left))
    };

    let records = text.split_inclusive(INSTANCE_END);
    Some(records.filter_map(gpus_left).collect())
}

/// Gives a node the GPUs of its queues unless it has its own, and says which queues lead to them.
pub fn add_to_node(node: &mut Node, cell: &Cell, left: &GpusLeft) {
    let of_queues = if node.gpus.is_empty() {
        count(node, cell, left)
    } else {
        None
    };

    for instance in &mut node.instances {
        let queue = cell.queue(&instance.queue);

        instance.has_gpus = match queue.and_then(|queue| queue.gpus_on(&node.name)) {
            Some(gpus) => gpus > 0,
            None => of_queues.is_none(),
        };
    }
    node.gpus.extend(of_queues);
}

/// Several queues are taken to share the host's cards, as they share its cores.
fn count(node: &Node, cell: &Cell, left: &GpusLeft) -> Option<GpuGroup> {
    let most = gpu_queues(node, cell).map(|(_, gpus)| gpus).max()?;
    let total = most.min(GpuGroup::MAX);

    let used = gpu_queues(node, cell).try_fold(0, |used: u32, (queue, gpus)| {
        let left = left.get(&format!("{queue}@{}", node.name))?;
        Some(used.saturating_add(gpus.saturating_sub(*left)))
    });

    Some(GpuGroup {
        total,
        used: used.map(|used| used.min(total)),
        ..GpuGroup::default()
    })
}

/// The queues that have GPUs of their own on `node`, and how many.
fn gpu_queues<'a>(node: &'a Node, cell: &Cell) -> impl Iterator<Item = (&'a Text, u32)> {
    node.queues.iter().filter_map(|name| {
        let gpus = cell.queue(name)?.gpus_on(&node.name)?;
        (gpus > 0).then_some((name, gpus))
    })
}
