//! Finds or starts a master for a host, and opens the shell through it.

use super::{
    ConnectError, Login, Prompter, Route, Shell,
    channel::Channel,
    hop::Hop,
    last_logins::{AskedAt, LastLogins},
    login_lock::LoginLock,
    master::{self, Attempt},
    random_token, sockets,
    spawn::{self, NoSession},
    ssh_config::{self, Proxy, Resolved},
    start::Start,
};
use foldhash::HashMap;
use futures_util::future::BoxFuture;
use sha2::{Digest, Sha256};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};
use tokio::sync::{Mutex as AsyncMutex, Semaphore};

/// sshd's default `MaxStartups` starts to drop logins at ten.
const LOGINS_IN_FLIGHT: usize = 8;
const MAX_GATEWAYS: usize = 8;

/// How many bytes of a login's hash go into the name of its socket.
const NAME_BYTES: usize = 10;

/// One connector serves all hosts, as they share gateways and the limit on logins.
pub struct Connector {
    config: Option<PathBuf>,
    prompter: Option<Prompter>,
    login_permits: Semaphore,
    /// A queue for each socket. Hosts of this process wait in it for another's login, for as long
    /// as its questions take.
    queues: AsyncMutex<HashMap<PathBuf, Arc<AsyncMutex<()>>>>,
    last_logins: LastLogins,
}

impl Connector {
    pub fn new(config: Option<PathBuf>, prompter: Option<Prompter>) -> Self {
        Self {
            config,
            prompter,
            login_permits: Semaphore::new(LOGINS_IN_FLIGHT),
            queues: AsyncMutex::default(),
            last_logins: LastLogins::default(),
        }
    }

    /// Opens a shell on the first of `destinations` that can be reached. A refusal ends the search,
    /// as the next login node would count the same failed attempt.
    pub async fn open(
        &self,
        destinations: &[String],
        setup: Option<&str>,
        asked_at: AskedAt,
    ) -> Result<Login, ConnectError> {
        let mut failure = ConnectError::Refused("no destination is configured".to_owned());

        for destination in destinations {
            match self.open_one(destination, setup, asked_at).await {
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
        asked_at: AskedAt,
    ) -> Result<Login, ConnectError> {
        // On this machine hpctop has the user's environment already. Only a setup needs a login
        // shell, where `module` is defined.
        let start = match (destination, setup) {
            ("local", None) => Start::Plain,
            _ => Start::Login,
        };
        let (channel, route) = match destination {
            "local" => (spawn::on_this_machine(start)?, Route::Local),
            _ => self.remote_channel(destination, asked_at).await?,
        };

        let end_marker = format!("END{}", random_token());
        let channel = prepare(channel, &route, start, setup, &end_marker).await?;

        Ok(Login {
            shell: Shell::over(channel, &end_marker),
            route,
            destination: destination.to_owned(),
        })
    }

    /// A channel through the user's own master if it has room, or else through one of hpctop's.
    async fn remote_channel(
        &self,
        destination: &str,
        asked_at: AskedAt,
    ) -> Result<(Channel, Route), ConnectError> {
        let hop = Hop::to(destination);
        let resolved = ssh_config::resolve(self.config.as_deref(), &hop).await?;

        if let Some(socket) = users_master(&resolved).await
            && let Ok(channel) = spawn::through_master(socket, Start::Login).await
        {
            return Ok((channel, Route::Borrowed(socket.to_owned())));
        }

        // Under `MaxSessions 1` a shared master has no room, and a second login is the only way.
        for name in [shared_name(&resolved), random_token()] {
            let socket = sockets::directory()?.join(name);
            self.ensure_master(&hop, &resolved, &socket, asked_at, &[])
                .await?;

            match spawn::through_master(&socket, Start::Login).await {
                Ok(channel) => return Ok((channel, Route::Own(socket))),
                Err(NoSession::Full) => {}
                Err(NoSession::Dead) => break,
            }
        }

        Err(ConnectError::Unreachable(
            "the SSH connection opens no session".to_owned(),
        ))
    }

    /// Logs in, unless a master is alive at `socket`. `waiting` has the locks of the logins that
    /// need this one as their gateway.
    ///
    /// The future is boxed because it recurses: a gateway may be behind another.
    fn ensure_master<'a>(
        &'a self,
        hop: &'a Hop,
        resolved: &'a Resolved,
        socket: &'a Path,
        asked_at: AskedAt,
        waiting: &'a [&'a LoginLock],
    ) -> BoxFuture<'a, Result<(), ConnectError>> {
        Box::pin(async move {
            let began = Instant::now();
            check_for_circle(socket, waiting)?;

            // The queue keeps out the other hosts of this process, and the lock other processes.
            let queue = self.queue_for(socket).await;
            let _head_of_queue = queue.lock().await;
            let lock = LoginLock::take(socket).await?;
            let locks = [waiting, &[&lock]].concat();

            if master::is_alive(socket).await {
                return Ok(());
            }
            self.last_logins.check(socket, asked_at, began)?;

            let gateway = match &resolved.proxy {
                Proxy::Gateway(hop) => {
                    Some(self.gateway_master(hop, socket, asked_at, &locks).await?)
                }
                Proxy::None | Proxy::Command => None,
            };
            let attempt = Attempt {
                config: self.config.as_deref(),
                hop,
                socket,
                locks: &locks,
                gateway: gateway.as_deref(),
                prompter: self.prompter_for(asked_at),
            };
            self.log_in(attempt).await
        })
    }

    async fn queue_for(&self, socket: &Path) -> Arc<AsyncMutex<()>> {
        let mut queues = self.queues.lock().await;
        queues.entry(socket.to_owned()).or_default().clone()
    }

    fn prompter_for(&self, asked_at: AskedAt) -> Option<&Prompter> {
        match asked_at {
            Some(_) => self.prompter.as_ref(),
            None => None,
        }
    }

    /// Makes the attempt once few enough are in flight, and remembers how it went.
    async fn log_in(&self, attempt: Attempt<'_>) -> Result<(), ConnectError> {
        let permit = self.login_permits.acquire().await;
        let result = attempt.run(permit).await;
        tracing::debug!(hop.destination = attempt.hop.destination, ?result, "login");

        self.last_logins.record(attempt.socket, &result);
        result.map(drop)
    }

    /// The socket of a master at the gateway `hop`. One login there carries every host behind it.
    async fn gateway_master(
        &self,
        hop: &Hop,
        host_socket: &Path,
        asked_at: AskedAt,
        waiting: &[&LoginLock],
    ) -> Result<PathBuf, ConnectError> {
        let resolved = ssh_config::resolve(self.config.as_deref(), hop).await?;
        if let Some(socket) = users_master(&resolved).await {
            return Ok(socket.to_owned());
        }

        let socket = host_socket.with_file_name(shared_name(&resolved));
        self.ensure_master(hop, &resolved, &socket, asked_at, waiting)
            .await
            .map_err(|error| at_gateway(error, hop))?;

        Ok(socket)
    }
}

