//! Keeps a host connected, as far as that is safe, and polls it meanwhile.

use super::{
    Demand, Link, Notice, NoticeKind, Session, Store, Update,
    pace::seconds,
    sources::{self, Poller},
};
use crate::{config::Connect, transport::ConnectError};
use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::watch;

const SHORTEST_DELAY: Duration = seconds(1);
const LONGEST_DELAY: Duration = seconds(30);

/// Only a connection that lasts this long resets the delay, so that a host that drops every
/// connection at once is not hammered.
const STABLE_AFTER: Duration = seconds(30);

/// Ends, with the state to show, when only the user may start another attempt.
pub async fn stay_connected(
    store: &Arc<Store>,
    current: &watch::Sender<Option<Arc<Session>>>,
    demand: &watch::Receiver<Demand>,
    mut refreshes: watch::Receiver<()>,
) -> Link {
    let mut backoff = Backoff::new();
    let mut asked = Some(Instant::now());
    let mut was_connected = false;
    store.change(|snapshot| snapshot.link = Link::Connecting);

    loop {
        let attempt = store.connect(asked).await;
        // Only the first attempt may prompt: a later dialog would take keys that were meant for
        // something else.
        asked = None;

        // A link that comes back at the first attempt is no news.
        if was_connected && let Err(error) = &attempt {
            tell_of_loss(store, &error.to_string());
        }
        was_connected = attempt.is_ok();

        let why = match attempt {
            Err(ConnectError::Refused(why) | ConnectError::Unexplained(why)) => {
                return Link::Stopped(why);
            }
            Err(ConnectError::Unreachable(why)) => why,
            Ok(session) => {
                let since = Instant::now();
                let poller = Poller {
                    session: Arc::new(session),
                    demand: demand.clone(),
                    refreshes: refreshes.clone(),
                };
                poll_until_lost(poller, current).await;

                if since.elapsed() > STABLE_AFTER {
                    backoff = Backoff::new();
                }
                "the connection was lost".to_owned()
            }
        };

        // Any login keeps an on-demand host awake, so it is not tried again.
        if store.snapshot().host.connect == Connect::OnDemand {
            if was_connected {
                tell_of_loss(store, &why);
            }
            return Link::Resting(Some(why));
        }

        store.change(|snapshot| snapshot.link = Link::Retrying(why));
        backoff.wait(&mut refreshes).await;
    }
}

fn tell_of_loss(store: &Store, why: &str) {
    store.tell(Update::Notice(Notice {
        kind: NoticeKind::Disconnected,
        job: None,
        message: format!("disconnected, so no notices come from it: {why}"),
    }));
}

async fn poll_until_lost(mut poller: Poller, current: &watch::Sender<Option<Arc<Session>>>) {
    loop {
        current.send_replace(Some(poller.session.clone()));

        let recovered = tokio::select! {
            biased;
            () = poller.session.site.machine.closed() => break,
            () = sources::poll_host(&poller) => break,
            session = recover_scheduler(&poller) => session,
        };
        poller.session = Arc::new(recovered);
    }

    current.send_replace(None);
    poller.session.store.set_connected(false);
}

/// Gives a session in which the scheduler answers, if it does not in this one. Otherwise it never
/// ends. GPUs and quotas are polled meanwhile.
async fn recover_scheduler(poller: &Poller) -> Session {
    let has_fault = |session: &Session| session.site.about.scheduler_fault.is_some();

    let session = &poller.session;
    if !has_fault(session) {
        return std::future::pending().await;
    }

    let mut refreshes = poller.refreshes.clone();
    let mut backoff = Backoff::new();
    loop {
        backoff.wait(&mut refreshes).await;

        if let Ok(probed) = session.store.probe_again(session).await
            && !has_fault(&probed)
        {
            return probed;
        }
    }
}

/// Ever longer delays between attempts.
struct Backoff(ExponentialBackoff);

impl Backoff {
    fn new() -> Self {
        let delays = ExponentialBuilder::new()
            .with_min_delay(SHORTEST_DELAY)
            .with_max_delay(LONGEST_DELAY)
            .with_jitter()
            .without_max_times()
            .build();
        Self(delays)
    }

    /// Waits out the next delay, unless the user asks for a refresh first.
    async fn wait(&mut self, refreshes: &mut watch::Receiver<()>) {
        let delay = self.0.next().unwrap_or(LONGEST_DELAY);

        refreshes.mark_unchanged();
        _ = tokio::time::timeout(delay, refreshes.changed()).await;
    }
}
