//! All that is known of one host at one moment. The screen and the reports both read this.

mod reading;
mod request_line;
mod sources;
mod storage;

pub use reading::Reading;
pub use sources::SourceName;
pub use storage::{PastReading, PastUse, Storage};

use super::Watchlist;
use crate::{
    config::{Connect, Host},
    model::{
        Action, ArrayProgress, Causes, Forward, Inventory, Job, Jobs, Limits, Node, Nodes,
        Placement, QueueLoad, Queues, Recent, Servers, Telemetry, Text, Time, text,
    },
    source::{self, HostInfo, SchedulerInfo},
};
use foldhash::HashMap;
use std::{collections::BTreeMap, sync::Arc, time::Duration};

#[derive(Debug, Clone, PartialEq)]
pub enum Link {
    /// Not touched until the user asks. An on-demand host that did not answer says why.
    Resting(Option<String>),
    Connecting,
    Up,
    /// It will be tried again.
    Retrying(String),
    /// It waits to be asked, as another try could lock the account.
    Stopped(String),
}

/// A lookup that belongs to no one source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lookup {
    /// Which devices a job holds.
    Placements,
    /// Which cluster this is.
    Identity,
    /// Which of my jobs came and went between two listings.
    Departures,
    /// Where my jobs write their logs.
    LogPaths,
    /// Which of my jobs failed in the last day.
    LastDay,
    /// Why my jobs failed.
    Causes,
}

impl Lookup {
    /// Whether it tells only of jobs that have failed.
    pub fn is_about_failures(self) -> bool {
        matches!(self, Self::LastDay | Self::Causes)
    }
}

/// What a job costs in credits, by the configured rates.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cost {
    pub so_far: f64,
    /// `None` if it is over, or has no time limit.
    pub at_limit: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Snapshot {
    pub host: Arc<Host>,
    pub link: Link,
    pub about: Option<Arc<HostInfo>>,
    /// The user whose jobs count as "mine".
    pub user: Text,
    /// The host that already shows this cluster for this user.
    pub same_as: Option<String>,
    /// How many seconds the host's clock is ahead of ours.
    pub skew: i64,
    pub round_trip: Option<Duration>,

    pub mine: Reading<Jobs>,
    /// My jobs that the scheduler still lists, and that ended too long ago to be among `mine`.
    pub expired: Jobs,
    pub everyone: Reading<Jobs>,
    pub history: Reading<Jobs>,
    /// Of all the jobs that it has listed so far.
    pub servers: Servers,
    /// Why the history is only what hpctop and the queue remember.
    pub no_accounting: Option<String>,
    /// My arrays' progress, and my failures of the last day.
    pub recent: Arc<Recent>,
    /// What the error logs of my failed jobs say.
    pub causes: Arc<Causes>,
    /// The CPUs and memory that my running jobs use.
    pub usage: Arc<Watchlist>,
    pub nodes: Reading<Nodes>,
    pub queues: Reading<Arc<Queues>>,
    /// One for each queue.
    pub loads: Arc<Vec<QueueLoad>>,
    /// The other clusters that its login reaches.
    pub clusters: Reading<Vec<Text>>,

    /// Of the host's own GPUs.
    pub telemetry: Reading<Vec<Arc<Telemetry>>>,
    /// By compute node.
    pub node_telemetry: BTreeMap<Text, Reading<Vec<Arc<Telemetry>>>>,
    /// The devices that jobs hold, by job id, where the listing does not say.
    pub placements: Arc<HashMap<Text, Vec<Placement>>>,
    pub inventory: Arc<Inventory>,

    /// `None` until the paths are known.
    pub storage: Option<Arc<Vec<Storage>>>,
    /// Why the usual paths could not be searched for, which leaves only the home directory.
    pub search_failure: Option<String>,

    /// In the order in which they were started.
    pub forwards: Vec<Forward>,

    /// The lookups that have failed, with what that leaves unknown.
    pub doubts: BTreeMap<Lookup, String>,
}

