//! Carries ssh's questions to the user and the answers back.
//!
//! ssh runs hpctop itself as its askpass program. That copy relays the question over a private
//! socket, so a secret is in no file, argument or environment.

use super::{
    PromptKind,
    sockets::{Temporary, is_private},
};
use rustix::process::{Signal, getpgrp, kill_current_process_group};
use std::{
    fs,
    io::{self, Read, Write},
    os::unix::net::UnixStream,
    path::{Path, PathBuf},
    process::ExitCode,
};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

/// Holds the socket's path. It is set only for ssh and its children.
pub const SOCKET_VARIABLE: &str = "HPCTOP_ASKPASS";
pub(super) const SOCKET_EXTENSION: &str = "ask";

/// Where ssh, from 8.2, says what kind of question it puts.
pub(super) const HINT_VARIABLE: &str = "SSH_ASKPASS_PROMPT";

const MAX_QUESTION: u64 = 8192;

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

    // The stream stays open both ways, so that its end tells when ssh has taken a notice back.
    let hint = std::env::var(HINT_VARIABLE).unwrap_or_default();
    stream.write_all(format!("{hint}\n{question}\0").as_bytes())?;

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

/// One run of askpass, as the hpctop that started ssh sees it.
pub(super) struct Request {
    pub kind: PromptKind,
    pub text: String,
    stream: tokio::net::UnixStream,
}

impl Request {
    /// `None` if askpass went away first.
    pub async fn read(mut stream: tokio::net::UnixStream) -> Option<Self> {
        let mut message = Vec::new();
        let mut bounded = BufReader::new((&mut stream).take(MAX_QUESTION));
        bounded.read_until(b'\0', &mut message).await.ok()?;

        let message = String::from_utf8_lossy(&message);
        let (hint, text) = message.trim_end_matches('\0').split_once('\n')?;

        // ssh gives no hint with its host-key question, so that is known by its words.
        let is_about_host_key =
            text.contains("continue connecting (yes/no") || text.starts_with("Please type 'yes'");
        let (kind, text) = match hint {
            "none" => (PromptKind::Notice, text.to_owned()),
            "confirm" => (PromptKind::Confirmation, format!("{text} (yes/no)")),
            _ if is_about_host_key => (PromptKind::Confirmation, text.to_owned()),
            _ => (PromptKind::Secret, text.to_owned()),
        };
        Some(Self { kind, text, stream })
    }

    pub async fn answer(&mut self, answer: &str) -> io::Result<()> {
        self.stream
            .write_all(format!("{answer}\n").as_bytes())
            .await
    }

    /// Ends when askpass does. That is how ssh takes a notice back.
    pub async fn withdrawn(&mut self) {
        _ = tokio::io::copy(&mut self.stream, &mut tokio::io::sink()).await;
    }
}
