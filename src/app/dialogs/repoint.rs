//! The offer to have the jobs that wait for an old job wait for its rerun.

use super::{Dialog, Fetched, Modal, Scroll, Timing, confirm::TOO_QUICK};
use crate::{
    app::{
        handler::{Hint, TakesVerbs},
        movement::Movement,
        shared::{Asked, Command, Shared},
    },
    config::{Key, Role},
    model::{HostId, Repointing, SubmitReport},
    poll::{Answer, Inquiry},
};
use crossterm::event::KeyCode;
use std::sync::Arc;

pub struct RepointDialog {
    pub asked: Asked,
    pub report: Arc<SubmitReport>,
    /// They come once, so no refresh changes what `y` does.
    pub repointings: Fetched<Vec<Repointing>>,
    pub scroll: Scroll,
}

impl RepointDialog {
    pub fn start(host: HostId, report: Arc<SubmitReport>, shared: &mut Shared) -> Self {
        Self {
            asked: shared.ask(host, Inquiry::Repointing(report.clone())),
            report,
            repointings: Fetched::Awaited,
            scroll: Scroll::default(),
        }
    }

    /// Those that the scheduler has commands for.
    pub fn possible(&self) -> impl Iterator<Item = &Repointing> {
        let all = match &self.repointings {
            Fetched::Ready(all) => all.as_slice(),
            Fetched::Awaited | Fetched::Failed(_) => &[],
        };

        all.iter().filter(|repointing| repointing.commands.is_ok())
    }

    fn accept(&self, shared: &mut Shared) {
        let repointings = self.possible().cloned().collect();

        shared.command(Command::CloseDialog);
        shared.repoint(self.asked.host, self.report.old.clone(), repointings);
    }
}

impl TakesVerbs for RepointDialog {}

impl Dialog for RepointDialog {
    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        Vec::new()
    }

    fn as_modal(&mut self) -> Option<&mut dyn Modal> {
        Some(self)
    }

    fn awaits(&self) -> Option<Asked> {
        Some(self.asked)
    }

    fn on_answer(&mut self, answer: Answer) {
        match answer {
            Answer::Repointings(all) => self.repointings = Fetched::Ready(all),
            Answer::Failed(why) => self.repointings = Fetched::Failed(why),
            _ => {}
        }
    }
}

impl Modal for RepointDialog {
    fn on_key(&mut self, key: Key, timing: Timing, shared: &mut Shared) {
        let is_asking = self.possible().next().is_some();
        let is_only_news = !is_asking && self.repointings != Fetched::Awaited;

        match key.typed() {
            Some('n' | 'N') => shared.command(Command::CloseDialog),
            Some('y' | 'Y') if is_asking && timing == Timing::Deliberate => self.accept(shared),
            Some('y' | 'Y') if is_asking => shared.say(Role::Waiting, TOO_QUICK),
            _ if is_only_news && key.code == KeyCode::Enter => shared.command(Command::CloseDialog),
            _ => {
                if let Some(movement) = shared.config.keys.verb(key).and_then(Movement::of) {
                    self.scroll.apply(movement, shared);
                }
            }
        }
    }

    fn on_wheel(&mut self, movement: Movement, shared: &Shared) {
        self.scroll.apply(movement, shared);
    }
}
