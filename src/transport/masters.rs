//! Sees that a host has a master, and each gateway before it, with no more logins than it must.

use super::{
    ConnectError, Prompter,
    hop::Hop,
    kept_logins::{KeepTimes, MadeLogins, SHORTEST_KEEP},
    last_logins::{AskedAt, LastLogins},
    login_lock::LoginLock,
    master::{self, Attempt, Audience},
    sockets::shared_name,
    ssh_config::{self, MAX_GATEWAYS, Proxy, Resolved},
};
use foldhash::HashMap;
use futures_util::future::BoxFuture;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::{Mutex as AsyncMutex, Semaphore};

/// sshd's default `MaxStartups` starts to drop logins at ten.
const LOGINS_IN_FLIGHT: usize = 8;

pub struct Masters {
    config: Option<PathBuf>,
    prompter: Option<Prompter>,
    login_permits: Semaphore,
    /// A queue for each socket. Hosts of this process wait in it for another's login, for as long
    /// as its questions take.
    queues: AsyncMutex<HashMap<PathBuf, Arc<AsyncMutex<()>>>>,
    last_logins: LastLogins,
    pub keep_times: KeepTimes,
    pub made_logins: MadeLogins,
}

/// How a master came to be there.
#[derive(Clone, Copy, PartialEq)]
pub enum Master {
    Found,
    Started,
}

impl Masters {
    pub fn new(config: Option<PathBuf>, prompter: Option<Prompter>) -> Self {
        Self {
            config,
            prompter,
            login_permits: Semaphore::new(LOGINS_IN_FLIGHT),
            queues: AsyncMutex::default(),
            last_logins: LastLogins::default(),
            keep_times: KeepTimes::default(),
            made_logins: MadeLogins::default(),
        }
    }

    /// Logs in, unless a master is alive at `socket`. `waiting` has the locks of the logins that
    /// need this one as their gateway.
    ///
    /// The future is boxed because it recurses: a gateway may be behind another.
    pub fn ensure_master<'a>(
        &'a self,
        hop: &'a Hop,
        resolved: &'a Resolved,
        socket: &'a Path,
        asked_at: AskedAt,
        waiting: &'a [&'a LoginLock],
    ) -> BoxFuture<'a, Result<Master, ConnectError>> {
        Box::pin(async move {
            let began = Instant::now();
            check_for_circle(socket, waiting)?;

            // The queue keeps out the other hosts of this process, and the lock other processes.
            let queue = self.queue_for(socket).await;
            let _head_of_queue = queue.lock().await;
            let lock = LoginLock::take(socket).await?;
            let locks = [waiting, &[&lock]].concat();

            if master::is_alive(socket).await {
                return Ok(Master::Found);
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
                resolved,
                socket,
                locks: &locks,
                gateway: gateway.as_deref(),
                keep: self.keep_time(hop, resolved, socket),
                audience: self.audience(asked_at),
            };
            self.log_in(attempt).await?;
            Ok(Master::Started)
        })
    }

    async fn queue_for(&self, socket: &Path) -> Arc<AsyncMutex<()>> {
        let mut queues = self.queues.lock().await;
        queues.entry(socket.to_owned()).or_default().clone()
    }

    /// No later hpctop would find a master that is not at its shared name, so that is not kept.
    fn keep_time(&self, hop: &Hop, resolved: &Resolved, socket: &Path) -> Duration {
        if socket.ends_with(shared_name(resolved)) {
            self.keep_times.of(&hop.destination)
        } else {
            SHORTEST_KEEP
        }
    }

    fn audience(&self, asked_at: AskedAt) -> Audience<'_> {
        match (asked_at, &self.prompter) {
            (Some(_), Some(prompter)) => Audience::Present(prompter),
            (Some(_), None) => Audience::WithoutTerminal,
            (None, _) => Audience::Unasked,
        }
    }

    /// Makes the attempt once few enough are in flight, and remembers how it went.
    async fn log_in(&self, attempt: Attempt<'_>) -> Result<(), ConnectError> {
        let permit = self.login_permits.acquire().await;
        let result = attempt.run(permit).await;
        tracing::debug!(hop.destination = attempt.hop.destination, ?result, "login");

        self.last_logins.record(attempt.socket, &result);
        let needed_user = result?;

        let destination = &attempt.hop.destination;
        self.made_logins
            .record(attempt.socket, destination, attempt.gateway, needed_user);
        Ok(())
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
        ConnectError::Unexplained(why) => ConnectError::Unexplained(named(why)),
        ConnectError::Unreachable(why) => ConnectError::Unreachable(named(why)),
    }
}

/// The socket of the user's own master, if one is alive.
pub async fn users_master(resolved: &Resolved) -> Option<&Path> {
    let socket = resolved.control_path.as_deref()?;
    let is_alive = master::is_alive(socket).await;

    is_alive.then_some(socket)
}
