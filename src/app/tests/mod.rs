//! The dashboard, driven by keys as a user would, with the worker and the screen run in between.

mod actions;
mod attention;
mod entering;
mod forwards;
mod gpus;
mod modify;
mod requeue;
mod routing;
mod sending;
mod tables;

use super::{
    App, Effect, KeyPress,
    dialogs::{AnyDialog, confirm::Proposal},
};
use crate::{
    config::{Config, Host},
    model::{Gpu, GpuStatus, HostId, Inventory, Job, JobState, Node, SelectedJob},
    poll::{Link, Request, Snapshot},
    source::scheduler::slurm::id::identity,
    ui::{self, Look},
};
use ratatui::{buffer::Buffer, layout::Rect};
use std::{
    cell::Cell,
    sync::Arc,
    time::{Duration, Instant},
};

const A: HostId = HostId::at(0);
const B: HostId = HostId::at(1);

thread_local! {
    static CLOCK: Cell<Instant> = Cell::new(Instant::now());
}

fn key_after(app: &mut App, milliseconds: u64, key: &str, in_burst: bool) {
    CLOCK.set(CLOCK.get() + Duration::from_millis(milliseconds));

    app.on_key(KeyPress {
        key: key.parse().unwrap(),
        at: CLOCK.get(),
        in_burst,
    });
}

/// As a quick typist presses it.
fn key(app: &mut App, key: &str) {
    key_after(app, 120, key, false);
}

/// What the worker and the screen do between keys.
fn work(app: &mut App) {
    app.build_rows();

    let mut buffer = Buffer::empty(Rect::new(0, 0, 80, 24));
    let drawn = ui::render(app, &Look::plain(), &mut buffer);
    app.on_drawn(drawn, CLOCK.get());
}

fn press(app: &mut App, keys: &str) {
    for name in keys.split(' ') {
        key(app, name);
        work(app);
    }
}

fn job(id: &str, state: JobState, name: &str) -> Arc<Job> {
    Arc::new(Job {
        state,
        name: name.into(),
        user: "me".into(),
        ..identity(id).unwrap()
    })
}

fn three() -> [Arc<Job>; 3] {
    ["10", "11", "12"].map(|id| job(id, JobState::Running, "x"))
}

fn snapshot(name: &str, jobs: &[Arc<Job>]) -> Arc<Snapshot> {
    let mut snapshot = Snapshot {
        link: Link::Up,
        user: "me".into(),
        ..Snapshot::new(Host::named(name))
    };
    snapshot.mine.value = Some(Arc::new(jobs.to_vec()));

    Arc::new(snapshot)
}

fn disconnected(snapshot: &Snapshot) -> Arc<Snapshot> {
    Arc::new(Snapshot {
        link: Link::Retrying(String::new()),
        ..snapshot.clone()
    })
}

/// A node whose GPUs these jobs hold, and one free GPU for each `None`.
fn with_gpus(holders: &[Option<&Arc<Job>>], is_numbered: bool) -> Arc<Snapshot> {
    let node = Arc::new(Node {
        name: "n".into(),
        ..Node::default()
    });
    let gpu = |holder: &Option<&Arc<Job>>| Gpu {
        node: node.clone(),
        index: holder.and_then(|job| is_numbered.then_some(job.parsed_id.number as u32)),
        kind: "t4".into(),
        status: match holder {
            Some(_) => GpuStatus::Allocated,
            None => GpuStatus::Free,
        },
        obstacle: None,
        telemetry: None,
        sibling_memory: None,
        jobs: holder.iter().map(|&job| job.clone()).collect(),
        scheduled: true,
        preemptible: None,
    };
    let gpus = holders.iter().map(gpu).collect();

    Arc::new(Snapshot {
        inventory: Arc::new(Inventory::new(gpus, &[], false, None)),
        ..Snapshot::clone(&snapshot("a", &three()))
    })
}

/// With the hosts `a` and `b`, as far as there are jobs for them.
fn app(hosts: &[&[Arc<Job>]]) -> App {
    let snapshots = hosts
        .iter()
        .zip(["a", "b"])
        .map(|(jobs, name)| snapshot(name, jobs));

    let mut app = App::new(Config::default(), snapshots.collect(), 0);
    work(&mut app);

    app
}

fn filter_jobs(app: &mut App, text: &str) {
    app.list_jobs(app.shared.everyone, text.to_owned());
}

fn requested(app: &mut App) -> Vec<SelectedJob> {
    let mut requested = Vec::new();

    for effect in app.take_effects() {
        if let Effect::Request(host, Request::Act(_, _, jobs)) = effect {
            assert!(jobs.iter().all(|job| job.key.host == host));
            requested.extend(jobs);
        }
    }

    requested
}

fn sent(app: &mut App) -> Vec<(HostId, String)> {
    let jobs = requested(app).into_iter();

    jobs.map(|job| (job.key.host, job.id.into())).collect()
}

/// What the confirmation on screen shows.
fn dialog(app: &App) -> Option<&Proposal> {
    match app.dialogs.last() {
        Some(AnyDialog::Confirm(dialog)) => Some(&dialog.proposal),
        _ => None,
    }
}

fn journal(app: &App) -> Vec<&str> {
    let messages = app.shared.messages.journal.iter();

    messages.map(|message| message.text.as_str()).collect()
}
