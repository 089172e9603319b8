//! A job's state, with why it waits.

use super::ending;
use crate::{
    model::{Job, JobState, WaitReason},
    source::scheduler::pbs::record::Record,
};

/// Sets the state from the job's letter. A letter that is not known leaves it unknown.
pub fn set(job: &mut Job, record: &Record) {
    match job.native_state.as_str() {
        "Q" | "H" | "W" | "T" => set_waiting(job, record),
        "C" | "F" | "X" => ending::set(job, record),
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
