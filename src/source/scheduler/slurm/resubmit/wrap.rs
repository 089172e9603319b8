//! The command of a job that was submitted with `--wrap`.

use super::table::{self, OPTIONS};
use crate::source::scheduler::recorded::{self, Hints, Takes};

/// How sbatch begins the script that it makes.
const HEADING: &str = "#!/bin/sh\n# This script was created by sbatch --wrap.\n\n";

/// Bounds the work on a very long line.
const MAX_ENDS: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Wrapped<'a> {
    pub command: &'a str,
    /// Nothing that follows its start could be options of sbatch, or a stored copy shows its end.
    pub is_certain: bool,
}

pub fn in_script(script: &str) -> Option<Wrapped<'_>> {
    Some(Wrapped {
        command: script.strip_prefix(HEADING)?.trim_end_matches('\n'),
        is_certain: true,
    })
}

/// The likeliest value of `--wrap` in a recorded `line`. `stored` is that of the stored script.
pub fn in_line<'a>(line: &'a str, stored: Option<Wrapped>) -> Option<Wrapped<'a>> {
    let (_, rest) = line.split_once("--wrap")?;
    let rest = rest.strip_prefix(['=', ' '])?;

    // The stored command has lost any newlines at its end.
    if let Some(after) = stored.and_then(|stored| rest.strip_prefix(stored.command)) {
        let options = after.trim_start_matches('\n');
        return Some(Wrapped {
            command: &rest[..rest.len() - options.len()],
            is_certain: true,
        });
    }

    let dashes = rest.match_indices(" -").map(|(end, _)| end).take(MAX_ENDS);
    let ends: Vec<_> = dashes.filter(|end| are_options(&rest[end + 1..])).collect();

    // Any program may have a `-n`, but few share a long option with sbatch.
    let likely_end = ends.iter().find(|&&end| rest[end..].starts_with(" --"));
    Some(Wrapped {
        command: likely_end.map_or(rest, |&end| &rest[..end]),
        is_certain: ends.is_empty(),
    })
}

/// Whether sbatch could have taken `text` for options. No script may follow `--wrap`, so a word
/// that is left over can only belong to a value with spaces.
fn are_options(text: &str) -> bool {
    let read = recorded::split(text, OPTIONS, &Hints::default());
    let Some(last) = read.options.last() else {
        return false;
    };

    let mut names = read.options.iter().map(|option| &option.name);
    let are_known = names.all(|name| table::takes(name).is_some());
    are_known && (read.script.is_none() || table::takes(&last.name) == Some(Takes::Text))
}
