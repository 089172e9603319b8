//! A host's task: it runs the link, and carries out the user's requests.

use super::{
    Answer, Demand, Link, Request, Session, Store, Ticket, Update, forward::Forwards, inquiry,
    link, rerun, session::CurrentSession,
};
use crate::{
    config::Connect,
    model::{
        Action, Job, Modification, Modified, Outcome, Repointed, Repointing, Resubmission,
        SelectedJob,
    },
};
use foldhash::HashMap;
use futures_util::future::OptionFuture;
use std::sync::Arc;
use tokio::{
    sync::{mpsc, watch},
    task::{AbortHandle, JoinSet},
};

/// Ends when the inbox is closed.
pub async fn serve(
    store: Arc<Store>,
    mut inbox: mpsc::UnboundedReceiver<Request>,
    demand: watch::Receiver<Demand>,
) {
    let refresh = watch::Sender::new(());
    let current = watch::Sender::new(None);
    let connect = || {
        let refreshes = refresh.subscribe();
        Box::pin(link::stay_connected(&store, &current, &demand, refreshes))
    };

    let connects_at_once = store.snapshot().host.connect == Connect::Always;
    let mut connection = connects_at_once.then(connect);
    let mut tasks = Tasks::default();
    let mut forwards = Forwards::default();

    loop {
        let request = tokio::select! {
            request = inbox.recv() => request,
            Some(link) = OptionFuture::from(connection.as_mut()) => {
                connection = None;
                store.change(|snapshot| snapshot.link = link);
                continue;
            }
            Some(_) = tasks.running.join_next() => {
                tasks.inquiries.retain(|_, task| !task.is_finished());
                continue;
            }
        };
        let Some(request) = request else {
            return;
        };

        match request {
            Request::Refresh => refresh.send_replace(()),
            Request::Connect => match store.snapshot().link {
                Link::Up | Link::Connecting => refresh.send_replace(()),
                _ => connection = Some(connect()),
            },
            Request::Disconnect => {
                connection = None;
                current.send_replace(None);
                store.change(|snapshot| snapshot.link = Link::Resting(None));
                store.set_connected(false);
            }
            Request::Act(ticket, action, jobs) => match current.borrow().clone() {
                Some(session) => tasks.act(session, ticket, action, jobs),
                None => refuse_action(&store, ticket, jobs),
            },
            Request::Submit(ticket, order) => {
                let current = CurrentSession(current.subscribe());
                tasks
                    .running
                    .spawn(submit(store.clone(), current, ticket, order));
            }
            Request::Repoint(ticket, old, repointings) => {
                let current = CurrentSession(current.subscribe());
                tasks
                    .running
                    .spawn(repoint(store.clone(), current, ticket, old, repointings));
            }
            Request::Modify(ticket, modifications) => {
                let current = CurrentSession(current.subscribe());
                tasks
                    .running
                    .spawn(modify(store.clone(), current, ticket, modifications));
            }
            Request::Ask(ticket, inquiry) => {
                let current = CurrentSession(current.subscribe());
                let answering =
                    inquiry::answer(store.clone(), current, demand.clone(), ticket, inquiry);
                tasks.ask(ticket, answering);
            }
            Request::Drop(ticket) => tasks.drop_inquiry(ticket),
            Request::Forward(request) => {
                forwards.start(&store, CurrentSession(current.subscribe()), *request);
            }
            Request::StopForward(key) => forwards.stop(&store, &key),
            Request::DismissForward(key) => forwards.dismiss(&store, &key),
        }
    }
}

/// The actions and inquiries that are under way.
#[derive(Default)]
struct Tasks {
    running: JoinSet<()>,
    inquiries: HashMap<Ticket, AbortHandle>,
}

impl Tasks {
    fn act(
        &mut self,
        session: Arc<Session>,
        ticket: Ticket,
        action: Action,
        jobs: Vec<SelectedJob>,
    ) {
        self.running.spawn(async move {
            let store = &session.store;
            let progress = |count| store.tell(Update::Sent(ticket, count));
            let outcomes = session.act(action, &jobs, progress).await;

            let outcomes = jobs.into_iter().zip(outcomes).collect();
            store.tell(Update::Outcomes(ticket, outcomes));
        });
    }

    fn ask(&mut self, ticket: Ticket, answering: impl Future<Output = ()> + Send + 'static) {
        let task = self.running.spawn(answering);
        self.inquiries.insert(ticket, task);
    }

    fn drop_inquiry(&mut self, ticket: Ticket) {
        if let Some(task) = self.inquiries.remove(&ticket) {
            task.abort();
        }
    }
}

async fn submit(
    store: Arc<Store>,
    current: CurrentSession,
    ticket: Ticket,
    order: Box<Resubmission>,
) {
    let say = |answer| store.tell(Update::Answer(ticket, answer));
    let on_lost_answer = |why: &str| say(Answer::LookingForJob(why.to_owned()));

    let report = rerun::resubmit(&current, &order, on_lost_answer).await;
    say(Answer::Submitted(Arc::new(report)));
}

async fn repoint(
    store: Arc<Store>,
    current: CurrentSession,
    ticket: Ticket,
    old: Arc<Job>,
    repointings: Vec<Repointing>,
) {
    let results = match current.get() {
        Ok(session) => session.repoint(&old, &repointings).await,
        Err(error) => {
            let refuse = |repointing: Repointing| Repointed {
                dependent: repointing.dependent,
                outcome: Outcome::Refused(error.to_string()),
            };
            repointings.into_iter().map(refuse).collect()
        }
    };

    store.tell(Update::Answer(ticket, Answer::Repointed(results)));
}

async fn modify(
    store: Arc<Store>,
    current: CurrentSession,
    ticket: Ticket,
    modifications: Vec<Modification>,
) {
    let results = match current.get() {
        Ok(session) => session.modify(&modifications).await,
        Err(error) => {
            let refusal = Outcome::Refused(error.to_string());
            let refuse = |each: &Modification| Modified::unchanged(&each.job, refusal.clone());
            modifications.iter().map(refuse).collect()
        }
    };

    store.tell(Update::Answer(ticket, Answer::Modified(results)));
}

/// An action is never kept until the host is back: by then the user may want something else.
fn refuse_action(store: &Store, ticket: Ticket, jobs: Vec<SelectedJob>) {
    let refusal = Outcome::Refused("the host is not connected".to_owned());
    let outcomes = jobs.into_iter().map(|job| (job, refusal.clone())).collect();
    store.tell(Update::Outcomes(ticket, outcomes));
}
