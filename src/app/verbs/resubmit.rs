//! From the job under the cursor to the form that submits it again, and from there to the new job.

use crate::{
    app::{
        App,
        dialogs::{AnyDialog, repoint::RepointDialog, resubmit::ResubmitDialog},
        shared::{Asked, Shared, may_resubmit},
        subject::Subject,
        views::ViewId,
    },
    config::Role,
    model::{HostId, Job, SubmitReport},
};
use std::sync::Arc;

pub fn open(app: &mut App, subject: Subject) {
    if let Some(why) = objection(&app.shared, subject.host, &subject.job) {
        app.shared.say(Role::Waiting, why);
        return;
    }

    let is_whole_array = match app.dialogs.last() {
        Some(AnyDialog::Job(page)) => page.is_array,
        _ => subject.is_fold(),
    };
    let part = subject.job.array.as_ref().filter(|_| !is_whole_array);
    let named = part.map(|part| part.tasks.clone());

    let is_on_marks = app.dialogs.is_empty() && app.focused_id() == ViewId::Jobs;
    let ignores_marks = is_on_marks && !app.views.jobs.marks.is_empty();

    let Subject { host, job, .. } = subject;
    let dialog = ResubmitDialog::start(host, job, named, ignores_marks, &mut app.shared);
    app.open_dialog(dialog);
}

/// Why there is no point in opening the form.
fn objection(shared: &Shared, host: HostId, job: &Job) -> Option<String> {
    let host = &shared.hosts[host];

    if job.user != host.login() {
        let id = host.short_id(&job.id);
        return Some(format!(
            "{id} is {}'s. Only a job of yours can be submitted again",
            job.user
        ));
    }
    if !may_resubmit(host) {
        return Some(format!("{} cannot submit a job again", host.name()));
    }
    None
}

impl Shared {
    /// Whether to name the key that submits `job` again. It also works on a job that is going well.
    pub fn suggests_rerun(&self, host: HostId, job: &Job, is_whole_array: bool) -> bool {
        let array = self.hosts[host].array_of(job).filter(|_| is_whole_array);
        let has_lost_tasks =
            array.is_some_and(|array| array.counts.failed + array.counts.cancelled > 0);

        (job.is_over() || has_lost_tasks)
            && !job.is_earlier_run
            && objection(self, host, job).is_none()
    }
}

impl App {
    /// Goes on from a submission. The form stays open to show one that has failed, even in part.
    pub(in crate::app) fn follow_rerun(&mut self, asked: Asked, report: &Arc<SubmitReport>) {
        // It is set aside, as showing another view closes every dialog.
        let form = self.dialogs.pop_if(|dialog| dialog.is_awaiting(asked));

        // Whoever has hidden the form and gone on may be about to act on the job under the cursor.
        let has_only_hidden_it =
            self.keyboard.just_closed == Some(asked) && self.dialogs.is_empty();
        let new_job = report.made.iter().find_map(|job| job.listed.as_ref());
        if (form.is_some() || has_only_hidden_it)
            && let Some(job) = new_job
        {
            self.go_to_new_job(asked.host, job);
        }

        self.dialogs.extend(form);
        if report.failure.is_none() {
            self.close_form(asked);
        }

        if report.has_dependents {
            // It goes beneath any dialog that is open, which keeps the keys.
            let offer = RepointDialog::start(asked.host, report.clone(), &mut self.shared);
            self.dialogs.insert(0, offer.into());
        }

        self.settle();
    }

    fn go_to_new_job(&mut self, host: HostId, job: &Job) {
        // The old job's pages go, but not what still waits for the user beneath them.
        while self.dialog().is_some_and(|page| page.takes_job_verbs()) {
            self.close_dialog();
        }
        if self.focused_id() != ViewId::Jobs {
            let waiting = std::mem::take(&mut self.dialogs);
            self.show(ViewId::Jobs);
            self.dialogs = waiting;
        }

        // Everyone's listing may be older than mine, and lack the job.
        self.shared.everyone = false;
        let table = &mut self.views.jobs.table;
        table.reveal_whole(host, job, &mut self.shared);
    }
}
