//! One job, node or queue as a list of attributes, from either text or TORQUE's XML.

use crate::{
    model::{Time, units},
    source::xml::{Element, Elements},
};
use bstr::{ByteSlice, ByteVec};
use chrono::NaiveDateTime;
use std::{borrow::Cow, str::FromStr};

/// A line that starts with a tab continues the line before it.
const FOLD: &[u8] = b"\n\t";

/// Room for the attributes of a typical job.
const USUAL_ATTRIBUTES: usize = 48;

/// The job's environment can hold secrets, and so can the arguments that `qsub` was given.
const SECRET_KEYS: [&str; 5] = [
    "Variable_List",
    "submit_args",
    "Submit_arguments",
    "argument_list",
    "job_arguments",
];

/// In a path, OpenPBS's placeholder for the index of an array's element.
pub const ARRAY_INDEX: &str = "^array_index^";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Xml,
}

/// `Resource_List.nodes` has the group `Resource_List` and the key `nodes`. A name without a dot
/// has the empty group.
#[derive(Debug)]
struct Attribute<'a> {
    group: &'a str,
    key: &'a str,
    value: Cow<'a, str>,
}

impl<'a> Attribute<'a> {
    /// Reads `    name = value`.
    fn from_line(line: &'a str) -> Option<Self> {
        let (name, rest) = line.trim_start_matches(' ').split_once(' ')?;
        let value = rest.strip_prefix("= ")?;
        let (group, key) = name.split_once('.').unwrap_or(("", name));

        Some(Self {
            group,
            key,
            value: value.trim_end().into(),
        })
    }

    /// In XML, the attributes of a group nest in an element of that name.
    fn from_element(element: &Element<'a>) -> Self {
        let group = match element.parent {
            "Job" => "",
            parent => parent,
        };

        Self {
            group,
            key: element.name,
            value: element.text(),
        }
    }

    fn to_line(&self) -> String {
        let Self { group, key, value } = self;
        let dot = if group.is_empty() { "" } else { "." };

        format!("{group}{dot}{key} = {value}\n")
    }
}

#[derive(Debug, Default)]
pub struct Record<'a> {
    pub name: Cow<'a, str>,
    attributes: Vec<Attribute<'a>>,
}

impl<'a> Record<'a> {
    /// Text must have been through [`unfold`].
    pub fn parse(text: &'a str, format: Format) -> Self {
        match format {
            Format::Text => Self::from_text(text),
            Format::Xml => Self::from_xml(text),
        }
    }

    /// Reads one record of text that has been through [`unfold`].
    pub fn from_text(text: &'a str) -> Self {
        // The heading is the last line before the attributes. Lines above it come from a site's
        // wrapper script.
        let mut lines = text.trim_start().lines().peekable();
        let mut heading = "";
        while let Some(line) = lines.next_if(|line| !line.contains(" = ")) {
            heading = line;
        }
        let name = heading.rsplit(": ").next().unwrap_or(heading).trim();

        // A newline inside a job's environment follows a backslash. The next line is then part of
        // that value, even if it looks like an attribute.
        let mut attributes = Vec::with_capacity(USUAL_ATTRIBUTES);
        let mut is_inside_value = false;
        for line in lines {
            if !is_inside_value && let Some(attribute) = Attribute::from_line(line) {
                attributes.push(attribute);
            }
            is_inside_value = line.ends_with('\\');
        }

        Self {
            name: name.into(),
            attributes,
        }
    }

    pub fn from_xml(text: &'a str) -> Self {
        let elements = Elements::parse(text);
        let job = elements.0.iter().position(|element| element.name == "Job");
        let inside_job = match job {
            Some(job) => &elements.0[job + 1..],
            None => &[],
        };

        Self {
            name: elements.text("Job_Id"),
            attributes: inside_job.iter().map(Attribute::from_element).collect(),
        }
    }

    /// Text without attributes, such as a banner, is not a record.
    pub fn is_empty(&self) -> bool {
        self.attributes.is_empty()
    }

