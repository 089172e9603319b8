//! Starts an SSH ControlMaster, without ever wasting a login attempt.

use super::{
    ConnectError, Prompter, askpass, detach,
    hop::Hop,
    login_lock::LoginLock,
    login_log::LoginLog,
    login_watch::LoginWatch,
    options::Options,
    random_token,
    sockets::{Temporary, local_fault},
    ssh_config::{self, Resolved},
};
use rustix::process::{Pid, Signal};
use std::{
    fs::{self, File},
    io,
    path::Path,
    process::Stdio,
    time::Duration,
};
use tokio::{net::UnixListener, process::Child};

const CHECK_TIMEOUT: Duration = Duration::from_secs(2);
const CHECK_EVERY: Duration = Duration::from_millis(20);

/// Whether a master answers on `socket`.
pub async fn is_alive(socket: &Path) -> bool {
    let session = openssh::Session::resume_mux(socket.into(), None);
    let check = tokio::time::timeout(CHECK_TIMEOUT, session.check()).await;

    matches!(check, Ok(Ok(())))
}

/// Ends the master at `socket`, with all its channels. It must be one of hpctop's.
pub async fn end(socket: &Path) {
    control(socket, "exit").await;

    // It answers first and leaves after, and meanwhile it would be found again.
    let until_gone = async {
        while is_alive(socket).await {
            tokio::time::sleep(CHECK_EVERY).await;
        }
    };
    _ = tokio::time::timeout(CHECK_TIMEOUT, until_gone).await;
}

/// Has the master at `socket` take no more channels, and end with its last one.
pub async fn release(socket: &Path) {
    control(socket, "stop").await;
}

/// Sends a master one of the commands of `ssh -O`.
async fn control(socket: &Path, request: &str) {
    let mut command = tokio::process::Command::new("ssh");
    command.args(["-F", "/dev/null", "-O", request, "-S"]);
    command.arg(socket).arg("host");
    command.stdin(Stdio::null()).kill_on_drop(true);

    _ = tokio::time::timeout(CHECK_TIMEOUT, command.output()).await;
}

/// Whom a login can turn to.
#[derive(Clone, Copy)]
pub enum Audience<'a> {
    /// The user asked for this login, and can answer.
    Present(&'a Prompter),
    /// The user asked for it, but has no terminal.
    WithoutTerminal,
    /// It is a retry, which must not trouble the user.
    Unasked,
}

/// One login, which leaves a master at `socket` if it succeeds.
pub struct Attempt<'a> {
    pub config: Option<&'a Path>,
    pub hop: &'a Hop,
    pub resolved: &'a Resolved,
    pub socket: &'a Path,
    /// The lock of this login, and of each login that waits for it as its gateway.
    pub locks: &'a [&'a LoginLock],
    /// The master of the gateway to go through.
    pub gateway: Option<&'a Path>,
    /// How long the master outlives its last channel.
    pub keep: Duration,
    pub audience: Audience<'a>,
}

impl Attempt<'_> {
    /// Logs in once, and says whether that needed the user. `permit` is this login's place among
    /// those in flight.
    pub async fn run(&self, permit: impl Send) -> Result<bool, ConnectError> {
        // On a stale socket ssh would log in, give up multiplexing and linger.
        _ = fs::remove_file(self.socket);

        let stem = self.socket.with_file_name(random_token());
        let askpass_socket = Temporary::new(stem.with_extension(askpass::SOCKET_EXTENSION));
        let listener = UnixListener::bind(askpass_socket.path())
            .map_err(|error| local_fault(askpass_socket.path(), &error))?;

        let (log, stderr) = LoginLog::create(stem.with_extension("log"))?;
        let mut ssh = self
            .spawn(askpass_socket.path(), stderr)
            .map_err(|error| local_fault(Path::new("ssh"), &error))?;

        // The record is made first, so that it is removed only after the group is killed.
        let _record = askpass::record_group(askpass_socket.path(), ssh.id());
        let mut group = ProcessGroup::led_by(&ssh);

        let watch = LoginWatch::new(self, log, permit);
        let needed_user = watch.run(&mut ssh, &listener).await?;

        group.spare();
        Ok(needed_user)
    }

    fn spawn(&self, askpass_socket: &Path, stderr: File) -> io::Result<Child> {
        let mut command = ssh_config::ssh(self.config, self.hop);
        command.args(["-M", "-N", "-f", "-S"]).arg(self.socket);

        // Without this, ssh throws away what a ProxyCommand prints.
        command.arg("-v");

        let options = Options {
            resolved: self.resolved,
            gateway: self.gateway,
            keep: self.keep,
            can_ask: matches!(self.audience, Audience::Present(_)),
        };
        for option in options.list() {
            command.args(["-o", &option]);
        }
        command.args(["--", &self.hop.destination]);

        command
            .env("SSH_ASKPASS", std::env::current_exe()?)
            .env("SSH_ASKPASS_REQUIRE", "force")
            .env_remove(askpass::HINT_VARIABLE)
            .env(askpass::SOCKET_VARIABLE, askpass_socket);

        // Before 8.4, ssh uses askpass only when it has a display and no terminal.
        if std::env::var_os("DISPLAY").is_none_or(|display| display.is_empty()) {
            command.env("DISPLAY", "none");
        }

        command.stdout(Stdio::null()).stderr(stderr);
        detach(&mut command).spawn()
    }
}

/// When dropped, kills ssh with its jump process and askpass.
struct ProcessGroup {
    leader: Option<Pid>,
}

impl ProcessGroup {
    fn led_by(ssh: &Child) -> Self {
        let pid = ssh.id().and_then(|id| i32::try_from(id).ok());

        Self {
            leader: pid.and_then(Pid::from_raw),
        }
    }

    /// Lets the group live on, once the login has succeeded.
    fn spare(&mut self) {
        self.leader = None;
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(leader) = self.leader {
            _ = rustix::process::kill_process_group(leader, Signal::KILL);
        }
    }
}
