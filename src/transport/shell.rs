//! The long-lived shell: runs commands side by side, and watches that the link is alive.

use super::{
    Batch, Command, Error, Output,
    calls::{Calls, Frames, Shared},
    channel::Channel,
    frames::{Frame, Lane},
    pump::{ping, read_frames, read_lane, write},
    quote,
};
use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};
use tokio::{
    sync::{mpsc, watch},
    time::Instant,
};

/// For the host's own timeout to report first.
const GRACE: Duration = Duration::from_secs(3);

/// Suspension stops the whole process, so every shell must hear of it.
static INPUTS: Mutex<Vec<mpsc::WeakUnboundedSender<String>>> = Mutex::new(Vec::new());

/// Tells every shell that no pings will come for a while, so that it does not take the link for dead.
pub async fn announce_suspension() {
    for input in INPUTS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .iter()
        .filter_map(|input| input.upgrade())
    {
        _ = input.send("rest\n".to_owned());
    }

    // The shells' own tasks do the writing.
    tokio::time::sleep(Duration::from_millis(100)).await;
}

/// A handle on one host's shell. The shell ends with its last handle.
#[derive(Clone)]
pub struct Shell {
    calls: Shared,
    input: mpsc::UnboundedSender<String>,
    alive: watch::Receiver<()>,
    token: Arc<str>,
}

impl Shell {
    pub(super) fn over(channel: Channel, marker: &str) -> Self {
        let (input, lines) = mpsc::unbounded_channel();
        let (open, alive) = watch::channel(());
        let calls = Shared(Arc::new(Mutex::new(Calls::new(input.downgrade()))));

        let mut inputs = INPUTS.lock().unwrap_or_else(PoisonError::into_inner);
        inputs.retain(|input| input.strong_count() > 0);
        inputs.push(input.downgrade());

        // Before any command, so that the skew is known by the first reply.
        calls.lock().ping("clock");

        // Short, as it ends every field of a listing. Slurm's formats forbid a digit or a sign in front.
        let token = format!("~{}", &super::random_token()[..8]).into();
        let shell = Self {
            calls: calls.clone(),
            input,
            alive,
            token,
        };
        let lane = Lane::new(marker);
        tokio::spawn(async move {
            let Channel {
                stdin,
                stdout,
                stderr,
                process: _process,
            } = channel;
            tokio::select! {
                _ = write(stdin, lines) => {}
                _ = read_frames(stderr, &calls) => {}
                _ = read_lane(stdout, lane, &calls) => {}
                () = ping(&calls) => {}
            }
            calls.lock().close();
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

    /// An error means that nothing was sent.
    pub fn start(&self, command: Command) -> Result<Running, Error> {
        let deadline = command
            .timeout
            .map(|timeout| (Instant::now() + timeout, timeout.as_secs()));
        let (id, frames) = self.calls.lock().start(command)?;
        Ok(Running {
            shell: self.clone(),
            id,
            frames,
            deadline,
            received: 0,
            status: None,
            stderr: String::new(),
        })
    }

    /// Runs `command` to its end. Dropping the future ends the command on the host.
    pub async fn run(&self, command: Command) -> Result<Output, Error> {
        let mut stdout = Vec::new();
        let output = self
            .stream(command, |chunk| stdout.extend_from_slice(chunk))
            .await?;
        Ok(Output { stdout, ..output })
    }

    /// As [`Self::run`], but hands over stdout as it arrives, and keeps none.
    pub async fn stream(&self, command: Command, take: impl FnMut(&[u8])) -> Result<Output, Error> {
        self.start(command)?.finish(take).await
    }

    /// Runs `scripts` one after another in one call.
    pub async fn run_all<const N: usize>(
        &self,
        scripts: [&str; N],
        seconds: u64,
    ) -> Result<[Output; N], Error> {
        let batch = Batch::new(scripts, &self.token);
        let output = self
            .run(Command::new(&batch.script).timeout(seconds))
            .await?;
        batch
            .split(&output.stdout)
            .try_into()
            .map_err(|_| Error::Cut)
    }

    /// A separator that no other user of the host can guess. It lasts as long as the shell.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// Writes to the stdout of a process that an earlier command started, and that is still running.
    pub(super) fn write_as(&self, pid: u32, text: &str) {
        _ = self
            .input
            .send(format!("(printf %s {} >>/proc/{pid}/fd/1)\n", quote(text)));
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
    frames: Frames,
    deadline: Option<(Instant, u64)>,
    received: usize,
    status: Option<i32>,
    stderr: String,
}

impl Running {
    /// Hands over stdout as it arrives, to the command's end.
    pub async fn finish(mut self, mut take: impl FnMut(&[u8])) -> Result<Output, Error> {
        loop {
            match self.next().await? {
                Piece::Bytes(chunk) => take(&chunk),
                Piece::Exit(output) => return Ok(output),
            }
        }
    }

    /// Lets it print as much again.
    pub(super) fn renew_allowance(&self) {
        self.shell.calls.lock().renew_allowance(self.id);
    }

    pub async fn next(&mut self) -> Result<Piece, Error> {
        loop {
            match self.frame().await? {
                Frame::Output(bytes) => {
                    self.received = self.received.saturating_add(bytes.len());
                    return Ok(Piece::Bytes(bytes));
                }
                Frame::Error(line) => self.stderr.extend([&line, "\n"]),
                Frame::Status(status) => self.status = Some(status),
                Frame::End => break,
                _ => {}
            }
        }

        let status = self.status.ok_or(Error::Cut)?;
        tracing::debug!(id = self.id, status, bytes = self.received, "exit");
        match self.deadline {
            // 137 is also what any killed command gives, so the clock must agree.
            Some((at, seconds)) if status == 124 || (status == 137 && Instant::now() >= at) => {
                Err(Error::Timeout(seconds))
            }
            _ => Ok(Piece::Exit(Output {
                status,
                stdout: Vec::new(),
                stderr: std::mem::take(&mut self.stderr),
            })),
        }
    }

    async fn frame(&mut self) -> Result<Frame, Error> {
        let Some((at, seconds)) = self.deadline else {
            return self.frames.recv().await.ok_or(Error::Disconnected)?;
        };
        let Ok(frame) = tokio::time::timeout_at(at + GRACE, self.frames.recv()).await else {
            self.shell.calls.lock().mark_timed_out(self.id);
            return Err(Error::Timeout(seconds));
        };
        frame.ok_or(Error::Disconnected)?
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.shell.calls.lock().abandon(self.id);
    }
}
