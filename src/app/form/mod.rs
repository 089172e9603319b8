//! The form in which a job's request is edited, then asked about, and then sent.
//!
//! A dialog holds a [`Form`] and implements [`FormDialog`]. After every event it makes the
//! [`Content`] anew. The form keeps what is typed apart from that, and takes no new content while
//! it asks, so `y` sends the commands that are on screen.

mod content;
mod dialog;
mod entries;

pub use content::{Content, Plan, Row};
pub use dialog::FormDialog;
pub use entries::Entries;

use super::{
    dialogs::{Scroll, Timing, confirm::TOO_QUICK},
    draft::{Draft, Purpose},
    messages::Remark,
    movement::Movement,
    shared::{Command, Shared},
};
use crate::{
    config::{Key, Role},
    model::{Field, JobRequest, Objection, Typed},
};
use crossterm::event::KeyCode;
use std::collections::BTreeMap;

const NOT_YET: &str = "not yet: there is no command to send";
const RESTORED: &str = "What you typed for the last try is filled in again.";

#[derive(Debug, Clone, PartialEq)]
pub enum Stage {
    Editing,
    /// All the notes show, although there is no command to ask about.
    Reading,
    Asking,
    /// With what is going on.
    Sending(String),
    /// Nothing more can be sent.
    Finished,
}

/// What becomes of an Enter that comes before the facts.
#[derive(Debug, Clone, Copy, PartialEq)]
enum EarlyEnter {
    Refused,
    Allowed,
    /// It takes effect when they have come, unless the user types on.
    Waiting,
}

pub struct Form<O> {
    pub content: Content<O>,
    pub entries: Entries,
    pub stage: Stage,
    /// What came of the last sending.
    pub outcome: Vec<Remark>,
    /// Of the page that shows once the editing is over.
    pub scroll: Scroll,
    early_enter: EarlyEnter,
}

impl<O> Form<O> {
    pub fn new(focus: Field) -> Self {
        Self {
            content: Content::default(),
            entries: Entries::new(focus),
            stage: Stage::Editing,
            outcome: Vec::new(),
            scroll: Scroll::default(),
            early_enter: EarlyEnter::Refused,
        }
    }

    /// For one value, which is typed in one go with its Enter.
    pub fn of_one(field: Field) -> Self {
        Self {
            early_enter: EarlyEnter::Allowed,
            ..Self::new(field)
        }
    }

    pub(super) fn with_draft(mut self, draft: Option<Draft>) -> Self {
        if let Some(draft) = draft {
            self.entries.restore(draft.typed);
            self.outcome = vec![Remark::warning(RESTORED)];
        }
        self
    }

    pub(super) fn draft(&self, purpose: Purpose) -> Draft {
        let typed = self.all_typed().clone();

        Draft { purpose, typed }
    }

    /// What the user has put in `field`, which may be nothing. `None` if it is untouched.
    pub fn typed(&self, field: Field) -> Option<&str> {
        self.all_typed().get(&field).map(String::as_str)
    }

    pub fn all_typed(&self) -> &BTreeMap<Field, String> {
        self.entries.typed()
    }

    /// The `proposed` values, under those that the user has typed.
    pub fn entered(&self, proposed: &Typed) -> Typed {
        let mut entered = proposed.clone();

        for (&field, text) in self.all_typed() {
            entered.set(field, text);
        }
        entered
    }

