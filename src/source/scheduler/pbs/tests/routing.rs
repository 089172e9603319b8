use super::*;
use crate::source::scheduler::pbs::routing::mark;

const QUEUES: &str = "\
Queue: in
    queue_type = Route
    route_destinations = hour,day,week
    started = True

Queue: stopped
    queue_type = Route
    started = False

Queue: hour
    queue_type = Execution
    resources_max.walltime = 01:00:00
    max_user_queuable = 1
    enabled = True

Queue: day
    queue_type = Execution
    resources_min.walltime = 01:00:01
    resources_max.walltime = 24:00:00
    max_user_queuable = 2
    enabled = True

Queue: week
    queue_type = Execution
    resources_min.walltime = 24:00:01
    enabled = False
";

/// Why a job waits in a routing queue, while its owner has one job each in `hour` and `day`.
fn situation(router: &str, walltime: &str) -> String {
    let queue = format!("queue = {router}");
    let walltime = format!("Resource_List.walltime = {walltime}");
    let records = [
        record("1.s", "Q", &[&queue, &walltime, "queue_type = R"]),
        record("2.s", "R", &["queue = hour"]),
        record("3.s", "R", &["queue = day"]),
        record("4.s", "C", &["queue = day"]),
    ];

    let mut jobs = jobs_of(Flavour::Torque, &records);
    mark(QUEUES, &mut jobs);
    jobs[0].situation()
}

#[test]
fn only_a_queue_that_suits_a_job_is_blamed_for_keeping_it_out() {
    assert_eq!(
        situation("in", "00:30:00"),
        "limit: hour takes 1 job a user"
    );
    assert_eq!(
        situation("in", "05:00:00"),
        "waiting for a queue to take it"
    );
    assert_eq!(situation("in", "99:00:00"), "its queue is stopped");
    assert_eq!(situation("stopped", "00:30:00"), "its queue is stopped");
}
