//! Which rows each list has.

use super::{Report, Row, failures, gpus, jobs, nodes, queues, quotas};
use crate::{
    model::{Filter, Gpu, Time},
    poll::Snapshot,
};
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum List {
    Jobs { everyone: bool },
    History,
    Nodes,
    Gpus,
    Quotas,
    Queues,
}

/// What to report on.
pub struct Reporter<'a> {
    pub snapshots: &'a [Arc<Snapshot>],
    pub filter: &'a Filter,
    pub now: Time,
}

impl Reporter<'_> {
    pub fn report(&self, list: List) -> Report {
        let shape = match list {
            List::Jobs { .. } => jobs::QUEUED,
            List::History => jobs::FINISHED,
            List::Nodes => nodes::SHAPE,
            List::Gpus => gpus::SHAPE,
            List::Quotas => quotas::SHAPE,
            List::Queues => queues::SHAPE,
        };
        let rows = self
            .snapshots
            .iter()
            .flat_map(|snapshot| self.rows(snapshot, list))
            .collect();

        let mut failures = failures(self.snapshots);
        if list == List::Quotas {
            failures.retain(|failure| failure.source != "scheduler");
        }
        Report {
            shape,
            rows,
            failures,
        }
    }

    /// A report of just these GPUs, in this order.
    pub fn of_gpus(&self, gpus: &[(&Snapshot, &Gpu)], sizes: &[(String, u64)]) -> Report {
        let rows = gpus
            .iter()
            .map(|(snapshot, gpu)| gpus::row(snapshot, gpu, sizes, self.now))
            .collect();
        Report {
            shape: gpus::SHAPE,
            rows,
            failures: failures(self.snapshots),
        }
    }

    fn rows(&self, snapshot: &Snapshot, list: List) -> Vec<Row> {
        let host = snapshot.name();
        let jobs = |jobs: &Option<crate::model::Jobs>, over: bool| {
            let mut jobs: Vec<_> = jobs
                .iter()
                .flat_map(|jobs| jobs.iter())
                .filter(|job| job.is_over() == over && self.filter.accepts(host, job.as_ref()))
                .collect();
            jobs.sort_by_key(|job| job.parsed_id);
            jobs.into_iter()
                .map(|job| jobs::row(snapshot, job, self.now))
                .collect()
        };
        match list {
            List::Jobs { everyone } => jobs(&snapshot.jobs(everyone).value, false),
            List::History => jobs(&snapshot.history.value, true),
            List::Nodes => snapshot
                .nodes
                .value
                .iter()
                .flat_map(|nodes| nodes.iter())
                .filter(|node| self.filter.accepts(host, node.as_ref()))
                .map(|found| nodes::row(host, found))
                .collect(),
            List::Gpus => snapshot
                .inventory
                .gpus
                .iter()
                .filter(|gpu| self.filter.accepts(host, *gpu))
                .map(|gpu| gpus::row(snapshot, gpu, &[], self.now))
                .collect(),
            List::Quotas => {
                let quotas = snapshot
                    .paths()
                    .iter()
                    .filter(|storage| self.filter.accepts(host, *storage))
                    .flat_map(|storage| {
                        storage
                            .reading
                            .value
                            .iter()
                            .flatten()
                            .map(move |quota| (storage, quota))
                    });
                quotas
                    .map(|(storage, found)| quotas::row(host, storage, found))
                    .collect()
            }
            List::Queues => {
                let loaded = snapshot
                    .queues
                    .value
                    .iter()
                    .flat_map(|queues| &queues.list)
                    .zip(snapshot.loads.iter());
                loaded
                    .filter(|(queue, _)| self.filter.accepts(host, *queue))
                    .map(|(queue, load)| queues::row(snapshot, queue, load))
                    .collect()
            }
        }
    }
}
