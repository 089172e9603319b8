//! Keeps two copies of hpctop from making the same login at once.

use super::{
    ConnectError,
    sockets::{Temporary, local_fault},
};
use std::{
    fs::File,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::Duration,
};
use tokio::time::Instant;

/// How long ssh may go without finishing or asking. It is more than sshd gives a login by
/// default, and more than TCP takes to give up, so that the true reason is heard first.
pub const LOGIN_TIMEOUT: Duration = Duration::from_secs(150);

/// How long to wait while another hpctop asks a question. Nobody may be looking at that one.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

const RETRY_EVERY: Duration = Duration::from_millis(50);

const OTHER_IS_ASKING: &str =
    "another hpctop is asking for a password or a code for this login. Answer it there";
const OTHER_IS_STALLED: &str = "another hpctop has not finished this login. Resume it or end it";

/// Held while logging in, so that another hpctop waits and then shares the master.
pub struct LoginLock {
    /// This comes first, so that the file is removed before it is unlocked.
    name: Temporary,
    /// It is empty until the login has put a question to the user.
    file: File,
}

impl LoginLock {
    /// Waits until no other hpctop is starting the master at `socket`.
    pub async fn take(socket: &Path) -> Result<Self, ConnectError> {
        let path = lock_path(socket);
        let began = Instant::now();

        loop {
            let file = open_or_create(&path)?;

            // A holder removes the file as it leaves, so a lock counts only if the file that was
            // opened still has its name.
            let is_locked = file.try_lock().is_ok();
            if is_locked && has_a_name(&file) {
                _ = file.set_len(0);
                return Ok(Self {
                    name: Temporary::new(path),
                    file,
                });
            }

            let other_is_asking = file.metadata().is_ok_and(|metadata| metadata.len() > 0);
            if other_is_asking && began.elapsed() > ANSWER_TIMEOUT {
                return Err(ConnectError::Unreachable(OTHER_IS_ASKING.to_owned()));
            }
            if began.elapsed() > LOGIN_TIMEOUT + ANSWER_TIMEOUT {
                return Err(ConnectError::Unreachable(OTHER_IS_STALLED.to_owned()));
            }

            tokio::time::sleep(RETRY_EVERY).await;
        }
    }

    pub fn is_for(&self, socket: &Path) -> bool {
        self.name.path() == lock_path(socket)
    }

    /// Tells those who wait for the lock that this login waits for the user.
    pub fn note_question(&self) {
        _ = self.file.set_len(1);
    }
}

fn lock_path(socket: &Path) -> PathBuf {
    socket.with_extension("lock")
}

fn open_or_create(path: &Path) -> Result<File, ConnectError> {
    File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)
        .map_err(|error| local_fault(path, &error))
}

fn has_a_name(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.nlink() > 0)
}
