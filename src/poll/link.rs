//! A host's task: keeps it connected as far as that is safe, and hands out the user's requests.

use super::{
    Demand, Link, Notice, NoticeKind, Request, Session, Store, Ticket, Update, inquiry,
    pace::seconds, sources::Sources,
};
use crate::{config::Connect, model::Outcome, transport::ConnectError};
use backon::{BackoffBuilder, ExponentialBuilder};
use foldhash::HashMap;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::{
    sync::{mpsc, watch},
    task::{AbortHandle, JoinSet},
};

/// The connection of the moment, if there is one.
pub type Current = watch::Receiver<Option<Arc<Session>>>;

pub async fn serve(
    store: Arc<Store>,
    mut inbox: mpsc::UnboundedReceiver<Request>,
    demand: watch::Receiver<Demand>,
) {
    let (refresh, current) = (
        watch::Sender::new(()),
        watch::Sender::new(None::<Arc<Session>>),
    );
    let connection = || {
        Box::pin(stay_connected(
            &store,
            &current,
            &demand,
            refresh.subscribe(),
        ))
    };
    let mut connected = (store.snapshot().host.connect == Connect::Always).then(connection);
    let (mut tasks, mut inquiries) = (JoinSet::new(), HashMap::<Ticket, AbortHandle>::default());
    loop {
        let request = tokio::select! {
            request = inbox.recv() => request,
            Some(link) = futures_util::future::OptionFuture::from(connected.as_mut()) => {
                connected = None;
                store.change(|snapshot| snapshot.link = link);
                continue;
            }
            Some(_) = tasks.join_next() => {
                inquiries.retain(|_, task| !task.is_finished());
                continue;
            }
        };
        match request {
            None => return,
            Some(Request::Refresh) => refresh.send_replace(()),
            Some(Request::Connect)
                if matches!(store.snapshot().link, Link::Up | Link::Connecting) =>
            {
                refresh.send_replace(())
            }
            Some(Request::Connect) => connected = Some(connection()),
            Some(Request::Disconnect) => {
                connected = None;
                current.send_replace(None);
                store.change(|snapshot| snapshot.link = Link::Resting(None));
                store.context.twins.set_connected(&store, false);
            }
            // An action is never kept for later: by then the user may want something else.
            Some(Request::Act(ticket, action, jobs)) => match current.borrow().clone() {
                Some(session) => drop(tasks.spawn(async move {
                    let outcomes = session
                        .act(action, &jobs, |count| {
                            session.store.tell(Update::Sent(ticket, count))
                        })
                        .await;
                    session.store.tell(Update::Outcomes(
                        ticket,
                        jobs.into_iter().zip(outcomes).collect(),
                    ));
                })),
                None => store.tell(Update::Outcomes(
                    ticket,
                    jobs.into_iter()
                        .map(|job| {
                            (
                                job,
                                Outcome::Refused("the host is not connected".to_owned()),
                            )
                        })
                        .collect(),
                )),
            },
            Some(Request::Ask(ticket, inquiry)) => drop(inquiries.insert(
                ticket,
                tasks.spawn(inquiry::answer(
                    store.clone(),
                    current.subscribe(),
                    ticket,
                    inquiry,
                )),
            )),
            Some(Request::Drop(ticket)) => inquiries
                .remove(&ticket)
                .iter()
                .for_each(AbortHandle::abort),
        }
    }
}

/// Ends, with the state to show, when only the user may start another attempt.
async fn stay_connected(
    store: &Arc<Store>,
    current: &watch::Sender<Option<Arc<Session>>>,
    demand: &watch::Receiver<Demand>,
    mut refreshes: watch::Receiver<()>,
) -> Link {
    let (mut delay, mut asked) = (delays(), Some(Instant::now()));
    store.change(|snapshot| snapshot.link = Link::Connecting);
    // A link that comes back at the first attempt is no news.
    let mut owes_notice = false;
    let tell_of_loss = |why: &str| {
        let message = format!("disconnected, so no notices come from it: {why}");
        store.tell(Update::Notice(Notice {
            kind: NoticeKind::Disconnected,
            job: None,
            message,
        }));
    };

    loop {
        // Only the first attempt may prompt: a later dialog would take keys meant for something else.
        let attempt = store.connect(asked.take()).await;
        if std::mem::replace(&mut owes_notice, attempt.is_ok())
            && let Err(error) = &attempt
        {
            tell_of_loss(&error.to_string());
        }

        let why = match attempt {
            Err(ConnectError::Refused(why)) => return Link::Stopped(why),
            Err(ConnectError::Unreachable(why)) => why,
            Ok(session) => {
                let since = Instant::now();
                poll(
                    Sources {
                        session: Arc::new(session),
                        demand: demand.clone(),
                        refreshes: refreshes.clone(),
                    },
                    current,
                )
                .await;
                // A host that drops every connection at once is not hammered.
                if since.elapsed() > seconds(30) {
                    delay = delays();
                }
                "the connection was lost".to_owned()
            }
        };
        // Any login keeps such a host awake.
        if store.snapshot().host.connect == Connect::OnDemand {
            if owes_notice {
                tell_of_loss(&why);
            }
            return Link::Resting(Some(why));
        }
        store.change(|snapshot| snapshot.link = Link::Retrying(why));
        refreshes.mark_unchanged();
        _ = tokio::time::timeout(delay.next().unwrap_or(seconds(30)), refreshes.changed()).await;
    }
}

fn delays() -> impl Iterator<Item = Duration> {
    ExponentialBuilder::new()
        .with_min_delay(seconds(1))
        .with_max_delay(seconds(30))
        .with_jitter()
        .without_max_times()
        .build()
}

/// Ends when the link is lost.
async fn poll(mut sources: Sources, current: &watch::Sender<Option<Arc<Session>>>) {
    loop {
        current.send_replace(Some(sources.session.clone()));
        let recovered = tokio::select! {
            biased;
            () = sources.session.site.machine.closed() => break,
            () = sources.run() => break,
            session = recover_scheduler(&sources) => session,
        };
        sources.session = Arc::new(recovered);
    }
    current.send_replace(None);
    sources
        .session
        .store
        .context
        .twins
        .set_connected(&sources.session.store, false);
}

/// A session in which the scheduler answers, if it did not in this one. Cards and quotas are polled meanwhile.
async fn recover_scheduler(sources: &Sources) -> Session {
    let session = &sources.session;
    if session.site.about.scheduler_fault.is_none() {
        return std::future::pending().await;
    }

    let mut refreshes = sources.refreshes.clone();
    let mut delays = delays();
    loop {
        refreshes.mark_unchanged();
        _ = tokio::time::timeout(delays.next().unwrap_or(seconds(30)), refreshes.changed()).await;

        match session.store.probe_again(session).await {
            Ok(recovered) if recovered.site.about.scheduler_fault.is_none() => return recovered,
            _ => {}
        }
    }
}
