//! The task behind a shell: it moves the channel's bytes, and watches that the link is alive.

use super::{
    calls::Shared,
    channel::{Reader, Writer},
    frames::{self, Lane},
};
use std::time::Duration;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt},
    sync::mpsc,
    time::{Instant, MissedTickBehavior},
};

const PING_EVERY: Duration = Duration::from_secs(4);
/// This many pings without a byte in reply mean that the link is dead: 12 to 16 s of silence.
const LOST_PINGS: u32 = 3;

pub async fn write(mut stdin: Writer, mut lines: mpsc::UnboundedReceiver<String>) -> Option<()> {
    loop {
        stdin.write_all(lines.recv().await?.as_bytes()).await.ok()?;
    }
}

pub async fn read_frames(mut stderr: Reader, calls: &Shared) -> Option<()> {
    let mut line = Vec::new();
    loop {
        line.clear();
        (&mut stderr)
            .take(frames::MAX_FRAME)
            .read_until(b'\n', &mut line)
            .await
            .ok()
            .filter(|&read| read > 0)?;
        if let Some((id, frame)) = frames::parse(&line) {
            calls.lock().on_frame(id, frame);
        }
    }
}

pub async fn read_lane(mut stdout: Reader, mut lane: Lane, calls: &Shared) -> Option<()> {
    loop {
        // An idle host holds no large buffer: the small one of the reader waits for the first byte.
        stdout
            .fill_buf()
            .await
            .ok()
            .filter(|bytes| !bytes.is_empty())?;
        let mut chunk = stdout.buffer().to_vec();
        stdout.consume(chunk.len());
        if chunk.len() >= 4096 {
            chunk.reserve(64 << 10);
            _ = futures_util::FutureExt::now_or_never(stdout.read_buf(&mut chunk));
        }
        let (bytes, last) = lane.push(chunk);
        calls.lock().on_lane(bytes, last);

        // Lets the parser keep up, so that little of a listing queues.
        tokio::task::yield_now().await;
    }
}

/// Ends when the link is dead. Counts pings rather than seconds, so that a suspended hpctop does not blame the link.
pub async fn ping(calls: &Shared) {
    let mut ticks = tokio::time::interval_at(Instant::now() + PING_EVERY, PING_EVERY);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);

    for tick in 0u64.. {
        ticks.tick().await;
        let mut calls = calls.lock();
        if calls.lost_pings >= LOST_PINGS {
            return;
        }
        calls.lost_pings += 1;

        // Reading the clock costs the host a process, so only some pings do. A host that has just been heard from
        // needs only those that feed its watchdog.
        if tick % 30 == 0 {
            calls.ping("clock");
        } else if tick % 3 == 0 || calls.lost_pings > 1 {
            calls.ping("ping");
        }
    }
}
