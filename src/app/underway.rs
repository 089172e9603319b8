//! An action on its way, and how it is reported.

use crate::{
    model::{Action, Outcome, SelectedJob, text},
    poll::{Snapshot, Ticket},
};
use std::sync::Arc;

/// On one or more hosts.
pub struct Underway {
    pub(super) ticket: Ticket,
    pub action: Action,
    pub total: usize,
    pub sent: usize,
    pub(super) outcomes: Vec<(SelectedJob, Outcome)>,
}

/// How an action went.
#[derive(Debug, PartialEq)]
pub struct Report {
    pub succeeded: bool,
    pub summary: String,
    /// One for each id, the failures first.
    pub lines: Vec<String>,
}

impl Underway {
    pub(super) fn report(mut self, hosts: &[Arc<Snapshot>]) -> Report {
        self.outcomes
            .sort_by_key(|(_, outcome)| *outcome == Outcome::Done);
        let line = |(job, outcome): &(SelectedJob, Outcome)| {
            format!(
                "{} {}: {}",
                hosts[job.key.host].name(),
                job.id,
                outcome.describe(self.action)
            )
        };
        let lines: Vec<_> = self.outcomes.iter().map(line).collect();

        let count = |test: fn(&Outcome) -> bool| -> u64 {
            self.outcomes
                .iter()
                .filter(|(_, outcome)| test(outcome))
                .map(|(job, _)| job.tasks)
                .sum()
        };
        let all = count(|_| true);
        let done = count(|outcome| *outcome == Outcome::Done);
        let unknown = count(|outcome| matches!(outcome, Outcome::Unknown(_)));

        let (jobs, verb) = (text::count(all, "job"), self.action.done());
        let summary = match (done, unknown) {
            _ if lines.len() == 1 => lines.concat(),
            (_, 0) => format!("{done} of {jobs} {verb}"),
            (0, _) => format!("outcome unknown for {unknown} of {jobs}"),
            _ => format!("{done} of {jobs} {verb}; outcome unknown for {unknown}"),
        };
        Report {
            succeeded: done == all,
            summary,
            lines,
        }
    }
}
