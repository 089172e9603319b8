//! The parsers on captures of a real cell.

mod actions;
mod cell;
mod details;
mod history;
mod hosts;
mod jobs;
mod modify;
mod queue_gpus;
mod resubmit;
mod usage;

use super::{
    Cell,
    counting::{Counting, Environment},
    jobs::Listing,
};
use crate::{model::Job, source::sample};

fn text(name: &str) -> String {
    let bytes = sample(&format!("sge-8.1.9/{name}"));
    String::from_utf8_lossy(&bytes).into_owned()
}

fn lab_cell() -> Cell {
    let queues = "qname short.q\n\
        h_rt 1:00:00\n\
        qname gpu.q\n\
        h_rt INFINITY\n\
        pe_list smp mpi\n\
        subordinate_list short.q=1";

    Cell::parse(&text("qconf-sc.txt"), queues, "max_u_jobs 20", None)
}

fn lab_counting() -> Counting {
    let environments = "pe_name smp\nallocation_rule $pe_slots\n\
        pe_name mpi\nallocation_rule $round_robin\n\
        pe_name fours\nallocation_rule 4";

    lab_cell().counting(Environment::parse_all(environments))
}

/// Parses a listing in chunks that end in the middle of records.
fn listed(text: &str, cell: &Cell) -> Option<Vec<Job>> {
    let mut listing = Listing::new(cell);
    for chunk in text.as_bytes().chunks(211) {
        listing.push(chunk);
    }

    listing.finish().map(|jobs| jobs.value)
}

fn jobs_in(name: &str) -> Vec<Job> {
    listed(&text(name), &lab_cell()).unwrap()
}

fn find<'a>(jobs: &'a [Job], id: &str) -> &'a Job {
    jobs.iter()
        .find(|job| job.id == id)
        .unwrap_or_else(|| panic!("no job {id}"))
}
