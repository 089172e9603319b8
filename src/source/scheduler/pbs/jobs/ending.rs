//! How a job ended.

use crate::{
    model::{Job, JobState, Time},
    source::scheduler::pbs::record::Record,
};

// The exit statuses of jobs that the server killed at a limit.
const TORQUE_TIMEOUT: i32 = -11;
const OPENPBS_TIMEOUT: i32 = -29;
const TORQUE_OUT_OF_MEMORY: i32 = -10;
const OPENPBS_OUT_OF_MEMORY: i32 = -27;

/// A job that a signal ended has this exit status plus the signal's number.
const SIGNAL_BASE: i32 = 256;

/// The substate of a job that was deleted.
const TERMINATED: &str = "91";

pub fn set(job: &mut Job, record: &Record) {
    // TORQUE and OpenPBS spell it differently.
    let status: Option<i32> = record
        .number("", "exit_status")
        .or_else(|| record.number("", "Exit_status"));

    job.state = match status {
        Some(0) => JobState::Completed,
        Some(1..) if was_deleted(record) => JobState::Cancelled,
        Some(_) => JobState::Failed,
        // A finished element of a running array may carry no result.
        None if job.native_state == "X" => JobState::Unknown,
        None => JobState::Cancelled,
    };
    job.vanished = job.state == JobState::Unknown;
    job.reason = status.map_or("", failure_reason).into();

    job.signal = status.and_then(signal);
    job.exit_code = if job.signal.is_some() { None } else { status };
    job.ended = end_time(record);
}

fn was_deleted(record: &Record) -> bool {
    record.get("comment").contains("terminated") || record.get("substate") == TERMINATED
}

/// A negative exit status comes from PBS itself, and not from the job.
fn failure_reason(status: i32) -> &'static str {
    match status {
        TORQUE_TIMEOUT | OPENPBS_TIMEOUT => "timeout",
        TORQUE_OUT_OF_MEMORY | OPENPBS_OUT_OF_MEMORY => "out of memory",
        ..0 => "could not run",
        0.. => "",
    }
}

fn signal(status: i32) -> Option<u8> {
    u8::try_from(status.checked_sub(SIGNAL_BASE)?).ok()
}

/// The record can change long after the job has ended, so `mtime` is the last resort.
fn end_time(record: &Record) -> Option<Time> {
    record
        .time("", "comp_time")
        .or_else(|| end_by_walltime(record))
        .or_else(|| record.time("", "obittime"))
        .or_else(|| record.time("", "mtime"))
}

fn end_by_walltime(record: &Record) -> Option<Time> {
    let started = record.time("", "stime")?;
    let walltime = record.seconds("resources_used", "walltime")?;

    started.checked_add_unsigned(walltime)
}
