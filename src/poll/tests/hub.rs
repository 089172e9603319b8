//! The hosts of a dashboard.

use super::{
    fake::{Cluster, job},
    pass,
};
use crate::{
    config::Host,
    model::{Action, HostId, Job, JobState::*, Outcome, Selection},
    poll::{Demand, Hub, Inquiry, Need, Request, Update, pace::seconds},
    transport::ConnectError,
};
use std::sync::Arc;
use tokio::sync::mpsc;

const FIRST: HostId = HostId::at(0);
const SECOND: HostId = HostId::at(1);
const NOTHING: [&str; 0] = [];

struct Watcher {
    hub: Hub,
    updates: mpsc::UnboundedReceiver<(HostId, Update)>,
}

impl Watcher {
    async fn of(cluster: &Cluster, hosts: &[Host]) -> Self {
        let (sender, updates) = mpsc::unbounded_channel();
        let demand = Demand {
            mine: Need::Shown,
            ..Demand::default()
        };
        let hub = Hub::start(hosts, cluster.context(), demand, &sender);

        pass(1).await;
        Self { hub, updates }
    }

    fn rows(&self, host: HostId) -> Vec<String> {
        let snapshot = self.hub.snapshot(host);
        let jobs = snapshot.mine.value.iter().flat_map(|jobs| jobs.iter());
        jobs.map(|job| format!("{} {}", job.id, job.state.name()))
            .collect()
    }

    fn news(&mut self) -> impl Iterator<Item = Update> {
        std::iter::from_fn(|| self.updates.try_recv().ok()).map(|(_, update)| update)
    }

    fn notices(&mut self) -> Vec<String> {
        let words = |update| match update {
            Update::Notice(notice) => {
                Some(format!("{}: {}", <&str>::from(notice.kind), notice.message))
            }
            _ => None,
        };
        self.news().filter_map(words).collect()
    }
}

fn down() -> ConnectError {
    ConnectError::Unreachable("down".to_owned())
}

fn twins() -> [Host; 2] {
    ["a", "b"].map(Host::named)
}

