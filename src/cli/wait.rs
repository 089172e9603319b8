//! `wait`: for scripts that go on when jobs have ended.

use super::{Outcome, Setup, Stop, act, args::JobIds, say};
use crate::{
    model::{Time, text, units},
    poll::{self, Owner, Progress},
};
use std::{
    io::{IsTerminal, Write},
    time::Duration,
};
use unicode_truncate::UnicodeTruncateStr;

/// `now` is by the host's clock.
fn summary(jobs: &[Progress], now: Time) -> String {
    let describe = |progress: &Progress| match progress.live.as_slice() {
        [] => format!("{} has ended", progress.target.id),
        [job] if job.tasks() == 1 => format!(
            "{} {} {}",
            job.id,
            job.state.name(),
            job.elapsed(now)
                .map_or_else(|| job.situation(), units::duration)
        ),
        tasks => format!(
            "{} has {} left",
            progress.target.id,
            text::count(
                tasks.iter().map(|job| u64::from(job.tasks())).sum::<u64>(),
                "task"
            )
        ),
    };
    jobs.iter()
        .filter(|progress| progress.verdict.is_none())
        .map(describe)
        .collect::<Vec<_>>()
        .join("; ")
}

pub async fn run(setup: &Setup, jobs: &JobIds, timeout: Option<Duration>) -> Outcome {
    let (mut visit, targets) = act::open(setup, jobs).await?;
    let mut progress: Vec<_> = targets.into_iter().map(Progress::new).collect();
    let (on_terminal, mut last_trouble) = (std::io::stderr().is_terminal(), None);
    let status = |line: &str| {
        if on_terminal {
            let width = crossterm::terminal::size().map_or(80, |(width, _)| usize::from(width));
            _ = write!(
                std::io::stderr(),
                "\r\x1b[K{}",
                text::clean(line)
                    .unicode_truncate(width.saturating_sub(1))
                    .0
            );
        }
    };
    let show = |progress: &[Progress], now: Time, trouble: Option<&str>| {
        if let Some(trouble) = trouble.filter(|&trouble| last_trouble.as_deref() != Some(trouble)) {
            status("");
            say(format!("{}: {trouble}. Still waiting", jobs.host));
        }
        last_trouble = trouble.map(str::to_owned);
        status(&summary(progress, now));
    };
    let owner = match (&setup.options.user, setup.options.all) {
        (Some(_), _) => Owner::Named,
        (None, true) => Owner::Anyone,
        (None, false) => Owner::Usual,
    };
    let result = tokio::time::timeout(
        timeout.unwrap_or(Duration::MAX),
        poll::wait(&mut visit, &mut progress, owner, show),
    )
    .await;
    status("");
    for progress in &progress {
        let verdict = progress
            .verdict
            .as_ref()
            .map_or("has not ended", |(_, how)| how);
        _ = writeln!(
            std::io::stdout(),
            "{}",
            text::clean(&format!("{} {}: {verdict}", jobs.host, progress.target.id))
        );
    }
    match result {
        Ok(Ok(())) => Ok(progress
            .iter()
            .all(|progress| matches!(progress.verdict, Some((true, _))))),
        Ok(Err(why)) => Err(Stop::Failed(format!("{}: {why}", jobs.host))),
        Err(_) => Err(Stop::Failed(format!(
            "gave up after {}",
            units::limit(timeout.unwrap_or_default().as_secs())
        ))),
    }
}
