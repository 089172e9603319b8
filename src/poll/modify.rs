//! Reads waiting jobs' requests, sends changes to them once, and reads them back.

use super::{Session, Snapshot, Whose};
use crate::{
    model::{
        Action, Job, JobIndex, Limits, Modification, Modified, Outcome, ReadBack, SelectedJob,
        Target, TaskMask, WaitingJob,
    },
    source::{self, Scheduler},
};
use futures_util::future::OptionFuture;
use std::sync::Arc;

/// How many jobs are checked, changed and read back together.
const BATCH: usize = 50;

/// In seconds. What a queue allows and what a node has change seldom.
const LIMITS_KEEP_FOR: u64 = 5 * 60;

impl Session {
    /// The present request of each job, or why it cannot be changed.
    pub async fn read_waiting(&self, jobs: &[SelectedJob]) -> Vec<Result<WaitingJob, String>> {
        let scheduler = match self.scheduler() {
            Ok(scheduler) => scheduler,
            Err(error) => return vec![Err(error.to_string()); jobs.len()],
        };

        let snapshot = self.store.snapshot();
        let listing = JobIndex::new(snapshot.known_jobs());
        let targets = jobs.iter().map(|job| {
            let target = scheduler.target(&job.id);
            let target = target.ok_or(Target::NOT_AN_ID)?;

            check(job, &target, &snapshot, &listing)?;
            Ok(whole_array(scheduler, &target, &listing).unwrap_or(target))
        });

        read_each(scheduler, targets.collect()).await
    }

    /// The limits of the queues and the nodes. They are read unless a view has just read them.
    pub async fn read_limits(&self) -> Limits {
        let (snapshot, now) = (self.store.snapshot(), self.store.now());
        let is_old = |age: Option<u64>| age.is_none_or(|age| age > LIMITS_KEEP_FOR);

        let queues = is_old(snapshot.queues.age(now)).then(|| self.read_queues());
        let nodes = is_old(snapshot.nodes.age(now)).then(|| self.read_nodes());
        tokio::join!(OptionFuture::from(queues), OptionFuture::from(nodes));

        self.store.snapshot().limits()
    }

    /// Gives one result for each modification.
    pub async fn modify(&self, modifications: &[Modification]) -> Vec<Modified> {
        let mut results = Vec::with_capacity(modifications.len());

        let why_unsent = match self.scheduler() {
            Ok(scheduler) => {
                for batch in modifications.chunks(BATCH) {
                    results.extend(self.modify_batch(scheduler, batch).await);

                    let is_unknown =
                        |result: &Modified| matches!(result.outcome, Outcome::Unknown(_));
                    if results.iter().any(is_unknown) {
                        break;
                    }
                }
                Outcome::unsent()
            }
            Err(error) => Outcome::Refused(error.to_string()),
        };

        for unsent in &modifications[results.len()..] {
            results.push(Modified::unchanged(&unsent.job, why_unsent.clone()));
        }
        results
    }

    async fn modify_batch(
        &self,
        scheduler: &dyn Scheduler,
        batch: &[Modification],
    ) -> Vec<Modified> {
        let vetted = self.vet_modifications(scheduler, batch).await;
        let to_send: Vec<_> = vetted.iter().flatten().copied().collect();
        let mut sent = self
            .send_and_read_back(scheduler, &to_send)
            .await
            .into_iter();

        let mut results = Vec::with_capacity(batch.len());
        for (modification, vetted) in batch.iter().zip(vetted) {
            match vetted {
                Ok(_) => results.extend(sent.next()),
                Err(why) => {
                    results.push(Modified::unchanged(
                        &modification.job,
                        Outcome::Refused(why),
                    ));
                }
            }
        }
        results
    }

