//! What outlasts a host's connections: its snapshot, and the memory of its jobs.

mod twins;

use super::{
    Lookup, Notice, Snapshot, SourceName, Update, Updates,
    inquiry::DetailsSeen,
    rerun::Search,
    tracker::Tracker,
    unreadable::UnreadableJobs,
    usage::{Inspected, Rota},
    ways::WayMemory,
};
use crate::{
    config::Host,
    model::{Details, HostId, Job, Text, Time},
    source::{HostInfo, SchedulerMemory, SharedLogins, Site, demo},
    transport::{ConnectError, Connector},
};
use foldhash::HashSet;
use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::AtomicU64},
    time::Duration,
};
use tokio::{
    sync::{Mutex as AsyncMutex, watch},
    time::Instant,
};
use twins::Twins;

/// The least time between two of the user's inquiries to one host.
const INQUIRY_GAP: Duration = Duration::from_millis(250);

/// Connects to the simulated host of that name.
pub type Simulation = Box<dyn Fn(&str, demo::Clock) -> Result<Site, ConnectError> + Send + Sync>;

/// What all hosts share.
pub struct Context {
    pub connector: Connector,
    /// Whose jobs count as "mine", if not the login's.
    pub user: Option<Text>,
    /// The pace that `-i` forces on the job listing.
    pub interval: Option<Duration>,
    /// Stands in for every host: the demo, or a test's.
    pub simulation: Option<Simulation>,
    pub clock: demo::Clock,
    /// How many hosts a dashboard began with.
    pub(super) hosts: usize,
    pub(super) twins: Twins,
    pub(super) logins: SharedLogins,
    /// The names of this run's hosts, in lower case.
    pub(super) names: Mutex<HashSet<String>>,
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
            logins: SharedLogins::default(),
            names: Mutex::default(),
        }
    }

    /// Whether this run has a host of that name.
    pub(super) fn shows(&self, host: &Host) -> bool {
        lock(&self.names).contains(&host.name.to_lowercase())
    }
}

/// Keeps the listings of the queue in order.
#[derive(Default)]
pub(super) struct Listings {
    /// Each is locked for its whole call, so two listings of a kind never overlap.
    pub mine: AsyncMutex<UnreadableJobs>,
    pub everyone: AsyncMutex<UnreadableJobs>,
    /// How many listings have begun.
    pub begun: AtomicU64,
    /// Which of those last gave my jobs.
    pub newest: AtomicU64,
}

/// Where a job had its logs and its directory, while the scheduler still said so.
pub(super) struct PathsSeen {
    pub job: Job,
    /// Empty but for the paths.
    pub paths: Details,
}

pub struct Store {
    pub(super) context: Arc<Context>,
    snapshot: watch::Sender<Arc<Snapshot>>,
    pub(super) listings: Listings,
    tracker: Mutex<Tracker>,
    /// Of the jobs that were opened last, the newest first.
    paths_seen: Mutex<VecDeque<PathsSeen>>,
    details_seen: Mutex<DetailsSeen>,
    way_memory: Mutex<WayMemory>,
    pub(super) inspected: Inspected,
    rota: Mutex<Rota>,
    /// The submissions whose outcome is still unknown. It is locked for the whole of a submission,
    /// so that no job is taken for another's.
    pub(super) searches: AsyncMutex<Vec<Search>>,
    /// When each source was last asked, so that the site's rule on pace outlasts a connection.
    asked: Mutex<Vec<(SourceName, Instant)>>,
    /// When the user's next inquiry may go to the host.
    next_inquiry: AsyncMutex<Instant>,
    /// What the last connection that found a scheduler learnt of the host.
    last_with_scheduler: Mutex<Option<Arc<HostInfo>>>,
    pub(super) scheduler_memory: SchedulerMemory,
    listener: Option<(HostId, Updates)>,
}

