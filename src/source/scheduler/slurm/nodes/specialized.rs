//! The memory and the cores that nodes keep for the system. `sinfo` counts them as free.

use crate::{
    model::{Node, Text, units},
    source::{
        Error, Result,
        scheduler::slurm::{Slurm, fields::MIB},
        succeeded,
    },
    transport::Command,
};
use foldhash::HashMap;

#[derive(Default)]
struct Specialization {
    memory_kept: Option<u64>,
    /// The CPUs that jobs can have. Slurm says from 22.05 on.
    cpus_for_jobs: Option<u32>,
}

/// By the name of the node.
pub struct Specializations(HashMap<Text, Specialization>);

impl Specializations {
    /// Reads `scontrol -o show node`. `None` if it lists no node.
    pub fn parse(records: &str) -> Option<Self> {
        let mut nodes: Vec<(Text, Specialization)> = Vec::new();

        let words = records
            .lines()
            .flat_map(|line| line.split_whitespace().enumerate());
        for (place, word) in words {
            let Some((key, value)) = word.split_once('=') else {
                continue;
            };

            // The first value wins, as a later one is part of a reason or a comment.
            match (key, nodes.last_mut()) {
                ("NodeName", _) if place == 0 => {
                    nodes.push((value.into(), Specialization::default()))
                }
                ("MemSpecLimit", Some((_, node))) => {
                    node.memory_kept = node.memory_kept.or(units::parse_bytes(value, MIB));
                }
                ("CPUEfctv", Some((_, node))) => {
                    node.cpus_for_jobs = node.cpus_for_jobs.or(value.parse().ok());
                }
                _ => {}
            }
        }

        (!nodes.is_empty()).then(|| Self(nodes.into_iter().collect()))
    }

    /// Leaves in the node's totals only what jobs can have.
    pub fn deduct_from(&self, node: &mut Node) {
        let Some(specialization) = self.0.get(&node.name) else {
            return;
        };

        if let (Some(total), Some(kept)) = (&mut node.memory_total, specialization.memory_kept) {
            *total = total.saturating_sub(kept);
        }
        if let (Some(total), Some(cpus)) = (&mut node.cpus_total, specialization.cpus_for_jobs) {
            // A job that has the whole node may be counted as using the system's cores too.
            let in_use = node.cpus_used.unwrap_or(0);
            *total = cpus.max(in_use).min(*total);
        }
    }
}

impl Slurm {
    pub(super) async fn read_specializations(&self) -> Result<Specializations> {
        let cluster = self.cluster_option();
        let script = self.script(&format!("scontrol{cluster} -a -o show node"));
        let command = Command::listing(script, "NodeName=");
        let output = succeeded("scontrol", self.shell.run(command).await)?;

        Specializations::parse(&output.text())
            .ok_or_else(|| Error::unreadable("scontrol", &self.info))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::NodeState;

    #[test]
    fn what_the_system_keeps_is_not_free() {
        let fields = "NodeName=a\n CPUEfctv=6\n MemSpecLimit=1000\nNodeName=b\n CPUEfctv=8\n";
        let specializations = Specializations::parse(fields).unwrap();
        let node = |name: &str| {
            let mut node = Node {
                name: name.into(),
                state: NodeState::Mixed,
                cpus_total: Some(8),
                cpus_used: Some(1),
                memory_total: Some(8000 * MIB),
                memory_used: Some(7000 * MIB),
                ..Node::default()
            };
            specializations.deduct_from(&mut node);
            node
        };

        assert_eq!(node("a").cpus_total, Some(6));
        assert_eq!(node("a").obstacle(), Some("no memory left"));
        assert_eq!(node("b").cpus_free(), 7);
    }
}