    /// `present` in the queue that is typed, whose limits hold whatever the other fields say.
    pub fn in_typed_queue(&self, present: &JobRequest) -> JobRequest {
        let queue = self.typed(Field::Queue).unwrap_or_default();
        let typed = Typed::default().with(Field::Queue, queue);

        present.with(&typed.change(present).unwrap_or_default())
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.content.plan, Plan::Ready { .. })
    }

    pub fn objection(&self) -> Option<&Objection> {
        match &self.content.plan {
            Plan::Objection(objection) => Some(objection),
            Plan::Waiting(_) | Plan::Ready { .. } => None,
        }
    }

    /// The field that is in the way, unless it has the focus and is marked already.
    pub fn fault_to_point_out(&self) -> Option<Field> {
        let field = self.objection()?.field?;
        let has_row = self.content.rows.iter().any(|row| row.field == field);
        let is_pointed_out = self.entries.focus() == field && !self.entries.is_typing();

        (has_row && !is_pointed_out).then_some(field)
    }

    /// Says what is going on, while it is being sent.
    pub fn report_progress(&mut self, text: impl Into<String>) {
        if let Stage::Sending(progress) = &mut self.stage {
            *progress = text.into();
        }
    }

    /// Goes back to editing, with all that was typed, and shows why.
    pub fn reopen(&mut self, outcome: Vec<Remark>) {
        self.stage = Stage::Editing;
        self.outcome = outcome;
    }

    /// Shows `outcome` until the user closes the form.
    pub fn finish(&mut self, outcome: Vec<Remark>) {
        self.stage = Stage::Finished;
        self.outcome = outcome;
        self.scroll = Scroll::default();
    }

    pub fn focused_row(&self) -> Option<&Row> {
        self.content.rows.get(self.focused_place()?)
    }

    pub fn focused_place(&self) -> Option<usize> {
        let mut rows = self.content.rows.iter();

        rows.position(|row| row.field == self.entries.focus())
    }

    fn edit(&mut self, key: Key, shared: &mut Shared) {
        self.forget_early_enter();

        let Some(place) = self.focused_place() else {
            return;
        };
        let rows = &self.content.rows;
        let last = rows.len() - 1;

        let next = match key.code {
            KeyCode::Enter => return self.ask(shared),
            KeyCode::Down | KeyCode::Tab => (place + 1) % rows.len(),
            KeyCode::Up | KeyCode::BackTab => place.checked_sub(1).unwrap_or(last),
            KeyCode::PageUp => 0,
            KeyCode::PageDown => last,
            _ => return self.entries.on_key(&rows[place], key),
        };

        self.entries.move_to(rows[next].field);
    }

    /// Goes to the question, or else to the field that is in the way, or else to what is cut.
    fn ask(&mut self, shared: &mut Shared) {
        if self.is_ready() {
            self.leave_fields(Stage::Asking);
            shared.command(Command::AskAnew);
        } else if let Some(field) = self.fault_to_point_out() {
            self.entries.move_to(field);
        } else if self.objection().is_none() && self.early_enter == EarlyEnter::Allowed {
            self.early_enter = EarlyEnter::Waiting;
            shared.command(Command::AskAnew);
        } else if shared.drawn.form_is_cut {
            self.leave_fields(Stage::Reading);
        } else if self.objection().is_none() {
            shared.say(Role::Waiting, NOT_YET);
        }
    }

    fn forget_early_enter(&mut self) {
        if self.early_enter == EarlyEnter::Waiting {
            self.early_enter = EarlyEnter::Allowed;
        }
    }

    fn take_early_enter(&mut self) {
        if self.early_enter != EarlyEnter::Waiting {
            return;
        }

        match self.content.plan {
            Plan::Waiting(_) => return,
            Plan::Objection(_) => self.entries.move_to(self.entries.focus()),
            Plan::Ready { .. } => self.leave_fields(Stage::Asking),
        }
        self.forget_early_enter();
    }

    fn leave_fields(&mut self, stage: Stage) {
        self.entries.move_to(self.entries.focus());
        self.stage = stage;
        self.scroll = Scroll::default();
    }

    /// Unlike the arrows, it stops at the first field and at the last.
    fn move_focus(&mut self, movement: Movement) {
        let rows = &self.content.rows;

        if let Some(place) = self.focused_place() {
            let next = movement.apply(place, 1, rows.len());
            self.entries.move_to(rows[next].field);
        }
    }

    fn scroll_by(&mut self, key: Key, shared: &Shared) {
        if let Some(movement) = shared.config.keys.verb(key).and_then(Movement::of) {
            self.scroll.apply(movement, shared);
        }
    }
}

impl<O: Clone> Form<O> {
    /// Returns the order when the user has confirmed it.
    fn on_key(&mut self, key: Key, timing: Timing, shared: &mut Shared) -> Option<O> {
        match (&self.stage, key.typed()) {
            (Stage::Editing, Some('y' | 'Y')) if self.early_enter == EarlyEnter::Waiting => {
                shared.say(Role::Waiting, NOT_YET);
            }
            (Stage::Editing, _) => self.edit(key, shared),
            (Stage::Asking, Some('y' | 'Y')) if timing == Timing::Deliberate => {
                return self.confirm();
            }
            (Stage::Asking, Some('y' | 'Y')) => shared.say(Role::Waiting, TOO_QUICK),
            (Stage::Asking, Some('n' | 'N')) => self.stage = Stage::Editing,
            (Stage::Reading, _) if key.code == KeyCode::Enter => self.stage = Stage::Editing,
            (Stage::Finished, _) if key.code == KeyCode::Enter => {
                shared.command(Command::CloseDialog);
            }
            _ => self.scroll_by(key, shared),
        }

        None
    }

    fn confirm(&mut self) -> Option<O> {
        let Plan::Ready { order, .. } = &self.content.plan else {
            return None;
        };

        self.stage = Stage::Sending("Sending…".to_owned());
        self.outcome.clear();

        Some(order.clone())
    }
}
