//! `gpus --free`: where can I run now?

use super::{Setup, args::Gpus, exit::Status, list, prompt, say};
use crate::{
    clock::now,
    config::Host,
    model::{Gpu, GpuStatus, memory_of, text},
    poll::{
        Link, Snapshot,
        once::{Topic, Visit},
    },
    report::{self, Failure, Format, FreeGpu, Reporter},
};
use color_eyre::eyre::Result;
use foldhash::HashMap;
use std::{cmp::Reverse, sync::Arc, time::Duration};

/// How often `--wait` looks, unless `--interval` says otherwise.
const DEFAULT_INTERVAL: Duration = Duration::from_secs(15);
/// How often it looks at most, if a host has `min_interval = "manual"`.
const MANUAL_INTERVAL: Duration = Duration::from_secs(600);
/// A card sold as 24 GB reports a little less, so one part in this many may be missing.
const MEMORY_TOLERANCE: u64 = 14;

pub async fn run(setup: &Setup, wish: &Gpus) -> Result<Status> {
    let hosts = setup.awake_hosts(&wish.listing.hosts.names)?;
    let search = Search::new(setup, wish);

    let mut visit = Visit::open(&hosts, setup.context(prompt::prompter())).await;
    let mut snapshots = visit.read(Topic::FreeGpus).await;

    // A model's size is often a guess, which a reading of the nodes may correct. A wait would have
    // to repeat that reading at every look.
    if !wish.wait && search.fails_only_on_memory(&snapshots) {
        snapshots = visit.read(Topic::Gpus).await;
    }

    // If no host answers at the start, the mistake may be the user's own, so there is no waiting.
    if wish.wait && snapshots.iter().any(|snapshot| has_answered(snapshot)) {
        let interval = interval(setup, &hosts);
        snapshots = wait_for_some(&search, &mut visit, snapshots, interval).await;
    }

    let found = search.find(&snapshots);
    let count = search.count;
    let offered = offer(&found.gpus, count);

    let reporter = Reporter {
        snapshots: &snapshots,
        filter: &setup.filter,
        now: now(),
    };
    let printout = reporter.of_gpus(&offered, &setup.config.gpu_memory);
    list::print(setup, &printout, wish.listing.format)?;
    list::say_doubts(&snapshots);

    if found.of_unknown_memory > 0 {
        say(format!(
            "left out {} of unknown memory. [gpu_memory] in the config can name a model's",
            text::count(found.of_unknown_memory, "free GPU")
        ));
    }

    let is_complete = printout.failures.is_empty();
    match best_of(&offered, count) {
        None if !is_complete => say("none is known to be free"),
        None if count == 1 => say("no such GPU is free"),
        None => say(format!("no node has {count} such GPUs free")),
        Some(best) if wish.listing.format == Format::Table => {
            say(format!("on {}: {}", best.snapshot.name(), best.command));
        }
        Some(_) => {}
    }
    Ok(Status::success_if(is_complete && !found.gpus.is_empty()))
}

/// The time between two looks. The slowest host sets it for all.
fn interval(setup: &Setup, hosts: &[Host]) -> Duration {
    let wanted = setup.options.interval.unwrap_or(DEFAULT_INTERVAL);
    hosts
        .iter()
        .map(|host| host.min_interval.unwrap_or(MANUAL_INTERVAL))
        .fold(wanted, Duration::max)
}

/// Looks again until some GPUs are free, or no host will be tried again. Other failures are
/// reported when they change, and do not end the wait.
async fn wait_for_some(
    search: &Search<'_>,
    visit: &mut Visit,
    mut snapshots: Vec<Arc<Snapshot>>,
    interval: Duration,
) -> Vec<Arc<Snapshot>> {
    let mut reported = None;

    while !have_all_stopped(&snapshots) && search.find(&snapshots).gpus.is_empty() {
        let failures = report::failures(&snapshots);
        if reported.as_ref() != Some(&failures) {
            say_still_waiting(&failures, interval);
            reported = Some(failures);
        }

        tokio::time::sleep(interval).await;
        visit.connect(None).await;
        snapshots = visit.read(Topic::FreeGpus).await;
    }
    snapshots
}

fn have_all_stopped(snapshots: &[Arc<Snapshot>]) -> bool {
    snapshots
        .iter()
        .all(|snapshot| matches!(snapshot.link, Link::Stopped(_)))
}

fn say_still_waiting(failures: &[Failure], interval: Duration) {
    list::say_failures(failures);

    let state = if failures.is_empty() {
        "none is free yet"
    } else {
        "none is known to be free"
    };
    let seconds = interval.as_secs_f32();
    say(format!("{state}; looking again every {seconds} s"));
}

/// Gives each GPU the line that gets `count` of those that were found on its node: itself, then
/// others of its model, and only then the rest.
fn offer<'a>(found: &[HostGpu<'a>], count: u32) -> Vec<FreeGpu<'a>> {
    let mut precedents = HashMap::default();
    let mut offered = Vec::new();

    for on_node in found.chunk_by(|a, b| Arc::ptr_eq(&a.gpu.node, &b.gpu.node)) {
        for &HostGpu { snapshot, gpu } in on_node {
            let mut gpus: Vec<_> = on_node.iter().map(|found| found.gpu).collect();
            gpus.sort_by_key(|&other| (!std::ptr::eq(other, gpu), other.model() != gpu.model()));
            gpus.truncate(count as usize);

            let precedents = precedents
                .entry(snapshot.name())
                .or_insert_with(|| snapshot.precedents());
            offered.push(FreeGpu {
                snapshot,
                gpu,
                command: snapshot.request_line_after(precedents, &gpus, None, now()),
            });
        }
    }
    offered
}

