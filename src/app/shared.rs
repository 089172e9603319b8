//! What every view and dialog may read, and how each asks for something beyond its own state.

use super::{
    ActionReport, Effect, GpuId,
    attention::{Attention, Topic},
    dialogs::AnyDialog,
    draft::Draft,
    drawn::Drawn,
    job_rows::Folding,
    loan::Loan,
    log_paths::LogPaths,
    messages::{Message, Messages},
    sending::Sending,
    unshown::Unshown,
    views::ViewId,
};
use crate::{
    config::{Config, Role, UserCommand, Verb},
    model::{Action, Gpu, HostId, Job, JobKey, SelectedJob, Time, text},
    poll::{Inquiry, Notice, NoticeKind, Request, Snapshot, Ticket},
};
use std::{collections::VecDeque, sync::Arc};
use strum::VariantArray;

pub const READ_ONLY: &str = "read-only mode: that is switched off";

/// What a view or a dialog asks of the router, which acts on it once the handler has returned.
pub enum Command {
    Show(ViewId),
    /// Shows everyone's jobs that the filter accepts, until the user goes back.
    DrillDown {
        filter: String,
    },
    /// Goes to the thing that an entry of the attention line is about.
    Jump(Topic),
    Open(Box<AnyDialog>),
    CloseDialog,
    /// Closes the form that has got its answer to this.
    CloseForm(Asked),
    /// The open dialog has a new question, which no key answers until it has been drawn.
    AskAnew,
    /// Opens the input line with this text, for a filter or a search.
    Type(String),
    Perform(Verb),
    /// Runs one of the user's commands on what the cursor is on.
    Run(UserCommand),
    /// Sends an action that the user has confirmed.
    Act(Action, Vec<SelectedJob>),
    /// The open form has sent a change to the marked jobs, if any were marked.
    UseUpMarks,
}

/// An inquiry whose answer is awaited.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Asked {
    pub host: HostId,
    pub ticket: Ticket,
}

pub struct Shared {
    pub config: Config,
    pub demo: bool,
    /// The latest snapshot of each host. A `HostId` indexes it.
    pub hosts: Vec<Arc<Snapshot>>,
    pub now: Time,
    /// The view on screen.
    pub view: ViewId,
    /// The focused pane has the whole view.
    pub zoomed: bool,
    /// The user has not switched the inspector off.
    wants_inspector: bool,
    /// The user wants everyone's jobs, and not just their own.
    pub everyone: bool,
    /// The queue and the history are folded alike.
    pub folding: Folding,
    /// How many GPUs the user wants on one node, to take, to start on or to watch for.
    pub gpu_count: u32,
    pub log_paths: LogPaths,
    pub drawn: Drawn,
    pub messages: Messages,
    pub attention: Attention,
    /// Who has the terminal, while the dashboard does not.
    pub(super) loan: Option<Loan>,
    pub(super) unshown: Vec<Unshown>,
    pub sending: Vec<Sending>,
    pub(super) drafts: Vec<Draft>,
    pub(super) effects: Vec<Effect>,
    pub(super) commands: VecDeque<Command>,
    last_ticket: Ticket,
}

impl Shared {
    pub fn new(config: Config, hosts: Vec<Arc<Snapshot>>, now: Time) -> Self {
        Self {
            wants_inspector: config.inspector,
            config,
            demo: false,
            hosts,
            now,
            view: ViewId::VARIANTS[0],
            zoomed: false,
            everyone: false,
            folding: Folding::default(),
            gpu_count: 1,
            log_paths: LogPaths::default(),
            drawn: Drawn::default(),
            messages: Messages::default(),
            attention: Attention::default(),
            loan: None,
            unshown: Vec::new(),
            sending: Vec::new(),
            drafts: Vec::new(),
            effects: Vec::new(),
            commands: VecDeque::new(),
            last_ticket: 0,
        }
    }

    /// Whether a view should leave room for its inspector.
    pub fn shows_inspector(&self) -> bool {
        self.wants_inspector && !self.zoomed
    }

    /// A zoomed pane hides the inspector too, so there the key ends the zoom.
    pub fn toggle_inspector(&mut self) {
        self.wants_inspector = !self.shows_inspector();
        self.zoomed = false;
    }

    /// Whether the screen offers `verb` at all. It offers no action that read-only mode forbids,
    /// or that no host's scheduler can do.
    pub fn offers(&self, verb: Verb) -> bool {
        if self.forbids(verb) {
            return false;
        }

        match verb.action() {
            Some(action) => self.hosts.iter().any(|host| may_do(host, action)),
            None if verb == Verb::Resubmit => self.hosts.iter().any(|host| may_resubmit(host)),
            None => true,
        }
    }

    pub fn forbids(&self, verb: Verb) -> bool {
        self.config.read_only && verb.changes_things()
    }

    /// The user's commands, of which read-only mode offers none.
    pub fn offered_commands(&self) -> &[UserCommand] {
        if self.config.read_only {
            &[]
        } else {
            &self.config.commands
        }
    }

