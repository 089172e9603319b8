use super::*;
use crate::{
    model::JobState::*,
    source::scheduler::pbs::{
        Flavour::{OpenPbs, Torque},
        forgotten::Memory,
    },
};

fn torque_job(status: i32, more: &[&str]) -> Job {
    let status = format!("exit_status = {status}");
    let attributes = [&[status.as_str(), "start_time = 100"], more].concat();

    job_of(Torque, "1.s", "C", &attributes)
}

fn openpbs_job(status: i32, more: &[&str]) -> Job {
    let status = format!("Exit_status = {status}");
    let attributes = [&[status.as_str()], more].concat();

    job_of(OpenPbs, "1.s", "F", &attributes)
}

/// A finished task with its parent's record, of an array that was submitted at the time 1000.
fn forgotten_task(comment: &str) -> Job {
    let comment = format!("comment = {comment}");
    let parents = ["ctime = 1000", "stime = 1010", "Exit_status = 1", &comment];

    job_of(OpenPbs, "1[3].s", "X", &parents)
}

#[test]
fn each_server_has_its_own_negative_statuses() {
    let meanings = [
        (
            -10,
            "out of memory",
            "its user or group is invalid on its node",
        ),
        (-11, "timeout", "stopped to be run again"),
        (-12, "out of CPU time", "checkpointed and killed"),
        (-25, "could not run", "used more CPUs than it asked for"),
        (-26, "could not run", "out of memory"),
        (-27, "could not run", "out of memory"),
        (-28, "could not run", "out of CPU time"),
        (-29, "could not run", "timeout"),
    ];

    for (status, on_torque, on_openpbs) in meanings {
        assert_eq!(torque_job(status, &[]).ending(), on_torque);
        assert_eq!(openpbs_job(status, &[]).ending(), on_openpbs);
    }
}

#[test]
fn sigterm_on_torque_is_a_cancel_unless_the_time_was_up() {
    let ending = |status, used| {
        let used = format!("resources_used.walltime = {used}");
        torque_job(status, &["Resource_List.walltime = 01:00:00", &used]).ending()
    };

    assert_eq!(ending(271, "00:59:00"), "cancelled");
    assert_eq!(ending(271, "01:00:20"), "timeout");
    assert_eq!(ending(267, "00:59:00"), "signal 11");
}

#[test]
fn a_deleted_openpbs_job_is_cancelled_whatever_it_exits_with() {
    assert_eq!(openpbs_job(0, &["substate = 91"]).state, Cancelled);
    assert_eq!(openpbs_job(271, &["substate = 93"]).ending(), "signal 15");

    let comment = "comment = Job run at Mon on (a) and terminated by ana@login";
    assert_eq!(job_of(OpenPbs, "1.s", "R", &[comment]).state, Ending);
}

#[test]
fn a_moved_job_says_where_it_went() {
    let job = job_of(OpenPbs, "1.s", "M", &["queue = work@far", "mtime = 50"]);

    assert!(job.is_over());
    assert_eq!(job.ended, Some(50));
    assert_eq!(job.ending(), "moved to work@far; result unknown");
}

#[test]
fn a_task_without_a_record_takes_nothing_from_its_parents_run() {
    let comments = ["Subjob failed", "Subjob terminated", "Subjob finished"];
    let tasks = comments.map(forgotten_task);

    for task in &tasks {
        assert_eq!((task.started, task.exit_code), (None, None));
    }
    assert_eq!(tasks.map(|task| task.state), [Failed, Cancelled, Unknown]);
}

#[test]
fn what_a_missing_record_means_depends_on_the_server() {
    let settled = |memory: Memory, now| {
        let mut task = forgotten_task("Subjob finished");
        memory.settle(&mut task, now);
        task.ending()
    };
    let unknown = "left the queue; result unknown";

    assert_eq!(settled(Memory::Results, 1500), "completed");
    assert_eq!(settled(Memory::Runs(600), 1500), "cancelled");
    assert_eq!(settled(Memory::Runs(600), 1700), unknown);
    assert_eq!(settled(Memory::Nothing, 1500), unknown);
}

#[test]
fn a_servers_memory_follows_from_its_release_or_its_history() {
    for version in ["PBSPro_13.1.0", "14.1.2"] {
        assert_eq!(Memory::of_release(version), Some(Memory::Results));
    }
    for version in ["18.1.4", "19.1.3", "20.0.1", "2020.1.4"] {
        assert_eq!(Memory::of_release(version), Some(Memory::Nothing));
    }
    for version in ["22.05.11", "2022.1.7", "unknown"] {
        assert_eq!(Memory::of_release(version), None);
    }

    let of_server = |settings| {
        let listing = format!("Server: s\n    server_state = Active\n{settings}");
        Memory::of_server(listing.as_bytes())
    };
    let an_hour = "    job_history_enable = True\n    job_history_duration = 01:00:00\n";

    assert_eq!(of_server(an_hour), Some(Memory::Runs(3600)));
    assert_eq!(of_server(""), Some(Memory::Nothing));
    assert_eq!(Memory::of_server(b"News = none\n"), None);
}
