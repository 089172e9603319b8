//! Finds or starts a master for a host, and opens the shell through it.

use super::{
    ConnectError, Prompter, Shell,
    channel::{Channel, START, START_PLAIN, octal},
    login_lock::LoginLock,
    master::{self, Attempt},
    random_token, sockets,
    ssh_config::{self, Hop, Resolved},
};
use foldhash::HashMap;
use futures_util::future::BoxFuture;
use sha2::{Digest, Sha256};
use std::{
    path::{Path, PathBuf},
    process::Stdio,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};
use tokio::sync::Semaphore;

/// sshd's default `MaxStartups` starts to drop logins at ten.
const LOGINS_IN_FLIGHT: usize = 8;
const MAX_GATEWAYS: usize = 8;

/// How a shell was reached.
#[derive(Debug, Clone, PartialEq)]
pub enum Route {
    Local,
    /// Through a master of hpctop's.
    Own(PathBuf),
    /// Through the user's own ControlMaster, which our channel keeps alive.
    Borrowed(PathBuf),
}

impl Route {
    /// An interactive shell in `directory`, with no new login.
    pub fn shell_in(&self, directory: &str) -> tokio::process::Command {
        // In octal, which the user's login shell passes on unchanged whichever it is.
        let script = format!(
            r#"cd "$(printf "{}")" && exec "${{SHELL:-sh}}" -l"#,
            octal(directory)
        );
        let mut command = tokio::process::Command::new(if *self == Self::Local {
            "/bin/sh"
        } else {
            "ssh"
        });
        match self {
            Self::Local => command.args(["-c", &script]),
            Self::Own(socket) | Self::Borrowed(socket) => command
                .args([
                    "-F",
                    "/dev/null",
                    "-o",
                    "ProxyCommand=false",
                    "-q",
                    "-t",
                    "-S",
                ])
                .arg(socket)
                .args(["host", &format!("exec sh -c '{script}'")]),
        };
        command
    }
}

#[derive(Clone)]
pub struct Login {
    pub shell: Shell,
    pub route: Route,
    /// The entry of the host's `ssh` list that answered.
    pub destination: String,
}

/// Shared by all hosts, as they share gateways and the limit on logins.
pub struct Connector {
    config: Option<PathBuf>,
    prompter: Option<Prompter>,
    turns: Semaphore,
    /// By socket: hosts of this process wait here for a login, for as long as its questions take.
    queues: tokio::sync::Mutex<HashMap<PathBuf, Arc<tokio::sync::Mutex<()>>>>,
    /// By socket: what the last login taught us.
    last_logins: Mutex<HashMap<PathBuf, LastLogin>>,
}

enum LastLogin {
    NeedsAnswers,
    Failed(Instant, ConnectError),
}

/// When the user last asked for a connection, if they did for this one. Only then may ssh prompt.
type Asked = Option<Instant>;

impl Connector {
    pub fn new(config: Option<PathBuf>, prompter: Option<Prompter>) -> Self {
        Self {
            config,
            prompter,
            turns: Semaphore::new(LOGINS_IN_FLIGHT),
            queues: Default::default(),
            last_logins: Mutex::default(),
        }
    }

    /// Opens a shell on the first of `destinations` that can be reached. A refusal ends the search:
    /// the next login node would count the same failed attempt.
    pub async fn open(
        &self,
        destinations: &[String],
        setup: Option<&str>,
        asked: Asked,
    ) -> Result<Login, ConnectError> {
        let mut failure = ConnectError::Refused("no destination is configured".to_owned());
        for destination in destinations {
            match self.open_one(destination, setup, asked).await {
                Err(error @ ConnectError::Unreachable(_)) => failure = error,
                result => return result,
            }
        }
        Err(failure)
    }

    async fn open_one(
        &self,
        destination: &str,
        setup: Option<&str>,
        asked: Asked,
    ) -> Result<Login, ConnectError> {
        let (mut channel, route) = match destination {
            "local" => (local_channel(setup.is_some())?, Route::Local),
            _ => self.remote_channel(destination, asked).await?,
        };
        let marker = format!("END{}", random_token());
        channel.prepare(setup, &marker).await?;
        Ok(Login {
            shell: Shell::over(channel, &marker),
            route,
            destination: destination.to_owned(),
        })
    }

    async fn remote_channel(
        &self,
        destination: &str,
        asked: Asked,
    ) -> Result<(Channel, Route), ConnectError> {
        let hop = Hop {
            destination: destination.to_owned(),
            through: None,
        };
        let resolved = ssh_config::resolve(self.config.as_deref(), &hop).await?;
        if let Some(theirs) = users_master(&resolved).await
            && let Ok(channel) = session(theirs).await
        {
            return Ok((channel, Route::Borrowed(theirs.to_owned())));
        }
        // Under `MaxSessions 1` a shared master has no room, and a second login is the only way.
        for name in [shared_name(&resolved), random_token()] {
            let socket = sockets::socket_directory()?.join(name);
            self.ensure_master(&hop, &resolved, &socket, asked, &[])
                .await?;
            match session(&socket).await {
                Ok(channel) => return Ok((channel, Route::Own(socket))),
                Err(NoSession::Full) => {}
                Err(NoSession::Dead) => break,
            }
        }
        Err(ConnectError::Unreachable(
            "the SSH connection opens no session".to_owned(),
        ))
    }

