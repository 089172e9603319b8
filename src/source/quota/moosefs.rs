//! MooseFS. Its tool shows only a directory's own quota, so the parents are asked about too.

use super::probe::{Place, Probe, by_directory};
use crate::{
    model::{Quota, Usage},
    transport::quote,
};
use std::cmp::Ordering;

/// The rows that measure size. Any of them can have limits. Of two that are equally full, the later
/// is shown.
const SIZE_ROWS: [&str; 3] = ["realsize", "length", "size"];

pub fn probe(place: &Place) -> Probe {
    let scripts = place
        .ancestors()
        .iter()
        .map(|directory| format!("mfsgetquota -n {}", quote(directory)))
        .collect();

    Probe {
        tool: "mfsgetquota",
        scripts,
        parse: |place, outputs| by_directory(place, outputs, parse_quota),
    }
}

pub fn parse_quota(text: &str) -> Option<Quota> {
    let bytes = SIZE_ROWS
        .into_iter()
        .filter_map(|name| usage(text, name))
        .max_by(by_fullness)?;

    Some(Quota {
        bytes,
        files: usage(text, "inodes")?,
        ..Quota::default()
    })
}

/// Reads the last row of `name | current | soft | hard |`.
fn usage(text: &str, name: &str) -> Option<Usage> {
    let cells = text
        .lines()
        .rev()
        .map(|line| line.split('|').map(str::trim).collect::<Vec<_>>())
        .find(|cells| cells[0] == name)?;
    let number = |column: usize| cells.get(column)?.parse().ok();

    // Version 4 puts a percentage after each limit.
    let has_percentages = cells.len() >= 6;

    let used = number(1)?;
    let soft = number(2);
    let hard = number(if has_percentages { 4 } else { 3 });
    Some(Usage::new(Some(used), soft, hard))
}

fn by_fullness(a: &Usage, b: &Usage) -> Ordering {
    // A measure with no limit counts as less full than any that has one.
    let share = |usage: &Usage| usage.share().unwrap_or(-1.0);

    let by_state = a.state().cmp(&b.state());
    by_state.then(share(a).total_cmp(&share(b)))
}
