//! A launch that submits an interactive job. While that waits, it says why, and it never leaves
//! the job in the queue.

use super::{
    Launch, LaunchError,
    progress::{Phase, Progress},
    status_of,
    waiting::{self, EndOfWait},
};
use crate::{
    model::{Action, CommandLine, Job, Outcome, Target, Text},
    poll::{CurrentSession, Session, checks},
    source::{self, demo, scheduler::SubmitTools},
    transport::{Command, Entrance, Program, Running, Streams},
};
use foldhash::HashSet;
use std::{future::pending, sync::Arc, time::Duration};
use tokio::time::{sleep, timeout};

/// How long a start waits for a new listing of my jobs, if there is an older one to go by.
const LISTING_PATIENCE: Duration = Duration::from_secs(3);

/// How long a withdrawal may take in all.
const PATIENCE: Duration = Duration::from_secs(30);

/// A command that leads to a shell with what the user has asked for.
#[derive(Debug, Clone, PartialEq)]
pub struct Start {
    pub line: CommandLine,
    /// Otherwise it is a shell on the host itself, and no job.
    pub is_scheduled: bool,
    /// Where it is expected to run, and with how many GPUs. Only a simulation goes by these.
    pub node: Text,
    pub gpus: u32,
}

#[derive(Clone)]
pub struct NewJob {
    current: CurrentSession,
    tools: &'static SubmitTools,
}

impl Start {
    pub fn launch(&self, current: &CurrentSession) -> source::Result<Launch> {
        let session = current.get()?;
        if session.site.about.is_simulated {
            return Ok(Launch::local(demo::new_shell(&self.node, self.gpus)));
        }

        let program = Program::Script {
            text: self.line.as_str().to_owned(),
            variables: Vec::new(),
        };
        let mut launch = session.launch_on_host(None, program);

        if self.is_scheduled {
            launch.new_job = Some(NewJob {
                current: current.clone(),
                tools: session.scheduler()?.info().interactive.tools,
            });
        }
        Ok(launch)
    }
}

impl NewJob {
    pub async fn run(&self, launch: &Launch) -> Result<u8, LaunchError> {
        let older_jobs = self.older_jobs().await.map_err(|error| {
            LaunchError::NoWayIn(format!(
                "nothing was sent, as your jobs cannot be listed: {error}"
            ))
        })?;

        let progress = Arc::new(Progress::new(self.tools, older_jobs));
        let streams = Streams::Overseen(progress.clone());

        // It outlives the tool, so that it also serves if the withdrawal below is cut off. Nor may
        // it go when the job starts, since a site's cached listing would still show that waiting.
        let mut guard = None;
        let end = tokio::select! {
            outcome = launch.attempt(&Entrance::Here, &streams) => Some(status_of(outcome)),
            () = self.attend(&progress, &mut guard) => None,
        };

        match (progress.phase(), end) {
            (Phase::Unwanted(id), _) => {
                self.withdraw(&id, &progress).await?;
                Err(LaunchError::Withdrawn(id))
            }
            (Phase::Waiting(id), Some(Err(error))) => {
                let outcome = match self.withdraw(&id, &progress).await {
                    Ok(()) => LaunchError::Withdrawn(id),
                    Err(failure) => failure,
                };
                Err(LaunchError::Lost(format!("{error}, and {outcome}")))
            }
            (Phase::Waiting(id), _) => {
                self.withdraw(&id, &progress).await?;

                let words = progress.quotation();
                let why = format!("job {id} left the queue before it started: {words}");
                Err(LaunchError::NoWayIn(why))
            }
            (_, Some(Ok(status @ 1..))) if !progress.is_answered() => {
                Err(LaunchError::NoWayIn(failure(&progress, status)))
            }
            (Phase::Submitting, Some(Err(LaunchError::Lost(why)))) if !progress.is_answered() => {
                let advice = "Look among your jobs before you start another";
                Err(LaunchError::Lost(format!(
                    "outcome unknown: {why}. {advice}"
                )))
            }
            (Phase::Submitting | Phase::Running, end) => end.unwrap_or(Ok(0)),
        }
    }

