//! Who gets a key or a paste: a login's prompt, the input line, a modal dialog, or else the
//! keymap, which makes a verb of it.

use super::{
    App, Effect, KeyPress,
    dialogs::Modal,
    haste::Haste,
    input_field,
    movement::Movement,
    route::needs_a_row,
    shared::{Asked, Command},
    typed_filter::TypedFilter,
};
use crate::{
    config::{Key, Section, Verb},
    model::Time,
};
use crossterm::event::KeyCode;
use std::collections::VecDeque;

pub(super) struct Keyboard {
    /// When the last key or click came.
    pub last_used: Time,
    pub haste: Haste,
    /// What the dialog awaited that the last key closed. The next key or click clears it.
    pub just_closed: Option<Asked>,
    /// Keys that were typed ahead of the rows that they are meant for.
    typed_ahead: VecDeque<KeyPress>,
}

impl Keyboard {
    pub fn new(now: Time) -> Self {
        Self {
            last_used: now,
            haste: Haste::default(),
            just_closed: None,
            typed_ahead: VecDeque::new(),
        }
    }
}

impl App {
    pub fn on_key(&mut self, press: KeyPress) {
        self.keyboard.last_used = self.shared.now;
        self.keyboard.just_closed = None;

        if press.key == Key::INTERRUPT {
            self.shared.effects.push(Effect::Quit);
        } else if self.logins.is_open() {
            self.logins.on_key(press.key);
        } else {
            self.keyboard.typed_ahead.push_back(press);
            self.take_keys();
        }
    }

    /// Pasted text is only ever text: it goes into a field, or nowhere.
    pub fn on_paste(&mut self, text: &str) {
        if self.logins.is_open() {
            input_field::paste(&mut self.logins.answer, text);
        } else if let Some(line) = &mut self.input_line {
            input_field::paste(line, text);

            let typed = line.value().to_owned();
            self.apply_input_line(typed, false);
        } else if let Some(modal) = self.modal() {
            modal.paste(text);
            self.settle_modal();
        } else if let Some(dialog) = self.dialogs.last_mut() {
            dialog.get_mut().on_paste(text);
        }
    }

    /// Deals with the waiting keys in their order, up to one that must wait longer.
    pub(super) fn take_keys(&mut self) {
        while let Some(&press) = self.keyboard.typed_ahead.front() {
            if self.must_wait(press.key) {
                return;
            }

            self.keyboard.typed_ahead.pop_front();
            self.take_key(press);
            self.settle();

            // What follows was typed for the shell.
            if self.shared.loan.is_some() {
                self.keyboard.typed_ahead.clear();
            }
        }
    }

    fn modal(&mut self) -> Option<&mut dyn Modal> {
        self.dialogs.last_mut()?.get_mut().as_modal()
    }

    /// A key that picks a row must see the rows that the keys before it have asked for.
    fn must_wait(&self, key: Key) -> bool {
        let goes_to_view = self.input_line.is_none() && self.dialogs.is_empty();
        let picks_a_row = match self.shared.config.keys.verb(key) {
            Some(Verb::Start) => true,
            Some(verb) => needs_a_row(verb) || verb.section() == Section::Moving,
            None => self.shared.config.command_on(key).is_some(),
        };

        let mut tables = self.views.iter().filter_map(|view| view.table());

        goes_to_view && picks_a_row && tables.any(|table| !table.is_up_to_date())
    }

    fn take_key(&mut self, press: KeyPress) {
        let key = press.key;
        let timing = self.keyboard.haste.judge(press);
        self.shared.messages.dismiss_reply();

        if self.input_line.is_some() {
            self.edit_input_line(key);
            return;
        }

        let dialog = self.dialogs.last_mut();
        if dialog.is_some_and(|dialog| dialog.get_mut().take_key(key)) {
            return;
        }

        let dialog = self.dialogs.last_mut();
        match dialog.and_then(|dialog| dialog.get_mut().as_modal()) {
            Some(modal) if key.code == KeyCode::Esc => {
                if !modal.step_back() {
                    self.keyboard.just_closed = self.dialog().and_then(|dialog| dialog.awaits());
                    self.close_dialog();
                }
            }
            Some(modal) => modal.on_key(key, timing, &mut self.shared),
            None => {
                if let Some(verb) = self.shared.config.keys.verb(key) {
                    self.perform(verb);
                } else if let Some(command) = self.shared.config.command_on(key) {
                    self.shared.command(Command::Run(command.clone()));
                }
            }
        }
    }

    fn edit_input_line(&mut self, key: Key) {
        let Some(mut line) = self.input_line.take() else {
            return;
        };

        // The arrows move the cursor meanwhile, so that a row can be picked as soon as it shows.
        let is_filtering = self.dialogs.is_empty();
        match key.code {
            KeyCode::Esc => line.reset(),
            KeyCode::Up if is_filtering => self.move_in_view(Movement::Up),
            KeyCode::Down if is_filtering => self.move_in_view(Movement::Down),
            _ => input_field::edit(&mut line, key),
        }

        let is_final = matches!(key.code, KeyCode::Enter | KeyCode::Esc);
        self.apply_input_line(line.value().to_owned(), is_final);

        if !is_final {
            self.input_line = Some(line);
        }
    }

    fn move_in_view(&mut self, movement: Movement) {
        let view = self.views.get_mut(self.focused_id());

        view.on_movement(movement, &self.shared);
    }

    /// The text is a search if the dialog on top takes one, and otherwise the view's filter.
    fn apply_input_line(&mut self, text: String, is_final: bool) {
        if let Some(dialog) = self.dialogs.last_mut()
            && dialog
                .get_mut()
                .on_search(&text, is_final, &mut self.shared)
        {
            return;
        }

        let filter = TypedFilter::new(text, &self.shared.config);
        self.focused_view_mut().set_filter(filter);
    }
}
