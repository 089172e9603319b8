//! Finds or starts a master for a host, and opens the shell through it.

use super::{
    ConnectError, Prompter, Route, Shell,
    channel::Channel,
    login_lock::LoginLock,
    master::{self, Attempt},
    random_token, sockets,
    spawn::{self, NoSession},
    ssh_config::{self, Hop, Resolved},
};
use foldhash::HashMap;
use futures_util::future::BoxFuture;
use sha2::{Digest, Sha256};
use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};
use tokio::sync::Semaphore;

/// sshd's default `MaxStartups` starts to drop logins at ten.
const LOGINS_IN_FLIGHT: usize = 8;
const MAX_GATEWAYS: usize = 8;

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
            "local" => (spawn::on_this_machine(setup)?, Route::Local),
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
            && let Ok(channel) = spawn::through_master(theirs).await
        {
            return Ok((channel, Route::Borrowed(theirs.to_owned())));
        }
        // Under `MaxSessions 1` a shared master has no room, and a second login is the only way.
        for name in [shared_name(&resolved), random_token()] {
            let socket = sockets::directory()?.join(name);
            self.ensure_master(&hop, &resolved, &socket, asked, &[])
                .await?;
            match spawn::through_master(&socket).await {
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
