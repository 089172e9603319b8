//! Keeps two copies of hpctop from making the same login at once.

use super::{
    ConnectError,
    sockets::{Temporary, local_fault},
};
use std::{fs::File, os::unix::fs::MetadataExt, path::Path, time::Duration};
use tokio::time::Instant;

/// How long ssh may go without finishing or asking. A push to a phone takes about this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Held while logging in, so that another hpctop waits and then shares the master.
pub struct LoginLock {
    path: Temporary,
    /// Empty until the login has put a question to the user.
    file: File,
}

impl LoginLock {
    /// How long another hpctop's question is given. Nobody may be looking at it.
    const FOR_AN_ANSWER: Duration = Duration::from_secs(10);

    pub async fn take(socket: &Path) -> Result<Self, ConnectError> {
        let path = socket.with_extension("lock");
        let began = Instant::now();
        loop {
            let file = File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path);
            let file = file.map_err(|error| local_fault(&path, &error))?;

            // The last holder removes the file, so the one that we locked must still be the one by that name.
            if file.try_lock().is_ok() && file.metadata().is_ok_and(|locked| locked.nlink() > 0) {
                _ = file.set_len(0);
                return Ok(Self {
                    path: Temporary(path),
                    file,
                });
            }

            let is_asking = file.metadata().is_ok_and(|held| held.len() > 0);
            if is_asking && began.elapsed() > Self::FOR_AN_ANSWER {
                return Err(ConnectError::Unreachable(
                    "another hpctop is asking for a password or a code for this login. Answer it there".to_owned(),
                ));
            }
            if began.elapsed() > PATIENCE + Self::FOR_AN_ANSWER {
                return Err(ConnectError::Unreachable(
                    "another hpctop has not finished this login. Resume it or end it".to_owned(),
                ));
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    pub fn is_for(&self, socket: &Path) -> bool {
        self.path.0 == socket.with_extension("lock")
    }

    pub fn note_question(&self) {
        _ = self.file.set_len(1);
    }
}
