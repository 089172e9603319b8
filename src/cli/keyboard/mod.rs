//! Reads the terminal on a thread of its own, and notes when each key came.
//!
//! crossterm's reader is not used: it leaves input past 1 KiB unread until the next key, takes no
//! key while a paste is unfinished, and cannot tell which keys came together.

mod decoder;

pub use decoder::Input;

use decoder::{BURST_GAP, Decoder};
use rustix::{
    event::{PollFd, PollFlags, Timespec},
    io::retry_on_intr,
};
use std::{
    io::{self, PipeReader, PipeWriter},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};
use tokio::sync::mpsc;

/// A paste, or a key's sequence, that is silent for so long will not be finished.
const PATIENCE: Duration = Duration::from_secs(2);

/// Dropping it stops the reading, so that a shell can have the terminal.
pub struct Keyboard {
    /// It ends when the terminal is closed.
    pub inputs: mpsc::UnboundedReceiver<Input>,
    /// Closing this pipe wakes the reader, and tells it to stop.
    stop: Option<PipeWriter>,
    reader: Option<JoinHandle<()>>,
}

impl Keyboard {
    pub fn listen() -> io::Result<Self> {
        let (stopped, stop) = io::pipe()?;
        let (sender, inputs) = mpsc::unbounded_channel();
        let reader = thread::Builder::new().spawn(move || read(&stopped, &sender))?;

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
        if let Some(reader) = self.reader.take() {
            _ = reader.join();
        }
    }
}

/// Sends what is typed, until it is told to stop or the terminal is closed.
fn read(stopped: &PipeReader, sender: &mpsc::UnboundedSender<Input>) {
    let mut decoder = Decoder::default();
    let mut buffer = [0; 4096];

    loop {
        let limit = decoder.is_midway().then_some(PATIENCE);
        match wait_for_input(stopped, limit) {
            Waited::Input => {}
            Waited::Silence => {
                decoder = Decoder::default();
                continue;
            }
            Waited::Stop => return,
        }

        let bytes = match retry_on_intr(|| rustix::io::read(io::stdin(), &mut buffer)) {
            Ok(0) | Err(_) => return,
            Ok(count) => &buffer[..count],
        };
        let at = Instant::now();

        let pause = if decoder::may_start_more(bytes) {
            BURST_GAP
        } else {
            Duration::ZERO
        };
        let more_follows = match wait_for_input(stopped, Some(pause)) {
            Waited::Input => true,
            Waited::Silence => false,
            Waited::Stop => return,
        };

        for input in decoder.decode(bytes, at, more_follows) {
            if sender.send(input).is_err() {
                return;
            }
        }
    }
}

/// How a wait for the terminal ended.
enum Waited {
    Input,
    /// The time limit passed.
    Silence,
    /// The reading must stop.
    Stop,
}

fn wait_for_input(stopped: &PipeReader, limit: Option<Duration>) -> Waited {
    let stdin = io::stdin();
    let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
    let mut watched = [
        PollFd::new(&stdin, PollFlags::IN),
        PollFd::new(stopped, PollFlags::IN),
    ];

    if retry_on_intr(|| rustix::event::poll(&mut watched, limit.as_ref())).is_err() {
        return Waited::Stop;
    }

    let [terminal, stop] = &watched;
    if !stop.revents().is_empty() {
        Waited::Stop
    } else if terminal.revents().is_empty() {
        Waited::Silence
    } else {
        Waited::Input
    }
}
