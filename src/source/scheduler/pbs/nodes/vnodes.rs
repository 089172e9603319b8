//! OpenPBS's nodes, from `pbsnodes -av`. It may split a host into several vnodes.

use super::fields;
use crate::{
    model::{GpuGroup, Node, Text},
    source::{
        Partial,
        scheduler::pbs::record::{self, Record},
    },
};
use foldhash::HashMap;

const AVAILABLE: &str = "resources_available";
const ASSIGNED: &str = "resources_assigned";

/// One node for each host, in the order of the listing.
pub fn parse_vnodes(listing: &[u8], gpu_resource: &str) -> Option<Partial<Vec<Node>>> {
    let text = record::unfold(listing);
    let (vnodes, unparsed): (Vec<_>, Vec<_>) =
        record::all(&text).partition(|vnode| vnode.find("", "state").is_some());

    let nodes = group_by_host(vnodes)
        .into_iter()
        .map(|host| host.into_node(gpu_resource))
        .collect();

    Partial::rows(nodes, unparsed.len())
}

/// The vnodes of a host need not follow one another.
fn group_by_host(vnodes: Vec<Record>) -> Vec<Host> {
    let mut hosts = Vec::new();
    let mut index_by_name = HashMap::default();

    for vnode in vnodes {
        let name = Text::from(vnode.find(AVAILABLE, "host").unwrap_or(&vnode.name));

        let index = *index_by_name.entry(name.clone()).or_insert(hosts.len());
        if index == hosts.len() {
            hosts.push(Host {
                name,
                vnodes: Vec::new(),
            });
        }
        hosts[index].vnodes.push(vnode);
    }

    hosts
}

struct Host<'a> {
    name: Text,
    vnodes: Vec<Record<'a>>,
}

impl Host<'_> {
    fn into_node(self, gpu_resource: &str) -> Node {
        let native_state = self.native_state();
        let cpus_used = self.count(ASSIGNED, "ncpus");
        let cpus_total = self.count(AVAILABLE, "ncpus");
        let memory_total = self.memory(AVAILABLE);
        let is_memory_known = memory_total > 0;

        Node {
            state: fields::state(&native_state, cpus_used, cpus_total),
            native_state: native_state.into(),
            reason: self.first("", "comment").into(),
            queues: self.queues(),
            cpus_total: Some(cpus_total),
            cpus_used: Some(cpus_used),
            memory_total: is_memory_known.then_some(memory_total),
            memory_used: is_memory_known.then(|| self.memory(ASSIGNED)),
            gpus: self.gpu_groups(gpu_resource),
            name: self.name,
            ..Node::default()
        }
    }

    /// The states of the vnodes, as one list.
    fn native_state(&self) -> String {
        let is_split = self.vnodes.len() > 1;

        let mut states: Vec<_> = self
            .vnodes
            .iter()
            .filter(|vnode| !(is_split && is_placeholder(vnode)))
            .map(|vnode| vnode.get("state"))
            .collect();
        states.dedup();

        states.join(",")
    }

    fn queues(&self) -> Vec<Text> {
        let list = self.vnodes.iter().find_map(queue_list);
        fields::comma_list(list.unwrap_or_default())
    }

    /// All of the host's GPUs as one group, or no group if it has none.
    fn gpu_groups(&self, gpu_resource: &str) -> Vec<GpuGroup> {
        let total = self.count(AVAILABLE, gpu_resource).min(GpuGroup::MAX);
        if total == 0 {
            return Vec::new();
        }

        vec![GpuGroup {
            model: self.first(AVAILABLE, "gpu_model").into(),
            total,
            used: Some(self.count(ASSIGNED, gpu_resource).min(total)),
            devices: Vec::new(),
        }]
    }

    /// The sum of a resource over the vnodes.
    fn count(&self, group: &str, key: &str) -> u32 {
        self.vnodes
            .iter()
            .filter_map(|vnode| vnode.number(group, key))
            .fold(0, u32::saturating_add)
    }

    fn memory(&self, group: &str) -> u64 {
        self.vnodes
            .iter()
            .filter_map(|vnode| vnode.size(group, "mem"))
            .fold(0, u64::saturating_add)
    }

    /// The value from the first vnode that has one, or the empty string.
    fn first(&self, group: &str, key: &str) -> &str {
        self.vnodes
            .iter()
            .find_map(|vnode| vnode.find(group, key))
            .unwrap_or_default()
    }
}

/// The vnode that is named after a split host may have no CPUs. It then reads `free` whatever the
/// other vnodes do.
fn is_placeholder(vnode: &Record) -> bool {
    let cpus: u32 = vnode.number(AVAILABLE, "ncpus").unwrap_or(0);
    cpus == 0 && vnode.get("state") == "free"
}

/// A vnode is tied to queues by an attribute, or by a resource that the site defines.
fn queue_list<'a>(vnode: &'a Record) -> Option<&'a str> {
    vnode
        .find("", "queue")
        .or_else(|| vnode.find(AVAILABLE, "Qlist"))
        .or_else(|| vnode.find(AVAILABLE, "qlist"))
}
