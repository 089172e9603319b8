//! Finds or starts a master for a host, and opens the shell through it.

use super::{
    ConnectError, Login, Prompter, Route, Shell,
    channel::Channel,
    dead_link::OwnLink,
    hop::Hop,
    kept_logins::{KeepTimes, MadeLogins, SHORTEST_KEEP},
    last_logins::{AskedAt, LastLogins},
    login_failure::{Progress, stalled},
    login_lock::{LOGIN_TIMEOUT, LoginLock},
    master::{self, Attempt, Audience},
    random_token,
    sockets::{self, shared_name},
    spawn::{self, NoSession, SESSION_TIMEOUT},
    ssh_config::{self, MAX_GATEWAYS, Proxy, Resolved},
    start::Start,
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

/// A master that is full or dead is replaced once.
const MASTERS_TRIED: usize = 2;

/// One connector serves all hosts, as they share gateways and the limit on logins.
pub struct Connector {
    config: Option<PathBuf>,
    prompter: Option<Prompter>,
    login_permits: Semaphore,
    /// A queue for each socket. Hosts of this process wait in it for another's login, for as long
    /// as its questions take.
    queues: AsyncMutex<HashMap<PathBuf, Arc<AsyncMutex<()>>>>,
    last_logins: LastLogins,
    keep_times: KeepTimes,
    made_logins: MadeLogins,
}

/// A channel on which nothing has been said yet.
struct Opened {
    channel: Channel,
    route: Route,
    /// Set if it goes through a master of hpctop's.
    own_link: Option<OwnLink>,
}

/// How a master came to be there.
#[derive(Clone, Copy, PartialEq)]
enum Master {
    Found,
    Started,
}

impl Connector {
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

    /// Has a new login to any of `destinations` stay open for at least `keep` after its last use.
    pub fn keep_logins(&mut self, destinations: &[String], keep: Duration) {
        for destination in destinations {
            self.keep_times.extend(destination, keep);
        }
    }

    pub fn made_logins(&self) -> MadeLogins {
        self.made_logins.clone()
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
        let Opened {
            channel,
            route,
            own_link,
        } = match destination {
            "local" => Opened {
                channel: spawn::on_this_machine(start)?,
                route: Route::Local,
                own_link: None,
            },
            _ => self.remote_channel(destination, asked_at).await?,
        };

        let end_marker = format!("END{}", random_token());
        let channel = spawn::prepare(channel, &route, start, setup, &end_marker).await?;

        let after_silence = async {
            if let Some(link) = own_link {
                link.end_silent_masters().await;
            }
        };
        Ok(Login {
            shell: Shell::over(channel, &end_marker, after_silence),
            route,
            destination: destination.to_owned(),
        })
    }

    /// A channel through the user's own master if it has room, or else through one of hpctop's.
    async fn remote_channel(
        &self,
        destination: &str,
        asked_at: AskedAt,
    ) -> Result<Opened, ConnectError> {
        let hop = Hop::to(destination);
        let resolved = ssh_config::resolve(self.config.as_deref(), &hop).await?;

        if let Some(socket) = users_master(&resolved).await
            && let Ok(channel) = spawn::through_master(socket, Start::Login, SESSION_TIMEOUT).await
        {
            return Ok(Opened {
                channel,
                route: Route::Borrowed(socket.to_owned()),
                own_link: None,
            });
        }

        let mut socket = sockets::directory()?.join(shared_name(&resolved));
        for _ in 0..MASTERS_TRIED {
            let master = self
                .ensure_master(&hop, &resolved, &socket, asked_at, &[])
                .await?;
            let link = OwnLink {
                socket: socket.clone(),
                proxy: resolved.proxy.clone(),
                config: self.config.clone(),
            };

            // A server sets up a new login before it serves it, and that too may wait for a phone.
            let patience = match master {
                Master::Started => LOGIN_TIMEOUT,
                Master::Found => SESSION_TIMEOUT,
            };
            match (
                spawn::through_master(&socket, Start::Login, patience).await,
                master,
            ) {
                (Ok(channel), _) => {
                    return Ok(Opened {
                        channel,
                        route: Route::Own(socket),
                        own_link: Some(link),
                    });
                }
                // Under `MaxSessions 1` a shared master has no room, and a second login is the
                // only way.
                (Err(NoSession::Full), _) => socket.set_file_name(random_token()),
                (Err(NoSession::Silent), Master::Found) => link.end_silent_masters().await,
                (Err(NoSession::Dead), Master::Found) => {}
                (Err(NoSession::Silent), Master::Started) => {
                    master::end(&socket).await;
                    return Err(stalled(destination, Progress::Authenticating, patience));
                }
                (Err(NoSession::Dead), Master::Started) => break,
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
        ConnectError::Unreachable(why) => ConnectError::Unreachable(named(why)),
    }
}

/// The socket of the user's own master, if one is alive.
async fn users_master(resolved: &Resolved) -> Option<&Path> {
    let socket = resolved.control_path.as_deref()?;
    let is_alive = master::is_alive(socket).await;

    is_alive.then_some(socket)
}