/// Makes a shell of `channel`. If the user's profiles end it, a second channel reads them under guard.
async fn prepare(
    mut channel: Channel,
    route: &Route,
    start: Start,
    setup: Option<&str>,
    end_marker: &str,
) -> Result<Channel, ConnectError> {
    let first_error = match channel.prepare(start, setup, end_marker).await {
        Ok(()) => return Ok(channel),
        Err(failure) if failure.ended_in_profiles => failure.error,
        Err(failure) => return Err(failure.error),
    };

    // A host may allow only one channel, so the first is closed before the second opens.
    drop(channel);
    let Some(mut channel) = spawn::by_route(route, Start::GuardedLogin).await else {
        return Err(first_error);
    };

    match channel
        .prepare(Start::GuardedLogin, setup, end_marker)
        .await
    {
        Ok(()) => Ok(channel),
        Err(failure) if failure.ended_in_profiles => Err(first_error),
        Err(failure) => Err(failure.error),
    }
}

/// A gateway that jumps through itself would wait for its own lock.
fn check_for_circle(socket: &Path, waiting: &[&LoginLock]) -> Result<(), ConnectError> {
    let is_circle = waiting.len() > MAX_GATEWAYS || waiting.iter().any(|lock| lock.is_for(socket));
    if is_circle {
        return Err(ConnectError::Refused(
            "ProxyJump goes round in a circle. Exclude the gateway from its own rule".to_owned(),
        ));
    }

    Ok(())
}

/// The same kind of error, with the gateway's name before its words.
fn at_gateway(error: ConnectError, gateway: &Hop) -> ConnectError {
    let named = |why| format!("gateway {}: {why}", gateway.destination);

    match error {
        ConnectError::Refused(why) => ConnectError::Refused(named(why)),
        ConnectError::Unreachable(why) => ConnectError::Unreachable(named(why)),
    }
}

/// The name of a login's socket. It is the same in every hpctop, whichever Rust built it, so that
/// they find each other's masters.
fn shared_name(resolved: &Resolved) -> String {
    let hash = Sha256::digest(&resolved.identity);

    hash[..NAME_BYTES]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// The socket of the user's own master, if one is alive.
async fn users_master(resolved: &Resolved) -> Option<&Path> {
    let socket = resolved.control_path.as_deref()?;
    let is_alive = master::is_alive(socket).await;

    is_alive.then_some(socket)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_socket_is_named_by_a_hash_that_no_release_of_rust_changes() {
        let resolved = Resolved {
            identity: "abc".to_owned(),
            ..Resolved::default()
        };

        // This is the start of the SHA-256 of "abc", as FIPS 180 gives it.
        assert_eq!(shared_name(&resolved), "ba7816bf8f01cfea4141");
    }
}
