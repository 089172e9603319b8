//! Reads what the queue and accounting have of one job or array. Accounting is asked at most once.

use crate::{
    model::{Job, JobIndex, JobKey, JobState, Target, Time, units::DAY},
    poll::{NotFound, Session, Whose, history::mark_cancels},
    source::{self, Error, HistoryQuery, Partial},
};
use foldhash::HashSet;
use std::sync::Arc;

/// Slurm gives a requeued task a new time of submission. The array's other tasks may have ended so
/// many seconds before that.
const LONGEST_ARRAY: Time = 30 * DAY as Time;

/// The records with one number, which may be those of several jobs.
#[derive(Default)]
pub struct Records {
    listed: Vec<Arc<Job>>,
    /// From accounting, and from what was seen to leave the queue.
    ended: Vec<Arc<Job>>,
    accounting: Accounting,
}

#[derive(Default)]
enum Accounting {
    /// It was not asked, or has no record at all, which proves nothing of any task.
    #[default]
    Nothing,
    /// It has all that ended before this time, by the host's clock.
    CompleteUntil(Time),
    Failed(Error),
}

impl Session {
    pub(super) async fn read_records_of(&self, job: &Job) -> source::Result<Records> {
        let id = job.whole_id();
        let Some(target) = self.scheduler()?.target(id) else {
            return Err(Error::Refused(Target::NOT_AN_ID.to_owned()));
        };

        let mut records = self.read_listed(&target).await?;
        if job.array.is_some() {
            self.add_ended(&target, &mut records).await?;
        } else {
            records.ended.push(Arc::new(job.clone()));
        }
        Ok(records)
    }

    /// The entry that stands for what `target` names, and the records around it.
    pub(super) async fn find_records(
        &self,
        target: &Target,
    ) -> Result<(Arc<Job>, Records), NotFound> {
        let mut records = self.read_listed(target).await.map_err(NotFound::NoQueue)?;

        let is_plain_job = records.listed.iter().any(|job| job.array.is_none());
        if !is_plain_job {
            let adding = self.add_ended(target, &mut records);
            adding.await.map_err(NotFound::NoQueue)?;
        }
        if let Some(job) = records.best_entry(target)? {
            return Ok((job, records));
        }

        // Another user's job is refused in other words than one that does not exist.
        let everyones = self.read_jobs(Whose::Everyone).await.unwrap_or_default();
        if let Some(job) = everyones.iter().find(|job| target.covers(job)) {
            return Ok((job.clone(), records));
        }

        Err(match records.accounting {
            Accounting::Failed(error) => NotFound::NoAccounting(error),
            _ => NotFound::Unknown,
        })
    }

    async fn read_listed(&self, target: &Target) -> source::Result<Records> {
        let listing = self.read_jobs(Whose::Mine).await?;
        let listed = listing.iter().filter(|job| has_number(job, target));

        Ok(Records {
            listed: listed.cloned().collect(),
            ..Records::default()
        })
    }

    /// It follows the listing, so that a task that ends between the two is in both.
    async fn add_ended(&self, target: &Target, records: &mut Records) -> source::Result<()> {
        let scheduler = self.scheduler()?;
        let snapshot = self.store.snapshot();

        let mut seen = self.store.tracker().finished(Whose::Mine);
        seen.retain(|job| has_number(job, target));

        let lag = scheduler.info().accounting_lag;
        let complete_until = match lag {
            0 => Time::MAX,
            _ => self.host_time().saturating_sub_unsigned(lag),
        };

        let mut recorded = Vec::new();
        records.accounting = match scheduler.history(HistoryQuery::Job(target)).await {
            Ok(Partial { value, gaps }) => {
                recorded = value;
                match gaps.failure() {
                    Some(gap) => Accounting::Failed(Error::Unparsable(gap)),
                    None if recorded.is_empty() => Accounting::Nothing,
                    None => Accounting::CompleteUntil(complete_until),
                }
            }
            Err(error) => Accounting::Failed(error),
        };
        mark_cancels(&mut recorded, &seen);

        // Accounting may not know yet of what has just ended.
        let departed = scheduler.departed_jobs(&snapshot.user).await;
        let departed = departed.unwrap_or_default().into_iter().map(|job| Job {
            state: JobState::Unknown,
            vanished: true,
            ..job
        });

        let found = recorded.into_iter().chain(departed);
        let found = found.filter(|job| has_number(job, target));
        records.ended = found.map(Arc::new).chain(seen).collect();

        let remembered = self.store.tracker().endings.entries_of(target);
        records.ended.extend(remembered);

        records.drop_unnumbered_tasks();
        Ok(())
    }
}

