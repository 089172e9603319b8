//! `df`, which works on every filesystem, and on some shows a directory's quota.

use crate::model::{Quota, Scope, Usage};

/// Total, used and available, from each row of `df -P`. Devices and mount points can hold spaces.
fn df_rows(text: &str) -> Vec<[u64; 3]> {
    let row = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        let numbers = |four: &[&str]| {
            (four[3].ends_with('%') || four[3] == "-").then_some([
                four[0].parse().ok()?,
                four[1].parse().ok()?,
                four[2].parse().ok()?,
            ])
        };
        words.windows(4).find_map(numbers)
    };
    text.lines().filter_map(row).collect()
}

/// From `df -Pk DIR MOUNT` and `df -Pi DIR MOUNT`. Only a size below the mount's proves a quota.
pub fn parse_quota(bytes: &str, files: Option<&str>) -> Option<Quota> {
    let (bytes, files) = (df_rows(bytes), df_rows(files.unwrap_or_default()));
    // The sizes of some filesystems drift between two calls.
    let smaller = |rows: &[[u64; 3]]| matches!(rows, [[own, ..], [whole, ..]] if (*own as f64) < *whole as f64 * 0.99);
    let scope = if smaller(&bytes) || smaller(&files) {
        Scope::Directory
    } else {
        Scope::Filesystem
    };
    // Blocks reserved for root are in the total, but a user's writes stop without them.
    let usage = |&[total, used, left]: &[u64; 3], unit: u64| {
        let limit = if scope == Scope::Directory {
            total
        } else {
            used.saturating_add(left)
        };
        (total > 0).then(|| {
            Usage::new(
                Some(used.saturating_mul(unit)),
                None,
                Some(limit.saturating_mul(unit)),
            )
        })
    };
    Some(Quota {
        scope,
        bytes: usage(bytes.first()?, 1024)?,
        files: files
            .first()
            .and_then(|row| usage(row, 1))
            .unwrap_or_default(),
        ..Quota::default()
    })
}
