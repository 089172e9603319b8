//! From `qacct -j` to finished jobs.

use super::{GridEngine, cell::Cell};
use crate::{
    model::{
        ArrayPart, Job, JobState, JobUsage, ParsedId, TaskSet, Time,
        units::{self, digits},
    },
    source::{Error, HistoryQuery, Partial, Result},
    transport::{Command, Output, quote},
};
use chrono::NaiveDateTime;
use compact_str::format_compact;
use std::ops::RangeInclusive;

/// Son of Grid Engine's form, Univa's, and Open Cluster Scheduler's.
const TIME_FORMATS: [&str; 3] = [
    "%a %b %e %H:%M:%S %Y",
    "%m/%d/%Y %H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f",
];

/// Expands to `-E` where a release has it, which selects jobs by their end and not by their start.
const BY_END_IF_POSSIBLE: &str =
    r"$(qacct -help 2>&1 | head -c 65536 | grep -q -e '-E\]' && echo -E)";

/// What `qacct` says, with a failing exit status, when no job matches.
const SIGNS_OF_NO_JOBS: [&str; 2] = ["not found", "no jobs running since"];

/// A job that a signal ended has this exit status plus the signal's number.
const SIGNAL_BASE: i32 = 128;
const SIGNALS: RangeInclusive<u8> = 1..=64;

/// The codes in the field `failed`, which tells what went wrong in Grid Engine's own view.
mod failed {
    pub const NOTHING: u32 = 0;
    /// The qmaster enforced a limit, which may be on time or on something else.
    pub const QMASTER_LIMIT: u32 = 37;
    pub const EXECD_TIME_LIMIT: u32 = 44;
    pub const EXECD_MEMORY_LIMIT: u32 = 46;
    /// The job started, and was then killed.
    pub const AFTER_JOB: u32 = 100;
}

impl GridEngine {
    pub(super) async fn read_history(&self, query: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>> {
        let script = format!("export TZ=UTC; {}", qacct_command(query));
        let output = self.shell.run(Command::listing(script, "jobnumber")).await;
        let output = output.map_err(|error| Error::unanswered("qacct", error))?;
        check_answer(&output)?;

        let cell = self.cell().await?;
        let text = output.text();
        let mut jobs =
            parse(&text, &cell.value).ok_or_else(|| Error::unreadable("qacct", &self.info))?;
        jobs.gaps.add(&cell.gaps);

        self.accounting_notes.lock().await.learn(&text, &self.user);

        let mut log_memory = self.log_memory.lock().await;
        for directory in directories(&text) {
            log_memory.note_directory(directory);
        }

        Ok(jobs)
    }
}

fn qacct_command(query: HistoryQuery) -> String {
    match query {
        HistoryQuery::Job(target) => format!("qacct -j {}", target.number),
        HistoryQuery::Since(user, time) => {
            let owner = user
                .map(|user| format!("-o {}", quote(user)))
                .unwrap_or_default();

            format!("qacct {BY_END_IF_POSSIBLE} {owner} -b $(date -d @{time} +%Y%m%d%H%M) -j")
        }
    }
}

fn check_answer(output: &Output) -> Result<()> {
    // Many sites keep the accounting file on the qmaster alone.
    if output.stderr.contains("accounting: No such file") {
        return Err(Error::Unsupported(format!("qacct: {}", output.complaint())));
    }

    let has_no_jobs = SIGNS_OF_NO_JOBS
        .iter()
        .any(|sign| output.stderr.contains(sign));
    let has_failed = output.status != 0 && !has_no_jobs;
    if output.could_not_run() || has_failed {
        return Err(Error::of("qacct", output));
    }

    Ok(())
}

/// The jobs in order of their ids. A job that ran twice has two records, and the last one counts.
pub fn parse(text: &str, cell: &Cell) -> Option<Partial<Vec<Job>>> {
    let mut jobs = Partial::collect(records(text).map(|record| job(record, cell)))?;

    jobs.value.sort_by_key(|job| job.parsed_id);
    jobs.value.dedup_by_key(|job| job.parsed_id);
    Some(jobs)
}

/// The newest first.
pub(super) fn records(text: &str) -> impl Iterator<Item = Record<'_>> {
    text.rsplit("\n=====")
        .filter(|record| record.contains("\njobnumber"))
        .map(Record)
}

/// Where the jobs ran, which Univa's and Altair's records tell.
fn directories(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter_map(|line| Some(line.strip_prefix("cwd ")?.trim()))
        .filter(|directory| directory.starts_with('/'))
}

/// The `key value` lines of one run of a job.
#[derive(Clone, Copy)]
pub(super) struct Record<'a>(&'a str);

