//! `gpus --free`: where can I run now?

use super::{Outcome, Setup, args::Gpus, list, now, prompt, say};
use crate::{
    model::{Gpu, GpuStatus, memory_of, text},
    poll::{
        Link, Snapshot,
        once::{Topic, Visit},
    },
    report::{self, Format, HostGpu, Reporter},
};
use std::{cmp::Reverse, sync::Arc, time::Duration};

/// Old readings of a host that has since failed offer nothing.
fn has_answered(snapshot: &Snapshot) -> bool {
    let decisive = if snapshot.may_be_scheduled() {
        &snapshot.nodes.error
    } else {
        &snapshot.telemetry.error
    };
    snapshot.link == Link::Up && decisive.is_none() && snapshot.scheduler_fault().is_none()
}

/// The free GPUs that fit, best node first, and how many were left out as their memory is unknown.
fn search<'a>(
    setup: &Setup,
    wish: &Gpus,
    snapshots: &'a [Arc<Snapshot>],
) -> (Vec<HostGpu<'a>>, usize) {
    let model = wish.model.as_deref().unwrap_or_default().to_lowercase();
    let memory = |gpu: &Gpu| memory_of(gpu, &setup.config.gpu_memory);
    let (mut nodes, mut unknown) = (Vec::new(), 0);
    for snapshot in snapshots.iter().filter(|snapshot| has_answered(snapshot)) {
        for on_node in snapshot
            .inventory
            .gpus
            .chunk_by(|a, b| a.node.name == b.node.name)
        {
            let named = |gpu: &Gpu| {
                gpu.kind.to_lowercase().contains(&model)
                    || gpu
                        .telemetry
                        .as_ref()
                        .is_some_and(|card| card.model.to_lowercase().contains(&model))
            };
            let mut free: Vec<_> = on_node
                .iter()
                .filter(|gpu| {
                    gpu.status == GpuStatus::Free
                        && named(gpu)
                        && setup.filter.accepts(snapshot.name(), *gpu)
                })
                .collect();
            if let Some(least) = wish.min_memory {
                unknown += free.iter().filter(|gpu| memory(gpu).is_none()).count();
                // A card sold as 24 GB reports a little less.
                free.retain(|gpu| memory(gpu).is_some_and(|size| size >= least - least / 14));
            }
            if free.len() >= wish.free.unwrap_or(1) as usize {
                nodes.push((snapshot.as_ref(), free));
            }
        }
    }
    nodes.sort_by_key(|(_, free)| {
        (
            free[0].preemptible == Some(true),
            Reverse(free.len()),
            Reverse(free.iter().map(|gpu| memory(gpu)).max()),
        )
    });
    (
        nodes
            .into_iter()
            .flat_map(|(snapshot, free)| free.into_iter().map(move |gpu| HostGpu { snapshot, gpu }))
            .collect(),
        unknown,
    )
}

pub async fn run(setup: &Setup, wish: &Gpus) -> Outcome {
    let hosts = setup.awake_hosts(&wish.listing.hosts.names)?;
    let mut visit = Visit::open(&hosts, setup.context(prompt::prompter())).await;
    let mut snapshots = visit.read(Topic::FreeGpus).await;
    let hopeless = |snapshots: &[Arc<Snapshot>]| {
        snapshots
            .iter()
            .all(|snapshot| matches!(snapshot.link, Link::Stopped(_)))
    };
    let pace = hosts
        .iter()
        .map(|host| host.min_interval.unwrap_or(Duration::from_secs(600)))
        .fold(
            setup.options.interval.unwrap_or(Duration::from_secs(15)),
            Duration::max,
        );

    // A failure at the start may be the user's own, and ends it. A later one is said, and outlasted.
    let waits = wish.wait && snapshots.iter().any(|snapshot| has_answered(snapshot));
    let mut told = None;
    while waits && !hopeless(&snapshots) && search(setup, wish, &snapshots).0.is_empty() {
        let failures = report::failures(&snapshots);
        if told.as_ref() != Some(&failures) {
            failures.iter().for_each(list::say_failure);
            let state = if failures.is_empty() {
                "none is free yet"
            } else {
                "none is known to be free"
            };
            say(format!(
                "{state}; looking again every {} s",
                pace.as_secs_f32()
            ));
            told = Some(failures);
        }

        tokio::time::sleep(pace).await;
        visit.connect(None).await;
        snapshots = visit.read(Topic::FreeGpus).await;
    }
    let ((found, unknown), count) = (search(setup, wish, &snapshots), wish.free.unwrap_or(1));
    let report = Reporter {
        snapshots: &snapshots,
        filter: &setup.filter,
        now: now(),
    }
    .of_gpus(&found, &setup.config.gpu_memory);
    let complete = list::print(setup, &report, wish.listing.format)?;
    list::say_doubts(&snapshots);
    if unknown > 0 {
        say(format!(
            "left out {} of unknown memory. [gpu_memory] in the config can name a model's",
            text::count(unknown, "free GPU")
        ));
    }
    match found.first() {
        None if !complete => say("none is known to be free"),
        None if count == 1 => say("no such GPU is free"),
        None => say(format!("no node has {count} such GPUs free")),
        Some(HostGpu { snapshot, gpu }) if wish.listing.format == Format::Table => {
            let alike = found
                .iter()
                .filter(|HostGpu { gpu: other, .. }| {
                    Arc::ptr_eq(&other.node, &gpu.node) && other.kind == gpu.kind
                })
                .count()
                >= count as usize;
            let mixed = Gpu {
                kind: Default::default(),
                ..Gpu::clone(gpu)
            };
            say(format!(
                "on {}: {}",
                snapshot.name(),
                snapshot.request_line(if alike { gpu } else { &mixed }, None, count)
            ));
        }
        Some(_) => {}
    }
    Ok(complete && !found.is_empty())
}
