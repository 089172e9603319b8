//! What was typed into a form that was hidden while it sent, and then refused.

use super::shared::Shared;
use crate::{
    model::{Field, JobKey, Outcome, SelectedJob, TaskSet},
    poll::Answer,
};
use std::collections::BTreeMap;

pub struct Draft {
    pub purpose: Purpose,
    pub typed: BTreeMap<Field, String>,
}

/// Which form it was, and on which jobs.
pub enum Purpose {
    /// With the tasks of the row that it was opened on.
    Rerun(JobKey, Option<TaskSet>),
    /// With the form's one field, if it did not have them all.
    Change(Vec<SelectedJob>, Option<Field>),
}

impl Draft {
    /// What is left to try again after `answer`. It never includes a job that may have changed, as
    /// `2x` would double that once more.
    pub(super) fn left_by(mut self, answer: &Answer) -> Option<Self> {
        let is_left = match (&mut self.purpose, answer) {
            (Purpose::Rerun(..), Answer::Submitted(report)) => report.made.is_empty(),
            (Purpose::Change(jobs, _), Answer::Modified(results)) => {
                let results = results.iter();
                let refused = results.filter(|each| matches!(each.outcome, Outcome::Refused(_)));

                *jobs = refused.map(|each| each.job.clone()).collect();
                !jobs.is_empty()
            }
            _ => false,
        };

        (is_left && !self.typed.is_empty()).then_some(self)
    }
}

impl Shared {
    /// The latest draft that `suits` a new form. It comes back only once.
    pub(super) fn take_draft(&mut self, suits: impl Fn(&Purpose) -> bool) -> Option<Draft> {
        let suitable = self.drafts.extract_if(.., |draft| suits(&draft.purpose));

        suitable.last()
    }
}