impl Store {
    pub fn new(host: Host, context: Arc<Context>, listener: Option<(HostId, Updates)>) -> Self {
        lock(&context.names).insert(host.name.to_lowercase());

        Self {
            context,
            snapshot: watch::Sender::new(Arc::new(Snapshot::new(host))),
            listings: Listings::default(),
            tracker: Mutex::default(),
            paths_seen: Mutex::default(),
            details_seen: Mutex::default(),
            way_memory: Mutex::default(),
            inspected: Inspected::default(),
            rota: Mutex::default(),
            searches: AsyncMutex::default(),
            asked: Mutex::default(),
            next_inquiry: AsyncMutex::new(Instant::now()),
            last_with_scheduler: Mutex::default(),
            scheduler_memory: SchedulerMemory::default(),
            listener,
        }
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshot.borrow().clone()
    }

    pub(super) fn subscribe(&self) -> watch::Receiver<Arc<Snapshot>> {
        self.snapshot.subscribe()
    }

    /// Publishes a new snapshot.
    pub(super) fn change(&self, change: impl FnOnce(&mut Snapshot)) {
        self.snapshot
            .send_modify(|snapshot| change(Arc::make_mut(snapshot)));
        self.tell(Update::Changed);
    }

    /// False for a subcommand.
    pub(super) fn has_listener(&self) -> bool {
        self.listener.is_some()
    }

    pub(super) fn tell(&self, update: Update) {
        if let Some((host, updates)) = &self.listener {
            _ = updates.send((*host, update));
        }
    }

    pub(super) fn notify(&self, notices: Vec<Notice>) {
        for notice in notices {
            self.tell(Update::Notice(notice));
        }
    }

    /// Notes why `lookup` has failed or, with `None`, that it has worked.
    pub(super) fn set_doubt(&self, lookup: Lookup, doubt: Option<String>) {
        if self.snapshot().doubts.get(&lookup) == doubt.as_ref() {
            return;
        }

        self.change(|snapshot| {
            match doubt {
                Some(doubt) => snapshot.doubts.insert(lookup, doubt),
                None => snapshot.doubts.remove(&lookup),
            };
        });
    }

    /// Says whether the host can reach its scheduler. If it cannot, a twin may take over.
    pub(super) fn set_connected(&self, is_connected: bool) {
        self.context.twins.set_connected(self, is_connected);
    }

    pub(super) fn now(&self) -> Time {
        (self.context.clock)()
    }

    pub(super) fn tracker(&self) -> MutexGuard<'_, Tracker> {
        lock(&self.tracker)
    }

    pub(super) fn paths_seen(&self) -> MutexGuard<'_, VecDeque<PathsSeen>> {
        lock(&self.paths_seen)
    }

    pub(super) fn details_seen(&self) -> MutexGuard<'_, DetailsSeen> {
        lock(&self.details_seen)
    }

    pub(super) fn rota(&self) -> MutexGuard<'_, Rota> {
        lock(&self.rota)
    }

    pub(super) fn way_memory(&self) -> MutexGuard<'_, WayMemory> {
        lock(&self.way_memory)
    }

    pub(super) fn last_asked(&self, source: &SourceName) -> Option<Instant> {
        let asked = lock(&self.asked);
        let (_, when) = asked.iter().find(|(name, _)| name == source)?;
        Some(*when)
    }

    pub(super) fn note_asked(&self, source: &SourceName) {
        let mut asked = lock(&self.asked);
        asked.retain(|(name, _)| name != source);
        asked.push((source.clone(), Instant::now()));
    }

    pub(super) fn last_with_scheduler(&self) -> MutexGuard<'_, Option<Arc<HostInfo>>> {
        lock(&self.last_with_scheduler)
    }

    /// Spaces the user's inquiries out. One that is dropped while it waits here costs the host
    /// nothing.
    pub(super) async fn wait_for_inquiry_turn(&self) {
        let mut next = self.next_inquiry.lock().await;
        tokio::time::sleep_until(*next).await;
        *next = Instant::now() + INQUIRY_GAP;
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