impl Snapshot {
    pub fn new(host: Host) -> Self {
        let link = if host.connect == Connect::OnDemand {
            Link::Resting(None)
        } else {
            Link::Connecting
        };

        Self {
            link,
            host: Arc::new(host),
            about: None,
            user: Text::default(),
            same_as: None,
            skew: 0,
            round_trip: None,
            mine: Reading::default(),
            expired: Jobs::default(),
            everyone: Reading::default(),
            history: Reading::default(),
            servers: Servers::default(),
            no_accounting: None,
            recent: Arc::default(),
            causes: Arc::default(),
            usage: Arc::default(),
            nodes: Reading::default(),
            queues: Reading::default(),
            loads: Arc::default(),
            clusters: Reading::default(),
            telemetry: Reading::default(),
            node_telemetry: BTreeMap::new(),
            placements: Arc::default(),
            inventory: Arc::default(),
            storage: None,
            search_failure: None,
            forwards: Vec::new(),
            doubts: BTreeMap::new(),
        }
    }

    pub fn name(&self) -> &str {
        &self.host.name
    }

    /// The user that hpctop is logged in as, whom `--user` does not change.
    pub fn login(&self) -> &str {
        self.about.as_ref().map_or(&self.user, |about| &about.user)
    }

    /// An id of this host, for a list that is short of room. Copying and actions use the whole id.
    pub fn short_id<'id>(&self, id: &'id str) -> &'id str {
        self.servers.short_id(id)
    }

    /// `None` too while another host shows the same cluster.
    pub fn scheduler(&self) -> Option<&SchedulerInfo> {
        if self.same_as.is_some() {
            return None;
        }
        self.about.as_ref()?.scheduler.as_ref()
    }

    /// Why its scheduler's tools could not be identified.
    pub fn scheduler_fault(&self) -> Option<&source::Error> {
        self.about.as_ref()?.scheduler_fault.as_ref()
    }

    /// False once it is known to have no jobs and nodes of its own to show.
    pub fn may_be_scheduled(&self) -> bool {
        let may_recover = self.scheduler_fault().is_some() && self.same_as.is_none();
        self.about.is_none() || self.scheduler().is_some() || may_recover
    }

    /// Our `now` by the host's clock, in which all its jobs' times are.
    pub fn clock(&self, now: Time) -> Time {
        now.saturating_add(self.skew)
    }

    /// Whether what `reading` holds may have changed unseen.
    pub fn is_old(&self, reading: &Reading<()>, now: Time) -> bool {
        self.link != Link::Up || reading.is_stale(now)
    }

    /// What the queues' figures rest on, as far as it has been read.
    pub fn queue_sources(&self) -> impl Iterator<Item = Reading<()>> {
        let readings = [
            self.queues.status(),
            self.nodes.status(),
            self.mine.status(),
            self.everyone.status(),
        ];
        readings
            .into_iter()
            .filter(|reading| reading.value.is_some())
    }

    pub fn are_gpus_old(&self, now: Time) -> bool {
        let reading = if self.may_be_scheduled() {
            self.nodes.status()
        } else {
            self.telemetry.status()
        };
        self.is_old(&reading, now) || self.scheduler_fault().is_some()
    }

    pub fn jobs(&self, everyone: bool) -> &Reading<Jobs> {
        if everyone { &self.everyone } else { &self.mine }
    }

    /// Whether everyone's jobs are known to be only the user's own. It is learnt with the queues.
    pub fn hides_jobs(&self) -> bool {
        let queues = self.queues.value.as_ref();
        queues.is_some_and(|queues| queues.hides_jobs)
    }

    /// Whether listing everyone's jobs is too much work for its scheduler to be done unasked. The
    /// nodes tell before any listing has.
    pub fn is_large_cluster(&self) -> bool {
        const MOST_JOBS: usize = 5000;
        const MOST_NODES: usize = 500;

        let jobs = self.everyone.value.as_ref().map_or(0, |jobs| jobs.len());
        let nodes = self.nodes.value.as_ref().map_or(0, |nodes| nodes.len());
        jobs > MOST_JOBS || nodes > MOST_NODES
    }

    /// It walks all nodes.
    pub fn limits(&self) -> Limits {
        let nodes = self.nodes.value.as_deref().map_or(&[][..], Vec::as_slice);

        Limits::new(self.queues.value.as_deref(), nodes)
    }

    /// Why a request that passes [`Self::limits`] may still never start.
    pub fn doubt_about_limits(&self) -> Option<String> {
        let error = self.queues.error.as_ref().or(self.nodes.error.as_ref())?;

        Some(format!("the queue's limits may not be checked: {error}"))
    }

    /// Mine, which are fresher, then the other users'.
    pub fn known_jobs(&self) -> impl Iterator<Item = &Arc<Job>> {
        let mine = self.mine.value.iter().flat_map(|jobs| jobs.iter());
        let everyone = self.everyone.value.iter().flat_map(|jobs| jobs.iter());

        mine.chain(everyone.filter(|job| job.user != self.user))
    }

    /// The entries that `action` is looked up among.
    pub fn jobs_for(&self, action: Action) -> impl Iterator<Item = &Arc<Job>> {
        let expired = action.is_for_ended_jobs().then(|| self.expired.iter());
        self.known_jobs().chain(expired.into_iter().flatten())
    }

    /// Why `job` failed, in a few words. `None` if no more is known than its exit status.
    pub fn cause_of<'a>(&'a self, job: &'a Job) -> Option<&'a str> {
        self.causes.of(job)
    }

    /// The array of which `job` is a part, if it is mine, and is listed or failed in the last day.
    pub fn array_of(&self, job: &Job) -> Option<&ArrayProgress> {
        if job.user != self.user {
            return None;
        }
        self.recent.array_of(job)
    }

    /// Whether the inspector reads the log of `job`. It opens no file of another user's unasked.
    pub fn has_log_to_inspect(&self, job: &Job) -> bool {
        let has_run = job.state.is_started() || (job.is_over() && job.started.is_some());

        has_run && job.user == self.user
    }

    /// The name that each other cluster of its login has as a host.
    pub fn other_cluster_hosts(&self) -> Vec<String> {
        let clusters = self.clusters.value.iter().flatten();
        clusters
            .map(|cluster| self.host.on_cluster(cluster).name)
            .collect()
    }

    pub fn paths(&self) -> &[Storage] {
        self.storage.as_deref().map_or(&[], Vec::as_slice)
    }

    /// A count of free CPUs or GPUs, marked if the site has rules that could lower it.
    pub fn free_count(&self, count: u32) -> String {
        let has_caveat = self
            .scheduler()
            .is_some_and(|info| info.capabilities.free_count_caveat.is_some());

        if count > 0 && has_caveat {
            format!("≤{count}")
        } else {
            count.to_string()
        }
    }

    /// A binary search, as nodes are kept in their natural order.
    pub fn node(&self, name: &str) -> Option<&Arc<Node>> {
        let nodes = self.nodes.value.as_ref()?;
        let key = text::natural_key(name);

        let start = nodes.partition_point(|node| text::natural_key(&node.name) < key);
        nodes[start..]
            .iter()
            .take_while(|node| text::natural_key(&node.name) == key)
            .find(|node| node.name == name)
    }

    /// `None` if the host has no rates.
    pub fn cost(&self, job: &Job, now: Time) -> Option<Cost> {
        let rates = self.host.rates.as_ref()?;

        // Finding the job's first node is slow, and needed only if rates hang on features.
        let node = if rates.features.is_empty() {
            None
        } else {
            job.node_names().first().and_then(|name| self.node(name))
        };
        let features = node.map_or(&job.features[..], |node| &node.features);

        let hourly = rates.hourly(job, features);
        let cost = |seconds: u64| hourly * seconds as f64 / 3600.0;

        let so_far = cost(job.elapsed(self.clock(now)).unwrap_or(0));
        let at_limit = if job.is_over() {
            None
        } else {
            job.time_limit.map(cost)
        };
        Some(Cost { so_far, at_limit })
    }
}
