//! The loop of each source, for as long as a connection lasts.

use super::{
    Demand, Need, Reading, Session, Snapshot, Whose,
    pace::{Timer, interval, seconds},
};
use crate::{config::QuotaPath, model::Jobs};
use std::{sync::Arc, time::Duration};
use tokio::sync::watch;

const HISTORY_WINDOW: u64 = 7 * 86_400;

#[derive(Clone)]
pub struct Sources {
    pub session: Arc<Session>,
    pub demand: watch::Receiver<Demand>,
    pub refreshes: watch::Receiver<()>,
}

/// Where a snapshot shows a source's pace.
type Pace = fn(&mut Snapshot) -> &mut Option<Duration>;

fn rows<T>(reading: &Reading<Arc<Vec<T>>>) -> usize {
    reading.value.as_ref().map_or(0, |rows| rows.len())
}

impl Sources {
    /// Never ends.
    pub async fn run(&self) {
        tokio::join!(self.shared_with_twins(), self.identity(), self.own_cards());
        std::future::pending().await
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.session.store.snapshot()
    }

    pub fn timer(&self, floor: Option<Duration>) -> Timer {
        Timer::new(&self.demand, &self.refreshes, floor)
    }

    /// Calls `read` at the `pace`, which it shows at `place`, and never sooner than the site allows.
    async fn repeat<F: Future>(
        &self,
        source: &'static str,
        place: Pace,
        pace: impl Fn(Demand, &Snapshot) -> Option<Duration>,
        mut read: impl FnMut() -> F,
    ) {
        let (mut timer, shown) = (self.scheduler_timer(source), std::sync::Mutex::new(None));
        let show = |pace| {
            if shown
                .lock()
                .is_ok_and(|mut shown| shown.replace(pace) != Some(pace))
            {
                self.session
                    .store
                    .change(|snapshot| *place(snapshot) = pace);
            }
        };
        loop {
            timer
                .next(|demand| pace(demand, &self.snapshot()), show)
                .await;
            self.note_call(source);
            read().await;
        }
    }

    fn scheduler_timer(&self, source: &'static str) -> Timer {
        self.timer(self.snapshot().host.min_interval)
            .after(self.session.store.asked().get(source).copied())
    }

    fn note_call(&self, source: &'static str) {
        self.session
            .store
            .asked()
            .insert(source, tokio::time::Instant::now());
    }

    /// Polls while this host shows its cluster, and stands by while a twin does. The first rows wait for neither.
    async fn shared_with_twins(&self) {
        let mut changes = self.session.store.subscribe();
        loop {
            let stands_by = self.snapshot().same_as.is_some();
            let has_own_paths = self.snapshot().host.quotas.is_some();
            let polling = async {
                if !stands_by {
                    tokio::join!(self.scheduler(), self.after_first_rows(self.storage()));
                } else if has_own_paths {
                    self.storage().await;
                }
                std::future::pending().await
            };
            let role_changes = async {
                changes
                    .wait_for(|snapshot| snapshot.same_as.is_some() != stands_by)
                    .await
                    .is_ok()
            };

            tokio::select! {
                biased;
                _ = role_changes => {}
                () = polling => {}
            }
        }
    }

    async fn identity(&self) {
        let (session, store) = (&self.session, &self.session.store);
        if store.context.hosts < 2 || session.scheduler().is_err() {
            return;
        }

        let (mut timer, mut changes) = (
            self.scheduler_timer("identity"),
            store.context.twins.subscribe(),
        );
        loop {
            while store.context.twins.needs_identity(store) {
                timer.next(|_| Some(seconds(10)), |_| {}).await;
                self.note_call("identity");
                session.record_identity(session.read_identity().await);
            }
            _ = changes.changed().await;
        }
    }

    /// Lets the first listing have the fast lane and the host to itself, unless it is slow.
    async fn after_first_rows(&self, source: impl Future<Output = ()>) {
        let mut changes = self.session.store.subscribe();
        let listed = changes
            .wait_for(|snapshot| snapshot.scheduler().is_none() || snapshot.mine.value.is_some());
        _ = tokio::time::timeout(Duration::from_millis(250), async { listed.await.is_ok() }).await;
        source.await;
    }

