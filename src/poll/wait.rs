//! Waits until some jobs have ended, and finds out how.

use super::{
    Link, Session, Whose,
    once::Visit,
    pace::{interval, seconds},
};
use crate::{
    model::{Job, JobIndex, Origin, Target, Time, WaitReason},
    source::{self, Error, HistoryQuery},
};
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tokio::time::Instant;

/// How long accounting is given to learn of a job that has left the queue.
const PATIENCE: Duration = seconds(45);
/// How long accounting may refuse. One that is merely down is waited for without end, like a lost link.
const PATIENCE_IN_REFUSAL: Duration = seconds(600);

/// What is known of one id.
#[derive(Debug)]
pub struct Progress {
    pub target: Target,
    /// Its entries that are still in the queue.
    pub live: Vec<Arc<Job>>,
    /// Whether all of it completed, and how it ended in words.
    pub verdict: Option<(bool, String)>,
    /// `None` until the queue has shown it.
    origin: Option<Origin>,
    /// By task.
    finished: BTreeMap<u32, Arc<Job>>,
    /// The most tasks that it was seen to have. Fewer results than this prove no success.
    tasks: u64,
    gone_since: Option<Instant>,
}

/// Whose job an id may name.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Owner {
    /// `--user`.
    Named,
    /// Anyone's in the queue, but only the user's own in accounting, where an id may be years old.
    Usual,
    /// `--all`.
    Anyone,
}

fn count_tasks<'a>(jobs: impl IntoIterator<Item = &'a Arc<Job>>) -> u64 {
    jobs.into_iter().map(|job| u64::from(job.tasks())).sum()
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
        }
    }

    fn see(&mut self, listing: &JobIndex) {
        let mut entries = listing.covered(&self.target);
        if let Some(origin) = &self.origin {
            entries.retain(|job| job.user == origin.user());
        }
        if let Some(why) = JobIndex::ambiguity(&entries) {
            self.verdict = Some((false, why));
            return;
        }
        if let Some(first) = entries.first() {
            self.target.server.clone_from(&first.server);
        }

        self.live.clear();
        for job in entries {
            self.origin
                .get_or_insert_with(|| Origin::of(job))
                .include(job);
            if job.state.is_final() {
                self.finished.insert(job.parsed_id.task, job.clone());
            } else if !job.is_over() {
                // A job that was requeued has not ended after all.
                self.finished.remove(&job.parsed_id.task);
                self.live.push(job.clone());
                self.gone_since = None;
            }
        }

        // A part of a range counts only as far as the id names it.
        let named = self
            .target
            .tasks
            .as_ref()
            .map_or(u64::MAX, |tasks| tasks.count().into());
        self.tasks = self
            .tasks
            .max(count_tasks(self.finished.values().chain(&self.live)))
            .min(named);
    }

    fn has_every_result(&self) -> bool {
        count_tasks(self.finished.values()) >= self.tasks.max(1)
    }

    /// The verdict, if any of it is known not to have completed.
    fn failure(&self) -> Option<(bool, String)> {
        let mut failed = self.finished.values().filter(|job| !job.has_completed());
        let first = failed.next()?;
        if first.array.is_none() && self.finished.len() == 1 || first.id == self.target.id {
            return Some((false, first.ending()));
        }

        let others = count_tasks(failed);
        let more = if others > 0 {
            format!("; {others} more did not complete")
        } else {
            String::new()
        };
        Some((false, format!("{}: {}{more}", first.id, first.ending())))
    }

    /// Finds the verdict on a job that has nothing left in the queue, unless it is too early to tell.
    async fn conclude(&mut self, session: &Session, owner: Owner) -> source::Result<()> {
        let waited = self.gone_since.get_or_insert_with(Instant::now).elapsed();

        // An array's early tasks may have left the queue before the first listing.
        let is_array = self.finished.values().any(|job| job.array.is_some());
        if self.has_every_result() && !is_array {
            self.verdict = self.failure().or(Some((true, "completed".to_owned())));
            return Ok(());
        }

        self.verdict = match self.read_records(session).await {
            Ok(records) => self.judge(records, session, owner, waited),
            Err(_) if self.failure().is_some() => self.failure(),
            Err(Error::Unsupported(_)) => Some(self.without_records(session)),
            Err(error @ (Error::Refused(_) | Error::Unparsable(_)))
                if waited > PATIENCE_IN_REFUSAL =>
            {
                Some((false, format!("result unknown: {error}")))
            }
            Err(error) => return Err(error),
        };
        Ok(())
    }

    async fn read_records(&self, session: &Session) -> source::Result<Vec<Job>> {
        let mut records = session
            .scheduler()?
            .history(HistoryQuery::Job(&self.target))
            .await?;
        if let Some(failure) = records.gaps.failure() {
            return Err(Error::Unparsable(format!("accounting: {failure}")));
        }

        records.value.retain(|record| self.target.covers(record));
        Ok(records.value)
    }

    fn judge(
        &mut self,
        records: Vec<Job>,
        session: &Session,
        owner: Owner,
        waited: Duration,
    ) -> Option<(bool, String)> {
        let lag = session
            .scheduler()
            .map_or(0, |scheduler| scheduler.info().accounting_lag);
        let origin = match &self.origin {
            Some(origin) => origin.clone(),
            None => {
                let user = session.store.snapshot().user.clone();
                let allowed = records
                    .iter()
                    .filter(|record| owner == Owner::Anyone || record.user == user);
                let latest = allowed.max_by_key(|record| record.ended);

                // A job that has just ended may not be in accounting yet, while an older one with its id is.
                let is_recent =
                    |record: &Job| record.ended >= Some(session.host_time() - 3 * lag as Time);
                if waited < seconds(lag) && !latest.is_some_and(is_recent) {
                    return None;
                }
                match (latest, records.first()) {
                    (Some(latest), _) => Origin::of(latest),
                    (None, Some(other)) => {
                        let whose = format!(
                            "accounting's job of that id is of {}, and --all accepts it",
                            other.user
                        );
                        return Some((false, format!("no such job of {user} is known; {whose}")));
                    }
                    (None, None) => return Some(self.without_records(session)),
                }
            }
        };

        let own = origin.own(records);
        let is_recorded = !own.is_empty();
        self.finished.extend(
            own.into_iter()
                .map(|record| (record.parsed_id.task, Arc::new(record))),
        );

        match self.failure() {
            Some(failure) => Some(failure),
            None if is_recorded && self.has_every_result() => Some((true, "completed".to_owned())),
            None if waited < PATIENCE => None,
            None => Some(self.without_records(session)),
        }
    }

    fn without_records(&self, session: &Session) -> (bool, String) {
        if self.has_every_result() {
            return (true, "completed, as far as the queue remembers".to_owned());
        }
        if self.origin.is_some() {
            return (false, "left the queue; result unknown".to_owned());
        }

        let gap = session
            .store
            .snapshot()
            .mine
            .gaps
            .failure()
            .map(|failure| format!("; but {failure}"));
        (
            false,
            format!(
                "no such job is in the queue or in accounting{}",
                gap.unwrap_or_default()
            ),
        )
    }
}