    /// The first value wins, as a later one may be forged by the job's environment.
    pub fn find(&self, group: &str, key: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|attribute| attribute.key == key && attribute.group == group)
            .map(|attribute| attribute.value.as_ref())
    }

    /// The value of an attribute that has no group, or the empty string.
    pub fn get(&self, key: &str) -> &str {
        self.find("", key).unwrap_or_default()
    }

    /// Every value of `key`. OpenPBS repeats a limit's attribute for each of its entries.
    pub fn every(&self, key: &str) -> impl Iterator<Item = &str> {
        self.attributes
            .iter()
            .filter(move |attribute| attribute.key == key)
            .map(|attribute| attribute.value.as_ref())
    }

    /// The keys and values of one group, such as `default_chunk`.
    pub fn in_group(&self, group: &str) -> impl Iterator<Item = (&str, &str)> {
        self.attributes
            .iter()
            .filter(move |attribute| attribute.group == group)
            .map(|attribute| (attribute.key, attribute.value.as_ref()))
    }

    pub fn number<T: FromStr>(&self, group: &str, key: &str) -> Option<T> {
        self.find(group, key)?.parse().ok()
    }

    pub fn size(&self, group: &str, key: &str) -> Option<u64> {
        units::parse_bytes(self.find(group, key)?, 1)
    }

    pub fn seconds(&self, group: &str, key: &str) -> Option<u64> {
        units::parse_seconds(self.find(group, key)?)
    }

    /// Reads epoch seconds, or `Fri Dec 25 17:21:02 2026` in UTC.
    pub fn time(&self, group: &str, key: &str) -> Option<Time> {
        let text = self.find(group, key)?;
        if let Ok(epoch) = text.parse() {
            return Some(epoch);
        }

        let after_weekday = text.get("Fri ".len()..)?;
        let time = NaiveDateTime::parse_from_str(after_weekday, "%b %e %H:%M:%S %Y").ok()?;
        Some(time.and_utc().timestamp())
    }

    /// The record as text that is safe to show.
    pub fn without_secrets(&self) -> String {
        self.attributes
            .iter()
            .filter(|attribute| !SECRET_KEYS.contains(&attribute.key))
            .filter(|attribute| !attribute.value.is_empty())
            .map(Attribute::to_line)
            .collect()
    }
}

/// Joins folded lines. A fold can split a UTF-8 character, so this comes before decoding.
pub fn unfold(bytes: &[u8]) -> Cow<'_, str> {
    if memchr::memmem::find(bytes, FOLD).is_none() {
        return bytes.to_str_lossy();
    }

    let mut joined = Vec::with_capacity(bytes.len());
    let mut start = 0;
    for fold in memchr::memmem::find_iter(bytes, FOLD) {
        joined.extend(&bytes[start..fold]);
        start = fold + FOLD.len();
    }
    joined.extend(&bytes[start..]);

    Cow::Owned(joined.into_string_lossy())
}

/// The records in a listing of nodes or queues, which are separated by blank lines.
pub fn all(text: &str) -> impl Iterator<Item = Record<'_>> {
    text.split("\n\n")
        .map(Record::from_text)
        .filter(|record| !record.is_empty())
}

/// The value in `pair`, if it reads `key=value`. Many attributes hold lists of such pairs.
pub fn value_of<'a>(pair: &'a str, key: &str) -> Option<&'a str> {
    pair.strip_prefix(key)?.strip_prefix('=')
}

/// OpenPBS writes each control or non-ASCII byte as `^` and that byte plus 64. This restores the
/// non-ASCII ones.
pub fn undo_carets(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(bytes.len());
    let mut rest = bytes;

    while let Some((&byte, after)) = rest.split_first() {
        if let Some(after_placeholder) = rest.strip_prefix(ARRAY_INDEX.as_bytes()) {
            plain.extend(ARRAY_INDEX.as_bytes());
            rest = after_placeholder;
        } else if let Some(original) = escaped_byte(rest) {
            plain.push(original);
            rest = &rest[2..];
        } else {
            plain.push(byte);
            rest = after;
        }
    }

    plain
}

/// The non-ASCII byte that the first two of `bytes` stand for, if they do.
fn escaped_byte(bytes: &[u8]) -> Option<u8> {
    let [b'^', shifted, ..] = bytes else {
        return None;
    };

    let original = shifted.wrapping_sub(64);
    (!original.is_ascii()).then_some(original)
}