    async fn scheduler(&self) {
        let session = &*self.session;
        let Ok(scheduler) = session.scheduler() else {
            return;
        };
        let forced = |need| {
            session
                .store
                .context
                .interval
                .filter(|_| need == Need::Shown)
        };
        let listing = |jobs: &Reading<Jobs>, need, demand: Demand| {
            interval(
                scheduler.info().pace,
                rows(jobs),
                demand.unattended,
                forced(need),
            )
        };
        let everyone = |demand: Demand, snapshot: &Snapshot| match demand.everyone {
            Need::None => None,
            Need::Background => Some(seconds(60)),
            Need::Shown => Some(listing(&snapshot.everyone, Need::Shown, demand)),
        };
        // Everyone's jobs include mine.
        let mine = |demand: Demand, snapshot: &Snapshot| {
            let pace = listing(&snapshot.mine, demand.mine, demand);
            (demand.everyone != Need::Shown || everyone(demand, snapshot) > Some(pace))
                .then_some(pace)
        };
        let by_need = |need, rows| match need {
            Need::None => None,
            Need::Background => Some(seconds(60)),
            Need::Shown => Some(interval(seconds(15), rows, false, None)),
        };
        // My cards are judged against the nodes, shown or not.
        let measuring = |snapshot: &Snapshot| {
            if snapshot
                .node_telemetry
                .values()
                .chain([&snapshot.telemetry])
                .any(|cards| {
                    cards.pace.is_some()
                        && cards.value.as_ref().is_some_and(|cards| !cards.is_empty())
                })
            {
                Need::Background
            } else {
                Need::None
            }
        };
        let history = || async {
            session.read_history(HISTORY_WINDOW, Whose::Mine).await;
        };
        tokio::join!(
            self.repeat(
                "mine",
                |snapshot| &mut snapshot.mine.pace,
                mine,
                || session.read_jobs(Whose::Mine)
            ),
            self.repeat(
                "everyone",
                |snapshot| &mut snapshot.everyone.pace,
                everyone,
                || session.read_jobs(Whose::Everyone)
            ),
            self.after_first_rows(self.repeat(
                "nodes",
                |snapshot| &mut snapshot.nodes.pace,
                |demand, snapshot| by_need(
                    demand.nodes.max(measuring(snapshot)),
                    rows(&snapshot.nodes)
                ),
                || session.read_nodes()
            )),
            self.after_first_rows(self.repeat(
                "queues",
                |snapshot| &mut snapshot.queues.pace,
                |demand, _| by_need(demand.queues, 0),
                || session.read_queues()
            )),
            self.repeat(
                "history",
                |snapshot| &mut snapshot.history.pace,
                |demand, _| (demand.history != Need::None).then_some(seconds(30)),
                history
            ),
            self.follow_ups(),
            self.node_cards(),
        );
    }

    /// Lookups that are made only when a listing has raised a question.
    async fn follow_ups(&self) {
        let (mut timer, mut changes) = (
            self.scheduler_timer("follow-ups"),
            self.session.store.subscribe(),
        );
        loop {
            _ = changes.changed().await;
            let snapshot = self.snapshot();
            let placing =
                self.demand.borrow().gpus == Need::Shown || !snapshot.inventory.measured.is_empty();
            if self.session.store.tracker().has_unresolved()
                || (placing && !super::placements::unplaced_jobs(&snapshot).is_empty())
            {
                timer.next(|_| Some(seconds(4)), |_| {}).await;
                self.note_call("follow-ups");
                self.session.resolve_endings().await;
                self.session.read_placements().await;
            }
            tokio::time::sleep(seconds(1)).await;
        }
    }

    /// Each path has its own loop, so a hung mount delays no other.
    async fn storage(&self) {
        let watch = async |path: &QuotaPath| {
            let (mut timer, mut pace) = (self.timer(Some(Duration::ZERO)), seconds(300));
            loop {
                timer.next(|_| Some(pace), |_| {}).await;
                // A path that has worked is tried again soon, so that the pane recovers with its filesystem.
                let worked = self
                    .snapshot()
                    .paths()
                    .iter()
                    .any(|known| known.path == *path && known.reading.value.is_some());
                pace = if self.session.read_quota(path).await || !worked {
                    seconds(300)
                } else {
                    seconds(20)
                };
                self.session
                    .change_path(path, |storage| storage.reading.pace = Some(pace));
            }
        };
        loop {
            let paths = self.session.find_paths().await;
            let watching = futures_util::future::join_all(paths.iter().map(watch));
            if self.snapshot().search_failure.is_none() {
                watching.await;
                return;
            }
            _ = tokio::time::timeout(seconds(300), watching).await;
        }
    }
}
