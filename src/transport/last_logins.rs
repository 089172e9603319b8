//! Remembers how each login last went, so that none is tried again in vain or unasked.

use super::ConnectError;
use foldhash::HashMap;
use std::{
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Instant,
};

/// When the user asked for this connection, if they did. Only then may ssh prompt.
pub type AskedAt = Option<Instant>;

/// How the last login on each socket went, unless it succeeded without the user.
#[derive(Default)]
pub struct LastLogins(Mutex<HashMap<PathBuf, LastLogin>>);

enum LastLogin {
    NeededAnswers,
    Failed { at: Instant, error: ConnectError },
}

impl LastLogins {
    /// Fails if the last login on `socket` shows that another would be wasted. `began` is when the
    /// caller started to wait for its turn.
    pub fn check(
        &self,
        socket: &Path,
        asked_at: AskedAt,
        began: Instant,
    ) -> Result<(), ConnectError> {
        match self.lock().get(socket) {
            Some(LastLogin::Failed { at, error }) => {
                let is_refusal = !matches!(error, ConnectError::Unreachable(_));
                let refusal_stands = is_refusal && asked_at.is_none_or(|asked_at| asked_at < *at);
                let failed_meanwhile = began < *at;

                // Hosts behind one gateway share its failure, or each would cost another attempt.
                if refusal_stands || failed_meanwhile {
                    Err(error.clone())
                } else {
                    Ok(())
                }
            }
            Some(LastLogin::NeededAnswers) if asked_at.is_none() => Err(ConnectError::Refused(
                "the connection was lost, and a new login needs your answer".to_owned(),
            )),
            _ => Ok(()),
        }
    }

    /// `result` says whether a login that succeeded needed the user.
    pub fn record(&self, socket: &Path, result: &Result<bool, ConnectError>) {
        let last_login = match result {
            Ok(false) => {
                self.lock().remove(socket);
                return;
            }
            Ok(true) => LastLogin::NeededAnswers,
            Err(error) => LastLogin::Failed {
                at: Instant::now(),
                error: error.clone(),
            },
        };

        self.lock().insert(socket.to_owned(), last_login);
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<PathBuf, LastLogin>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
