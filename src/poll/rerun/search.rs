//! Looks for the job that a submit command may have made, after its answer was lost.

use crate::{
    model::{Job, JobState, Resubmission, SubmitCommand, TaskMask, TaskSet, Text, Time},
    poll::{CurrentSession, Link, Session, Whose, pace::seconds},
    source::{self, Error, HistoryQuery, scheduler::submit},
};
use foldhash::HashSet;
use futures_util::FutureExt;
use std::{collections::BTreeMap, sync::Arc, time::Duration};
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

/// How many new jobs a message names.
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
    /// Those with the name that was asked for.
    namesakes: Vec<Text>,
    /// One of them has other tasks, or seems older than the command.
    has_misfit: bool,
    /// One of them is on hold. A command may submit a job so, and release it only once it has
    /// deleted the tasks that are not wanted.
    is_held: bool,
    /// A site may rename a job as it takes it.
    others: Vec<Text>,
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

    /// Rules out a job that another command has made.
    pub(super) fn rule_out(&mut self, number: u64) {
        self.earlier_jobs.insert(number);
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
                Ok(session) => self.look(&session, is_last).await,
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

    /// Accounting is slow, so it is asked only at the last look.
    async fn look(&self, session: &Session, is_last: bool) -> source::Result<Finding> {
        let listing = session.read_jobs_in_time(Whose::Mine).await?;

        if is_last {
            self.look_everywhere(session, &listing).await
        } else {
            Ok(self.among(listing.iter().map(Arc::as_ref)))
        }
    }

    /// A short job may have left the queue already.
    pub(super) async fn look_everywhere(
        &self,
        session: &Session,
        listing: &[Arc<Job>],
    ) -> source::Result<Finding> {
        let listed = self.among(listing.iter().map(Arc::as_ref));
        if !listed.namesakes.is_empty() {
            return Ok(listed);
        }

        let ended = tokio::time::timeout(ACCOUNTING_PATIENCE, self.read_ended(session)).await;
        let silence = || Error::Unreachable("accounting does not answer".to_owned());
        let ended = ended.map_err(|_| silence())??;

        let ended = ended.iter().filter(|job| self.is_young_enough(job));
        Ok(self.among(listing.iter().map(Arc::as_ref).chain(ended)))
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
        let mut by_number = BTreeMap::<u64, Vec<&Job>>::new();
        for job in jobs.filter(|job| self.is_new(job)) {
            by_number.entry(job.parsed_id.number).or_default().push(job);
        }

        let mut finding = Finding::default();
        for entries in by_number.values() {
            let first = entries[0];
            if first.given_name() != self.name {
                finding.others.push(first.whole_id().clone());
                continue;
            }

            finding.namesakes.push(first.whole_id().clone());
            finding.has_misfit |= !self.is_young_enough(first) || !self.has_the_tasks(entries);
            finding.is_held |= entries.iter().any(|job| job.state == JobState::Held);
        }
        finding
    }

    fn is_new(&self, job: &Job) -> bool {
        job.user == self.old.user && !self.earlier_jobs.contains(&job.parsed_id.number)
    }

    /// The scheduler's clock may be behind the host's, so a job that is not may still be the one.
    fn is_young_enough(&self, job: &Job) -> bool {
        let first_seen = job.submitted.or(job.started);
        first_seen.is_none_or(|time| time >= self.not_before)
    }

    /// Some of the tasks may have left the queue, but no other may be in it.
    fn has_the_tasks(&self, entries: &[&Job]) -> bool {
        let is_plain = entries.iter().all(|job| job.array.is_none());
        let Some(tasks) = &self.tasks else {
            return is_plain;
        };

        // A scheduler may take no array of one task, and then gets a plain job.
        if is_plain {
            return tasks.count() == 1;
        }

        let mut unwanted = TaskMask::default();
        let mut has_wanted = false;
        for job in entries.iter().filter(|job| job.array.is_some()) {
            has_wanted |= tasks.meets(&job.task_set());
            if !job.is_over() {
                unwanted.insert(&job.task_set());
            }
        }
        unwanted.remove(tasks);

        has_wanted && unwanted.is_empty()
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
        let is_settled = self.namesakes.len() == 1 && !self.has_misfit && !self.is_held;
        self.namesakes.first().filter(|_| is_settled)
    }

    /// The ids of the jobs that it may be. `None` if there is none.
    pub fn candidates(&self) -> Option<String> {
        (!self.namesakes.is_empty()).then(|| mention(&self.namesakes, " or "))
    }

    /// A sentence without its full stop, for a search that has settled nothing.
    pub fn describe(&self, name: &str) -> String {
        match self.candidates() {
            Some(ids) if self.is_held => format!(
                "It may be {ids}, which is on hold. The command may have been cut short, so check \
                 that job and its tasks before you release it"
            ),
            Some(ids) => format!("It may be {ids}"),
            None if self.others.is_empty() => format!("No new job named {name} has shown up"),
            None => format!(
                "No new job is named {name}, but look at {}",
                mention(&self.others, ", ")
            ),
        }
    }
}

/// The first few of `ids`.
fn mention(ids: &[Text], separator: &str) -> String {
    let (first, rest) = ids.split_at(ids.len().min(MAX_MENTIONED));

    match rest.len() {
        0 => first.join(separator),
        more => format!("{}{separator}{more} more", first.join(separator)),
    }
}
