//! Starts the process at the far end of a channel: through an SSH master, or on this machine.

use super::{ConnectError, Route, channel::Channel, detach, start::Start};
use std::{path::Path, process::Stdio, sync::Arc, time::Duration};

/// A refused session is tried again, as the server may not have closed our last channel yet.
const PAUSES_BEFORE_TRIES: [Duration; 3] = [
    Duration::ZERO,
    Duration::from_millis(150),
    Duration::from_millis(500),
];

const SESSION_TIMEOUT: Duration = Duration::from_secs(15);

/// Why a master gave no channel.
pub enum NoSession {
    /// The server allows no more sessions on this connection.
    Full,
    Dead,
}

/// Opens one more channel by `route`, with no new login.
pub async fn by_route(route: &Route, start: Start) -> Option<Channel> {
    match route {
        Route::Local => on_this_machine(start).ok(),
        Route::Own(socket) | Route::Borrowed(socket) => through_master(socket, start).await.ok(),
    }
}

/// Opens a channel through the master at `socket`.
pub async fn through_master(socket: &Path, start: Start) -> Result<Channel, NoSession> {
    for pause in PAUSES_BEFORE_TRIES {
        tokio::time::sleep(pause).await;

        match try_session(socket, start).await {
            Err(NoSession::Full) => {}
            result => return result,
        }
    }

    Err(NoSession::Full)
}

async fn try_session(socket: &Path, start: Start) -> Result<Channel, NoSession> {
    // A resumed session is only ever dropped. Closing it would destroy the master, which others may
    // be using.
    let session = Arc::new(openssh::Session::resume_mux(socket.into(), None));
    let mut command = session.arc_raw_command(start.command());
    command
        .stdin(openssh::Stdio::piped())
        .stdout(openssh::Stdio::piped())
        .stderr(openssh::Stdio::piped());

    let mut child = match tokio::time::timeout(SESSION_TIMEOUT, command.spawn()).await {
        Ok(Ok(child)) => child,
        Ok(Err(error)) if is_refusal(&error) => return Err(NoSession::Full),
        _ => return Err(NoSession::Dead),
    };

    let stdin = child.stdin().take();
    let stdout = child.stdout().take();
    let stderr = child.stderr().take();
    Channel::new(stdin, stdout, stderr, child).ok_or(NoSession::Dead)
}

fn is_refusal(error: &openssh::Error) -> bool {
    matches!(error, openssh::Error::SshMux(cause) if cause.to_string().contains("refused"))
}

/// Opens a channel to a shell on this machine.
pub fn on_this_machine(start: Start) -> Result<Channel, ConnectError> {
    let mut command = tokio::process::Command::new("/bin/sh");
    command
        .args(["-c", &start.command()])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());

    // A login profile may reset PATH, and the user expects the tools that their own shell finds.
    let own_path = std::env::var_os("PATH").unwrap_or_default();
    command.env("HPCTOP_LOCAL_PATH", own_path);

    let mut child = detach(&mut command).spawn().map_err(cannot_start)?;

    let stdin = child.stdin.take();
    let stdout = child.stdout.take();
    let stderr = child.stderr.take();
    Channel::new(stdin, stdout, stderr, child).ok_or_else(|| cannot_start("no pipes"))
}

fn cannot_start(why: impl std::fmt::Display) -> ConnectError {
    ConnectError::Refused(format!("cannot start /bin/sh: {why}"))
}
