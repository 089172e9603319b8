//! Looks for the job that a submit command may have made, after its answer was lost.

use crate::{
    model::{Job, JobState, Resubmission, SubmitCommand, TaskSet, Text, Time},
    poll::{CurrentSession, Link, Session, Whose, pace::seconds},
    source::{self, Error, HistoryQuery, scheduler::submit},
};
use foldhash::HashSet;
use futures_util::FutureExt;
use std::{collections::BTreeSet, sync::Arc, time::Duration};
use tokio::time::Instant;

/// How long a job is given to show up once its command has ended.
const TIME_TO_SHOW: Duration = seconds(6);

/// For how long a queue that cannot be read is tried again.
const PATIENCE: Duration = seconds(60);

const FIRST_PAUSE: Duration = seconds(1);
const LONGEST_PAUSE: Duration = seconds(4);

/// How long the finished jobs are waited for.
const ACCOUNTING_PATIENCE: Duration = seconds(20);

/// The host's clock is known only to within so many seconds.
const CLOCK_MARGIN: Time = 2;

/// How many new jobs of other names are mentioned.
const MAX_MENTIONED: usize = 3;

/// What tells the new job from all others. It is noted before the command is sent.
pub struct Search {
    old: Arc<Job>,
    name: String,
    tasks: Option<TaskSet>,
    /// The numbers of the user's jobs until then.
    earlier_jobs: HashSet<u64>,
    /// By the host's clock.
    not_before: Time,
    sent: Instant,
}

/// The ids of the user's new jobs, each array once.
#[derive(Default)]
pub(super) struct Finding {
    /// Those with the name and the tasks that were asked for.
    alike: BTreeSet<Text>,
    /// One of those is on hold. A command may submit a job so, and release it only once it has
    /// deleted the tasks that are not wanted.
    is_held: bool,
    /// A site may rename a job as it takes it.
    others: BTreeSet<Text>,
}

impl Search {
    pub(super) async fn prepare(
        session: &Session,
        order: &Resubmission,
        command: &SubmitCommand,
    ) -> source::Result<Self> {
        let listing = session.read_jobs_in_time(Whose::Mine).await?;
        let earlier_jobs = listing.iter().chain([&order.old]);

        Ok(Self {
            old: order.old.clone(),
            name: order.name.clone(),
            tasks: command.tasks.clone(),
            earlier_jobs: earlier_jobs.map(|job| job.parsed_id.number).collect(),
            not_before: session.host_time().saturating_sub(CLOCK_MARGIN),
            sent: Instant::now(),
        })
    }

    pub(super) fn is_for(&self, old: &Job) -> bool {
        self.old.is_sibling_of(old)
    }

