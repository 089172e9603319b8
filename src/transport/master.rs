//! Starts an SSH ControlMaster, without ever wasting a login attempt.

use super::{
    ConnectError, Prompter, askpass, last_words, quote, random_token,
    sockets::{Temporary, local_fault},
    ssh_config,
};
use rustix::process::{Pid, Signal};
use std::{
    fs::{self, File},
    os::unix::fs::MetadataExt,
    path::Path,
    process::Stdio,
    time::Duration,
};
use tokio::{net::UnixListener, time::Instant};

/// The master outlives its last channel by five seconds, so it ends by itself however hpctop ends.
/// Host-key options are the user's alone.
const OPTIONS: [&str; 13] = [
    "ControlPersist=5",
    "ServerAliveInterval=4",
    "ServerAliveCountMax=3",
    "ConnectTimeout=10",
    "NumberOfPasswordPrompts=1",
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "ForwardX11=no",
    "Tunnel=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "LogLevel=INFO",
    "Compression=yes",
];
/// How long ssh may go without finishing or asking. A push to a phone takes about this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub async fn is_alive(socket: &Path) -> bool {
    let session = openssh::Session::resume_mux(socket.into(), None);
    matches!(
        tokio::time::timeout(Duration::from_secs(2), session.check()).await,
        Ok(Ok(()))
    )
}

/// Held while logging in, so that another hpctop waits and then shares the master.
pub struct LoginLock {
    path: Temporary,
    /// Empty until the login has put a question to the user.
    file: File,
}

impl LoginLock {
    /// How long another hpctop's question is given. Nobody may be looking at it.
    const FOR_AN_ANSWER: Duration = Duration::from_secs(10);

    pub async fn take(socket: &Path) -> Result<Self, ConnectError> {
        let path = socket.with_extension("lock");
        let began = Instant::now();
        loop {
            let file = File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path);
            let file = file.map_err(|error| local_fault(&path, &error))?;

            // The last holder removes the file, so the one that we locked must still be the one by that name.
            if file.try_lock().is_ok() && file.metadata().is_ok_and(|locked| locked.nlink() > 0) {
                _ = file.set_len(0);
                return Ok(Self {
                    path: Temporary(path),
                    file,
                });
            }

            let is_asking = file.metadata().is_ok_and(|held| held.len() > 0);
            if is_asking && began.elapsed() > Self::FOR_AN_ANSWER {
                return Err(ConnectError::Unreachable(
                    "another hpctop is asking for a password or a code for this login. Answer it there".to_owned(),
                ));
            }
            if began.elapsed() > PATIENCE + Self::FOR_AN_ANSWER {
                return Err(ConnectError::Unreachable(
                    "another hpctop has not finished this login. Resume it or end it".to_owned(),
                ));
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    pub fn is_for(&self, socket: &Path) -> bool {
        self.path.0 == socket.with_extension("lock")
    }

    pub fn note_question(&self) {
        _ = self.file.set_len(1);
    }
}

/// Ends ssh with its jump process and askpass, unless the login has succeeded.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            _ = rustix::process::kill_process_group(leader, Signal::KILL);
        }
    }
}

pub struct Attempt<'a> {
    pub config: Option<&'a Path>,
    pub destination: &'a str,
    pub socket: &'a Path,
    /// Of this login, and of each that waits for it as its gateway.
    pub locks: &'a [&'a LoginLock],
    /// The master of the gateway to go through.
    pub gateway: Option<&'a Path>,
    pub prompter: Option<&'a Prompter>,
}

