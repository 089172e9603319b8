//! The dashboard's state, and how a key or a snapshot changes it. It does no I/O and no drawing.
//!
//! Each view and dialog holds its own state. [`App`] only routes events to them.

mod alerts;
pub mod attention;
pub mod dialogs;
mod draft;
pub mod drawn;
mod effect;
pub mod form;
pub mod handler;
mod haste;
mod input_field;
pub mod inspector;
pub mod job_rows;
pub mod job_table;
mod keyboard;
mod loan;
mod log_paths;
pub mod messages;
mod mouse;
pub mod movement;
pub mod picker;
mod route;
mod row_id;
mod sending;
pub mod shared;
mod shown_tasks;
pub mod subject;
pub mod table;
pub mod typed_filter;
mod underway;
mod unshown;
mod updates;
mod verbs;
pub mod views;

pub use alerts::{IdleGpu, my_idle_gpus};
pub use effect::Effect;
pub use haste::KeyPress;
pub use loan::LoanEnd;
pub use row_id::{GpuId, RowId};
pub use underway::{ActionReport, Underway};

use crate::{
    config::Config,
    model::Time,
    poll::{Demand, Need, Snapshot},
};
use alerts::IdleAlerts;
use dialogs::{AnyDialog, login::LoginPrompts};
use inspector::JobInspector;
use keyboard::Keyboard;
use shared::{Asked, Command, Shared};
use std::{sync::Arc, time::Instant};
use tui_input::Input;
use typed_filter::TypedFilter;
use verbs::job::PendingVerb;
use views::{View, ViewId, Views};

/// After so many seconds without a key, nobody is taken to be watching.
const UNATTENDED_AFTER: Time = 15 * 60;

pub struct App {
    pub shared: Shared,
    pub views: Views,
    pub inspector: JobInspector,
    /// The last lies on top.
    pub dialogs: Vec<AnyDialog>,
    pub logins: LoginPrompts,
    /// The filter or the search that is being typed in the footer.
    pub input_line: Option<Input>,
    /// The actions that have been sent, and are not yet confirmed.
    pub underway: Vec<Underway>,
    keyboard: Keyboard,
    /// When the view last moved up or down the screen.
    shifted_at: Option<Instant>,
    idle_alerts: IdleAlerts,
    pending_verb: Option<PendingVerb>,
}

impl App {
    pub fn new(config: Config, hosts: Vec<Arc<Snapshot>>, now: Time) -> Self {
        Self {
            shared: Shared::new(config, hosts, now),
            views: Views::default(),
            inspector: JobInspector::default(),
            dialogs: Vec::new(),
            logins: LoginPrompts::default(),
            input_line: None,
            underway: Vec::new(),
            keyboard: Keyboard::new(now),
            shifted_at: None,
            idle_alerts: IdleAlerts::new(now),
            pending_verb: None,
        }
    }

    /// Sets which jobs the job table lists, as `--all` and `--filter` do.
    pub fn list_jobs(&mut self, everyone: bool, filter: String) {
        let filter = TypedFilter::new(filter, &self.shared.config);

        self.shared.everyone = everyone;
        self.views.jobs.set_filter(filter);
        self.settle();
    }

    /// What must be polled for the screen and the notices.
    pub fn demand(&self) -> Demand {
        let mut demand = self.view().demand(&self.shared);

        for view in self.views.iter() {
            demand = demand.merge(view.standing_demand());
        }
        demand = demand.merge(self.inspector.demand(&self.shared));

        let mut hosts = self.shared.hosts.iter();
        if hosts.any(|host| host.forwards_need_everyone()) {
            demand.everyone = demand.everyone.max(Need::Background);
        }
        demand.unattended = self.shared.now - self.keyboard.last_used >= UNATTENDED_AFTER;

        demand
    }

    /// What the state has asked of the world since the last call.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.shared.effects)
    }

    /// The view on screen.
    fn view(&self) -> &dyn View {
        self.views.get(self.shared.view)
    }

    fn view_mut(&mut self) -> &mut dyn View {
        self.views.get_mut(self.shared.view)
    }

    /// The view on screen, or the one inside it that has the focus.
    fn focused_id(&self) -> ViewId {
        self.view()
            .embedded(&self.shared)
            .unwrap_or(self.shared.view)
    }

    fn focused_view(&self) -> &dyn View {
        self.views.get(self.focused_id())
    }

    fn focused_view_mut(&mut self) -> &mut dyn View {
        self.views.get_mut(self.focused_id())
    }

    fn show(&mut self, view: ViewId) {
        while !self.dialogs.is_empty() {
            self.close_dialog();
        }

        if view != self.shared.view {
            self.views
                .get_mut(self.shared.view)
                .on_hide(&mut self.shared);
        }

        self.shared.view = view;
        self.shared.zoomed = false;
        self.input_line = None;
        self.view_mut().on_show();
    }

    fn open_dialog(&mut self, dialog: impl Into<AnyDialog>) {
        self.keyboard.haste.forget_dialog();
        self.dialogs.push(dialog.into());
    }

    fn close_dialog(&mut self) {
        let Some(dialog) = self.dialogs.pop() else {
            return;
        };

        // A question may have lain beneath it, which nobody has seen yet.
        self.keyboard.haste.forget_dialog();

        if let Some(asked) = dialog.get().awaits() {
            self.shared.withdraw(asked);
        }
        dialog.get().on_close(&mut self.shared);
    }

    /// Another dialog may have opened over it meanwhile, and that stays.
    fn close_form(&mut self, asked: Asked) {
        let is_form = |dialog: &AnyDialog| dialog.is_awaiting(asked);

        if self.dialogs.last().is_some_and(is_form) {
            self.close_dialog();
        } else {
            self.dialogs.retain(|dialog| !is_form(dialog));
        }
    }

    /// Does what views and dialogs have asked for, in their order.
    fn run_commands(&mut self) {
        while let Some(command) = self.shared.commands.pop_front() {
            match command {
                Command::Show(view) => self.show(view),
                Command::DrillDown { filter } => {
                    self.views.jobs.drill_down(filter, &mut self.shared)
                }
                Command::Jump(topic) => self.jump_to(&topic),
                Command::Open(dialog) => self.open_dialog(*dialog),
                Command::CloseDialog => self.close_dialog(),
                Command::CloseForm(asked) => self.close_form(asked),
                Command::AskAnew => self.keyboard.haste.forget_dialog(),
                Command::Type(text) => self.input_line = Some(Input::new(text)),
                Command::Perform(verb) => self.perform(verb),
                Command::Run(command) => verbs::command::begin(self, command),
                Command::Act(action, jobs) => verbs::action::send(self, action, &jobs),
                // A form that was opened on a page has not used the view's marks.
                Command::UseUpMarks if self.dialogs.len() > 1 => {}
                Command::UseUpMarks => self.focused_view_mut().on_action_sent(),
            }
        }
    }

    /// Ends each event: everything that follows from the new state is brought up to date.
    fn settle(&mut self) {
        self.run_commands();

        for view in self.views.iter_mut() {
            view.settle(&mut self.shared);
        }
        self.settle_inspector();
        self.settle_modal();
    }

    fn settle_modal(&mut self) {
        let dialog = self.dialogs.last_mut();

        if let Some(modal) = dialog.and_then(|dialog| dialog.get_mut().as_modal()) {
            modal.settle(&self.shared);
        }
    }
}

#[cfg(test)]
mod tests;