    /// The user may have looked at the commands for long. Some repeat the requests that are to
    /// stay, and so would undo what was changed elsewhere meanwhile.
    async fn vet_modifications<'a>(
        &self,
        scheduler: &dyn Scheduler,
        batch: &'a [Modification],
    ) -> Vec<Result<&'a Modification, String>> {
        let snapshot = self.store.snapshot();
        let listing = JobIndex::new(snapshot.known_jobs());
        let targets = batch.iter().map(|Modification { job, target, .. }| {
            check(job, target, &snapshot, &listing)?;
            Ok(target.clone())
        });
        let fresh = read_each(scheduler, targets.collect()).await;

        let unchanged = |(modification, fresh): (&'a Modification, Result<WaitingJob, String>)| {
            if fresh?.request != modification.before {
                return Err("its request was changed meanwhile, so nothing was sent".to_owned());
            }
            Ok(modification)
        };
        batch.iter().zip(fresh).map(unchanged).collect()
    }

    async fn send_and_read_back(
        &self,
        scheduler: &dyn Scheduler,
        modifications: &[&Modification],
    ) -> Vec<Modified> {
        if modifications.is_empty() {
            return Vec::new();
        }

        let mut lines = Vec::new();
        let mut targets = Vec::new();
        for modification in modifications {
            lines.extend_from_slice(&modification.commands);
            targets.push(modification.target.clone());
        }

        let mut answers = scheduler.send_changes(&lines).await.into_iter();
        let requests = scheduler.waiting_jobs(&targets).await;

        // It shows the change in the tables, and has the jobs that the change has let start.
        let listing = self
            .read_jobs_in_time(Whose::Mine)
            .await
            .unwrap_or_default();
        let listing = JobIndex::new(listing.iter());

        let mut results = Vec::with_capacity(modifications.len());
        for (modification, request) in modifications.iter().zip(&requests) {
            let answers: Vec<_> = answers.by_ref().take(modification.commands.len()).collect();
            let read_back = read_back(modification, request, &listing);

            results.push(modification.judge(&answers, read_back));
        }
        results
    }
}

/// Why `job` must be left alone, going by the last listing.
fn check(
    job: &SelectedJob,
    target: &Target,
    snapshot: &Snapshot,
    listing: &JobIndex,
) -> Result<(), String> {
    if job.user != snapshot.login() {
        return Err(format!("it is a job of {}, not yours", job.user));
    }

    let mut entries = listing.covered(target);
    entries.retain(|entry| job.key.has_id_of(entry));
    if entries.is_empty() {
        return Err("there is no such job in the queue".to_owned());
    }

    entries.retain(|entry| job.key.names(entry));
    let Some(first) = entries.first() else {
        return Err("it was submitted anew, and may be another job".to_owned());
    };

    if !entries.iter().any(|entry| Action::Modify.applies_to(entry)) {
        return Err(Action::Modify.objection(first.state));
    }
    Ok(())
}

/// The array's own id, if `target` names all its waiting tasks. Some schedulers change an array
/// only as a whole, and a throttle always belongs to the whole.
fn whole_array(scheduler: &dyn Scheduler, target: &Target, listing: &JobIndex) -> Option<Target> {
    let named = target.tasks.as_ref()?;
    let array = listing.covered(target).first().copied()?.array.as_ref()?;
    let whole = scheduler.target(&array.id)?;

    let mut others = TaskMask::default();
    for entry in listing.covered(&whole) {
        if Action::Modify.applies_to(entry) {
            others.insert(&entry.task_set());
        }
    }
    others.remove(named);

    (others.count() == 0).then_some(whole)
}

/// Reads those of `targets` that are not refused already.
async fn read_each(
    scheduler: &dyn Scheduler,
    targets: Vec<Result<Target, String>>,
) -> Vec<Result<WaitingJob, String>> {
    let asked: Vec<_> = targets.iter().flatten().cloned().collect();
    let mut answers = Vec::new().into_iter();
    if !asked.is_empty() {
        answers = scheduler.waiting_jobs(&asked).await.into_iter();
    }

    let answer_for = |target: Result<Target, String>| {
        target?;
        let answer = answers.next().ok_or("the scheduler did not tell of it")?;
        answer.map_err(|error| error.to_string())
    };
    targets.into_iter().map(answer_for).collect()
}

fn read_back<'a>(
    modification: &Modification,
    request: &'a source::Result<WaitingJob>,
    listing: &JobIndex<'a>,
) -> ReadBack<'a> {
    let error = match request {
        Ok(waiting) => return ReadBack::Waiting(&waiting.request),
        Err(error) => error,
    };

    let mut entries = listing.covered(&modification.target);
    entries.retain(|entry| modification.job.key.names(entry));
    let still_waits = entries.iter().any(|entry| Action::Modify.applies_to(entry));

    // Of an array's tasks, the last to start is one that was still waiting for the change.
    let latest: Option<&Arc<Job>> = entries.into_iter().max_by_key(|entry| entry.started);
    match latest {
        Some(job) if !still_waits && job.started.is_some() => ReadBack::Started(job),
        _ => ReadBack::Failed(error.to_string()),
    }
}
