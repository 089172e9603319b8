//! Starts the process at the far end of a channel: through an SSH master, or on this machine.

use super::{
    ConnectError, Route,
    channel::{Channel, Ending, NoShell},
    detach, master,
    start::Start,
};
use std::{path::Path, process::Stdio, sync::Arc, time::Duration};

/// A refused session is tried again, as the server may not have closed our last channel yet.
const PAUSES_BEFORE_TRIES: [Duration; 3] = [
    Duration::ZERO,
    Duration::from_millis(150),
    Duration::from_millis(500),
];

/// How long a server that is already serving a login may take to open one more session.
pub const SESSION_TIMEOUT: Duration = Duration::from_secs(15);

/// Why a master gave no channel.
pub enum NoSession {
    /// The server allows no more sessions on this connection.
    Full,
    /// The master is there, but its server does not answer.
    Silent,
    Dead,
}

/// Opens one more channel by `route`, with no new login.
async fn by_route(route: &Route, start: Start) -> Option<Channel> {
    match route {
        Route::Local => on_this_machine(start).ok(),
        Route::Own(socket) | Route::Borrowed(socket) => {
            through_master(socket, start, SESSION_TIMEOUT).await.ok()
        }
    }
}

/// Opens a channel through the master at `socket`.
pub async fn through_master(
    socket: &Path,
    start: Start,
    patience: Duration,
) -> Result<Channel, NoSession> {
    for pause in PAUSES_BEFORE_TRIES {
        tokio::time::sleep(pause).await;

        match try_session(socket, start, patience).await {
            Err(NoSession::Full) => {}
            result => return result,
        }
    }

    Err(NoSession::Full)
}

async fn try_session(
    socket: &Path,
    start: Start,
    patience: Duration,
) -> Result<Channel, NoSession> {
    // A resumed session is only ever dropped. Closing it would destroy the master, which others may
    // be using.
    let session = Arc::new(openssh::Session::resume_mux(socket.into(), None));
    let mut command = session.arc_raw_command(start.command());
    command
        .stdin(openssh::Stdio::piped())
        .stdout(openssh::Stdio::piped())
        .stderr(openssh::Stdio::piped());

    let mut child = match tokio::time::timeout(patience, command.spawn()).await {
        Ok(Ok(child)) => child,
        Ok(Err(error)) if is_refusal(&error) => return Err(NoSession::Full),
        Ok(Err(_)) => return Err(NoSession::Dead),
        Err(_) => return Err(NoSession::Silent),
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

/// Makes a shell of `channel`. If the user's profiles end it, a second channel reads them under guard.
pub async fn prepare(
    mut channel: Channel,
    route: &Route,
    start: Start,
    setup: Option<&str>,
    end_marker: &str,
) -> Result<Channel, ConnectError> {
    let first_error = match channel.prepare(start, setup, end_marker).await {
        Ok(()) => return Ok(channel),
        Err(NoShell { error, ending }) => match ending {
            Ending::InProfiles => error,
            Ending::BeforeCommand => return Err(blame_server(error, route).await),
            Ending::Other => return Err(error),
        },
    };

    // A host may allow only one channel, so the first is closed before the second opens.
    drop(channel);
    let Some(mut channel) = by_route(route, Start::GuardedLogin).await else {
        return Err(first_error);
    };

    match channel
        .prepare(Start::GuardedLogin, setup, end_marker)
        .await
    {
        Ok(()) => Ok(channel),
        Err(failure) if failure.ending == Ending::InProfiles => Err(first_error),
        Err(failure) => Err(failure.error),
    }
}

/// If the link is still up, the server has turned the session away. A forced command may have called
/// the user's phone first, so that is not tried again.
async fn blame_server(error: ConnectError, route: &Route) -> ConnectError {
    let (Route::Own(socket) | Route::Borrowed(socket)) = route else {
        return error;
    };

    if master::is_alive(socket).await {
        ConnectError::Refused(error.to_string())
    } else {
        error
    }
}