    /// Looks until the job is there, or can no longer be expected. `sender` sent the command.
    pub(super) async fn run(
        &self,
        current: &CurrentSession,
        sender: &Session,
    ) -> source::Result<Finding> {
        let began = Instant::now();
        let mut pause = FIRST_PAUSE;

        loop {
            let is_last = Instant::now() >= self.end_of_command(sender, began) + TIME_TO_SHOW;
            let finding = match current.get() {
                Ok(session) if is_last => self.look_everywhere(&session).await,
                Ok(session) => self.look_in_queue(&session).await,
                Err(error) => Err(error),
            };

            match finding {
                Ok(finding) if is_last || finding.job().is_some() => return Ok(finding),
                Err(error) if began.elapsed() >= PATIENCE || stays_down(sender) => {
                    return Err(error);
                }
                _ => {}
            }

            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    /// Behind a lost link the command may run on, until the host ends it.
    fn end_of_command(&self, sender: &Session, answer_lost: Instant) -> Instant {
        let is_cut_off = sender.site.machine.closed().now_or_never().is_some();

        if is_cut_off {
            answer_lost.max(self.sent + seconds(submit::TIMEOUT_SECONDS))
        } else {
            answer_lost
        }
    }

    async fn look_in_queue(&self, session: &Session) -> source::Result<Finding> {
        let listing = session.read_jobs_in_time(Whose::Mine).await?;
        Ok(self.among(listing.iter().map(Arc::as_ref)))
    }

    /// A short job may have left the queue already.
    pub(super) async fn look_everywhere(&self, session: &Session) -> source::Result<Finding> {
        let listing = session.read_jobs_in_time(Whose::Mine).await?;
        let listed = self.among(listing.iter().map(Arc::as_ref));
        if !listed.alike.is_empty() {
            return Ok(listed);
        }

        let ended = tokio::time::timeout(ACCOUNTING_PATIENCE, self.read_ended(session)).await;
        let silence = || Error::Unreachable("accounting does not answer".to_owned());
        let ended = ended.map_err(|_| silence())??;

        Ok(self.among(listing.iter().map(Arc::as_ref).chain(&ended)))
    }

    async fn read_ended(&self, session: &Session) -> source::Result<Vec<Job>> {
        let scheduler = session.scheduler()?;
        let user = self.old.user.as_str();

        let query = HistoryQuery::Since(Some(user), self.not_before);
        let recorded = scheduler.history(query).await.map(|jobs| jobs.value);
        let departed = scheduler.departed_jobs(user).await;

        let mut ended = Vec::new();
        for answer in [recorded, departed] {
            match answer {
                Ok(jobs) => ended.extend(jobs),
                Err(Error::Unsupported(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(ended)
    }

    fn among<'a>(&self, jobs: impl Iterator<Item = &'a Job>) -> Finding {
        let mut finding = Finding::default();

        for job in jobs.filter(|job| self.is_new(job)) {
            let id = job.whole_id().clone();
            if self.is_alike(job) {
                finding.is_held |= job.state == JobState::Held;
                finding.alike.insert(id);
            } else {
                finding.others.insert(id);
            }
        }
        finding
    }

    fn is_new(&self, job: &Job) -> bool {
        let first_seen = job.submitted.or(job.started);

        job.user == self.old.user
            && !self.earlier_jobs.contains(&job.parsed_id.number)
            && first_seen.is_none_or(|time| time >= self.not_before)
    }

    fn is_alike(&self, job: &Job) -> bool {
        let has_the_tasks = match (&self.tasks, &job.array) {
            (Some(tasks), Some(array)) => tasks.meets(&array.tasks),
            // A scheduler may take no array of one task, and then gets a plain job.
            (Some(tasks), None) => tasks.count() == 1,
            (None, array) => array.is_none(),
        };

        has_the_tasks && job.given_name() == self.name
    }
}

/// Whether only the user can have the host connected again.
fn stays_down(session: &Session) -> bool {
    let link = &session.store.snapshot().link;
    matches!(link, Link::Stopped(_) | Link::Resting(_))
}

impl Finding {
    /// The new job, if there is no doubt of it.
    pub fn job(&self) -> Option<&Text> {
        let is_settled = self.alike.len() == 1 && !self.is_held;
        self.alike.first().filter(|_| is_settled)
    }

    /// The ids of the jobs that it may be. `None` if there is none.
    pub fn candidates(&self) -> Option<String> {
        let ids: Vec<_> = self.alike.iter().map(Text::as_str).collect();
        (!ids.is_empty()).then(|| ids.join(" or "))
    }

    /// A sentence without its full stop, for a search that has settled nothing.
    pub fn describe(&self, name: &str) -> String {
        let others = self.others.iter().take(MAX_MENTIONED);
        let others: Vec<_> = others.map(Text::as_str).collect();

        match self.candidates() {
            Some(ids) if self.is_held => format!(
                "It may be {ids}, which is on hold. The command may have been cut short, so check \
                 that job and its tasks before you release it"
            ),
            Some(ids) => format!("It may be {ids}"),
            None if others.is_empty() => format!("No new job named {name} has shown up"),
            None => format!(
                "No new job is named {name}, but look at {}",
                others.join(", ")
            ),
        }
    }
}
