//! A job, in the queue or in the history.

use super::{
    Row, Shape,
    values::{plain, shown, text, texts, time},
};
use crate::{
    model::{Efficiency, Job, Time, units},
    poll::Snapshot,
};
use serde_json::json;

const FIELDS: &[&str] = &[
    "host",
    "id",
    "name",
    "user",
    "account",
    "queue",
    "state",
    "native_state",
    "reason",
    "cpus",
    "gpus",
    "gpu_type",
    "nodes",
    "tasks",
    "submit_time",
    "start_time",
    "elapsed_seconds",
    "time_limit_seconds",
    "exit_code",
    "end_time",
    "signal",
    "memory_bytes",
    "cpu_efficiency",
    "memory_efficiency",
    "time_efficiency",
    "estimated_cost",
];

pub const QUEUED: Shape = Shape {
    key: "jobs",
    fields: FIELDS,
    headings: &[
        "HOST",
        "ID",
        "NAME",
        "USER",
        "QUEUE",
        "STATE",
        "TIME",
        "LIMIT",
        "CPUS",
        "GPU",
        "COST ~",
        "WHERE / WHY",
    ],
};

pub const FINISHED: Shape = Shape {
    key: "jobs",
    fields: FIELDS,
    headings: &[
        "HOST",
        "ID",
        "NAME",
        "USER",
        "RESULT",
        "ENDED",
        "RAN",
        "CPU",
        "MEMORY",
        "TIME",
        "COST ~",
        "NEXT TIME",
    ],
};

pub fn row(snapshot: &Snapshot, job: &Job, our_time: Time) -> Row {
    let now = snapshot.clock(our_time);
    let (used, cost) = (
        Efficiency::of(job, job.usage.as_deref(), now),
        snapshot
            .cost(job, our_time)
            .map(|(so_far, _)| (so_far * 100.0).round() / 100.0),
    );
    let share = |share: Option<f64>| json!(share.map(|share| (share * 1000.0).round() / 1000.0));
    let reason = if job.reason.is_empty() {
        shown(job.wait.filter(|_| job.state.is_waiting()), |wait| {
            wait.phrase(job)
        })
    } else {
        job.reason.to_string()
    };
    let values = vec![
        json!(snapshot.name()),
        text(&job.id),
        json!(job.name.as_str()),
        text(&job.user),
        text(&job.account),
        text(&job.queue),
        json!(job.state.name()),
        text(&job.native_state),
        text(&reason),
        json!(job.cpus),
        json!(job.gpus),
        text(&job.gpu_type),
        texts(job.node_names().iter().map(AsRef::as_ref)),
        json!(job.tasks()),
        time(job.submitted),
        time(job.started),
        json!(job.elapsed(now)),
        json!(job.time_limit),
        json!(job.exit_code),
        time(job.ended),
        json!(job.signal),
        json!(job.memory),
        share(used.cpu),
        share(used.memory),
        share(used.time),
        json!(cost),
    ];
    let (ran, cost) = (
        shown(job.elapsed(now), units::duration),
        shown(cost, |cost| format!("{cost:.1}")),
    );
    let mut cells = [snapshot.name(), &job.id, &job.name, &job.user]
        .map(str::to_owned)
        .to_vec();
    cells.extend(match job.is_over() {
        true => [
            job.ending(),
            shown(job.ended, |end| units::moment(end, now)),
            ran,
            shown(used.cpu, units::percent),
            shown(used.memory, units::percent),
            shown(used.time, units::percent),
            cost,
            used.hint(job, now).unwrap_or_default(),
        ],
        false => [
            job.queue.to_string(),
            job.state.name().to_owned(),
            ran,
            shown(job.time_limit, units::limit),
            plain(job.cpus),
            job.gpu_label(),
            cost,
            job.situation(),
        ],
    });
    Row { values, cells }
}
