//! `cancel`, `hold` and `release`.

use super::{
    Outcome, Setup, Stop,
    args::{Act, JobIds},
    prompt, say,
};
use crate::{
    model::{
        self, Action, HostId, Job, JobIndex, Jobs, SelectedJob, Selection, Target, TaskMask, text,
    },
    poll::{Session, Whose, once::Visit},
    report,
};
use foldhash::HashSet;
use std::io::{IsTerminal, Write};

/// Connects to the one host of `jobs`, and has its scheduler check their ids.
pub async fn open(setup: &Setup, jobs: &JobIds) -> Result<(Visit, Vec<Target>), Stop> {
    let hosts = setup.hosts(std::slice::from_ref(&jobs.host))?;
    if hosts.len() != 1 {
        return Err(Stop::Usage(format!(
            "{} names {} hosts. Job ids belong to one",
            jobs.host,
            hosts.len()
        )));
    }

    let visit = Visit::open(&hosts, setup.context(prompt::prompter())).await;
    let failed = |why: &str| Stop::Failed(format!("{}: {why}", jobs.host));
    let Some(session) = visit.sessions().next() else {
        return Err(failed(
            report::failures(&visit.snapshots())
                .first()
                .map_or("not connected", |failure| &failure.message),
        ));
    };
    let scheduler = session
        .scheduler()
        .map_err(|error| failed(&error.to_string()))?;
    if let Some(caveat) = &scheduler.info().caveat {
        say(format!("{}: {caveat}", jobs.host));
    }

    let mut seen = HashSet::default();
    let target = |id: &String| {
        scheduler.target(id).ok_or_else(|| {
            let name = scheduler.info().name;
            Stop::Usage(format!(
                "{id:?} is not a {name} job id. `hpctop jobs {}` lists them",
                jobs.host
            ))
        })
    };
    let targets = jobs
        .ids
        .iter()
        .filter(|id| seen.insert(*id))
        .map(target)
        .collect::<Result<_, _>>()?;
    Ok((visit, targets))
}

/// Why an id on the command line is not sent.
enum Left {
    Filtered,
    Refused(String),
}

/// What one id on the command line stands for, in the listing's own ids.
fn select(
    action: Action,
    target: &Target,
    listing: &JobIndex,
    accepts: impl Fn(&Job) -> bool,
) -> Result<Vec<SelectedJob>, Left> {
    let refused = |why: &str| Err(Left::Refused(why.to_owned()));
    let entries = listing.covered(target);
    if entries.is_empty() {
        return refused("there is no such job in the queue");
    }
    if let Some(why) = JobIndex::ambiguity(&entries) {
        return refused(&why);
    }

    let live: Vec<_> = entries.iter().filter(|job| !job.is_over()).collect();
    let accepted: Vec<_> = live.iter().filter(|job| accepts(job)).collect();
    if live.is_empty() {
        return refused("it has already ended");
    }
    if accepted.is_empty() {
        return Err(Left::Filtered);
    }

    let host = HostId::default();
    let mask = target.tasks.as_ref().map(TaskMask::of);
    let mut selection = Selection::default();
    for job in &accepted {
        match &mask {
            Some(mask) => selection.add_within(host, job, mask),
            None if accepted.len() == live.len() => selection.add_array(host, job),
            None => selection.add(host, job),
        }
    }

    let jobs = selection
        .resolve(action, host, entries.iter().copied(), accepts)
        .jobs;
    if jobs.is_empty() {
        return refused(&action.objection(accepted[0].state));
    }
    if jobs.iter().any(|job| job.hidden) {
        return refused("that would also reach a part of it that the filter does not match");
    }
    Ok(jobs)
}

/// Everyone's jobs only if an id is not among the user's own, and `--user` does not rule that out.
async fn read_queue(
    setup: &Setup,
    session: &Session,
    targets: &[Target],
) -> crate::source::Result<Jobs> {
    let own = session.read_jobs(Whose::Mine).await?;
    let index = JobIndex::new(own.iter());
    if setup.options.user.is_some()
        || targets
            .iter()
            .all(|target| !index.covered(target).is_empty())
    {
        return Ok(own);
    }
    session.read_jobs(Whose::Everyone).await
}

fn ask(action: Action, host: &str, jobs: &[SelectedJob]) -> bool {
    for job in jobs {
        let extent = if job.tasks > 1 {
            text::count(job.tasks, "task")
        } else {
            job.state.name().to_owned()
        };
        say(format!(
            "{host} {}: {} of {}, {extent}",
            job.id, job.name, job.user
        ));
    }

    let reached = text::count(jobs.iter().map(|job| job.tasks).sum::<u64>(), "job");
    prompt::agrees(&format!(
        "{} {reached} on {host}?",
        text::capitalized(&action.verb())
    ))
}

pub async fn run(setup: &Setup, action: Action, arguments: &Act) -> Outcome {
    let host = &arguments.jobs.host;
    if setup.config.read_only {
        return Err(Stop::Usage(format!(
            "cannot {} in read-only mode. Drop --read-only, or `read_only` in the config",
            action.verb()
        )));
    }
    if !(arguments.yes || std::io::stdin().is_terminal() && prompt::has_terminal()) {
        return Err(Stop::Usage(
            "there is no terminal to ask on. Add --yes".to_owned(),
        ));
    }

    let (visit, targets) = open(setup, &arguments.jobs).await?;
    let Some(session) = visit.sessions().next() else {
        return Ok(false);
    };
    let listing = read_queue(setup, session, &targets).await;
    let listing = listing.map_err(|error| {
        Stop::Failed(format!(
            "{host}: nothing was sent, as the queue cannot be read: {error}"
        ))
    })?;

    let snapshot = session.store.snapshot();
    if let Some(gap) = snapshot.mine.gaps.failure() {
        say(format!("{host}: {gap}"));
    }

    let index = JobIndex::new(listing.iter());
    let mut jobs = Vec::new();
    let mut any_refused = false;
    for target in &targets {
        match select(action, target, &index, |job| {
            setup.filter.accepts(snapshot.name(), job)
        }) {
            Ok(selected) => jobs.extend(selected),
            Err(Left::Filtered) => say(format!(
                "{host} {}: left alone, as the filter does not match it",
                target.id
            )),
            Err(Left::Refused(why)) => {
                let whose = setup
                    .options
                    .user
                    .as_ref()
                    .filter(|_| index.covered(target).is_empty());
                let why = whose.map_or(why, |user| format!("{user} has no such job in the queue"));
                say(format!(
                    "{host} {}: {}",
                    target.id,
                    model::Outcome::Refused(why).describe(action)
                ));
                any_refused = true;
            }
        }
    }

    // Two ways to write one id send it once.
    let mut seen = HashSet::default();
    jobs.retain(|job| seen.insert(job.id.clone()));
    if jobs.is_empty() {
        return Ok(false);
    }
    if !arguments.yes && !ask(action, host, &jobs) {
        return Err(Stop::Failed("nothing was changed".to_owned()));
    }

    let outcomes = session.act(action, &jobs, |_| {}).await;
    for (job, outcome) in jobs.iter().zip(&outcomes) {
        let line = format!("{host} {}: {}", job.id, outcome.describe(action));
        if *outcome == model::Outcome::Done {
            _ = writeln!(std::io::stdout(), "{}", text::clean(&line))
        } else {
            say(line)
        }
    }
    Ok(!any_refused
        && outcomes
            .iter()
            .all(|outcome| *outcome == model::Outcome::Done))
}
