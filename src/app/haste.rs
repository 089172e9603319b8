//! Tells a person's `y` from one in pasted text. Not every terminal marks a paste, so only the timing can.

use crate::config::Key;
use std::time::{Duration, Instant};

/// No `y` that follows another key sooner than this is an answer. A quick typist takes twice as long.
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
    /// When the open dialog was first on screen.
    pub dialog_shown: Option<Instant>,
}

impl Haste {
    /// Takes note of `press`, and says whether a person can have meant it as the answer to the dialog.
    pub fn is_deliberate(&mut self, press: KeyPress) -> bool {
        let is_long_after =
            |then: Option<Instant>, pause| then.is_none_or(|then| press.at >= then + pause);
        let is_deliberate = !press.in_burst
            && is_long_after(self.last_key, AFTER_A_KEY)
            && is_long_after(self.last_burst, AFTER_A_BURST)
            && self.dialog_shown.is_some_and(|shown| shown <= press.at);

        self.last_key = Some(press.at);
        if press.in_burst {
            self.last_burst = Some(press.at);
        }
        is_deliberate
    }
}
