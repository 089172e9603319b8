//! The long-lived shell: runs commands side by side, and watches that the link is alive.

use super::{
    Batch, Command, Error, Output,
    channel::{Channel, Reader, Writer},
    command::Form,
    frames::{self, Frame, Lane},
    quote,
};
use foldhash::HashMap;
use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt},
    sync::{mpsc, watch},
    time::{Instant, MissedTickBehavior},
};

const PING_EVERY: Duration = Duration::from_secs(4);
/// This many pings without a byte in reply mean that the link is dead: 12 to 16 s of silence.
const LOST_PINGS: u32 = 3;
const MAX_STDERR: usize = 64 << 10;
/// For the host's own timeout to report first.
const GRACE: Duration = Duration::from_secs(3);

/// A handle on one host's shell. The shell ends with its last handle.
#[derive(Clone)]
pub struct Shell {
    calls: Shared,
    input: mpsc::UnboundedSender<String>,
    alive: watch::Receiver<()>,
    token: Arc<str>,
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<Calls>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Calls> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct Calls {
    last_id: u64,
    /// Until nothing of them is left on the host.
    open: HashMap<u64, Call>,
    /// Who has the fast lane.
    lane: Option<mpsc::Sender<Frame>>,
    closed: bool,
    lost_pings: u32,
    pinged: Option<Instant>,
    round_trip: Option<Duration>,
    skew: i64,
}

struct Call {
    script: String,
    frames: mpsc::Sender<Frame>,
    pid: Option<u32>,
    exited: bool,
    timed_out: bool,
}

impl Shell {
    pub(super) fn over(channel: Channel, marker: &str) -> Self {
        let (input, lines) = mpsc::unbounded_channel();
        let (open, alive) = watch::channel(());
        // Short, as it ends every field of a listing. Slurm's formats forbid a digit or a sign in front.
        let token = format!("~{}", &super::random_token()[..8]).into();
        let shell = Self { calls: Shared::default(), input, alive, token };
        let (calls, input, lane) = (shell.calls.clone(), shell.input.downgrade(), Lane::new(marker));
        tokio::spawn(async move {
            let Channel { stdin, stdout, stderr, keep: _keep } = channel;
            tokio::select! {
                _ = write(stdin, lines) => {}
                _ = read_frames(stderr, &calls, &input) => {}
                _ = read_lane(stdout, lane, &calls) => {}
                _ = ping(&calls, &input) => {}
            }
            *calls.lock() = Calls { closed: true, ..Calls::default() };
            drop(open);
        });
        shell
    }

    /// Ends when the link is lost.
    pub async fn closed(&self) {
        _ = self.alive.clone().changed().await;
    }

    pub fn round_trip(&self) -> Option<Duration> {
        self.calls.lock().round_trip
    }

    /// How many seconds the host's clock is ahead of ours.
    pub fn skew(&self) -> i64 {
        self.calls.lock().skew
    }

    pub fn start(&self, command: Command) -> Result<Running, Error> {
        let mut calls = self.calls.lock();
        if calls.closed {
            return Err(Error::Disconnected);
        }
        // On a dead mount a command outlives its kill. Another would only pile up behind it.
        if calls.open.values().any(|call| call.timed_out && call.script == command.script) {
            return Err(Error::Stuck);
        }
        let (sender, frames) = mpsc::channel(16);
        let form = match command.form {
            Form::Raw if calls.lane.is_some() => Form::Bytes,
            form => form,
        };
        if form == Form::Raw {
            calls.lane = Some(sender.clone());
        }
        calls.last_id += 1;
        let (id, seconds) = (calls.last_id, command.timeout.map_or(0, |timeout| timeout.as_secs()));
        tracing::debug!(id, script = command.script, "run");
        _ = self.input.send(format!("run {id} {seconds} {} {}\n", quote(&command.script), <&str>::from(form)));
        calls
            .open
            .insert(id, Call { script: command.script, frames: sender, pid: None, exited: false, timed_out: false });
        Ok(Running {
            shell: self.clone(),
            id,
            frames,
            deadline: command.timeout.map(|timeout| (Instant::now() + timeout, seconds)),
            cap: command.cap,
            received: 0,
            ends_due: if form == Form::Raw { 2 } else { 1 },
            status: None,
            stderr: String::new(),
        })
    }

