//! The task behind a shell: it moves the channel's bytes, and watches that the link is alive.

use super::{
    calls::{Ping, SharedCalls},
    channel::{Channel, Reader, Writer},
    frames::{self, Lane},
};
use futures_util::FutureExt;
use std::{io, time::Duration};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt},
    sync::{mpsc, watch},
    time::{Instant, MissedTickBehavior},
};

const TICK: Duration = Duration::from_secs(4);

/// This many ticks without a byte from the host mean that the link is dead: 12 to 16 s of silence.
const MAX_SILENT_TICKS: u32 = 3;

/// A host that is being heard from needs only enough pings to feed its watchdog.
const TICKS_PER_PING: u64 = 3;

/// Reading the clock costs the host a process, so few pings do.
const TICKS_PER_CLOCK_READING: u64 = 30;

/// A read of this size on the fast lane suggests that more is waiting.
const BUSY_READ: usize = 4096;

/// The room that is then made for it.
const BULK_READ: usize = 64 << 10;

/// Why a channel is no longer served.
#[derive(PartialEq)]
pub enum Ending {
    Closed,
    /// It is still open, but pings get no answer.
    Silent,
}

/// Serves a channel until the link is lost or the shell's last handle is dropped. `input` brings
/// the lines to type, and dropping `alive` tells the handles of the end.
pub async fn run(
    channel: Channel,
    input: mpsc::UnboundedReceiver<String>,
    lane: Lane,
    calls: SharedCalls,
    alive: watch::Sender<()>,
) -> Ending {
    let Channel {
        stdin,
        stdout,
        stderr,
        process: _process,
    } = channel;

    let ending = tokio::select! {
        _ = write_input(stdin, input) => Ending::Closed,
        _ = read_frames(stderr, &calls) => Ending::Closed,
        _ = read_lane(stdout, lane, &calls) => Ending::Closed,
        () = ping_until_dead(&calls) => Ending::Silent,
    };

    calls.lock().close();
    drop(alive);
    ending
}

async fn write_input(
    mut stdin: Writer,
    mut input: mpsc::UnboundedReceiver<String>,
) -> io::Result<()> {
    while let Some(line) = input.recv().await {
        stdin.write_all(line.as_bytes()).await?;
    }

    Ok(())
}

async fn read_frames(mut stderr: Reader, calls: &SharedCalls) -> io::Result<()> {
    let mut line = Vec::new();

    loop {
        line.clear();
        let mut bounded = (&mut stderr).take(frames::MAX_FRAME);
        let length = bounded.read_until(b'\n', &mut line).await?;
        if length == 0 {
            return Ok(());
        }

        if let Some((id, frame)) = frames::parse(&line) {
            calls.lock().on_frame(id, frame);
        }
    }
}

async fn read_lane(mut stdout: Reader, mut lane: Lane, calls: &SharedCalls) -> io::Result<()> {
    loop {
        // The reader's small buffer waits for the first bytes, so an idle host holds no large one.
        let mut chunk = stdout.fill_buf().await?.to_vec();
        if chunk.is_empty() {
            return Ok(());
        }
        stdout.consume(chunk.len());

        // Whatever else has arrived is taken too, without waiting for more.
        if chunk.len() >= BUSY_READ {
            chunk.reserve(BULK_READ);
            _ = stdout.read_buf(&mut chunk).now_or_never();
        }

        let (bytes, is_last) = lane.push(chunk);
        calls.lock().on_lane(bytes, is_last);

        // Yielding lets the parser keep up, so that little of a listing queues.
        tokio::task::yield_now().await;
    }
}

/// This counts ticks rather than seconds, so that a suspended hpctop does not blame the link.
async fn ping_until_dead(calls: &SharedCalls) {
    let mut ticks = tokio::time::interval_at(Instant::now() + TICK, TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);

    for tick in 0u64.. {
        ticks.tick().await;

        let mut calls = calls.lock();
        if calls.silent_ticks >= MAX_SILENT_TICKS {
            return;
        }
        let has_gone_quiet = calls.silent_ticks > 0;
        calls.silent_ticks += 1;

        if tick % TICKS_PER_CLOCK_READING == 0 {
            calls.ping(Ping::Clock);
        } else if tick % TICKS_PER_PING == 0 || has_gone_quiet {
            calls.ping(Ping::Plain);
        }
    }
}
