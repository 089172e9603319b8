//! From `sinfo` to nodes.

use super::{fields, gres};
use crate::{
    model::{Node, NodeState, Text, units},
    source::Partial,
};
use foldhash::HashMap;

pub const FIELDS: [&str; 12] = [
    "NodeList",
    "PartitionName",
    "StateLong",
    "CPUsState",
    "Memory",
    "AllocMem",
    "CPUsLoad",
    "Gres",
    "GresUsed",
    "Features",
    "Timestamp",
    "Reason",
];
/// `§` stands for the token.
pub const OLD_FORMAT: &str = "%N§%R§%T§%C§%m§%O§%G§%f§%H§%E§";

pub fn parse(listing: &[u8], token: &str) -> Option<Partial<Vec<Node>>> {
    let rows = fields::table(
        listing,
        token,
        |[
            name,
            queue,
            state,
            cpus,
            memory,
            allocated,
            load,
            gres,
            used,
            features,
            _,
            reason,
        ]| {
            node(
                [
                    name, queue, state, cpus, memory, allocated, load, gres, features, reason,
                ],
                Some(used),
            )
        },
    );
    Some(rows?.map(merge))
}

/// Before 20.02 only `scontrol show node` says what is in use.
pub fn parse_old(listing: &[u8], usage: &str, token: &str) -> Option<Partial<Vec<Node>>> {
    let usage: HashMap<_, _> = usage
        .lines()
        .map(|line| (fields::setting(line, "NodeName"), line))
        .collect();
    let rows = fields::table(
        listing,
        token,
        |[
            name,
            queue,
            state,
            cpus,
            memory,
            load,
            gres,
            features,
            _,
            reason,
        ]| {
            let line = usage.get(name).copied().unwrap_or_default();
            node(
                [
                    name,
                    queue,
                    state,
                    cpus,
                    memory,
                    fields::setting(line, "AllocMem"),
                    load,
                    gres,
                    features,
                    reason,
                ],
                fields::lookup(line, ' ', "GresUsed"),
            )
        },
    );
    Some(rows?.map(merge))
}

fn node(
    [
        name,
        queue,
        native,
        cpus,
        memory,
        allocated,
        load,
        gres,
        features,
        reason,
    ]: [&str; 10],
    gres_used: Option<&str>,
) -> Option<Node> {
    // Allocated, idle, other, total.
    let cpus: Vec<Option<u32>> = cpus.split('/').map(|count| count.parse().ok()).collect();
    let &[cpus_used, _, _, cpus_total] = cpus.as_slice() else {
        return None;
    };
    // A node with no RealMemory set reads as 1 MiB.
    let memory_total = units::parse_bytes(memory, 1 << 20).filter(|&size| size > 1 << 20);
    Some(Node {
        name: name.into(),
        state: state(native),
        native_state: native.into(),
        reason: fields::value(reason).into(),
        queues: fields::list(queue),
        features: fields::list(features),
        cpus_total,
        cpus_used,
        memory_total,
        memory_used: memory_total.and(units::parse_bytes(allocated, 1 << 20)),
        load: load.parse().ok(),
        gpus: gres::of_node(gres, gres_used),
        promised: native.ends_with('-') || native.starts_with("planned"),
        telemetry: Vec::new(),
    })
}

fn state(native: &str) -> NodeState {
    let (word, flags) = native.split_at(
        native
            .find(|c: char| !c.is_ascii_alphabetic() && c != '_')
            .unwrap_or(native.len()),
    );
    match word {
        "down" | "fail" | "inval" | "error" => NodeState::Down,
        "drained" => NodeState::Drained,
        "draining" | "failing" => NodeState::Draining,
        _ if flags.contains(['~', '%']) => NodeState::Off,
        "future" | "power_down" | "powered_down" => NodeState::Off,
        _ if flags.contains('*') => NodeState::Down,
        _ if flags.contains(['@', '^']) => NodeState::Draining,
        "reboot" => NodeState::Draining,
        _ if flags.contains('$') => NodeState::Reserved,
        "reserved" | "maint" | "blocked" | "perfctrs" => NodeState::Reserved,
        "idle" | "planned" => NodeState::Idle,
        "mixed" => NodeState::Mixed,
        "allocated" | "completing" => NodeState::Full,
        _ => NodeState::Unknown,
    }
}

/// `sinfo -N` prints a node once for each of its partitions.
fn merge(rows: Vec<Node>) -> Vec<Node> {
    let mut places: HashMap<Text, usize> = HashMap::default();
    let mut nodes: Vec<Node> = Vec::new();
    for row in rows {
        match places.get(&row.name) {
            Some(&place) => nodes[place].queues.extend(row.queues),
            None => {
                places.insert(row.name.clone(), nodes.len());
                nodes.push(row);
            }
        }
    }
    nodes
}

#[cfg(test)]
mod tests {
    use super::{NodeState::*, state};

    #[test]
    fn suffixes_override_the_word() {
        let words = [
            "mixed$",
            "idle*",
            "idle~",
            "mixed#",
            "mixed-",
            "allocated+",
            "drained*",
            "idle@",
            "quantum",
        ];
        assert_eq!(
            words.map(state),
            [
                Reserved, Down, Off, Mixed, Mixed, Full, Drained, Draining, Unknown
            ]
        );
    }
}
