//! What is known of one awaited id, and the verdict on it.

use crate::{
    model::{Job, JobIndex, Origin, Target, Time, WaitReason},
    poll::{Session, pace::seconds},
    source::{self, Error, HistoryQuery},
};
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tokio::time::Instant;

/// How long accounting is given to learn of a job that has left the queue.
const PATIENCE: Duration = seconds(45);

/// How long accounting may refuse. One that is merely down is waited for without end, like a lost
/// link.
const PATIENCE_IN_REFUSAL: Duration = seconds(600);

/// A record is recent if it ended within this many times accounting's lag.
const RECENT_LAGS: Time = 3;

/// How a job ended, in words.
#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// All of it completed.
    Success(String),
    /// Some of it did not, or nothing proves that it did.
    NoSuccess(String),
}

fn success(how: &str) -> Verdict {
    Verdict::Success(how.to_owned())
}

fn no_success(why: impl Into<String>) -> Verdict {
    Verdict::NoSuccess(why.into())
}

/// Whose job an id may name.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Owner {
    /// Only that of the user named by `--user`.
    Named,
    /// Anyone's in the queue, but only the user's own in accounting, where an id may be years old.
    Usual,
    /// Anyone's, as with `--all`.
    Anyone,
}

#[derive(Debug)]
pub struct Progress {
    pub target: Target,
    /// Its entries that are still in the queue.
    pub live: Vec<Arc<Job>>,
    /// `None` while it is too early to tell.
    pub verdict: Option<Verdict>,
    /// `None` until the queue has shown it.
    origin: Option<Origin>,
    /// By task.
    finished: BTreeMap<u32, Arc<Job>>,
    /// The most tasks that it was seen to have. Fewer results than this prove no success.
    tasks: u64,
    gone_since: Option<Instant>,
    was_seen_live: bool,
}

