//! The line that a user types to get a GPU.

use super::Snapshot;
use crate::{
    model::{Gpu, GpuRequest, Job, Node, Offer, Queue, Reservation, Text, Time},
    source::{self, SchedulerInfo},
};
use foldhash::HashMap;
use std::sync::Arc;

impl Snapshot {
    /// The line that gets `gpus`, which are on one node, in `queue` or else in the best of the
    /// node's queues. If they are not free, it waits for the like of them on any node.
    pub fn request_line(&self, gpus: &[&Gpu], queue: Option<&str>, now: Time) -> String {
        let mine = self.mine.value.as_deref().map_or(&[][..], Vec::as_slice);

        self.request_line_after(mine, gpus, queue, now)
    }

    /// The few of my jobs that can decide the account of a line: the latest of each kind.
    pub fn precedents(&self) -> Vec<Arc<Job>> {
        let mut latest = HashMap::<_, &Arc<Job>>::default();

        for job in self.mine.value.iter().flat_map(|jobs| jobs.iter()) {
            let kind = (&job.account, &job.queue, job.uses_gpus());
            let known = latest.entry(kind).or_insert(job);
            if job.parsed_id > known.parsed_id {
                *known = job;
            }
        }
        latest.into_values().cloned().collect()
    }

    /// As [`Self::request_line`], but quick enough for every frame, as it looks at no jobs besides
    /// my [`Self::precedents`].
    pub fn request_line_after(
        &self,
        precedents: &[Arc<Job>],
        gpus: &[&Gpu],
        queue: Option<&str>,
        now: Time,
    ) -> String {
        let Some(first) = gpus.first() else {
            return String::new();
        };
        let scheduler = match self.scheduler() {
            Some(scheduler) if first.scheduled => scheduler,
            _ => return selection_line(gpus),
        };

        let offer = self.offer(precedents, gpus, queue, now);
        offer.fill(self.template(&first.node, scheduler))
    }

    /// The values of the line that gets `gpus` from the scheduler. With no `gpus`, they are those of
    /// any job in `queue`.
    pub fn offer<'a>(
        &'a self,
        precedents: &'a [Arc<Job>],
        gpus: &[&'a Gpu],
        queue: Option<&'a str>,
        now: Time,
    ) -> Offer<'a> {
        let node = gpus.first().map(|gpu| &*gpu.node);
        let queue_name = queue.or_else(|| self.best_queue(node?, gpus.len()));
        let queue_name = queue_name.unwrap_or_default();
        let queue = self.queue(queue_name);

        let are_free = Gpu::are_all_free(gpus);
        let now = self.clock(now);
        let (reservation, seconds_left) = match (&self.queues.value, node) {
            (Some(queues), Some(node)) if are_free => (
                queues.my_reservation_on(&node.name, now),
                queues.seconds_left_on(&node.name, now),
            ),
            _ => (None, None),
        };

        let anywhere = Offer {
            queue: queue.map_or(queue_name, Queue::entrance),
            account: self.likeliest_account(precedents, queue_name, reservation),
            reservation: reservation.map_or("", |reservation| &reservation.name),
            time: Offer::time_limit(queue, seconds_left),
            ..Offer::default()
        };
        let Some(node) = node else {
            return anywhere;
        };

        // A template of the user's that names the node may make no sense without it.
        let has_own_template = self.host.gpu_template.is_some();
        let names_node = are_free || has_own_template;
        let asks_for_cores = has_own_template || !node.gpus.is_empty();

        Offer {
            node: if names_node { &node.name } else { "" },
            gpus: requests(gpus, node),
            model_resource: &node.gpu_model_resource,
            cores: asks_for_cores.then(|| self.cores(gpus, node, are_free)),
            ..anywhere
        }
    }

    fn queue(&self, name: &str) -> Option<&Queue> {
        self.queues.value.as_ref()?.get(name)
    }

    /// Prefers a queue that takes such a job of mine, and then one that does not preempt it.
    pub fn best_queue<'a>(&self, node: &'a Node, gpus: usize) -> Option<&'a str> {
        let drawbacks = |name: &&Text| {
            let queue = self.queue(name)?;
            let is_barred = !queue.reaches_gpus_of(node);
            let is_too_small = queue.gpu_limit.is_some_and(|limit| gpus > limit as usize);
            let is_full = !queue.has_slot_on(node);
            Some((is_barred, is_too_small, is_full, queue.preemptible))
        };

        let best = node.queues.iter().min_by_key(drawbacks)?;
        Some(best.as_str())
    }

    /// The account of my latest job, by preference one in `queue`, and then one with GPUs. It must
    /// be one that the queue and the reservation let in.
    fn likeliest_account<'a>(
        &'a self,
        mine: &'a [Arc<Job>],
        queue: &str,
        reservation: Option<&'a Reservation>,
    ) -> &'a str {
        let lists = [
            self.queue(queue).map(|queue| &queue.my_accounts),
            reservation.map(|reservation| &reservation.my_accounts),
        ];
        let lists = lists.into_iter().flatten();
        let is_let_in = |account: &Text| {
            let mut lists = lists.clone();
            lists.all(|list| list.is_empty() || list.contains(account))
        };

        let latest = mine
            .iter()
            .filter(|job| !job.account.is_empty() && is_let_in(&job.account))
            .max_by_key(|job| (job.queue == queue, job.uses_gpus(), job.parsed_id));
        let listed = lists.clone().flatten().find(|account| is_let_in(account));

        let account = latest.map(|job| &job.account).or(listed);
        account.map_or("", Text::as_str)
    }

    /// One for each GPU, as far as the node has them left. A configured number is the site's rule,
    /// and is never lowered.
    fn cores(&self, gpus: &[&Gpu], node: &Node, are_free: bool) -> u32 {
        let each = gpus.iter().map(|gpu| self.cores_per_gpu(gpu));
        let cores = each.fold(0, u32::saturating_add);

        let may_be_lowered = are_free && self.host.cores_per_gpu.is_empty();
        match node.cpus_left() {
            left @ 1.. if may_be_lowered => cores.min(left),
            _ => cores,
        }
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

    fn template<'a>(&'a self, node: &Node, scheduler: &'a SchedulerInfo) -> &'a str {
        match &self.host.gpu_template {
            Some(configured) => configured,
            None if node.gpus.is_empty() => &scheduler.plain_template,
            None => &scheduler.gpu_template,
        }
    }
}

/// For GPUs that no scheduler hands out.
fn selection_line(gpus: &[&Gpu]) -> String {
    let cards: Vec<_> = gpus
        .iter()
        .filter_map(|gpu| gpu.telemetry.as_deref())
        .collect();
    source::gpu::selection_line(&cards)
}

/// Several models are named only to keep out another, since in Slurm 20.11 a job that names two
/// sees just one of them.
fn requests<'a>(gpus: &[&'a Gpu], node: &Node) -> Vec<GpuRequest<'a>> {
    let by_model = count_by_model(gpus);
    if by_model.len() < 2 || by_model.len() < node.gpus.len() {
        return by_model;
    }

    vec![GpuRequest {
        model: "",
        count: gpus.len() as u32,
    }]
}

fn count_by_model<'a>(gpus: &[&'a Gpu]) -> Vec<GpuRequest<'a>> {
    let mut requests: Vec<GpuRequest> = Vec::new();

    for gpu in gpus {
        let model = gpu.kind.as_str();
        match requests.iter_mut().find(|request| request.model == model) {
            Some(request) => request.count += 1,
            None => requests.push(GpuRequest { model, count: 1 }),
        }
    }
    requests
}
