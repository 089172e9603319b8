//! Whether a job of this user's could be preempted in a partition.

use super::{
    access::{AccessLists, Member},
    config::{Config, PreemptType},
    limits::Qos,
};
use crate::{
    model::{Text, hostlist},
    source::scheduler::slurm::fields::setting,
};
use foldhash::HashMap;

/// The modes in which a preempted job loses its place.
const ACTIONS: [&str; 3] = ["CANCEL", "REQUEUE", "SUSPEND"];

/// The mode that lets the jobs of one QoS preempt one another.
const WITHIN: &str = "WITHIN";

/// A partition's `PreemptMode` says only what would happen to a job. Whether anything can make it
/// happen depends on the other partitions, or on the QoS.
pub(super) struct Preemption<'a> {
    config: &'a Config,
    member: &'a Member<'a>,
    /// The highest tier among each node's partitions. Empty unless tiers decide.
    top_tiers: HashMap<Text, u32>,
}

impl<'a> Preemption<'a> {
    /// `partitions` are lines of `scontrol -o show partition`.
    pub(super) fn new(partitions: &[&str], config: &'a Config, member: &'a Member) -> Self {
        let mut top_tiers = HashMap::default();

        if config.preempt_type == PreemptType::ByTier {
            for partition in partitions {
                let tier = priority_tier(partition).unwrap_or(0);
                for node in nodes(partition) {
                    let top = top_tiers.entry(node).or_insert(tier);
                    *top = tier.max(*top);
                }
            }
        }

        Self {
            config,
            member,
            top_tiers,
        }
    }

    /// `None` where a higher tier preempts nothing.
    pub(super) fn tier(&self, partition: &str) -> Option<u32> {
        match self.config.preempt_type {
            PreemptType::ByQos => None,
            PreemptType::ByTier | PreemptType::Other => priority_tier(partition),
        }
    }

    pub(super) fn is_preemptible(&self, partition: &str) -> Option<bool> {
        let mode = setting(partition, "PreemptMode");

        match self.config.preempt_type {
            PreemptType::ByQos => self.is_preemptible_by_qos(partition),
            _ if mode.is_empty() => None,
            PreemptType::ByTier => Some(acts(mode) && self.may_be_outranked(partition)),
            PreemptType::Other => Some(acts(mode)),
        }
    }

    fn may_be_outranked(&self, partition: &str) -> bool {
        let tier = priority_tier(partition);
        let is_outranked_on = |node: &Text| self.top_tiers.get(node).copied() > tier;

        self.config.hides_partitions || nodes(partition).iter().any(is_outranked_on)
    }

    /// Unknown if it depends on which QoS the job gets.
    fn is_preemptible_by_qos(&self, partition: &str) -> Option<bool> {
        let likely = self.likely_qos(partition);
        let mut answers = self
            .member
            .limits
            .all_qos()
            .filter(|qos| likely.contains(&qos.name))
            .map(|qos| self.can_be_preempted(&qos));

        let first = answers.next()?;
        answers.all(|answer| answer == first).then_some(first)
    }

    /// The QoS that the user's jobs get unasked, if the partition lets it in. Failing that, any of
    /// the user's that it lets in, and failing that, any of the site's.
    fn likely_qos(&self, partition: &str) -> Vec<&str> {
        let limits = self.member.limits;
        let lists = AccessLists::of_qos(partition);

        let usual = limits.associations().map(|each| each.usual_qos()).collect();
        let of_site = limits.all_qos().map(|qos| qos.name).collect();

        for mut names in [usual, self.member.qos_names(), of_site] {
            names.retain(|name| !name.is_empty() && lists.let_in(&[name]));
            if !names.is_empty() {
                return names;
            }
        }
        Vec::new()
    }

    fn can_be_preempted(&self, qos: &Qos) -> bool {
        let modes = [qos.preempt_mode, &self.config.preempt_mode];
        let is_victim_of = |other: Qos| other.preempts.split(',').any(|name| name == qos.name);

        let has_preemptor = self.member.limits.all_qos().any(is_victim_of)
            || modes.iter().any(|mode| includes(mode, WITHIN));
        has_preemptor && modes.into_iter().any(acts)
    }
}

fn priority_tier(partition: &str) -> Option<u32> {
    setting(partition, "PriorityTier").parse().ok()
}

fn nodes(partition: &str) -> Vec<Text> {
    hostlist::expand(setting(partition, "Nodes"), hostlist::MAX_NODES).unwrap_or_default()
}

fn acts(mode: &str) -> bool {
    ACTIONS.iter().any(|action| includes(mode, action))
}

/// `scontrol` writes a mode in capitals, and `sacctmgr` does not.
fn includes(mode: &str, word: &str) -> bool {
    mode.split(',').any(|part| part.eq_ignore_ascii_case(word))
}
