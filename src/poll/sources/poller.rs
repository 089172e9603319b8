//! The one loop that polls any source.

use super::source::{AfterRead, Conditions, Source, Trigger};
use crate::poll::{
    Demand, Session, Snapshot, SourceName,
    pace::{Timer, seconds},
};
use futures_util::future::join_all;
use std::{sync::Arc, time::Duration};
use tokio::sync::watch;

/// How long other sources hold back for the first listing.
const FIRST_ROWS_HEAD_START: Duration = Duration::from_millis(250);

/// The pause after a snapshot has been tested for a [`Trigger::Snapshot`].
const TEST_GAP: Duration = seconds(1);

/// Polls sources on one connection.
#[derive(Clone)]
pub struct Poller {
    pub session: Arc<Session>,
    pub demand: watch::Receiver<Demand>,
    /// Changes whenever the user asks for a refresh.
    pub refreshes: watch::Receiver<()>,
}

impl Poller {
    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.session.store.snapshot()
    }

    /// Ends only when a read says [`AfterRead::Stop`].
    pub async fn poll(&self, source: Source) {
        if source.starts_after_first_rows {
            self.wait_for_first_rows().await;
        }

        let mut timer = self.timer_for(&source);
        let mut gate = Gate::new(self, source.trigger);
        let pace = |demand| self.judge(demand, |conditions| source.wanted_pace(conditions));
        let show_pace = |pace| self.show_pace(&source.name, pace);

        loop {
            gate.wait().await;
            timer.next(pace, show_pace).await;

            if source.obeys_min_interval {
                self.session.store.note_asked(&source.name);
            }
            let after_read = (source.read)(self.session.clone()).await;
            timer.end_call();

            if after_read == AfterRead::Stop {
                show_pace(None);
                return;
            }
        }
    }

    /// Polls them side by side, so that one that hangs delays no other.
    pub async fn poll_all(&self, sources: Vec<Source>) {
        let mut loops = Vec::new();
        for source in sources {
            loops.push(self.poll(source));
        }
        join_all(loops).await;
    }

    /// Lets the first listing have the fast lane and the host to itself, unless it is slow.
    pub async fn wait_for_first_rows(&self) {
        let mut snapshots = self.session.store.subscribe();
        let listed = snapshots
            .wait_for(|snapshot| snapshot.scheduler().is_none() || snapshot.mine.value.is_some());

        _ = tokio::time::timeout(FIRST_ROWS_HEAD_START, listed).await;
    }

    fn timer_for(&self, source: &Source) -> Timer {
        if !source.obeys_min_interval {
            return Timer::new(&self.demand, &self.refreshes, Some(Duration::ZERO));
        }

        let floor = self.snapshot().host.min_interval;
        let last_asked = self.session.store.last_asked(&source.name);
        Timer::new(&self.demand, &self.refreshes, floor).after(last_asked)
    }

    /// Applies `rule` to the conditions of the moment.
    fn judge<T>(&self, demand: Demand, rule: impl FnOnce(&Conditions) -> T) -> T {
        rule(&Conditions {
            demand,
            snapshot: &self.snapshot(),
            session: &self.session,
        })
    }

    fn show_pace(&self, source: &SourceName, pace: Option<Duration>) {
        let status = self.snapshot().status(source);

        if status.is_some_and(|status| status.pace != pace) {
            let store = &self.session.store;
            store.change(|snapshot| snapshot.set_pace(source, pace));
        }
    }
}

/// Waits for a source's trigger.
struct Gate<'a> {
    poller: &'a Poller,
    trigger: Trigger,
    snapshots: watch::Receiver<Arc<Snapshot>>,
    has_tested: bool,
}

impl<'a> Gate<'a> {
    fn new(poller: &'a Poller, trigger: Trigger) -> Self {
        Self {
            poller,
            trigger,
            snapshots: poller.session.store.subscribe(),
            has_tested: false,
        }
    }

    async fn wait(&mut self) {
        match self.trigger {
            Trigger::Nothing => {}
            Trigger::Snapshot(test) => self.wait_for_snapshot(test).await,
            Trigger::PossibleTwin => self.wait_for_possible_twin().await,
        }
    }

    async fn wait_for_snapshot(&mut self, test: fn(&Conditions) -> bool) {
        loop {
            if self.has_tested {
                tokio::time::sleep(TEST_GAP).await;
            }
            _ = self.snapshots.changed().await;
            self.has_tested = true;

            let demand = *self.poller.demand.borrow();
            if self.poller.judge(demand, test) {
                return;
            }
        }
    }

    async fn wait_for_possible_twin(&self) {
        let store = &self.poller.session.store;
        let twins = &store.context.twins;

        let mut identities = twins.subscribe();
        while !twins.needs_identity(store) {
            _ = identities.changed().await;
        }
    }
}
