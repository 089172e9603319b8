//! What Slurm says about one job: its paths, its dependencies, its priority and its use so far.

use super::{Slurm, fields};
use crate::{
    model::{Dependency, Details, Job, JobState, JobUsage, Logs, units},
    source::{Error, Result, logs::resolve},
    transport::{quote, random_token},
};

/// Fixed widths, as releases before 20.02 take no suffix.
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

/// The row of job `number`. The id of an array brings a row for each of its tasks.
fn row(listing: &[u8], number: u64) -> Option<[String; 8]> {
    let width: usize = COLUMNS.iter().map(|(_, width)| width).sum();
    let cut = |mut row: &[u8]| {
        COLUMNS.map(|(_, width)| {
            let (column, rest) = row.split_at(width.min(row.len()));
            row = rest;
            fields::value(String::from_utf8_lossy(column).trim_end_matches([' ', '\n'])).to_owned()
        })
    };
    // From the end, as a wrapper may print a line first. A row that is cut off then has no id.
    listing
        .rchunks_exact(width + 1)
        .map(cut)
        .find(|row| row[0] == number.to_string())
}

/// Expands a file name pattern here, as every release leaves some of it undone.
pub fn expand(pattern: &str, job: &Job, host: &str) -> String {
    if pattern.contains('\\') {
        return pattern.replace('\\', "");
    }
    let (mut path, mut rest) = (String::new(), pattern);
    while let Some((plain, after)) = rest.split_once('%') {
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let width = after[..digits].parse().unwrap_or(0).min(10);
        let task = job.array.as_ref().map(|array| array.tasks.first());
        let value = match after.as_bytes().get(digits) {
            Some(b'%') => "%".to_owned(),
            Some(b'A') => format!(
                "{:0width$}",
                if task.is_some() {
                    job.parsed_id.number
                } else {
                    job.number
                }
            ),
            // Outside an array, Slurm prints its "no value".
            Some(b'a') => format!("{:0width$}", task.unwrap_or(u32::MAX - 1)),
            Some(b'b') => format!("{:0width$}", task.unwrap_or(u32::MAX - 1) % 10),
            Some(b'j' | b'J') => format!("{:0width$}", job.number),
            Some(b'n' | b't') => format!("{:0width$}", 0),
            Some(b's') => "batch".to_owned(),
            Some(b'N') if !host.is_empty() => host.to_owned(),
            Some(b'u') => job.user.to_string(),
            Some(b'x') => job.name.to_string(),
            _ => {
                path.extend([plain, "%"]);
                rest = after;
                continue;
            }
        };
        path.extend([plain, &value]);
        rest = &after[digits + 1..];
    }
    path + rest
}

pub fn logs(job: &Job, directory: &str, [stdout, stderr]: [&str; 2], host: &str) -> Logs {
    // Through 22.05, squeue names the default file of a plain job for an array's task too.
    let is_default =
        stdout.is_empty() || stdout == resolve(directory, &format!("slurm-{}.out", job.number));
    let default = if job.array.is_some() {
        "slurm-%A_%a.out"
    } else {
        "slurm-%j.out"
    };
    let path = |pattern| resolve(directory, &expand(pattern, job, host));
    Logs {
        stdout: path(if is_default { default } else { stdout }),
        stderr: (!stderr.is_empty() && stderr != stdout).then(|| path(stderr)),
        if_missing: None,
    }
}

/// `afterok:5(unfulfilled),afterany:6_*:7+10`
fn dependencies(text: &str) -> Vec<Dependency> {
    let mut found = Vec::new();
    for mut words in text.split([',', '?']).map(|clause| clause.split(':')) {
        let condition = words.next().unwrap_or_default();
        for word in words {
            let id = word.split(['(', '+']).next().unwrap_or(word);
            found.push(Dependency {
                condition: condition.into(),
                id: id.trim_end_matches("_*").into(),
                must_succeed: condition == "afterok",
            });
        }
    }
    found
}

