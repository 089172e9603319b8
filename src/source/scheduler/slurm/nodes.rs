//! From `sinfo` to nodes.

mod sinfo;
mod specialized;

pub use sinfo::Cache;
pub use specialized::Specializations;

use super::{
    fields::{self, MIB},
    gres,
};
use crate::{
    model::{Node, NodeState, Text, text, units},
    source::Partial,
};
use foldhash::HashMap;

/// What `sinfo -O` is asked for, in the order that [`parse`] takes.
const FIELDS: [&str; 12] = [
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

/// For releases before 20.02. `§` stands for the token.
const OLD_FORMAT: &str = "%N§%R§%T§%C§%m§%O§%G§%f§%H§%E§";

/// Reads a listing of [`FIELDS`].
pub fn parse(listing: &[u8], token: &str) -> Option<Partial<Vec<Node>>> {
    let rows = fields::table(listing, token, |record| Row::new(record).node())?;
    Some(rows.map(merge))
}

/// Reads a listing in [`OLD_FORMAT`]. That does not say how much memory and how many GPUs are in
/// use, so `usage` is the output of `scontrol show node`.
pub fn parse_old(listing: &[u8], usage: &str, token: &str) -> Option<Partial<Vec<Node>>> {
    let usage_by_node: HashMap<_, _> = usage
        .lines()
        .map(|line| (fields::setting(line, "NodeName"), line))
        .collect();

    let rows = fields::table(listing, token, |record| {
        Row::old(record, &usage_by_node).node()
    })?;
    Some(rows.map(merge))
}

/// A node in one of its partitions, as Slurm prints it.
struct Row<'a> {
    name: &'a str,
    partition: &'a str,
    state: &'a str,
    /// `allocated/idle/other/total`
    cpus: &'a str,
    memory: &'a str,
    memory_used: &'a str,
    load: &'a str,
    gres: &'a str,
    /// `None` if Slurm does not say, which differs from none being in use.
    gres_used: Option<&'a str>,
    features: &'a str,
    reason: &'a str,
}

impl<'a> Row<'a> {
    fn new(record: [&'a str; FIELDS.len()]) -> Self {
        let [
            name,
            partition,
            state,
            cpus,
            memory,
            memory_used,
            load,
            gres,
            gres_used,
            features,
            _timestamp,
            reason,
        ] = record;

        Self {
            name,
            partition,
            state,
            cpus,
            memory,
            memory_used,
            load,
            gres,
            gres_used: Some(gres_used),
            features,
            reason,
        }
    }

    fn old(record: [&'a str; 10], usage_by_node: &HashMap<&str, &'a str>) -> Self {
        let [
            name,
            partition,
            state,
            cpus,
            memory,
            load,
            gres,
            features,
            _timestamp,
            reason,
        ] = record;
        let usage = usage_by_node.get(name).copied().unwrap_or_default();

        Self {
            name,
            partition,
            state,
            cpus,
            memory,
            memory_used: fields::setting(usage, "AllocMem"),
            load,
            gres,
            gres_used: fields::lookup(usage, ' ', "GresUsed"),
            features,
            reason,
        }
    }

    fn node(&self) -> Option<Node> {
        let cpus: Vec<Option<u32>> = self
            .cpus
            .split('/')
            .map(|count| count.parse().ok())
            .collect();
        let &[cpus_used, _idle, _other, cpus_total] = cpus.as_slice() else {
            return None;
        };

        // A node with no RealMemory set reads as 1 MiB.
        let memory_total = units::parse_bytes(self.memory, MIB).filter(|&size| size > MIB);
        let memory_used = memory_total.and(units::parse_bytes(self.memory_used, MIB));

        let is_planned_for_a_job = self.state.ends_with('-') || self.state.starts_with("planned");

        Some(Node {
            name: self.name.into(),
            state: state(self.state),
            native_state: self.state.into(),
            reason: fields::value(self.reason).into(),
            queues: fields::list(self.partition),
            features: fields::list(self.features),
            cpus_total,
            cpus_used,
            memory_total,
            memory_used,
            load: self.load.parse().ok(),
            gpus: gres::of_node(self.gres, self.gres_used),
            promised: is_planned_for_a_job,
            ..Node::default()
        })
    }
}

/// Reads a word with flags after it, such as `idle~`.
fn state(native: &str) -> NodeState {
    let word_end = native
        .find(|c: char| !c.is_ascii_alphabetic() && c != '_')
        .unwrap_or(native.len());
    let (word, flags) = native.split_at(word_end);

    let is_powered_down = flags.contains(['~', '%']);
    let is_not_responding = flags.contains('*');
    let is_rebooting = flags.contains(['@', '^']);
    let is_in_maintenance = flags.contains('$');

    // The order matters: a flag overrides the words below it.
    match word {
        "down" | "fail" | "inval" | "error" => NodeState::Down,
        "drained" => NodeState::Drained,
        "draining" | "failing" => NodeState::Draining,
        _ if is_powered_down => NodeState::Off,
        "future" | "power_down" | "powered_down" => NodeState::Off,
        _ if is_not_responding => NodeState::Down,
        _ if is_rebooting => NodeState::Draining,
        "reboot" => NodeState::Draining,
        _ if is_in_maintenance => NodeState::Reserved,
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

    // sinfo's threads decide the order of a node's rows, so it differs from call to call.
    for node in &mut nodes {
        node.queues
            .sort_by_cached_key(|queue| (text::natural_key(queue), queue.clone()));
    }
    nodes
}

#[cfg(test)]
mod tests {
    use super::{NodeState::*, parse, state};

    #[test]
    fn a_nodes_queues_have_one_order_whatever_that_of_its_rows() {
        let row = |queue| format!("n1~{queue}~idle~0/8/0/8~8000~0~0~~~~~~\n");

        for order in [["gpu10", "all", "gpu2"], ["gpu2", "gpu10", "all"]] {
            let listing = order.map(row).concat();
            let nodes = parse(listing.as_bytes(), "~").unwrap().value;

            assert_eq!(nodes[0].queues, ["all", "gpu2", "gpu10"]);
        }
    }

    #[test]
    fn suffixes_override_the_word() {
        assert_eq!(state("mixed$"), Reserved);
        assert_eq!(state("idle*"), Down);
        assert_eq!(state("idle~"), Off);
        assert_eq!(state("mixed#"), Mixed);
        assert_eq!(state("mixed-"), Mixed);
        assert_eq!(state("allocated+"), Full);
        assert_eq!(state("drained*"), Drained);
        assert_eq!(state("idle@"), Draining);
        assert_eq!(state("quantum"), Unknown);
    }
}
