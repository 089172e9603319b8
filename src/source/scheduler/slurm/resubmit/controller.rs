//! What the controller still has of a job. It forgets one a few minutes after its end.

use crate::{
    model::{Job, units::digits},
    source::{
        Error, Result,
        scheduler::slurm::{Slurm, fields},
    },
};

/// Each field of `squeue -O` and its width in bytes. They are padded on the left, which keeps the
/// spaces at the end of a path or of the last argument, and which every release can do.
const COLUMNS: [(&str, usize); 10] = [
    ("jobid", 12),
    ("username", 64),
    ("submittime", 24),
    ("restartcnt", 12),
    ("workdir", 4096),
    ("stdin", 4096),
    ("stdout", 4096),
    ("stderr", 4096),
    ("comment", 4096),
    ("command", MAX_COMMAND),
];
const MAX_COMMAND: usize = 32 << 10;

/// The id of an array brings every task, and only the first is read.
const MAX_REPLY: usize = 256 << 10;

#[derive(Debug, Clone, Default)]
pub struct Remembered {
    /// The id under which it was found.
    pub address: String,
    /// The raw id.
    pub number: String,
    pub directory: String,
    /// The patterns of these paths are not filled in.
    pub stdin: String,
    pub stdout: String,
    pub stderr: String,
    pub comment: String,
    /// The script's path. Before 23.02, its arguments follow.
    pub command: String,
    /// From 25.11.
    pub submit_line: Option<String>,
    /// The `key=value` pairs of `scontrol show job`, parted by spaces.
    settings: String,
}

impl Slurm {
    pub(super) async fn read_remembered(&self, job: &Job) -> Result<Option<Remembered>> {
        let columns = COLUMNS.map(|(name, width)| format!("{name}:.{width}"));
        let (squeue, states) = (self.squeue(), self.every_state());
        let cluster = self.cluster_option();

        for address in super::addresses(job) {
            let format = columns.join(",");
            let list = format!("{squeue} -h -t {states} -j {address} -O {format}");
            let Some(row) = self.ask_of_job("squeue", &list).await? else {
                continue;
            };

            let row = first_row(&row).ok_or_else(|| self.unreadable("squeue", &row))?;
            let Some(mut remembered) = Remembered::of_row(row, job) else {
                return Ok(None);
            };

            let show = format!("scontrol{cluster} show job {address}");
            let Some(record) = self.ask_of_job("scontrol", &show).await? else {
                continue;
            };

            remembered.address = address;
            remembered.add_record(&String::from_utf8_lossy(&record), &job.name);
            if remembered.setting("JobId").is_empty() {
                return Err(self.unreadable("scontrol", &record));
            }
            return Ok(Some(remembered));
        }
        Ok(None)
    }

    /// The start of what `command` prints. `None` if the controller does not know the job.
    async fn ask_of_job(&self, tool: &str, command: &str) -> Result<Option<Vec<u8>>> {
        let script = format!("{command} | head -c {MAX_REPLY}");
        let output = self.ask(tool, &script).await?;

        if !output.stdout.is_empty() {
            Ok(Some(output.stdout))
        } else if output.stderr.trim().is_empty() || output.stderr.contains("Invalid job id") {
            Ok(None)
        } else {
            Err(Error::of(tool, &output))
        }
    }
}

/// A path can hold a newline, and a site's wrapper script may print lines of its own. So a row is
/// known by its id and its length.
pub fn first_row(listing: &[u8]) -> Option<[String; COLUMNS.len()]> {
    let width = COLUMNS.iter().map(|(_, width)| width).sum();
    let line_ends = memchr::memchr_iter(b'\n', listing);

    let mut lines = line_ends.filter_map(|end| listing.get(end.checked_sub(width)?..end));
    let mut line = lines.find(|line| {
        let id = line[..COLUMNS[0].1].trim_ascii_start();
        !id.is_empty() && id.iter().all(u8::is_ascii_digit)
    })?;

    Some(COLUMNS.map(|(_, width)| {
        let (column, rest) = line.split_at(width);
        line = rest;

        let padded = String::from_utf8_lossy(column);
        fields::value(padded.trim_start_matches(' ')).to_owned()
    }))
}

impl Remembered {
    /// `None` if the id has passed to a later job.
    pub fn of_row(row: [String; COLUMNS.len()], job: &Job) -> Option<Self> {
        let [
            number,
            user,
            submitted,
            restarts,
            directory,
            stdin,
            stdout,
            stderr,
            comment,
            command,
        ] = row;

        // A requeued job gets a new time of submission.
        let is_later = job.submitted.is_some() && fields::time(&submitted) > job.submitted;
        if job.user != user || (is_later && restarts == "0") {
            return None;
        }

        Some(Self {
            number,
            directory,
            stdin,
            stdout,
            stderr,
            comment,
            command,
            ..Self::default()
        })
    }

    /// Takes in what `scontrol show job` has printed for a job called `name`.
    pub fn add_record(&mut self, record: &str, name: &str) {
        let mut record = record
            .split("\n\nJobId=")
            .next()
            .unwrap_or(record)
            .to_owned();

        let line = record.split_once("\n   SubmitLine=").map(|(_, rest)| rest);
        let line = line.and_then(|rest| rest.rsplit_once("\n   WorkDir="));
        self.submit_line = line.map(|(line, _)| fields::value(line).to_owned());

        // Nothing is quoted, so a text such as `a Nice=5` would pass for a setting.
        let mut texts = [
            self.submit_line.as_deref().unwrap_or_default(),
            name,
            &self.command,
            &self.directory,
            &self.stdin,
            &self.stdout,
            &self.stderr,
            &self.comment,
        ];
        texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
        for text in texts {
            if text.contains('=') && text.contains([' ', '\n']) {
                record = record.replace(text, "");
            }
        }

        self.settings = record.replace('\n', " ");
    }

    /// Empty if it has none.
    pub fn setting(&self, key: &str) -> &str {
        fields::setting(&self.settings, key)
    }

    pub fn count(&self, key: &str) -> Option<u32> {
        digits(self.setting(key)).filter(|&count| count > 0)
    }

    pub fn is_command_cut(&self) -> bool {
        self.command.len() >= MAX_COMMAND
    }

    /// `path` from the job's directory, if it lies there.
    pub fn relative<'a>(&self, path: &'a str) -> &'a str {
        let inside = path.strip_prefix(&self.directory);
        let inside = inside.and_then(|rest| rest.strip_prefix('/'));

        inside
            .filter(|_| !self.directory.is_empty())
            .unwrap_or(path)
    }
}
