//! Has the jobs that wait for the old job wait for the new one.

use crate::{
    model::{Job, JobKey, Outcome, Repointed, Repointing, SubmitReport, Target, text},
    poll::{Session, Whose, checks::Checks},
    source,
};
use foldhash::HashSet;
use std::sync::Arc;

/// Each may cost the scheduler a call.
const MAX_DEPENDENTS: usize = 200;

/// One entry of each job in `listing` that waits for what was submitted again.
pub(super) fn dependents(report: &SubmitReport, listing: &[Arc<Job>]) -> Vec<Arc<Job>> {
    let mut seen = HashSet::default();

    let waiting = listing.iter().filter(|job| is_waiting(job));
    waiting
        .filter(|job| job.awaited().any(|target| is_run_again(target, report)))
        .filter(|job| seen.insert((job.parsed_id.number, &job.server)))
        .cloned()
        .collect()
}

fn is_waiting(job: &Job) -> bool {
    job.state.is_waiting() && !job.is_over()
}

fn names_part_of(target: &Target, job: &Job) -> bool {
    target.number == job.parsed_id.number && target.is_on_server_of(job)
}

/// A job that waits for other tasks of the array is left as it is.
fn is_run_again(target: &Target, report: &SubmitReport) -> bool {
    let has_an_awaited_task = |tasks| match (&target.tasks, tasks) {
        (Some(awaited), Some(tasks)) => awaited.meets(tasks),
        _ => true,
    };

    let mut new_tasks = report.made.iter().map(|job| job.tasks.as_ref());
    names_part_of(target, &report.old) && new_tasks.any(has_an_awaited_task)
}

/// What a dependent would no longer wait for, although the new job does not take its place.
fn caveat(old: &Job, listing: &[Arc<Job>]) -> Option<String> {
    const ONLY_NEW_TASKS: &str = "it will wait only for the tasks that were submitted again";

    let live = listing.iter();
    let live = live.filter(|job| job.is_sibling_of(old) && !job.is_over());
    let tasks: u64 = live.map(|job| u64::from(job.tasks())).sum();

    match (tasks, &old.array) {
        (0, None) => None,
        (_, None) => Some("it will no longer wait for the old job, which has not ended".to_owned()),
        (0, Some(_)) => Some(ONLY_NEW_TASKS.to_owned()),
        (_, Some(_)) => Some(format!(
            "{ONLY_NEW_TASKS}, and not for the {} still in the queue",
            text::count(tasks, "old task")
        )),
    }
}

impl Session {
    pub async fn repointings(&self, report: &SubmitReport) -> source::Result<Vec<Repointing>> {
        let scheduler = self.scheduler()?;
        let listing = self.store.tracker().listed();
        let loses_none = report.old.array.is_some() && scheduler.repointing_keeps_live_tasks();
        let caveat = caveat(&report.old, &listing).filter(|_| !loses_none);
        let new_ids = report.new_ids();

        let mut repointings = Vec::new();
        for dependent in dependents(report, &listing) {
            let commands = if repointings.len() < MAX_DEPENDENTS {
                let commands = scheduler.repointing(&dependent, &report.old, &new_ids);
                commands.await.map_err(|error| error.to_string())
            } else {
                Err(format!("hpctop repoints at most {MAX_DEPENDENTS} jobs"))
            };

            repointings.push(Repointing {
                dependent,
                commands,
                caveat: caveat.clone(),
            });
        }
        Ok(repointings)
    }

    /// Sends each one's commands once, and confirms them by polling.
    pub async fn repoint(&self, old: &Job, repointings: &[Repointing]) -> Vec<Repointed> {
        let listing = self.read_jobs_in_time(Whose::Mine).await;
        let mut results: Vec<Repointed> = Vec::new();
        let mut has_fallen_silent = false;

        for repointing in repointings {
            let outcome = match &listing {
                Err(error) => Outcome::Refused(format!("the queue cannot be read: {error}")),
                Ok(_) if has_fallen_silent => Outcome::unsent(),
                Ok(listing) => self.send_repointing(old, repointing, listing).await,
            };

            has_fallen_silent |= matches!(outcome, Outcome::Unknown(_));
            results.push(Repointed {
                dependent: repointing.dependent.clone(),
                outcome,
            });
        }

        self.confirm_repointed(old, &mut results).await;
        results
    }

    async fn send_repointing(
        &self,
        old: &Job,
        repointing: &Repointing,
        listing: &[Arc<Job>],
    ) -> Outcome {
        let (scheduler, commands) = match (self.scheduler(), &repointing.commands) {
            (Ok(scheduler), Ok(commands)) => (scheduler, commands),
            (Err(error), _) => return Outcome::Refused(error.to_string()),
            (_, Err(reason)) => return Outcome::Refused(reason.clone()),
        };

        // The commands repeat its other dependencies, so those must be the same as when they were
        // written.
        let dependent = &repointing.dependent;
        let was_awaited = |target| dependent.awaited().any(|known| known == target);
        let mut entries = waiting_entries(dependent, listing).peekable();
        if entries.peek().is_none() {
            return Outcome::Refused("it is no longer waiting".to_owned());
        }
        if !entries.any(|job| waits_for(job, old) && job.awaited().all(was_awaited)) {
            return Outcome::Refused("its dependencies have changed meanwhile".to_owned());
        }

        let outcomes = scheduler.send_changes(commands).await;
        let failure = outcomes.into_iter().find(|it| *it != Outcome::Done);
        failure.unwrap_or(Outcome::Done)
    }

    /// A success that never shows becomes unknown, and a lost answer that does a success.
    async fn confirm_repointed(&self, old: &Job, results: &mut [Repointed]) {
        let was_sent = |result: &&mut Repointed| !matches!(result.outcome, Outcome::Refused(_));
        let mut unconfirmed: Vec<_> = results.iter_mut().filter(was_sent).collect();
        let mut checks = Checks::new(self, Whose::Mine);

        while !unconfirmed.is_empty()
            && let Some(listing) = checks.next().await
        {
            unconfirmed.retain_mut(|result| {
                let is_done = has_changed(&result.dependent, old, &listing);
                if is_done {
                    result.outcome = Outcome::Done;
                }
                !is_done
            });
        }

        for result in unconfirmed {
            if result.outcome == Outcome::Done {
                result.outcome = Outcome::Unknown(checks.doubt());
            }
        }
    }
}

fn waits_for(job: &Job, old: &Job) -> bool {
    job.awaited().any(|target| names_part_of(target, old))
}

fn waiting_entries<'a>(job: &Job, listing: &'a [Arc<Job>]) -> impl Iterator<Item = &'a Arc<Job>> {
    // There is only one host here, so any id will do for it.
    let key = JobKey::of(Default::default(), job);

    let entries = listing.iter();
    entries.filter(move |entry| key.names(entry) && is_waiting(entry))
}

/// It may go on waiting for those tasks of `old` that were not submitted again.
fn has_changed(dependent: &Job, old: &Job, listing: &[Arc<Job>]) -> bool {
    let is_as_before = |job: &Arc<Job>| {
        let is_new = |target| dependent.awaited().all(|known| known != target);
        waits_for(job, old) && !job.awaited().any(is_new)
    };

    !waiting_entries(dependent, listing).any(is_as_before)
}
