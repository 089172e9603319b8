//! What outlasts a host's connections: its snapshot, and the memory of its jobs.

use super::{
    Link, Lookup, Session, Snapshot, Update, Updates, listing::Listings, tracker::Tracker,
    twins::Twins,
};
use crate::{
    config::Host,
    model::{Details, HostId, Inventory, Job, Survey, Text, Time},
    source::{Detection, HostInfo, Site, demo},
    transport::{ConnectError, Connector},
};
use foldhash::HashMap;
use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};
use tokio::sync::watch;

/// Connects to the simulated host of that name.
pub type Simulation = Box<dyn Fn(&str, demo::Clock) -> Result<Site, ConnectError> + Send + Sync>;

/// What all hosts share.
pub struct Context {
    pub connector: Connector,
    /// Whose jobs count as "mine", if not the login's.
    pub user: Option<Text>,
    /// `-i`.
    pub interval: Option<Duration>,
    /// Stands in for every host: the demo, or a test's.
    pub simulation: Option<Simulation>,
    pub clock: demo::Clock,
    /// How many a dashboard polls.
    pub(super) hosts: usize,
    pub(super) twins: Twins,
}

impl Context {
    pub fn new(connector: Connector) -> Self {
        Self {
            connector,
            user: None,
            interval: None,
            simulation: None,
            clock: crate::clock::now,
            hosts: 1,
            twins: Twins::default(),
        }
    }
}

pub struct Store {
    pub(super) context: Arc<Context>,
    snapshot: watch::Sender<Arc<Snapshot>>,
    pub(super) listings: Listings,
    tracker: Mutex<Tracker>,
    /// The paths of the jobs that were opened last.
    paths_seen: Mutex<VecDeque<(Job, Details)>>,
    /// When each source was last asked, so that the site's rule on pace outlasts a connection.
    asked: Mutex<HashMap<&'static str, tokio::time::Instant>>,
    /// When the user's next question may go to the host.
    next_inquiry: tokio::sync::Mutex<tokio::time::Instant>,
    /// The last connection that found a scheduler.
    scheduled: Mutex<Option<Arc<HostInfo>>>,
    listener: Option<(HostId, Updates)>,
}

impl Store {
    pub fn new(host: Host, context: Arc<Context>, listener: Option<(HostId, Updates)>) -> Self {
        Self {
            context,
            snapshot: watch::Sender::new(Arc::new(Snapshot::new(host))),
            listings: Listings::default(),
            tracker: Mutex::default(),
            paths_seen: Mutex::default(),
            asked: Mutex::default(),
            next_inquiry: tokio::time::Instant::now().into(),
            scheduled: Mutex::default(),
            listener,
        }
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshot.borrow().clone()
    }

    pub(super) fn subscribe(&self) -> watch::Receiver<Arc<Snapshot>> {
        self.snapshot.subscribe()
    }

    pub(super) fn now(&self) -> Time {
        (self.context.clock)()
    }

    pub(super) fn tracker(&self) -> MutexGuard<'_, Tracker> {
        self.tracker.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn paths_seen(&self) -> MutexGuard<'_, VecDeque<(Job, Details)>> {
        self.paths_seen
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn asked(&self) -> MutexGuard<'_, HashMap<&'static str, tokio::time::Instant>> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Spaces the user's questions out. One that is dropped while it waits here costs the host nothing.
    pub(super) async fn wait_for_inquiry_turn(&self) {
        const GAP: Duration = Duration::from_millis(250);

        let mut next = self.next_inquiry.lock().await;
        tokio::time::sleep_until(*next).await;
        *next = tokio::time::Instant::now() + GAP;
    }

    /// Goes on from where `twin` has stopped, so that no row vanishes and no ending is missed.
    pub(super) fn take_over(&self, twin: Option<&Self>) {
        let Some(twin) = twin else {
            return self.change(|snapshot| snapshot.same_as = None);
        };
        let tracker = std::mem::take(&mut *twin.tracker());
        *self.tracker() = tracker;

        let Snapshot {
            mine,
            everyone,
            history,
            no_accounting,
            nodes,
            queues,
            placements,
            ..
        } = Snapshot::clone(&twin.snapshot());
        self.change(|snapshot| {
            *snapshot = Snapshot {
                same_as: None,
                mine,
                everyone,
                history,
                no_accounting,
                nodes,
                queues,
                placements,
                ..snapshot.clone()
            }
        });
        self.derive();
    }

    /// Drops all that the host named `first` shows already.
    pub(super) fn stand_by(&self, first: String) {
        *self.tracker() = Tracker::default();
        self.change(|snapshot| {
            let Snapshot {
                link,
                about,
                user,
                skew,
                round_trip,
                telemetry,
                storage,
                host,
                ..
            } = snapshot.clone();
            let storage = storage
                .filter(|_| host.quotas.is_some())
                .or(Some(Arc::default()));
            *snapshot = Snapshot {
                link,
                about,
                user,
                skew,
                round_trip,
                telemetry,
                storage,
                same_as: Some(first),
                ..Snapshot::new((*host).clone())
            };
        });
        self.derive();
    }

    pub(super) fn tell(&self, update: Update) {
        if let Some((number, updates)) = &self.listener {
            _ = updates.send((*number, update));
        }
    }

