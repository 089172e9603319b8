//! `cancel`, `hold` and `release`.

use super::{
    Setup,
    args::Act,
    exit::{Status, Suggest, usage_error},
    prompt, say,
};
use crate::{
    model::{
        Action, HostId, Job, JobIndex, Jobs, Outcome, SelectedJob, Selection, Target, TaskMask,
        text,
    },
    poll::{Session, Whose, once::Visit},
    report, source,
};
use color_eyre::eyre::{Result, WrapErr, bail, eyre};
use foldhash::HashSet;
use std::io::{self, IsTerminal, Write};

pub async fn run(setup: &Setup, action: Action, arguments: &Act) -> Result<Status> {
    check_allowed(setup, &action.verb(), !arguments.yes)?;

    let host = &arguments.jobs.host;
    let (visit, targets) = open(setup, host, &arguments.jobs.ids).await?;
    let Some(session) = visit.sessions().next() else {
        return Ok(Status::Failure);
    };

    let Selected { jobs, any_refused } = select(setup, session, action, host, &targets).await?;
    if jobs.is_empty() {
        return Ok(Status::Failure);
    }
    if !arguments.yes && !confirm(action, host, &jobs) {
        bail!("nothing was changed");
    }

    let outcomes = session.act(action, &jobs, |_| {}).await;
    for (job, outcome) in jobs.iter().zip(&outcomes) {
        let line = format!("{host} {}: {}", job.id, outcome.describe(action));
        print_outcome(&line, outcome);
    }

    let all_done = outcomes.iter().all(|outcome| *outcome == Outcome::Done);
    Ok(Status::success_if(all_done && !any_refused))
}

/// What rules the action out before any host is contacted. `asks` is whether the user must agree.
pub fn check_allowed(setup: &Setup, verb: &str, asks: bool) -> Result<()> {
    if setup.config.read_only {
        let error = usage_error(format!("cannot {verb} in read-only mode"));
        return Err(error.suggestion("Drop --read-only, or `read_only` in the config"));
    }

    let can_ask = || io::stdin().is_terminal() && prompt::has_terminal();
    if asks && !can_ask() {
        return Err(usage_error("there is no terminal to ask on").suggestion("Add --yes"));
    }
    Ok(())
}

/// Connects to one host, and has its scheduler check the jobs' `ids`.
pub async fn open(setup: &Setup, host: &str, ids: &[String]) -> Result<(Visit, Vec<Target>)> {
    let hosts = setup.hosts(&[host.to_owned()])?;
    if hosts.len() != 1 {
        let error = usage_error(format!("{host} names {} hosts", hosts.len()));
        return Err(error.suggestion("Job ids belong to one"));
    }

    let visit = Visit::open(&hosts, setup.context(prompt::prompter())).await;
    let Some(session) = visit.sessions().next() else {
        let failures = report::failures(&visit.snapshots());
        let why = failures
            .first()
            .map_or("not connected", |failure| &failure.message);
        return Err(eyre!("{why}").wrap_err(host.to_owned()));
    };

    let scheduler = session.scheduler().wrap_err_with(|| host.to_owned())?;
    if let Some(caveat) = &scheduler.info().caveat {
        say(format!("{host}: {caveat}"));
    }

    let mut seen = HashSet::default();
    let mut targets = Vec::new();
    for id in ids {
        let is_new = seen.insert(id);
        if !is_new {
            continue;
        }

        let Some(target) = scheduler.target(id) else {
            let name = scheduler.info().name;
            let error = usage_error(format!("{id:?} is not a {name} job id"));
            return Err(error.suggestion(format!("`hpctop jobs {host}` lists them")));
        };
        targets.push(target);
    }
    Ok((visit, targets))
}

/// Reads the queue, and finds in it the jobs that `targets` name and `action` applies to.
pub async fn select(
    setup: &Setup,
    session: &Session,
    action: Action,
    host: &str,
    targets: &[Target],
) -> Result<Selected> {
    let listing = read_queue(setup, session, targets)
        .await
        .wrap_err("nothing was sent, as the queue cannot be read")
        .wrap_err_with(|| host.to_owned())?;
    let snapshot = session.store.snapshot();
    if let Some(gap) = snapshot.mine.gaps.failure() {
        say(format!("{host}: {gap}"));
    }

    let selector = Selector {
        setup,
        action,
        host_name: snapshot.name(),
        listing: JobIndex::new(listing.iter()),
    };
    Ok(selector.select_all(host, targets))
}

