//! The process on this machine that runs a visit's script, and the streams to and from it.

use super::{
    ENTRY_PATIENCE, Overseer, Streams, input,
    marks::{Filter, Heard},
    terminal::{Pty, RawMode},
};
use crate::transport::{Route, detach, entrance::past_login_shell};
use futures_util::future::OptionFuture;
use std::{
    future::pending,
    io::{self, PipeWriter, Write},
    os::fd::OwnedFd,
    process::Stdio,
    sync::Arc,
    time::Duration,
};
use tokio::{
    io::AsyncReadExt,
    net::unix::pipe,
    process::{Child, Command},
    sync::{mpsc, watch},
};

const CHUNK: usize = 64 << 10;

/// How long output is waited for after the process has ended. Its children may hold the pipe open.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

/// How often a stream is read after the program and the process have ended. That empties a pipe.
const LAST_READS: u32 = 32;

/// hpctop's ends of the process's streams.
struct Ends {
    input: Option<pipe::Sender>,
    /// The stream that has the marks, and where the rest of it goes.
    marked: (pipe::Receiver, Sink),
    /// Stdout, if it is not that stream.
    stdout: Option<pipe::Receiver>,
    pty: Option<Pty>,
}

enum Sink {
    Stdout,
    Overseen(Arc<dyn Overseer>),
    Stderr,
    Channel(mpsc::Sender<Vec<u8>>),
}

pub async fn run(route: &Route, script: &str, streams: &Streams, token: &str) -> io::Result<Heard> {
    let mut command = command(route, script, streams.is_terminal());
    let ends = connect(detach(&mut command), streams)?;

    let mut child = command.spawn()?;
    // It holds the process's ends of the streams, which would then never close.
    drop(command);
    let guard = Guard::of(&child)?;

    let (entry, entered) = watch::channel(false);
    let (exit, exited) = watch::channel(false);
    let wait = async {
        child.wait().await?;
        guard.dismiss();
        exit.send_replace(true);
        Ok(())
    };

    let (marked, sink) = ends.marked;
    let read_marked = pump(marked, Filter::new(token), &sink, &entry, exited.clone());
    let read_stdout = async {
        let Some(stdout) = ends.stdout else {
            return Ok(Heard::default());
        };
        pump(
            stdout,
            Filter::for_stdout(token),
            &Sink::Stdout,
            &entry,
            exited,
        )
        .await
    };

    tokio::select! {
        ended = async { tokio::try_join!(read_marked, read_stdout, wait) } => {
            let (mut heard, on_stdout, ()) = ended?;
            heard.has_entered |= on_stdout.has_entered;
            Ok(heard)
        }
        Err(error) = attend(ends.input, streams, entered) => Err(error),
        Some(Err(error)) = OptionFuture::from(ends.pty.as_ref().map(Pty::follow_resizes)) => Err(error),
    }
}

fn command(route: &Route, script: &str, has_terminal: bool) -> Command {
    let (Route::Own(socket) | Route::Borrowed(socket)) = route else {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script, "hpctop"]);
        return command;
    };

    // Should the master be gone or full, ssh must fail rather than log in afresh.
    let mut command = Command::new("ssh");
    command.args(["-F", "/dev/null", "-o", "ProxyCommand=false"]);
    command.args(["-o", "LogLevel=ERROR", "-o", "SendEnv=LANG LC_*"]);
    command.arg(if has_terminal { "-tt" } else { "-T" });
    command.arg("-S").arg(socket);

    // The master decides where this leads, so any host name will do.
    command.args(["host", &format!("exec {}", past_login_shell(script))]);
    command
}

fn connect(command: &mut Command, streams: &Streams) -> io::Result<Ends> {
    match streams {
        Streams::Terminal | Streams::Overseen(_) => {
            let pty = Pty::for_command(command)?;
            let sink = match streams {
                Streams::Overseen(overseer) => Sink::Overseen(overseer.clone()),
                _ => Sink::Stdout,
            };

            Ok(Ends {
                input: Some(sender(pty.master.try_clone()?)?),
                marked: (receiver(pty.master.try_clone()?)?, sink),
                stdout: None,
                pty: Some(pty),
            })
        }
        Streams::Inherited => {
            let (its_stdin, input) = io::pipe()?;
            let (stdout, its_stdout) = io::pipe()?;
            let (stderr, its_stderr) = io::pipe()?;
            command
                .stdin(its_stdin)
                .stdout(its_stdout)
                .stderr(its_stderr);

            Ok(Ends {
                input: Some(sender(input.into())?),
                marked: (receiver(stderr.into())?, Sink::Stderr),
                stdout: Some(receiver(stdout.into())?),
                pty: None,
            })
        }
        Streams::Captured(channel) => {
            let (output, its_output) = io::pipe()?;
            command.stdin(Stdio::null());
            command.stdout(its_output.try_clone()?).stderr(its_output);

            Ok(Ends {
                input: None,
                marked: (receiver(output.into())?, Sink::Channel(channel.clone())),
                stdout: None,
                pty: None,
            })
        }
    }
}

