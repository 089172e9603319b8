//! From `qstat -xml` to jobs.

mod fields;

pub use fields::time;

use super::cell::Cell;
use crate::{
    model::{Job, Text},
    source::{Partial, records::Records, xml::Elements},
};
use bstr::ByteSlice;
use foldhash::HashMap;

/// Parses a listing as it arrives.
pub struct Listing<'a> {
    records: Records,
    collector: Collector<'a>,
}

impl<'a> Listing<'a> {
    pub fn new(cell: &'a Cell) -> Self {
        Self {
            records: Records::ending_with("</job_list>"),
            collector: Collector {
                cell,
                jobs: Vec::new(),
                index_by_id: HashMap::default(),
                unparsed: 0,
                enclosing_queue: String::new(),
            },
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.records.push(chunk, |record| {
            self.collector.add_record(&record.to_str_lossy());
            true
        });
    }

    /// `None` unless the document is whole and is a list of jobs.
    pub fn finish(self) -> Option<Partial<Vec<Job>>> {
        let rest = self.records.rest().to_str_lossy();
        let is_whole = rest.contains("</job_info>") && !rest.contains("<job_list");

        // A user's default option `-g c` replaces the jobs with a summary of the queues.
        let is_summary = rest.contains("<cluster_queue_summary>");
        if !is_whole || is_summary {
            return None;
        }

        let unparsed = self.collector.unparsed + self.records.dropped();
        Partial::rows(self.collector.jobs, unparsed)
    }
}

/// Turns records into jobs, and keeps count of those that it cannot read.
struct Collector<'a> {
    cell: &'a Cell,
    jobs: Vec<Job>,
    index_by_id: HashMap<Text, usize>,
    unparsed: usize,
    /// With `-f`, jobs nest in their queue and do not name it.
    enclosing_queue: String,
}

impl Collector<'_> {
    /// `text` is one job, after whatever came between it and the job before.
    fn add_record(&mut self, text: &str) {
        let mut elements = Elements::parse(text);

        let queue_names = elements
            .named("name")
            .filter(|name| name.parent == "Queue-List");
        if let Some(name) = queue_names.last() {
            self.enclosing_queue = name.text().into_owned();
        }

        let job_start = elements
            .0
            .iter()
            .rposition(|element| element.name == "job_list");
        elements.0.drain(..job_start.unwrap_or(0));

        match fields::job(&elements, self.cell, &self.enclosing_queue) {
            Some(row) => self.add_row(row),
            None => self.unparsed += 1,
        }
    }

    /// With `-f` or `-g t`, a parallel job has a row for each host or slot.
    fn add_row(&mut self, row: Job) {
        if let Some(&index) = self.index_by_id.get(&row.id) {
            add_host(&mut self.jobs[index], &row.nodes);
        } else {
            self.index_by_id.insert(row.id.clone(), self.jobs.len());
            self.jobs.push(row);
        }
    }
}

fn add_host(job: &mut Job, host: &str) {
    let is_new = !host.is_empty() && job.nodes.split(',').all(|known| known != host);

    if is_new {
        job.nodes.push(',');
        job.nodes.push_str(host);
    }
}