    /// `waiting` has the locks of the logins that need this one as their gateway.
    fn ensure_master<'a>(
        &'a self,
        hop: &'a Hop,
        resolved: &'a Resolved,
        socket: &'a Path,
        asked: Asked,
        waiting: &'a [&'a LoginLock],
    ) -> BoxFuture<'a, Result<(), ConnectError>> {
        Box::pin(async move {
            let began = Instant::now();
            // A gateway that jumps through itself would wait for its own lock.
            if waiting.len() > MAX_GATEWAYS || waiting.iter().any(|lock| lock.is_for(socket)) {
                return Err(ConnectError::Refused(
                    "ProxyJump goes round in a circle. Exclude the gateway from its own rule"
                        .to_owned(),
                ));
            }
            let queue = self
                .queues
                .lock()
                .await
                .entry(socket.to_owned())
                .or_default()
                .clone();
            let _place = queue.lock().await;
            let lock = LoginLock::take(socket).await?;
            let locks = [waiting, &[&lock]].concat();
            if master::is_alive(socket).await {
                return Ok(());
            }
            match self.last_logins().get(socket) {
                // Hosts behind one gateway share its failure: each must not cost another attempt.
                Some(LastLogin::Failed(at, error @ ConnectError::Refused(_)))
                    if asked.is_none_or(|asked| asked < *at) =>
                {
                    return Err(error.clone());
                }
                Some(LastLogin::Failed(at, error)) if began < *at => return Err(error.clone()),
                Some(LastLogin::NeedsAnswers) if asked.is_none() => {
                    return Err(ConnectError::Refused(
                        "the connection was lost, and a new login needs your answer".to_owned(),
                    ));
                }
                _ => {}
            }
            let gateway = match resolved.gateway() {
                Some(gateway) => Some(self.gateway_master(&gateway, socket, asked, &locks).await?),
                None => None,
            };
            let attempt = Attempt {
                config: self.config.as_deref(),
                destination: &hop.destination,
                socket,
                locks: &locks,
                gateway: gateway.as_deref(),
                prompter: self.prompter.as_ref().filter(|_| asked.is_some()),
            };
            let result = attempt.run(self.turns.acquire().await).await;
            tracing::debug!(hop.destination, ?result, "login");
            match &result {
                Ok(true) => self
                    .last_logins()
                    .insert(socket.to_owned(), LastLogin::NeedsAnswers),
                Ok(false) => self.last_logins().remove(socket),
                Err(error) => self.last_logins().insert(
                    socket.to_owned(),
                    LastLogin::Failed(Instant::now(), error.clone()),
                ),
            };
            result.map(drop)
        })
    }

    /// One login at the gateway carries every host behind it.
    async fn gateway_master(
        &self,
        hop: &Hop,
        inner: &Path,
        asked: Asked,
        waiting: &[&LoginLock],
    ) -> Result<PathBuf, ConnectError> {
        let resolved = ssh_config::resolve(self.config.as_deref(), hop).await?;
        if let Some(theirs) = users_master(&resolved).await {
            return Ok(theirs.to_owned());
        }
        let socket = inner.with_file_name(shared_name(&resolved));
        let named = |why| format!("gateway {}: {why}", hop.destination);
        match self
            .ensure_master(hop, &resolved, &socket, asked, waiting)
            .await
        {
            Ok(()) => Ok(socket),
            Err(ConnectError::Refused(why)) => Err(ConnectError::Refused(named(why))),
            Err(ConnectError::Unreachable(why)) => Err(ConnectError::Unreachable(named(why))),
        }
    }

    fn last_logins(&self) -> MutexGuard<'_, HashMap<PathBuf, LastLogin>> {
        self.last_logins
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

/// The same in every hpctop, whichever Rust built it, so that they find each other's masters.
fn shared_name(resolved: &Resolved) -> String {
    Sha256::digest(&resolved.identity)[..10]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

async fn users_master(resolved: &Resolved) -> Option<&Path> {
    let path = resolved.control_path.as_deref()?;
    master::is_alive(path).await.then_some(path)
}

enum NoSession {
    Full,
    Dead,
}

/// A resumed session is only ever dropped. Closing it would destroy the master under other users.
async fn session(socket: &Path) -> Result<Channel, NoSession> {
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
fn local_channel(login: bool) -> Result<Channel, ConnectError> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_socket_is_named_by_a_hash_that_no_release_of_rust_changes() {
        // The start of the SHA-256 of "abc", as FIPS 180 gives it.
        assert_eq!(
            shared_name(&Resolved {
                identity: "abc".to_owned(),
                ..Resolved::default()
            }),
            "ba7816bf8f01cfea4141"
        );
    }
}
