//! One reading of some hosts, for the subcommands.

use super::{Context, Link, Session, Snapshot, Store, Whose};
use crate::{config::Host, model::GpuStatus, transport::ConnectError};
use futures_util::future::join_all;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Topic {
    Jobs(Whose),
    Nodes,
    Gpus,
    /// Only what decides whether a GPU is free.
    FreeGpus,
    Quotas,
    Queues,
    /// Of so many seconds.
    History(u64, Whose),
}

/// Some hosts, connected as far as they can be.
pub struct Visit {
    hosts: Vec<(Arc<Store>, Option<Session>)>,
}

impl Visit {
    pub async fn open(hosts: &[Host], context: Context) -> Self {
        let context = Arc::new(context);
        let mut visit = Self {
            hosts: hosts
                .iter()
                .map(|host| {
                    (
                        Arc::new(Store::new(host.clone(), context.clone(), None)),
                        None,
                    )
                })
                .collect(),
        };
        visit.connect(Some(Instant::now())).await;
        visit
    }

    /// Connects the hosts that are not connected and have not refused.
    pub async fn connect(&mut self, asked: Option<Instant>) {
        join_all(
            self.hosts
                .iter_mut()
                .map(|(store, session)| reconnect(store, session, asked)),
        )
        .await;
        self.find_twins().await;
    }

    /// In the order of the hosts, so that the first one named shows the cluster.
    async fn find_twins(&self) {
        let kind = |session: &Session| {
            Some((
                session.site.about.scheduler.as_ref()?.kind,
                session.site.about.user.clone(),
            ))
        };
        let may_have_twin = |session: &&Session| {
            let alike = self
                .sessions()
                .filter(|other| kind(other).is_some() && kind(other) == kind(session));
            alike.count() > 1 && session.store.context.twins.needs_identity(&session.store)
        };

        let sessions: Vec<_> = self.sessions().filter(may_have_twin).collect();
        let identities = join_all(sessions.iter().map(|session| session.read_identity())).await;
        for (session, identity) in sessions.into_iter().zip(identities) {
            session.record_identity(identity);
        }
    }

    pub fn sessions(&self) -> impl Iterator<Item = &Session> {
        self.hosts
            .iter()
            .filter_map(|(_, session)| session.as_ref())
    }

    pub fn snapshots(&self) -> Vec<Arc<Snapshot>> {
        self.hosts
            .iter()
            .map(|(store, _)| store.snapshot())
            .collect()
    }

    pub async fn read(&self, topic: Topic) -> Vec<Arc<Snapshot>> {
        join_all(self.sessions().map(|session| read(session, topic))).await;
        self.snapshots()
    }
}

async fn reconnect(store: &Arc<Store>, session: &mut Option<Session>, asked: Option<Instant>) {
    let is_lost = |session: &Session| {
        futures_util::FutureExt::now_or_never(session.site.machine.closed()).is_some()
    };
    let result = match session.as_ref().filter(|session| !is_lost(session)) {
        Some(open) if open.site.about.scheduler_fault.is_some() => store.probe_again(open).await,
        None if !matches!(store.snapshot().link, Link::Stopped(_)) => store.connect(asked).await,
        _ => return,
    };

    let link = match result {
        Ok(connected) => return *session = Some(connected),
        Err(ConnectError::Refused(why)) => Link::Stopped(why),
        Err(ConnectError::Unreachable(why)) => Link::Retrying(why),
    };
    *session = None;
    store.change(|snapshot| snapshot.link = link);
    store.context.twins.set_connected(store, false);
}

pub async fn read(session: &Session, topic: Topic) {
    let snapshot = session.store.snapshot();
    let scheduled = snapshot.scheduler().is_some();
    let cluster = async |whose| {
        drop(tokio::join!(
            session.read_jobs(whose),
            session.read_nodes(),
            session.read_queues()
        ))
    };
    match topic {
        Topic::Quotas if snapshot.same_as.is_none() || snapshot.host.quotas.is_some() => drop(
            join_all(
                session
                    .find_paths()
                    .await
                    .iter()
                    .map(|path| session.read_quota(path)),
            )
            .await,
        ),
        Topic::Gpus | Topic::FreeGpus => {
            if scheduled {
                cluster(if topic == Topic::Gpus {
                    Whose::Everyone
                } else {
                    Whose::Mine
                })
                .await;
            }
            measure(session, topic == Topic::Gpus, scheduled).await;
        }
        _ if !scheduled => {}
        Topic::Jobs(whose) => drop(session.read_jobs(whose).await),
        Topic::Nodes => session.read_nodes().await,
        Topic::Queues => cluster(Whose::Everyone).await,
        Topic::History(seconds, whose) => {
            _ = session.read_jobs(whose).await;
            session.read_history(seconds, whose).await;
        }
        Topic::Quotas => {}
    }
}

/// Idle takes three quiet readings, so if it is `thorough` it takes two more where a held card is quiet.
pub async fn measure(session: &Session, thorough: bool, scheduled: bool) {
    let visits = if thorough && scheduled {
        session.visits(true)
    } else {
        Vec::new()
    };
    let entered = join_all(
        visits
            .iter()
            .map(async |visit| Some((Some(&visit.0), session.enter(visit).await?))),
    )
    .await;
    let own = session
        .site
        .about
        .may_have_gpus
        .then(|| (None, session.site.machine.gpu_reader()));
    let mut readers: Vec<_> = entered.into_iter().flatten().chain(own).collect();
    for round in 0..3 {
        tokio::time::sleep(Duration::from_millis(if round > 0 { 700 } else { 0 })).await;
        let mut answers = join_all(
            readers
                .iter_mut()
                .map(|(node, reader)| session.read_cards(reader.as_mut(), *node)),
        )
        .await
        .into_iter();
        readers.retain(|_| answers.next() == Some(Ok(true)));
        let undecided = session
            .store
            .snapshot()
            .inventory
            .with_readings()
            .any(|gpu| gpu.status == GpuStatus::Allocated && gpu.load().is_some());
        if !thorough || !undecided || readers.is_empty() {
            break;
        }
    }
    if thorough && scheduled {
        session.read_placements().await;
    }
}
