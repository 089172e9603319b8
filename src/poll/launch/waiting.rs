//! Says on the lent terminal why a new interactive job waits.

use super::progress::Progress;
use crate::{
    model::{Details, Job, Target, Time, text, units},
    poll::{CurrentSession, Store, Whose},
};
use std::{
    future::pending,
    io::{self, Write},
    sync::Arc,
    time::Duration,
};
use tokio::time::{Instant, sleep, timeout};

/// A job that starts within this time gets no remark at all.
const GRACE: Duration = Duration::from_secs(1);

/// Where the listing gives no reason, the details are asked for at gaps that double from the first
/// of these to the second.
const FIRST_GAP: Duration = Duration::from_secs(2);
const LONGEST_GAP: Duration = Duration::from_secs(300);

const MOST_REMARKS: usize = 3;

/// An estimated start that has moved by less than so many seconds is no news.
const ESTIMATE_TOLERANCE: u64 = 600;

/// How a listing has shown that the job waits no more.
pub enum EndOfWait {
    Started,
    Left,
}

#[derive(Default)]
struct Reason {
    why: String,
    expected: Option<Time>,
}

impl Reason {
    fn of(job: &Job, details: &Details) -> Self {
        let mut why = match details.wait {
            Some(wait) if job.wait.is_none() => wait.phrase(job),
            _ => job.situation(),
        };

        if !job.reason.is_empty() && job.reason != why {
            why += &format!(" ({})", job.reason);
        }
        if job.wait.is_none() {
            for remark in details.remarks.iter().take(MOST_REMARKS) {
                why += &format!("; {remark}");
            }
        }

        Self {
            why,
            expected: job.expected,
        }
    }

    fn is_news_after(&self, told: &Self) -> bool {
        let has_moved = match (self.expected, told.expected) {
            (Some(new), Some(old)) => new.abs_diff(old) >= ESTIMATE_TOLERANCE,
            (new, _) => new.is_some(),
        };

        self.why != told.why || has_moved
    }

    fn sentence(&self, id: &str, now: Time) -> String {
        let Self { why, expected } = self;

        match expected {
            Some(start) => {
                let start = units::moment(*start, now);
                format!("job {id}: {why}. The scheduler expects it to start at {start}")
            }
            None => format!("job {id}: {why}"),
        }
    }
}

/// Says each new reason. It ends when a listing shows that the job has started, or is over.
pub async fn explain(current: &CurrentSession, id: &str, progress: &Progress) -> EndOfWait {
    sleep(GRACE).await;
    say(progress, &format!("job {id} waits. Ctrl-C withdraws it")).await;

    let Some((store, target)) = look_up(current, id).await else {
        return pending().await;
    };
    let mut snapshots = store.subscribe();
    let mut inquirer = Inquirer::new();
    let mut told = Reason::default();
    let mut was_listed = false;

    loop {
        let snapshot = snapshots.borrow_and_update().clone();

        // A host that leaves its cluster to a twin has no listing, which says nothing of the job.
        let listing = &snapshot.jobs(snapshot.user != snapshot.login()).value;
        let mut jobs = listing.iter().flat_map(|jobs| jobs.iter());
        let listed = jobs.find(|job| target.covers(job));

        let is_over = match listed {
            Some(job) => job.is_over() && !job.moved,
            None => was_listed && listing.is_some(),
        };
        was_listed = listed.is_some_and(|job| !job.moved);

        match listed {
            Some(job) if job.state.is_started() => return EndOfWait::Started,
            // `qsub -I` takes half a minute to notice. Other tools get a moment to say why.
            _ if is_over => {
                sleep(GRACE).await;
                return EndOfWait::Left;
            }
            Some(job) if job.state.is_waiting() => {
                inquirer.ask_if_due(current, job).await;

                let reason = Reason::of(job, &inquirer.details);
                if reason.is_news_after(&told) {
                    let now = snapshot.clock(store.now());
                    say(progress, &reason.sentence(id, now)).await;
                    told = reason;
                }
            }
            _ => {}
        }

        drop(snapshot);
        _ = timeout(FIRST_GAP, snapshots.changed()).await;
    }
}

/// Lists my jobs at once, as the next poll may be far away.
async fn look_up(current: &CurrentSession, id: &str) -> Option<(Arc<Store>, Target)> {
    let session = current.get().ok()?;
    let target = session.scheduler().ok()?.target(id)?;
    _ = session.read_jobs(Whose::Mine).await;

    Some((session.store.clone(), target))
}

/// Asks for a job's details, ever more rarely.
struct Inquirer {
    details: Details,
    /// `None` if the site's rule on pace allows no further call.
    due: Option<Instant>,
    gap: Duration,
}

impl Inquirer {
    fn new() -> Self {
        Self {
            details: Details::default(),
            due: Some(Instant::now()),
            gap: FIRST_GAP,
        }
    }

    async fn ask_if_due(&mut self, current: &CurrentSession, job: &Job) {
        if job.wait.is_some() || self.due.is_none_or(|due| due > Instant::now()) {
            return;
        }

        let Ok(session) = current.get() else {
            return;
        };
        if let Ok(details) = session.details(job).await {
            self.details = details;
        }

        let floor = session.store.snapshot().host.min_interval;
        self.due = floor.map(|floor| Instant::now() + self.gap.max(floor));
        self.gap = LONGEST_GAP.min(self.gap * 2);
    }
}

/// The terminal may be raw, where a newline alone does not return to the margin.
pub async fn say(progress: &Progress, words: &str) {
    let start = if progress.take_open_line() {
        "\r\n"
    } else {
        ""
    };
    let line = format!("{start}hpctop: {}\r\n", text::clean(words));

    // A terminal that stalls must not stop the polling.
    _ = tokio::task::spawn_blocking(move || io::stderr().write_all(line.as_bytes())).await;
}