    /// Runs `command` to its end. Dropping the future ends the command on the host.
    pub async fn run(&self, command: Command) -> Result<Output, Error> {
        let mut stdout = Vec::new();
        let output = self.stream(command, |chunk| stdout.extend_from_slice(chunk)).await?;
        Ok(Output { stdout, ..output })
    }

    /// As [`Self::run`], but hands over stdout as it arrives, and keeps none.
    pub async fn stream(&self, command: Command, mut take: impl FnMut(&[u8])) -> Result<Output, Error> {
        let mut running = self.start(command)?;
        loop {
            match running.next().await? {
                Piece::Bytes(chunk) => take(&chunk),
                Piece::Exit(output) => return Ok(output),
            }
        }
    }

    /// Runs `scripts` one after another in one call.
    pub async fn run_all<const N: usize>(&self, scripts: [&str; N], seconds: u64) -> Result<[Output; N], Error> {
        let batch = Batch::new(scripts, &self.token);
        let output = self.run(Command::new(&batch.script).timeout(seconds)).await?;
        batch.split(&output.stdout).try_into().map_err(|_| Error::Cut)
    }

    /// A separator that no other user of the host can guess. It lasts as long as the shell.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// Writes to the stdout of a process that an earlier command started, and that is still running.
    pub(super) fn write_as(&self, pid: u32, text: &str) {
        _ = self.input.send(format!("(printf %s {} >>/proc/{pid}/fd/1)\n", quote(text)));
    }
}

pub enum Piece {
    Bytes(Vec<u8>),
    /// Status and stderr.
    Exit(Output),
}

/// A command under way. Dropping it ends the command.
pub struct Running {
    shell: Shell,
    id: u64,
    frames: mpsc::Receiver<Frame>,
    deadline: Option<(Instant, u64)>,
    cap: usize,
    received: usize,
    /// The fast lane and the frames each end in their own time.
    ends_due: u8,
    status: Option<i32>,
    stderr: String,
}

impl Running {
    pub async fn next(&mut self) -> Result<Piece, Error> {
        while self.ends_due > 0 {
            match self.frame().await? {
                Frame::Output(bytes) => {
                    self.received = self.received.saturating_add(bytes.len());
                    return if self.received > self.cap {
                        Err(Error::TooLarge(self.cap))
                    } else {
                        Ok(Piece::Bytes(bytes))
                    };
                }
                Frame::Error(line) if self.stderr.len() < MAX_STDERR => self.stderr.extend([&line, "\n"]),
                Frame::Status(status) => self.status = Some(status),
                Frame::End => self.ends_due -= 1,
                Frame::Damaged => return Err(Error::Cut),
                Frame::Error(_) | Frame::Pong | Frame::Clock(_) | Frame::Pid(_) => {}
            }
        }
        let status = self.status.ok_or(Error::Cut)?;
        tracing::debug!(id = self.id, status, bytes = self.received, "exit");
        match self.deadline {
            // 137 is also what any killed command gives, so the clock must agree.
            Some((at, seconds)) if status == 124 || (status == 137 && Instant::now() >= at) => {
                Err(Error::Timeout(seconds))
            }
            _ => Ok(Piece::Exit(Output { status, stdout: Vec::new(), stderr: std::mem::take(&mut self.stderr) })),
        }
    }

