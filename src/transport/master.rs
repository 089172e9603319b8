//! Starts an SSH ControlMaster, without ever wasting a login attempt.

use super::{
    ConnectError, Prompter, askpass,
    login_failure::{NEEDS_ANSWER, diagnose},
    login_lock::{LOGIN_TIMEOUT, LoginLock},
    quote, random_token,
    sockets::{Temporary, local_fault},
    ssh_config,
};
use rustix::process::{Pid, Signal};
use std::{
    fs::{self, File},
    path::Path,
    process::Stdio,
    time::Duration,
};
use tokio::net::UnixListener;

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
pub async fn is_alive(socket: &Path) -> bool {
    let session = openssh::Session::resume_mux(socket.into(), None);
    matches!(
        tokio::time::timeout(Duration::from_secs(2), session.check()).await,
        Ok(Ok(()))
    )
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
            Temporary::new(stem.with_extension("log")),
            Temporary::new(stem.with_extension("ask")),
        );
        let listener =
            UnixListener::bind(ask.path()).map_err(|error| local_fault(ask.path(), &error))?;
        // A file, as the master would hold a pipe open. It has no name, so nothing is left behind.
        let file = File::create_new(log.path()).map_err(|error| local_fault(log.path(), &error))?;
        let transcript = File::open(log.path()).map_err(|error| local_fault(log.path(), &error))?;
        drop(log);
        let spawned = self
            .command(ask.path())
            .and_then(|mut command| command.stderr(file).spawn());
        let mut ssh = spawned.map_err(|error| local_fault(Path::new("ssh"), &error))?;
        // In this order, so that the record outlasts the group.
        let _leader = askpass::record_group(ask.path(), ssh.id());
        let mut group = Group(ssh.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)));
        let mut turn = Some(turn);
        let status = loop {
            tokio::select! {
                status = ssh.wait() => break status,
                () = tokio::time::sleep(LOGIN_TIMEOUT) => return Err(diagnose("the login timed out", self.destination, turn.is_none())),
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
        Err(diagnose(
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