impl Attempt<'_> {
    /// Logs in once. Says whether the user had to answer anything. `turn` is given up at the first question.
    pub async fn run(&self, turn: impl Send) -> Result<bool, ConnectError> {
        // On a stale socket ssh would log in, give up multiplexing and linger.
        _ = fs::remove_file(self.socket);
        let stem = self.socket.with_file_name(random_token());
        let (log, ask) = (
            Temporary(stem.with_extension("log")),
            Temporary(stem.with_extension("ask")),
        );
        let listener = UnixListener::bind(&ask.0).map_err(|error| local_fault(&ask.0, &error))?;
        // A file, as the master would hold a pipe open. It has no name, so nothing is left behind.
        let file = File::create_new(&log.0).map_err(|error| local_fault(&log.0, &error))?;
        let transcript = File::open(&log.0).map_err(|error| local_fault(&log.0, &error))?;
        drop(log);
        let spawned = self
            .command(&ask.0)
            .and_then(|mut command| command.stderr(file).spawn());
        let mut ssh = spawned.map_err(|error| local_fault(Path::new("ssh"), &error))?;
        // In this order, so that the record outlasts the group.
        let _leader = askpass::record_group(&ask.0, ssh.id());
        let mut group = Group(ssh.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)));
        let mut turn = Some(turn);
        let status = loop {
            tokio::select! {
                status = ssh.wait() => break status,
                () = tokio::time::sleep(PATIENCE) => return Err(failure("the login timed out", self.destination, turn.is_none())),
                Ok((mut stream, _)) = listener.accept() => {
                    turn = None;
                    self.locks.iter().for_each(|lock| lock.note_question());
                    if askpass::serve(&mut stream, self.destination, self.prompter).await.is_none() {
                        let why = if self.prompter.is_some() { "the login was declined" } else { NEEDS_ANSWER };
                        return Err(ConnectError::Refused(why.to_owned()));
                    }
                }
            }
        };
        if status.is_ok_and(|status| status.success()) {
            group.0 = None;
            return Ok(turn.is_none());
        }
        let mut said = Vec::new();
        _ = std::io::Read::read_to_end(&mut std::io::Read::take(transcript, 1 << 20), &mut said);
        Err(failure(
            &String::from_utf8_lossy(&said),
            self.destination,
            turn.is_none(),
        ))
    }

    fn command(&self, ask: &Path) -> std::io::Result<tokio::process::Command> {
        let mut command = ssh_config::ssh(self.config);
        command
            .args(["-M", "-N", "-f", "-S"])
            .arg(self.socket)
            .args(OPTIONS.iter().flat_map(|option| ["-o", option]));
        if self.prompter.is_none() {
            command.args(["-o", "BatchMode=yes"]);
        }
        if let Some(gateway) = self.gateway {
            // The inner ProxyCommand keeps ssh from logging in afresh should the gateway's master be gone.
            let socket = quote(&gateway.to_string_lossy().replace('%', "%%"));
            command
                .arg("-o")
                .arg(format!("ProxyCommand=ssh -F /dev/null -S {socket} -o ProxyCommand=false -W '[%h]:%p' gateway"));
        }
        command.args(["--", self.destination]).stdout(Stdio::null());
        command
            .env("SSH_ASKPASS", std::env::current_exe()?)
            .env("SSH_ASKPASS_REQUIRE", "force")
            .env(askpass::SOCKET_VARIABLE, ask);
        // Before 8.4, ssh uses askpass only when it has a display and no terminal.
        if std::env::var_os("DISPLAY").is_none_or(|display| display.is_empty()) {
            command.env("DISPLAY", "none");
        }
        super::detach(&mut command);
        Ok(command)
    }
}

pub const NEEDS_ANSWER: &str = "the login needs a password, a code or a yes to a new host key, which must be typed on a terminal";

/// Only what is surely the network's fault may be tried again: sites ban on failed logins.
fn failure(said: &str, destination: &str, asked: bool) -> ConnectError {
    const NETWORK: [&str; 9] = [
        "Connection refused",
        "timed out",
        "No route to host",
        "Network is unreachable",
        "Host is down",
        "exchange_identification",
        "Connection reset",
        "Could not resolve hostname",
        "stdio forwarding",
    ];
    let words = last_words(said);
    if said.contains("REMOTE HOST IDENTIFICATION HAS CHANGED") {
        return ConnectError::Refused(format!(
            "WARNING: the host key of {destination} has changed, and someone may be listening in. Ask the site whether the new key is theirs; `ssh {destination}` shows it"
        ));
    }
    let denied = [
        "Permission denied",
        "Host key verification failed",
        "Too many authentication",
    ]
    .iter()
    .any(|sign| said.contains(sign));
    let lower = said.to_lowercase();
    if !asked
        && !denied
        && NETWORK
            .iter()
            .any(|sign| lower.contains(&sign.to_lowercase()))
    {
        return ConnectError::Unreachable(words);
    }
    let hint = if !asked && said.contains("keyboard-interactive") {
        NEEDS_ANSWER.to_owned()
    } else if asked && denied {
        "your answer was refused, and is not tried again".to_owned()
    } else {
        format!("check that `ssh {destination}` works")
    };
    ConnectError::Refused(format!("{}; {hint}", words.trim_end_matches('.')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_network_faults_before_any_question_are_retried() {
        let retried =
            |said, asked| matches!(failure(said, "h", asked), ConnectError::Unreachable(_));
        assert!(retried(
            "ssh: connect to host h port 22: Connection refused",
            false
        ));
        assert!(retried(
            "kex_exchange_identification: read: Connection reset by peer",
            false
        ));
        assert!(!retried("Connection reset by peer", true));
        assert!(!retried(
            "me@gw: Permission denied (publickey).\nkex_exchange_identification: Connection closed",
            false
        ));
        assert!(!retried("something never seen before", false));
    }
}