fn sender(descriptor: OwnedFd) -> io::Result<pipe::Sender> {
    rustix::io::ioctl_fionbio(&descriptor, true)?;
    pipe::Sender::from_owned_fd_unchecked(descriptor)
}

fn receiver(descriptor: OwnedFd) -> io::Result<pipe::Receiver> {
    rustix::io::ioctl_fionbio(&descriptor, true)?;
    pipe::Receiver::from_owned_fd_unchecked(descriptor)
}

/// Forwards stdin, but only once the program has started: a way that refuses must not use it up.
/// It ends only with an error, such as that the program does not start in time.
async fn attend(
    input: Option<pipe::Sender>,
    streams: &Streams,
    mut entered: watch::Receiver<bool>,
) -> io::Result<()> {
    let entry = async { _ = entered.wait_for(|&has_entered| has_entered).await };
    tokio::time::timeout(ENTRY_PATIENCE, entry).await?;

    let _raw_mode = streams.is_terminal().then(RawMode::enter).transpose()?;
    if let Some(input) = input {
        input::forward(input, streams.overseer()).await?;
    }
    pending().await
}

/// Copies what the program prints to `sink`, until the process has ended.
async fn pump(
    mut stream: pipe::Receiver,
    mut filter: Filter,
    sink: &Sink,
    entry: &watch::Sender<bool>,
    mut exited: watch::Receiver<bool>,
) -> io::Result<Heard> {
    let mut buffer = vec![0; CHUNK];
    let mut last_reads = 0;

    while last_reads < LAST_READS {
        if filter.heard.status.is_some() && *exited.borrow() {
            last_reads += 1;
        }

        let silence = async {
            _ = exited.wait_for(|&has_exited| has_exited).await;
            tokio::time::sleep(LAST_OUTPUT).await;
        };
        let count = tokio::select! {
            biased;
            // A terminal gives an error where a pipe gives its end.
            count = stream.read(&mut buffer) => count.unwrap_or(0),
            () = silence => 0,
        };
        if count == 0 {
            break;
        }

        let passed = filter.feed(&buffer[..count]);
        if filter.heard.has_entered && !*entry.borrow() {
            entry.send_replace(true);
            // The terminal must be raw before the program's first output reaches it.
            tokio::task::yield_now().await;
        }
        if !passed.is_empty() {
            sink.write(passed).await?;
        }
    }
    Ok(filter.heard)
}

impl Sink {
    /// A reader that stalls must not stop the polling, so the writing is left to another thread.
    async fn write(&self, bytes: Vec<u8>) -> io::Result<()> {
        let mut stream: Box<dyn Write + Send> = match self {
            Self::Stdout => Box::new(io::stdout()),
            Self::Overseen(overseer) => {
                overseer.hear(&bytes);
                Box::new(io::stdout())
            }
            Self::Stderr => Box::new(io::stderr()),
            Self::Channel(channel) => {
                let sent = channel.send(bytes).await;
                return sent.map_err(|_| io::ErrorKind::BrokenPipe.into());
            }
        };

        let write = move || stream.write_all(&bytes).and_then(|()| stream.flush());
        tokio::task::spawn_blocking(write).await?
    }
}

/// A process that hangs up on the visit's when this is dropped, or hpctop is killed.
struct Guard {
    lifeline: PipeWriter,
}

impl Guard {
    fn of(child: &Child) -> io::Result<Self> {
        let pid = child.id().ok_or(io::ErrorKind::NotFound)?;
        let (its_stdin, lifeline) = io::pipe()?;

        let mut command = Command::new("/bin/sh");
        command.args(["-c", &format!("read -r line || kill -HUP -{pid}")]);
        command.stdin(its_stdin);
        command.stdout(Stdio::null()).stderr(Stdio::null());

        detach(&mut command).spawn()?;
        Ok(Self { lifeline })
    }

    fn dismiss(mut self) {
        _ = self.lifeline.write_all(b"\n");
    }
}