impl Progress {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            live: Vec::new(),
            verdict: None,
            origin: None,
            finished: BTreeMap::new(),
            tasks: 0,
            gone_since: None,
            was_seen_live: false,
        }
    }

    /// The last of its results, if it had ended before the wait began.
    pub fn earlier_ending(&self) -> Option<&Job> {
        let last = self.finished.values().max_by_key(|job| job.ended)?;
        (!self.was_seen_live).then_some(last)
    }

    /// If the id has named nothing so far, and is the own number of one of `jobs`, it stands for
    /// that one from now on.
    pub(super) fn find_by_own_number<'a>(&mut self, mut jobs: impl Iterator<Item = &'a Job>) {
        if self.origin.is_none()
            && let Some(target) = jobs.find_map(|job| self.target.by_own_number(job))
        {
            self.target = target;
        }
    }

    pub(super) fn see(&mut self, listing: &JobIndex) {
        let mut entries = listing.covered(&self.target);
        if let Some(origin) = &self.origin {
            entries.retain(|job| job.user == origin.user());
        }

        if let Some(why) = JobIndex::ambiguity(&entries) {
            self.verdict = Some(no_success(why));
            return;
        }
        if let Some(first) = entries.first() {
            self.target.server.clone_from(&first.server);
        }

        self.live.clear();
        for job in entries {
            self.see_entry(job);
        }

        let seen = count_tasks(self.finished.values().chain(&self.live));
        self.tasks = self.tasks.max(seen);

        // A part of a range counts only as far as the id names it.
        if let Some(named) = &self.target.tasks {
            self.tasks = self.tasks.min(named.count().into());
        }
    }

    fn see_entry(&mut self, job: &Arc<Job>) {
        let origin = self.origin.get_or_insert_with(|| Origin::of(job));
        origin.include(job);

        if job.state.is_final() {
            self.finished.insert(job.parsed_id.task, job.clone());
        } else if !job.is_over() {
            // A job that was requeued has not ended after all.
            self.finished.remove(&job.parsed_id.task);
            self.live.push(job.clone());
            self.gone_since = None;
            self.was_seen_live = true;
        }
    }

    /// Finds the verdict, unless it is too early to tell.
    pub(super) async fn conclude(&mut self, session: &Session, owner: Owner) -> source::Result<()> {
        // Only accounting knows how a job goes that has moved.
        if let Some(first) = self.live.iter().find(|job| !job.moved) {
            if self.live.iter().all(|job| never_starts(job)) {
                self.verdict = Some(no_success(first.situation()));
            }
            return Ok(());
        }

        let waited = self.gone_since.get_or_insert_with(Instant::now).elapsed();

        // An array's early tasks may have left the queue before the first listing.
        let is_array = self.finished.values().any(|job| job.array.is_some());
        if self.has_every_result() && !is_array && self.live.is_empty() {
            self.verdict = Some(self.failure().unwrap_or_else(|| success("completed")));
            return Ok(());
        }

        // A server that has lost sight of a moved job will never tell more of it.
        let goes_on_elsewhere = |record: &Job| record.moved && !record.is_over();

        self.verdict = match self.read_records(session).await {
            Ok(records) if records.iter().any(goes_on_elsewhere) => None,
            Ok(records) => self.judge(records, session, owner, waited),
            Err(error) => Some(self.despite(error, session, waited)?),
        };
        Ok(())
    }

    async fn read_records(&mut self, session: &Session) -> source::Result<Vec<Job>> {
        let query = HistoryQuery::Job(&self.target);
        let mut records = session.scheduler()?.history(query).await?;
        if let Some(failure) = records.gaps.failure() {
            return Err(Error::Unparsable(format!("accounting: {failure}")));
        }

        self.find_by_own_number(records.value.iter());
        records.value.retain(|record| self.target.covers(record));
        Ok(records.value)
    }

    /// The verdict although accounting has failed, or else its `error`.
    fn despite(
        &self,
        error: Error,
        session: &Session,
        waited: Duration,
    ) -> source::Result<Verdict> {
        if let Some(failure) = self.failure() {
            return Ok(failure);
        }

        match error {
            Error::Unsupported(_) => Ok(self.without_records(session)),
            Error::Refused(_) | Error::Unparsable(_) if waited > PATIENCE_IN_REFUSAL => {
                Ok(no_success(format!("result unknown: {error}")))
            }
            _ => Err(error),
        }
    }

    /// The verdict by accounting's `records`. `None` if it is too early to tell.
    fn judge(
        &mut self,
        records: Vec<Job>,
        session: &Session,
        owner: Owner,
        waited: Duration,
    ) -> Option<Verdict> {
        let origin = match &self.origin {
            Some(origin) => origin.clone(),
            None => match find_origin(&records, session, owner, waited) {
                Search::Found(origin) => origin,
                Search::TooEarly => return None,
                Search::OfAnotherUser(why) => return Some(no_success(why)),
                Search::NoRecords => return Some(self.without_records(session)),
            },
        };

        let own = origin.own(records);
        let is_recorded = !own.is_empty();
        for record in own {
            self.finished
                .insert(record.parsed_id.task, Arc::new(record));
        }

        match self.failure() {
            Some(failure) => Some(failure),
            None if is_recorded && self.has_every_result() => Some(success("completed")),
            None if waited < PATIENCE => None,
            None => Some(self.without_records(session)),
        }
    }

    fn without_records(&self, session: &Session) -> Verdict {
        if self.has_every_result() {
            return success("completed, as far as the queue remembers");
        }
        if self.origin.is_some() {
            return no_success("left the queue; result unknown");
        }

        let unknown = "no such job is in the queue or in accounting";
        match session.store.snapshot().mine.gaps.failure() {
            Some(failure) => no_success(format!("{unknown}; but {failure}")),
            None => no_success(unknown),
        }
    }

    fn has_every_result(&self) -> bool {
        count_tasks(self.finished.values()) >= self.tasks.max(1)
    }

    /// The verdict, if any of it is known not to have completed.
    fn failure(&self) -> Option<Verdict> {
        let mut failed = self.finished.values().filter(|job| !job.has_completed());
        let first = failed.next()?;
        let ending = first.ending();

        let is_plain_job = first.array.is_none() && self.finished.len() == 1;
        if is_plain_job || first.id == self.target.id {
            return Some(no_success(ending));
        }

        let id = &first.id;
        Some(no_success(match count_tasks(failed) {
            0 => format!("{id}: {ending}"),
            others => format!("{id}: {ending}; {others} more did not complete"),
        }))
    }
}

/// The outcome of [`find_origin`].
enum Search {
    Found(Origin),
    TooEarly,
    /// With the words that say so.
    OfAnotherUser(String),
    NoRecords,
}

/// Finds among accounting's `records` the job that is meant, when the queue has never shown it.
fn find_origin(records: &[Job], session: &Session, owner: Owner, waited: Duration) -> Search {
    let user = session.store.snapshot().user.clone();
    let latest = records
        .iter()
        .filter(|record| owner == Owner::Anyone || record.user == user)
        .max_by_key(|record| record.ended);

    // A job that has just ended may not be in accounting yet, while an older one with its id is.
    let lag = session
        .scheduler()
        .map_or(0, |scheduler| scheduler.info().accounting_lag);
    let is_recent =
        |record: &Job| record.ended >= Some(session.host_time() - RECENT_LAGS * lag as Time);
    if waited < seconds(lag) && !latest.is_some_and(is_recent) {
        return Search::TooEarly;
    }

    match (latest, records.first()) {
        (Some(latest), _) => Search::Found(Origin::of(latest)),
        (None, Some(other)) => Search::OfAnotherUser(format!(
            "no such job of {user} is known; \
             accounting's job of that id is of {}, and --all accepts it",
            other.user
        )),
        (None, None) => Search::NoRecords,
    }
}

fn never_starts(job: &Job) -> bool {
    matches!(
        job.wait,
        Some(WaitReason::DependencyFailed | WaitReason::DependencyStuck)
    )
}

fn count_tasks<'a>(jobs: impl IntoIterator<Item = &'a Arc<Job>>) -> u64 {
    jobs.into_iter().map(|job| u64::from(job.tasks())).sum()
}
