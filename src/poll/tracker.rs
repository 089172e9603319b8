//! Compares each listing of my jobs with the last: what started, what ended, and what to keep on screen.
//! Only successful listings come here, so a failed poll ends no job.

mod arrays;
mod expected;

use super::{Notice, NoticeKind, Snapshot, Whose};
use crate::{
    model::{Action, Job, JobIndex, JobState, Jobs, Origin, Text, Time, WaitReason, units},
    source::{self, Error},
};
use arrays::Tally;
use expected::Expected;
use foldhash::{HashMap, HashSet};
use std::{collections::VecDeque, sync::Arc};

/// How long a job stays on screen after its end.
const LINGER: Time = 300;
/// How long accounting is given to learn of a job. Grid Engine writes its file every 15 s.
const PATIENCE: Time = 45;
/// The same while accounting is failing.
const PATIENCE_IN_FAILURE: Time = 600;
/// How long an array's results are kept after its end, as one of its tasks may be requeued.
const TALLY_LASTS: Time = 3600;
const REMEMBERED: usize = 1000;

/// What to ask accounting, about the jobs that have left the queue.
#[derive(Debug, PartialEq)]
pub enum Lookback {
    Job(Text),
    Since(Time),
}

#[derive(Default)]
pub struct Tracker {
    /// My jobs in the last listing, and its time.
    last: Option<(Jobs, Time)>,
    /// Everyone's finished jobs in the last listing.
    others_finished: Vec<Arc<Job>>,
    /// Jobs that were seen to end, oldest first.
    ended: VecDeque<Arc<Job>>,
    /// Jobs that left the queue, until accounting says how.
    unresolved: Vec<Arc<Job>>,
    arrays: HashMap<u64, Tally>,
    pub expected: Expected,
}

impl Tracker {
    /// My jobs in the last listing.
    pub fn listed(&self) -> Jobs {
        self.last
            .as_ref()
            .map(|(jobs, _)| jobs.clone())
            .unwrap_or_default()
    }

    pub fn has_unresolved(&self) -> bool {
        !self.unresolved.is_empty()
    }

    /// It covers whole arrays, as tasks can come and go between two listings.
    pub fn lookback(&self) -> Option<Lookback> {
        let first = self.unresolved.first()?;
        if self
            .unresolved
            .iter()
            .all(|job| job.parsed_id.number == first.parsed_id.number && job.server == first.server)
        {
            return Some(Lookback::Job(
                first
                    .array
                    .as_ref()
                    .map_or(&first.id, |array| &array.id)
                    .clone(),
            ));
        }

        let since = |job: &Arc<Job>| self.origin(job).since().or(job.ended);
        Some(Lookback::Since(
            self.unresolved
                .iter()
                .filter_map(since)
                .min()?
                .saturating_sub(60),
        ))
    }

    fn origin(&self, job: &Job) -> Origin {
        match self.arrays.get(&job.parsed_id.number) {
            Some(tally) if job.array.is_some() => tally.origin.clone(),
            _ => Origin::of(job),
        }
    }

    fn tally(&mut self, task: &Job) -> &mut Tally {
        self.arrays
            .entry(task.parsed_id.number)
            .or_insert_with(|| Tally::new(task))
    }

    /// For a history without accounting.
    pub fn finished(&self, whose: Whose) -> Vec<Arc<Job>> {
        let listed = self
            .last
            .iter()
            .flat_map(|(jobs, _)| jobs.iter())
            .filter(|job| job.is_over());
        let others = self
            .others_finished
            .iter()
            .filter(|_| whose == Whose::Everyone);
        listed.chain(&self.ended).chain(others).cloned().collect()
    }

