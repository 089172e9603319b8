//! Reads the terminal on a thread of its own, and notes when each key came.
//!
//! crossterm's reader is not used: it leaves input past 1 KiB unread until the next key, takes no key while a paste
//! is unfinished, and cannot tell keys that came together.

use crate::app::KeyPress;
use crossterm::event::{Event, KeyCode, KeyEventKind, MouseEvent};
use rustix::event::{PollFd, PollFlags, Timespec};
use std::{
    io::{self, PipeReader, PipeWriter},
    thread::JoinHandle,
    time::{Duration, Instant},
};
use tokio::sync::mpsc;

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";
const ESCAPE: u8 = 0x1b;
const CTRL_C: u8 = 3;
/// No key's sequence is longer, and no field takes more of a paste.
const MAX_SEQUENCE: usize = 64;
const MAX_PASTE: usize = 4096;
/// Keys that come closer together than this are not typed.
const BURST_GAP: Duration = Duration::from_millis(25);
/// A paste, or a key's sequence, that is silent for so long will not be finished.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub enum Input {
    Key(KeyPress),
    Paste(String),
    Mouse(MouseEvent),
}

/// Dropping it stops the reading, so that a shell can have the terminal.
pub struct Keyboard {
    /// It ends when the terminal is closed.
    pub inputs: mpsc::UnboundedReceiver<Input>,
    stop: Option<PipeWriter>,
    reader: Option<JoinHandle<()>>,
}

impl Keyboard {
    pub fn listen() -> io::Result<Self> {
        let (stopped, stop) = io::pipe()?;
        let (sender, inputs) = mpsc::unbounded_channel();
        let reader = std::thread::Builder::new().spawn(move || _ = read(&stopped, &sender))?;
        Ok(Self {
            inputs,
            stop: Some(stop),
            reader: Some(reader),
        })
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        self.stop = None;
        _ = self.reader.take().map(JoinHandle::join);
    }
}

/// Whether the terminal has bytes within `limit`. `None` once the reading must stop.
fn has_input(stopped: &PipeReader, limit: Option<Duration>) -> Option<bool> {
    let stdin = io::stdin();
    let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
    let mut watched = [
        PollFd::new(&stdin, PollFlags::IN),
        PollFd::new(stopped, PollFlags::IN),
    ];

    rustix::io::retry_on_intr(|| rustix::event::poll(&mut watched, limit.as_ref())).ok()?;
    watched[1]
        .revents()
        .is_empty()
        .then(|| !watched[0].revents().is_empty())
}

fn read(stopped: &PipeReader, sender: &mpsc::UnboundedSender<Input>) -> Option<()> {
    let mut decoder = Decoder::default();
    let mut buffer = [0; 4096];
    loop {
        if !has_input(stopped, decoder.is_midway().then_some(PATIENCE))? {
            decoder = Decoder::default();
            continue;
        }

        let count = rustix::io::retry_on_intr(|| rustix::io::read(io::stdin(), &mut buffer))
            .ok()
            .filter(|&count| count > 0)?;
        let (bytes, at) = (&buffer[..count], Instant::now());

        // These two wait a moment to see whether more follows: one may start a paste, and the other a sequence.
        let may_start_more = matches!(bytes, b"y" | b"Y") || bytes.ends_with(&[ESCAPE]);
        let more_follows = has_input(
            stopped,
            Some(if may_start_more {
                BURST_GAP
            } else {
                Duration::ZERO
            }),
        )?;
        for input in decoder.decode(bytes, at, more_follows) {
            sender.send(input).ok()?;
        }
    }
}

#[derive(Default)]
struct Decoder {
    sequence: Vec<u8>,
    paste: Option<Vec<u8>>,
    last_read: Option<Instant>,
}

impl Decoder {
    fn is_midway(&self) -> bool {
        self.paste.is_some() || !self.sequence.is_empty()
    }

    /// `bytes` are those of one read.
    fn decode(&mut self, bytes: &[u8], at: Instant, more_follows: bool) -> Vec<Input> {
        let follows_closely = self
            .last_read
            .replace(at)
            .is_some_and(|last| at < last + BURST_GAP);
        if bytes == [CTRL_C] && !follows_closely {
            *self = Self {
                last_read: Some(at),
                ..Self::default()
            };
        }

        let mut events = Vec::new();
        for (place, &byte) in bytes.iter().enumerate() {
            let is_last = place + 1 == bytes.len() && !more_follows;
            events.extend(if self.paste.is_some() {
                self.push_pasted(byte)
            } else {
                self.push(byte)
            });

            if is_last && self.sequence == [ESCAPE] {
                self.sequence.clear();
                events.push(Event::Key(KeyCode::Esc.into()));
            }
        }

        let in_burst = follows_closely || more_follows || events.len() > 1;
        let input = |event| match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => Some(Input::Key(KeyPress {
                key: key.into(),
                at,
                in_burst,
            })),
            Event::Paste(text) => Some(Input::Paste(text)),
            Event::Mouse(mouse) => Some(Input::Mouse(mouse)),
            _ => None,
        };
        events.into_iter().filter_map(input).collect()
    }

    fn push(&mut self, byte: u8) -> Option<Event> {
        // The first of two is a key of its own, and the second may start a sequence.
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
        if !matches!(parsed, Ok(None)) || self.sequence.len() > MAX_SEQUENCE {
            self.sequence.clear();
        }
        terminput_crossterm::to_crossterm(parsed.ok()??).ok()
    }

    fn push_pasted(&mut self, byte: u8) -> Option<Event> {
        let paste = self.paste.as_mut()?;
        paste.push(byte);

        if let Some(text) = paste.strip_suffix(PASTE_END) {
            let text = String::from_utf8_lossy(text).into_owned();
            self.paste = None;
            return Some(Event::Paste(text));
        }
        // Past the limit, only enough is kept to see its end.
        if paste.len() >= MAX_PASTE + PASTE_END.len() {
            paste.remove(MAX_PASTE);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What reads that come so many milliseconds apart stand for. A key in a burst gets a `!`.
    fn decoded(gap: u64, reads: &[&[u8]]) -> Vec<String> {
        let (mut decoder, start) = (Decoder::default(), Instant::now());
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
