//! The rows of every table, as a pure function of the snapshots and the query. A worker runs it.

use super::{
    Id, JobTable, Pane, PerPane, RowId,
    job_rows::{Folding, Grouping, JobQuery, JobSource, Sort},
    typed_filter::TypedFilter,
};
use crate::{
    model::{Gpu, GpuPool, GpuStatus, HostId, Inventory, Job, Node, Text, text},
    poll::Snapshot,
};
use foldhash::{HashMap, HashSet};
use std::{ops::Range, sync::Arc};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Query {
    pub everyone: bool,
    pub filters: PerPane<TypedFilter>,
    pub sort: Sort,
    pub history_sort: Option<Sort>,
    pub grouping: Option<Grouping>,
    /// The arrays and groups that are unfolded.
    pub open: HashSet<RowId>,
    pub idle_only: bool,
    /// The node whose jobs are wanted.
    pub node: Option<Id>,
}

/// The nodes of one queue, or of one host.
#[derive(Debug, Clone)]
pub struct NodeGroup {
    pub host: HostId,
    pub queue: Text,
    pub range: Range<usize>,
    pub cpu_share: Option<f64>,
}

#[derive(Debug, Default)]
pub struct NodeList {
    pub nodes: Vec<(HostId, Arc<Node>)>,
    pub groups: Vec<NodeGroup>,
}

impl NodeList {
    fn push(&mut self, host: HostId, queue: &str, nodes: &[&Arc<Node>]) {
        let sum = |count: fn(&Node) -> Option<u32>| {
            nodes
                .iter()
                .filter_map(|node| count(node))
                .map(f64::from)
                .sum::<f64>()
        };
        let cpu_share = Some(sum(|node| node.cpus_used) / sum(|node| node.cpus_total))
            .filter(|share| share.is_finite());
        self.groups.push(NodeGroup {
            host,
            queue: queue.into(),
            range: self.nodes.len()..self.nodes.len() + nodes.len(),
            cpu_share,
        });
        self.nodes
            .extend(nodes.iter().map(|&node| (host, node.clone())));
    }
}

#[derive(Debug, Default)]
pub struct NodeTables {
    pub by_host: NodeList,
    /// A node stands here once for each of its queues.
    pub by_queue: NodeList,
}

#[derive(Debug, Default)]
pub struct GpuTables {
    inventories: Vec<Arc<Inventory>>,
    /// Each is a host, and a place in its inventory.
    pub devices: Vec<(HostId, usize)>,
    pub pool: Vec<(HostId, usize)>,
}

impl GpuTables {
    pub fn device(&self, row: usize) -> Option<(HostId, &Gpu)> {
        self.devices
            .get(row)
            .map(|&(host, place)| (host, &self.inventories[host].gpus[place]))
    }

    /// With a GPU of the node that has the most free.
    pub fn pool(&self, row: usize) -> Option<(HostId, &GpuPool, &Gpu)> {
        let &(host, place) = self.pool.get(row)?;
        let pool = &self.inventories[host].by_queue[place];
        Some((host, pool, &self.inventories[host].gpus[pool.best.1]))
    }
}

#[derive(Debug, Default)]
pub struct Index {
    pub query: Query,
    pub hosts: Vec<Arc<Snapshot>>,
    pub jobs: Arc<JobTable>,
    pub history: Arc<JobTable>,
    pub nodes: Arc<NodeTables>,
    pub gpus: Arc<GpuTables>,
    /// Each is a host, and a place among its paths or queues.
    pub quotas: Vec<(HostId, usize)>,
    pub queues: Vec<(HostId, usize)>,
    pub on_node: Vec<Arc<Job>>,
}

fn address<T>(value: &Option<Arc<T>>) -> usize {
    value.as_ref().map_or(0, |value| Arc::as_ptr(value).addr())
}