    /// My jobs and, if the listing has them, everyone's, as they are shown; and the news.
    /// A list that has not changed is the one in `before`, so that nothing is sorted or drawn again.
    pub fn update(
        &mut self,
        listing: &Jobs,
        whose: Whose,
        before: &Snapshot,
        now: Time,
    ) -> (Jobs, Option<Jobs>, Vec<Notice>) {
        let (last, then) = self.last.take().unzip();
        let (mut mine, mut notices, mut any_old) = (
            Vec::with_capacity(last.as_ref().map_or(0, |last| last.len())),
            Vec::new(),
            false,
        );
        let is_old =
            |job: &Job| job.is_over() && job.ended.is_none_or(|ended| ended < now - LINGER);
        let mut any_over = false;
        let mut near_limit = Vec::new();
        // One pass, as each job read is a cache miss in a large queue.
        for job in listing.iter() {
            any_over |= job.is_over();
            any_old |= is_old(job);
            if job.user == before.user {
                mine.push(job.clone());
                if then.is_some_and(|then| has_neared_limit(job, then, now)) {
                    near_limit.push(job.as_ref());
                }
            }
        }
        notices.extend(warn_of_limits(near_limit, now));

        match &last {
            Some(last) => self.compare(last, &mine, now, &mut notices),
            None => {
                for task in mine.iter().filter(|job| job.array.is_some()) {
                    let tally = self.tally(task);
                    tally.see(task);
                    tally.started |= !task.state.is_waiting();
                }

                let live = self.live_numbers(&mine);
                for (_, tally) in self
                    .arrays
                    .iter_mut()
                    .filter(|(number, _)| !live.contains(number))
                {
                    tally.ended = Some(now);
                }
            }
        }
        self.expected.drop_before(now - LINGER);
        self.arrays
            .retain(|_, tally| tally.ended.is_none_or(|ended| ended > now - TALLY_LASTS));

        if whose == Whose::Everyone {
            self.others_finished = if any_over {
                listing
                    .iter()
                    .filter(|job| job.is_over() && job.user != before.user)
                    .cloned()
                    .collect()
            } else {
                Vec::new()
            };
        }
        let mine = Arc::new(mine);
        let mut lingering: HashMap<_, _> = self
            .ended
            .iter()
            .chain(&self.unresolved)
            .filter(|job| !is_old(job))
            .map(|job| ((job.parsed_id, &job.server), job))
            .collect();
        if !lingering.is_empty() {
            mine.iter()
                .for_each(|job| _ = lingering.remove(&(job.parsed_id, &job.server)));
        }
        let mut lingering: Vec<_> = lingering.into_values().collect();
        lingering.sort_by_key(|job| job.parsed_id);
        let shown = |jobs: &Jobs, previous: &Option<Jobs>| {
            let jobs = match !any_old && lingering.is_empty() {
                true => jobs.clone(),
                false => Arc::new(
                    jobs.iter()
                        .filter(|job| !is_old(job))
                        .chain(lingering.iter().copied())
                        .cloned()
                        .collect(),
                ),
            };
            let same = |old: &Jobs| {
                old.len() == jobs.len()
                    && old
                        .iter()
                        .zip(jobs.iter())
                        .all(|(a, b)| Arc::ptr_eq(a, b) || a == b)
            };
            previous.clone().filter(same).unwrap_or(jobs)
        };
        let lists = (
            shown(&mine, &before.mine.value),
            (whose == Whose::Everyone).then(|| shown(listing, &before.everyone.value)),
        );
        self.last = Some((mine, now));
        notices.dedup();
        (lists.0, lists.1, Notice::condense(notices))
    }

