//! One job, node or queue as a list of attributes, from either text or TORQUE's XML.

use crate::{
    model::{Time, units},
    source::xml::Elements,
};
use bstr::{ByteSlice, ByteVec};
use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Xml,
}

#[derive(Debug, Default)]
pub struct Record<'a> {
    pub name: Cow<'a, str>,
    /// `Resource_List.nodes` is the group `Resource_List` and the key `nodes`.
    attributes: Vec<(&'a str, &'a str, Cow<'a, str>)>,
}

/// Joins folded lines. Folds split UTF-8 characters, so this comes before decoding.
pub fn unfold(bytes: &[u8]) -> Cow<'_, str> {
    if memchr::memmem::find(bytes, b"\n\t").is_none() {
        return bytes.to_str_lossy();
    }
    let (mut joined, mut start) = (Vec::with_capacity(bytes.len()), 0);
    for fold in memchr::memmem::find_iter(bytes, b"\n\t") {
        joined.extend(&bytes[start..fold]);
        start = fold + 2;
    }
    joined.extend(&bytes[start..]);
    Cow::Owned(joined.into_string_lossy())
}

/// The records of a listing of nodes or queues, which blank lines part.
pub fn all(text: &str) -> impl Iterator<Item = Record<'_>> {
    text.split("\n\n")
        .map(Record::from_text)
        .filter(|record| !record.is_empty())
}

impl<'a> Record<'a> {
    pub fn from_text(text: &'a str) -> Self {
        // The heading comes just before the attributes. Lines above it are a wrapper's.
        let mut lines = text.trim_start().lines().peekable();
        let mut heading = "";
        while let Some(line) = lines.next_if(|line| !line.contains(" = ")) {
            heading = line;
        }

        let mut record = Self {
            name: heading.rsplit(": ").next().unwrap_or(heading).trim().into(),
            attributes: Vec::with_capacity(48),
        };
        let mut in_value = false;
        for line in lines {
            // A newline in a job's environment follows a backslash, and what comes next is no attribute.
            if !std::mem::replace(&mut in_value, line.ends_with('\\'))
                && let Some((name, value)) = line.trim_start_matches(' ').split_once(' ')
                && let Some(value) = value.strip_prefix("= ")
            {
                let (group, key) = name.split_once('.').unwrap_or(("", name));
                record
                    .attributes
                    .push((group, key, value.trim_end().into()));
            }
        }
        record
    }

    pub fn from_xml(text: &'a str) -> Self {
        let elements = Elements::parse(text);
        let job = elements.0.iter().position(|element| element.name == "Job");
        let own = elements.0[job.map_or(elements.0.len(), |job| job + 1)..].iter();
        let attributes = own
            .map(|element| {
                (
                    if element.parent == "Job" {
                        ""
                    } else {
                        element.parent
                    },
                    element.name,
                    element.text(),
                )
            })
            .collect();
        Self {
            name: elements.text("Job_Id"),
            attributes,
        }
    }

    /// Text without attributes, such as a banner, is no record.
    pub fn is_empty(&self) -> bool {
        self.attributes.is_empty()
    }

    /// The first value wins: a later one may be forged by the job's environment.
    pub fn find(&self, group: &str, key: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|attribute| attribute.1 == key && attribute.0 == group)
            .map(|attribute| attribute.2.as_ref())
    }

    pub fn get(&self, key: &str) -> &str {
        self.find("", key).unwrap_or_default()
    }

    /// For the limits that OpenPBS repeats.
    pub fn every(&self, key: &str) -> impl Iterator<Item = &str> {
        self.attributes
            .iter()
            .filter(move |attribute| attribute.1 == key)
            .map(|attribute| attribute.2.as_ref())
    }

    pub fn number<T: std::str::FromStr>(&self, group: &str, key: &str) -> Option<T> {
        self.find(group, key)?.parse().ok()
    }

    pub fn size(&self, group: &str, key: &str) -> Option<u64> {
        units::parse_bytes(self.find(group, key)?, 1)
    }

    pub fn seconds(&self, group: &str, key: &str) -> Option<u64> {
        units::parse_seconds(self.find(group, key)?)
    }

    /// Epoch seconds, or `Fri Dec 25 17:21:02 2026` in UTC.
    pub fn time(&self, group: &str, key: &str) -> Option<Time> {
        let text = self.find(group, key)?;
        text.parse().ok().or_else(|| {
            Some(
                chrono::NaiveDateTime::parse_from_str(text.get(4..)?, "%b %e %H:%M:%S %Y")
                    .ok()?
                    .and_utc()
                    .timestamp(),
            )
        })
    }

    /// For people. What `qsub` was given can hold secrets as well as the environment can.
    pub fn without_secrets(&self) -> String {
        const SECRET: [&str; 4] = [
            "Variable_List",
            "submit_args",
            "Submit_arguments",
            "argument_list",
        ];
        let shown = self
            .attributes
            .iter()
            .filter(|(_, key, value)| !SECRET.contains(key) && !value.is_empty());
        shown
            .map(|(group, key, value)| {
                format!(
                    "{group}{}{key} = {value}\n",
                    if group.is_empty() { "" } else { "." }
                )
            })
            .collect()
    }
}

/// OpenPBS writes each control or non-ASCII byte as `^` and that byte plus 64.
pub fn undo_carets(bytes: &[u8]) -> Vec<u8> {
    const LITERAL: &[u8] = b"^array_index^";
    let (mut plain, mut rest) = (Vec::with_capacity(bytes.len()), bytes);
    while let Some((&byte, after)) = rest.split_first() {
        let original = after.first().map(|next| next.wrapping_sub(64));
        let (bytes, used) = match original {
            _ if rest.starts_with(LITERAL) => (LITERAL, LITERAL.len()),
            Some(0x80..) if byte == b'^' => (original.as_slice(), 2),
            _ => (&rest[..1], 1),
        };
        plain.extend(bytes);
        rest = &rest[used..];
    }
    plain
}
