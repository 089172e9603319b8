//! The line that a user types to get a GPU.

use super::Snapshot;
use crate::{
    model::{Gpu, GpuStatus, Offer, Text},
    source::{self, SchedulerInfo},
};

impl Snapshot {
    /// The line that gets `count` GPUs like `gpu`, in `queue` or else in the best of its node's
    /// queues.
    pub fn request_line(&self, gpu: &Gpu, queue: Option<&str>, count: u32) -> String {
        let scheduler = match self.scheduler() {
            Some(scheduler) if gpu.scheduled => scheduler,
            _ => return self.selection_line(gpu, count),
        };

        let queue = queue.or_else(|| self.best_queue(gpu)).unwrap_or_default();
        let offer = Offer {
            queue,
            model: &gpu.kind,
            account: self.likeliest_account(queue),
            node: &gpu.node.name,
            gpus: count,
            cores: self.cores_per_gpu(gpu).saturating_mul(count),
        };
        offer.fill(self.template(gpu, scheduler))
    }

    /// For GPUs that no scheduler hands out: it selects `gpu` and other free ones of its kind.
    fn selection_line(&self, gpu: &Gpu, count: u32) -> String {
        let is_free = |gpu: &&Gpu| gpu.status == GpuStatus::Free;
        let is_alternative = |other: &&Gpu| {
            other.label() == gpu.label() && other.index != gpu.index && !other.scheduled
        };

        let first = [gpu].into_iter().filter(is_free);
        let others = self.inventory.gpus.iter().filter(is_free);
        let chosen: Vec<_> = first
            .chain(others.filter(is_alternative))
            .filter_map(|gpu| gpu.telemetry.as_deref())
            .take(count as usize)
            .collect();
        source::gpu::selection_line(&chosen)
    }

    /// Prefers a queue that takes my jobs, and then one that does not preempt them.
    fn best_queue<'a>(&self, gpu: &'a Gpu) -> Option<&'a str> {
        let drawbacks = |name: &&Text| {
            let queue = self.queues.value.as_ref()?.get(name)?;
            let is_barred = !queue.reaches_gpus_of(&gpu.node);
            let is_full = !queue.has_slot_on(&gpu.node);
            Some((is_barred, is_full, queue.preemptible))
        };

        let best = gpu.node.queues.iter().min_by_key(drawbacks)?;
        Some(best.as_str())
    }

    /// The account of my latest job, by preference one in `queue`, and then one with GPUs.
    fn likeliest_account(&self, queue: &str) -> &str {
        let mine = self.mine.value.iter().flat_map(|jobs| jobs.iter());

        mine.filter(|job| !job.account.is_empty())
            .max_by_key(|job| (job.queue == queue, job.uses_gpus(), job.parsed_id))
            .map_or("", |job| &job.account)
    }

    /// By the longest configured name that the GPU's model contains.
    fn cores_per_gpu(&self, gpu: &Gpu) -> u32 {
        let model = gpu.model().to_lowercase();
        let configured = self.host.cores_per_gpu.iter();

        configured
            .filter(|(name, _)| model.contains(name))
            .max_by_key(|(name, _)| name.len())
            .map_or(1, |&(_, cores)| cores)
    }

    fn template<'a>(&'a self, gpu: &Gpu, scheduler: &'a SchedulerInfo) -> &'a str {
        match &self.host.gpu_template {
            Some(configured) => configured,
            None if gpu.node.gpus.is_empty() => &scheduler.plain_template,
            None => &scheduler.gpu_template,
        }
    }
}
