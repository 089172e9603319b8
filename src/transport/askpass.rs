//! Carries ssh's questions to the user and the answers back.
//!
//! ssh runs hpctop itself as its askpass program. That copy relays the question over a private
//! socket, so a secret is in no file, argument or environment.

use super::sockets::{Temporary, is_private};
use rustix::process::{Signal, getpgrp, kill_current_process_group};
use std::{
    fs,
    io::{self, Read, Write},
    net::Shutdown,
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    process::ExitCode,
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    sync::{mpsc, oneshot},
};

/// Holds the socket's path. It is set only for ssh and its children.
pub const SOCKET_VARIABLE: &str = "HPCTOP_ASKPASS";
pub(super) const SOCKET_EXTENSION: &str = "ask";

const MAX_QUESTION: u64 = 8192;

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
        let is_about_host_key = self.text.contains("continue connecting (yes/no")
            || self.text.starts_with("Please type 'yes'");

        !is_about_host_key
    }
}

pub type Prompter = mpsc::UnboundedSender<Prompt>;

/// What hpctop does when ssh runs it as askpass.
pub fn relay(socket: &Path, question: &str) -> ExitCode {
    if pass_on_answer(socket, question).is_ok() {
        return ExitCode::SUCCESS;
    }

    end_login(socket);
    ExitCode::FAILURE
}

/// Puts the question to the hpctop that started ssh, and prints its answer for ssh to read.
fn pass_on_answer(socket: &Path, question: &str) -> io::Result<()> {
    let answer = ask(socket, question)?;
    if !answer.ends_with(b"\n") {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }

    io::stdout().write_all(&answer)
}

fn ask(socket: &Path, question: &str) -> io::Result<Vec<u8>> {
    let mut stream = UnixStream::connect(socket)?;
    stream.write_all(question.as_bytes())?;
    stream.shutdown(Shutdown::Write)?;

    let mut answer = Vec::new();
    stream.read_to_end(&mut answer)?;
    Ok(answer)
}

/// Kills ssh. If askpass merely failed, ssh would send an empty password, and the site would count
/// a failed attempt.
fn end_login(socket: &Path) {
    // The variable may have leaked to any other process, whose group must be left alone.
    if !is_part_of_login(socket) {
        _ = writeln!(
            io::stderr(),
            "hpctop: {SOCKET_VARIABLE} is set, but names no login of hpctop's. Unset it"
        );
        return;
    }

    _ = fs::remove_file(socket);
    _ = fs::remove_file(group_record(socket));
    _ = kill_current_process_group(Signal::KILL);
}

/// Whether `socket` is one of hpctop's, and this process is in the group recorded beside it.
fn is_part_of_login(socket: &Path) -> bool {
    let is_our_socket = socket.parent().is_some_and(is_private)
        && socket.extension() == Some(SOCKET_EXTENSION.as_ref());
    if !is_our_socket {
        return false;
    }

    let own_group = getpgrp().as_raw_nonzero().to_string();
    fs::read_to_string(group_record(socket)).is_ok_and(|group| group == own_group)
}

/// Records beside the socket the process group of the login, which is the one that ssh leads.
pub(super) fn record_group(socket: &Path, ssh_pid: Option<u32>) -> Temporary {
    let record = Temporary::new(group_record(socket));
    _ = fs::write(record.path(), ssh_pid.unwrap_or_default().to_string());
    record
}

fn group_record(socket: &Path) -> PathBuf {
    socket.with_extension("group")
}

/// Serves one question, in the hpctop that started ssh. `None` if nobody could or would answer.
pub(super) async fn serve(
    stream: &mut tokio::net::UnixStream,
    host: &str,
    prompter: Option<&Prompter>,
) -> Option<()> {
    let mut question = Vec::new();
    let mut bounded = stream.take(MAX_QUESTION);
    bounded.read_to_end(&mut question).await.ok()?;

    let (reply, answer) = oneshot::channel();
    let prompt = Prompt {
        host: host.to_owned(),
        text: String::from_utf8_lossy(&question).into_owned(),
        reply,
    };
    prompter?.send(prompt).ok()?;

    let answer = answer.await.ok()? + "\n";
    stream.write_all(answer.as_bytes()).await.ok()
}
