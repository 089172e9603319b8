//! Says on the lent terminal why a new interactive job waits.

use super::progress::Progress;
use crate::{
    model::{Details, Job, Target, Time, text, units},
    poll::{CurrentSession, Session, Whose},
};
use std::{
    future::pending,
    io::{self, Write},
    sync::Arc,
    time::Duration,
};
use tokio::time::{Instant, sleep};

/// A job that starts within this time gets no remark at all.
const GRACE: Duration = Duration::from_secs(1);

/// Where the listing gives no reason, the details are asked for at gaps that double from the first
/// of these to the second.
const FIRST_GAP: Duration = Duration::from_secs(4);
const LONGEST_GAP: Duration = Duration::from_secs(300);

const MOST_REMARKS: usize = 3;

/// An estimated start that has moved by less than so many seconds is no news.
const ESTIMATE_TOLERANCE: u64 = 600;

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

/// Says each new reason. It ends when a listing shows that the job has started.
pub async fn explain(current: &CurrentSession, id: &str, progress: &Progress) {
    sleep(GRACE).await;
    say(progress, &format!("job {id} waits. Ctrl-C withdraws it")).await;

    let Ok(session) = current.get() else {
        return pending().await;
    };
    let Some(target) = session.scheduler().ok().and_then(|it| it.target(id)) else {
        return pending().await;
    };
    _ = session.read_jobs(Whose::Mine).await;

    let mut snapshots = session.store.subscribe();
    let mut inquirer = Inquirer::new();
    let mut told = Reason::default();

    loop {
        snapshots.mark_unchanged();

        match session.listed(&target) {
            Some(job) if job.state.is_started() => return,
            Some(job) if job.state.is_waiting() => {
                inquirer.ask_if_due(&session, &job).await;

                let reason = Reason::of(&job, &inquirer.details);
                if reason.is_news_after(&told) {
                    say(progress, &reason.sentence(id, session.host_time())).await;
                    told = reason;
                }
            }
            _ => {}
        }

        // The session holds the store, so its snapshots never end.
        _ = snapshots.changed().await;
    }
}

impl Session {
    fn listed(&self, target: &Target) -> Option<Arc<Job>> {
        let snapshot = self.store.snapshot();
        let listing = snapshot.jobs(snapshot.user != snapshot.login());
        let mut jobs = listing.value.as_ref()?.iter();

        jobs.find(|job| target.covers(job)).cloned()
    }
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

    async fn ask_if_due(&mut self, session: &Session, job: &Job) {
        if job.wait.is_some() || self.due.is_none_or(|due| due > Instant::now()) {
            return;
        }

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
