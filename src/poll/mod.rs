//! A task for each host: it connects, polls at the right pace, carries out requests and publishes snapshots.

mod act;
mod gpus;
mod inquiry;
mod link;
mod listing;
mod notice;
pub mod once;
mod pace;
mod session;
mod snapshot;
mod sources;
mod store;
mod tracker;
mod twins;
mod wait;

pub use inquiry::{Answer, Inquiry, JobInfo, LogView};
pub use notice::{Notice, NoticeKind};
pub use pace::{Demand, Need};
pub use session::{Session, Whose};
pub use snapshot::{Link, Lookup, Reading, Snapshot, Storage};
pub use store::{Context, Store};
pub use wait::{Owner, Progress, wait};

use crate::{
    config::Host,
    model::{Action, HostId, Outcome, SelectedJob},
};
use std::sync::Arc;
use tokio::sync::{mpsc, watch};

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
    /// [`Hub::snapshot`] has a newer one. Snapshots do not queue, so a slow screen holds no old ones.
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
    hosts: Vec<(Arc<Store>, mpsc::UnboundedSender<Request>)>,
    demand: watch::Sender<Demand>,
    tasks: tokio::task::JoinSet<()>,
}

impl Hub {
    pub fn start(hosts: &[Host], context: Context, demand: Demand, updates: &Updates) -> Self {
        let (context, demand, mut tasks) = (
            Arc::new(Context {
                hosts: hosts.len(),
                ..context
            }),
            watch::Sender::new(demand),
            tokio::task::JoinSet::new(),
        );
        let start = |(number, host): (HostId, &Host)| {
            let store = Arc::new(Store::new(
                host.clone(),
                context.clone(),
                Some((number, updates.clone())),
            ));
            let (requests, inbox) = mpsc::unbounded_channel();
            tasks.spawn(link::serve(store.clone(), inbox, demand.subscribe()));
            (store, requests)
        };
        Self {
            hosts: HostId::each(hosts).map(start).collect(),
            demand,
            tasks,
        }
    }

    pub fn snapshot(&self, host: HostId) -> Arc<Snapshot> {
        self.hosts[host].0.snapshot()
    }

    pub fn send(&self, host: HostId, request: Request) {
        _ = self.hosts[host].1.send(request);
    }

    pub fn set_demand(&self, demand: Demand) {
        self.demand
            .send_if_modified(|current| std::mem::replace(current, demand) != demand);
    }

    /// Ends if a host's task does, which only a panic makes it do.
    pub async fn broken(&mut self) {
        self.tasks.join_next().await;
    }
}

#[cfg(test)]
mod tests;
