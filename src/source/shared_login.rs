//! One login and one shell for a host and all its `HOST/CLUSTER`s. A shell for each would need a
//! second login, and a second code, where a site allows one session.

use crate::{
    config::Host,
    transport::{ConnectError, Login, WeakLogin},
};
use foldhash::HashMap;
use std::{sync::Arc, time::Instant};
use tokio::sync::{Mutex, OwnedMutexGuard};

/// A login, with the `setup` that its shell has run.
#[derive(Clone)]
pub(super) struct PreparedLogin {
    pub login: Login,
    pub setup: Option<String>,
}

#[derive(Default)]
pub struct SharedLogins(Mutex<HashMap<Key, Arc<Mutex<LastAttempt>>>>);

/// A cluster with a `setup` of its own needs a shell of its own.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    login_name: String,
    setup: Option<String>,
}

#[derive(Default)]
enum LastAttempt {
    #[default]
    None,
    /// The login is weak, so that it still ends with the last host that uses it.
    Opened(WeakLogin, Option<String>),
    Failed(Instant, ConnectError),
}

/// While one host has this, the others of its login wait.
pub(super) struct Turn {
    last: OwnedMutexGuard<LastAttempt>,
    waiting_since: Instant,
}

impl SharedLogins {
    pub(super) async fn turn(&self, host: &Host) -> Turn {
        let waiting_since = Instant::now();
        let key = Key {
            login_name: host.login_name().to_lowercase(),
            setup: host.setup.clone(),
        };

        let queue = self.0.lock().await.entry(key).or_default().clone();
        Turn {
            last: queue.lock_owned().await,
            waiting_since,
        }
    }
}

impl Turn {
    /// The login that another host has open. It is an error if an attempt failed while this host
    /// waited, as each cluster would otherwise cost one more.
    pub fn open_login(&self) -> Result<Option<PreparedLogin>, ConnectError> {
        match &*self.last {
            LastAttempt::Opened(login, setup) => Ok(login.upgrade().map(|login| PreparedLogin {
                login,
                setup: setup.clone(),
            })),
            LastAttempt::Failed(at, error) if *at > self.waiting_since => Err(error.clone()),
            LastAttempt::Failed(..) | LastAttempt::None => Ok(None),
        }
    }

    /// Lets the next host go on from this attempt.
    pub fn end(mut self, attempt: Result<&PreparedLogin, &ConnectError>) {
        *self.last = match attempt {
            Ok(prepared) => LastAttempt::Opened(prepared.login.downgrade(), prepared.setup.clone()),
            Err(error) => LastAttempt::Failed(Instant::now(), error.clone()),
        };
    }
}
