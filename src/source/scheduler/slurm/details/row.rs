//! The details of a job that `squeue` still lists.

use super::log_paths::logs;
use crate::{
    model::{Dependency, Details, Job},
    source::scheduler::slurm::{chains::awaited_id, fields},
};

/// Each field and its width in bytes. They are fixed, as releases before 20.02 take no suffix.
const COLUMNS: [(&str, usize); 8] = [
    ("jobid", 12),
    ("batchhost", 64),
    ("qos", 64),
    ("dependency", 1024),
    ("workdir", 1024),
    ("command", 1024),
    ("stdout", 1024),
    ("stderr", 1024),
];

/// The argument of `squeue -O`.
pub fn format() -> String {
    COLUMNS
        .map(|(name, width)| format!("{name}:{width}"))
        .join(",")
}

pub struct Row {
    number: String,
    batch_host: String,
    qos: String,
    dependency: String,
    directory: String,
    command: String,
    stdout: String,
    stderr: String,
}

impl Row {
    /// The row of job `number`. The id of an array brings a row for each of its tasks.
    pub fn find(listing: &[u8], number: u64) -> Option<Self> {
        let width: usize = COLUMNS.iter().map(|(_, width)| width).sum();
        let line_length = width + "\n".len();
        let number = number.to_string();

        // Rows are counted from the end, as a site's wrapper script may print a line first. If the
        // listing is cut off, no row then has the id in its place.
        listing
            .rchunks_exact(line_length)
            .map(Self::cut)
            .find(|row| row.number == number)
    }

    fn cut(mut line: &[u8]) -> Self {
        let columns = COLUMNS.map(|(_, width)| {
            let (column, rest) = line.split_at(width.min(line.len()));
            line = rest;

            let padded = String::from_utf8_lossy(column);
            fields::value(padded.trim_end_matches([' ', '\n'])).to_owned()
        });

        let [
            number,
            batch_host,
            qos,
            dependency,
            directory,
            command,
            stdout,
            stderr,
        ] = columns;
        Self {
            number,
            batch_host,
            qos,
            dependency,
            directory,
            command,
            stdout,
            stderr,
        }
    }

    pub fn into_details(self, job: &Job) -> Details {
        let patterns = [self.stdout.as_str(), self.stderr.as_str()];
        let logs = logs(job, &self.directory, patterns, &self.batch_host);

        let mut details = Details {
            dependencies: dependencies(&self.dependency),
            logs: Some(logs),
            directory: Some(self.directory),
            ..Details::default()
        };
        details.note("QoS", self.qos);
        details.note("Command", self.command);
        details
    }
}

/// Reads a field such as `afterok:5(unfulfilled),afterany:6_*:7+10`.
fn dependencies(text: &str) -> Vec<Dependency> {
    let mut found = Vec::new();
    for clause in text.split([',', '?']) {
        let mut words = clause.split(':');
        let condition = words.next().unwrap_or_default();

        for word in words {
            found.push(Dependency {
                condition: condition.into(),
                id: awaited_id(word).into(),
                must_succeed: condition == "afterok",
            });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependencies_in_old_and_new_spelling() {
        let found: Vec<_> = dependencies("afterok:5(unfulfilled)?afterany:6_*:7+10,singleton")
            .iter()
            .map(|Dependency { condition, id, .. }| format!("{condition} {id}"))
            .collect();

        assert_eq!(found, ["afterok 5", "afterany 6", "afterany 7"]);
    }
}
