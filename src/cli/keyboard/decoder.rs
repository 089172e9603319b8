//! Turns the terminal's bytes into keys, pastes and mouse events.

use crate::app::KeyPress;
use crossterm::event::{Event, KeyCode, KeyEventKind, MouseEvent};
use std::time::{Duration, Instant};

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";
const ESCAPE: u8 = 0x1b;
const CTRL_C: u8 = 3;

/// No key's sequence is longer.
const MAX_SEQUENCE: usize = 64;
/// No field takes more of a paste.
const MAX_PASTE: usize = 4096;
/// Keys that come closer together than this were not typed by hand.
pub const BURST_GAP: Duration = Duration::from_millis(25);

#[derive(Debug)]
pub enum Input {
    Key(KeyPress),
    Paste(String),
    Mouse(MouseEvent),
}

/// Whether it is worth waiting a moment for what follows these bytes. A `y` would confirm an
/// action, but may be the start of a paste. An escape may be a key, or the start of a sequence.
pub fn may_start_more(bytes: &[u8]) -> bool {
    matches!(bytes, b"y" | b"Y") || bytes.ends_with(&[ESCAPE])
}

#[derive(Default)]
pub struct Decoder {
    /// The bytes so far of a key that takes several.
    sequence: Vec<u8>,
    /// The text so far of a paste that has not ended.
    paste: Option<Vec<u8>>,
    last_read: Option<Instant>,
}

impl Decoder {
    pub fn is_midway(&self) -> bool {
        self.paste.is_some() || !self.sequence.is_empty()
    }

    /// `bytes` are those of one read.
    pub fn decode(&mut self, bytes: &[u8], at: Instant, more_follows: bool) -> Vec<Input> {
        let follows_closely = self.last_read.is_some_and(|last| at < last + BURST_GAP);
        self.last_read = Some(at);

        // A typed Ctrl-C breaks off whatever is unfinished. A pasted one is only text.
        if bytes == [CTRL_C] && !follows_closely {
            self.sequence.clear();
            self.paste = None;
        }

        let mut events = Vec::new();
        for (place, &byte) in bytes.iter().enumerate() {
            let event = if self.paste.is_some() {
                self.push_pasted(byte)
            } else {
                self.push(byte)
            };
            if let Some(event) = event {
                events.push(event);
            }

            // An escape with nothing after it is the Esc key.
            let is_last = place + 1 == bytes.len() && !more_follows;
            if is_last && self.sequence == [ESCAPE] {
                self.sequence.clear();
                events.push(Event::Key(KeyCode::Esc.into()));
            }
        }

        let in_burst = follows_closely || more_follows || events.len() > 1;
        events
            .into_iter()
            .filter_map(|event| to_input(event, at, in_burst))
            .collect()
    }

    fn push(&mut self, byte: u8) -> Option<Event> {
        // The first of two escapes is a key of its own, and the second may start a sequence.
        if byte == ESCAPE && self.sequence == [ESCAPE] {
            return Some(Event::Key(KeyCode::Esc.into()));
        }

        self.sequence.push(byte);
        if self.sequence == PASTE_START {
            self.sequence.clear();
            self.paste = Some(Vec::new());
            return None;
        }
        if self.sequence == [ESCAPE] {
            return None;
        }

        let parsed = terminput::Event::parse_from(&self.sequence);
        let is_unfinished = matches!(parsed, Ok(None));
        if !is_unfinished || self.sequence.len() > MAX_SEQUENCE {
            self.sequence.clear();
        }

        let Ok(Some(event)) = parsed else {
            return None;
        };
        terminput_crossterm::to_crossterm(event).ok()
    }

    fn push_pasted(&mut self, byte: u8) -> Option<Event> {
        let paste = self.paste.as_mut()?;
        paste.push(byte);

        if let Some(text) = paste.strip_suffix(PASTE_END) {
            let text = String::from_utf8_lossy(text).into_owned();
            self.paste = None;
            return Some(Event::Paste(text));
        }

        // Past the limit, only enough is kept to recognise the end of the paste.
        if paste.len() >= MAX_PASTE + PASTE_END.len() {
            paste.remove(MAX_PASTE);
        }
        None
    }
}

fn to_input(event: Event, at: Instant, in_burst: bool) -> Option<Input> {
    match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => Some(Input::Key(KeyPress {
            key: key.into(),
            at,
            in_burst,
        })),
        Event::Paste(text) => Some(Input::Paste(text)),
        Event::Mouse(mouse) => Some(Input::Mouse(mouse)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Decodes reads that come `gap` milliseconds apart. A key in a burst gets a `!`.
    fn decoded(gap: u64, reads: &[&[u8]]) -> Vec<String> {
        let mut decoder = Decoder::default();
        let start = Instant::now();
        let at = |number: u64| start + Duration::from_millis(number * gap);
        let inputs = reads
            .iter()
            .zip(0..)
            .flat_map(|(bytes, number)| decoder.decode(bytes, at(number), false));

        let word = |input| match input {
            Input::Key(press) => format!("{}{}", press.key, if press.in_burst { "!" } else { "" }),
            Input::Paste(text) => format!("paste of {}", text.len()),
            Input::Mouse(mouse) => format!("mouse at {}", mouse.column),
        };
        inputs.map(word).collect()
    }

    #[test]
    fn typed_keys_are_told_from_a_burst() {
        assert_eq!(
            decoded(
                100,
                &[b"c", b"Y", b"\x1b", b"\x1b[", b"A", b"\xc3", b"\xa9"]
            ),
            ["c", "Y", "esc", "up", "é"]
        );
        assert_eq!(
            decoded(100, &[b"cy", b"\x1b[<0;8;2M"]),
            ["c!", "y!", "mouse at 7"]
        );
        assert_eq!(
            decoded(100, &[b"\x1b\x1b", b"\x1b\x1b[A"]),
            ["esc!", "esc!", "esc!", "up!"]
        );
        assert_eq!(decoded(5, &[b"c", b"y"]), ["c", "y!"]);
    }

    #[test]
    fn a_paste_is_bounded_and_only_a_typed_ctrl_c_breaks_it_off() {
        assert_eq!(
            decoded(100, &[b"\x1b[200~cy\x03", b"q\x1b[2", b"01~", b"j"]),
            ["paste of 4", "j"]
        );
        assert_eq!(
            decoded(100, &[PASTE_START, &[b'y'; 9000], PASTE_END]),
            ["paste of 4096"]
        );
        assert_eq!(decoded(100, &[b"\x1b[200~cy", b"\x03"]), ["ctrl-c"]);
    }

    #[test]
    fn any_bytes_will_do() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet = b"\x1b\x1b\x1b[[[O<M;;:?0012359~umRA\xc3\xff ";
        let mut decoder = Decoder::default();

        for _ in 0..20_000 {
            let bytes: Vec<_> = (0..12)
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect();
            decoder.decode(&bytes, Instant::now(), false);
            assert!(decoder.sequence.len() <= MAX_SEQUENCE);
        }
    }
}
