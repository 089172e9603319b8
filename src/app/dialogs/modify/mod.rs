//! The form that changes the request of one or many waiting jobs of one host.

mod content;

use super::{Dialog, Modal, confirm::Proposal};
use crate::{
    app::{
        draft::Purpose,
        form::{Content, Form, FormDialog},
        handler::{Hint, TakesVerbs},
        messages::Remark,
        shared::{Asked, Command, Shared},
    },
    config::Role,
    model::{Field, HostId, Limits, Modification, Modified, Outcome, SelectedJob, WaitingJob},
    poll::{Answer, Inquiry},
};

/// Every key writes the commands of all the jobs anew.
const MOST_JOBS: usize = 500;

pub struct ModifyDialog {
    pub form: Form<Vec<Modification>>,
    host: HostId,
    /// The one field that the form has. `None` if it has them all.
    only: Option<Field>,
    jobs: Vec<SelectedJob>,
    /// How many chosen jobs are not waiting.
    skipped: u64,
    /// For each of the jobs, its request or why it cannot be changed. `None` until they are read.
    requests: Option<Vec<Result<WaitingJob, String>>>,
    /// `None` until they are read.
    limits: Option<Limits>,
    asked: Asked,
    /// What came of the sending, until it is shown.
    results: Option<Vec<Modified>>,
}

impl ModifyDialog {
    /// Asks for the jobs' requests, or says why one form cannot hold these jobs.
    pub fn start(
        proposal: Proposal,
        only: Option<Field>,
        shared: &mut Shared,
    ) -> Result<Self, String> {
        let Proposal { jobs, skipped, .. } = proposal;
        let host = jobs.first().ok_or("no job is selected")?.key.host;

        if jobs.iter().any(|job| job.key.host != host) {
            return Err("each host has its own queues, so mark the jobs of one host".to_owned());
        }
        if jobs.len() > MOST_JOBS {
            return Err(format!(
                "the form takes up to {MOST_JOBS} jobs. `hpctop modify` takes more"
            ));
        }

        let is_among = |job: &SelectedJob, others: &[SelectedJob]| {
            others
                .iter()
                .any(|other| other.key == job.key && other.id == job.id)
        };
        let draft = shared.take_draft(|purpose| match purpose {
            Purpose::Change(refused, field) => {
                *field == only && jobs.iter().all(|job| is_among(job, refused))
            }
            Purpose::Rerun(..) => false,
        });
        let form = only.map_or_else(|| Form::new(Field::Time), Form::of_one);

        Ok(Self {
            form: form.with_draft(draft),
            asked: shared.ask(host, Inquiry::Waiting(jobs.clone())),
            host,
            only,
            jobs,
            skipped,
            requests: None,
            limits: None,
            results: None,
        })
    }

    /// Only a job that is known to be as it was may be tried again: `2x` would double the others
    /// once more.
    fn show_results(&mut self, results: &[Modified], shared: &mut Shared) {
        let is_done = |result: &Modified| result.outcome == Outcome::Done;
        let is_refused = |result: &Modified| matches!(result.outcome, Outcome::Refused(_));

        // The message says all that there is to say of one job.
        if self.jobs.len() == 1 && results.iter().all(is_done) {
            shared.command(Command::CloseForm(self.asked));
            return;
        }

        let (done, others): (Vec<_>, Vec<_>) = results.iter().partition(|result| is_done(result));
        let remarks = others.iter().chain(&done).map(|result| remark(result));

        if others.is_empty() || !others.iter().all(|result| is_refused(result)) {
            self.form.finish(remarks.collect());
            return;
        }

        self.form.reopen(remarks.collect());
        self.jobs = others.iter().map(|result| result.job.clone()).collect();
        self.requests = None;
        self.asked = shared.ask(self.host, Inquiry::Waiting(self.jobs.clone()));
    }
}

fn remark(result: &Modified) -> Remark {
    let role = match result.outcome {
        Outcome::Done => Role::Good,
        _ => Role::Bad,
    };

    Remark::new(format!("{}: {}", result.job.id, result.describe()), role)
}

impl FormDialog for ModifyDialog {
    type Order = Vec<Modification>;

    fn form(&mut self) -> &mut Form<Self::Order> {
        &mut self.form
    }

    fn content(&self, shared: &Shared) -> Content<Self::Order> {
        content::of(self, shared)
    }

    fn send(&mut self, modifications: Self::Order, shared: &mut Shared) {
        self.asked = shared.modify(self.host, modifications);
        shared.command(Command::UseUpMarks);
    }
}

impl TakesVerbs for ModifyDialog {}

impl Dialog for ModifyDialog {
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
        let purpose = Purpose::Change(self.jobs.clone(), self.only);

        shared.hold_draft(self.asked, self.form.draft(purpose));
    }

    fn on_answer(&mut self, answer: Answer) {
        match answer {
            Answer::Waiting(requests) => self.requests = Some(requests),
            Answer::Limits(limits) => self.limits = Some(*limits),
            Answer::Modified(results) => self.results = Some(results),
            Answer::Failed(why) => self.requests = Some(vec![Err(why); self.jobs.len()]),
            _ => {}
        }
    }

    fn after_answer(&mut self, shared: &mut Shared) {
        if let Some(results) = self.results.take() {
            self.show_results(&results, shared);
        }
    }
}
