//! What a queue's nodes could give a job if nothing else ran on them.

use crate::model::{JobRequest, Node, Text};
use foldhash::HashMap;
use std::cmp::Reverse;

/// What one node has. `None` is unknown, and so may be enough for any job.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Shape {
    cpus: Option<u32>,
    memory: Option<u64>,
    /// How many of each model.
    gpus: Vec<(Text, u32)>,
}

impl Shape {
    /// A node that is down counts too, as it may return.
    pub fn of(node: &Node) -> Self {
        // Queues may have more slots on a node than it has cores.
        let free_slots = node.instances.iter().map(|instance| instance.slots_free);
        let slots = free_slots.fold(node.cpus_used.unwrap_or(0), u32::saturating_add);

        let groups = node.gpus.iter();
        Self {
            cpus: node.cpus_total.map(|cores| cores.max(slots)),
            memory: node.memory_total,
            gpus: groups
                .map(|group| (group.model.clone(), group.total))
                .collect(),
        }
    }

    /// An unnamed model, on either side, fits any.
    fn gpus_of(&self, wanted: &str) -> u32 {
        self.gpus
            .iter()
            .filter(|(model, _)| {
                wanted.is_empty() || model.is_empty() || model.eq_ignore_ascii_case(wanted)
            })
            .map(|&(_, count)| count)
            .fold(0, u32::saturating_add)
    }
}

/// Some nodes, as a count of each shape. A cluster has few shapes, so a form can ask on every key.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Hardware(Vec<(Shape, u32)>);

impl Hardware {
    pub fn of<'a>(shapes: impl Iterator<Item = &'a Shape>) -> Self {
        let mut counts = HashMap::<&Shape, u32>::default();
        for shape in shapes {
            *counts.entry(shape).or_default() += 1;
        }

        let mut counted: Vec<_> = counts
            .into_iter()
            .map(|(shape, count)| (shape.clone(), count))
            .collect();
        counted.sort_unstable();
        Self(counted)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_gpus(&self, model: &str) -> bool {
        self.0.iter().any(|(shape, _)| shape.gpus_of(model) > 0)
    }

    /// That of the largest node whose memory is known.
    pub fn most_memory(&self) -> Option<u64> {
        self.0.iter().filter_map(|(shape, _)| shape.memory).max()
    }

    /// A node that is down may not tell its memory.
    pub fn is_all_memory_known(&self) -> bool {
        self.0.iter().all(|(shape, _)| shape.memory.is_some())
    }

    /// On so many `nodes`, or on all.
    pub fn most_cpus(&self, nodes: Option<u32>) -> Option<u64> {
        self.most_on(nodes, |shape| shape.cpus)
    }

    /// On so many `nodes`, or on all.
    pub fn most_gpus(&self, nodes: Option<u32>, model: &str) -> Option<u64> {
        self.most_on(nodes, |shape| Some(shape.gpus_of(model)))
    }

    fn most_on(&self, nodes: Option<u32>, amount: impl Fn(&Shape) -> Option<u32>) -> Option<u64> {
        if self.is_empty() {
            return None;
        }

        let mut amounts = Vec::new();
        for (shape, count) in &self.0 {
            amounts.push((amount(shape)?, *count));
        }
        amounts.sort_unstable_by_key(|&(amount, _)| Reverse(amount));

        let mut wanted = nodes.filter(|&nodes| nodes > 0).unwrap_or(u32::MAX);
        let mut total = 0;
        for (amount, count) in amounts {
            let taken = count.min(wanted);
            total += u64::from(amount) * u64::from(taken);
            wanted -= taken;
        }
        Some(total)
    }

    /// The nodes that could be one of the job's. `model` is `None` if GPUs are not counted.
    pub fn suited_to(&self, request: &JobRequest, model: Option<&str>) -> Self {
        let wanted = &request.resources;
        let is_alone = request.nodes == Some(1);

        let suits = |shape: &Shape| {
            let has_memory = shape.memory.is_none() || shape.memory >= wanted.memory;
            let has_cpus = shape.cpus.is_none() || shape.cpus >= wanted.cpus;
            let has_gpus = model.is_none_or(|model| Some(shape.gpus_of(model)) >= wanted.gpus);

            has_memory && (!is_alone || (has_cpus && has_gpus))
        };
        let suited = self.0.iter().filter(|(shape, _)| suits(shape));
        Self(suited.cloned().collect())
    }
}
