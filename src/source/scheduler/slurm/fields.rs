//! The forms that Slurm's tools share.

use crate::{
    model::{Text, Time},
    source::{Partial, records::Records},
};
use bstr::ByteSlice;

/// A `-O` format with no widths, in which `token` ends every field.
pub fn format(fields: &[&str], token: &str) -> String {
    fields
        .iter()
        .map(|field| format!("{field}:0{token}"))
        .collect::<Vec<_>>()
        .join(",")
}

/// What the text up to a token and a newline holds.
pub enum Cut<'a, const N: usize> {
    Record([&'a str; N]),
    /// A field starts with a newline, so the record goes on.
    Unfinished,
    Damaged,
}

pub fn cut<'a, const N: usize>(record: &'a str, token: &str) -> Cut<'a, N> {
    let mut fields = [""; N];
    let (mut start, mut count) = (0, 0);
    // The token starts with a rare byte, which is quicker to find than the whole of it.
    for at in memchr::memchr_iter(token.as_bytes()[0], record.as_bytes()) {
        if at >= start && record[at..].starts_with(token) {
            let Some(field) = fields.get_mut(count) else {
                return Cut::Damaged;
            };
            (*field, start, count) = (&record[start..at], at + token.len(), count + 1);
        }
    }
    if count < N {
        return Cut::Unfinished;
    }

    // The first field is an id or a node's name, so lines before it are a wrapper's.
    fields[0] = fields[0].rsplit('\n').next().unwrap_or_default();
    Cut::Record(fields)
}

/// Before 20.02, a listing of another cluster starts with that cluster's name, even under `-h`.
fn without_heading(listing: &[u8]) -> &[u8] {
    let heading = listing
        .strip_prefix(b"CLUSTER: ")
        .and_then(|rest| rest.split_once_str("\n"));
    heading.map_or(listing, |(_, rows)| rows)
}

/// Whether a listing may end with `rest` after its last record. Whole lines without the token are a wrapper's.
pub fn may_end_with(rest: &[u8], token: &str, has_records: bool) -> bool {
    let is_foreign = rest.ends_with(b"\n") && !rest.contains_str(token);
    without_heading(rest).trim_ascii().is_empty() || (has_records && is_foreign)
}

/// Every record of a whole listing that `parse` accepts. `None` if it has bytes but no such record, or is cut off.
pub fn table<T, const N: usize>(
    bytes: &[u8],
    token: &str,
    mut parse: impl FnMut([&str; N]) -> Option<T>,
) -> Option<Partial<Vec<T>>> {
    let mut parsed = Vec::new();
    let mut records = Records::ending_with(&format!("{token}\n"));
    records.push(bytes, |record| {
        match cut(&record.to_str_lossy(), token) {
            Cut::Record(fields) => parsed.push(parse(fields)),
            Cut::Unfinished => return false,
            Cut::Damaged => parsed.push(None),
        }
        true
    });

    if !may_end_with(records.rest(), token, !parsed.is_empty()) {
        return None;
    }
    parsed.extend((0..records.dropped()).map(|_| None));
    Partial::collect(parsed)
}

/// Empty for each of Slurm's ways to say nothing.
pub fn value(field: &str) -> &str {
    match field {
        "(null)" | "N/A" | "n/a" | "NONE" | "None" | "none" | "Unknown" | "None assigned" => "",
        _ => field,
    }
}

pub fn list(field: &str) -> Vec<Text> {
    value(field)
        .split(',')
        .filter(|item| !item.is_empty())
        .map(Text::from)
        .collect()
}

pub fn time(field: &str) -> Option<Time> {
    field
        .parse()
        .ok()
        .filter(|&time| time > 0 && time < i64::from(u32::MAX - 1))
}

/// The value of `key` among `key=value` pairs that `separator` parts.
pub fn lookup<'a>(pairs: &'a str, separator: char, key: &str) -> Option<&'a str> {
    pairs
        .split(separator)
        .find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
}

/// A value in a line of `scontrol -o`, or nothing.
pub fn setting<'a>(line: &'a str, key: &str) -> &'a str {
    value(lookup(line, ' ', key).unwrap_or_default())
}
