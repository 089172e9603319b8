//! The verbs on one job. They work in every view and page that is about jobs.

use super::{AppVerb, action, enter, resubmit};
use crate::{
    app::{
        App,
        dialogs::{job::JobPage, log::Log, text::TextPage},
        shared::{Asked, Shared},
        subject::Subject,
    },
    config::{Role, Verb},
    model::{Details, Document},
    poll::{Answer, Inquiry},
};
use std::time::Duration;

pub const NONE_SELECTED: &str = "no job is selected";

pub fn handler(verb: Verb) -> Option<AppVerb> {
    let handler: AppVerb = match verb {
        Verb::Details => |app, _| with_subject(app, open_details),
        Verb::Record => |app, _| with_subject(app, open_record),
        Verb::Script => |app, _| with_subject(app, open_script),
        Verb::Log => |app, _| with_subject(app, open_log),
        Verb::CopyId => |app, _| with_subject(app, copy_id),
        Verb::CopyPath => |app, _| with_subject(app, copy_log_path),
        Verb::Shell => |app, _| with_subject(app, open_shell),
        Verb::EnterJob => |app, _| with_subject(app, enter_job),
        Verb::Resubmit => |app, _| with_subject(app, resubmit::open),
        _ if verb.action().is_some() => action::propose,
        _ => return None,
    };

    Some(handler)
}

fn with_subject(app: &mut App, perform: fn(&mut App, Subject)) {
    match app.subject() {
        Some(subject) => perform(app, subject),
        None => app.shared.say(Role::Waiting, NONE_SELECTED),
    }
}

fn open_details(app: &mut App, subject: Subject) {
    let page = JobPage::start(subject, &mut app.shared);

    app.open_dialog(page);
}

fn open_record(app: &mut App, subject: Subject) {
    open_document(app, subject, Document::Record, "Record");
}

fn open_script(app: &mut App, subject: Subject) {
    open_document(app, subject, Document::Script, "Script");
}

fn open_document(app: &mut App, subject: Subject, document: Document, name: &str) {
    let Subject { host, job, .. } = subject;

    let title = format!("{name} of {} on {}", job.id, app.shared.hosts[host].name());
    let asked = app.shared.ask(host, Inquiry::Document(job, document));

    app.open_dialog(TextPage::awaiting(title, asked));
}

fn open_log(app: &mut App, subject: Subject) {
    let mut log = Log::start(subject.host, subject.job, Duration::ZERO, &mut app.shared);
    log.shown_tasks = app.shown_tasks();

    app.open_dialog(log);
}

fn enter_job(app: &mut App, subject: Subject) {
    enter::begin(app, subject, enter::Purpose::Shell);
}

fn copy_id(app: &mut App, subject: Subject) {
    let ids = shown_ids(app, &subject);

    app.shared.copy(&ids);
}

/// A folded array's id would name the tasks that the filter hides too.
pub(super) fn shown_ids(app: &App, subject: &Subject) -> String {
    if !subject.is_fold() {
        return subject.job.id_to_paste();
    }

    let host = &app.shared.hosts[subject.host];
    let shown = app.shown_tasks().ids(host, &subject.job);
    shown.unwrap_or_else(|| subject.shown_id.to_string())
}

fn copy_log_path(app: &mut App, subject: Subject) {
    let corrected = app.shared.log_paths.get(subject.host, &subject.job, false);

    match corrected.map(str::to_owned) {
        Some(path) => app.shared.copy(&path),
        None => await_details(app, subject, Purpose::CopyLogPath),
    }
}

fn open_shell(app: &mut App, subject: Subject) {
    if app.shared.demo {
        app.shared
            .say(Role::Waiting, "the demo has no machine to open a shell on");
        return;
    }

    await_details(app, subject, Purpose::OpenShell);
}

fn await_details(app: &mut App, subject: Subject, purpose: Purpose) {
    let asked = app.shared.ask(subject.host, Inquiry::Details(subject.job));

    app.pending_verb = Some(PendingVerb { asked, purpose });
}

enum Purpose {
    CopyLogPath,
    OpenShell,
}

/// A verb that needs a job's paths, which only its details have.
pub struct PendingVerb {
    pub asked: Asked,
    purpose: Purpose,
}

impl PendingVerb {
    pub fn finish(self, answer: Answer, shared: &mut Shared) {
        match answer {
            Answer::Details(info) => {
                let is_done = self.use_paths(info.details, shared).is_some();

                if !is_done {
                    shared.say(Role::Waiting, "the scheduler no longer says where that is");
                }
            }
            Answer::Failed(why) => {
                let text = format!("{}: {why}", shared.hosts[self.asked.host].name());
                shared.say(Role::Bad, text);
            }
            _ => {}
        }
    }

    /// `None` if the details lack the path that is needed.
    fn use_paths(&self, details: Details, shared: &mut Shared) -> Option<()> {
        match self.purpose {
            Purpose::CopyLogPath => shared.copy(&details.logs?.stdout),
            Purpose::OpenShell => {
                shared.open_host_shell(self.asked.host, details.directory?.as_ref())
            }
        }

        Some(())
    }
}
