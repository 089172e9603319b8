//! A job's state, why it waits, and how it ended.

use crate::{
    model::{Job, JobState, Text, WaitReason},
    source::scheduler::actions::digits,
};

pub fn set_state(job: &mut Job, native: &str, reason: &str) {
    use JobState::*;
    // sacct prints `CANCELLED by 1001`.
    let (state, ending) = match native.split(' ').next().unwrap_or(native) {
        "PENDING" | "REQUEUED" | "REQUEUE_FED" | "EXPEDITING" => (Pending, ""),
        "REQUEUE_HOLD" | "SPECIAL_EXIT" | "RESV_DEL_HOLD" => (Held, ""),
        "RUNNING" | "CONFIGURING" | "RESIZING" | "SIGNALING" | "POWER_UP_NODE" => (Running, ""),
        "SUSPENDED" | "STOPPED" => (Suspended, ""),
        "COMPLETING" | "STAGE_OUT" => (Ending, ""),
        "COMPLETED" => (Completed, ""),
        "CANCELLED" | "REVOKED" => (Cancelled, ""),
        "FAILED" => (Failed, ""),
        "TIMEOUT" => (Failed, "timeout"),
        "OUT_OF_MEMORY" => (Failed, "out of memory"),
        "PREEMPTED" => (Failed, "preempted"),
        "NODE_FAIL" | "BOOT_FAIL" => (Failed, "node failure"),
        "DEADLINE" => (Failed, "missed its deadline"),
        _ => (Unknown, ""),
    };
    job.state = state;
    job.reason = Text::from(if state.is_final() { ending } else { reason });
    if !state.is_final() {
        // squeue joins the reasons of the tasks that it merges: `None,JobHeldUser`.
        let waits = || reason.split(',').map(wait);
        let is_hold = |wait: &Option<WaitReason>| {
            matches!(
                wait,
                Some(WaitReason::Held | WaitReason::HeldByUser | WaitReason::HeldByAdmin)
            )
        };
        job.wait = waits().find(is_hold).or_else(|| waits().next()).flatten();
        if state == Pending && waits().all(|wait| is_hold(&wait)) {
            job.state = Held;
        }
    }
}

fn wait(reason: &str) -> Option<WaitReason> {
    Some(match reason {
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
        "PartitionTimeLimit" | "PartitionNodeLimit" | "PartitionConfig" | "BadConstraints"
        | "InvalidAccount" | "InvalidQOS" => WaitReason::NeverFits,
        _ if reason.contains("held") || reason == "JobHoldMaxRequeue" => WaitReason::Held,
        _ if ["ReqNodeNotAvail", "NodeDown", "Nodes required"]
            .iter()
            .any(|start| reason.starts_with(start)) =>
        {
            WaitReason::NodesUnavailable
        }
        _ if reason.contains("Grp") && reason.contains("Minutes") && !reason.contains("Run") => {
            WaitReason::Credits
        }
        _ if ["QOS", "Assoc", "Max"]
            .iter()
            .any(|start| reason.starts_with(start)) =>
        {
            WaitReason::Limit
        }
        _ => return None,
    })
}

/// `3:0` from 23.02 and in sacct; before that a raw wait status, in which 768 is exit 3.
pub fn exit_status(text: &str) -> (Option<i32>, Option<u8>) {
    let parts = match text.split_once(':') {
        Some((code, signal)) => digits(code).zip(digits::<u32>(signal)),
        None => {
            digits::<u16>(text).map(|status| (i32::from(status >> 8), u32::from(status & 0x7f)))
        }
    };
    match parts {
        Some((code, 0)) => (Some(code), None),
        Some((_, signal)) => (
            None,
            u8::try_from(signal).ok().filter(|&signal| signal <= 64),
        ),
        None => (None, None),
    }
}