    async fn frame(&mut self) -> Result<Frame, Error> {
        let Some((at, seconds)) = self.deadline else {
            return self.frames.recv().await.ok_or(Error::Disconnected);
        };
        let Ok(frame) = tokio::time::timeout_at(at + GRACE, self.frames.recv()).await else {
            if let Some(call) = self.shell.calls.lock().open.get_mut(&self.id) {
                call.timed_out = true;
            }
            return Err(Error::Timeout(seconds));
        };
        frame.ok_or(Error::Disconnected)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Closed first: a pid that arrives from now on is killed by the reader.
        self.frames.close();
        if let Some(Call { pid: Some(pid), exited: false, .. }) = self.shell.calls.lock().open.get(&self.id) {
            _ = self.shell.input.send(format!("kill {pid}\n"));
        }
    }
}

type Input = mpsc::WeakUnboundedSender<String>;

async fn write(mut stdin: Writer, mut lines: mpsc::UnboundedReceiver<String>) -> Option<()> {
    loop {
        stdin.write_all(lines.recv().await?.as_bytes()).await.ok()?;
    }
}

async fn read_frames(mut stderr: Reader, calls: &Shared, input: &Input) -> Option<()> {
    let mut line = Vec::new();
    loop {
        line.clear();
        (&mut stderr).take(frames::MAX_FRAME).read_until(b'\n', &mut line).await.ok().filter(|&read| read > 0)?;
        let Some((id, frame)) = frames::parse(&line) else { continue };
        let listener = calls.lock().note(id, &frame, input);
        if let Some(listener) = listener {
            _ = listener.send(frame).await;
        }
    }
}

impl Calls {
    /// Keeps the books on a frame, and says who waits for it.
    fn note(&mut self, id: u64, frame: &Frame, input: &Input) -> Option<mpsc::Sender<Frame>> {
        self.lost_pings = 0;
        if let Frame::Pong | Frame::Clock(_) = frame {
            self.round_trip = Some(self.pinged.take()?.elapsed());
            let Frame::Clock(clock) = frame else { return None };
            // A second either way is rounding, and a slow reply is old news.
            let skew = clock.saturating_sub(crate::clock::now());
            if self.round_trip < Some(Duration::from_secs(2)) && skew.abs_diff(self.skew) > 2 {
                self.skew = skew;
            }
            return None;
        }
        let call = self.open.get_mut(&id)?;
        match *frame {
            Frame::Pid(pid) if call.frames.is_closed() => _ = input.upgrade()?.send(format!("kill {pid}\n")),
            Frame::Pid(pid) => call.pid = Some(pid),
            Frame::Status(_) => call.exited = true,
            Frame::End => return self.open.remove(&id).map(|call| call.frames),
            _ => {}
        }
        Some(call.frames.clone())
    }
}

async fn read_lane(mut stdout: Reader, mut lane: Lane, calls: &Shared) -> Option<()> {
    loop {
        // An idle host holds no large buffer: the small one of the reader waits for the first byte.
        stdout.fill_buf().await.ok().filter(|bytes| !bytes.is_empty())?;
        let mut chunk = stdout.buffer().to_vec();
        stdout.consume(chunk.len());
        if chunk.len() >= 4096 {
            chunk.reserve(64 << 10);
            _ = futures_util::FutureExt::now_or_never(stdout.read_buf(&mut chunk));
        }
        let (bytes, last) = lane.push(chunk);
        let listener = {
            let mut calls = calls.lock();
            calls.lost_pings = 0;
            if last { calls.lane.take() } else { calls.lane.clone() }
        };
        if let Some(listener) = listener {
            _ = listener.send(Frame::Output(bytes)).await;
            if last {
                _ = listener.send(Frame::End).await;
            }
        }
    }
}

/// Counts pings rather than seconds, so that a suspended hpctop does not blame the link on waking.
async fn ping(calls: &Shared, input: &Input) -> Option<()> {
    let mut ticks = tokio::time::interval(PING_EVERY);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    // Reading the clock costs the host a process, so only some pings do.
    for request in ["clock\n"; 2].into_iter().chain(["ping\n"; 28]).cycle() {
        ticks.tick().await;
        let mut calls = calls.lock();
        if calls.lost_pings >= LOST_PINGS {
            return None;
        }
        calls.lost_pings += 1;
        // A host that has just been heard from needs none.
        if calls.lost_pings > 1 || request != "ping\n" {
            calls.pinged.get_or_insert_with(Instant::now);
            input.upgrade()?.send(request.to_owned()).ok()?;
        }
    }
    None
}