    fn compare(
        &mut self,
        old: &[Arc<Job>],
        new: &[Arc<Job>],
        now: Time,
        notices: &mut Vec<Notice>,
    ) {
        let same = |(a, b): &(&Arc<Job>, &Arc<Job>)| Arc::ptr_eq(a, b);
        let head = old.iter().zip(new).take_while(same).count();
        let tail = old[head..]
            .iter()
            .rev()
            .zip(new[head..].iter().rev())
            .take_while(same)
            .count();
        let (gone, come) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
        let mut earlier: HashMap<_, _> = gone.iter().map(|job| (job.id.as_str(), job)).collect();
        let mut endings = Vec::new();
        for job in come {
            let was = earlier.remove(job.id.as_str());
            if job.array.is_some() {
                self.tally(job).see(job);
            }
            match (was.map(|was| (was.state, was.is_over())), job.state) {
                // It can also be requeued, and end again, between two listings.
                (Some((_, true)), _)
                    if job.is_over() && was.is_some_and(|was| was.started == job.started) => {}
                _ if job.is_over() => endings.push(job.clone()),
                (Some((JobState::Running | JobState::Suspended | JobState::Ending, _)), state)
                    if state.is_waiting() =>
                {
                    notices.extend((!self.expected.has(Action::Requeue, job)).then(|| {
                        Notice::about(job, NoticeKind::Requeued, "was preempted or requeued")
                    }));
                }
                (Some((JobState::Running, _)), JobState::Suspended) => notices.push(Notice::about(
                    job,
                    NoticeKind::Requeued,
                    "was preempted or suspended",
                )),
                (was, JobState::Error) if was.is_none_or(|(state, _)| state != JobState::Error) => {
                    notices.push(Notice::about(job, NoticeKind::Failed, "could not start"))
                }
                _ if job.wait.is_some_and(WaitReason::is_hopeless)
                    && was.is_none_or(|was| was.wait != job.wait) =>
                {
                    notices.push(Notice::about(
                        job,
                        NoticeKind::Failed,
                        &format!("is stuck ({})", job.situation()),
                    ))
                }
                (was, JobState::Running) if was.is_none_or(|(state, _)| state.is_waiting()) => {
                    let announced = job.array.is_some()
                        && std::mem::replace(&mut self.tally(job).started, true);
                    notices.extend((!announced).then(|| {
                        Notice::about(
                            job,
                            NoticeKind::Started,
                            &format!("started on {}", job.nodes),
                        )
                    }));
                }
                _ => {}
            }
        }

        let parts = JobIndex::new(
            come.iter()
                .filter(|job| job.array.is_some() && !earlier.is_empty()),
        );
        for job in earlier.into_values().filter(|job| !job.is_over()) {
            // The row of an array's waiting tasks changes its id as they start.
            let tasks = job.array.as_ref().map(|array| &array.tasks);
            if tasks.is_some() && !parts.with_tasks(job.parsed_id.number, tasks).is_empty() {
                continue;
            }
            let left = Job {
                ended: Some(now),
                wait: None,
                ..Job::clone(job)
            };
            if self.expected.has(Action::Cancel, job)
                || job.state == JobState::Ending && job.started.is_none()
            {
                endings.push(Arc::new(Job {
                    state: JobState::Cancelled,
                    ..left
                }));
            } else if self.unresolved.len() < 20 * REMEMBERED {
                self.unresolved.push(Arc::new(Job {
                    state: JobState::Unknown,
                    vanished: true,
                    ..left
                }));
            }
        }
        self.announce(endings, new, now, notices);
    }

    /// Takes accounting's answer to [`Self::lookback`].
    pub fn resolve(&mut self, found: source::Result<Vec<Job>>, now: Time) -> Vec<Notice> {
        let patience = match found {
            Ok(_) => PATIENCE,
            Err(Error::Unsupported(_)) => 0,
            Err(_) => PATIENCE_IN_FAILURE,
        };
        let mut found_by_job = HashMap::<_, Vec<Job>>::default();
        for record in found.unwrap_or_default() {
            found_by_job
                .entry((record.parsed_id.number, record.server.clone()))
                .or_default()
                .push(record);
        }

        let unresolved = std::mem::take(&mut self.unresolved);
        let mut own = Vec::new();
        for job in &unresolved {
            let records = found_by_job
                .remove(&(job.parsed_id.number, job.server.clone()))
                .unwrap_or_default();
            own.extend(self.origin(job).own(records).into_iter().map(Arc::new));
        }
        for task in own.iter().filter(|record| record.array.is_some()) {
            self.tally(task).see_if_new(task);
        }

        let own = JobIndex::new(&own);
        let mut endings = Vec::new();
        for job in unresolved {
            let mut records = own.with_tasks(job.parsed_id.number, Some(&job.task_set()));
            // A record from before this run is that of an earlier one.
            records.retain(|record| record.server == job.server && record.ended >= job.started);

            let recorded: u64 = records.iter().map(|record| u64::from(record.tasks())).sum();
            if recorded < u64::from(job.tasks()) && job.ended > Some(now - patience) {
                self.unresolved.push(job);
            } else if records.is_empty() {
                endings.push(job);
            } else {
                endings.extend(records.into_iter().cloned());
            }
        }

        let mut notices = Vec::new();
        self.announce(endings, &self.listed(), now, &mut notices);
        Notice::condense(notices)
    }

