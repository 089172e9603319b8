//! The changes that a form has sent. Each is carried to its end and reported, whatever becomes of
//! its dialog.

use super::{
    ActionReport,
    draft::Draft,
    shared::{Asked, Shared},
};
use crate::{
    model::{
        HostId, Job, Modification, Modified, Outcome, Repointed, Repointing, Resubmission,
        SubmitReport, text,
    },
    poll::{Answer, Request, Snapshot, Ticket},
};
use std::sync::Arc;

pub struct Sending {
    asked: Asked,
    /// As in `submit 4817 again`.
    pub what: String,
    /// What was typed, once its form is hidden.
    draft: Option<Draft>,
}

impl Shared {
    /// Quitting waits until [`Self::finish_sending`] is called for the result.
    fn send(
        &mut self,
        host: HostId,
        what: String,
        request: impl FnOnce(Ticket) -> Request,
    ) -> Asked {
        let ticket = self.new_ticket();
        let asked = Asked { host, ticket };

        self.request(host, request(ticket));
        self.sending.push(Sending {
            asked,
            what,
            draft: None,
        });
        asked
    }

    /// Holds what was typed into a form that closes, if it is still sending.
    pub(super) fn hold_draft(&mut self, asked: Asked, draft: Draft) {
        if let Some(sending) = self.sending.iter_mut().find(|each| each.asked == asked) {
            sending.draft = Some(draft);
        }
    }

    pub(super) fn finish_sending(&mut self, asked: Asked, answer: &Answer, report: ActionReport) {
        let finished = self.sending.extract_if(.., |each| each.asked == asked);
        let left = finished.filter_map(|sending| sending.draft?.left_by(answer));

        self.drafts.extend(left);
        self.report(report);
    }

    /// It is answered with [`Answer::Submitted`], and first with [`Answer::LookingForJob`] if the
    /// scheduler's answer is lost.
    pub fn submit(&mut self, host: HostId, order: Resubmission) -> Asked {
        let id = self.hosts[host].short_id(order.old.whole_id());
        let what = format!("submit {id} again");

        self.send(host, what, |ticket| {
            Request::Submit(ticket, Box::new(order))
        })
    }

    /// It is answered with [`Answer::Repointed`].
    pub fn repoint(&mut self, host: HostId, old: Arc<Job>, repointings: Vec<Repointing>) -> Asked {
        let what = format!("repoint {}", text::count(repointings.len(), "job"));
        self.send(host, what, |ticket| {
            Request::Repoint(ticket, old, repointings)
        })
    }

    /// It is answered with [`Answer::Modified`].
    pub fn modify(&mut self, host: HostId, modifications: Vec<Modification>) -> Asked {
        let what = format!("modify {}", text::count(modifications.len(), "job"));
        self.send(host, what, |ticket| Request::Modify(ticket, modifications))
    }
}

/// `None` unless `answer` ends a submission, a repointing or a modification.
pub(super) fn report_of(host: &Snapshot, answer: &Answer) -> Option<ActionReport> {
    match answer {
        Answer::Submitted(report) => Some(submitted(host, report)),
        Answer::Modified(results) => Some(modified(host, results)),
        Answer::Repointed(results) => Some(repointed(host, results)),
        _ => None,
    }
}

fn line(host: &Snapshot, job: &Job, outcome: &str) -> String {
    let id = host.short_id(job.whole_id());
    format!("{} {id}: {outcome}", host.name())
}

fn submitted(host: &Snapshot, report: &SubmitReport) -> ActionReport {
    let summary = line(host, &report.old, &report.describe());

    ActionReport {
        succeeded: report.failure.is_none(),
        lines: vec![summary.clone()],
        summary,
    }
}

fn modified(host: &Snapshot, results: &[Modified]) -> ActionReport {
    let is_done = |result: &&Modified| result.outcome == Outcome::Done;
    let (done, failed): (Vec<_>, Vec<_>) = results.iter().partition(is_done);

    let describe =
        |result: &&Modified| format!("{} {}: {}", host.name(), result.job.id, result.describe());
    let lines: Vec<_> = failed.iter().chain(&done).map(describe).collect();

    let tasks = |results: &[&Modified]| results.iter().map(|result| result.job.tasks).sum::<u64>();
    let summary = match lines.as_slice() {
        [only] => only.clone(),
        _ => {
            let jobs = text::count(tasks(&done) + tasks(&failed), "job");
            format!("{} of {jobs} changed as asked", tasks(&done))
        }
    };
    ActionReport {
        succeeded: failed.is_empty(),
        summary,
        lines,
    }
}

fn repointed(host: &Snapshot, results: &[Repointed]) -> ActionReport {
    let is_done = |result: &&Repointed| result.outcome == Outcome::Done;
    let (done, failed): (Vec<_>, Vec<_>) = results.iter().partition(is_done);

    let describe = |result: &&Repointed| line(host, &result.dependent, &result.describe());
    let lines: Vec<_> = failed.iter().chain(&done).map(describe).collect();

    let summary = match lines.as_slice() {
        [only] => only.clone(),
        _ => {
            let jobs = text::count(results.len(), "job");
            format!("{} of {jobs} now wait for the new job", done.len())
        }
    };
    ActionReport {
        succeeded: failed.is_empty(),
        summary,
        lines,
    }
}
