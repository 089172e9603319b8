//! An action on its way, and how it is reported.

use crate::{
    model::{Action, Outcome, SelectedJob, text},
    poll::{Snapshot, Ticket},
};
use std::sync::Arc;

/// One action, on one or more hosts.
pub struct Underway {
    pub(super) ticket: Ticket,
    pub action: Action,
    /// How many ids it names, and how many of those have been sent.
    pub total: usize,
    pub sent: usize,
    outcomes: Vec<(SelectedJob, Outcome)>,
}

/// How an action went.
#[derive(Debug, PartialEq)]
pub struct ActionReport {
    pub succeeded: bool,
    pub summary: String,
    /// One for each id, the failures first.
    pub lines: Vec<String>,
}

impl Underway {
    pub(super) fn new(ticket: Ticket, action: Action, total: usize) -> Self {
        Self {
            ticket,
            action,
            total,
            sent: 0,
            outcomes: Vec::new(),
        }
    }

    pub(super) fn add_outcomes(&mut self, outcomes: Vec<(SelectedJob, Outcome)>) {
        self.outcomes.extend(outcomes);
    }

    pub(super) fn is_complete(&self) -> bool {
        self.outcomes.len() >= self.total
    }

    pub(super) fn report(mut self, hosts: &[Arc<Snapshot>]) -> ActionReport {
        self.outcomes
            .sort_by_key(|(_, outcome)| *outcome == Outcome::Done);

        let mut lines = Vec::with_capacity(self.outcomes.len());
        for (job, outcome) in &self.outcomes {
            let host = hosts[job.key.host].name();
            lines.push(format!(
                "{host} {}: {}",
                job.id,
                outcome.describe(self.action)
            ));
        }

        let all = self.count_tasks(|_| true);
        let done = self.count_tasks(|outcome| *outcome == Outcome::Done);
        let unknown = self.count_tasks(|outcome| matches!(outcome, Outcome::Unknown(_)));
        let partly = self.count_tasks(|outcome| matches!(outcome, Outcome::Partly(_)));

        let jobs = text::count(all, "job");
        let verb = self.action.done();
        let summary = if let [only] = lines.as_slice() {
            only.clone()
        } else if partly > 0 && unknown == 0 {
            format!("{done} of {jobs} {verb}, and some of {partly} more")
        } else if unknown == 0 {
            format!("{done} of {jobs} {verb}")
        } else if done == 0 {
            format!("outcome unknown for {unknown} of {jobs}")
        } else {
            format!("{done} of {jobs} {verb}; outcome unknown for {unknown}")
        };

        ActionReport {
            succeeded: done == all,
            summary,
            lines,
        }
    }

    fn count_tasks(&self, test: fn(&Outcome) -> bool) -> u64 {
        self.outcomes
            .iter()
            .filter(|(_, outcome)| test(outcome))
            .map(|(job, _)| job.tasks)
            .sum()
    }
}
