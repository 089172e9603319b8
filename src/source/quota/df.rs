//! `df`, which works on every filesystem, and on some shows a directory's quota.

use super::probe::Place;
use crate::{
    model::{Quota, Scope, Usage},
    transport::quote,
};

const KIB: u64 = 1024;

/// The sizes of some filesystems drift between two readings, so only a size below this share of the
/// mount's is surely smaller.
const SURELY_SMALLER: f64 = 0.99;

/// One script for bytes and one for files. Each prints a row for the directory, then for its mount.
pub fn scripts(place: &Place) -> [String; 2] {
    let directory = quote(&place.directory);
    let mount = quote(&place.mount.point);

    [
        format!("df -Pk {directory} {mount}"),
        format!("df -Pi {directory} {mount}"),
    ]
}

/// Reads the outputs of [`scripts`]. Only a size below the mount's proves a directory's quota.
pub fn parse_quota(bytes: &str, files: Option<&str>) -> Option<Quota> {
    let byte_rows = parse_rows(bytes);
    let file_rows = parse_rows(files.unwrap_or_default());

    let scope = if proves_quota(&byte_rows) || proves_quota(&file_rows) {
        Scope::Directory
    } else {
        Scope::Filesystem
    };

    let bytes = byte_rows.first()?.usage(scope, KIB)?;
    let files = file_rows.first().and_then(|row| row.usage(scope, 1));
    Some(Quota {
        scope,
        bytes,
        files: files.unwrap_or_default(),
        ..Quota::default()
    })
}

fn proves_quota(rows: &[Row]) -> bool {
    let [directory, mount] = rows else {
        return false;
    };

    (directory.total as f64) < mount.total as f64 * SURELY_SMALLER
}

fn parse_rows(text: &str) -> Vec<Row> {
    text.lines().filter_map(Row::parse).collect()
}

/// A row of `df -P`, in KiB or in files.
struct Row {
    total: u64,
    used: u64,
    available: u64,
}

impl Row {
    /// Devices and mount points can hold spaces, so the figures are found by their shape.
    fn parse(line: &str) -> Option<Self> {
        let words: Vec<_> = line.split_whitespace().collect();
        words.windows(4).find_map(Self::from_figures)
    }

    fn from_figures(words: &[&str]) -> Option<Self> {
        let &[total, used, available, capacity] = words else {
            return None;
        };
        if !capacity.ends_with('%') && capacity != "-" {
            return None;
        }

        Some(Self {
            total: total.parse().ok()?,
            used: used.parse().ok()?,
            available: available.parse().ok()?,
        })
    }

    fn usage(&self, scope: Scope, unit: u64) -> Option<Usage> {
        if self.total == 0 {
            return None;
        }

        // A filesystem's total counts the blocks reserved for root, which a user cannot fill.
        let limit = match scope {
            Scope::Directory => self.total,
            _ => self.used.saturating_add(self.available),
        };

        let used = self.used.saturating_mul(unit);
        let hard = limit.saturating_mul(unit);
        Some(Usage::new(Some(used), None, Some(hard)))
    }
}
