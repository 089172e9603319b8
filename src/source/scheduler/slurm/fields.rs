//! The forms that Slurm's tools share.
//!
//! A job's name can hold any byte, so no fixed character can part the fields of a listing. Instead
//! a random token ends every field, and the token followed by a newline ends a record.

use crate::{
    model::{Text, Time},
    source::{Partial, records::Records},
    transport::random_token,
};
use bstr::ByteSlice;

/// The number that Slurm stores where it has no value.
pub const NO_VALUE: u32 = u32::MAX - 1;

/// The unit of a size that Slurm prints without one.
pub const MIB: u64 = 1 << 20;

/// A token for one call whose format is an argument. That shows in ps, so it must not be the
/// shell's own token, which frames job names.
pub fn public_token() -> String {
    format!("~{}", &random_token()[..8])
}

/// A `-O` format with no widths, in which `token` ends every field.
pub fn format(fields: &[&str], token: &str) -> String {
    let columns: Vec<_> = fields
        .iter()
        .map(|field| format!("{field}:0{token}"))
        .collect();
    columns.join(",")
}

/// Finds where each record of a listing may end. [`cut`] says whether it does.
pub fn records(token: &str) -> Records {
    Records::ending_with(&format!("{token}\n"))
}

/// What the text up to a token and a newline holds.
pub enum Cut<'a, const N: usize> {
    Record([&'a str; N]),
    /// Too few fields: the next one starts with a newline, so the record goes on.
    Unfinished,
    /// Too many fields.
    Damaged,
}

/// Cuts a record into its `N` fields.
pub fn cut<'a, const N: usize>(record: &'a str, token: &str) -> Cut<'a, N> {
    let mut fields = [""; N];
    let mut count = 0;
    let mut field_start = 0;

    // The token starts with a rare byte, which is quicker to find than the whole of it.
    let first_byte = token.as_bytes()[0];
    for at in memchr::memchr_iter(first_byte, record.as_bytes()) {
        let is_token = at >= field_start && record[at..].starts_with(token);
        if !is_token {
            continue;
        }

        let Some(field) = fields.get_mut(count) else {
            return Cut::Damaged;
        };
        *field = &record[field_start..at];
        field_start = at + token.len();
        count += 1;
    }

    if count < N {
        return Cut::Unfinished;
    }

    // The first field is an id or a node's name. Any lines before it were printed by a script that
    // the site has wrapped round the tool.
    fields[0] = fields[0].rsplit('\n').next().unwrap_or_default();
    Cut::Record(fields)
}

/// Whether a record is the titles of the fields, which `squeue` and `sacct` print first.
///
/// They are asked for, as they prove that the tool has run and has understood the format. Without
/// them, a wrapper's greeting before an empty listing could not be told from nonsense.
pub fn is_titles(record: &[&str]) -> bool {
    record
        .first()
        .is_some_and(|first| first.eq_ignore_ascii_case("JobID"))
}

/// Before 20.02, a listing of another cluster starts with that cluster's name, even under `-h`.
fn without_heading(listing: &[u8]) -> &[u8] {
    let Some(rest) = listing.strip_prefix(b"CLUSTER: ") else {
        return listing;
    };

    match rest.split_once_str("\n") {
        Some((_, rows)) => rows,
        None => listing,
    }
}

/// Whether a listing is whole, given the bytes that follow its last record.
pub fn may_end_with(rest: &[u8], token: &str, has_records: bool) -> bool {
    let is_blank = without_heading(rest).trim_ascii().is_empty();

    // Whole lines without the token come from a site's wrapper script. With no record before them
    // they could be any nonsense, which must not pass for an empty listing.
    let is_from_wrapper = rest.ends_with(b"\n") && !rest.contains_str(token);

    is_blank || (has_records && is_from_wrapper)
}

/// Every record of a whole listing that `parse` accepts.
/// `None` if the listing has bytes but no such record, or is cut off.
pub fn table<T, const N: usize>(
    bytes: &[u8],
    token: &str,
    mut parse: impl FnMut([&str; N]) -> Option<T>,
) -> Option<Partial<Vec<T>>> {
    let mut parsed = Vec::new();
    let mut has_titles = false;
    let mut records = records(token);
    records.push(bytes, |record| {
        let row = match cut(&record.to_str_lossy(), token) {
            Cut::Record(fields) if is_titles(&fields) => {
                has_titles = true;
                return true;
            }
            Cut::Record(fields) => parse(fields),
            Cut::Unfinished => return false,
            Cut::Damaged => None,
        };
        parsed.push(row);
        true
    });

    let has_records = has_titles || !parsed.is_empty();
    if !may_end_with(records.rest(), token, has_records) {
        return None;
    }

    // A record that was too long to keep counts as one that cannot be parsed.
    for _ in 0..records.dropped() {
        parsed.push(None);
    }
    Partial::collect(parsed)
}

/// The field, or nothing for each of Slurm's ways to say that it is empty.
pub fn value(field: &str) -> &str {
    match field {
        "(null)" | "N/A" | "n/a" | "NONE" | "None" | "none" | "Unknown" | "None assigned" => "",
        _ => field,
    }
}

/// The items of a field that commas part.
pub fn list(field: &str) -> Vec<Text> {
    value(field)
        .split(',')
        .filter(|item| !item.is_empty())
        .map(Text::from)
        .collect()
}

/// A time in epoch seconds, unless it is one of the numbers that stand for no time.
pub fn time(field: &str) -> Option<Time> {
    let time = field.parse().ok()?;
    let is_set = time > 0 && time < Time::from(NO_VALUE);
    is_set.then_some(time)
}

/// The value of `key` among `key=value` pairs that `separator` parts.
pub fn lookup<'a>(pairs: &'a str, separator: char, key: &str) -> Option<&'a str> {
    pairs
        .split(separator)
        .find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
}

/// A value in a line of `scontrol -o`, or nothing.
pub fn setting<'a>(line: &'a str, key: &str) -> &'a str {
    let field = lookup(line, ' ', key).unwrap_or_default();
    value(field)
}
