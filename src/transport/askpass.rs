//! Carries ssh's questions to the user and the answers back.
//!
//! ssh runs hpctop itself as its askpass program. That copy relays the question over a private
//! socket, so a secret is in no file, argument or environment.

use super::sockets::{Temporary, is_private};
use std::{
    io::{Read, Write},
    os::unix::net::UnixStream,
    path::Path,
    process::ExitCode,
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    sync::{mpsc, oneshot},
};

/// Set only for ssh and its children, to the socket's path.
pub const SOCKET_VARIABLE: &str = "HPCTOP_ASKPASS";

/// A question from ssh. Dropping it declines, which costs no login attempt.
#[derive(Debug)]
pub struct Prompt {
    pub host: String,
    pub text: String,
    pub reply: oneshot::Sender<String>,
}

impl Prompt {
    /// ssh gives no hint of the kind, so only its own host-key question is known to be no secret.
    pub fn is_secret(&self) -> bool {
        !self.text.contains("continue connecting (yes/no")
            && !self.text.starts_with("Please type 'yes'")
    }
}

pub type Prompter = mpsc::UnboundedSender<Prompt>;

/// What hpctop does when ssh runs it as askpass.
pub fn relay(socket: &Path, question: &str) -> ExitCode {
    let exchange = || -> std::io::Result<Vec<u8>> {
        let mut stream = UnixStream::connect(socket)?;
        stream.write_all(question.as_bytes())?;
        stream.shutdown(std::net::Shutdown::Write)?;
        let mut answer = Vec::new();
        stream.read_to_end(&mut answer)?;
        Ok(answer)
    };
    match exchange() {
        Ok(answer) if answer.ends_with(b"\n") && std::io::stdout().write_all(&answer).is_ok() => {
            ExitCode::SUCCESS
        }
        _ => {
            end_login(socket);
            ExitCode::FAILURE
        }
    }
}

/// Notes beside the socket which process group is that of the login: the one that `ssh` leads.
pub(super) fn record_group(socket: &Path, ssh: Option<u32>) -> Temporary {
    let record = Temporary(socket.with_extension("group"));
    _ = std::fs::write(&record.0, ssh.unwrap_or_default().to_string());
    record
}

/// If askpass merely fails, ssh sends an empty password and the site counts a failed attempt. So ssh is killed, but
/// only on proof that this process is part of that login: the variable may have leaked to any other.
fn end_login(socket: &Path) {
    let record = socket.with_extension("group");
    let own_group = rustix::process::getpgrp().as_raw_nonzero().to_string();
    let is_ours = socket.parent().is_some_and(is_private)
        && socket
            .extension()
            .is_some_and(|extension| extension == "ask")
        && std::fs::read_to_string(&record).is_ok_and(|group| group == own_group);
    if !is_ours {
        _ = writeln!(
            std::io::stderr(),
            "hpctop: {SOCKET_VARIABLE} is set, but names no login of hpctop's. Unset it"
        );
        return;
    }

    _ = std::fs::remove_file(socket);
    _ = std::fs::remove_file(record);
    _ = rustix::process::kill_current_process_group(rustix::process::Signal::KILL);
}

/// Serves one question. `None` if nobody could or would answer.
pub(super) async fn serve(
    stream: &mut tokio::net::UnixStream,
    host: &str,
    prompter: Option<&Prompter>,
) -> Option<()> {
    let mut question = Vec::new();
    stream.take(8192).read_to_end(&mut question).await.ok()?;
    let (reply, answer) = oneshot::channel();
    let text = String::from_utf8_lossy(&question).into_owned();
    prompter?
        .send(Prompt {
            host: host.to_owned(),
            text,
            reply,
        })
        .ok()?;
    let answer = answer.await.ok()? + "\n";
    stream.write_all(answer.as_bytes()).await.ok()
}
