//! A node.

use super::{
    Row, Shape,
    values::{text, texts},
};
use crate::model::{Node, units};
use serde_json::json;

const FIELDS: &[&str] = &[
    "host",
    "name",
    "state",
    "native_state",
    "reason",
    "queues",
    "cpus_total",
    "cpus_used",
    "memory_total_bytes",
    "memory_used_bytes",
    "gpus_total",
    "gpus_used",
];

pub const SHAPE: Shape = Shape {
    key: "nodes",
    fields: FIELDS,
    headings: &[
        "HOST", "NODE", "STATE", "CPUS", "MEMORY", "GPUS", "QUEUES", "REASON",
    ],
};

pub fn row(host: &str, node: &Node) -> Row {
    let values = vec![
        json!(host),
        text(&node.name),
        json!(node.state.name()),
        text(&node.native_state),
        text(&node.reason),
        texts(node.queues.iter().map(AsRef::as_ref)),
        json!(node.cpus_total),
        json!(node.cpus_used),
        json!(node.memory_total),
        json!(node.memory_used),
        json!(node.gpus_total()),
        json!(node.gpus_used()),
    ];
    let cells = vec![
        host.into(),
        node.name.to_string(),
        node.state.name().into(),
        units::of(node.cpus_used, node.cpus_total, |count| count.to_string()),
        units::of(node.memory_used, node.memory_total, units::bytes),
        node.gpu_summary(),
        node.queues.join(","),
        node.reason.to_string(),
    ];
    Row { values, cells }
}
