//! The nodes in the order of the map or of the table, and the jobs on one of them.

use crate::{
    app::{
        RowId,
        table::{Rows, same_list},
        typed_filter::TypedFilter,
    },
    model::{HostId, Job, Node, Text, text},
    poll::Snapshot,
};
use foldhash::HashMap;
use std::{ops::Range, sync::Arc};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum NodeLayout {
    #[default]
    Map,
    Table,
}

/// The nodes of one queue, or of one host.
#[derive(Debug, Clone)]
pub struct NodeGroup {
    pub host: HostId,
    /// Empty for a whole host, and for the nodes that are in no queue.
    pub queue: Text,
    /// Where in [`NodeList::nodes`] they are.
    pub range: Range<usize>,
    pub cpu_share: Option<f64>,
}

#[derive(Debug, Default)]
pub struct NodeList {
    pub nodes: Vec<(HostId, Arc<Node>)>,
    pub groups: Vec<NodeGroup>,
}

impl NodeList {
    fn push_group(&mut self, host: HostId, queue: &str, nodes: &[&Arc<Node>]) {
        let start = self.nodes.len();
        self.nodes
            .extend(nodes.iter().map(|&node| (host, node.clone())));

        self.groups.push(NodeGroup {
            host,
            queue: queue.into(),
            range: start..self.nodes.len(),
            cpu_share: cpu_share(nodes),
        });
    }

    fn push_queues(&mut self, host: HostId, nodes: &[&Arc<Node>]) {
        let mut by_queue = HashMap::<&str, Vec<_>>::default();

        for &node in nodes {
            if node.queues.is_empty() {
                by_queue.entry("").or_default().push(node);
            }
            for queue in &node.queues {
                by_queue.entry(queue).or_default().push(node);
            }
        }

        let mut queues: Vec<_> = by_queue.into_iter().collect();
        queues.sort_by_cached_key(|(name, _)| text::natural_key(name));

        for (name, members) in queues {
            self.push_group(host, name, &members);
        }
    }
}

fn cpu_share(nodes: &[&Arc<Node>]) -> Option<f64> {
    let sum = |count: fn(&Node) -> Option<u32>| -> f64 {
        nodes
            .iter()
            .filter_map(|node| count(node))
            .map(f64::from)
            .sum()
    };
    let share = sum(|node| node.cpus_used) / sum(|node| node.cpus_total);

    share.is_finite().then_some(share)
}

#[derive(Debug, Default)]
pub struct NodeRows {
    pub layout: NodeLayout,
    pub by_host: NodeList,
    /// A node stands here once for each of its queues. Only the map needs it.
    by_queue: NodeList,
}

impl NodeRows {
    /// The list that the cursor moves through.
    pub fn list(&self) -> &NodeList {
        match self.layout {
            NodeLayout::Map => &self.by_queue,
            NodeLayout::Table => &self.by_host,
        }
    }
}

impl Rows for NodeRows {
    type Query = NodeLayout;

    fn build(hosts: &[Arc<Snapshot>], filter: &TypedFilter, &layout: &NodeLayout) -> Self {
        let mut rows = Self {
            layout,
            ..Self::default()
        };

        for (host, snapshot) in HostId::each(hosts) {
            let all = snapshot.nodes.value.iter().flat_map(|nodes| nodes.iter());
            let shown: Vec<_> = all
                .filter(|node| filter.accepts(snapshot.name(), node.as_ref()))
                .collect();
            if shown.is_empty() {
                continue;
            }

            rows.by_host.push_group(host, "", &shown);
            if layout == NodeLayout::Map {
                rows.by_queue.push_queues(host, &shown);
            }
        }

        rows
    }

    fn count(&self) -> usize {
        self.list().nodes.len()
    }

    fn id(&self, row: usize) -> Option<RowId> {
        let (host, node) = self.list().nodes.get(row)?;

        Some(RowId::Named(*host, node.name.clone()))
    }

    fn has_same_input(old: &Snapshot, new: &Snapshot, _layout: &NodeLayout) -> bool {
        same_list(&old.nodes.value, &new.nodes.value)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct NodeId {
    pub host: HostId,
    pub name: Text,
}

/// The jobs that run on one node. Finding them among everyone's is work for the worker.
#[derive(Debug, Default)]
pub struct JobsOnNode(pub Vec<Arc<Job>>);

impl Rows for JobsOnNode {
    type Query = Option<NodeId>;

    fn build(hosts: &[Arc<Snapshot>], _filter: &TypedFilter, node: &Option<NodeId>) -> Self {
        let Some(node) = node else {
            return Self::default();
        };

        let runs_there =
            |job: &&Arc<Job>| job.state.is_started() && job.node_names().contains(&node.name);
        let jobs = hosts[node.host].known_jobs().filter(runs_there);

        Self(jobs.cloned().collect())
    }

    fn count(&self) -> usize {
        self.0.len()
    }

    /// No cursor goes through them.
    fn id(&self, _row: usize) -> Option<RowId> {
        None
    }
}
