//! From `qstat -f` to jobs.

mod ending;
mod fields;
mod parent;
mod state;

pub use fields::job;

use super::{
    Flavour,
    record::{self, Format, Record},
};
use crate::{
    model::Job,
    source::{Partial, records::Records},
};
use bstr::ByteSlice;
use parent::Parent;
use std::borrow::Cow;

/// The blank line tells a real record from a line that a job's environment forges.
const TEXT_BOUNDARY: &str = "\n\nJob Id: ";
const XML_BOUNDARY: &str = "</Job>";

/// Parses a listing as it arrives, and keeps nothing of the jobs' environments.
pub struct Listing<'a> {
    records: Records,
    collector: Collector<'a>,
}

impl<'a> Listing<'a> {
    pub fn new(format: Format, flavour: Flavour, gpu_resource: &'a str) -> Self {
        Self {
            records: records(format),
            collector: Collector {
                format,
                flavour,
                gpu_resource,
                jobs: Vec::new(),
                parent: None,
                unparsed: 0,
                has_noise: false,
            },
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.records.push(chunk, |bytes| {
            self.collector.add_record(bytes);
            true
        });
    }

    /// `None` if there was output but no job, or if the output is cut off.
    pub fn finish(self) -> Option<Partial<Vec<Job>>> {
        let mut collector = self.collector;

        let rest = self.records.rest();
        if !rest.trim_ascii().is_empty() {
            match collector.format {
                Format::Xml if ends_document(rest) => {}
                // In text, no boundary follows the last record.
                Format::Text if rest.ends_with(b"\n") => collector.add_record(rest),
                _ => return None,
            }
        }

        if collector.has_noise && collector.jobs.is_empty() {
            return None;
        }

        Partial::rows(collector.jobs, collector.unparsed + self.records.dropped())
    }
}

fn records(format: Format) -> Records {
    Records::ending_with(match format {
        Format::Text => TEXT_BOUNDARY,
        Format::Xml => XML_BOUNDARY,
    })
}

/// Lends `read` each record of a listing.
pub fn each_record(listing: &[u8], format: Format, mut read: impl FnMut(&Record)) {
    each_part(listing, format, |bytes| {
        with_record(bytes, format, &mut read)
    });
}

/// The decoded text of the record that has this id.
pub fn record_text(listing: &[u8], format: Format, id: &str) -> Option<String> {
    let mut found = None;

    each_part(listing, format, |bytes| {
        let text = decode(bytes, format);
        if found.is_none() && Record::parse(&text, format).name == id {
            found = Some(text.into_owned());
        }
    });
    found
}

/// Lends `read` the bytes of each record.
fn each_part(listing: &[u8], format: Format, mut read: impl FnMut(&[u8])) {
    let mut records = records(format);
    records.push(listing, |bytes| {
        read(bytes);
        true
    });

    // In text, no boundary follows the last record.
    if format == Format::Text && records.rest().ends_with(b"\n") {
        read(records.rest());
    }
}

/// Whether the XML after the last job closes the document, with no half of a job in it.
fn ends_document(rest: &[u8]) -> bool {
    rest.contains_str("</Data>") && !rest.contains_str("<Job>")
}

/// Turns records into jobs, and keeps count of what is not a job.
struct Collector<'a> {
    format: Format,
    flavour: Flavour,
    gpu_resource: &'a str,
    jobs: Vec<Job>,
    /// On OpenPBS, the array whose elements are being read.
    parent: Option<Parent>,
    unparsed: usize,
    /// Whether there was text that is not a record.
    has_noise: bool,
}

impl Collector<'_> {
    fn add_record(&mut self, bytes: &[u8]) {
        with_record(bytes, self.format, |record| {
            match fields::job(record, self.flavour, self.gpu_resource) {
                Some(job) => self.add_job(job, record),
                None if self.format == Format::Text && record.is_empty() => self.has_noise = true,
                None => self.unparsed += 1,
            }
        });
    }

    fn add_job(&mut self, mut job: Job, record: &Record) {
        if let Some(parent) = Parent::of(&job, record) {
            self.parent = Some(parent);
        } else if let Some(parent) = &self.parent
            && parent.has_task(&job)
        {
            // OpenPBS lists an array's parent just before its tasks, which then replace it.
            self.jobs.pop_if(|last| parent.is(last));
            parent.hand_down(&mut job);
        }

        self.jobs.push(job);
    }
}

/// Decodes one job's record and lends it to `read`, as a record borrows from the decoded text.
pub fn with_record<T>(bytes: &[u8], format: Format, read: impl FnOnce(&Record) -> T) -> T {
    read(&Record::parse(&decode(bytes, format), format))
}

fn decode(bytes: &[u8], format: Format) -> Cow<'_, str> {
    match format {
        Format::Xml => bytes.to_str_lossy(),
        Format::Text => record::unfold(bytes),
    }
}
