//! One connection to a host. Each of its `read_` methods, here and in the files beside this one,
//! reads one source once and publishes the result.

use super::{Link, Reading, Snapshot, Store, places::NodeLogins};
use crate::{
    model::{Node, Nodes, Time, text},
    source::{self, Detection, Error, Partial, Scheduler, Site},
    transport::ConnectError,
};
use std::{sync::Arc, time::Instant};
use tokio::sync::{Mutex, watch};

const NO_SCHEDULER: &str =
    "no scheduler was found there. If it needs `module load`, give the host a `setup` line";

/// Follows a host's connection as it is lost and made again.
#[derive(Clone)]
pub struct CurrentSession(pub watch::Receiver<Option<Arc<Session>>>);

impl CurrentSession {
    pub fn get(&self) -> source::Result<Arc<Session>> {
        let session = self.0.borrow().clone();
        session.ok_or_else(|| Error::Unreachable("the host is not connected".to_owned()))
    }
}

pub struct Session {
    pub site: Site,
    pub store: Arc<Store>,
    /// When the connection was made, by our clock.
    pub(super) began: Time,
    /// The span of history that this connection has read in full.
    pub(super) history_read: Mutex<Option<Span>>,
    pub(super) node_logins: NodeLogins,
}

/// By the host's clock.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub from: Time,
    pub until: Time,
}

impl Session {
    pub fn scheduler(&self) -> source::Result<&dyn Scheduler> {
        if let Some(fault) = &self.site.about.scheduler_fault {
            return Err(fault.clone());
        }

        let scheduler = self.site.scheduler.as_deref();
        scheduler.ok_or_else(|| Error::Unsupported(NO_SCHEDULER.to_owned()))
    }

    pub(super) fn host_time(&self) -> Time {
        self.store.now().saturating_add(self.site.machine.skew())
    }

    /// Publishes a change, together with the link's latest figures.
    pub(super) fn change_snapshot(&self, change: impl FnOnce(&mut Snapshot)) {
        self.store.change(|snapshot| {
            snapshot.skew = self.site.machine.skew();
            snapshot.round_trip = self.site.machine.round_trip();
            change(snapshot);
        });
    }

    /// Publishes `result` in the snapshot's `reading`.
    pub(super) fn record<T>(
        &self,
        result: source::Result<Partial<T>>,
        reading: impl FnOnce(&mut Snapshot) -> &mut Reading<T>,
    ) {
        self.change_snapshot(|snapshot| reading(snapshot).record(result, self.store.now()));
    }

    pub async fn read_nodes(&self) {
        let Ok(scheduler) = self.scheduler() else {
            return;
        };

        let answer = scheduler.nodes().await;
        let nodes = answer.map(|nodes| nodes.map(in_natural_order));

        self.record(nodes, |snapshot| &mut snapshot.nodes);
        self.store.update_inventory_and_loads();
    }

    pub async fn read_queues(&self) {
        let Ok(scheduler) = self.scheduler() else {
            return;
        };

        let answer = scheduler.queues(&self.store.snapshot().user).await;
        let queues = answer.map(|queues| queues.map(Arc::new));

        self.record(queues, |snapshot| &mut snapshot.queues);
        self.store.update_inventory_and_loads();
    }
}

fn in_natural_order(mut nodes: Vec<Node>) -> Nodes {
    nodes.sort_by_cached_key(|node| text::natural_key(&node.name));
    Arc::new(nodes.into_iter().map(Arc::new).collect())
}

impl Store {
    /// `asked` is when the user asked for this connection, if they did.
    pub async fn connect(
        self: &Arc<Self>,
        asked: Option<Instant>,
    ) -> Result<Session, ConnectError> {
        let site = self.detect(asked, None).await?;
        Ok(self.begin_session(site))
    }

    /// Looks again, on the same connection, for a scheduler that did not answer the first time.
    pub(super) async fn probe_again(
        self: &Arc<Self>,
        session: &Session,
    ) -> Result<Session, ConnectError> {
        let site = self.detect(None, Some(&session.site)).await?;
        Ok(self.begin_session(site))
    }

    async fn detect(
        &self,
        asked: Option<Instant>,
        connected: Option<&Site>,
    ) -> Result<Site, ConnectError> {
        let host = self.snapshot().host.clone();
        if let Some(simulate) = &self.context.simulation {
            return simulate(&host.name, self.context.clock);
        }

        let earlier = self.last_with_scheduler().clone();
        let detection = Detection {
            host: &host,
            connector: &self.context.connector,
            logins: &self.context.logins,
            asked,
            earlier: earlier.as_deref(),
            memory: &self.scheduler_memory,
        };
        match connected {
            Some(site) => detection.probe_again(site).await,
            None => detection.connect().await,
        }
    }

    fn begin_session(self: &Arc<Self>, site: Site) -> Session {
        let has_scheduler = site.scheduler.is_some();
        if has_scheduler {
            *self.last_with_scheduler() = Some(site.about.clone());
        }

        let session = Session {
            site,
            store: self.clone(),
            began: self.now(),
            history_read: Mutex::default(),
            node_logins: NodeLogins::default(),
        };
        let about = &session.site.about;
        let user = self.context.user.as_ref().unwrap_or(&about.user);

        session.change_snapshot(|snapshot| {
            snapshot.user = user.clone();
            snapshot.link = Link::Up;
            snapshot.about = Some(about.clone());
        });
        self.set_connected(has_scheduler);
        session
    }
}
