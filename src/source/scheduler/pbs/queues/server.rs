//! The server's own settings, from `qstat -B -f`.

use super::is_true;
use crate::source::scheduler::pbs::record::{self, Record};

/// Empty if they could not be read.
#[derive(Default)]
pub struct Server(String);

impl Server {
    pub fn parse(listing: &[u8]) -> Option<Self> {
        let server = Self(record::unfold(listing).into_owned());

        server.record().find("", "server_state")?;
        Some(server)
    }

    pub fn record(&self) -> Record<'_> {
        record::all(&self.0).next().unwrap_or_default()
    }

    pub(super) fn is_true(&self, key: &str) -> bool {
        is_true(&self.record(), key)
    }

    /// Whether users are shown only their own jobs.
    pub(super) fn hides_jobs(&self) -> bool {
        !self.0.is_empty() && !self.is_true("query_other_jobs")
    }
}
