//! One job that a subcommand is about, kept up to date for as long as it lives.

mod find;

pub use find::NotFound;
pub(super) use find::again;

use super::{
    Link, Owner, Session, Whose,
    once::Visit,
    pace::{UNATTENDED_PACE, seconds},
    session::CurrentSession,
    wait,
};
use crate::{
    model::{Job, JobState, Target},
    source,
};
use std::{sync::Arc, time::Duration};
use tokio::{
    sync::{Mutex, watch},
    time::Instant,
};

/// The least time from one connection to the next, so that a host that drops each at once is not
/// hammered.
const RECONNECT_GAP: Duration = seconds(5);

/// One job, or one task of an array, and the connection to its host. Both change only while
/// [`Self::until_over`] is awaited.
pub struct WatchedJob {
    visit: Mutex<Visit>,
    /// Whose listing has it.
    whose: Whose,
    job: watch::Sender<Arc<Job>>,
    session: watch::Sender<Option<Arc<Session>>>,
}

impl WatchedJob {
    /// Looks in the queue of the host of `visit`, and then among the finished jobs.
    pub async fn find(visit: Visit, target: &Target, owner: Owner) -> Result<Self, NotFound> {
        let (_, session) = watch::channel(visit.first_session());
        let connected = CurrentSession(session).get();

        let connected = connected.map_err(NotFound::NoQueue)?;
        let (job, whose) = find::one_job(&connected, target, owner).await?;
        Ok(Self::of(visit, job, whose))
    }

    pub(super) fn of(visit: Visit, job: Arc<Job>, whose: Whose) -> Self {
        Self {
            session: watch::Sender::new(visit.first_session()),
            visit: Mutex::new(visit),
            whose,
            job: watch::Sender::new(job),
        }
    }

    /// As it was last seen. It may be in any state, and another user's.
    pub fn job(&self) -> Arc<Job> {
        self.job.borrow().clone()
    }

    /// Is told whenever [`Self::job`] changes.
    pub fn changes(&self) -> watch::Receiver<Arc<Job>> {
        self.job.subscribe()
    }

    /// Fails while the link is down.
    pub fn session(&self) -> source::Result<Arc<Session>> {
        self.current_session().get()
    }

    pub fn current_session(&self) -> CurrentSession {
        CurrentSession(self.session.subscribe())
    }

    /// Polls the job, and connects again when the link is lost. `report` is told of each round, with
    /// the trouble if it failed. The error is why the host can be tried no more.
    pub async fn until_over(
        &self,
        mut report: impl FnMut(Option<&str>),
    ) -> Result<Arc<Job>, String> {
        let mut visit = self.visit.lock().await;
        let first_round = Instant::now();
        let mut took = Duration::ZERO;

        while !self.job().is_over() {
            let pause = self.pause(&visit, first_round.elapsed());
            self.rest(pause.max(took)).await;
            self.reconnect(&mut visit).await?;

            let began = Instant::now();
            let trouble = self.poll().await.err().map(|error| error.to_string());
            took = began.elapsed();
            report(trouble.as_deref());
        }
        Ok(self.job())
    }

    /// For a job that is over: connects again whenever the link is lost, and polls nothing. It ends
    /// only with why the host can be tried no more.
    pub async fn stay_connected(&self) -> String {
        let mut visit = self.visit.lock().await;

        loop {
            self.rest(UNATTENDED_PACE).await;
            if let Err(why) = self.reconnect(&mut visit).await {
                return why;
            }
        }
    }

    /// It does nothing while the link is up.
    async fn reconnect(&self, visit: &mut Visit) -> Result<(), String> {
        visit.connect(None).await;
        self.publish_session(visit.first_session());

        match visit.snapshots().pop().map(|host| host.link.clone()) {
            Some(Link::Stopped(why)) => Err(why),
            _ => Ok(()),
        }
    }

    /// As that of `wait`, but it grows less: something goes on until the end is noticed.
    fn pause(&self, visit: &Visit, watched: Duration) -> Duration {
        let backoff = (watched / wait::BACKOFF_DIVISOR).min(UNATTENDED_PACE);
        let is_cut_off = self.session.borrow().is_none();

        match visit.snapshots().pop() {
            Some(host) => wait::pace(visit, &host, Some(self.whose), is_cut_off, backoff),
            None => UNATTENDED_PACE,
        }
    }

    /// Sleeps for `pause`, or less if the link is lost meanwhile.
    async fn rest(&self, pause: Duration) {
        let Ok(session) = self.session() else {
            return tokio::time::sleep(pause).await;
        };

        let closed = session.site.machine.closed();
        if tokio::time::timeout(pause, closed).await.is_ok() {
            self.publish_session(None);

            let lasted = session.store.now().saturating_sub(session.began);
            let lasted = seconds(lasted.try_into().unwrap_or_default());
            tokio::time::sleep(RECONNECT_GAP.saturating_sub(lasted)).await;
        }
    }

    fn publish_session(&self, session: Option<Arc<Session>>) {
        self.session.send_if_modified(|current| {
            let is_new = current.as_ref().map(Arc::as_ptr) != session.as_ref().map(Arc::as_ptr);
            *current = session;
            is_new
        });
    }

    async fn poll(&self) -> source::Result<()> {
        let listing = self.session()?.read_jobs(self.whose).await?;

        let before = self.job();
        let now = find::again(&before, &listing).unwrap_or_else(|| departed(&before));
        if now != before {
            self.job.send_replace(now);
        }
        Ok(())
    }
}

/// `job`, once it has left the queue without saying how it ended.
fn departed(job: &Job) -> Arc<Job> {
    Arc::new(Job {
        state: JobState::Unknown,
        vanished: true,
        ..job.clone()
    })
}
