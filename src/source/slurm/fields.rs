//! The forms that Slurm's tools share.

use crate::model::{Text, Time};
use bstr::ByteSlice;

/// A `-O` format with no widths, in which `token` ends every field.
pub fn format(fields: &[&str], token: &str) -> String {
    fields.iter().map(|field| format!("{field}:0{token}")).collect::<Vec<_>>().join(",")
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
            let Some(field) = fields.get_mut(count) else { return Cut::Damaged };
            (*field, start, count) = (&record[start..at], at + token.len(), count + 1);
        }
    }
    if count == N { Cut::Record(fields) } else { Cut::Unfinished }
}

/// Every record of a whole listing that `parse` accepts. `None` if it has bytes but no such record.
pub fn table<T, const N: usize>(
    bytes: &[u8],
    token: &str,
    mut parse: impl FnMut([&str; N]) -> Option<T>,
) -> Option<Vec<T>> {
    let mut rows = Vec::new();
    crate::source::records::Records::ending_with(&format!("{token}\n")).push(bytes, |record| {
        let text = record.to_str_lossy();
        match cut(&text, token) {
            Cut::Record(fields) => rows.extend(parse(fields)),
            Cut::Unfinished => return false,
            Cut::Damaged => {}
        }
        true
    });
    (!rows.is_empty() || bytes.trim_ascii().is_empty()).then_some(rows)
}

/// Empty for each of Slurm's ways to say nothing.
pub fn value(field: &str) -> &str {
    match field {
        "(null)" | "N/A" | "n/a" | "NONE" | "None" | "none" | "Unknown" | "None assigned" => "",
        _ => field,
    }
}

pub fn list(field: &str) -> Vec<Text> {
    value(field).split(',').filter(|item| !item.is_empty()).map(Text::from).collect()
}

pub fn time(field: &str) -> Option<Time> {
    field.parse().ok().filter(|&time| time > 0 && time < i64::from(u32::MAX - 1))
}

/// The value of `key` among `key=value` pairs that `separator` parts.
pub fn lookup<'a>(pairs: &'a str, separator: char, key: &str) -> Option<&'a str> {
    pairs.split(separator).find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
}

/// A value in a line of `scontrol -o`, or nothing.
pub fn setting<'a>(line: &'a str, key: &str) -> &'a str {
    value(lookup(line, ' ', key).unwrap_or_default())
}
