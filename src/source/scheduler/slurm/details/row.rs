//! The details of a job that `squeue` still lists.

use super::log_paths::{Patterns, Run};
use crate::{
    model::{Dependency, Details, Job},
    source::scheduler::slurm::{chains::awaited_id, fields},
};

/// Each field and its width in bytes. They are fixed, as releases before 20.02 take no suffix.
const COLUMNS: [(&str, usize); 10] = [
    ("jobid", 12),
    ("batchhost", 64),
    ("qos", 64),
    ("dependency", 1024),
    ("workdir", 1024),
    ("command", 1024),
    ("stdout", 1024),
    ("stderr", 1024),
    ("restartcnt", 12),
    ("sluid", 24),
];

/// How many of those are asked of a release whose logs cannot name a run.
const COMMON_COLUMNS: usize = 8;

/// The columns that one release is asked for.
#[derive(Clone, Copy)]
pub struct Format(&'static [(&'static str, usize)]);

impl Format {
    pub fn new(names_logs_by_run: bool) -> Self {
        if names_logs_by_run {
            Self(&COLUMNS)
        } else {
            Self(&COLUMNS[..COMMON_COLUMNS])
        }
    }

    /// The argument of `squeue -O`.
    pub fn argument(self) -> String {
        let columns = self.0.iter().map(|(name, width)| format!("{name}:{width}"));
        columns.collect::<Vec<_>>().join(",")
    }

    fn width(self) -> usize {
        self.0.iter().map(|(_, width)| width).sum()
    }
}

pub struct Row {
    batch_host: String,
    qos: String,
    dependency: String,
    directory: String,
    command: String,
    stdout: String,
    stderr: String,
    restarts: String,
    sluid: String,
}

impl Row {
    /// The row of job `number`. The id of an array brings a row for each of its tasks.
    pub fn find(listing: &[u8], format: Format, number: u64) -> Option<Self> {
        let width = format.width();
        let first_column = format!("{number:<0$}", COLUMNS[0].1);

        // A path can hold a newline, and a site's wrapper script may print lines of its own. So a
        // row is known by its id and its length.
        let line_ends = memchr::memchr_iter(b'\n', listing);
        let mut lines = line_ends.filter_map(|end| listing.get(end.checked_sub(width)?..end));
        lines
            .rfind(|line| line.starts_with(first_column.as_bytes()))
            .map(Self::cut)
    }

    fn cut(mut line: &[u8]) -> Self {
        let columns = COLUMNS.map(|(_, width)| {
            let (column, rest) = line.split_at(width.min(line.len()));
            line = rest;

            let padded = String::from_utf8_lossy(column);
            fields::value(padded.trim_end_matches([' ', '\n'])).to_owned()
        });

        let [
            _number,
            batch_host,
            qos,
            dependency,
            directory,
            command,
            stdout,
            stderr,
            restarts,
            sluid,
        ] = columns;
        Self {
            batch_host,
            qos,
            dependency,
            directory,
            command,
            stdout,
            stderr,
            restarts,
            sluid,
        }
    }

    pub fn patterns(&self, job: &Job) -> Patterns {
        // The row is that of the job's latest run, which may be on other nodes than `job`.
        let nodes = job.node_names();
        let node = match nodes.first() {
            Some(first) if !nodes.iter().any(|node| *node == self.batch_host) => first.to_string(),
            _ => self.batch_host.clone(),
        };

        Patterns {
            directory: self.directory.clone(),
            stdout: self.stdout.clone(),
            stderr: self.stderr.clone(),
            run: Run {
                node,
                restarts: self.restarts.clone(),
                sluid: self.sluid.clone(),
            },
        }
    }

    /// All but the paths of the logs.
    pub fn into_details(self) -> Details {
        let mut details = Details {
            dependencies: dependencies(&self.dependency),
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
    fn a_row_is_found_among_a_wrappers_lines() {
        let format = Format::new(false);
        let row = |number| {
            format!(
                "{number:<12}{:<1$}\n",
                format!("n{number}"),
                format.width() - 12
            )
        };
        let listing = format!("News\n{}{}Goodbye\n", row(7), row(71));
        let host = |listing: &str| Some(Row::find(listing.as_bytes(), format, 7)?.batch_host);

        assert_eq!(host(&listing).unwrap(), "n7");
        assert_eq!(host(&listing[..2000]), None);
    }

    #[test]
    fn dependencies_in_old_and_new_spelling() {
        let found: Vec<_> = dependencies("afterok:5(unfulfilled)?afterany:6_*:7+10,singleton")
            .iter()
            .map(|Dependency { condition, id, .. }| format!("{condition} {id}"))
            .collect();

        assert_eq!(found, ["afterok 5", "afterany 6", "afterany 7"]);
    }
}
