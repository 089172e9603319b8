//! The row of figures that `quota` and Lustre's `lfs quota` both print.

use crate::model::{Grace, Quota, Usage, units};

/// Used, soft, hard and grace, for KiB and then for files.
pub const WORDS: usize = 8;

const KIB: u64 = 1024;

/// Reads exactly [`WORDS`] words. Each tool has its own way to write a grace.
pub fn parse(words: &[&str], parse_grace: impl Fn(&str) -> Option<Grace>) -> Option<Quota> {
    let (bytes, files) = words.split_at_checked(WORDS / 2)?;

    Some(Quota {
        bytes: usage(bytes, KIB, &parse_grace)?,
        files: usage(files, 1, &parse_grace)?,
        unreliable: words.iter().any(|word| word.starts_with('[')),
        ..Quota::default()
    })
}

fn usage(words: &[&str], unit: u64, parse_grace: impl Fn(&str) -> Option<Grace>) -> Option<Usage> {
    let &[used, soft, hard, grace] = words else {
        return None;
    };

    let used = figure(used, unit)?;
    let soft = figure(soft, unit)?;
    let hard = figure(hard, unit)?;
    Some(Usage {
        grace: parse_grace(grace),
        ..Usage::new(Some(used), Some(soft), Some(hard))
    })
}

/// A star marks a figure that is over its limit, and brackets one that is unreliable.
fn figure(word: &str, unit: u64) -> Option<u64> {
    units::parse_bytes(word.trim_matches(['*', '[', ']']), unit)
}
