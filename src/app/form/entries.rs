//! What the user has typed into a form, and where the next key goes.

use super::Row;
use crate::{app::input_field, config::Key, model::Field};
use crossterm::event::KeyCode;
use std::collections::BTreeMap;
use tui_input::Input;

/// More than one command can hold, so what is cut here is refused and never sent.
const LONGEST_PASTE: usize = 128 * 1024;

pub struct Entries {
    /// Only a key or a paste writes here, so no fact that comes late can undo one.
    typed: BTreeMap<Field, String>,
    focus: Field,
    /// The focused field's text with its cursor, from the first key that edits it.
    editor: Option<Input>,
}

impl Entries {
    pub(super) fn new(focus: Field) -> Self {
        Self {
            typed: BTreeMap::new(),
            focus,
            editor: None,
        }
    }

    pub fn focus(&self) -> Field {
        self.focus
    }

    pub(super) fn typed(&self) -> &BTreeMap<Field, String> {
        &self.typed
    }

    pub(super) fn restore(&mut self, typed: BTreeMap<Field, String>) {
        self.typed = typed;
    }

    /// What the field of `row` holds.
    pub fn text<'a>(&'a self, row: &'a Row) -> &'a str {
        self.typed.get(&row.field).unwrap_or(&row.value)
    }

    /// A field that turns out to be fixed after it was typed in can still be emptied.
    pub fn is_locked(&self, row: &Row) -> bool {
        row.fixed.is_some() && !self.typed.contains_key(&row.field)
    }

    /// Whether the user is in the midst of typing in the focused field.
    pub fn is_typing(&self) -> bool {
        self.editor.is_some()
    }

    /// Whether the next letter replaces all that the focused `row` holds. Long texts are more often
    /// corrected than replaced.
    pub fn is_selected(&self, row: &Row) -> bool {
        let is_long = matches!(
            row.field,
            Field::Arguments | Field::Options | Field::Directory
        );

        self.editor.is_none() && !is_long
    }

    /// Whether the arrows go through the choices of the focused `row`, and not through its text.
    pub fn is_choosing(&self, row: &Row) -> bool {
        let has_another = row.choices.iter().any(|choice| choice != self.text(row));
        let is_free = self.editor.is_none() || self.text(row).is_empty();

        has_another && is_free && !self.is_locked(row)
    }

    /// The text of the focused `row`, with its cursor.
    pub fn input(&self, row: &Row) -> Input {
        match &self.editor {
            Some(editor) => editor.clone(),
            None => Input::new(self.text(row).to_owned()),
        }
    }

    pub(super) fn move_to(&mut self, field: Field) {
        self.focus = field;
        self.editor = None;
    }

    /// Keeps the focus on one of `rows`, and the cursor within the text that it has now.
    pub(super) fn follow(&mut self, rows: &[Row]) {
        let focused = rows.iter().find(|row| row.field == self.focus);

        match (focused, rows.first()) {
            (Some(row), _) => {
                let text = self.typed.get(&row.field).unwrap_or(&row.value);
                self.editor.take_if(|editor| editor.value() != text);
            }
            (None, Some(first)) => self.move_to(first.field),
            (None, None) => {}
        }
    }

    /// `row` has the focus.
    pub(super) fn on_key(&mut self, row: &Row, key: Key) {
        if self.is_locked(row) {
            return;
        }

        match key.code {
            KeyCode::Left if self.is_choosing(row) => self.choose(row, row.choices.iter().rev()),
            KeyCode::Right if self.is_choosing(row) => self.choose(row, row.choices.iter()),
            _ => {
                let inserts = key.typed().is_some();
                self.edit(row, inserts, |input| input_field::edit(input, key));
            }
        }
    }

    /// A line break within `text` stays, as it may be part of a quoted argument.
    pub(super) fn paste(&mut self, row: &Row, text: &str) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let letters = text.trim_end_matches('\n').chars();
        let kept = letters.filter(|&c| !c.is_control() || matches!(c, '\n' | '\t'));
        let pasted: String = kept.take(LONGEST_PASTE).collect();

        if pasted.is_empty() || self.is_locked(row) {
            return;
        }

        self.edit(row, true, |input| {
            let cursor = input.cursor();
            let before: String = input.value().chars().take(cursor).collect();
            let after = &input.value()[before.len()..];

            let joined = Input::new(format!("{before}{pasted}{after}"));
            *input = joined.with_cursor(cursor + pasted.chars().count());
        });
    }

    fn edit(&mut self, row: &Row, inserts: bool, change: impl FnOnce(&mut Input)) {
        let mut input = if inserts && self.is_selected(row) {
            Input::default()
        } else {
            self.input(row)
        };

        change(&mut input);

        // Moving the cursor leaves the field to the facts.
        if inserts || input.value() != self.text(row) {
            self.typed.insert(row.field, input.value().to_owned());
        }
        self.editor = Some(input);
    }

    /// Takes the choice after the present one, going round.
    fn choose<'a>(&mut self, row: &Row, choices: impl Iterator<Item = &'a String> + Clone) {
        let text = self.text(row);
        let mut from_present = choices.clone().skip_while(|choice| *choice != text);
        let next = from_present.nth(1).or(choices.into_iter().next());

        if let Some(next) = next {
            self.typed.insert(row.field, next.clone());
            self.editor = None;
        }
    }
}
