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
        tokio::join!(self.shared_with_twins(), self.own_cards());
        std::future::pending().await
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.session.store.snapshot()
    }

    pub fn timer(&self, floor: Option<Duration>) -> Timer {
        Timer::new(&self.demand, &self.refreshes, floor)
    }

    /// Calls `read` at the `pace`, which it shows at `place`.
    pub async fn repeat<F: Future>(
        &self,
        floor: Option<Duration>,
        place: Pace,
        pace: impl Fn(Demand, &Snapshot) -> Option<Duration>,
        mut read: impl FnMut() -> F,
    ) {
        let (mut timer, shown) = (self.timer(floor), std::sync::Mutex::new(None));
        let show = |pace| {
            if shown.lock().is_ok_and(|mut shown| shown.replace(pace) != Some(pace)) {
                self.session.store.change(|snapshot| *place(snapshot) = pace);
            }
        };
        loop {
            timer.next(|demand| pace(demand, &self.snapshot()), show).await;
            read().await;
        }
    }

    /// Two hosts that are one cluster and one user are polled once. The second takes over if the first goes.
    async fn shared_with_twins(&self) {
        let (store, name) = (&self.session.store, self.snapshot().name().to_owned());
        let polling = || async {
            tokio::join!(self.scheduler(), self.after_first_rows(self.storage()));
        };
        // The first rows do not wait for this.
        let mut first = Box::pin(polling());
        let identity = tokio::select! {
            identity = self.session.identity(), if store.context.hosts > 1 => identity,
            _ = &mut first => return,
        };
        let Some(identity) = identity else { return first.await };
        let mut claims = store.context.claims.subscribe();
        let claim = || {
            let mut holder = String::new();
            store.context.claims.send_if_modified(|claims| {
                holder.clone_from(claims.entry(identity.clone()).or_insert_with(|| name.clone()));
                false
            });
            Some(holder).filter(|holder| *holder != name)
        };
        let _release = Release(self, &name);
        if claim().is_none() {
            store.change(|snapshot| snapshot.same_as = None);
            return first.await;
        }
        drop(first);
        let own_paths = self.snapshot().host.quotas.is_some();
        let standing_by = async {
            while let Some(holder) = claim() {
                store.stand_by(holder);
                _ = claims.changed().await;
            }
        };
        tokio::select! {
            () = standing_by => {}
            () = async { self.storage().await; std::future::pending().await }, if own_paths => {}
        }
        store.change(|snapshot| snapshot.same_as = None);
        polling().await;
    }

    /// Lets the first listing have the fast lane and the host to itself, unless it is slow.
    async fn after_first_rows(&self, source: impl Future<Output = ()>) {
        let mut changes = self.session.store.subscribe();
        let listed = changes.wait_for(|snapshot| snapshot.scheduler().is_none() || snapshot.mine.value.is_some());
        _ = tokio::time::timeout(Duration::from_millis(250), async { listed.await.is_ok() }).await;
        source.await;
    }

    async fn scheduler(&self) {
        let (session, floor) = (&*self.session, self.snapshot().host.min_interval);
        let Ok(scheduler) = session.scheduler() else { return };
        let forced = |need| session.store.context.interval.filter(|_| need == Need::Shown);
        let listing = |jobs: &Reading<Jobs>, need, demand: Demand| {
            interval(scheduler.info().pace, rows(jobs), demand.unattended, forced(need))
        };
        let everyone = |demand: Demand, snapshot: &Snapshot| match demand.everyone {
            Need::None => None,
            Need::Background => Some(seconds(60)),
            Need::Shown => Some(listing(&snapshot.everyone, Need::Shown, demand)),
        };
        // Everyone's jobs include mine.
        let mine = |demand: Demand, snapshot: &Snapshot| {
            let pace = listing(&snapshot.mine, demand.mine, demand);
            (demand.everyone != Need::Shown || everyone(demand, snapshot) > Some(pace)).then_some(pace)
        };
        let by_need = |need, rows| match need {
            Need::None => None,
            Need::Background => Some(seconds(60)),
            Need::Shown => Some(interval(seconds(15), rows, false, None)),
        };
        // My cards are judged against the nodes, shown or not.
        let measuring = |snapshot: &Snapshot| {
            if snapshot
                .node_cards
                .values()
                .chain([&snapshot.cards])
                .any(|cards| cards.pace.is_some() && cards.value.as_ref().is_some_and(|cards| !cards.is_empty()))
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
            self.repeat(floor, |snapshot| &mut snapshot.mine.pace, mine, || session.read_jobs(Whose::Mine)),
            self.repeat(floor, |snapshot| &mut snapshot.everyone.pace, everyone, || session.read_jobs(Whose::Everyone)),
            self.after_first_rows(self.repeat(
                floor,
                |snapshot| &mut snapshot.nodes.pace,
                |demand, snapshot| by_need(demand.nodes.max(measuring(snapshot)), rows(&snapshot.nodes)),
                || session.read_nodes()
            )),
            self.after_first_rows(self.repeat(
                floor,
                |snapshot| &mut snapshot.queues.pace,
                |demand, _| by_need(demand.queues, 0),
                || session.read_queues()
            )),
            self.repeat(
                floor,
                |snapshot| &mut snapshot.history.pace,
                |demand, _| (demand.history != Need::None).then_some(seconds(30)),
                history
            ),
            self.follow_ups(floor),
            self.node_cards(),
        );
    }

    /// Lookups that are made only when a listing has raised a question.
    async fn follow_ups(&self, floor: Option<Duration>) {
        let (mut timer, mut changes) = (self.timer(floor), self.session.store.subscribe());
        loop {
            _ = changes.changed().await;
            let snapshot = self.snapshot();
            let placing = self.demand.borrow().gpus == Need::Shown || !snapshot.inventory.measured.is_empty();
            if !self.session.store.tracker().unresolved().is_empty()
                || (placing && !Session::unplaced(&snapshot).is_empty())
            {
                timer.next(|_| Some(seconds(4)), |_| {}).await;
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
                let worked =
                    self.snapshot().paths().iter().any(|known| known.path == *path && known.reading.value.is_some());
                pace = if self.session.read_quota(path).await || !worked { seconds(300) } else { seconds(20) };
                self.session.change_path(path, |storage| storage.reading.pace = Some(pace));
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

/// Gives up a host's claim on its cluster when its connection ends.
struct Release<'a>(&'a Sources, &'a str);

impl Drop for Release<'_> {
    fn drop(&mut self) {
        self.0.session.store.context.claims.send_modify(|claims| claims.retain(|_, holder| holder != self.1));
    }
}