    /// The numbers of the jobs that have not ended, or of which nobody knows yet how.
    fn live_numbers(&self, listed: &[Arc<Job>]) -> HashSet<u64> {
        listed
            .iter()
            .filter(|job| !job.is_over())
            .chain(&self.unresolved)
            .map(|job| job.parsed_id.number)
            .collect()
    }

    fn announce(
        &mut self,
        endings: Vec<Arc<Job>>,
        listed: &[Arc<Job>],
        now: Time,
        notices: &mut Vec<Notice>,
    ) {
        let mut touched = HashMap::default();
        for job in &endings {
            let is_news =
                !(job.state == JobState::Cancelled && self.expected.has(Action::Cancel, job));
            if job.array.is_some() {
                self.tally(job).see(job);
                touched
                    .entry(job.parsed_id.number)
                    .or_insert((job, false))
                    .1 |= is_news;
            } else if is_news {
                notices.push(match job.state {
                    JobState::Failed => Notice::about(
                        job,
                        NoticeKind::Failed,
                        &format!("failed: {}", job.ending()),
                    ),
                    _ => Notice::about(job, NoticeKind::Ended, &job.ending()),
                });
            }
        }

        if !touched.is_empty() {
            let live = self.live_numbers(listed);
            for (job, is_news) in touched
                .into_values()
                .filter(|(job, _)| !live.contains(&job.parsed_id.number))
            {
                let tally = self.tally(job);
                tally.ended = Some(now);

                let kind = if tally.count(JobState::Failed) > 0 {
                    NoticeKind::Failed
                } else {
                    NoticeKind::Ended
                };
                if is_news {
                    notices.push(Notice::about(
                        job,
                        kind,
                        &format!("ended: {}", tally.summary()),
                    ));
                }
            }
        }

        self.ended.extend(endings);
        self.ended
            .drain(..self.ended.len().saturating_sub(REMEMBERED));
    }
}

/// Whether, between two listings, it has come within a tenth of its limit, or a quarter of an hour if that is less.
fn has_neared_limit(job: &Job, then: Time, now: Time) -> bool {
    let Some((deadline, limit)) = job.deadline().zip(job.time_limit) else {
        return false;
    };
    let warn_at = deadline.saturating_sub((limit / 10).min(900) as Time);
    job.state == JobState::Running && then < warn_at && warn_at <= now
}

/// One notice for each job, and one for all these tasks of an array.
fn warn_of_limits(mut jobs: Vec<&Job>, now: Time) -> Vec<Notice> {
    jobs.sort_by_key(|job| (job.parsed_id.number, job.deadline()));

    let notice = |tasks: &[&Job]| {
        let first = tasks[0];
        let left = units::rough(units::between(now, first.deadline().unwrap_or(now)));
        let what = match tasks.len() {
            _ if first.array.is_none() => format!("reaches its time limit in {left}"),
            1 => format!(
                "has a task, {}, that reaches its time limit in {left}",
                first.id
            ),
            count => format!("has {count} tasks that near their time limit, the first in {left}"),
        };
        Notice::about(first, NoticeKind::NearLimit, &what)
    };
    jobs.chunk_by(|a, b| a.parsed_id.number == b.parsed_id.number && a.server == b.server)
        .map(notice)
        .collect()
}

#[cfg(test)]
mod tests;
