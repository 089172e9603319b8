//! The form that submits a job again, with changes.

mod content;

use super::{Dialog, Modal};
use crate::{
    app::{
        draft::Purpose,
        form::{Content, Form, FormDialog},
        handler::{Hint, TakesVerbs},
        messages::Remark,
        shared::{Asked, Shared},
    },
    model::{
        Field, HostId, Job, JobKey, RerunFacts, Resubmission, Submission, SubmitFailure,
        SubmitReport, TaskSet, Typed, text,
    },
    poll::{Answer, Inquiry},
};
use std::sync::Arc;

/// How much is known of the old job.
enum Known {
    /// Only its row in the table.
    Listing,
    /// How it was submitted, but not yet how its tasks ended.
    Submission(Box<Submission>),
    Facts {
        facts: Box<RerunFacts>,
        proposal: Typed,
    },
    Failed(String),
}

pub struct ResubmitDialog {
    pub form: Form<Resubmission>,
    host: HostId,
    job: Arc<Job>,
    /// The tasks of the row that it was opened on. `None` for a whole array, or a plain job.
    named: Option<TaskSet>,
    /// Other jobs are marked, which an action would have reached.
    ignores_marks: bool,
    known: Known,
    /// The inquiry for the facts, or else the submission.
    asked: Asked,
}

impl ResubmitDialog {
    pub fn start(
        host: HostId,
        job: Arc<Job>,
        named: Option<TaskSet>,
        ignores_marks: bool,
        shared: &mut Shared,
    ) -> Self {
        // It is chosen now, as a focus that moved with the facts would misplace a key.
        let focus = if job.array.is_some() && named.is_none() {
            Field::Tasks
        } else if shared.hosts[host].cause_of(&job) == Some("out of memory") {
            Field::Memory
        } else {
            Field::Time
        };

        let draft = shared.take_draft(|purpose| match purpose {
            Purpose::Rerun(key, tasks) => key.host == host && key.names(&job) && *tasks == named,
            Purpose::Change(..) => false,
        });

        Self {
            form: Form::new(focus).with_draft(draft),
            asked: shared.ask(host, Inquiry::Rerun(job.clone())),
            host,
            job,
            named,
            ignores_marks,
            known: Known::Listing,
        }
    }

    fn take_facts(&mut self, mut facts: Box<RerunFacts>) {
        facts.named = self.named.clone();

        self.known = Known::Facts {
            proposal: facts.proposal(),
            facts,
        };
    }

    /// A success needs nothing here, as the form then closes.
    fn take_report(&mut self, report: &SubmitReport) {
        let Some(failure) = &report.failure else {
            return;
        };
        let outcome = Remark::bad(text::capitalized(&report.describe()));

        match failure {
            // To send it again would run the tasks twice that did go through.
            _ if !report.made.is_empty() => self.form.finish(vec![outcome]),
            SubmitFailure::Refused(_) => self.form.reopen(vec![outcome]),
            SubmitFailure::Unknown(_) => {
                let sequel = "If you send it again, hpctop first looks for that job once more.";
                self.form.reopen(vec![outcome, Remark::warning(sequel)]);
            }
        }
    }
}

impl FormDialog for ResubmitDialog {
    type Order = Resubmission;

    fn form(&mut self) -> &mut Form<Resubmission> {
        &mut self.form
    }

    fn content(&self, shared: &Shared) -> Content<Resubmission> {
        content::of(self, &shared.hosts[self.host])
    }

    fn send(&mut self, order: Resubmission, shared: &mut Shared) {
        shared.withdraw(self.asked);

        self.asked = shared.submit(self.host, order);
        self.form.report_progress("Submitting…");
    }
}

impl TakesVerbs for ResubmitDialog {}

impl Dialog for ResubmitDialog {
    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        Vec::new()
    }

    fn as_modal(&mut self) -> Option<&mut dyn Modal> {
        Some(self)
    }

    fn awaits(&self) -> Option<Asked> {
        Some(self.asked)
    }

    fn on_close(&self, shared: &mut Shared) {
        let purpose = Purpose::Rerun(JobKey::of(self.host, &self.job), self.named.clone());

        shared.hold_draft(self.asked, self.form.draft(purpose));
    }

    fn on_answer(&mut self, answer: Answer) {
        match answer {
            Answer::Submission(submission) => self.known = Known::Submission(submission),
            Answer::Rerun(facts) => self.take_facts(facts),
            Answer::Failed(why) => self.known = Known::Failed(why),
            Answer::LookingForJob(why) => {
                self.form.outcome = vec![Remark::warning(format!("Outcome unknown: {why}"))];
                self.form.report_progress("Looking for the new job…");
            }
            Answer::Submitted(report) => self.take_report(&report),
            _ => {}
        }
    }
}
