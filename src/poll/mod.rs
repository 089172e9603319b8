//! A task for each host: it connects, polls at the right pace, carries out requests and publishes
//! snapshots.

mod act;
mod causes;
mod checks;
mod clusters;
mod forward;
mod gpus;
mod history;
mod identity;
mod inquiry;
mod inventory;
mod launch;
mod link;
mod listing;
mod measure;
mod modify;
mod notice;
pub mod once;
mod pace;
mod placements;
mod places;
mod quotas;
mod recent;
mod requests;
mod rerun;
mod session;
mod snapshot;
mod sources;
mod store;
mod tracker;
mod unreadable;
mod usage;
mod wait;
mod watched;
mod ways;

pub use forward::{ForwardEnd, keep_forward};
pub use inquiry::{
    Answer, CommandEnd, CommandJob, CommandOutput, DatedDetails, Inquiry, Inspection, Invocation,
    JobInfo, LogChoice, LogPiece, LogStream, LogView, QueuePlace, WholeLog,
};
pub use launch::{Launch, LaunchError, Start};
pub use measure::Measurement;
pub use notice::{Notice, NoticeKind};
pub use pace::{Demand, Need};
pub use places::Purpose;
pub use rerun::{FoundRerun, resubmit};
pub use session::{CurrentSession, Session};
pub use snapshot::{Link, Lookup, PastUse, Reading, Snapshot, SourceName, Storage};
pub use store::{Context, Store};
pub use usage::{UsageWarning, WarningKind, Watched, Watchlist};
pub use wait::{Owner, Progress, Verdict, wait};
pub use watched::{NotFound, WatchedJob};

use crate::{
    config::{Connect, Host},
    model::{
        Action, ForwardKey, ForwardRequest, HostId, Job, Modification, Outcome, Repointing,
        Resubmission, SelectedJob,
    },
};
use std::sync::Arc;
use tokio::{
    sync::{mpsc, watch},
    task::JoinSet,
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Whose {
    Mine,
    Everyone,
}

impl Whose {
    /// The user to whom a query is narrowed, if any.
    fn only_user(self, me: &str) -> Option<&str> {
        match self {
            Self::Mine => Some(me),
            Self::Everyone => None,
        }
    }
}

/// Ties an answer to its request.
pub type Ticket = u64;

#[derive(Debug, Clone, PartialEq)]
pub enum Request {
    Refresh,
    Connect,
    Disconnect,
    Act(Ticket, Action, Vec<SelectedJob>),
    /// It is answered as an inquiry is, but cannot be dropped.
    Submit(Ticket, Box<Resubmission>),
    /// Likewise. The job is the old one, for which they wait now.
    Repoint(Ticket, Arc<Job>, Vec<Repointing>),
    /// It is answered with [`Answer::Modified`].
    Modify(Ticket, Vec<Modification>),
    Ask(Ticket, Inquiry),
    /// Nobody wants that answer any more.
    Drop(Ticket),
    /// Starts a forward, or tries a failed one again.
    Forward(Box<ForwardRequest>),
    StopForward(ForwardKey),
    /// Takes a forward off the list if it has failed.
    DismissForward(ForwardKey),
}

#[derive(Debug)]
pub enum Update {
    /// [`Hub::snapshot`] has a newer one. Snapshots do not queue, so a slow screen holds no old
    /// ones.
    Changed,
    /// How many more of an action's commands have been sent.
    Sent(Ticket, usize),
    Outcomes(Ticket, Vec<(SelectedJob, Outcome)>),
    Answer(Ticket, Answer),
    Notice(Notice),
    /// Why a forward has ended unasked. It is only for the screen, as its job has its own notice.
    ForwardEnded(String),
    /// Another cluster behind this host's login should be shown too.
    Companion(Box<Host>),
}

/// Each update comes with its host.
pub type Updates = mpsc::UnboundedSender<(HostId, Update)>;

/// The hosts of a dashboard. Dropping it ends their tasks.
pub struct Hub {
    hosts: Vec<HostHandle>,
    context: Arc<Context>,
    updates: Updates,
    demand: watch::Sender<Demand>,
    tasks: JoinSet<()>,
}

struct HostHandle {
    store: Arc<Store>,
    requests: mpsc::UnboundedSender<Request>,
}

impl Hub {
    pub fn start(hosts: &[Host], context: Context, demand: Demand, updates: &Updates) -> Self {
        let context = Arc::new(Context {
            hosts: hosts.len(),
            ..context
        });
        let mut hub = Self {
            hosts: Vec::new(),
            context,
            updates: updates.clone(),
            demand: watch::Sender::new(demand),
            tasks: JoinSet::new(),
        };

        for host in hosts {
            hub.start_host(host.clone());
        }
        hub
    }

    /// Adds the host of an [`Update::Companion`], unless it is there already. It gets the next id.
    pub fn add_companion(&mut self, host: Host) -> Option<Arc<Snapshot>> {
        if self.context.shows(&host) {
            return None;
        }

        // Its login is up, so even an on-demand one costs nothing to connect.
        let is_on_demand = host.connect == Connect::OnDemand;
        let id = self.start_host(host);
        if is_on_demand {
            self.send(id, Request::Connect);
        }
        Some(self.snapshot(id))
    }

    fn start_host(&mut self, host: Host) -> HostId {
        let id = HostId::at(self.hosts.len());
        let listener = Some((id, self.updates.clone()));
        let store = Arc::new(Store::new(host, self.context.clone(), listener));
        let (requests, inbox) = mpsc::unbounded_channel();

        let task = requests::serve(store.clone(), inbox, self.demand.subscribe());
        self.tasks.spawn(task);
        self.hosts.push(HostHandle { store, requests });
        id
    }

    pub fn snapshot(&self, host: HostId) -> Arc<Snapshot> {
        self.hosts[host].store.snapshot()
    }

    /// A request to connect or disconnect also goes to the clusters that share the host's login.
    pub fn send(&self, host: HostId, request: Request) {
        if matches!(request, Request::Connect | Request::Disconnect) {
            let login = self.snapshot(host).host.clone();
            let shares_it = |other: &&HostHandle| other.store.snapshot().host.is_cluster_of(&login);

            for cluster in self.hosts.iter().filter(shares_it) {
                _ = cluster.requests.send(request.clone());
            }
        }

        _ = self.hosts[host].requests.send(request);
    }

    pub fn set_demand(&self, demand: Demand) {
        self.demand.send_if_modified(|current| {
            let has_changed = *current != demand;
            *current = demand;
            has_changed
        });
    }

    /// Ends if a host's task does, which only a panic makes it do.
    pub async fn broken(&mut self) {
        self.tasks.join_next().await;
    }
}

#[cfg(test)]
mod tests;
