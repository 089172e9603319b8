//! A node.

use super::{
    sheet::{Column, Field, Sheet},
    values::{text, texts},
};
use crate::{
    model::{Filter, Node, units},
    poll::Snapshot,
};
use serde_json::json;
use std::sync::Arc;

fn fields<'a>() -> Vec<Field<NodeRow<'a>>> {
    let field = Field::<NodeRow>::new;
    vec![
        field("host", |row| json!(row.host)),
        field("name", |row| text(&row.node.name)),
        field("state", |row| json!(row.node.state.name())),
        field("native_state", |row| text(&row.node.native_state)),
        field("reason", |row| text(&row.node.reason)),
        field("queues", |row| texts(&row.node.queues)),
        field("cpus_total", |row| json!(row.node.cpus_total)),
        field("cpus_used", |row| json!(row.node.cpus_used)),
        field("memory_total_bytes", |row| json!(row.node.memory_total)),
        field("memory_used_bytes", |row| json!(row.node.memory_used)),
        field("gpus_total", |row| json!(row.node.gpus_total())),
        field("gpus_used", |row| json!(row.node.gpus_used())),
    ]
}

fn columns<'a>() -> Vec<Column<NodeRow<'a>>> {
    let column = Column::<NodeRow>::new;
    vec![
        column("HOST", |row| row.host.to_owned()),
        column("NODE", |row| row.node.name.to_string()),
        column("STATE", |row| row.node.state.name().to_owned()),
        column("CPUS", NodeRow::cpus_cell),
        column("MEMORY", NodeRow::memory_cell),
        column("GPUS", |row| row.node.gpu_summary()),
        column("QUEUES", |row| row.node.queues.join(",")),
        column("REASON", |row| row.node.reason.to_string()),
    ]
}

pub fn sheet<'a>(snapshots: &'a [Arc<Snapshot>], filter: &Filter) -> Sheet<NodeRow<'a>> {
    let mut rows = Vec::new();
    for snapshot in snapshots {
        let host = snapshot.name();
        let Some(nodes) = &snapshot.nodes.value else {
            continue;
        };

        for node in nodes.iter() {
            if filter.accepts(host, node.as_ref()) {
                rows.push(NodeRow { host, node });
            }
        }
    }

    Sheet {
        key: "nodes",
        fields: fields(),
        columns: columns(),
        rows,
    }
}

pub struct NodeRow<'a> {
    host: &'a str,
    node: &'a Node,
}

impl NodeRow<'_> {
    fn cpus_cell(&self) -> String {
        let node = self.node;
        units::of(node.cpus_used, node.cpus_total, |count| count.to_string())
    }

    fn memory_cell(&self) -> String {
        units::of(self.node.memory_used, self.node.memory_total, units::bytes)
    }
}