impl<'a> Record<'a> {
    /// The value of `key`, or the empty string.
    pub fn get(self, key: &str) -> &'a str {
        self.0
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(' '))
            .unwrap_or_default()
            .trim()
    }

    /// As [`Self::get`], for a name that reads `NONE` if there is none.
    pub fn name(self, key: &str) -> &'a str {
        match self.get(key) {
            "NONE" => "",
            name => name,
        }
    }

    /// The number before its explanation, as in `137 (Killed)`.
    fn code<T: std::str::FromStr>(self, key: &str) -> Option<T> {
        digits(self.get(key).split_whitespace().next()?)
    }

    /// What the job asked for of a resource. `category` holds its options, such as `-l a=1,b=2`.
    fn request(self, resource: &str) -> Option<&'a str> {
        self.get("category")
            .split([' ', ','])
            .find_map(|pair| pair.strip_prefix(resource)?.strip_prefix('='))
    }

    pub fn time(self, key: &str) -> Option<Time> {
        let text = self.get(key);
        let time = TIME_FORMATS
            .iter()
            .find_map(|format| NaiveDateTime::parse_from_str(text, format).ok())?;

        let epoch = time.and_utc().timestamp();
        (epoch > 0).then_some(epoch)
    }
}

fn job(record: Record, cell: &Cell) -> Option<Job> {
    let number = digits(record.get("jobnumber"))?;
    let failure = record.code("failed")?;
    let status = record.code("exit_status")?;
    let slots = digits(record.get("slots"));

    let mut job = Job {
        number,
        name: record.get("jobname").into(),
        user: record.get("owner").into(),
        account: record.name("project").into(),
        queue: record.get("qname").into(),
        native_state: format_compact!("failed {failure}, exit_status {status}"),
        cpus: slots,
        gpus: gpus(record, cell, slots),
        memory: cell.memory(|resource| record.request(resource), slots),
        nodes: record.get("hostname").into(),
        submitted: record.time("qsub_time"),
        started: record.time("start_time"),
        ended: record.time("end_time"),
        time_limit: time_limit(record, cell),
        usage: Some(Box::new(usage(record))),
        ..Job::default()
    };

    set_id(&mut job, digits(record.get("taskid")));
    set_state(&mut job, record, failure, status);
    set_exit(&mut job, status);

    // A job that never ran has no end of its own.
    job.ended = job.ended.or(job.submitted);
    Some(job)
}

fn set_id(job: &mut Job, task: Option<u32>) {
    let number = job.number;
    job.parsed_id = ParsedId::new(number, task.unwrap_or(0));

    let Some(task) = task else {
        job.id = format_compact!("{number}");
        return;
    };

    job.id = format_compact!("{number}.{task}");
    job.array = Some(Box::new(ArrayPart {
        id: format_compact!("{number}"),
        tasks: TaskSet::one(task),
        limit: None,
        notation: None,
    }));
}

fn set_state(job: &mut Job, record: Record, failure: u32, status: i32) {
    if !record.name("deleted_by").is_empty() {
        job.state = JobState::Cancelled;
    } else if failure == failed::NOTHING && status == 0 {
        job.state = JobState::Completed;
    } else {
        job.state = JobState::Failed;
        job.reason = failure_reason(job, record, failure).into();
    }
}

fn failure_reason<'a>(job: &Job, record: Record<'a>, failure: u32) -> &'a str {
    use failed::{AFTER_JOB, EXECD_MEMORY_LIMIT, EXECD_TIME_LIMIT, NOTHING, QMASTER_LIMIT};

    match failure {
        QMASTER_LIMIT | EXECD_TIME_LIMIT | AFTER_JOB if ran_out_of_time(job) => "timeout",
        EXECD_MEMORY_LIMIT => "out of memory",
        NOTHING | AFTER_JOB => "",
        // The field reads `CODE : REASON`.
        _ => record
            .get("failed")
            .split_once(": ")
            .map_or("", |(_, reason)| reason),
    }
}

fn ran_out_of_time(job: &Job) -> bool {
    match (job.started, job.ended, job.time_limit) {
        (Some(start), Some(end), Some(limit)) => units::between(start, end) >= limit,
        _ => false,
    }
}

fn set_exit(job: &mut Job, status: i32) {
    job.signal = u8::try_from(status - SIGNAL_BASE)
        .ok()
        .filter(|signal| SIGNALS.contains(signal));

    let has_exited = job.started.is_some() && job.signal.is_none();
    job.exit_code = has_exited.then_some(status);
}

/// Some releases print no `category`, and then nothing tells whether the job had GPUs.
fn gpus(record: Record, cell: &Cell, slots: Option<u32>) -> Option<u32> {
    if record.get("category").is_empty() {
        return None;
    }

    match record.request(&cell.gpu_resource) {
        Some(request) => cell.gpus(request, slots),
        None => Some(0),
    }
}

/// The job's own limit, or else its queue's.
fn time_limit(record: Record, cell: &Cell) -> Option<u64> {
    record
        .request("h_rt")
        .and_then(units::parse_seconds)
        .or_else(|| cell.queue(record.get("qname"))?.time_limit)
}

fn usage(record: Record) -> JobUsage {
    let peak_memory = units::parse_bytes(record.get("maxvmem"), 1);

    JobUsage {
        cpu_seconds: record.get("cpu").trim_end_matches('s').parse().ok(),
        peak_memory: peak_memory.filter(|&peak| peak > 0),
        memory_is_estimate: false,
    }
}
