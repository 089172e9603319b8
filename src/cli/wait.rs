//! `wait`: for scripts that go on when jobs have ended.

use super::{Outcome, Setup, Stop, act, args::JobIds, now, say};
use crate::{
    model::{text, units},
    poll::{self, Progress},
};
use std::{
    io::{IsTerminal, Write},
    time::Duration,
};
use unicode_truncate::UnicodeTruncateStr;

fn summary(jobs: &[Progress]) -> String {
    let describe = |progress: &Progress| match progress.live.as_slice() {
        [] => format!("{} has ended", progress.target.id),
        [job] if job.tasks() == 1 => format!(
            "{} {} {}",
            job.id,
            job.state.name(),
            job.elapsed(now()).map_or_else(|| job.situation(), units::duration)
        ),
        tasks => format!(
            "{} has {} left",
            progress.target.id,
            text::count(tasks.iter().map(|job| u64::from(job.tasks())).sum::<u64>(), "task")
        ),
    };
    jobs.iter().filter(|progress| progress.verdict.is_none()).map(describe).collect::<Vec<_>>().join("; ")
}

pub async fn run(setup: &Setup, jobs: &JobIds, timeout: Option<Duration>) -> Outcome {
    let (mut visit, targets) = act::open(setup, jobs).await?;
    let mut progress: Vec<_> = targets.into_iter().map(Progress::new).collect();
    let (on_terminal, mut last_trouble) = (std::io::stderr().is_terminal(), None);
    let status = |line: &str| {
        if on_terminal {
            let width = crossterm::terminal::size().map_or(80, |(width, _)| usize::from(width));
            _ = write!(std::io::stderr(), "\r\x1b[K{}", text::clean(line).unicode_truncate(width.saturating_sub(1)).0);
        }
    };
    let show = |progress: &[Progress], trouble: Option<&str>| {
        if let Some(trouble) = trouble.filter(|&trouble| last_trouble.as_deref() != Some(trouble)) {
            status("");
            say(format!("{}: {trouble}. Still waiting", jobs.host));
        }
        last_trouble = trouble.map(str::to_owned);
        status(&summary(progress));
    };
    let result =
        tokio::time::timeout(timeout.unwrap_or(Duration::MAX), poll::wait(&mut visit, &mut progress, show)).await;
    status("");
    for progress in &progress {
        let verdict = progress.verdict.as_ref().map_or("has not ended", |(_, how)| how);
        _ = writeln!(std::io::stdout(), "{}", text::clean(&format!("{} {}: {verdict}", jobs.host, progress.target.id)));
    }
    match result {
        Ok(Ok(())) => Ok(progress.iter().all(|progress| matches!(progress.verdict, Some((true, _))))),
        Ok(Err(why)) => Err(Stop::Failed(format!("{}: {why}", jobs.host))),
        Err(_) => Err(Stop::Failed(format!("gave up after {}", units::limit(timeout.unwrap_or_default().as_secs())))),
    }
}