#[tokio::test(start_paused = true)]
async fn twins_stay_one_when_the_controller_restarts_and_either_reconnects() {
    let cluster = Cluster::with([job("1", Running)]);
    let watcher = Watcher::of(&cluster, &twins()).await;

    for host in ["a", "b", "a"] {
        cluster.state().controller_starts += 1;
        cluster.cut_link(host);
        pass(120).await;
        assert_eq!(
            [watcher.rows(FIRST), watcher.rows(SECOND)].concat(),
            ["1 running"]
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_twin_that_first_logs_in_after_a_restart_is_found_too() {
    let cluster = Cluster::with([job("1", Running)]);
    cluster.close_door("b", down());
    let watcher = Watcher::of(&cluster, &twins()).await;

    cluster.state().controller_starts += 1;
    cluster.state().closed_doors.clear();
    pass(120).await;
    assert_eq!(
        [watcher.rows(FIRST), watcher.rows(SECOND)].concat(),
        ["1 running"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_twin_takes_over_and_misses_no_ending() {
    let cluster = Cluster::with([job("1", Running), job("2", Running)]);
    let mut watcher = Watcher::of(&cluster, &twins()).await;
    let (primary, name, other) = if watcher.rows(FIRST).is_empty() {
        (SECOND, "b", FIRST)
    } else {
        (FIRST, "a", SECOND)
    };

    cluster.close_door(name, down());
    cluster.cut_link(name);
    cluster.state().queue[0] = job("1", Completed);
    pass(10).await;

    assert_eq!(watcher.rows(primary), NOTHING);
    assert_eq!(watcher.rows(other), ["1 completed", "2 running"]);
    assert_eq!(
        watcher
            .notices()
            .iter()
            .filter(|notice| *notice == "ended: 1 x completed")
            .count(),
        1
    );
}

#[tokio::test(start_paused = true)]
async fn a_link_that_stays_lost_is_announced_once_and_one_that_returns_is_not() {
    let cluster = Cluster::with([job("1", Running)]);
    let mut watcher = Watcher::of(&cluster, &[Host::named("a")]).await;
    cluster.cut_link("a");
    pass(60).await;
    assert_eq!(watcher.notices(), NOTHING);

    cluster.close_door("a", ConnectError::Refused("it needs a code".to_owned()));
    cluster.cut_link("a");
    pass(600).await;
    assert_eq!(
        watcher.notices(),
        ["disconnected: disconnected, so no notices come from it: it needs a code"]
    );

    let snapshot = watcher.hub.snapshot(FIRST);
    assert!(snapshot.is_old(&snapshot.mine.status(), 1030));
}

#[tokio::test(start_paused = true)]
async fn the_sites_rule_on_pace_outlasts_a_connection() {
    let cluster = Cluster::with([job("1", Running)]);
    let host = Host {
        min_interval: Some(seconds(300)),
        ..Host::named("a")
    };
    let _watcher = Watcher::of(&cluster, &[host]).await;

    for _ in 0..20 {
        cluster.cut_link("a");
        pass(50).await;
    }

    let listings = cluster.times_of("a mine");
    let keeps_rule = listings
        .windows(2)
        .all(|pair| pair[1] - pair[0] >= seconds(300));
    assert!(listings.len() >= 3 && keeps_rule, "{listings:?}");
}

#[tokio::test(start_paused = true)]
async fn a_slow_listing_of_everyones_jobs_neither_delays_mine_nor_brings_old_ones_back() {
    let cluster = Cluster::with([job("1", Pending)]);
    cluster.state().everyone_takes = seconds(50);
    let watcher = Watcher::of(&cluster, &[Host::named("a")]).await;
    watcher.hub.set_demand(Demand {
        mine: Need::Shown,
        everyone: Need::Background,
        ..Demand::default()
    });
    pass(1).await;

    cluster.state().queue = vec![job("1", Running)];
    pass(5).await;
    for _ in 0..60 {
        assert_eq!(watcher.rows(FIRST), ["1 running"]);
        pass(1).await;
    }
    assert!(watcher.hub.snapshot(FIRST).everyone.value.is_some());
}

#[tokio::test(start_paused = true)]
async fn a_job_whose_record_turns_unreadable_has_not_ended_but_others_still_can() {
    let cluster = Cluster::with([job("1", Running), job("2", Running), job("3", Running)]);
    let mut watcher = Watcher::of(&cluster, &[Host::named("a")]).await;
    cluster.state().queue.remove(0);
    cluster.state().unparsed = 1;
    pass(60).await;
    assert_eq!((watcher.rows(FIRST).len(), watcher.notices().len()), (3, 0));

    cluster.cut_link("a");
    cluster.state().queue.remove(0);
    cluster.state().accounting = vec![job("2", Completed)];
    pass(60).await;
    assert_eq!(watcher.notices(), ["ended: 2 x completed"]);
    assert!(watcher.rows(FIRST).contains(&"1 running".to_owned()));
}

#[tokio::test(start_paused = true)]
async fn an_id_that_has_passed_to_a_later_job_is_not_acted_on() {
    let shown = Arc::new(job("1", Pending));
    let cluster = Cluster::with([Job::clone(&shown)]);
    let mut watcher = Watcher::of(&cluster, &[Host::named("a")]).await;
    let mut selection = Selection::default();
    selection.add(FIRST, &shown);
    let chosen = selection
        .resolve(Action::Cancel, FIRST, [&shown].into_iter(), |_| true)
        .jobs;

    cluster.state().queue[0].submitted = Some(1025);
    pass(10).await;
    watcher
        .hub
        .send(FIRST, Request::Act(1, Action::Cancel, chosen));
    pass(10).await;

    let is_refusal = |update| match update {
        Update::Outcomes(_, all) => matches!(all[..], [(_, Outcome::Refused(_))]),
        _ => false,
    };
    assert!(watcher.news().any(is_refusal));
    assert_eq!(cluster.times_of("a cancel 1"), []);
}

#[tokio::test(start_paused = true)]
async fn questions_that_are_dropped_at_once_cost_the_host_nothing() {
    let cluster = Cluster::with([job("1", Running)]);
    let watcher = Watcher::of(&cluster, &[Host::named("a")]).await;
    for ticket in 0..300 {
        let inquiry = Inquiry::Details(Arc::new(job("1", Running)));
        watcher.hub.send(FIRST, Request::Ask(ticket, inquiry));
        tokio::time::sleep(seconds(1) / 300).await;
        watcher.hub.send(FIRST, Request::Drop(ticket));
    }

    pass(60).await;
    assert!((1..=7).contains(&cluster.times_of("a details").len()));
}
