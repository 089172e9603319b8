//! The private directory that holds the masters' sockets, and the files beside them.

use super::ConnectError;
use std::{
    fs,
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
};

/// A directory for sockets that only this user can open. It is short, and never on NFS.
pub fn socket_directory() -> Result<PathBuf, ConnectError> {
    let uid = rustix::process::getuid().as_raw();
    let runtime = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
    // ssh allows 90 bytes for the whole path, and expands `%` in it.
    let plain = |path: &Path| {
        path.to_str()
            .is_some_and(|path| path.len() < 45 && !path.contains(['%', ' ']))
    };
    let base = runtime
        .filter(|path| plain(path) && fs::metadata(path).is_ok_and(|found| found.uid() == uid));
    let directory = base
        .unwrap_or_else(|| "/tmp".into())
        .join(format!("hpctop-{uid}"));
    _ = fs::DirBuilder::new().mode(0o700).create(&directory);
    if !is_private(&directory) {
        return Err(ConnectError::Refused(format!(
            "{} is not a directory that only you can open. Remove it, or set XDG_RUNTIME_DIR",
            directory.display()
        )));
    }
    Ok(directory)
}

pub fn is_private(directory: &Path) -> bool {
    let uid = rustix::process::getuid().as_raw();
    fs::symlink_metadata(directory)
        .is_ok_and(|found| found.is_dir() && found.uid() == uid && found.mode() & 0o077 == 0)
}

/// Removes a file when dropped.
pub struct Temporary(pub PathBuf);

impl Drop for Temporary {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

pub fn local_fault(path: &Path, error: &std::io::Error) -> ConnectError {
    ConnectError::Refused(format!("cannot use {}: {error}", path.display()))
}
