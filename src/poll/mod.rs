//! A task for each host: it connects, polls at the right pace, carries out requests and publishes
//! snapshots.

mod act;
mod gpus;
mod history;
mod identity;
mod inquiry;
mod inventory;
mod link;
mod listing;
mod notice;
pub mod once;
mod pace;
mod placements;
mod quotas;
mod requests;
mod session;
mod snapshot;
mod sources;
mod store;
mod tracker;
mod unreadable;
mod wait;

pub use inquiry::{Answer, Inquiry, JobInfo, LogView};
pub use notice::{Notice, NoticeKind};
pub use pace::{Demand, Need};
pub use session::Session;
pub use snapshot::{Link, Lookup, Reading, Snapshot, SourceName, Storage};
pub use store::{Context, Store};
pub use wait::{Owner, Progress, Verdict, wait};

use crate::{
    config::Host,
    model::{Action, HostId, Outcome, SelectedJob},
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
    Ask(Ticket, Inquiry),
    /// Nobody wants that answer any more.
    Drop(Ticket),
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
}

/// Each update comes with its host.
pub type Updates = mpsc::UnboundedSender<(HostId, Update)>;

/// The hosts of a dashboard. Dropping it ends their tasks.
pub struct Hub {
    hosts: Vec<HostHandle>,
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
            demand: watch::Sender::new(demand),
            tasks: JoinSet::new(),
        };

        for (id, host) in HostId::each(hosts) {
            let listener = Some((id, updates.clone()));
            let store = Arc::new(Store::new(host.clone(), context.clone(), listener));
            let (requests, inbox) = mpsc::unbounded_channel();

            let task = requests::serve(store.clone(), inbox, hub.demand.subscribe());
            hub.tasks.spawn(task);
            hub.hosts.push(HostHandle { store, requests });
        }
        hub
    }

    pub fn snapshot(&self, host: HostId) -> Arc<Snapshot> {
        self.hosts[host].store.snapshot()
    }

    pub fn send(&self, host: HostId, request: Request) {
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
