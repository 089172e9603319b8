//! Starts an SSH ControlMaster, without ever wasting a login attempt.

use super::{
    ConnectError, Prompter, askpass, detach,
    hop::Hop,
    login_failure::{NEEDS_ANSWER, diagnose},
    login_lock::{LOGIN_TIMEOUT, LoginLock},
    quote, random_token,
    sockets::{Temporary, local_fault},
    ssh_config,
};
use rustix::process::{Pid, Signal};
use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    time::Duration,
};
use tokio::{
    net::{UnixListener, UnixStream},
    process::Child,
};

/// The master outlives its last channel by five seconds, so it ends by itself however hpctop ends.
/// Host-key options are left to the user.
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

const CHECK_TIMEOUT: Duration = Duration::from_secs(2);

/// How much of ssh's stderr is read after a failure.
const MAX_LOG: u64 = 1 << 20;

/// Whether a master answers on `socket`.
pub async fn is_alive(socket: &Path) -> bool {
    let session = openssh::Session::resume_mux(socket.into(), None);
    let check = tokio::time::timeout(CHECK_TIMEOUT, session.check()).await;

    matches!(check, Ok(Ok(())))
}

/// One login, which leaves a master at `socket` if it succeeds.
pub struct Attempt<'a> {
    pub config: Option<&'a Path>,
    pub hop: &'a Hop,
    pub socket: &'a Path,
    /// The lock of this login, and of each login that waits for it as its gateway.
    pub locks: &'a [&'a LoginLock],
    /// The master of the gateway to go through.
    pub gateway: Option<&'a Path>,
    pub prompter: Option<&'a Prompter>,
}

impl Attempt<'_> {
    /// Logs in once, and says whether the user had to answer anything.
    ///
    /// `permit` is this login's place among those in flight. It is given up at the first question,
    /// so that other logins do not wait for the user.
    pub async fn run(&self, permit: impl Send) -> Result<bool, ConnectError> {
        // On a stale socket ssh would log in, give up multiplexing and linger.
        _ = fs::remove_file(self.socket);

        let stem = self.socket.with_file_name(random_token());
        let askpass_socket = Temporary::new(stem.with_extension(askpass::SOCKET_EXTENSION));
        let listener = UnixListener::bind(askpass_socket.path())
            .map_err(|error| local_fault(askpass_socket.path(), &error))?;

        let log = Log::create(stem.with_extension("log"))?;
        let mut ssh = self
            .spawn(askpass_socket.path(), log.writer)
            .map_err(|error| local_fault(Path::new("ssh"), &error))?;

        // The record is made first, so that it is removed only after the group is killed.
        let _record = askpass::record_group(askpass_socket.path(), ssh.id());
        let mut group = ProcessGroup::led_by(&ssh);

        let mut permit = Some(permit);
        let status = self.wait(&mut ssh, &listener, &mut permit).await?;
        let prompted = permit.is_none();

        if status.is_ok_and(|status| status.success()) {
            group.spare();
            return Ok(prompted);
        }

        Err(diagnose(
            &read_log(log.reader),
            &self.hop.destination,
            prompted,
        ))
    }

    /// Serves ssh's questions until it exits. The first one empties `permit`.
    async fn wait(
        &self,
        ssh: &mut Child,
        listener: &UnixListener,
        permit: &mut Option<impl Send>,
    ) -> Result<io::Result<ExitStatus>, ConnectError> {
        loop {
            tokio::select! {
                status = ssh.wait() => return Ok(status),
                () = tokio::time::sleep(LOGIN_TIMEOUT) => {
                    let prompted = permit.is_none();
                    return Err(diagnose("the login timed out", &self.hop.destination, prompted));
                }
                Ok((mut stream, _)) = listener.accept() => {
                    *permit = None;
                    self.serve_question(&mut stream).await?;
                }
            }
        }
    }

    async fn serve_question(&self, stream: &mut UnixStream) -> Result<(), ConnectError> {
        for lock in self.locks {
            lock.note_question();
        }

        let answered = askpass::serve(stream, &self.hop.destination, self.prompter).await;
        if answered.is_some() {
            return Ok(());
        }

        let why = match self.prompter {
            Some(_) => "the login was declined",
            None => NEEDS_ANSWER,
        };
        Err(ConnectError::Refused(why.to_owned()))
    }

    fn spawn(&self, askpass_socket: &Path, stderr: File) -> io::Result<Child> {
        let mut command = ssh_config::ssh(self.config, self.hop);
        command.args(["-M", "-N", "-f", "-S"]).arg(self.socket);

        for option in OPTIONS {
            command.args(["-o", option]);
        }
        if self.prompter.is_none() {
            command.args(["-o", "BatchMode=yes"]);
        }
        if let Some(gateway) = self.gateway {
            command.arg("-o").arg(proxy_option(gateway));
        }
        command.args(["--", &self.hop.destination]);

        command
            .env("SSH_ASKPASS", std::env::current_exe()?)
            .env("SSH_ASKPASS_REQUIRE", "force")
            .env(askpass::SOCKET_VARIABLE, askpass_socket);

        // Before 8.4, ssh uses askpass only when it has a display and no terminal.
        if std::env::var_os("DISPLAY").is_none_or(|display| display.is_empty()) {
            command.env("DISPLAY", "none");
        }

        command.stdout(Stdio::null()).stderr(stderr);
        detach(&mut command).spawn()
    }
}

/// The option that sends a login through the master at `gateway`.
fn proxy_option(gateway: &Path) -> String {
    let socket = quote(&gateway.to_string_lossy().replace('%', "%%"));

    // The inner ProxyCommand keeps ssh from logging in afresh should the gateway's master be gone.
    format!("ProxyCommand=ssh -F /dev/null -S {socket} -o ProxyCommand=false -W '[%h]:%p' gateway")
}

/// Takes ssh's stderr. It is a file, as the master would hold a pipe open.
struct Log {
    writer: File,
    reader: File,
}

impl Log {
    /// The file loses its name at once, so nothing is left behind.
    fn create(path: PathBuf) -> Result<Self, ConnectError> {
        let name = Temporary::new(path);
        let fault = |error| local_fault(name.path(), &error);

        let writer = File::create_new(name.path()).map_err(fault)?;
        let reader = File::open(name.path()).map_err(fault)?;
        Ok(Self { writer, reader })
    }
}

fn read_log(reader: File) -> String {
    let mut bytes = Vec::new();
    _ = reader.take(MAX_LOG).read_to_end(&mut bytes);

    String::from_utf8_lossy(&bytes).into_owned()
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
