//! Tables, JSON and CSV, from the same snapshots that the dashboard shows.

mod gpus;
mod jobs;
mod lists;
mod nodes;
mod queues;
mod quotas;
mod values;
mod write;

pub use lists::{List, Reporter};
pub use write::Format;

use crate::poll::{Link, Snapshot};
use serde_json::Value;
use std::sync::Arc;

/// What every row of a list has.
struct Shape {
    /// The list's key in JSON.
    key: &'static str,
    /// Fields are only ever added.
    fields: &'static [&'static str],
    headings: &'static [&'static str],
}

/// One list of a subcommand.
pub struct Report {
    shape: Shape,
    rows: Vec<Row>,
    pub failures: Vec<Failure>,
}

struct Row {
    /// One for each field.
    values: Vec<Value>,
    /// One for each heading.
    cells: Vec<String>,
}

#[derive(Debug, PartialEq, serde::Serialize)]
pub struct Failure {
    pub host: String,
    pub source: String,
    pub message: String,
}

impl Report {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }
}

pub fn failures(snapshots: &[Arc<Snapshot>]) -> Vec<Failure> {
    let mut failures = Vec::new();
    for snapshot in snapshots {
        let mut add = |source: &str, message: &String| {
            failures.push(Failure {
                host: snapshot.name().to_owned(),
                source: source.to_owned(),
                message: message.clone(),
            })
        };
        if let Link::Stopped(why) | Link::Retrying(why) = &snapshot.link {
            add("connection", why);
        }
        if let Some(fault) = snapshot.scheduler_fault() {
            add("scheduler", &fault.to_string());
        }
        for (name, reading) in snapshot.sources() {
            match (
                name.strip_prefix("quota "),
                &reading.error.or(reading.gaps.failure()),
            ) {
                (Some(path), Some(why)) => add("quotas", &format!("{path}: {why}")),
                (None, Some(why)) => add(name.trim_start_matches("all "), why),
                (_, None) => {}
            }
        }
    }

    // My jobs can come from the listing of everyone's, and then share its failure.
    failures.dedup();
    failures
}