/// From `sstat -o AveCPU,MaxRSS,NTasks`. With no plugin that gathers them, the figures are empty or absurd.
fn usage(text: &str) -> Option<JobUsage> {
    let mut usage = JobUsage::default();
    for line in text.lines() {
        let &[cpu, memory, tasks] = line.split('|').collect::<Vec<_>>().as_slice() else {
            continue;
        };
        let (Some(memory), Ok(tasks @ 1..)) = (units::parse_bytes(memory, 1), tasks.parse::<u32>())
        else {
            continue;
        };
        let cpu = units::parse_clock(cpu)
            .filter(|&seconds| seconds < 1e9)
            .map(|seconds| seconds * f64::from(tasks));
        usage.cpu_seconds = cpu
            .map(|cpu| cpu + usage.cpu_seconds.unwrap_or(0.0))
            .or(usage.cpu_seconds);
        usage.peak_memory = usage.peak_memory.max(memory.checked_mul(tasks.into()));
        usage.memory_is_estimate |= tasks > 1;
    }
    (usage != JobUsage::default()).then_some(usage)
}

/// The value of an option in the command line that submitted a job.
fn submitted_option(line: &str, short: &str, long: &str) -> String {
    let words = shlex::split(line).unwrap_or_default();
    let after_flag = words
        .windows(2)
        .find(|pair| pair[0] == short || pair[0] == long)
        .map(|pair| pair[1].as_str());
    after_flag
        .or_else(|| {
            words
                .iter()
                .find_map(|word| word.strip_prefix(long)?.strip_prefix('='))
        })
        .unwrap_or_default()
        .to_owned()
}

impl Slurm {
    pub(super) async fn read_details(&self, job: &Job) -> Result<Details> {
        let id = self.address(job)?;
        let format = COLUMNS
            .map(|(name, width)| format!("{name}:{width}"))
            .join(",");
        let cluster = self.cluster_option();
        let (first, second) = match job.state {
            JobState::Pending => (
                format!(
                    "sprio{cluster} -h -j {id} -o 'age %A, fair share %F, size %J, partition %P, QoS %Q'"
                ),
                format!(
                    "sshare{cluster} -nP -U -u {} -o Account,FairShare",
                    quote(&job.user)
                ),
            ),
            // sstat knows only the login's own cluster, where that id is another job.
            JobState::Running if !self.cluster.is_remote => (
                format!("sstat -a -nP -j {} -o AveCPU,MaxRSS,NTasks", job.number),
                ":".to_owned(),
            ),
            _ => (":".to_owned(), ":".to_owned()),
        };
        let scripts = [
            format!("squeue --local -h -a -t all -j {id} -O {format}"),
            first,
            second,
        ]
        .map(|script| self.script(&script));
        let outputs = self
            .shell
            .run_all([&scripts[0], &scripts[1], &scripts[2]], 40)
            .await;
        let [listed, first, second] =
            outputs.map_err(|error| Error::unanswered("squeue", error))?;
        let Some([_, host, qos, depends, directory, command, stdout, stderr]) =
            row(&listed.stdout, job.number)
        else {
            return if job.is_over() {
                self.past_details(job).await
            } else {
                Err(Error::of("squeue", &listed))
            };
        };
        let mut details = Details {
            dependencies: dependencies(&depends),
            logs: Some(logs(job, &directory, [&stdout, &stderr], &host)),
            directory: Some(directory),
            ..Details::default()
        };
        details.note("QoS", qos);
        details.note("Command", command);
        if job.state == JobState::Running {
            details.usage = usage(&first.text());
        } else if job.state == JobState::Pending {
            let factors = first
                .text()
                .lines()
                .find(|line| line.starts_with("age "))
                .map(|line| {
                    line.split_whitespace()
                        .collect::<Vec<_>>()
                        .join(" ")
                        .replace(" ,", ",")
                });
            details.note("Priority from", factors.unwrap_or_default());
            let share = second
                .text()
                .lines()
                .filter_map(|line| line.trim().split_once('|'))
                .find(|(account, _)| *account == job.account)
                .and_then(|(_, share)| share.parse::<f64>().ok());
            details.note(
                "Fair share",
                share
                    .map(|share| format!("{share:.2} (1 is best)"))
                    .unwrap_or_default(),
            );
        }
        Ok(details)
    }

