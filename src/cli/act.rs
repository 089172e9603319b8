//! `cancel`, `hold` and `release`.

use super::{
    Outcome, Setup, Stop,
    args::{Act, JobIds},
    prompt, say,
};
use crate::{
    model::{self, Action, Target, Text, text},
    poll::{Whose, once::Visit},
    report,
};
use std::io::{IsTerminal, Write};

/// Connects to the one host of `jobs`, and has its scheduler check their ids.
pub async fn open(setup: &Setup, jobs: &JobIds) -> Result<(Visit, Vec<Target>), Stop> {
    let hosts = setup.hosts(std::slice::from_ref(&jobs.host))?;
    if hosts.len() != 1 {
        return Err(Stop::Usage(format!("{} names {} hosts. Job ids belong to one", jobs.host, hosts.len())));
    }
    let visit = Visit::open(&hosts, setup.context(prompt::prompter())).await;
    let failed = |why: &str| Stop::Failed(format!("{}: {why}", jobs.host));
    let Some(session) = visit.sessions().next() else {
        return Err(failed(
            report::failures(&visit.snapshots()).first().map_or("not connected", |failure| &failure.message),
        ));
    };
    let scheduler = session.scheduler().map_err(|error| failed(&error.to_string()))?;
    let mut targets = Vec::new();
    for id in &jobs.ids {
        let target = scheduler.target(id).ok_or_else(|| {
            Stop::Usage(format!(
                "{id:?} is not a {} job id. `hpctop jobs {}` lists them",
                scheduler.info().name,
                jobs.host
            ))
        })?;
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    Ok((visit, targets))
}

pub async fn run(setup: &Setup, action: Action, order: &Act) -> Outcome {
    let host = &order.jobs.host;
    if setup.config.read_only {
        return Err(Stop::Usage(format!(
            "cannot {} in read-only mode. Drop --read-only, or `read_only` in the config",
            action.verb()
        )));
    }
    if !(order.yes || std::io::stdin().is_terminal() && prompt::has_terminal()) {
        return Err(Stop::Usage("there is no terminal to ask on. Add --yes".to_owned()));
    }
    let (visit, targets) = open(setup, &order.jobs).await?;
    let Some(session) = visit.sessions().next() else { return Ok(false) };
    let unread = |error: crate::source::Error| {
        Stop::Failed(format!("{host}: nothing was sent, as the queue cannot be read: {error}"))
    };
    let mut listing = session.read_jobs(Whose::Mine).await.map_err(unread)?;
    if !targets.iter().all(|target| listing.iter().any(|job| target.covers(job))) {
        listing = session.read_jobs(Whose::Everyone).await.map_err(unread)?;
    }
    let mut reached = 0u64;
    for target in targets.iter().filter(|_| !order.yes) {
        let jobs: Vec<_> = listing.iter().filter(|job| target.covers(job) && action.applies_to(job)).collect();
        let tasks = jobs
            .iter()
            .map(|job| u64::from(job.tasks()))
            .sum::<u64>()
            .min(target.tasks.as_ref().map_or(u64::MAX, |tasks| tasks.count().into()));
        if let Some(job) = jobs.first() {
            let extent = if tasks > 1 { text::count(tasks, "task") } else { job.state.name().to_owned() };
            say(format!("{host} {}: {} of {}, {extent}", target.id, job.name, job.user));
        }
        reached += tasks;
    }
    if reached > 0
        && !prompt::agrees(&format!("{} {} on {host}?", text::capitalized(&action.verb()), text::count(reached, "job")))
    {
        return Err(Stop::Failed("nothing was changed".to_owned()));
    }
    let ids: Vec<Text> = targets.into_iter().map(|target| target.id).collect();
    let outcomes = session.act(action, &ids, |_| {}).await;
    for (id, outcome) in ids.iter().zip(&outcomes) {
        let line = format!("{host} {id}: {}", outcome.describe(action));
        if *outcome == model::Outcome::Done {
            _ = writeln!(std::io::stdout(), "{}", text::clean(&line))
        } else {
            say(line)
        }
    }
    Ok(outcomes.iter().all(|outcome| *outcome == model::Outcome::Done))
}
