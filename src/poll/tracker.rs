//! Compares each listing of my jobs with the last: what started, what ended, and what to keep on screen.
//! Only successful listings come here, so a failed poll ends no job.

use super::{Notice, NoticeKind, Snapshot, Whose};
use crate::model::{Action, Job, JobState, Jobs, Target, Time, Wait, units};
use foldhash::{HashMap, HashSet};
use std::{collections::VecDeque, sync::Arc};

/// How long a job stays on screen after its end.
const LINGER: Time = 300;
/// How long accounting is given to learn of a job. Grid Engine writes its file every 15 s.
const PATIENCE: Time = 45;
const REMEMBERED: usize = 1000;

/// How the tasks of an array have ended so far.
#[derive(Default)]
struct Tally {
    started: bool,
    completed: u32,
    failed: u32,
    other: u32,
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
    /// What the user has just done, which is no news to them.
    expected: HashMap<u64, Vec<(Action, Target, Time)>>,
}

impl Tracker {
    pub fn expect(&mut self, action: Action, targets: &[Target], now: Time) {
        for target in targets.iter().filter(|_| matches!(action, Action::Cancel | Action::Requeue)) {
            self.expected.entry(target.number).or_default().push((action, target.clone(), now));
        }
    }

    pub fn forget(&mut self, target: &Target) {
        self.expected.entry(target.number).or_default().retain(|(_, known, _)| known != target);
    }

    fn expects(&self, wanted: Action, job: &Job) -> bool {
        self.expected
            .get(&job.order.0)
            .into_iter()
            .flatten()
            .any(|(action, target, _)| *action == wanted && target.covers(job))
    }

    pub fn unresolved(&self) -> Vec<Arc<Job>> {
        self.unresolved.clone()
    }

