//! How a job ended.

use crate::{
    model::{Job, JobState, Time},
    source::scheduler::pbs::{Flavour, forgotten::ARRAY_DELETED, record::Record},
};

/// A job that a signal ended has this exit status plus the signal's number.
const SIGNAL_BASE: i32 = 256;
/// The exit status of a job that SIGTERM ended, as `qdel` does.
const ENDED_BY_SIGTERM: i32 = SIGNAL_BASE + 15;

/// The substate of an OpenPBS job that was deleted.
const TERMINATED: &str = "91";

const TIMEOUT: &str = "timeout";
const OUT_OF_MEMORY: &str = "out of memory";
const OUT_OF_CPU_TIME: &str = "out of CPU time";

pub fn set(job: &mut Job, record: &Record, flavour: Flavour) {
    job.ended = end_time(record);

    match flavour {
        Flavour::Torque => set_of_torque(job, record),
        Flavour::OpenPbs => set_of_openpbs(job, record),
    }
}

/// TORQUE does not record that a job was deleted, so that is told from its exit status.
fn set_of_torque(job: &mut Job, record: &Record) {
    let Some(status) = record.number("", "exit_status") else {
        job.state = JobState::Cancelled;
        return;
    };

    // The server makes up a status for some jobs that it deletes before they start.
    let has_run = record.find("", "start_time").is_some() || !record.get("exec_host").is_empty();
    if status > 0 && !has_run {
        job.state = JobState::Cancelled;
        if record.get("comment").contains("dependency") {
            job.reason = "its dependency can no longer be met".into();
        }
        return;
    }

    set_status(job, status, torque_failure(status));

    // Moab enforces the time limit by deleting the job.
    if status == ENDED_BY_SIGTERM && has_used_its_time(job, record) {
        job.reason = TIMEOUT.into();
    } else if status == ENDED_BY_SIGTERM {
        job.state = JobState::Cancelled;
    }
}

fn has_used_its_time(job: &Job, record: &Record) -> bool {
    let used = record.seconds("resources_used", "walltime");
    job.time_limit.is_some_and(|limit| used >= Some(limit))
}

fn set_of_openpbs(job: &mut Job, record: &Record) {
    let Some(status) = record.number("", "Exit_status") else {
        job.state = JobState::Cancelled;
        return;
    };

    set_status(job, status, openpbs_failure(status));

    // A job that catches the signal may exit with any status, even with 0.
    if status >= 0 && was_deleted(record) {
        job.state = JobState::Cancelled;
    }
}

/// Whether OpenPBS has deleted the job, or is waiting for it to obey.
pub fn was_deleted(record: &Record) -> bool {
    record.get("comment").contains("terminated") || record.get("substate") == TERMINATED
}

fn set_status(job: &mut Job, status: i32, reason: &str) {
    job.state = match status {
        0 => JobState::Completed,
        _ => JobState::Failed,
    };
    job.reason = reason.into();

    job.signal = signal(status);
    job.exit_code = job.signal.is_none().then_some(status);
}

/// A negative exit status comes from TORQUE itself, and not from the job.
fn torque_failure(status: i32) -> &'static str {
    match status {
        0.. => "",
        -6..=-4 => "its node restarted",
        -9 => "could not create its log",
        -10 => OUT_OF_MEMORY,
        -11 => TIMEOUT,
        -12 => OUT_OF_CPU_TIME,
        -14 => "its prologue failed",
        _ => "could not run",
    }
}

/// The same for OpenPBS, which gives many of those numbers another meaning.
fn openpbs_failure(status: i32) -> &'static str {
    match status {
        0.. => "",
        -6..=-4 => "its node restarted",
        -10 => "its user or group is invalid on its node",
        -11 | -15 | -18 => "stopped to be run again",
        -12 => "checkpointed and killed",
        -14 | -20 => "lost one of its nodes",
        -16 | -17 | -19 => "stopped by a hook of the site",
        -24 | -25 => "used more CPUs than it asked for",
        -26 | -27 => OUT_OF_MEMORY,
        -28 => OUT_OF_CPU_TIME,
        -29 => TIMEOUT,
        _ => "could not run",
    }
}

fn signal(status: i32) -> Option<u8> {
    u8::try_from(status.checked_sub(SIGNAL_BASE)?).ok()
}

/// Ends a task that has no record of its own. What OpenPBS prints for it is its parent's record,
/// with the parent's times and exit status, under a comment that is meant for the task.
///
/// "Subjob finished" means different things on different servers, so it leaves the state unknown
/// for the `forgotten` module to settle.
pub fn set_without_record(job: &mut Job, record: &Record) {
    let has_array_begun = record.find("", "stime").is_some();

    job.state = match record.get("comment") {
        "Subjob failed" => JobState::Failed,
        "Subjob terminated" => JobState::Cancelled,
        _ if !has_array_begun => JobState::Cancelled,
        _ => JobState::Unknown,
    };
    job.vanished = job.state == JobState::Unknown;
    if job.vanished && was_deleted(record) {
        job.reason = ARRAY_DELETED.into();
    }

    // It ended no later than its parent ended or last changed.
    job.ended = record
        .time("", "obittime")
        .or_else(|| record.time("", "mtime"));
}

/// Ends what this server knows of a job that it has handed to another. Its queue then reads
/// `QUEUE@SERVER`.
pub fn set_moved(job: &mut Job, record: &Record) {
    job.moved = true;
    job.vanished = true;
    job.reason = format!("moved to {}", job.queue).into();
    job.ended = record
        .time("", "history_timestamp")
        .or_else(|| record.time("", "mtime"));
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
