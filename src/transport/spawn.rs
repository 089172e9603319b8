//! Starts the process at the far end of a channel: through an SSH master, or on this machine.

use super::{
    ConnectError,
    channel::{Channel, START, START_PLAIN},
};
use std::{path::Path, process::Stdio, sync::Arc, time::Duration};

pub enum NoSession {
    Full,
    Dead,
}

/// A resumed session is only ever dropped. Closing it would destroy the master under other users.
pub async fn session(socket: &Path) -> Result<Channel, NoSession> {
    use openssh::Stdio;
    // The server may not have closed our last channel yet.
    for pause in [0, 150, 500] {
        tokio::time::sleep(Duration::from_millis(pause)).await;
        let mut command =
            Arc::new(openssh::Session::resume_mux(socket.into(), None)).arc_raw_command(START);
        let spawn = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        match tokio::time::timeout(Duration::from_secs(15), spawn).await {
            Ok(Ok(mut child)) => {
                return Channel::new(
                    (
                        child.stdin().take(),
                        child.stdout().take(),
                        child.stderr().take(),
                    ),
                    child,
                )
                .ok_or(NoSession::Dead);
            }
            Ok(Err(openssh::Error::SshMux(error))) if error.to_string().contains("refused") => {}
            _ => return Err(NoSession::Dead),
        }
    }
    Err(NoSession::Full)
}

/// hpctop has the user's environment already. Only `setup` needs a login shell, where `module` is defined.
pub fn local_channel(login: bool) -> Result<Channel, ConnectError> {
    let mut command = tokio::process::Command::new("/bin/sh");
    // A login profile may reset PATH, and the user expects the tools that their own shell finds.
    command
        .args(["-c", if login { START } else { START_PLAIN }])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command.env(
        "HPCTOP_LOCAL_PATH",
        std::env::var_os("PATH").unwrap_or_default(),
    );
    let failed = |why: String| ConnectError::Refused(format!("cannot start /bin/sh: {why}"));
    let mut child = super::detach(&mut command)
        .spawn()
        .map_err(|error| failed(error.to_string()))?;
    Channel::new(
        (child.stdin.take(), child.stdout.take(), child.stderr.take()),
        child,
    )
    .ok_or_else(|| failed("no pipes".to_owned()))
}