    pub(super) fn change(&self, change: impl FnOnce(&mut Snapshot)) {
        self.snapshot
            .send_modify(|snapshot| change(Arc::make_mut(snapshot)));
        self.tell(Update::Changed);
    }

    /// Notes why `lookup` has failed, or that it has not.
    pub(super) fn doubt(&self, lookup: Lookup, doubt: Option<String>) {
        if self.snapshot().doubts.get(&lookup) == doubt.as_ref() {
            return;
        }
        self.change(|snapshot| {
            snapshot.doubts.remove(&lookup);
            snapshot.doubts.extend(doubt.map(|doubt| (lookup, doubt)));
        });
    }

    /// Works out the GPUs and the queues' loads anew. The screen can take snapshots meanwhile.
    pub(super) fn derive(&self) {
        // Also keeps two derivations from finishing in the wrong order.
        let _turn = self.tracker();
        let snapshot = self.snapshot();
        let nodes = snapshot.nodes.value.as_deref().map(Vec::as_slice);
        let readings = readings(&snapshot);
        let has_gpus = !readings.is_empty()
            || nodes
                .into_iter()
                .flatten()
                .any(|node| !node.gpus.is_empty());
        let queues = snapshot.queues.value.as_deref();
        if !has_gpus && queues.is_none() && snapshot.inventory.gpus.is_empty() {
            return;
        }
        let jobs: Vec<Arc<Job>> = snapshot.known_jobs().cloned().collect();
        let complete = snapshot.everyone.value.is_some();
        let survey = Survey {
            nodes: nodes.unwrap_or_default(),
            jobs: &jobs,
            placements: Some(&snapshot.placements),
            readings,
            queues,
            now: snapshot.clock(self.now()),
        };
        let inventory = Inventory::new(
            if has_gpus { survey.gpus() } else { Vec::new() },
            &jobs,
            complete,
            queues,
        );
        let mine = snapshot.mine.value.as_deref().map(Vec::as_slice);
        let loads = queues
            .map(|queues| {
                queues.loads(
                    mine,
                    complete.then_some(&jobs),
                    nodes,
                    &inventory.gpus,
                    survey.now,
                )
            })
            .unwrap_or_default();
        self.change(|snapshot| {
            (snapshot.inventory, snapshot.loads) = (Arc::new(inventory), Arc::new(loads))
        });
    }

    /// `asked` is when the user asked for this connection, if they did.
    pub async fn connect(
        self: &Arc<Self>,
        asked: Option<Instant>,
    ) -> Result<Session, ConnectError> {
        self.detect(asked, None).await
    }

    /// For a session whose scheduler did not answer the first time.
    pub(super) async fn probe_again(
        self: &Arc<Self>,
        session: &Session,
    ) -> Result<Session, ConnectError> {
        self.detect(None, Some(&session.site)).await
    }

    async fn detect(
        self: &Arc<Self>,
        asked: Option<Instant>,
        open: Option<&Site>,
    ) -> Result<Session, ConnectError> {
        let host = self.snapshot().host.clone();
        let earlier = self
            .scheduled
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        let detection = Detection {
            host: &host,
            connector: &self.context.connector,
            asked,
            earlier: earlier.as_deref(),
        };

        let site = match (&self.context.simulation, open) {
            (Some(simulate), _) => simulate(&host.name, self.context.clock)?,
            (None, Some(site)) => detection.probe_again(site).await?,
            (None, None) => detection.connect().await?,
        };
        if site.scheduler.is_some() {
            *self
                .scheduled
                .lock()
                .unwrap_or_else(PoisonError::into_inner) = Some(site.about.clone());
        }

        self.change(|snapshot| {
            snapshot.user = self
                .context
                .user
                .clone()
                .unwrap_or_else(|| site.about.user.clone());
            (snapshot.link, snapshot.about) = (Link::Up, Some(site.about.clone()));
            (snapshot.skew, snapshot.round_trip) = (site.machine.skew(), site.machine.round_trip());
        });
        self.context
            .twins
            .set_connected(self, site.scheduler.is_some());
        Ok(Session::new(site, self.clone()))
    }
}

/// A cluster's cards mean nothing without its nodes: they would pass for those of a bare server.
fn readings(snapshot: &Snapshot) -> Vec<(&str, &[Arc<crate::model::Telemetry>])> {
    let Some(about) = &snapshot.about else {
        return Vec::new();
    };
    let nodes = snapshot
        .nodes
        .value
        .as_deref()
        .map_or(&[][..], Vec::as_slice);
    let own_name = match nodes {
        [only] if only.name == "localhost" => &only.name,
        _ => &about.hostname,
    };
    let placed = !snapshot.may_be_scheduled() || snapshot.nodes.value.is_some();
    let own = snapshot
        .telemetry
        .value
        .as_deref()
        .filter(|cards| placed && !cards.is_empty())
        .map(|cards| (own_name.as_str(), cards));
    let listed = snapshot.node_telemetry.iter().filter(|(name, reading)| {
        reading.error.is_none() && nodes.iter().any(|node| node.name == **name)
    });
    listed
        .filter_map(|(name, reading)| Some((name.as_str(), reading.value.as_deref()?)))
        .chain(own)
        .collect()
}
