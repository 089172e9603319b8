//! OpenPBS's nodes, from `pbsnodes -av`. It may split a host into several vnodes.

use super::{Ties, fields};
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

/// The resources in which sites name the model of a vnode's GPUs.
const MODEL_RESOURCES: [&str; 3] = ["gpu_model", "gpu_type", "gputype"];

/// A smaller `gpu_mem` is 0, or a bare number in a unit of the site's own.
const LEAST_GPU_MEMORY: u64 = 1 << 28;

/// The states of a vnode that one job or reservation has to itself.
const EXCLUSIVE_STATES: [&str; 2] = ["job-exclusive", "resv-exclusive"];

/// One node for each host, in the order of the listing.
pub fn parse_vnodes(listing: &[u8], gpu_resource: &str, ties: &Ties) -> Option<Partial<Vec<Node>>> {
    let text = record::unfold(listing);
    let (vnodes, unparsed): (Vec<_>, Vec<_>) =
        record::all(&text).partition(|vnode| vnode.find("", "state").is_some());

    let ties = ties.among(&vnodes);
    let nodes = group_by_host(vnodes)
        .into_iter()
        .map(|host| host.into_node(gpu_resource, &ties))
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
    fn into_node(self, gpu_resource: &str, ties: &Ties) -> Node {
        let cpus_used = self.count_taken("ncpus");
        let cpus_total = self.count(AVAILABLE, "ncpus");
        let memory_total = self.memory(|_| AVAILABLE);
        let is_memory_known = memory_total > 0;
        let memory_used = self.memory(|vnode| self.group_of_taken(vnode));

        let states = self.states(|vnode| !self.is_exclusive_part(vnode));
        let queues = ties.queues_of(&self.working_vnodes().collect::<Vec<_>>());
        let (model_resource, model) = self.gpu_model().unwrap_or_default();

        Node {
            state: fields::state(&states, cpus_used, cpus_total),
            native_state: self.states(|_| true).into(),
            reason: self.first("", "comment").into(),
            is_in_no_queue: queues.as_ref().is_some_and(Vec::is_empty),
            queues: queues.unwrap_or_default(),
            cpus_total: Some(cpus_total),
            cpus_used: Some(cpus_used),
            memory_total: is_memory_known.then_some(memory_total),
            memory_used: is_memory_known.then_some(memory_used),
            gpus: self.gpu_groups(gpu_resource, model),
            gpu_model_resource: model_resource.into(),
            gpu_memory: self.gpu_memory(),
            name: self.name.clone(),
            ..Node::default()
        }
    }

    fn working_vnodes(&self) -> impl Iterator<Item = &Record<'_>> {
        let is_split = !self.vnodes.iter().all(is_placeholder);

        self.vnodes
            .iter()
            .filter(move |vnode| !(is_split && is_placeholder(vnode)))
    }

    /// The states of the vnodes that are `wanted`, as one list.
    fn states(&self, wanted: impl Fn(&Record) -> bool) -> String {
        let mut states: Vec<_> = self
            .working_vnodes()
            .filter(|vnode| wanted(vnode))
            .map(|vnode| vnode.get("state"))
            .collect();
        states.dedup();

        states.join(",")
    }

    /// Whether one job or reservation has all of this vnode, but not all of the host.
    fn is_exclusive_part(&self, vnode: &Record) -> bool {
        is_exclusive(vnode) && !self.working_vnodes().all(is_exclusive)
    }

    /// The attributes that say how much of a vnode other jobs cannot have.
    fn group_of_taken(&self, vnode: &Record) -> &'static str {
        if self.is_exclusive_part(vnode) {
            AVAILABLE
        } else {
            ASSIGNED
        }
    }

    fn count_taken(&self, key: &str) -> u32 {
        self.vnodes
            .iter()
            .filter_map(|vnode| vnode.number(self.group_of_taken(vnode), key))
            .fold(0, u32::saturating_add)
    }

    /// All of the host's GPUs as one group, or no group if it has none.
    fn gpu_groups(&self, gpu_resource: &str, model: &str) -> Vec<GpuGroup> {
        let total = self.count(AVAILABLE, gpu_resource).min(GpuGroup::MAX);
        if total == 0 {
            return Vec::new();
        }

        vec![GpuGroup {
            model: model.into(),
            total,
            used: Some(self.count_taken(gpu_resource).min(total)),
            devices: Vec::new(),
        }]
    }

    /// The resource that names the model, and the model. Of a list of names, any will do.
    fn gpu_model(&self) -> Option<(&'static str, &str)> {
        MODEL_RESOURCES.into_iter().find_map(|resource| {
            let model = self
                .vnodes
                .iter()
                .filter_map(|vnode| vnode.find(AVAILABLE, resource)?.split(',').next())
                .find(|model| !model.is_empty() && !model.eq_ignore_ascii_case("none"))?;
            Some((resource, model))
        })
    }

    /// Sites give the memory of one card, so it is not added up.
    fn gpu_memory(&self) -> Option<u64> {
        self.vnodes
            .iter()
            .filter_map(|vnode| vnode.size(AVAILABLE, "gpu_mem"))
            .filter(|&size| size >= LEAST_GPU_MEMORY)
            .min()
    }

    /// The sum of a resource over the vnodes.
    fn count(&self, group: &str, key: &str) -> u32 {
        self.vnodes
            .iter()
            .filter_map(|vnode| vnode.number(group, key))
            .fold(0, u32::saturating_add)
    }

    fn memory(&self, group_of: impl Fn(&Record) -> &'static str) -> u64 {
        self.vnodes
            .iter()
            .filter_map(|vnode| vnode.size(group_of(vnode), "mem"))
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

/// A vnode that has another state besides, such as `offline`, is judged by that.
fn is_exclusive(vnode: &Record) -> bool {
    let mut states = vnode.get("state").split(',');
    states.all(|state| EXCLUSIVE_STATES.contains(&state.trim()))
}