    /// The numbers of the jobs that the user has now.
    async fn older_jobs(&self) -> source::Result<HashSet<u64>> {
        let session = self.current.get()?;
        let snapshot = session.store.snapshot();
        let last_listing = snapshot.mine.value.as_deref();

        let numbers = |jobs: &[Arc<Job>]| jobs.iter().map(|job| job.parsed_id.number).collect();
        let Some(last_listing) = last_listing.filter(|_| snapshot.user == snapshot.login()) else {
            return Ok(numbers(&session.list_own_jobs().await?));
        };

        match timeout(LISTING_PATIENCE, session.list_own_jobs()).await {
            Ok(Ok(jobs)) => Ok(numbers(&jobs)),
            _ => Ok(numbers(last_listing)),
        }
    }

    /// Ends only if the job is not to start: the user has withdrawn it, or it has left the queue.
    async fn attend(&self, progress: &Progress, guard: &mut Option<Running>) {
        let named = progress.reaches(|phase| *phase != Phase::Submitting).await;

        if let Phase::Waiting(id) | Phase::Unwanted(id) = &named {
            *guard = self.guard(id);

            let end = tokio::select! {
                biased;
                _ = progress.reaches(|phase| !matches!(phase, Phase::Waiting(_))) => None,
                end = waiting::explain(&self.current, id, progress) => Some(end),
            };

            // Ctrl-C has another meaning from here on, and the tool has not said so.
            if let Some(EndOfWait::Started) = end {
                progress.note_start();
                waiting::say(progress, &format!("job {id} has started")).await;
            }
        }

        if progress.phase() == Phase::Running {
            pending().await
        }
    }

    /// Has the host cancel the job, if that still waits, once the result is dropped or hpctop is
    /// gone.
    fn guard(&self, id: &str) -> Option<Running> {
        let session = self.current.get().ok()?;
        let scheduler = session.scheduler().ok()?;
        let script = scheduler.withdrawal(&scheduler.target(id)?)?;

        session.site.shell()?.start(Command::at_end(&script)).ok()
    }

    /// Succeeds only if a listing shows that the job waits no more.
    async fn withdraw(&self, id: &str, progress: &Progress) -> Result<(), LaunchError> {
        waiting::say(progress, &format!("withdrawing job {id}")).await;

        let withdrawal = async { self.current.get()?.withdraw(id).await };
        let why = match timeout(PATIENCE, withdrawal).await {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("no answer within {} s", PATIENCE.as_secs()),
        };

        Err(LaunchError::Lost(format!(
            "job {id} may still be in the queue ({why}). The host tries to cancel it by itself. \
             Look among your jobs, and cancel it if it is there"
        )))
    }
}

/// The dashboard would cover what the tool has said.
fn failure(progress: &Progress, status: u8) -> String {
    let words = progress.quotation();

    if words.is_empty() {
        format!("it ended with exit status {status}, and printed nothing")
    } else {
        format!("it ended with exit status {status}: {words}")
    }
}

impl Session {
    async fn withdraw(&self, id: &str) -> source::Result<()> {
        let scheduler = self.scheduler()?;
        let unusable = || source::Error::Unparsable(Target::NOT_AN_ID.to_owned());
        let target = scheduler.target(id).ok_or_else(unusable)?;

        let now = self.host_time();
        self.store
            .tracker()
            .expected
            .add(Action::Cancel, &target, now);

        // An operator could cancel anybody's job of that number.
        let is_live = |job: &Arc<Job>| target.covers(job) && !job.is_over();
        if !self.list_own_jobs().await?.iter().any(is_live) {
            return Ok(());
        }

        // The tool may have cancelled it first, so a refusal matters only if the job stays.
        let mut answers = scheduler
            .act(Action::Cancel, std::slice::from_ref(&target))
            .await;

        let still_waits = |job: &Arc<Job>| target.covers(job) && job.state.is_waiting();
        for pause in checks::PAUSES {
            sleep(pause).await;
            if !self.list_own_jobs().await?.iter().any(still_waits) {
                return Ok(());
            }
        }

        Err(source::Error::Refused(match answers.pop() {
            Some(Outcome::Refused(why) | Outcome::Unknown(why)) => why,
            _ => "it was cancelled, but is still listed".to_owned(),
        }))
    }

    /// It asks for the jobs of the login, since the screen may show another user's.
    async fn list_own_jobs(&self) -> source::Result<Vec<Arc<Job>>> {
        let listing = self.scheduler()?.jobs(Some(&self.site.about.user)).await?;

        Ok(listing.value)
    }
}
