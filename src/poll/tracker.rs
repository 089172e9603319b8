//! Compares each listing of my jobs with the last: what started, what ended, and what to keep on
//! screen. Only successful listings come here, so a failed poll ends no job.

mod accounting;
mod arrays;
mod changes;
mod departures;
mod expected;
mod limits;

pub use accounting::Lookback;

use super::{Notice, Snapshot, Whose};
use crate::model::{Causes, Endings, Job, Jobs, Recent, Time};
use arrays::Tally;
use departures::Departures;
use expected::Expected;
use foldhash::{HashMap, HashSet};
use std::{collections::VecDeque, sync::Arc};

/// How long a job stays on screen after its end.
const LINGER: Time = 300;

/// How long an array's results are kept after its end, as one of its tasks may be requeued.
const TALLY_LASTS: Time = 3600;

#[derive(Default)]
pub struct Tracker {
    last: Option<LastListing>,
    /// The other users' finished jobs in the last listing of everyone's.
    others_finished: Vec<Arc<Job>>,
    /// Jobs that were seen to end, oldest first.
    ended: VecDeque<Arc<Job>>,
    /// Jobs that left the queue, until accounting says how they ended.
    unresolved: Vec<Arc<Job>>,
    /// When accounting is next worth asking about them.
    next_lookback: Time,
    /// By the array's number.
    arrays: HashMap<u64, Tally>,
    pub endings: Endings,
    pub expected: Expected,
    pub departures: Departures,
}

struct LastListing {
    mine: Jobs,
    at: Time,
}

/// A listing as it is to be shown, and the news in it.
///
/// A list that has not changed is the very one in the last snapshot, so that nothing is sorted or
/// drawn again.
pub struct Tracked {
    pub mine: Jobs,
    /// `None` if only my jobs were listed.
    pub everyone: Option<Jobs>,
    /// My listed jobs that ended too long ago to be among `mine`.
    pub expired: Jobs,
    pub notices: Vec<Notice>,
}

/// What one pass over a listing finds. There is only one, as each job read is a cache miss in a
/// large queue.
struct Findings<'a> {
    mine: Vec<Arc<Job>>,
    near_limit: Vec<&'a Job>,
    my_expired: Vec<Arc<Job>>,
    any_over: bool,
    any_expired: bool,
}

impl Tracker {
    /// My jobs in the last listing.
    pub fn listed(&self) -> Jobs {
        match &self.last {
            Some(last) => last.mine.clone(),
            None => Jobs::default(),
        }
    }

    /// The jobs that are known to have ended, for a history without accounting.
    pub fn finished(&self, whose: Whose) -> Vec<Arc<Job>> {
        let listed = self.last.iter().flat_map(|last| last.mine.iter());
        let others = match whose {
            Whose::Mine => &[],
            Whose::Everyone => self.others_finished.as_slice(),
        };

        listed
            .filter(|job| job.is_over())
            .chain(&self.ended)
            .chain(others)
            .cloned()
            .collect()
    }

    /// What has become of my jobs lately. `shown` is the listing as it is on screen.
    pub fn review(&mut self, shown: &[Arc<Job>], causes: &Causes, now: Time) -> Recent {
        // The screen leaves out the listed jobs that ended long ago.
        for job in self.listed().iter() {
            self.endings.note(job);
        }
        self.endings.review(shown, causes, now)
    }

    /// Takes in a listing of `whose` jobs. `before` is the snapshot that is on screen.
    pub fn update(
        &mut self,
        listing: &Jobs,
        whose: Whose,
        before: &Snapshot,
        now: Time,
    ) -> Tracked {
        let last = self.last.take();
        let findings = examine(listing, before, last.as_ref(), now);

        let mut notices = limits::warnings(findings.near_limit, now);
        match &last {
            Some(last) => self.compare(&last.mine, &findings.mine, now, &mut notices),
            None => self.see_first_listing(&findings.mine, now),
        }
        notices.dedup();

        self.forget_the_old(now);
        if whose == Whose::Everyone {
            self.others_finished = if findings.any_over {
                finished_jobs_of_others(listing, before)
            } else {
                Vec::new()
            };
        }

        let mine = Arc::new(findings.mine);
        let lingering = self.lingering(&mine, now);
        let to_show = |listed: &Jobs, previous: Option<&Jobs>| {
            let jobs = if findings.any_expired || !lingering.is_empty() {
                with_recent_endings(listed, &lingering, now)
            } else {
                listed.clone()
            };
            reuse_if_equal(jobs, previous)
        };

        let tracked = Tracked {
            mine: to_show(&mine, before.mine.value.as_ref()),
            everyone: match whose {
                Whose::Mine => None,
                Whose::Everyone => Some(to_show(listing, before.everyone.value.as_ref())),
            },
            expired: Arc::new(findings.my_expired),
            notices: Notice::condense(notices),
        };
        self.last = Some(LastListing { mine, at: now });
        tracked
    }

