//! From the fields of one record to a job.

use super::{
    id::identity,
    state::{exit_status, set_state},
};
use crate::{
    model::{Job, JobState, units},
    source::scheduler::{
        actions::digits,
        slurm::{fields, gres},
    },
};

pub const FIELDS: [&str; 22] = [
    "JobID",
    "JobArrayID",
    "Partition",
    "UserName",
    "Account",
    "QOS",
    "State",
    "Reason",
    "PriorityLong",
    "SubmitTime",
    "StartTime",
    "EndTime",
    "TimeLimit",
    "NumNodes",
    "NodeList",
    "NumTasks",
    "tres-alloc",
    "tres-per-node",
    "tres-per-job",
    "tres-per-task",
    "exit_code",
    "Name",
];

pub fn job(record: [&str; 22]) -> Option<Job> {
    let [
        number,
        id,
        queue,
        user,
        account,
        _,
        native,
        reason,
        priority,
        submit,
        start,
        end,
        limit,
        node_count,
        nodes,
        tasks,
        tres,
        per_node,
        per_job,
        per_task,
        exit,
        name,
    ] = record;
    // A range such as `2-4` asks for at least the first.
    let node_count = node_count.split('-').next().and_then(digits);
    let tasks = digits(tasks)
        .filter(|&tasks| tasks < u32::MAX - 1)
        .unwrap_or(1);
    let (gpus, gpu_type) = gres::of_job(
        tres,
        &[
            (per_node, node_count.unwrap_or(1)),
            (per_job, 1),
            (per_task, tasks),
        ],
    );
    let mut job = Job {
        name: name.into(),
        user: user.into(),
        account: fields::value(account).into(),
        queue: queue.into(),
        native_state: native.into(),
        cpus: fields::lookup(tres, ',', "cpu").and_then(digits),
        gpus: Some(gpus),
        gpu_type,
        memory: fields::lookup(tres, ',', "mem")
            .and_then(|size| units::parse_bytes(size, 1 << 20))
            .filter(|&size| size > 0),
        nodes: fields::value(nodes).into(),
        node_count,
        priority: priority.parse().ok(),
        submitted: fields::time(submit),
        // An unlimited job can read as a year.
        time_limit: units::parse_seconds(limit).filter(|_| limit != "365-00:00:00"),
        ..identity(id)?
    };
    job.number = digits(number).unwrap_or(job.parsed_id.number);
    set_state(&mut job, native, fields::value(reason));
    if job.state.is_waiting() {
        job.expected = fields::time(start);
    } else if !job.nodes.is_empty() || job.state != JobState::Cancelled {
        job.started = fields::time(start);
    }
    if job.state.is_final() {
        job.ended = fields::time(end);
        (job.exit_code, job.signal) = if job.started.is_some() {
            exit_status(exit)
        } else {
            (None, None)
        };
    }
    Some(job)
}
