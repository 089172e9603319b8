//! From `qhost -xml -q -F` to nodes.

use crate::{
    model::{GpuGroup, Node, NodeState, Text, units},
    source::{Partial, xml::Elements},
};

/// A node, short of its GPUs: `qhost` says only how many are left.
pub struct ExecHost {
    pub node: Node,
    pub gpus_left: Option<u32>,
}

impl ExecHost {
    /// Where the capacity cannot be read, only the GPUs that are left can be listed.
    pub fn with_capacity(mut self, capacity: Option<u32>) -> Node {
        if let Some(left) = self.gpus_left {
            let total = capacity.unwrap_or(0).max(left).min(GpuGroup::MAX);
            self.node.gpus.extend((total > 0).then(|| GpuGroup {
                total,
                used: Some(total.saturating_sub(left)),
                ..GpuGroup::default()
            }));
        }
        self.node
    }
}

pub fn parse(text: &str, gpu_resource: &str) -> Option<Partial<Vec<ExecHost>>> {
    if !text.contains("</qhost>") {
        return None;
    }

    let records = text
        .split_inclusive("</host>")
        .filter(|piece| piece.ends_with("</host>"));
    let mut hosts =
        Partial::collect(records.map(|record| host(&Elements::parse(record), gpu_resource)))?;
    hosts.value.retain(|host| host.node.name != "global");
    Some(hosts)
}

fn host(elements: &Elements, gpu_resource: &str) -> Option<ExecHost> {
    let name =
        Some(elements.named("host").next()?.attribute("name")).filter(|name| !name.is_empty())?;
    let values = |tag, key: &'static str| {
        elements
            .named(tag)
            .filter(move |element| element.attribute("name") == key)
            .map(|element| element.text())
    };
    let value = |key| values("hostvalue", key).next().unwrap_or_default();
    let sum = |key| {
        values("queuevalue", key)
            .filter_map(|count| count.parse::<u32>().ok())
            .fold(0, u32::saturating_add)
    };
    let left = |key: &str| {
        let own = elements.named("resourcevalue").find(|element| {
            element.attribute("name") == key && !element.attribute("dominance").starts_with('g')
        });
        own?.text()
            .split('(')
            .next()?
            .parse::<f64>()
            .ok()
            .map(|count| count as u32)
    };
    let used = sum("slots_used");
    // Queues share a host's cores, so their slots are not added up unless that is the smaller number.
    let total = left("slots")
        .map(|left| left.saturating_add(used))
        .or_else(|| {
            Some(
                value("num_proc")
                    .parse::<u32>()
                    .ok()?
                    .min(sum("slots"))
                    .max(used),
            )
        });
    let states: Vec<_> = values("queuevalue", "state_string").collect();
    let (state, reason) = state(&states, used, total);
    let mut letters: Vec<_> = states.iter().flat_map(|state| state.chars()).collect();
    letters.sort_unstable();
    letters.dedup();
    let node = Node {
        name: name.as_ref().into(),
        state,
        native_state: letters.into_iter().collect(),
        reason: reason.into(),
        queues: elements
            .named("queue")
            .map(|queue| Text::from(queue.attribute("name")))
            .collect(),
        cpus_total: total,
        cpus_used: Some(used),
        memory_total: units::parse_bytes(&value("mem_total"), 1),
        memory_used: units::parse_bytes(&value("mem_used"), 1),
        load: value("load_avg").parse().ok(),
        ..Node::default()
    };
    Some(ExecHost {
        node,
        gpus_left: left(gpu_resource),
    })
}

/// A host has no state of its own. It takes jobs if any of its queue instances does.
fn state(
    instances: &[std::borrow::Cow<str>],
    used: u32,
    total: Option<u32>,
) -> (NodeState, &'static str) {
    let any = |letters: &[char]| instances.iter().any(|state| state.contains(letters));
    let closed = if used > 0 {
        NodeState::Draining
    } else {
        NodeState::Drained
    };
    match total {
        _ if instances.is_empty() => (NodeState::Unknown, "in no queue"),
        _ if any(&['u']) => (NodeState::Down, "unreachable"),
        Some(total) if instances.iter().any(|state| state.is_empty()) => {
            (NodeState::by_load(used, total), "")
        }
        _ if any(&['E']) => (NodeState::Down, "queue in error"),
        _ if instances.iter().any(|state| {
            state.chars().all(|letter| "aA".contains(letter)) && !state.is_empty()
        }) =>
        {
            (NodeState::Full, "load alarm")
        }
        _ if any(&['d', 'D']) => (closed, "disabled"),
        _ if any(&['s', 'S', 'C']) => (closed, "suspended"),
        _ => (NodeState::Unknown, ""),
    }
}