    /// For a history without accounting.
    pub fn finished(&self, whose: Whose) -> Vec<Arc<Job>> {
        let listed = self.last.iter().flat_map(|(jobs, _)| jobs.iter()).filter(|job| job.is_over());
        let others = self.others_finished.iter().filter(|_| whose == Whose::Everyone);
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
        let (mut mine, mut notices, mut any_old) =
            (Vec::with_capacity(last.as_ref().map_or(0, |last| last.len())), Vec::new(), false);
        let is_old = |job: &Job| job.is_over() && job.ended.is_none_or(|ended| ended < now - LINGER);
        let mut any_over = false;
        // One pass, as each job read is a cache miss in a large queue.
        for job in listing.iter() {
            any_over |= job.is_over();
            any_old |= is_old(job);
            if job.user == before.user {
                mine.push(job.clone());
                notices.extend(then.and_then(|then| nearing_limit(job, then, now)));
            }
        }
        match &last {
            Some(last) => self.compare(last, &mine, now, &mut notices),
            None => self.arrays.extend(
                mine.iter()
                    .filter(|job| job.array.is_some() && !job.state.is_waiting())
                    .map(|job| (job.order.0, Tally { started: true, ..Tally::default() })),
            ),
        }
        self.expected.retain(|_, actions| actions.iter().any(|&(_, _, at)| at > now - LINGER));
        if whose == Whose::Everyone {
            self.others_finished = if any_over {
                listing.iter().filter(|job| job.is_over() && job.user != before.user).cloned().collect()
            } else {
                Vec::new()
            };
        }
        let mine = Arc::new(mine);
        let mut lingering: HashMap<_, _> =
            self.ended.iter().chain(&self.unresolved).filter(|job| !is_old(job)).map(|job| (job.order, job)).collect();
        if !lingering.is_empty() {
            mine.iter().for_each(|job| _ = lingering.remove(&job.order));
        }
        let mut lingering: Vec<_> = lingering.into_values().collect();
        lingering.sort_by_key(|job| job.order);
        let shown = |jobs: &Jobs, previous: &Option<Jobs>| {
            let jobs = match !any_old && lingering.is_empty() {
                true => jobs.clone(),
                false => {
                    Arc::new(jobs.iter().filter(|job| !is_old(job)).chain(lingering.iter().copied()).cloned().collect())
                }
            };
            let same = |old: &Jobs| {
                old.len() == jobs.len() && old.iter().zip(jobs.iter()).all(|(a, b)| Arc::ptr_eq(a, b) || a == b)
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

    fn compare(&mut self, old: &[Arc<Job>], new: &[Arc<Job>], now: Time, notices: &mut Vec<Notice>) {
        let same = |(a, b): &(&Arc<Job>, &Arc<Job>)| Arc::ptr_eq(a, b);
        let head = old.iter().zip(new).take_while(same).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
        let (gone, come) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
        let mut earlier: HashMap<_, _> = gone.iter().map(|job| (job.id.as_str(), job)).collect();
        let mut parts = HashMap::<u64, Vec<&Job>>::default();
        let mut endings = Vec::new();
        for job in come {
            let was = earlier.remove(job.id.as_str());
            if job.array.is_some() {
                parts.entry(job.order.0).or_default().push(job);
            }
            match (was.map(|was| (was.state, was.is_over())), job.state) {
                (Some((_, true)), _) if job.is_over() => {}
                _ if job.is_over() => endings.push(job.clone()),
                (Some((JobState::Running | JobState::Suspended | JobState::Ending, _)), state)
                    if state.is_waiting() =>
                {
                    notices.extend(
                        (!self.expects(Action::Requeue, job))
                            .then(|| Notice::about(job, NoticeKind::Requeued, "was preempted or requeued")),
                    );
                }
                (Some((JobState::Running, _)), JobState::Suspended) => {
                    notices.push(Notice::about(job, NoticeKind::Requeued, "was preempted or suspended"))
                }
                (was, JobState::Error) if was.is_none_or(|(state, _)| state != JobState::Error) => {
                    notices.push(Notice::about(job, NoticeKind::Failed, "could not start"))
                }
                _ if job.wait.is_some_and(Wait::is_hopeless) && was.is_none_or(|was| was.wait != job.wait) => {
                    notices.push(Notice::about(job, NoticeKind::Failed, &format!("is stuck: {}", job.situation())))
                }
                (was, JobState::Running) if was.is_none_or(|(state, _)| state.is_waiting()) => {
                    let announced = job.array.is_some()
                        && std::mem::replace(&mut self.arrays.entry(job.order.0).or_default().started, true);
                    notices.extend(
                        (!announced)
                            .then(|| Notice::about(job, NoticeKind::Started, &format!("started on {}", job.nodes))),
                    );
                }
                _ => {}
            }
        }
        for job in earlier.into_values().filter(|job| !job.is_over()) {
            // The row of an array's waiting tasks changes its id as they start.
            let goes_on =
                |part: &&Job| part.array.as_ref().zip(job.array.as_ref()).is_some_and(|(a, b)| a.tasks.meets(&b.tasks));
            if parts.get(&job.order.0).into_iter().flatten().any(goes_on) {
                continue;
            }
            let left = Job { ended: Some(now), wait: None, ..Job::clone(job) };
            if self.expects(Action::Cancel, job) || job.state == JobState::Ending && job.started.is_none() {
                endings.push(Arc::new(Job { state: JobState::Cancelled, ..left }));
            } else if self.unresolved.len() < 20 * REMEMBERED {
                self.unresolved.push(Arc::new(Job { state: JobState::Unknown, vanished: true, ..left }));
            }
        }
        self.announce(endings, new, notices);
    }

    /// `found` is `None` if there is no accounting to wait for.
    pub fn resolve(&mut self, found: Option<Vec<Job>>, now: Time) -> Vec<Notice> {
        let patience = if found.is_some() { PATIENCE } else { 0 };
        let mut found: HashMap<_, _> = found.into_iter().flatten().map(|job| (job.order, job)).collect();
        let mut endings = Vec::new();
        self.unresolved.retain(|job| {
            // A record from before this run is that of an earlier one.
            let record = found.remove(&job.order).filter(|record| record.ended >= job.started).map(Arc::new);
            let ending = record.or_else(|| (job.ended <= Some(now - patience)).then(|| job.clone()));
            ending.map(|job| endings.push(job)).is_none()
        });
        let (mut notices, listed) = (Vec::new(), self.last.as_ref().map(|(jobs, _)| jobs.clone()).unwrap_or_default());
        self.announce(endings, &listed, &mut notices);
        Notice::condense(notices)
    }

    fn announce(&mut self, endings: Vec<Arc<Job>>, listed: &[Arc<Job>], notices: &mut Vec<Notice>) {
        let mut touched = HashMap::default();
        for job in &endings {
            let is_news = !(job.state == JobState::Cancelled && self.expects(Action::Cancel, job));
            if job.array.is_some() {
                let tally = self.arrays.entry(job.order.0).or_default();
                let count = match job.state {
                    JobState::Completed => &mut tally.completed,
                    JobState::Failed => &mut tally.failed,
                    _ => &mut tally.other,
                };
                *count = count.saturating_add(job.tasks());
                touched.insert(job.order.0, (job, is_news));
            } else if is_news {
                notices.push(match job.state {
                    JobState::Failed => Notice::about(job, NoticeKind::Failed, &format!("failed: {}", job.ending())),
                    _ => Notice::about(job, NoticeKind::Ended, &job.ending()),
                });
            }
        }
        if !touched.is_empty() {
            let live: HashSet<_> =
                listed.iter().filter(|job| !job.is_over()).chain(&self.unresolved).map(|job| job.order.0).collect();
            for (number, (job, is_news)) in touched.into_iter().filter(|(number, _)| !live.contains(number)) {
                let Tally { completed, failed, other, .. } = self.arrays.remove(&number).unwrap_or_default();
                let counts = [(completed, "completed"), (failed, "failed"), (other, "cancelled or unknown")]
                    .into_iter()
                    .filter(|&(count, _)| count > 0);
                let seen = counts.map(|(count, how)| format!("{count} {how}")).collect::<Vec<_>>().join(", ");
                notices.extend(is_news.then(|| {
                    Notice::about(
                        job,
                        if failed > 0 { NoticeKind::Failed } else { NoticeKind::Ended },
                        &format!("ended: {seen}"),
                    )
                }));
            }
        }
        self.ended.extend(endings);
        self.ended.drain(..self.ended.len().saturating_sub(REMEMBERED));
    }
}

/// At a tenth of its limit before the end, or a quarter of an hour if that is less. An array's first task speaks for it.
fn nearing_limit(job: &Job, then: Time, now: Time) -> Option<Notice> {
    let deadline = job.deadline().filter(|_| job.state == JobState::Running && job.order.1 <= 1)?;
    let warn_at = deadline - (job.time_limit? / 10).min(900) as Time;
    (then < warn_at && warn_at <= now).then(|| {
        Notice::about(
            job,
            NoticeKind::NearLimit,
            &format!("reaches its time limit in {}", units::rough(units::between(now, deadline))),
        )
    })
}

#[cfg(test)]
mod tests;