/// One on the best node, by preference of a model of which that node has `count`.
fn best_of<'a, 'b>(offered: &'a [FreeGpu<'b>], count: u32) -> Option<&'a FreeGpu<'b>> {
    let mut nodes = offered.chunk_by(|a, b| Arc::ptr_eq(&a.gpu.node, &b.gpu.node));
    let on_node = nodes.next()?;

    let has_enough_alike = |free: &&FreeGpu| {
        let is_alike = |other: &&FreeGpu| other.gpu.model() == free.gpu.model();
        on_node.iter().filter(is_alike).count() >= count as usize
    };
    on_node.iter().find(has_enough_alike).or(on_node.first())
}

/// The old readings of a host that has since failed do not show what is free.
fn has_answered(snapshot: &Snapshot) -> bool {
    let error = if snapshot.may_be_scheduled() {
        &snapshot.nodes.error
    } else {
        &snapshot.telemetry.error
    };
    snapshot.link == Link::Up && error.is_none() && snapshot.scheduler_fault().is_none()
}

/// What the user is looking for.
struct Search<'a> {
    setup: &'a Setup,
    /// How many must be free on one node.
    count: u32,
    /// A part of the model's name, in lower case. If it is empty, any model will do.
    model: String,
    min_memory: Option<u64>,
}

/// A GPU, with the host that has it.
#[derive(Clone, Copy)]
struct HostGpu<'a> {
    snapshot: &'a Snapshot,
    gpu: &'a Gpu,
}

struct Found<'a> {
    /// Those of the best node come first.
    gpus: Vec<HostGpu<'a>>,
    /// How many were left out because their memory is unknown.
    of_unknown_memory: usize,
}

impl<'a> Search<'a> {
    fn new(setup: &'a Setup, wish: &Gpus) -> Self {
        Self {
            setup,
            count: wish.free.unwrap_or(1),
            model: wish.model.as_deref().unwrap_or_default().to_lowercase(),
            min_memory: wish.min_memory,
        }
    }

    fn find<'s>(&self, snapshots: &'s [Arc<Snapshot>]) -> Found<'s> {
        let mut nodes = Vec::new();
        let mut of_unknown_memory = 0;

        for snapshot in snapshots.iter().filter(|snapshot| has_answered(snapshot)) {
            let gpus = &snapshot.inventory.gpus;
            for on_node in gpus.chunk_by(|a, b| a.node.name == b.node.name) {
                let mut free: Vec<_> = on_node
                    .iter()
                    .filter(|gpu| self.accepts(snapshot, gpu))
                    .map(|gpu| HostGpu { snapshot, gpu })
                    .collect();

                if let Some(least) = self.min_memory {
                    let least = least - least / MEMORY_TOLERANCE;
                    let sizes = free.iter().map(|found| self.memory(found));
                    of_unknown_memory += sizes.filter(Option::is_none).count();
                    free.retain(|found| self.memory(found).is_some_and(|size| size >= least));
                }

                if free.len() >= self.count as usize {
                    nodes.push(free);
                }
            }
        }

        nodes.sort_by_key(|free| self.rank(free));
        Found {
            gpus: nodes.concat(),
            of_unknown_memory,
        }
    }

    fn fails_only_on_memory(&self, snapshots: &[Arc<Snapshot>]) -> bool {
        let of_any_size = Search {
            model: self.model.clone(),
            min_memory: None,
            ..*self
        };

        self.find(snapshots).gpus.is_empty() && !of_any_size.find(snapshots).gpus.is_empty()
    }

    /// Whether the GPU is free and fits, leaving aside its memory.
    fn accepts(&self, snapshot: &Snapshot, gpu: &Gpu) -> bool {
        gpu.status == GpuStatus::Free
            && self.is_of_model(gpu)
            && self.setup.filter.accepts(snapshot.name(), gpu)
    }

    /// The scheduler and the card may each have their own name for the model.
    fn is_of_model(&self, gpu: &Gpu) -> bool {
        let fits = |name: &str| name.to_lowercase().contains(&self.model);
        fits(&gpu.kind) || gpu.telemetry.as_ref().is_some_and(|card| fits(&card.model))
    }

    fn memory(&self, found: &HostGpu) -> Option<u64> {
        memory_of(found.gpu, &self.setup.config.gpu_memory)
    }

    /// The best node is safe from preemption, then has the most GPUs free, then the largest one.
    fn rank(&self, free: &[HostGpu]) -> impl Ord + use<> {
        let is_preemptible = free[0].gpu.preemptible == Some(true);
        let largest = free.iter().map(|found| self.memory(found)).max();
        (is_preemptible, Reverse(free.len()), Reverse(largest))
    }
}
