//! One job's part of `qstat -xml -j`, read exactly enough to give its values back to Grid Engine.

use super::jobs;
use crate::{
    model::{Time, units::digits},
    source::xml::{Element, Elements},
};
use std::str::FromStr;

/// Each job's record starts with this.
const START: &str = "<JB_job_number>";

/// The names of a job's own fields. Open Cluster Scheduler keeps its requests under the second.
const FIELD_PREFIXES: [&str; 2] = ["JB_", "JRS_"];

/// The bits of `JB_type`.
pub mod kind {
    pub const IMMEDIATE: u32 = 0x1;
    /// It came from `qsh`, `qlogin` or `qrsh`.
    pub const INTERACTIVE: u32 = 0x1e;
    pub const BINARY: u32 = 0x40;
    pub const ARRAY: u32 = 0x80;
    pub const NO_SHELL: u32 = 0x100;
}

pub struct Record<'a> {
    pub number: u64,
    elements: Elements<'a>,
}

/// One entry of a list in a record.
#[derive(Clone, Copy)]
pub struct Item<'a>(&'a [Element<'a>]);

impl<'a> Record<'a> {
    /// The records in a document, but for those that cannot be read to their end.
    pub fn all(document: &'a str) -> impl Iterator<Item = Self> {
        let starts = || document.match_indices(START).map(|(start, _)| start);
        let ends = starts().skip(1).chain([document.len()]);

        starts()
            .zip(ends)
            .filter_map(move |(start, end)| Self::parse(&document[start..end]))
    }

    pub fn find(document: &'a str, number: u64) -> Option<Self> {
        Self::all(document).find(|record| record.number == number)
    }

    fn parse(text: &'a str) -> Option<Self> {
        let elements = Elements::parse(text);
        let number = digits(&elements.text("JB_job_number"))?;

        // The parser stops at XML that is broken, which would hide what follows it.
        let is_whole = ["JB_script_file", "CE_name", "ST_name"]
            .iter()
            .all(|name| elements.named(name).count() == text.matches(&format!("<{name}>")).count());

        is_whole.then_some(Self { number, elements })
    }

    /// Empty if it has no such field.
    pub fn text(&self, field: &str) -> String {
        Item(&self.elements.0).text(field)
    }

    pub fn integer<T: FromStr>(&self, field: &str) -> Option<T> {
        digits(&self.text(field))
    }

    pub fn is_set(&self, field: &str) -> bool {
        self.text(field) == "true"
    }

    /// Whether it has any of these bits of [`kind`].
    pub fn is(&self, bits: u32) -> bool {
        self.integer::<u32>("JB_type").unwrap_or(0) & bits != 0
    }

    pub fn submitted(&self) -> Option<Time> {
        jobs::time(&self.text("JB_submission_time"))
    }

    /// Whether any of its tasks has left for a node.
    pub fn has_started(&self) -> bool {
        let mut statuses = self.elements.named("JAT_status");
        statuses.any(|status| digits::<u32>(&status.text()).is_some_and(|bits| bits != 0))
    }

    /// The entries of the list whose name is `name` after its prefix.
    pub fn list(&self, name: &str) -> Vec<Item<'_>> {
        let elements = &self.elements.0;
        let is_the_list = |element: &Element| field_name(element) == Some(name);
        let Some(start) = elements.iter().position(is_the_list) else {
            return Vec::new();
        };

        let following = &elements[start + 1..];
        let length = following
            .iter()
            .take_while(|element| field_name(element).is_none())
            .count();

        // The entries' own names differ between releases, so they are known by their parent.
        let list_name = elements[start].name;
        following[..length]
            .chunk_by(|_, next| next.parent != list_name)
            .map(Item)
            .collect()
    }

    /// One field of each entry of a list.
    pub fn column(&self, list: &str, field: &str) -> Vec<String> {
        let items = self.list(list).into_iter();
        items.map(|item| item.text(field)).collect()
    }

    /// The names and values in a list of requests.
    pub fn requests(&self, list: &str) -> Vec<(String, String)> {
        let items = self.list(list).into_iter();
        items
            .map(|item| (item.text("CE_name"), item.text("CE_stringval")))
            .collect()
    }

    /// `None` unless every request in the record is accounted for.
    pub fn hard_requests(&self) -> Option<Vec<(String, String)>> {
        let hard = self.requests("hard_resource_list");
        let soft = self.requests("soft_resource_list");

        let has_all = hard.len() + soft.len() == self.elements.named("CE_name").count();
        // Open Cluster Scheduler can have a list for each of a job's scopes, but `-l` sets only one.
        let mut scopes = self.elements.named("JRS_scope");
        let has_one_scope = scopes.all(|scope| scope.text() == "0");

        (has_all && has_one_scope).then_some(hard)
    }

    /// The jobs for which it waits as a whole, and those for which it waits task by task.
    pub fn predecessors(&self) -> [Vec<u64>; 2] {
        ["jid_predecessor_list", "ja_ad_predecessor_list"].map(|list| self.job_numbers(list))
    }

    /// A list names a job once for each way in which it was asked for.
    fn job_numbers(&self, list: &str) -> Vec<u64> {
        let items = self.list(list).into_iter();
        let mut numbers: Vec<_> = items
            .filter_map(|item| item.integer("JRE_job_number"))
            .collect();

        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }
}

impl Item<'_> {
    /// Empty if it has no such field, which is how an empty text is written.
    pub fn text(self, field: &str) -> String {
        let element = self.0.iter().find(|element| element.name == field);

        // Release 8.1.9 misspells this one entity.
        element.map_or_else(String::new, |element| element.text().replace("%lt;", "<"))
    }

    pub fn integer<T: FromStr>(self, field: &str) -> Option<T> {
        digits(&self.text(field))
    }
}

/// The name without its prefix, if the element is one of the job's own fields.
fn field_name<'a>(element: &Element<'a>) -> Option<&'a str> {
    let name = element.name;
    FIELD_PREFIXES
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
}
