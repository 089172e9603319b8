//! Where an interactive job would run, and what the offered line would ask for there.

use crate::{
    app::messages::Remark,
    model::{Gpu, GpuRequest, Job, Node, Offer, Resources, Time, units},
    poll::Snapshot,
};
use std::sync::Arc;

const HOW_IT_WAITS: &str = "While it waits, hpctop says why, and Ctrl-C withdraws it.";

pub struct Proposal<'a> {
    /// The queue to run in. The offer names the one that leads to it.
    pub queue: &'a str,
    pub offer: Offer<'a>,
    /// One that has such GPUs, if any are asked for and known.
    pub node: Option<&'a Node>,
    /// That node has enough of them free.
    are_free: bool,
}

impl<'a> Proposal<'a> {
    /// For `count` GPUs like `chosen`, or else of any model.
    pub fn new(
        host: &'a Snapshot,
        precedents: &'a [Arc<Job>],
        chosen: Option<&'a Gpu>,
        queue: &'a str,
        count: u32,
        now: Time,
    ) -> Self {
        let likeliest = chosen.or_else(|| likeliest_gpu(host, queue));
        let Some(gpu) = likeliest.filter(|_| count > 0) else {
            let mut offer = host.offer(precedents, &[], Some(queue), now);
            offer.gpus = vec![GpuRequest { model: "", count }];

            return Self {
                queue,
                offer,
                node: None,
                are_free: false,
            };
        };

        // Without a queue, the scheduler chooses one, which may not have the node.
        let gathered = host.inventory.gather(gpu, Some(queue), count);
        let gpus = gathered.as_deref().unwrap_or(std::slice::from_ref(&gpu));

        let mut proposal = Self {
            queue,
            offer: host.offer(precedents, gpus, Some(queue), now),
            node: Some(&gpus[0].node),
            are_free: gathered.is_some() && Gpu::are_all_free(gpus),
        };

        if gathered.is_none() {
            let offer = &mut proposal.offer;
            offer.cores = offer.cores.map(|each| each.saturating_mul(count));
            offer.node = "";
            offer.reservation = "";
        }
        if !proposal.are_free {
            let model = chosen.map_or("", |gpu| &gpu.kind);
            proposal.offer.gpus = vec![GpuRequest { model, count }];
        }
        proposal
    }

    /// Where the scheduler counts none, a job has all of its node's.
    pub fn are_gpus_counted(&self) -> bool {
        self.node.is_none_or(|node| !node.gpus.is_empty())
    }

    /// Frees the job from its node if that cannot run `wanted` now, so that it waits for any node.
    /// Gives what to expect.
    pub fn place(&mut self, host: &Snapshot, wanted: &Resources, now: Time) -> Vec<Remark> {
        let mut notes = Vec::new();

        match self.node {
            None => {}
            Some(_) if !self.are_free => {
                notes.push(Remark::warning(
                    "Those GPUs are not free now, so it may wait.",
                ));
            }
            Some(node) => match shortage(host, node, wanted, now) {
                None => notes.push(Remark::plain(format!("{} has room now.", node.name))),
                Some(why) => {
                    notes.push(Remark::warning(format!("{} {why}.", node.name)));

                    // A template of the user's that names the node may make no sense without it.
                    if host.host.gpu_template.is_none() {
                        self.offer.node = "";
                    }
                }
            },
        }

        let queue = host
            .queues
            .value
            .as_ref()
            .and_then(|all| all.get(self.queue));
        if queue.is_some_and(|queue| queue.preemptible == Some(true)) {
            notes.push(Remark::warning("Other jobs can preempt it in this queue."));
        }

        notes.push(Remark::plain(HOW_IT_WAITS));
        notes
    }
}

/// One on the node of `queue` that has the most free.
fn likeliest_gpu<'a>(host: &'a Snapshot, queue: &str) -> Option<&'a Gpu> {
    let inventory = &host.inventory;
    let pools = inventory.by_queue.iter().filter(|pool| pool.queue == queue);
    let best = pools.rev().max_by_key(|pool| pool.best.free)?;

    let gpu = inventory.gpus.get(best.best.first_gpu)?;
    gpu.scheduled.then_some(gpu)
}

/// Why `node` cannot start the job now, although its GPUs are free.
fn shortage(host: &Snapshot, node: &Node, wanted: &Resources, now: Time) -> Option<String> {
    let cpus_left = node.cpus_left();
    if node.cpus_total.is_some() && wanted.cpus > Some(cpus_left) {
        return Some(format!("has only {cpus_left} of its CPUs left"));
    }

    if let (Some(total), Some(used)) = (node.memory_total, node.memory_used) {
        let left = total.saturating_sub(used);
        if wanted.memory > Some(left) {
            return Some(format!("has only {} of memory left", units::bytes(left)));
        }
    }

    let queues = host.queues.value.as_ref()?;
    let seconds = queues.seconds_left_on(&node.name, host.clock(now))?;
    (wanted.time > Some(seconds)).then(|| format!("is reserved in {}", units::rough(seconds)))
}
