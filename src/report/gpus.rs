//! A GPU.

use super::{
    Row, Shape,
    values::{plain, shown, text, texts},
};
use crate::{
    model::{Gpu, Time, memory_of, units},
    poll::Snapshot,
};
use serde_json::json;

const FIELDS: &[&str] = &[
    "host",
    "node",
    "index",
    "uuid",
    "model",
    "status",
    "utilization_percent",
    "memory_used_bytes",
    "memory_total_bytes",
    "temperature_celsius",
    "jobs",
    "users",
    "idle_seconds",
    "processes",
    "queues",
    "preemptible",
    "reason",
    "mig_slices",
];

pub const SHAPE: Shape = Shape {
    key: "gpus",
    fields: FIELDS,
    headings: &[
        "HOST", "NODE", "GPU", "MODEL", "STATUS", "LOAD", "MEMORY", "JOBS", "USERS", "QUEUES",
        "NOTE",
    ],
};

pub fn row(snapshot: &Snapshot, gpu: &Gpu, sizes: &[(String, u64)], now: Time) -> Row {
    let (card, idle) = (
        gpu.telemetry.as_deref(),
        gpu.idle_seconds(snapshot.clock(now)),
    );
    let (used, total) = (
        card.and_then(|card| card.memory_used),
        card.and_then(|card| card.memory_total),
    );
    let process = |process: &crate::model::Process| json!({"pid": process.pid, "name": text(&process.name), "user": text(&process.user), "memory_bytes": process.memory});
    let processes = card
        .and_then(|card| card.processes.as_ref())
        .map(|processes| processes.iter().map(process).collect::<Vec<_>>());
    let jobs: Vec<_> = gpu.jobs.iter().map(|job| job.id.as_str()).collect();
    let obstacle = card
        .and_then(|card| card.fault.as_deref().or(card.obstacle()))
        .or(gpu.obstacle);
    let values = vec![
        json!(snapshot.name()),
        text(&gpu.node.name),
        json!(gpu.index),
        text(card.map_or("", |card| &card.uuid)),
        text(gpu.model()),
        json!(gpu.status.name()),
        json!(gpu.load()),
        json!(used),
        json!(total),
        json!(card.and_then(|card| card.temperature)),
        json!(jobs),
        json!(gpu.users()),
        json!(idle),
        json!(processes),
        texts(gpu.node.queues.iter().map(AsRef::as_ref)),
        json!(gpu.preemptible),
        json!(obstacle),
        json!(card.map(|card| texts(card.slices.iter().map(AsRef::as_ref)))),
    ];
    let memory = if used.is_some() {
        units::of(used, total, units::bytes)
    } else {
        shown(memory_of(gpu, sizes), units::bytes)
    };
    let note = obstacle
        .or((gpu.preemptible == Some(true)).then_some("preemptible"))
        .unwrap_or_default();
    let cells = vec![
        snapshot.name().into(),
        gpu.node.name.to_string(),
        plain(gpu.index),
        gpu.label().into(),
        gpu.status.name().into(),
        shown(gpu.load(), |load| format!("{load}%")),
        memory,
        jobs.join(","),
        gpu.users().join(","),
        gpu.node.queues.join(","),
        note.into(),
    ];
    Row { values, cells }
}
