//! A job's state, with why it waits or how it ended.

use crate::{
    model::{Job, JobState, Time, WaitReason},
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

/// Sets the state from the job's letter. A letter that is not known leaves it unknown.
pub fn set(job: &mut Job, record: &Record) {
    match job.native_state.as_str() {
        "Q" | "H" | "W" | "T" => set_waiting(job, record),
        "C" | "F" | "X" => set_finished(job, record),
        "R" | "B" => job.state = JobState::Running,
        "S" | "U" => job.state = JobState::Suspended,
        "E" => job.state = JobState::Ending,
        _ => {}
    }
}

fn set_waiting(job: &mut Job, record: &Record) {
    let comment = waiting_comment(record);
    job.reason = comment.trim_start_matches("Not Running: ").into();

    job.wait = match job.native_state.as_str() {
        "H" => Some(hold_reason(record)),
        "W" => Some(WaitReason::BeginTime),
        _ => reason_in(comment),
    };

    // PBS also holds a job for a dependency or an array's limit, but such a hold ends by itself.
    job.state = match job.wait {
        Some(WaitReason::HeldByUser | WaitReason::HeldByAdmin | WaitReason::Held) => JobState::Held,
        _ => JobState::Pending,
    };

    job.expected = record.time("estimated", "start_time");
    if job.expected.is_none() && job.wait == Some(WaitReason::BeginTime) {
        job.expected = record.time("", "Execution_Time");
    }
}

/// The job's comment, unless it tells of a start. A comment outlives its cause, and an element
/// inherits its parent's.
fn waiting_comment<'a>(record: &'a Record) -> &'a str {
    let comment = record.get("comment");
    let tells_of_start =
        comment.starts_with("Job Array Began") || comment.starts_with("Job run at");

    if tells_of_start { "" } else { comment }
}

/// `Hold_Types` is a set of letters: `u` for the user, `s` for the system and `o` for an operator.
/// `l` and `a` are holds that an array puts on its elements.
fn hold_reason(record: &Record) -> WaitReason {
    let holds = record.get("Hold_Types");

    if holds.contains('u') {
        WaitReason::HeldByUser
    } else if record.get("depend").contains("after") {
        WaitReason::Dependency
    } else if holds.contains(['l', 'a']) {
        WaitReason::ArrayLimit
    } else if holds.contains(['s', 'o']) {
        WaitReason::HeldByAdmin
    } else {
        WaitReason::Held
    }
}

/// Why a queued job waits, by the scheduler's comment on it.
fn reason_in(comment: &str) -> Option<WaitReason> {
    let says = |words| comment.contains(words);

    if says("Can Never Run") {
        Some(WaitReason::NeverFits)
    } else if says("Insufficient balance") || says("Insufficient funds") {
        Some(WaitReason::Credits)
    } else if says("Insufficient amount") || says("Not enough free") {
        Some(WaitReason::Resources)
    } else if says("Queue not started") {
        Some(WaitReason::QueueClosed)
    } else if says("limit") {
        Some(WaitReason::Limit)
    } else {
        None
    }
}

fn set_finished(job: &mut Job, record: &Record) {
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
