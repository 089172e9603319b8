//! `--debug-log`.

use super::{exit::UsageError, say};
use color_eyre::eyre::{Result, WrapErr};
use std::{
    fs::File,
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::Path,
    sync::{Mutex, OnceLock},
};

/// Why the log first failed. Nothing is said at the time, as the dashboard may have the screen.
static FAILURE: OnceLock<String> = OnceLock::new();

struct Log(File);

impl Write for Log {
    /// A failure is noted and not returned, or the logger would print it over the dashboard.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Err(error) = self.0.write_all(bytes) {
            FAILURE.get_or_init(|| error.to_string());
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn start(path: &Path) -> Result<()> {
    let file = File::options()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(path)
        .wrap_err_with(|| UsageError(format!("cannot write the log {}", path.display())))?;

    tracing_subscriber::fmt()
        .with_max_level(tracing::Level::DEBUG)
        .with_writer(Mutex::new(Log(file)))
        .init();
    Ok(())
}

pub fn report_failure() {
    if let Some(why) = FAILURE.get() {
        say(format!("the debug log is incomplete: {why}"));
    }
}
