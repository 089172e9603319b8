//! What a site charges for a job.

use super::document::{Error, Item};
use crate::model::{Job, Text};

/// Prices in credits an hour.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rates {
    pub node: f64,
    pub gpu: f64,
    /// The price of a node in a queue, by the queue's name.
    pub queues: Vec<(String, f64)>,
    /// The price of a node that has a feature, by the feature's name.
    pub features: Vec<(String, f64)>,
}

impl Rates {
    /// What `job` costs an hour on nodes with `features`. A feature's rate beats a queue's.
    pub fn hourly(&self, job: &Job, features: &[Text]) -> f64 {
        let per_node = self
            .by_feature(features)
            .or_else(|| self.by_queue(&job.queue))
            .unwrap_or(self.node);

        let for_nodes = f64::from(job.node_count.unwrap_or(1)) * per_node;
        let for_gpus = f64::from(job.gpus.unwrap_or(0)) * self.gpu;
        (for_nodes + for_gpus) * f64::from(job.tasks())
    }

    /// The highest rate that any of `features` has.
    fn by_feature(&self, features: &[Text]) -> Option<f64> {
        let is_present = |name: &str| {
            features
                .iter()
                .any(|feature| feature.eq_ignore_ascii_case(name))
        };

        self.features
            .iter()
            .filter(|(name, _)| is_present(name))
            .map(|&(_, rate)| rate)
            .reduce(f64::max)
    }

    fn by_queue(&self, queue: &str) -> Option<f64> {
        self.queues
            .iter()
            .find(|(name, _)| queue.eq_ignore_ascii_case(name))
            .map(|&(_, rate)| rate)
    }

    pub(super) fn read(table: &Item) -> Result<Self, Error> {
        let mut rates = Self::default();
        for item in table.fields(&["node", "gpu", "queues", "features"])? {
            match item.key.as_str() {
                "node" => rates.node = item.number()?,
                "gpu" => rates.gpu = item.number()?,
                "queues" => rates.queues = item.entries(Item::number)?,
                _ => rates.features = item.entries(Item::number)?,
            }
        }
        Ok(rates)
    }
}
