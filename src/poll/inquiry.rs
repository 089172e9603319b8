//! What is fetched only because the user opened it, or rested the cursor on it.

mod command;
mod details;
mod inspection;
mod log;
mod ports;
mod seen;

pub use command::{CommandEnd, CommandJob, CommandOutput, Invocation};
pub use details::{JobInfo, QueuePlace};
pub use inspection::{Inspection, LogChoice};
pub use log::{LogPiece, LogStream, LogView, WholeLog};
pub use seen::{DatedDetails, DetailsSeen};

use super::{Demand, Launch, Session, Start, Store, Ticket, Update, session::CurrentSession};
use crate::{
    config::QuotaPath,
    model::{
        Document, Job, JobState, Limits, Modified, PortSearch, Repointed, Repointing, RerunFacts,
        Scan, SelectedJob, Submission, SubmitReport, Text, WaitingJob,
    },
    source,
    transport::Program,
};
use inspection::Inspector;
use log::LogFollower;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::watch;

/// The least time between two reports of a scan's progress.
const PROGRESS_GAP: Duration = Duration::from_millis(200);

/// How long the dashboard waits for a job's server. It may hold a job step open meanwhile.
const WAIT_FOR_SERVER: Duration = Duration::from_secs(10 * 60);

#[derive(Debug, Clone, PartialEq)]
pub enum Inquiry {
    Details(Arc<Job>),
    Document(Arc<Job>, Document),
    /// Answered again whenever the log changes. It begins after `delay`, so that a moving cursor
    /// asks nothing.
    Log {
        job: Arc<Job>,
        stream: LogStream,
        /// The user's word on where it is, which overrides the scheduler's.
        path: Option<String>,
        delay: Duration,
    },
    /// Answered with the job's details once the cursor has rested, and then as a log is.
    Inspect(Inspection),
    /// Answered once its logs are read, and again once its nodes are. While it has no server, it is
    /// looked at again and again.
    Ports {
        job: Arc<Job>,
        /// The user's word on where its logs are.
        given_logs: Vec<String>,
    },
    /// Answered again as it goes. `folder` is a path from `path`.
    Scan {
        path: QuotaPath,
        folder: PathBuf,
    },
    /// Answered with a launch for the terminal.
    Shell {
        job: Arc<Job>,
        node: Option<Text>,
    },
    /// Answered with a launch for the terminal. Nothing is submitted until that runs.
    Start(Start),
    /// Answered with a launch if it is for the terminal, and otherwise with its output as it grows.
    Command(Box<Invocation>),
    /// What is needed to submit the job again. It is answered with the submission, then with all the
    /// facts, and then with those again once the queues' limits are fresh.
    Rerun(Arc<Job>),
    /// Which jobs could wait for the new job in place of the old, and by which commands.
    Repointing(Arc<SubmitReport>),
    /// Answered with the jobs' requests, and then with the limits.
    Waiting(Vec<SelectedJob>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Details(Box<JobInfo>),
    Inspected(Arc<DatedDetails>),
    /// The site's rule on pace allows no call yet. A later answer may still come.
    Deferred,
    Document(String),
    Log(LogView),
    PortsSoFar(PortSearch),
    /// A whole look has found no server, and another will follow.
    NoServerYet(PortSearch),
    Ports(PortSearch),
    Scan(Scan),
    Launch(Box<Launch>),
    Output(CommandOutput),
    Submission(Box<Submission>),
    Rerun(Box<RerunFacts>),
    /// Why a submission's answer was lost. [`Self::Submitted`] follows the search for its job.
    LookingForJob(String),
    Submitted(Arc<SubmitReport>),
    Repointings(Vec<Repointing>),
    Repointed(Vec<Repointed>),
    /// For each job, its request or why it cannot be changed.
    Waiting(Vec<Result<WaitingJob, String>>),
    Limits(Box<Limits>),
    Modified(Vec<Modified>),
    Failed(String),
}

pub async fn answer(
    store: Arc<Store>,
    current: CurrentSession,
    demand: watch::Receiver<Demand>,
    ticket: Ticket,
    inquiry: Inquiry,
) {
    match inquiry {
        Inquiry::Log { delay, .. } => tokio::time::sleep(delay).await,
        Inquiry::Inspect(_) => tokio::time::sleep(inspection::REST).await,
        _ => {}
    }
    let inspected = match &inquiry {
        Inquiry::Inspect(Inspection { job, .. }) if job.state == JobState::Running => {
            Some(store.inspected.hold(job.clone()))
        }
        _ => None,
    };
    store.wait_for_inquiry_turn().await;

    let say = |answer| store.tell(Update::Answer(ticket, answer));
    match inquire(&store, &current, demand, inquiry, say).await {
        Ok(answer) => say(answer),
        Err(error) => say(Answer::Failed(error.to_string())),
    }

    // Its use is read at the inspector's pace until the cursor moves on, log or no log.
    if inspected.is_some() {
        std::future::pending::<()>().await;
    }
}

/// Gives the last answer. Any before that go to `say`.
async fn inquire(
    store: &Store,
    current: &CurrentSession,
    demand: watch::Receiver<Demand>,
    inquiry: Inquiry,
    say: impl Fn(Answer) + Sync,
) -> source::Result<Answer> {
    match inquiry {
        Inquiry::Details(job) => {
            let info = current.get()?.job_info(&job).await?;
            Ok(Answer::Details(Box::new(info)))
        }
        Inquiry::Document(job, which) => {
            let session = current.get()?;
            let text = session.scheduler()?.document(&job, which).await?;
            Ok(Answer::Document(text))
        }
        Inquiry::Log {
            job, stream, path, ..
        } => {
            let mut follower = LogFollower::open(current, job, stream, path).await?;
            say(Answer::Log(follower.first_view().await));

            loop {
                if let Some(view) = follower.next_view(Duration::ZERO).await {
                    say(Answer::Log(view));
                }
            }
        }
        Inquiry::Inspect(inspection) => {
            let inspector = Inspector {
                store,
                current,
                demand,
                say,
            };
            inspector.run(inspection).await
        }
        Inquiry::Ports { job, given_logs } => find_server(current, &job, &given_logs, say).await,
        Inquiry::Scan { path, folder } => scan(&*current.get()?, &path, &folder, say).await,
        Inquiry::Shell { job, node } => {
            let session = current.get()?;
            let launch = session.launch_in_job(&job, node.as_deref(), Program::Shell);
            Ok(Answer::Launch(Box::new(launch.await?)))
        }
        Inquiry::Start(start) => Ok(Answer::Launch(Box::new(start.launch(current)?))),
        Inquiry::Command(invocation) => command::answer(store, current, &invocation, say).await,
        Inquiry::Rerun(job) => {
            let facts = current.get()?.rerun_facts(&job, say).await?;
            Ok(Answer::Rerun(Box::new(facts)))
        }
        Inquiry::Waiting(jobs) => {
            let session = current.get()?;
            let requests = async { say(Answer::Waiting(session.read_waiting(&jobs).await)) };

            let ((), limits) = tokio::join!(requests, session.read_limits());
            Ok(Answer::Limits(Box::new(limits)))
        }
        Inquiry::Repointing(report) => {
            let repointings = current.get()?.repointings(&report).await?;
            Ok(Answer::Repointings(repointings))
        }
    }
}

async fn find_server(
    current: &CurrentSession,
    job: &Job,
    given_logs: &[String],
    say: impl Fn(Answer) + Sync,
) -> source::Result<Answer> {
    let session = current.get()?;
    let began = tokio::time::Instant::now();

    let on_logs = |found| say(Answer::PortsSoFar(found));
    let looks_again = |found: &PortSearch| {
        // It must not keep open a connection that the user has ended.
        let is_current = current.get().is_ok_and(|now| Arc::ptr_eq(&now, &session));
        let waits = found.best().is_none() && is_current && began.elapsed() < WAIT_FOR_SERVER;

        if waits {
            say(Answer::NoServerYet(found.clone()));
        }
        waits
    };

    let found = session.find_ports(job, given_logs, on_logs, looks_again);
    Ok(Answer::Ports(found.await?))
}

async fn scan(
    session: &Session,
    path: &QuotaPath,
    folder: &Path,
    say: impl Fn(Answer) + Sync,
) -> source::Result<Answer> {
    let mut last_told = Instant::now();
    let mut progress = |scan: &Scan| {
        if last_told.elapsed() > PROGRESS_GAP {
            last_told = Instant::now();
            say(Answer::Scan(scan.clone()));
        }
    };

    let scan = session
        .site
        .machine
        .scan(path, folder, &mut progress)
        .await?;
    Ok(Answer::Scan(scan))
}
