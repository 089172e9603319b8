//! One entry of a host's `quotas`.

use super::document::{Error, Item};
use std::time::Duration;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct QuotaPath {
    /// As configured: `~` and variables expand on the host.
    pub path: String,
    pub purge_after: Option<Duration>,
    /// A script of the user's that prints the figures.
    pub command: Option<String>,
}

impl QuotaPath {
    /// An entry is either a path, or a table that holds one.
    pub(super) fn read(entry: &Item) -> Result<Self, Error> {
        let mut quota = Self::default();
        if entry.is_table() {
            for item in entry.fields(&["path", "purge_after", "command"])? {
                match item.key.as_str() {
                    "path" => quota.path = item.text()?,
                    "purge_after" => quota.purge_after = Some(item.duration()?),
                    _ => quota.command = item.optional_text()?,
                }
            }
        } else {
            quota.path = entry.text()?;
        }

        if quota.path.is_empty() {
            return Err(entry.error(
                "this quota has no path. Write \"~/scratch\", or \
                 { path = \"~/scratch\", purge_after = \"90d\" }",
            ));
        }
        Ok(quota)
    }
}