    /// Whether `job` is one that the user could open a shell in.
    pub fn can_enter(&self, host: HostId, job: &Job) -> bool {
        job.check_entry(self.hosts[host].login()).is_ok()
    }

    /// Whether `job`, or the array that it speaks for, is the user's own and could be modified.
    pub fn suggests_modifying(&self, host: HostId, job: &Job, is_whole_array: bool) -> bool {
        let host = &self.hosts[host];
        let array = host.array_of(job).filter(|_| is_whole_array);
        let has_waiting_tasks = array.is_some_and(|array| array.counts.waiting > 0);

        (Action::Modify.applies_to(job) || has_waiting_tasks)
            && job.user == host.login()
            && may_do(host, Action::Modify)
    }

    /// The newest record of `job`, if it is still going.
    pub fn newest_record(&self, host: HostId, job: &Arc<Job>) -> Arc<Job> {
        if job.is_over() {
            return job.clone();
        }

        let key = JobKey::of(host, job);
        let is_same = |known: &&Arc<Job>| {
            known.parsed_id == job.parsed_id && known.id == job.id && key.names(known)
        };
        let newest = self.hosts[host].known_jobs().find(is_same);

        newest.unwrap_or(job).clone()
    }

    /// It is found whether or not a table still shows it.
    pub fn gpu(&self, id: &GpuId) -> Option<&Gpu> {
        let gpus = &self.hosts[id.host].inventory.gpus;

        gpus.iter().find(|gpu| id.is_same(&GpuId::of(id.host, gpu)))
    }

    /// Shows a line for a few seconds. One in [`Role::Waiting`] is a reply, and goes at the next
    /// key.
    pub fn say(&mut self, role: Role, text: impl Into<String>) {
        self.messages.toast = Some(Message {
            at: self.now,
            role,
            text: text.into(),
        });
    }

    /// As [`Self::say`], and keeps the line in the journal.
    pub fn record(&mut self, role: Role, text: String) {
        self.messages.record(Message {
            at: self.now,
            role,
            text,
        });
    }

    /// As [`Self::record`], and also tells the user outside the terminal if they have asked for
    /// that.
    pub fn notify(&mut self, host: HostId, notice: Notice) {
        let role = match notice.kind {
            NoticeKind::Started | NoticeKind::Ended | NoticeKind::FreeGpu => Role::Good,
            NoticeKind::Failed | NoticeKind::Disconnected => Role::Bad,
            NoticeKind::Requeued
            | NoticeKind::NearLimit
            | NoticeKind::NearMemory
            | NoticeKind::IdleCpu
            | NoticeKind::IdleGpu
            | NoticeKind::Quota => Role::Warning,
        };
        let text = format!("{}: {}", self.hosts[host].name(), notice.message);

        self.record(role, text);
        self.effects.push(Effect::Notify(host, notice));
    }

    /// Tells what came of a change, on the plain terminal if the dashboard has closed.
    pub(super) fn report(&mut self, report: ActionReport) {
        let role = if report.succeeded {
            Role::Good
        } else {
            Role::Bad
        };

        self.record(role, report.summary.clone());
        self.effects.push(Effect::Report(report));
    }

    pub fn copy(&mut self, words: &str) {
        let words = text::clean(words).into_owned();

        self.say(Role::Good, format!("copied: {words}"));
        self.effects.push(Effect::Copy(words));
    }

    pub fn command(&mut self, command: Command) {
        self.commands.push_back(command);
    }

    pub fn open(&mut self, dialog: impl Into<AnyDialog>) {
        self.command(Command::Open(Box::new(dialog.into())));
    }

    pub fn request(&mut self, host: HostId, request: Request) {
        self.effects.push(Effect::Request(host, request));
    }

    /// The answer goes to the view or dialog whose `awaits` returns the result.
    pub fn ask(&mut self, host: HostId, inquiry: Inquiry) -> Asked {
        let ticket = self.new_ticket();
        self.request(host, Request::Ask(ticket, inquiry));

        Asked { host, ticket }
    }

    /// Stops the work on an answer that nobody wants any more.
    pub fn withdraw(&mut self, asked: Asked) {
        self.request(asked.host, Request::Drop(asked.ticket));
    }

    pub(super) fn new_ticket(&mut self) -> Ticket {
        self.last_ticket += 1;
        self.last_ticket
    }
}

pub fn may_resubmit(host: &Snapshot) -> bool {
    match host.scheduler() {
        Some(scheduler) => scheduler.capabilities.can_resubmit,
        None => host.may_be_scheduled(),
    }
}

/// A host whose scheduler is not known yet may turn out to do anything.
pub fn may_do(host: &Snapshot, action: Action) -> bool {
    match host.scheduler() {
        Some(scheduler) => scheduler.capabilities.can(action.kind()),
        None => host.may_be_scheduled(),
    }
}
