//! The question before an action, with the exact jobs that it will reach and its first commands.

use super::{Dialog, Modal, Timing};
use crate::{
    app::{
        handler::{Hint, TakesVerbs},
        movement::Movement,
        shared::{Command, Shared},
    },
    config::{Key, Role},
    model::{Action, CommandLine, SelectedJob},
};

pub(in crate::app) const TOO_QUICK: &str =
    "that y came too quickly to be an answer. Press it again to go ahead";

/// The other jobs' commands differ from these in little but the id.
const MOST_COMMANDS: usize = 3;

/// Fixed when the dialog opens: no refresh changes what `y` does.
#[derive(Debug, Clone, PartialEq)]
pub struct Proposal {
    pub action: Action,
    pub jobs: Vec<SelectedJob>,
    /// How many chosen jobs the action does not apply to.
    pub skipped: u64,
}

pub struct ConfirmDialog {
    pub proposal: Proposal,
    /// For each of the first jobs, its command or why none will be sent.
    pub commands: Vec<Result<CommandLine, String>>,
    /// The first job in sight.
    pub scroll: usize,
}

impl ConfirmDialog {
    pub fn new(proposal: Proposal, shared: &Shared) -> Self {
        let command = |job: &SelectedJob| {
            let scheduler = shared.hosts[job.key.host].scheduler()?;
            let command = scheduler.action_writer.command(proposal.action, &job.id);
            Some(command.map(CommandLine::new))
        };
        let first_jobs = proposal.jobs.iter().take(MOST_COMMANDS);

        Self {
            commands: first_jobs.map_while(command).collect(),
            proposal,
            scroll: 0,
        }
    }

    fn accept(&mut self, shared: &mut Shared) {
        let jobs = std::mem::take(&mut self.proposal.jobs);

        shared.command(Command::CloseDialog);
        shared.command(Command::Act(self.proposal.action, jobs));
    }

    fn scroll_by(&mut self, key: Key, shared: &Shared) {
        let Some(movement) = shared.config.keys.verb(key).and_then(Movement::of) else {
            return;
        };
        let page = shared.drawn.dialog.height;

        self.scroll = movement.scroll(self.scroll, page, self.proposal.jobs.len());
    }
}

impl TakesVerbs for ConfirmDialog {}

impl Dialog for ConfirmDialog {
    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        Vec::new()
    }

    fn as_modal(&mut self) -> Option<&mut dyn Modal> {
        Some(self)
    }
}

impl Modal for ConfirmDialog {
    fn on_key(&mut self, key: Key, timing: Timing, shared: &mut Shared) {
        match key.typed() {
            Some('n' | 'N') => shared.command(Command::CloseDialog),
            Some('y' | 'Y') if timing == Timing::Deliberate => self.accept(shared),
            Some('y' | 'Y') => shared.say(Role::Waiting, TOO_QUICK),
            _ => self.scroll_by(key, shared),
        }
    }
}
