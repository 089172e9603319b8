//! Picks several GPUs that one job could have together.

use super::Inventory;
use crate::model::{Gpu, GpuStatus};
use std::sync::Arc;

impl Inventory {
    /// `count` GPUs of the model of `wanted`, on one node of `queue`, whether or not they are free.
    /// That is its own node if it has so many, and otherwise the one with the most free. `None` if
    /// no node has so many.
    pub fn gather<'a>(
        &'a self,
        wanted: &'a Gpu,
        queue: Option<&str>,
        count: u32,
    ) -> Option<Vec<&'a Gpu>> {
        // A node that names no queue serves all.
        let is_in_queue = |gpu: &Gpu| match queue {
            Some(queue) if !gpu.node.queues.is_empty() => {
                gpu.node.queues.iter().any(|name| name == queue)
            }
            _ => true,
        };

        // Every frame asks for this, so it must not take a pass over all GPUs.
        if count == 1 && is_in_queue(wanted) {
            return Some(vec![wanted]);
        }

        let is_alike = |gpu: &&Gpu| gpu.label() == wanted.label();
        let has_enough = |cards: &&[Gpu]| {
            is_in_queue(&cards[0]) && cards.iter().filter(is_alike).count() >= count as usize
        };
        let count_free = |cards: &&[Gpu]| {
            let alike = cards.iter().filter(is_alike);
            alike.filter(|gpu| gpu.status == GpuStatus::Free).count()
        };

        let nodes = self.gpus.chunk_by(|a, b| Arc::ptr_eq(&a.node, &b.node));
        let own = nodes
            .clone()
            .find(|cards| cards[0].node.name == wanted.node.name)
            .filter(has_enough);
        let cards = own.or_else(|| nodes.rev().filter(has_enough).max_by_key(count_free))?;

        let is_wanted = |gpu: &Gpu| own.is_some() && gpu.index == wanted.index;
        let mut gathered: Vec<_> = cards.iter().filter(is_alike).collect();
        gathered.sort_by_key(|gpu| (!is_wanted(gpu), gpu.status != GpuStatus::Free));
        gathered.truncate(count as usize);

        Some(gathered)
    }
}

impl Gpu {
    pub fn are_all_free(gpus: &[&Self]) -> bool {
        gpus.iter().all(|gpu| gpu.status == GpuStatus::Free)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Node;

    /// Each letter of a node's cards is a model, and a capital one is held.
    fn inventory(nodes: &[(&str, &str, &str)]) -> Inventory {
        let mut gpus = Vec::new();

        for &(name, queue, cards) in nodes {
            let node = Arc::new(Node {
                name: name.into(),
                queues: vec![queue.into()],
                ..Node::default()
            });

            gpus.extend(cards.chars().zip(0..).map(|(card, index)| Gpu {
                node: node.clone(),
                index: Some(index),
                kind: card.to_lowercase().collect(),
                status: if card.is_lowercase() {
                    GpuStatus::Free
                } else {
                    GpuStatus::Allocated
                },
                obstacle: None,
                telemetry: None,
                sibling_memory: None,
                jobs: Vec::new(),
                scheduled: true,
                preemptible: None,
            }));
        }
        Inventory::new(gpus, &[], false, None)
    }

    #[test]
    fn the_chosen_card_and_its_free_neighbours_come_first() {
        let inventory = inventory(&[
            ("small", "short", "Ttvt"),
            ("busy", "long", "TTTt"),
            ("large", "long", "Tttt"),
        ]);
        let gather = |queue, count| {
            let gpus = inventory.gather(&inventory.gpus[3], queue, count)?;
            let indices: Vec<_> = gpus.iter().filter_map(|gpu| gpu.index).collect();
            Some((gpus[0].node.name.as_str(), indices))
        };

        assert_eq!(gather(None, 1), Some(("small", vec![3])));
        assert_eq!(gather(None, 2), Some(("small", vec![3, 1])));
        assert_eq!(gather(None, 3), Some(("small", vec![3, 1, 0])));
        assert_eq!(gather(None, 4), Some(("large", vec![1, 2, 3, 0])));
        assert_eq!(gather(None, 5), None);
        assert_eq!(gather(Some("short"), 4), None);
        assert_eq!(gather(Some("long"), 1), Some(("large", vec![1])));
    }
}
