//! From `qhost -xml -q -F` to nodes.

use super::resources;
use crate::{
    model::{GpuGroup, Node, NodeState, QueueInstance, Text, units},
    source::{Partial, xml::Elements},
};
use std::borrow::Cow;

const HOST_END: &str = "</host>";

/// A node without its GPUs, as `qhost` says only how many of them are left.
pub struct ExecHost {
    pub node: Node,
    pub gpus_left: Option<u32>,
}

impl ExecHost {
    /// The node with its GPUs. If `capacity` is unknown, only those that are left can be listed.
    pub fn with_capacity(self, capacity: Option<u32>) -> Node {
        let mut node = self.node;
        let Some(left) = self.gpus_left else {
            return node;
        };

        let total = capacity.unwrap_or(0).max(left).min(GpuGroup::MAX);
        if total > 0 {
            node.gpus.push(GpuGroup {
                total,
                used: Some(total.saturating_sub(left)),
                ..GpuGroup::default()
            });
        }

        node
    }
}

/// `None` unless the document is whole.
pub fn parse(text: &str, gpu_resource: &str) -> Option<Partial<Vec<ExecHost>>> {
    if !text.contains("</qhost>") {
        return None;
    }

    let records = text
        .split_inclusive(HOST_END)
        .filter(|piece| piece.ends_with(HOST_END));
    let mut hosts = Partial::collect(records.map(|record| host(record, gpu_resource)))?;

    // The entry `global` stands for the whole cell.
    hosts.value.retain(|host| host.node.name != "global");
    Some(hosts)
}

fn host(text: &str, gpu_resource: &str) -> Option<ExecHost> {
    let record = HostRecord(Elements::parse(text));
    let name = record.name()?;

    let cpus_used = record.sum_over_queues("slots_used");
    let cpus_total = record.cpus_total(cpus_used);
    let queue_states: Vec<_> = record.values("queuevalue", "state_string").collect();
    let Condition { state, reason } = condition(&queue_states, cpus_used, cpus_total);

    let node = Node {
        name,
        state,
        native_state: distinct_letters(&queue_states),
        reason: reason.into(),
        queues: record.queue_names(),
        instances: record.instances(),
        cpus_total,
        cpus_used: Some(cpus_used),
        memory_total: units::parse_bytes(&record.host_value("mem_total"), 1),
        memory_used: units::parse_bytes(&record.host_value("mem_used"), 1),
        load: record.host_value("load_avg").parse().ok(),
        ..Node::default()
    };

    Some(ExecHost {
        node,
        gpus_left: record.resource_left(gpu_resource),
    })
}

/// One `<host>` element, with the host's queue instances inside it.
struct HostRecord<'a>(Elements<'a>);

impl<'a> HostRecord<'a> {
    fn name(&self) -> Option<Text> {
        let name = self.0.named("host").next()?.attribute("name");
        (!name.is_empty()).then(|| name.as_ref().into())
    }

    fn queue_names(&self) -> Vec<Text> {
        self.0
            .named("queue")
            .map(|queue| Text::from(queue.attribute("name")))
            .collect()
    }

    fn instances(&self) -> Vec<QueueInstance> {
        let names = self.queue_names();
        names.into_iter().map(|name| self.instance(name)).collect()
    }

    fn instance(&self, queue: Text) -> QueueInstance {
        let value = |key| {
            let element = self.0.named("queuevalue").find(|element| {
                element.attribute("name") == key && element.attribute("qname") == queue.as_str()
            });
            element.map(|element| element.text()).unwrap_or_default()
        };
        let slots = |key| value(key).parse::<u32>().unwrap_or(0);

        // Reserved slots are kept for the jobs of an advance reservation, which may be using them.
        let slots_taken = slots("slots_used").max(slots("slots_resv"));

        QueueInstance {
            open: value("state_string").is_empty(),
            slots_free: slots("slots").saturating_sub(slots_taken),
            has_gpus: true,
            queue,
        }
    }

    /// The text of each `<TAG name='KEY'>`.
    fn values(&self, tag: &str, key: &str) -> impl Iterator<Item = Cow<'a, str>> {
        self.0
            .named(tag)
            .filter(move |element| element.attribute("name") == key)
            .map(|element| element.text())
    }

    fn host_value(&self, key: &str) -> Cow<'a, str> {
        self.values("hostvalue", key).next().unwrap_or_default()
    }

    fn sum_over_queues(&self, key: &str) -> u32 {
        self.values("queuevalue", key)
            .filter_map(|count| count.parse().ok())
            .fold(0, u32::saturating_add)
    }

    /// How much of a resource is left. A value whose dominance starts with `g` is the whole
    /// cell's, and says nothing of this host.
    fn resource_left(&self, resource: &str) -> Option<u32> {
        let own = self.0.named("resourcevalue").find(|element| {
            element.attribute("name") == resource
                && !element.attribute("dominance").starts_with('g')
        })?;

        resources::count(&own.text())
    }

    fn cpus_total(&self, used: u32) -> Option<u32> {
        if let Some(left) = self.resource_left("slots") {
            return Some(left.saturating_add(used));
        }

        // Queues share a host's cores, so the sum of their slots counts only if it is smaller.
        let cores: u32 = self.host_value("num_proc").parse().ok()?;
        let slots = self.sum_over_queues("slots");
        Some(cores.min(slots).max(used))
    }
}

/// Each letter in the states of a host's queue instances, once and in order.
fn distinct_letters(queue_states: &[Cow<str>]) -> Text {
    let mut letters: Vec<_> = queue_states
        .iter()
        .flat_map(|state| state.chars())
        .collect();
    letters.sort_unstable();
    letters.dedup();

    letters.into_iter().collect()
}

/// A host's state, and why it takes no jobs if it does not.
struct Condition {
    state: NodeState,
    reason: &'static str,
}

impl Condition {
    fn new(state: NodeState, reason: &'static str) -> Self {
        Self { state, reason }
    }
}

/// A host has no state of its own, and takes jobs if any of its queue instances does. The state of
/// an instance is a set of letters, which is empty if it is healthy.
fn condition(queue_states: &[Cow<str>], cpus_used: u32, cpus_total: Option<u32>) -> Condition {
    let any_has = |letters: &[char]| queue_states.iter().any(|state| state.contains(letters));
    let any_is_healthy = queue_states.iter().any(|state| state.is_empty());
    let closed = match cpus_used {
        0 => NodeState::Drained,
        _ => NodeState::Draining,
    };

    if queue_states.is_empty() {
        Condition::new(NodeState::Unknown, "in no queue")
    } else if any_has(&['u']) {
        Condition::new(NodeState::Down, "unreachable")
    } else if any_is_healthy && let Some(total) = cpus_total {
        Condition::new(NodeState::by_load(cpus_used, total), "")
    } else if any_has(&['E']) {
        Condition::new(NodeState::Down, "queue in error")
    } else if queue_states.iter().any(|state| is_only_alarm(state)) {
        Condition::new(NodeState::Full, "load alarm")
    } else if any_has(&['d', 'D']) {
        Condition::new(closed, "disabled")
    } else if any_has(&['s', 'S', 'C']) {
        Condition::new(closed, "suspended")
    } else {
        Condition::new(NodeState::Unknown, "")
    }
}

fn is_only_alarm(state: &str) -> bool {
    !state.is_empty() && state.chars().all(|letter| matches!(letter, 'a' | 'A'))
}
