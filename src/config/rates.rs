//! What a site charges for a job.

use super::document::{Error, Item};
use crate::model::{Job, Text};

/// Credits an hour.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rates {
    pub node: f64,
    pub gpu: f64,
    pub queues: Vec<(String, f64)>,
    pub features: Vec<(String, f64)>,
}

impl Rates {
    /// What `job` costs an hour on nodes with `features`. A feature's rate beats a queue's.
    pub fn hourly(&self, job: &Job, features: &[Text]) -> f64 {
        let has = |name: &str| {
            features
                .iter()
                .any(|feature| feature.eq_ignore_ascii_case(name))
        };
        let by_feature = self
            .features
            .iter()
            .filter(|(name, _)| has(name))
            .map(|&(_, rate)| rate)
            .reduce(f64::max);
        let by_queue = self
            .queues
            .iter()
            .find(|(name, _)| job.queue.eq_ignore_ascii_case(name))
            .map(|&(_, rate)| rate);
        let nodes =
            f64::from(job.node_count.unwrap_or(1)) * by_feature.or(by_queue).unwrap_or(self.node);
        (nodes + f64::from(job.gpus.unwrap_or(0)) * self.gpu) * f64::from(job.tasks())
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