    /// Accounting keeps the log's path from 24.05, and the submitting command from 21.08.
    async fn past_details(&self, job: &Job) -> Result<Details> {
        let extra = if self.is_before((21, 8)) {
            "JobID,JobID"
        } else if self.is_before((24, 5)) {
            "SubmitLine,JobID"
        } else {
            "StdOut,StdErr"
        };
        let token = format!("~{}", random_token());
        let id = self.address(job)?;
        let output = self
            .sacct(&format!(
                "-n -X -p --delimiter={} -j {id} -o JobIDRaw,WorkDir,{extra}",
                quote(&token)
            ))
            .await?;
        let rows = fields::table(
            &output.stdout,
            &token,
            |[number, directory, third, fourth]| {
                let (patterns, if_missing) = match extra {
                    "StdOut,StdErr" => ([third.to_owned(), fourth.to_owned()], None),
                    _ => (
                        [
                            submitted_option(third, "-o", "--output"),
                            submitted_option(third, "-e", "--error"),
                        ],
                        Some(
                            "This Slurm forgets where a finished job wrote its log, so the path is a guess.",
                        ),
                    ),
                };
                let host = job.node_names().into_iter().next().unwrap_or_default();
                let logs = Logs {
                    if_missing,
                    ..logs(job, directory, [&patterns[0], &patterns[1]], &host)
                };
                (number == job.number.to_string()).then(|| Details {
                    directory: Some(directory.to_owned()),
                    logs: Some(logs),
                    ..Details::default()
                })
            },
        );
        let found = rows.and_then(|mut rows| rows.value.pop());
        found.ok_or_else(|| {
            Error::Refused("neither the queue nor accounting has it any more".to_owned())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::scheduler::slurm::jobs::identity;

    fn path(id: &str, number: u64, pattern: &str) -> String {
        logs(
            &Job {
                number,
                name: "train".into(),
                user: "ana".into(),
                ..identity(id).unwrap()
            },
            "/w",
            [pattern, ""],
            "n1",
        )
        .stdout
    }

    #[test]
    fn each_task_opens_its_own_file() {
        assert_eq!(path("35_1", 36, "%j.out"), "/w/36.out");
        assert_eq!(path("34_1", 36, "/w/slurm-36.out"), "/w/slurm-34_1.out");
        assert_eq!(
            path("6", 6, "/l/jid-%A_jname-%x.log"),
            "/l/jid-6_jname-train.log"
        );
        assert_eq!(
            path("35", 35, "p-%5j-%N-%u-%%-%é%"),
            "/w/p-00035-n1-ana-%-%é%"
        );
        assert_eq!(path("6", 6, ""), "/w/slurm-6.out");
    }

    #[test]
    fn dependencies_in_old_and_new_spelling() {
        let found = dependencies("afterok:5(unfulfilled)?afterany:6_*:7+10,singleton");
        assert_eq!(
            found
                .iter()
                .map(|Dependency { condition, id, .. }| format!("{condition} {id}"))
                .collect::<Vec<_>>(),
            ["afterok 5", "afterany 6", "afterany 7"]
        );
    }

    #[test]
    fn absurd_usage_is_unknown() {
        assert_eq!(usage("213503982334-14:25:51||0"), None);
        assert_eq!(
            usage("01:00.000|1024K|2").unwrap(),
            JobUsage {
                cpu_seconds: Some(120.0),
                peak_memory: Some(2 << 20),
                memory_is_estimate: true
            }
        );
    }
}