impl Index {
    /// Whatever `self` has built from the same inputs is taken over.
    pub fn next(&self, query: Query, hosts: Vec<Arc<Snapshot>>) -> Self {
        let old = &self.query;
        // `self.hosts` keeps the old lists alive, so equal addresses mean equal lists.
        let kept = |pane, of: &dyn Fn(&Snapshot) -> usize| {
            old.filters[pane].is_equivalent(&query.filters[pane])
                && self
                    .hosts
                    .iter()
                    .map(|host| of(host))
                    .eq(hosts.iter().map(|host| of(host)))
        };
        fn reuse<T>(same: bool, old: &Arc<T>, build: impl FnOnce() -> T) -> Arc<T> {
            if same { old.clone() } else { Arc::new(build()) }
        }
        let same_shape = (old.grouping, &old.open) == (query.grouping, &query.open);
        let same_jobs = same_shape
            && (old.everyone, old.sort) == (query.everyone, query.sort)
            && kept(Pane::Jobs, &|host| {
                address(&host.jobs(query.everyone).value)
            });
        let same_history = same_shape
            && old.history_sort == query.history_sort
            && kept(Pane::History, &|host| address(&host.history.value));
        let same_gpus = old.idle_only == query.idle_only
            && kept(Pane::Gpus, &|host| Arc::as_ptr(&host.inventory).addr());
        let places = |accepted: &dyn Fn(&Snapshot) -> Vec<bool>| {
            let of_host = |(number, host): (HostId, &Arc<Snapshot>)| {
                accepted(host)
                    .into_iter()
                    .enumerate()
                    .filter(|&(_, shown)| shown)
                    .map(move |(place, _)| (number, place))
            };
            HostId::each(hosts.iter()).flat_map(of_host).collect()
        };
        let job_rows = |pane, source, sort| {
            let folding = Folding {
                grouping: query.grouping,
                open: query.open.clone(),
            };
            JobTable::new(
                &hosts,
                &query.filters[pane],
                &JobQuery {
                    source,
                    sort,
                    folding,
                },
            )
        };
        Self {
            jobs: reuse(same_jobs, &self.jobs, || {
                let source = if query.everyone {
                    JobSource::Everyone
                } else {
                    JobSource::Mine
                };
                job_rows(Pane::Jobs, source, Some(query.sort))
            }),
            history: reuse(same_history, &self.history, || {
                job_rows(Pane::History, JobSource::History, query.history_sort)
            }),
            nodes: reuse(
                kept(Pane::Nodes, &|host| address(&host.nodes.value)),
                &self.nodes,
                || nodes(&hosts, &query),
            ),
            gpus: reuse(same_gpus, &self.gpus, || gpus(&hosts, &query)),
            quotas: places(&|host| {
                host.paths()
                    .iter()
                    .map(|storage| query.filters[Pane::Quotas].accepts(host.name(), storage))
                    .collect()
            }),
            queues: places(&|host| {
                host.queues
                    .value
                    .iter()
                    .flat_map(|queues| &queues.list)
                    .map(|queue| query.filters[Pane::Queues].accepts(host.name(), queue))
                    .collect()
            }),
            on_node: query
                .node
                .iter()
                .flat_map(|(host, name)| {
                    hosts[*host]
                        .known_jobs()
                        .filter(|job| job.state.is_started() && job.node_names().contains(name))
                })
                .cloned()
                .collect(),
            query,
            hosts,
        }
    }
}

fn nodes(hosts: &[Arc<Snapshot>], query: &Query) -> NodeTables {
    let mut tables = NodeTables::default();
    for (number, host) in HostId::each(hosts.iter()) {
        let shown: Vec<_> = host
            .nodes
            .value
            .iter()
            .flat_map(|nodes| nodes.iter())
            .filter(|node| query.filters[Pane::Nodes].accepts(host.name(), node.as_ref()))
            .collect();
        let mut queues = HashMap::<&str, Vec<_>>::default();
        for &node in &shown {
            node.queues
                .iter()
                .map(Text::as_str)
                .chain(node.queues.is_empty().then_some(""))
                .for_each(|queue| queues.entry(queue).or_default().push(node));
        }
        let mut queues: Vec<_> = queues.into_iter().collect();
        queues.sort_by_cached_key(|(name, _)| text::natural_key(name));
        queues
            .iter()
            .for_each(|(name, nodes)| tables.by_queue.push(number, name, nodes));
        if !shown.is_empty() {
            tables.by_host.push(number, "", &shown);
        }
    }
    tables
}

fn gpus(hosts: &[Arc<Snapshot>], query: &Query) -> GpuTables {
    let mut tables = GpuTables {
        inventories: hosts.iter().map(|host| host.inventory.clone()).collect(),
        ..GpuTables::default()
    };
    for (number, host) in HostId::each(hosts.iter()) {
        let inventory = &host.inventory;
        let shown: Vec<_> = (0..inventory.gpus.len())
            .filter(|&place| query.filters[Pane::Gpus].accepts(host.name(), &inventory.gpus[place]))
            .collect();
        let has_match = |pool: &GpuPool| {
            let belongs = |gpu: &Gpu| {
                gpu.label() == pool.label
                    && (pool.queue.is_empty() || gpu.node.queues.contains(&pool.queue))
            };
            shown.len() == inventory.gpus.len()
                || shown.iter().any(|&place| belongs(&inventory.gpus[place]))
        };
        tables.pool.extend(
            (0..inventory.by_queue.len())
                .filter(|&place| has_match(&inventory.by_queue[place]))
                .map(|place| (number, place)),
        );
        tables.devices.extend(
            shown
                .into_iter()
                .filter(|&place| {
                    !query.idle_only || inventory.gpus[place].status == GpuStatus::Idle
                })
                .map(|place| (number, place)),
        );
    }
    tables.pool.sort_by_key(|&(host, place)| {
        hosts[host].inventory.by_queue[place].count(GpuStatus::Free) == 0
    });
    if query.idle_only {
        tables.devices.sort_by_key(|&(host, place)| {
            std::cmp::Reverse(
                hosts[host].inventory.gpus[place]
                    .idle_seconds(hosts[host].clock(i64::from(u32::MAX))),
            )
        });
    }
    tables
}
