//! The row of figures that `quota` and Lustre's `lfs quota` both print.

use crate::model::{Grace, Quota, Usage, units};

/// Eight words: used, soft, hard and grace, for KiB and then for files.
pub fn row(words: &[&str], grace: impl Fn(&str) -> Option<Grace>) -> Option<Quota> {
    let usage = |words: &[&str], unit| {
        let number = |word: &str| units::parse_bytes(word.trim_matches(['*', '[', ']']), unit);
        Some(Usage {
            grace: grace(words[3]),
            ..Usage::new(
                Some(number(words[0])?),
                Some(number(words[1])?),
                Some(number(words[2])?),
            )
        })
    };
    let (bytes, files) = words
        .split_at_checked(4)
        .filter(|(_, files)| files.len() == 4)?;
    Some(Quota {
        bytes: usage(bytes, 1024)?,
        files: usage(files, 1)?,
        unreliable: words.iter().any(|word| word.starts_with('[')),
        ..Quota::default()
    })
}
