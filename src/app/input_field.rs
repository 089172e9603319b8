//! Editing one line of text.

use crate::config::Key;
use crossterm::event::Event;
use tui_input::{Input, InputRequest, backend::crossterm::EventHandler};

/// No filter, password or time limit is longer.
const LONGEST_PASTE: usize = 1000;

pub fn edit(field: &mut Input, key: Key) {
    field.handle_event(&Event::Key(key.into()));
}

/// Pasted text is only ever text: a newline in it is no Enter.
pub fn paste(field: &mut Input, text: &str) {
    let printable = text.chars().filter(|c| !c.is_control());

    for character in printable.take(LONGEST_PASTE) {
        field.handle(InputRequest::InsertChar(character));
    }
}