fn has_number(job: &Job, target: &Target) -> bool {
    let has_its_number = job.parsed_id.number == target.number && target.is_on_server_of(job);
    has_its_number || target.by_own_number(job).is_some()
}

impl Records {
    /// For some seconds, Slurm's accounting can show an array's last task as a plain job. It would
    /// pass for a task 0.
    fn drop_unnumbered_tasks(&mut self) {
        let tasks = self.all().filter(|job| job.array.is_some());
        let submissions: HashSet<_> = tasks.filter_map(|task| task.submitted).collect();

        let is_of_array = |job: &Job| job.submitted.is_some_and(|it| submissions.contains(&it));
        self.ended
            .retain(|job| job.array.is_some() || !is_of_array(job));
    }

    fn all(&self) -> impl Iterator<Item = &Arc<Job>> {
        self.listed.iter().chain(&self.ended)
    }

    /// The scheduler knows most of an entry that it still lists. An id in accounting may have been
    /// used before, so there the latest counts.
    fn best_entry(&self, target: &Target) -> Result<Option<Arc<Job>>, NotFound> {
        let is_named = |job: &&Arc<Job>| target.covers(job) || target.by_own_number(job).is_some();

        let named: Vec<_> = self.all().filter(is_named).collect();
        if let Some(why) = JobIndex::ambiguity(&named) {
            return Err(NotFound::SeveralServers(why));
        }

        let listed = self.listed.iter().filter(is_named);
        let listed = listed.min_by_key(|job| (job.has_completed(), job.parsed_id));
        let ended = self.ended.iter().filter(is_named);
        let ended = ended.max_by_key(|job| (!job.vanished, job.started.is_some(), job.ended));

        Ok(listed.or(ended).cloned())
    }

    /// Those of `job` or its array. It fails if the scheduler would now take its id for another's.
    pub(super) fn own(&self, job: &Job) -> source::Result<Vec<&Arc<Job>>> {
        let is_listed = self.listed.iter().any(|entry| entry.is_sibling_of(job));
        let has_passed_on = is_listed && !self.listed.iter().any(|entry| is_own(entry, job));

        if has_passed_on || job.is_earlier_run {
            let why = "a later job or run has its id. Choose that one".to_owned();
            return Err(Error::Refused(why));
        }
        Ok(self.all().filter(|entry| is_own(entry, job)).collect())
    }

    /// Whether a task that has no record among `own` can never have started.
    pub(super) fn is_complete(&self, own: &[&Arc<Job>]) -> bool {
        let Accounting::CompleteUntil(time) = self.accounting else {
            return false;
        };

        // While tasks are ending, one may be neither in the queue nor in accounting.
        let is_old = |job: &&Arc<Job>| job.is_over() && job.ended < Some(time);
        time == Time::MAX || own.iter().all(is_old)
    }

    /// `None` too where the site has no accounting.
    pub(super) fn fault(&self) -> Option<&Error> {
        match &self.accounting {
            Accounting::Failed(Error::Unsupported(_)) => None,
            Accounting::Failed(error) => Some(error),
            Accounting::Nothing | Accounting::CompleteUntil(_) => None,
        }
    }
}

/// Whether `entry` is a record of `job` or its array, and not of another job that has had its id.
fn is_own(entry: &Job, job: &Job) -> bool {
    if !entry.is_sibling_of(job) || entry.user != job.user {
        return false;
    }

    let since = job.submitted.or(job.started);
    let ended_before = |time: Option<Time>| entry.ended.is_some() && entry.ended < time;

    // There is only one host here, so any id will do for it.
    let is_later = !JobKey::of(Default::default(), job).names(entry);
    if !is_later && !ended_before(since) {
        return true;
    }

    let is_alike = entry.array.is_some() && job.array.is_some();
    is_alike
        && entry.given_name() == job.given_name()
        && !ended_before(since.map(|time| time.saturating_sub(LONGEST_ARRAY)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::scheduler::slurm::id::identity;

    #[test]
    fn an_arrays_unnumbered_record_is_dropped_and_an_earlier_jobs_is_not() {
        let job = |id, submitted| {
            Arc::new(Job {
                submitted: Some(submitted),
                ..identity(id).unwrap()
            })
        };
        let mut records = Records {
            listed: vec![job("7_4", 20)],
            ended: vec![job("7", 10), job("7", 20), job("7_1", 20)],
            ..Records::default()
        };

        records.drop_unnumbered_tasks();
        assert_eq!(records.ended, [job("7", 10), job("7_1", 20)]);
    }
}