/// Returns when each has its verdict. `show` is told of each round, with the host's time and the trouble if it failed.
pub async fn wait(
    visit: &mut Visit,
    jobs: &mut [Progress],
    owner: Owner,
    mut show: impl FnMut(&[Progress], Time, Option<&str>),
) -> Result<(), String> {
    let mut whose = (owner == Owner::Named).then_some(Whose::Mine);
    loop {
        let began = Instant::now();
        let trouble = match visit.sessions().next() {
            Some(session) => round(session, jobs, owner, &mut whose)
                .await
                .err()
                .map(|error| error.to_string()),
            None => Some("the connection was lost".to_owned()),
        };
        let (Some(snapshot), took) = (visit.snapshots().pop(), began.elapsed()) else {
            return Ok(());
        };

        show(
            jobs,
            snapshot.clock(crate::clock::now()),
            trouble.as_deref(),
        );
        if jobs.iter().all(|job| job.verdict.is_some()) {
            return Ok(());
        }
        if let Link::Stopped(why) = &snapshot.link {
            return Err(why.clone());
        }

        let rows = snapshot
            .jobs(whose == Some(Whose::Everyone))
            .value
            .as_ref()
            .map_or(0, |jobs| jobs.len());
        let forced = visit
            .sessions()
            .next()
            .and_then(|session| session.store.context.interval);
        let pace = interval(
            snapshot.scheduler().map_or(seconds(5), |info| info.pace),
            rows,
            trouble.is_some() && snapshot.link != Link::Up,
            forced,
        );
        tokio::time::sleep(
            pace.max(took)
                .max(snapshot.host.min_interval.unwrap_or(seconds(600))),
        )
        .await;
        visit.connect(None).await;
    }
}

async fn round(
    session: &Session,
    jobs: &mut [Progress],
    owner: Owner,
    whose: &mut Option<Whose>,
) -> source::Result<()> {
    let mut listing = session.read_jobs(whose.unwrap_or(Whose::Mine)).await?;
    if whose.is_none() {
        let count_listed = |listing: &[Arc<Job>]| {
            let index = JobIndex::new(listing);
            jobs.iter()
                .filter(|progress| !index.covered(&progress.target).is_empty())
                .count()
        };

        let own = count_listed(&listing);
        if own < jobs.len() {
            listing = session.read_jobs(Whose::Everyone).await?;
        }
        *whose = Some(if count_listed(&listing) > own {
            Whose::Everyone
        } else {
            Whose::Mine
        });
    }

    let index = JobIndex::new(listing.iter());
    jobs.iter_mut()
        .filter(|progress| progress.verdict.is_none())
        .for_each(|progress| progress.see(&index));

    let mut result = Ok(());
    let never_starts = |job: &Arc<Job>| {
        matches!(
            job.wait,
            Some(WaitReason::DependencyFailed | WaitReason::DependencyStuck)
        )
    };
    for progress in jobs
        .iter_mut()
        .filter(|progress| progress.verdict.is_none())
    {
        if progress.live.is_empty() {
            // Each is asked about, or the patience for the second would begin only when that for the first ends.
            result = result.and(progress.conclude(session, owner).await);
        } else if progress.live.iter().all(never_starts) {
            progress.verdict = Some((false, progress.live[0].situation()));
        }
    }
    result
}
