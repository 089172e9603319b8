//! Waits until some jobs have ended, and finds out how.

use super::{
    Link, Session, Whose,
    once::Visit,
    pace::{interval, seconds},
};
use crate::{
    model::{Job, JobState, Target, Wait},
    source::{self, Past},
};
use std::{collections::BTreeMap, time::Instant};

/// How long accounting is given to learn of a job that has left the queue.
const PATIENCE: u64 = 45;

/// What is known of one id.
#[derive(Debug)]
pub struct Progress {
    pub target: Target,
    /// Its entries that are still in the queue.
    pub live: Vec<Job>,
    /// Whether all of it completed, and how it ended in words.
    pub verdict: Option<(bool, String)>,
    finished: BTreeMap<(u64, u32), Job>,
    /// The most tasks that it was seen to have. Fewer results than this prove no success.
    tasks: u64,
    gone_since: Option<Instant>,
}

impl Progress {
    pub fn new(target: Target) -> Self {
        Self { target, live: Vec::new(), verdict: None, finished: BTreeMap::new(), tasks: 0, gone_since: None }
    }

    fn results(&self) -> u64 {
        self.finished.values().map(|job| u64::from(job.tasks())).sum()
    }

    /// A part of a range counts only as far as the id names it.
    fn see<'a>(&mut self, jobs: impl Iterator<Item = &'a Job>) {
        let (over, live): (Vec<_>, Vec<_>) =
            jobs.filter(|job| self.target.covers(job)).cloned().partition(Job::is_over);
        self.finished.extend(over.into_iter().filter(|job| job.state.is_final()).map(|job| (job.order, job)));
        // A job that was requeued has not ended after all.
        self.finished.retain(|order, _| live.iter().all(|job| job.order != *order));
        let named = self.target.tasks.as_ref().map_or(u64::MAX, |tasks| tasks.count().into());
        self.tasks =
            self.tasks.max(self.results() + live.iter().map(|job| u64::from(job.tasks())).sum::<u64>()).min(named);
        self.live = live;
    }

    async fn conclude(&mut self, session: &Session) -> source::Result<()> {
        let is_array = self.finished.values().any(|job| job.array.is_some());
        let mut has_accounting = false;
        // An array's early tasks may have left the queue before the first listing.
        if self.results() < self.tasks.max(1) || is_array {
            let records = session.scheduler()?.history(Past::Job(&self.target)).await;
            has_accounting = records.is_ok();
            self.finished.extend(
                records
                    .into_iter()
                    .flat_map(|records| records.value)
                    .filter(|job| self.target.covers(job))
                    .map(|job| (job.order, job)),
            );
        }
        let waited = self.gone_since.get_or_insert_with(Instant::now).elapsed().as_secs();
        self.verdict = match self.finished.values().find(|job| job.state != JobState::Completed) {
            Some(job) if job.id == self.target.id => Some((false, job.ending())),
            Some(job) => {
                let others = self
                    .finished
                    .values()
                    .filter(|job| job.state != JobState::Completed)
                    .map(|job| u64::from(job.tasks()))
                    .sum::<u64>()
                    - u64::from(job.tasks());
                let more = if others > 0 { format!("; {others} more did not complete") } else { String::new() };
                Some((false, format!("{}: {}{more}", job.id, job.ending())))
            }
            None if self.results() >= self.tasks.max(1) => Some((true, "completed".to_owned())),
            None if has_accounting
                && waited < if self.tasks > 0 { PATIENCE } else { session.scheduler()?.info().accounting_lag } =>
            {
                None
            }
            None if self.tasks == 0 => Some((false, "no such job is in the queue or in accounting".to_owned())),
            None => Some((false, "left the queue; result unknown".to_owned())),
        };
        Ok(())
    }
}

/// Returns when each has its verdict. `show` is told of each round, with the trouble if it failed.
pub async fn wait(
    visit: &mut Visit,
    jobs: &mut [Progress],
    mut show: impl FnMut(&[Progress], Option<&str>),
) -> Result<(), String> {
    let mut whose = None;
    loop {
        let began = Instant::now();
        let trouble = match visit.sessions().next() {
            Some(session) => round(session, jobs, &mut whose).await.err().map(|error| error.to_string()),
            None => Some("the connection was lost".to_owned()),
        };
        show(jobs, trouble.as_deref());
        if jobs.iter().all(|job| job.verdict.is_some()) {
            return Ok(());
        }
        let (Some(snapshot), took) = (visit.snapshots().pop(), began.elapsed()) else { return Ok(()) };
        if let Link::Stopped(why) = &snapshot.link {
            return Err(why.clone());
        }
        let rows = snapshot.jobs(whose == Some(Whose::Everyone)).value.as_ref().map_or(0, |jobs| jobs.len());
        let forced = visit.sessions().next().and_then(|session| session.store.context.interval);
        let pace = interval(
            snapshot.scheduler().map_or(seconds(5), |info| info.pace),
            rows,
            trouble.is_some() && snapshot.link != Link::Up,
            forced,
        );
        tokio::time::sleep(pace.max(took).max(snapshot.host.min_interval.unwrap_or(seconds(600)))).await;
        visit.connect(None).await;
    }
}

async fn round(session: &Session, jobs: &mut [Progress], whose: &mut Option<Whose>) -> source::Result<()> {
    let mut listing = session.read_jobs(whose.unwrap_or(Whose::Mine)).await?;
    if whose.is_none() {
        let is_listed = |progress: &Progress, listing: &[std::sync::Arc<Job>]| {
            listing.iter().any(|job| progress.target.covers(job))
        };
        let own = listing.clone();
        if !jobs.iter().all(|progress| is_listed(progress, &own)) {
            listing = session.read_jobs(Whose::Everyone).await?;
        }
        let foreign = jobs.iter().any(|progress| is_listed(progress, &listing) && !is_listed(progress, &own));
        *whose = Some(if foreign { Whose::Everyone } else { Whose::Mine });
    }
    for progress in jobs.iter_mut().filter(|progress| progress.verdict.is_none()) {
        progress.see(listing.iter().map(AsRef::as_ref));
        if progress.live.is_empty() {
            progress.conclude(session).await?;
        } else if progress.live.iter().all(|job| job.wait == Some(Wait::DependencyFailed)) {
            progress.verdict = Some((false, progress.live[0].situation()));
        }
    }
    Ok(())
}
