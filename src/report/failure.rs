//! What could not be read, which every list reports beside its rows.

use crate::poll::{Link, Snapshot, SourceName};
use std::sync::Arc;

const SCHEDULER: &str = "scheduler";

#[derive(Debug, PartialEq, serde::Serialize)]
pub struct Failure {
    pub host: String,
    pub source: String,
    pub message: String,
}

impl Failure {
    /// Whether the host's scheduler as a whole is at fault, rather than one of its listings.
    pub(super) fn is_of_scheduler(&self) -> bool {
        self.source == SCHEDULER
    }
}

pub fn failures(snapshots: &[Arc<Snapshot>]) -> Vec<Failure> {
    let mut failures: Vec<_> = snapshots
        .iter()
        .flat_map(|snapshot| failures_of(snapshot))
        .collect();

    // The user's own jobs can come from the listing of everyone's, and then share its failure.
    failures.dedup();
    failures
}

fn failures_of(snapshot: &Snapshot) -> Vec<Failure> {
    let failure = |source: &str, message: String| Failure {
        host: snapshot.name().to_owned(),
        source: source.to_owned(),
        message,
    };
    let mut failures = Vec::new();

    if let Link::Stopped(why) | Link::Retrying(why) = &snapshot.link {
        failures.push(failure("connection", why.clone()));
    }
    if let Some(fault) = snapshot.scheduler_fault() {
        failures.push(failure(SCHEDULER, fault.to_string()));
    }

    for (source, reading) in snapshot.statuses() {
        let Some(why) = reading.error.or(reading.gaps.failure()) else {
            continue;
        };
        failures.push(match source {
            SourceName::Quota(quota) => failure("quotas", format!("{}: {why}", quota.path)),
            SourceName::AllJobs => failure("jobs", why),
            other => failure(&other.to_string(), why),
        });
    }
    failures
}
