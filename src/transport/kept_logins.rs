//! How long a login outlives hpctop, and the logins that this hpctop has made.

use super::master;
use foldhash::HashMap;
use futures_util::future::join_all;
use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

/// A master must last from one channel to the next, and to ssh a time of 0 means for ever.
pub const SHORTEST_KEEP: Duration = Duration::from_secs(5);

/// How long the login to each destination is kept after its last channel.
#[derive(Default)]
pub struct KeepTimes(HashMap<String, Duration>);

impl KeepTimes {
    /// Of the hosts that share a destination, the one that wants it longest decides.
    pub fn extend(&mut self, destination: &str, keep: Duration) {
        let longest = keep.max(self.of(destination));
        self.0.insert(destination.to_owned(), longest);
    }

    pub fn of(&self, destination: &str) -> Duration {
        self.0.get(destination).copied().unwrap_or(SHORTEST_KEEP)
    }
}

/// The logins that a connector has made, by their sockets. All clones see the same.
#[derive(Clone, Default)]
pub struct MadeLogins(Arc<Mutex<HashMap<PathBuf, MadeLogin>>>);

struct MadeLogin {
    destination: String,
    /// Whether it, or the login at one of its gateways, did.
    needed_user: bool,
}

impl MadeLogins {
    pub(super) fn record(
        &self,
        socket: &Path,
        destination: &str,
        gateway: Option<&Path>,
        needed_user: bool,
    ) {
        let mut logins = self.lock();
        let at_gateway = gateway.and_then(|gateway| logins.get(gateway));

        let login = MadeLogin {
            destination: destination.to_owned(),
            needed_user: needed_user || at_gateway.is_some_and(|login| login.needed_user),
        };
        logins.insert(socket.to_owned(), login);
    }

    /// Whether the login to one of `destinations` took a password, a code, a phone or a touch.
    pub fn needed_user(&self, destinations: &[String]) -> bool {
        self.lock()
            .values()
            .any(|login| login.needed_user && destinations.contains(&login.destination))
    }

    /// Lets each login that did not need the user end with its last channel.
    pub async fn release_effortless(&self) {
        let sockets: Vec<_> = self
            .lock()
            .iter()
            .filter(|(_, login)| !login.needed_user)
            .map(|(socket, _)| socket.clone())
            .collect();

        join_all(sockets.iter().map(|socket| master::release(socket))).await;
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<PathBuf, MadeLogin>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_time_wins_and_none_is_zero() {
        let hour = Duration::from_secs(3600);
        let mut times = KeepTimes::default();
        times.extend("shared", hour);
        times.extend("shared", SHORTEST_KEEP);
        times.extend("brief", Duration::ZERO);

        assert_eq!(times.of("shared"), hour);
        assert_eq!(times.of("brief"), SHORTEST_KEEP);
    }

    #[test]
    fn a_host_behind_a_gateway_that_took_a_code_needed_the_user() {
        let logins = MadeLogins::default();
        logins.record(Path::new("/g"), "gate", None, true);
        logins.record(Path::new("/b"), "behind", Some(Path::new("/g")), false);
        logins.record(Path::new("/o"), "open", None, false);

        assert!(logins.needed_user(&["behind".to_owned()]));
        assert!(!logins.needed_user(&["open".to_owned()]));
    }
}