/// Everyone's jobs are read only if an id is not among the user's own, and `--user` does not rule
/// that out.
async fn read_queue(setup: &Setup, session: &Session, targets: &[Target]) -> source::Result<Jobs> {
    let own = session.read_jobs(Whose::Mine).await?;

    let index = JobIndex::new(own.iter());
    let is_own = |target| !index.covered(target).is_empty();
    if setup.options.user.is_some() || targets.iter().all(is_own) {
        return Ok(own);
    }

    session.read_jobs(Whose::Everyone).await
}

/// Lists the jobs, and asks whether to go ahead.
fn confirm(action: Action, host: &str, jobs: &[SelectedJob]) -> bool {
    for job in jobs {
        say(introduction(host, job));
    }

    let verb = text::capitalized(&action.verb());
    let tasks: u64 = jobs.iter().map(|job| job.tasks).sum();
    let reached = text::count(tasks, "job");
    prompt::agrees(&format!("{verb} {reached} on {host}?"))
}

/// The line by which the user can tell that it is the job that they mean.
pub fn introduction(host: &str, job: &SelectedJob) -> String {
    let extent = if job.tasks > 1 {
        text::count(job.tasks, "task")
    } else {
        job.state.name().to_owned()
    };

    format!("{host} {}: {} of {}, {extent}", job.id, job.name, job.user)
}

/// What was done goes to stdout, and what was not to stderr.
pub fn print_outcome(line: &str, outcome: &Outcome) {
    if *outcome == Outcome::Done {
        _ = writeln!(io::stdout(), "{}", text::clean(line));
    } else {
        say(line);
    }
}

/// Works out which jobs in the queue the ids on the command line stand for.
struct Selector<'a> {
    setup: &'a Setup,
    action: Action,
    /// The name that a filter knows the host by.
    host_name: &'a str,
    listing: JobIndex<'a>,
}

#[derive(Default)]
pub struct Selected {
    pub jobs: Vec<SelectedJob>,
    pub any_refused: bool,
}

/// Why an id on the command line is not sent.
enum Skipped {
    /// The filter does not match it, which is no failure.
    Filtered,
    Refused(String),
}

impl Selector<'_> {
    /// Tells the user of each id that is skipped. `host` is as they typed it.
    fn select_all(&self, host: &str, targets: &[Target]) -> Selected {
        let mut selected = Selected::default();

        for target in targets {
            let id = &target.id;
            match self.select(target) {
                Ok(jobs) => selected.jobs.extend(jobs),
                Err(Skipped::Filtered) => {
                    say(format!(
                        "{host} {id}: left alone, as the filter does not match it"
                    ));
                }
                Err(Skipped::Refused(why)) => {
                    let refusal = Outcome::Refused(why).describe(self.action);
                    say(format!("{host} {id}: {refusal}"));
                    selected.any_refused = true;
                }
            }
        }

        // A job that is named in two ways is sent once.
        let mut seen = HashSet::default();
        selected.jobs.retain(|job| seen.insert(job.id.clone()));
        selected
    }

    /// What one id stands for, in the listing's own ids.
    fn select(&self, target: &Target) -> Result<Vec<SelectedJob>, Skipped> {
        let refused = |why: &str| Err(Skipped::Refused(why.to_owned()));
        let accepts = |job: &Job| self.setup.filter.accepts(self.host_name, job);

        let entries = self.listing.covered(target);
        if entries.is_empty() {
            return match &self.setup.options.user {
                Some(user) => refused(&format!("{user} has no such job in the queue")),
                None => refused("there is no such job in the queue"),
            };
        }
        if let Some(why) = JobIndex::ambiguity(&entries) {
            return refused(&why);
        }

        let live: Vec<_> = entries.iter().filter(|job| !job.is_over()).collect();
        if live.is_empty() {
            return refused("it has already ended");
        }

        let accepted: Vec<_> = live.iter().filter(|job| accepts(job)).collect();
        if accepted.is_empty() {
            return Err(Skipped::Filtered);
        }

        // There is only one host, so any id will do for it.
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

        let resolved = selection.resolve(self.action, host, entries.iter().copied(), accepts);
        if resolved.jobs.is_empty() {
            return refused(&self.action.objection(accepted[0].state));
        }
        if resolved.jobs.iter().any(|job| job.hidden) {
            return refused("that would also reach a part of it that the filter does not match");
        }
        Ok(resolved.jobs)
    }
}
