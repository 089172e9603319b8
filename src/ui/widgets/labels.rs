//! Fits the names of hosts and paths into columns.

use crate::poll::Snapshot;
use std::sync::Arc;
use unicode_truncate::UnicodeTruncateStr;

/// The length of the longest name among `hosts`.
pub fn longest_name(hosts: &[Arc<Snapshot>]) -> usize {
    hosts
        .iter()
        .map(|host| host.name().len())
        .max()
        .unwrap_or(0)
}

/// Shortens `path` to `cells` by cutting its start, since paths differ at their ends.
pub fn tail(path: &str, cells: usize) -> String {
    let (end, _) = path.unicode_truncate_start(cells);
    if end == path {
        return path.to_owned();
    }

    let after_ellipsis: String = end.chars().skip(1).collect();
    format!("…{after_ellipsis}")
}