    /// Nothing in the first listing is news, but its arrays' tasks count towards their results.
    fn see_first_listing(&mut self, mine: &[Arc<Job>], now: Time) {
        for task in mine.iter().filter(|job| job.array.is_some()) {
            let tally = self.tally(task);
            tally.see(task);
            tally.started |= !task.state.is_waiting();
        }

        let live = self.live_numbers(mine);
        for (number, tally) in &mut self.arrays {
            if !live.contains(number) {
                tally.ended = Some(now);
            }
        }
    }

    fn forget_the_old(&mut self, now: Time) {
        self.expected.drop_before(now - LINGER);
        self.arrays
            .retain(|_, tally| tally.ended.is_none_or(|ended| ended > now - TALLY_LASTS));
    }

    /// My jobs that have left the queue, but so lately that they are still shown.
    fn lingering(&self, listed: &[Arc<Job>], now: Time) -> Vec<&Arc<Job>> {
        let mut by_id: HashMap<_, _> = self
            .ended
            .iter()
            .chain(&self.unresolved)
            .filter(|job| !has_expired(job, now))
            .map(|job| ((job.parsed_id, job.server.as_str()), job))
            .collect();

        if !by_id.is_empty() {
            for job in listed {
                by_id.remove(&(job.parsed_id, job.server.as_str()));
            }
        }

        let mut lingering: Vec<_> = by_id.into_values().collect();
        lingering.sort_by_key(|job| job.parsed_id);
        lingering
    }

    fn tally(&mut self, task: &Job) -> &mut Tally {
        self.arrays
            .entry(task.parsed_id.number)
            .or_insert_with(|| Tally::new(task))
    }

    /// The numbers of the jobs that have not ended, or whose ending is not known yet.
    fn live_numbers(&self, listed: &[Arc<Job>]) -> HashSet<u64> {
        listed
            .iter()
            .filter(|job| !job.is_over())
            .chain(&self.unresolved)
            .map(|job| job.parsed_id.number)
            .collect()
    }
}

fn examine<'a>(
    listing: &'a [Arc<Job>],
    before: &Snapshot,
    last: Option<&LastListing>,
    now: Time,
) -> Findings<'a> {
    let mut findings = Findings {
        mine: Vec::with_capacity(last.map_or(0, |last| last.mine.len())),
        near_limit: Vec::new(),
        my_expired: Vec::new(),
        any_over: false,
        any_expired: false,
    };

    for job in listing {
        let is_expired = has_expired(job, now);
        findings.any_over |= job.is_over();
        findings.any_expired |= is_expired;
        if job.user != before.user {
            continue;
        }

        findings.mine.push(job.clone());
        if is_expired {
            findings.my_expired.push(job.clone());
        }
        if last.is_some_and(|last| limits::has_neared_limit(job, last.at, now)) {
            findings.near_limit.push(job);
        }
    }
    findings
}

/// Whether the job ended too long ago to be shown.
fn has_expired(job: &Job, now: Time) -> bool {
    job.is_over() && job.ended.is_none_or(|ended| ended < now - LINGER)
}

fn finished_jobs_of_others(listing: &[Arc<Job>], snapshot: &Snapshot) -> Vec<Arc<Job>> {
    listing
        .iter()
        .filter(|job| job.is_over() && job.user != snapshot.user)
        .cloned()
        .collect()
}

/// Leaves out the listed jobs that ended long ago, and adds those that linger.
fn with_recent_endings(listed: &[Arc<Job>], lingering: &[&Arc<Job>], now: Time) -> Jobs {
    let current = listed.iter().filter(|job| !has_expired(job, now));
    Arc::new(current.chain(lingering.iter().copied()).cloned().collect())
}

fn reuse_if_equal(jobs: Jobs, previous: Option<&Jobs>) -> Jobs {
    let Some(previous) = previous else {
        return jobs;
    };

    let mut pairs = previous.iter().zip(jobs.iter());
    let is_equal =
        previous.len() == jobs.len() && pairs.all(|(old, new)| Arc::ptr_eq(old, new) || old == new);
    if is_equal { previous.clone() } else { jobs }
}

#[cfg(test)]
mod tests;
