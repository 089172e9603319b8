//! The signals that end or suspend hpctop. They are watched on the hosts' thread, which no stalled terminal blocks.

use super::terminal;
use crate::transport;
use futures_util::future::select_all;
use rustix::process::Signal;
use std::{io, time::Duration};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::mpsc,
};

/// How long the dashboard is given to let go of the terminal by itself.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    /// The terminal has gone.
    Hangup,
    /// From the keyboard, so it is meant for the shell if one has the terminal.
    Keyboard,
    Termination,
}

const ENDINGS: [(Signal, Ending); 8] = [
    (Signal::HUP, Ending::Hangup),
    (Signal::INT, Ending::Keyboard),
    (Signal::QUIT, Ending::Keyboard),
    (Signal::TERM, Ending::Termination),
    (Signal::USR1, Ending::Termination),
    (Signal::USR2, Ending::Termination),
    (Signal::ALARM, Ending::Termination),
    (Signal::XCPU, Ending::Termination),
];

fn listen(kind: Signal) -> io::Result<tokio::signal::unix::Signal> {
    signal(SignalKind::from_raw(kind.as_raw()))
}

/// If the dashboard still holds the terminal a moment after one of these, it is stuck writing, and is ended by force.
pub fn watch_for_endings() -> io::Result<mpsc::UnboundedReceiver<Ending>> {
    let mut streams = ENDINGS
        .iter()
        .map(|&(kind, _)| listen(kind))
        .collect::<io::Result<Vec<_>>>()?;
    let (sender, endings) = mpsc::unbounded_channel();

    tokio::spawn(async move {
        loop {
            let (_, place, _) =
                select_all(streams.iter_mut().map(|stream| Box::pin(stream.recv()))).await;
            let held = terminal::tenure();
            _ = sender.send(ENDINGS[place].1);

            tokio::spawn(async move {
                tokio::time::sleep(GRACE).await;
                if held.is_some() && terminal::tenure() == held {
                    terminal::abandon();
                }
            });
        }
    });
    Ok(endings)
}

/// Writing past a limit on file size then fails like a full disk, instead of killing hpctop midway.
pub fn survive_the_file_size_limit() -> io::Result<()> {
    listen(Signal::XFSZ).map(drop)
}

/// For the subcommands: Ctrl-Z first tells the hosts' shells, which would otherwise take the silence for a dead link.
pub fn announce_suspensions() -> io::Result<()> {
    let mut suspensions = listen(Signal::TSTP)?;
    tokio::spawn(async move {
        while suspensions.recv().await.is_some() {
            transport::announce_suspension().await;
            _ = rustix::process::kill_process(rustix::process::getpid(), Signal::STOP);
        }
    });
    Ok(())
}
