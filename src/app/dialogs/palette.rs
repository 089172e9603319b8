//! The palette, which finds any verb by its name or its help.

use super::{Dialog, Modal, Timing};
use crate::{
    app::{
        handler::{Hint, TakesVerbs},
        input_field,
        movement::Movement,
        shared::{Command, Shared},
    },
    config::{Key, Role, Verb},
};
use crossterm::event::KeyCode;
use strum::VariantArray;
use tui_input::Input;

#[derive(Default)]
pub struct Palette {
    pub input: Input,
    pub cursor: usize,
}

impl Palette {
    /// The verbs whose name or help holds every typed word. Those whose name starts so come first.
    pub fn matches(&self, shared: &Shared) -> Vec<Verb> {
        let typed = self.input.value().to_lowercase();
        let holds_every_word = |verb: &Verb| {
            let help = verb.help().to_lowercase();
            let mut words = typed.split_whitespace();
            words.all(|word| verb.name().contains(word) || help.contains(word))
        };

        let mut verbs: Vec<Verb> = Verb::VARIANTS
            .iter()
            .copied()
            .filter(|&verb| verb != Verb::Palette && shared.offers(verb))
            .filter(holds_every_word)
            .collect();
        verbs.sort_by_key(|verb| !verb.name().starts_with(typed.trim()));

        verbs
    }

    fn submit(&self, shared: &mut Shared) {
        shared.command(Command::CloseDialog);

        match self.matches(shared).get(self.cursor) {
            Some(&verb) => shared.command(Command::Perform(verb)),
            None => shared.say(Role::Waiting, "no action matches that"),
        }
    }
}

/// The keymap has no say here, as `j` and `k` are letters to type.
fn movement_of(key: Key) -> Option<Movement> {
    match key.code {
        KeyCode::Up => Some(Movement::Up),
        KeyCode::Down => Some(Movement::Down),
        KeyCode::PageUp => Some(Movement::PageUp),
        KeyCode::PageDown => Some(Movement::PageDown),
        _ => None,
    }
}

impl TakesVerbs for Palette {}

impl Dialog for Palette {
    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        Vec::new()
    }

    fn as_modal(&mut self) -> Option<&mut dyn Modal> {
        Some(self)
    }
}

impl Modal for Palette {
    fn on_key(&mut self, key: Key, _timing: Timing, shared: &mut Shared) {
        if key.code == KeyCode::Enter {
            self.submit(shared);
        } else if let Some(movement) = movement_of(key) {
            let page = shared.drawn.dialog.height;
            self.cursor = movement.apply(self.cursor, page, self.matches(shared).len());
        } else {
            input_field::edit(&mut self.input, key);
            self.cursor = 0;
        }
    }

    fn field(&mut self) -> Option<&mut Input> {
        Some(&mut self.input)
    }
}
