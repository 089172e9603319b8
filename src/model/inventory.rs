//! A host's GPUs summed up: where a job could run now, and what stands in the way.

mod demand;
mod gather;
mod pools;
mod shortlist;

pub use pools::GpuPool;
pub use shortlist::Holding;

use super::{Gpu, GpuStatus, Job, Queues, Time};
use demand::Demand;
use pools::Pools;
use std::sync::Arc;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Inventory {
    pub gpus: Vec<Gpu>,
    pub by_model: Vec<GpuPool>,
    /// Only queues that this user may use. A node in two queues counts in both.
    pub by_queue: Vec<GpuPool>,
    /// Where in `gpus` those with readings are.
    pub measured: Vec<usize>,
}

/// The GPUs that a job holds and does not use.
#[derive(Default)]
pub struct Waste {
    pub gpus: usize,
    pub longest_seconds: u64,
}

impl Inventory {
    /// `gpus` are grouped by node. `jobs` are `complete` if they are everyone's.
    pub fn new(gpus: Vec<Gpu>, jobs: &[Arc<Job>], complete: bool, queues: Option<&Queues>) -> Self {
        // A host without GPUs is spared a pass over its jobs.
        if gpus.is_empty() {
            return Self::default();
        }

        let are_some_hidden = queues.is_some_and(|queues| queues.hides_jobs);
        let demand = Demand::of(jobs, complete && !are_some_hidden);
        let Pools { by_model, by_queue } = Pools::of(&gpus, &demand, queues);
        let measured = (0..gpus.len())
            .filter(|&place| gpus[place].telemetry.is_some())
            .collect();

        Self {
            gpus,
            by_model,
            by_queue,
            measured,
        }
    }

    pub fn count(&self, status: GpuStatus) -> u32 {
        self.by_model.iter().map(|pool| pool.count(status)).sum()
    }

    /// The pool of all GPUs that are of the same model as `gpu`.
    pub fn pool_of(&self, gpu: &Gpu) -> Option<&GpuPool> {
        self.by_model.iter().find(|pool| pool.label == gpu.label())
    }

    pub fn with_readings(&self) -> impl Iterator<Item = &Gpu> {
        self.measured.iter().map(|&place| &self.gpus[place])
    }

    /// The measured GPUs that `job` provably holds.
    pub fn of_job<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = &'a Gpu> {
        self.with_readings()
            .filter(|gpu| gpu.jobs.iter().any(|holder| holder.id == job.id))
    }

    /// The GPUs that `job` has left idle for `patience` seconds or more.
    pub fn wasted_by(&self, job: &Job, patience: u64, now: Time) -> Option<Waste> {
        let idle_times = self
            .of_job(job)
            .filter_map(|gpu| gpu.idle_seconds(now))
            .filter(|&seconds| seconds >= patience);

        let mut waste = Waste::default();
        for seconds in idle_times {
            waste.gpus += 1;
            waste.longest_seconds = waste.longest_seconds.max(seconds);
        }

        (waste.gpus > 0).then_some(waste)
    }
}

#[cfg(test)]
mod tests;
