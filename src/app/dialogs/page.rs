//! What the pages to read have in common.

use crate::app::{movement::Movement, shared::Shared};

/// The first line of a page that is in sight.
#[derive(Debug, Clone, Copy, Default)]
pub struct Scroll(pub usize);

impl Scroll {
    pub fn apply(&mut self, movement: Movement, shared: &Shared) {
        let drawn = &shared.drawn;

        self.0 = movement.scroll(self.0, drawn.dialog.height, drawn.dialog_lines);
    }
}

/// Something that a host has been asked for.
#[derive(Debug, Clone, PartialEq)]
pub enum Fetched<T> {
    Awaited,
    Failed(String),
    Ready(T),
}
