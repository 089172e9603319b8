//! What a dialog gives its form, and how keys, pastes and the mouse reach that.

use super::{Content, Form, Stage};
use crate::{
    app::{
        dialogs::{Modal, Timing},
        movement::Movement,
        shared::Shared,
    },
    config::Key,
    model::Field,
};

/// A dialog that is a form. This makes it [`Modal`].
pub trait FormDialog {
    /// All that it needs to send the commands.
    type Order: Clone;

    fn form(&mut self) -> &mut Form<Self::Order>;

    /// Takes in facts that are too slow to work out anew for each [`Self::content`].
    fn catch_up(&mut self, _shared: &Shared) {}

    /// It is called after every event, so it must not walk all jobs.
    fn content(&self, shared: &Shared) -> Content<Self::Order>;

    /// The user has said yes. The form waits for [`Form::reopen`] or [`Form::finish`], unless the
    /// dialog closes. Esc can close it meanwhile, so the outcome must not depend on it.
    fn send(&mut self, order: Self::Order, shared: &mut Shared);
}

impl<D: FormDialog> Modal for D {
    fn on_key(&mut self, key: Key, timing: Timing, shared: &mut Shared) {
        if let Some(order) = self.form().on_key(key, timing, shared) {
            self.send(order, shared);
        }
    }

    fn step_back(&mut self) -> bool {
        let form = self.form();
        if !matches!(form.stage, Stage::Reading | Stage::Asking) {
            return false;
        }

        form.stage = Stage::Editing;
        true
    }

    fn paste(&mut self, text: &str) {
        let form = self.form();

        if form.stage == Stage::Editing
            && let Some(place) = form.focused_place()
        {
            form.forget_early_enter();
            form.entries.paste(&form.content.rows[place], text);
        }
    }

    fn on_wheel(&mut self, movement: Movement, shared: &Shared) {
        let form = self.form();

        if form.stage == Stage::Editing {
            form.move_focus(movement);
        } else {
            form.scroll.apply(movement, shared);
        }
    }

    fn on_field_click(&mut self, field: Field) {
        let form = self.form();

        if form.stage == Stage::Editing && form.entries.focus() != field {
            form.entries.move_to(field);
        }
    }

    fn settle(&mut self, shared: &Shared) {
        if !matches!(self.form().stage, Stage::Editing | Stage::Reading) {
            return;
        }

        self.catch_up(shared);
        let content = self.content(shared);
        let form = self.form();
        form.entries.follow(&content.rows);
        form.content = content;
        form.take_early_enter();
    }
}
