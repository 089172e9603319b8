//! A job's state, why it waits, and how it ended.

use crate::model::{Job, JobState, WaitReason, units::digits};

/// The highest signal that Linux has. Slurm puts larger numbers in a signal's place too.
const MAX_SIGNAL: u8 = 64;

/// Fills in the state, and the reason for it.
pub fn set_state(job: &mut Job, native: &str, reason: &str) {
    // sacct prints `CANCELLED by 1001`.
    let word = native.split(' ').next().unwrap_or(native);
    job.state = state(word);

    // A federation revokes the other copies of a job when one of its clusters starts it.
    job.moved = word == "REVOKED";

    if job.state.is_final() {
        job.reason = cause_of_failure(word).into();
        return;
    }

    job.reason = reason.into();

    // squeue joins the reasons of the tasks that it merges into one row: `None,JobHeldUser`.
    // A hold among them is the one to show, but the row is held only if every task is.
    let waits = || reason.split(',').map(wait_reason);
    job.wait = waits().find(is_hold).or_else(|| waits().next()).flatten();

    if job.state == JobState::Pending && waits().all(|wait| is_hold(&wait)) {
        job.state = JobState::Held;
    }
}

pub fn state(word: &str) -> JobState {
    use JobState::*;

    match word {
        "PENDING" | "REQUEUED" | "REQUEUE_FED" | "EXPEDITING" => Pending,
        "REQUEUE_HOLD" | "SPECIAL_EXIT" | "RESV_DEL_HOLD" => Held,
        "RUNNING" | "CONFIGURING" | "RESIZING" | "SIGNALING" | "POWER_UP_NODE" => Running,
        "SUSPENDED" | "STOPPED" => Suspended,
        "COMPLETING" | "STAGE_OUT" => Ending,
        "COMPLETED" => Completed,
        "CANCELLED" => Cancelled,
        "FAILED" | "TIMEOUT" | "OUT_OF_MEMORY" | "PREEMPTED" | "NODE_FAIL" | "BOOT_FAIL"
        | "DEADLINE" => Failed,
        _ => Unknown,
    }
}

/// Empty if the state says no more than that the job has ended or failed.
fn cause_of_failure(word: &str) -> &'static str {
    match word {
        "TIMEOUT" => "timeout",
        "OUT_OF_MEMORY" => "out of memory",
        "PREEMPTED" => "preempted",
        "NODE_FAIL" | "BOOT_FAIL" => "node failure",
        "DEADLINE" => "missed its deadline",
        _ => "",
    }
}

fn is_hold(wait: &Option<WaitReason>) -> bool {
    matches!(
        wait,
        Some(WaitReason::Held | WaitReason::HeldByUser | WaitReason::HeldByAdmin)
    )
}

fn wait_reason(reason: &str) -> Option<WaitReason> {
    let wait = match reason {
        "Resources" | "Licenses" => WaitReason::Resources,
        "Priority" => WaitReason::Priority,
        "Dependency" => WaitReason::Dependency,
        "DependencyNeverSatisfied" => WaitReason::DependencyFailed,
        "JobHeldUser" => WaitReason::HeldByUser,
        "JobHeldAdmin" => WaitReason::HeldByAdmin,
        "JobArrayTaskLimit" => WaitReason::ArrayLimit,
        "BeginTime" => WaitReason::BeginTime,
        "Reservation" => WaitReason::Reservation,
        "PartitionDown" | "PartitionInactive" => WaitReason::QueueClosed,
        "PartitionNodeLimit" => WaitReason::NodeLimit,
        "PartitionTimeLimit" | "PartitionConfig" | "BadConstraints" | "InvalidAccount"
        | "InvalidQOS" => WaitReason::NeverFits,
        _ => return family_of_reason(reason),
    };
    Some(wait)
}

/// For the reasons that are too many to list, or that hold free text.
fn family_of_reason(reason: &str) -> Option<WaitReason> {
    let starts_with_any = |starts: [&str; 3]| starts.iter().any(|start| reason.starts_with(start));

    if reason.contains("held") || reason == "JobHoldMaxRequeue" {
        Some(WaitReason::Held)
    } else if starts_with_any(["ReqNodeNotAvail", "NodeDown", "Nodes required"]) {
        Some(WaitReason::NodesUnavailable)
    } else if is_spent_budget(reason) {
        Some(WaitReason::Credits)
    } else if starts_with_any(["QOS", "Assoc", "Max"]) {
        Some(WaitReason::Limit)
    } else {
        None
    }
}

/// `AssocGrpCPUMinutesLimit` is a budget. `AssocGrpCPURunMinutesLimit` is not, as it counts only
/// the jobs that are running.
fn is_spent_budget(reason: &str) -> bool {
    reason.contains("Grp") && reason.contains("Minutes") && !reason.contains("Run")
}

/// Fills in the exit code, or else the signal that ended the job.
pub fn set_exit(job: &mut Job, text: &str) {
    let Some(exit) = Exit::parse(text) else {
        return;
    };

    if exit.signal == 0 {
        job.exit_code = Some(exit.code);
    } else {
        let signal = u8::try_from(exit.signal).ok();
        job.signal = signal.filter(|&signal| signal <= MAX_SIGNAL);
    }
}

struct Exit {
    code: i32,
    /// 0 if the job exited by itself.
    signal: u32,
}

impl Exit {
    /// sacct prints `3:0`, and so does squeue from 23.02.
    /// Before that it prints a raw wait status, in which 768 is exit code 3.
    fn parse(text: &str) -> Option<Self> {
        if let Some((code, signal)) = text.split_once(':') {
            return Some(Self {
                code: digits(code)?,
                signal: digits(signal)?,
            });
        }

        let wait_status: u16 = digits(text)?;
        Some(Self {
            code: i32::from(wait_status >> 8),
            signal: u32::from(wait_status & 0x7f),
        })
    }
}
