//! The private directory that holds the masters' sockets, and the files beside them.

use super::{ConnectError, ssh_config::Resolved};
use sha2::{Digest, Sha256};
use std::{
    fs,
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
};

/// ssh allows 90 bytes for a socket's whole path, so the base directory must be shorter than this.
const BASE_LENGTH_LIMIT: usize = 45;

/// How many bytes of a login's hash go into the name of its socket.
const NAME_BYTES: usize = 10;

const OWNER_ONLY: u32 = 0o700;
const GROUP_AND_OTHERS: u32 = 0o077;

/// A directory for sockets that only this user can open. It is short, and never on NFS.
pub fn directory() -> Result<PathBuf, ConnectError> {
    let uid = own_uid();
    let base = std::env::var_os("XDG_RUNTIME_DIR")
        .map(PathBuf::from)
        .filter(|runtime| suits_ssh(runtime) && is_own(runtime))
        .unwrap_or_else(|| "/tmp".into());
    let directory = base.join(format!("hpctop-{uid}"));

    // It may be there already, so what counts is the check that follows.
    _ = fs::DirBuilder::new().mode(OWNER_ONLY).create(&directory);
    if !is_private(&directory) {
        return Err(ConnectError::Refused(format!(
            "{} is not a directory that only you can open. Remove it, or set XDG_RUNTIME_DIR",
            directory.display()
        )));
    }

    Ok(directory)
}

/// Whether ssh can use a socket under `base`. It would expand a `%` in the path.
fn suits_ssh(base: &Path) -> bool {
    base.to_str()
        .is_some_and(|base| base.len() < BASE_LENGTH_LIMIT && !base.contains(['%', ' ']))
}

fn is_own(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.uid() == own_uid())
}

/// Whether `directory` is a real directory, not a link, that only this user can open.
pub fn is_private(directory: &Path) -> bool {
    let Ok(metadata) = fs::symlink_metadata(directory) else {
        return false;
    };

    metadata.is_dir() && metadata.uid() == own_uid() && metadata.mode() & GROUP_AND_OTHERS == 0
}

fn own_uid() -> u32 {
    rustix::process::getuid().as_raw()
}

/// Removes a file when dropped.
pub struct Temporary(PathBuf);

impl Temporary {
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

/// A fault on this machine, which trying again would not mend.
pub fn local_fault(path: &Path, error: &std::io::Error) -> ConnectError {
    ConnectError::Refused(format!("cannot use {}: {error}", path.display()))
}

/// The name of a login's socket. It is the same in every hpctop, whichever Rust built it, so that
/// they find each other's masters.
pub fn shared_name(resolved: &Resolved) -> String {
    let hash = Sha256::digest(&resolved.identity);

    hash[..NAME_BYTES]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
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
