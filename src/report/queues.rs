//! A partition or queue.

use super::{
    Row, Shape,
    values::{plain, shown, text},
};
use crate::{
    model::{Queue, QueueLoad, units},
    poll::Snapshot,
};
use serde_json::json;

const FIELDS: &[&str] = &[
    "host",
    "name",
    "open",
    "time_limit_seconds",
    "running",
    "pending",
    "my_jobs",
    "my_job_limit",
    "cpus_free",
    "gpus_free",
];

pub const SHAPE: Shape = Shape {
    key: "queues",
    fields: FIELDS,
    headings: &[
        "HOST",
        "QUEUE",
        "STATE",
        "LIMIT",
        "RUNNING",
        "PENDING",
        "MINE",
        "FREE CPUS",
        "FREE GPUS",
        "NOTE",
    ],
};

pub fn row(snapshot: &Snapshot, queue: &Queue, load: &QueueLoad) -> Row {
    let limit = queue.my_job_limit.or(snapshot
        .queues
        .value
        .as_ref()
        .and_then(|queues| queues.my_job_limit));
    let values = vec![
        json!(snapshot.name()),
        text(&queue.name),
        json!(queue.open),
        json!(queue.time_limit),
        json!(load.running),
        json!(load.pending),
        json!(load.my_jobs),
        json!(limit),
        json!(load.cpus_free),
        json!(load.gpus_free),
    ];
    let mine = format!(
        "{}{}",
        plain(load.my_jobs),
        shown(limit, |limit| format!(" of {limit}"))
    );
    let free = |count: Option<u32>| shown(count, |count| snapshot.free_count(count));
    let cells = vec![
        snapshot.name().into(),
        queue.name.to_string(),
        queue.state().into(),
        shown(queue.time_limit, units::limit),
        plain(load.running),
        plain(load.pending),
        mine,
        free(load.cpus_free),
        free(load.gpus_free),
        queue.remarks(load),
    ];
    Row { values, cells }
}
