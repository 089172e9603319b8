//! From `qacct -j` to finished jobs.

use super::{Cell, GridEngine};
use crate::{
    model::{ArrayPart, Job, JobState, JobUsage, ParsedId, TaskSet, Time, units},
    source::{Error, HistoryQuery, Partial, Result, scheduler::actions::digits},
    transport::{Command, quote},
};
use chrono::NaiveDateTime;
use compact_str::format_compact;

/// Son of Grid Engine's form, Univa's, and Open Cluster Scheduler's.
fn time(text: &str) -> Option<Time> {
    let parsed = [
        "%a %b %e %H:%M:%S %Y",
        "%m/%d/%Y %H:%M:%S%.f",
        "%Y-%m-%d %H:%M:%S%.f",
    ]
    .iter()
    .find_map(|format| NaiveDateTime::parse_from_str(text, format).ok());
    Some(parsed?.and_utc().timestamp()).filter(|&time| time > 0)
}

fn job(record: &str, cell: &Cell) -> Option<Job> {
    let get = |key: &str| {
        record
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(' '))
            .unwrap_or_default()
            .trim()
    };
    let first_word = |key| get(key).split_whitespace().next().unwrap_or_default();
    let named = |key| {
        Some(get(key))
            .filter(|&value| value != "NONE")
            .unwrap_or_default()
    };
    let request = |name: &str| {
        get("category")
            .split([' ', ','])
            .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    };
    let (number, task, slots) = (
        digits::<u64>(get("jobnumber"))?,
        digits::<u32>(get("taskid")),
        digits::<u32>(get("slots")),
    );
    let (failed, status) = (
        digits::<u32>(first_word("failed"))?,
        digits::<i32>(first_word("exit_status"))?,
    );
    let (started, ended) = (time(get("start_time")), time(get("end_time")));
    let time_limit = request("h_rt")
        .and_then(units::parse_seconds)
        .or_else(|| cell.queue(get("qname"))?.time_limit);
    let ran_out = started
        .zip(ended)
        .zip(time_limit)
        .is_some_and(|((start, end), limit)| units::between(start, end) >= limit);
    let (state, reason) = match (failed, status) {
        _ if !named("deleted_by").is_empty() => (JobState::Cancelled, ""),
        (0, 0) => (JobState::Completed, ""),
        (37 | 44 | 100, _) if ran_out => (JobState::Failed, "timeout"),
        (46, _) => (JobState::Failed, "out of memory"),
        (0 | 100, _) => (JobState::Failed, ""),
        _ => (
            JobState::Failed,
            get("failed").split_once(": ").map_or("", |(_, why)| why),
        ),
    };
    let signal = u8::try_from(status - 128)
        .ok()
        .filter(|signal| (1..=64).contains(signal));
    let times = slots.filter(|_| cell.gpus_per_slot).unwrap_or(1);
    let usage = JobUsage {
        cpu_seconds: get("cpu").trim_end_matches('s').parse().ok(),
        peak_memory: units::parse_bytes(get("maxvmem"), 1).filter(|&peak| peak > 0),
        memory_is_estimate: false,
    };
    Some(Job {
        id: task.map_or_else(
            || format_compact!("{number}"),
            |task| format_compact!("{number}.{task}"),
        ),
        parsed_id: ParsedId::new(number, task.unwrap_or(0)),
        number,
        array: task.map(|task| {
            Box::new(ArrayPart {
                id: format_compact!("{number}"),
                tasks: TaskSet::one(task),
                limit: None,
                notation: None,
            })
        }),
        name: get("jobname").into(),
        user: get("owner").into(),
        account: named("project").into(),
        queue: get("qname").into(),
        state,
        native_state: format_compact!("failed {failed}, exit_status {status}"),
        reason: reason.into(),
        cpus: slots,
        gpus: Some(
            request(&cell.gpu_resource)
                .and_then(digits::<u32>)
                .unwrap_or(0)
                .saturating_mul(times),
        ),
        memory: request("h_vmem")
            .and_then(|size| units::parse_bytes(size, 1)?.checked_mul(slots?.into())),
        nodes: get("hostname").into(),
        submitted: time(get("qsub_time")),
        started,
        ended: ended.or(time(get("qsub_time"))),
        time_limit,
        exit_code: Some(status).filter(|_| signal.is_none() && started.is_some()),
        signal,
        usage: Some(Box::new(usage)),
        ..Job::default()
    })
}

/// A job that ran twice has two records, and the last one counts.
pub fn parse(text: &str, cell: &Cell) -> Option<Partial<Vec<Job>>> {
    let records = text
        .rsplit("\n=====")
        .filter(|record| record.contains("\njobnumber"));
    let mut jobs = Partial::collect(records.map(|record| job(record, cell)))?;
    jobs.value.sort_by_key(|job| job.parsed_id);
    jobs.value.dedup_by_key(|job| job.parsed_id);
    Some(jobs)
}

impl GridEngine {
    pub(super) async fn read_history(&self, query: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>> {
        let command = match query {
            HistoryQuery::Job(target) => format!("qacct -j {}", target.number),
            // -E goes by the end of a job, where a release has it. Otherwise the window goes by its start.
            HistoryQuery::Since(user, time) => {
                let owner = user
                    .map(|user| format!("-o {}", quote(user)))
                    .unwrap_or_default();
                format!(
                    "qacct $(qacct -help 2>&1 | head -c 65536 | grep -q -e '-E\\]' && echo -E) {owner} -b $(date -d @{time} +%Y%m%d%H%M) -j"
                )
            }
        };
        let output = self
            .shell
            .run(Command::listing(
                format!("export TZ=UTC; {command}"),
                "jobnumber",
            ))
            .await;
        let output = output.map_err(|error| Error::unanswered("qacct", error))?;

        // Many sites keep the accounting file on the qmaster alone.
        if output.stderr.contains("accounting: No such file") {
            return Err(Error::Unsupported(format!("qacct: {}", output.complaint())));
        }
        let has_none = ["not found", "no jobs running since"]
            .iter()
            .any(|sign| output.stderr.contains(sign));
        if output.could_not_run() || (output.status != 0 && !has_none) {
            return Err(Error::of("qacct", &output));
        }

        let cell = self.cell().await?;
        let mut jobs = parse(&output.text(), &cell.value)
            .ok_or_else(|| Error::unreadable("qacct", &self.info))?;
        jobs.gaps.add(&cell.gaps);
        Ok(jobs)
    }
}
