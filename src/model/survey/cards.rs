//! Finds the jobs that provably have a card, whatever number the scheduler gives it.

use super::slots::Holder;
use crate::model::{Job, Telemetry};
use std::sync::Arc;

/// A card that was read on a scheduler's node.
pub(super) struct Card<'a> {
    pub telemetry: &'a Arc<Telemetry>,
    /// The jobs that provably have it.
    pub owners: Vec<Arc<Job>>,
}

impl Card<'_> {
    pub(super) fn is_in_use(&self) -> bool {
        self.telemetry.in_use() == Some(true)
    }

    pub(super) fn is_owned_by(&self, job: &Job) -> bool {
        self.owners.iter().any(|owner| owner.id == job.id)
    }

    /// Whether it runs the process of a job, even one that is not listed.
    pub(super) fn runs_a_job(&self) -> bool {
        let mut workers = self.telemetry.workers();
        workers.any(|process| process.job.is_some())
    }
}

/// `readings` are what a login sees of a node that has `gpus` in all.
pub(super) fn with_owners<'a>(
    readings: &'a [Arc<Telemetry>],
    gpus: usize,
    holders: &[Holder],
) -> Vec<Card<'a>> {
    let sees_only_some = readings.len() < gpus;
    let confining = confining_job(readings, holders).filter(|_| sees_only_some);

    let card = |telemetry: &'a Arc<Telemetry>| {
        let owners = match confining {
            Some(holder) => vec![holder.job.clone()],
            None => jobs_running_on(telemetry, holders),
        };
        Card { telemetry, owners }
    };
    readings.iter().map(card).collect()
}

fn jobs_running_on(card: &Telemetry, holders: &[Holder]) -> Vec<Arc<Job>> {
    let runs_here = |holder: &&Holder| {
        let mut cgroups = card.workers().filter_map(|process| process.job.as_ref());
        cgroups.any(|cgroup| holder.has_cgroup(cgroup))
    };

    let running = holders.iter().filter(runs_here);
    running.map(|holder| holder.job.clone()).collect()
}

/// The job to whose cards the login is confined, given that it sees only some of the node's. The
/// login's own cgroup names it. Failing that, it is the login's one job with that many cards.
fn confining_job<'h, 'a>(
    readings: &[Arc<Telemetry>],
    holders: &'h [Holder<'a>],
) -> Option<&'h Holder<'a>> {
    let seen = u32::try_from(readings.len()).ok()?;

    if let Some(cgroup) = readings.iter().find_map(|card| card.read_inside.as_ref()) {
        let holder = holders.iter().find(|holder| holder.has_cgroup(cgroup))?;
        let could_have_all = holder.gpus.is_none_or(|gpus| gpus >= seen);
        return could_have_all.then_some(holder);
    }

    let mut candidates = holders
        .iter()
        .filter(|holder| holder.is_logins && holder.gpus == Some(seen))
        .filter(|holder| !shows_others_work(readings, holder));
    let first = candidates.next()?;
    candidates.next().is_none().then_some(first)
}

fn shows_others_work(readings: &[Arc<Telemetry>], holder: &Holder) -> bool {
    let mut workers = readings.iter().flat_map(|card| card.workers());

    workers.any(|process| match &process.job {
        Some(cgroup) => !holder.has_cgroup(cgroup),
        None => !process.user.is_empty() && process.user != holder.job.user,
    })
}
