//! Tells a person's `y` from one in pasted text. Not every terminal marks a paste, so only the
//! timing can.

use super::dialogs::Timing;
use crate::config::Key;
use std::time::{Duration, Instant};

/// No `y` that follows another key sooner than this is an answer. A quick typist takes twice as
/// long.
const AFTER_A_KEY: Duration = Duration::from_millis(70);
/// The same after a burst, whose end a network can hold back.
const AFTER_A_BURST: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy)]
pub struct KeyPress {
    pub key: Key,
    /// When it reached hpctop, however much later it is dealt with.
    pub at: Instant,
    /// It came together with other keys, faster than anyone types.
    pub in_burst: bool,
}

#[derive(Default)]
pub struct Haste {
    last_key: Option<Instant>,
    last_burst: Option<Instant>,
    /// When the open confirmation was first on screen.
    dialog_shown: Option<Instant>,
}

impl Haste {
    /// Takes note of `press`, and says how it was timed.
    pub fn judge(&mut self, press: KeyPress) -> Timing {
        let is_long_after =
            |then: Option<Instant>, pause| then.is_none_or(|then| press.at >= then + pause);

        let stands_alone = !press.in_burst
            && is_long_after(self.last_key, AFTER_A_KEY)
            && is_long_after(self.last_burst, AFTER_A_BURST);
        let dialog_was_seen = self.dialog_shown.is_some_and(|shown| shown <= press.at);

        self.last_key = Some(press.at);
        if press.in_burst {
            self.last_burst = Some(press.at);
        }

        if stands_alone && dialog_was_seen {
            Timing::Deliberate
        } else {
            Timing::Hasty
        }
    }

    /// A frame with the confirmation in it has reached the terminal.
    pub fn see_dialog(&mut self, at: Instant) {
        self.dialog_shown.get_or_insert(at);
    }

    pub fn forget_dialog(&mut self) {
        self.dialog_shown = None;
    }
}
