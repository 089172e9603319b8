//! The signals that end or suspend hpctop.
//!
//! They are watched on the hosts' thread, which a stalled terminal cannot block.

use super::{exit::system_error, terminal};
use crate::transport;
use color_eyre::eyre::Result;
use futures_util::future::select_all;
use rustix::process::Signal;
use std::time::Duration;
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

pub fn listen(kind: Signal) -> Result<tokio::signal::unix::Signal> {
    signal(SignalKind::from_raw(kind.as_raw()))
        .map_err(|error| system_error("cannot listen for signals", error))
}

/// If the dashboard still holds the terminal a moment after one of these signals, it is stuck
/// writing, and is ended by force.
pub fn watch_for_endings() -> Result<mpsc::UnboundedReceiver<Ending>> {
    let mut watches = Vec::new();
    for (kind, ending) in ENDINGS {
        let arrivals = listen(kind)?;
        watches.push(Watch { arrivals, ending });
    }

    let (sender, endings) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        loop {
            let waits = watches.iter_mut().map(|watch| Box::pin(watch.next()));
            let (ending, ..) = select_all(waits).await;

            // The tenure is noted first, as the dashboard may let go as soon as it is told.
            let tenure = terminal::tenure();
            _ = sender.send(ending);
            if let Some(tenure) = tenure {
                tokio::spawn(end_if_stuck(tenure));
            }
        }
    });
    Ok(endings)
}

/// One signal, and what it means.
struct Watch {
    arrivals: tokio::signal::unix::Signal,
    ending: Ending,
}

impl Watch {
    async fn next(&mut self) -> Ending {
        self.arrivals.recv().await;
        self.ending
    }
}

async fn end_if_stuck(tenure: u64) {
    tokio::time::sleep(GRACE).await;
    if terminal::tenure() == Some(tenure) {
        terminal::abandon();
    }
}

/// Makes a write past the limit on file size fail like a full disk, instead of killing hpctop.
pub fn survive_the_file_size_limit() -> Result<()> {
    // The handler stays in place after its listener is dropped.
    let _listener = listen(Signal::XFSZ)?;
    Ok(())
}

/// For the subcommands: Ctrl-Z first tells the hosts' shells, which would otherwise take the
/// silence for a dead link.
pub fn announce_suspensions() -> Result<()> {
    let mut suspensions = listen(Signal::TSTP)?;

    tokio::spawn(async move {
        while suspensions.recv().await.is_some() {
            transport::announce_suspension().await;
            _ = rustix::process::kill_process(rustix::process::getpid(), Signal::STOP);
        }
    });
    Ok(())
}
