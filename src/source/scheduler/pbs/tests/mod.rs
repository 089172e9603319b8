//! The parsers on captures of real servers.

mod actions;
mod details;
mod endings;
mod jobs;
mod moab;
mod nodes;
mod queues;
mod requests;
mod routing;
mod usage;

use super::{Flavour, jobs::Listing, record::Format};
use crate::{model::Job, source::sample};

/// Parses a listing in chunks that end in the middle of records.
fn listed(bytes: &[u8], format: Format, flavour: Flavour) -> Option<Vec<Job>> {
    let mut listing = Listing::new(format, flavour, "ngpus");
    for chunk in bytes.chunks(333) {
        listing.push(chunk);
    }

    listing.finish().map(|jobs| jobs.value)
}

/// The text of one job of ana's, with more attributes written as `key = value`.
fn record(id: &str, state: &str, attributes: &[&str]) -> String {
    let mut text = format!("Job Id: {id}\n    Job_Owner = ana@login\n    job_state = {state}\n");
    for attribute in attributes {
        text += &format!("    {attribute}\n");
    }
    text + "\n"
}

fn jobs_of(flavour: Flavour, records: &[String]) -> Vec<Job> {
    listed(records.concat().as_bytes(), Format::Text, flavour).unwrap()
}

fn job_of(flavour: Flavour, id: &str, state: &str, attributes: &[&str]) -> Job {
    jobs_of(flavour, &[record(id, state, attributes)]).remove(0)
}

fn torque_sample(name: &str) -> Vec<u8> {
    sample(&format!("torque-6.1.3/{name}"))
}

fn openpbs_sample(name: &str) -> Vec<u8> {
    sample(&format!("openpbs-23.06.06/{name}"))
}

fn torque_jobs(name: &str) -> Vec<Job> {
    let format = if name.ends_with("xml") {
        Format::Xml
    } else {
        Format::Text
    };

    listed(&torque_sample(name), format, Flavour::Torque).unwrap()
}

fn openpbs_jobs(name: &str) -> Vec<Job> {
    listed(&openpbs_sample(name), Format::Text, Flavour::OpenPbs).unwrap()
}

/// Finds a job by its id without the server.
fn find<'a>(jobs: &'a [Job], id: &str) -> &'a Job {
    jobs.iter()
        .find(|job| job.id.split('.').next() == Some(id))
        .unwrap_or_else(|| panic!("no job {id}"))
}
