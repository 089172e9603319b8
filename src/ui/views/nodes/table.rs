//! The nodes as a table.

use super::gauges;
use crate::{
    config::Role,
    model::{HostId, Node},
    ui::{
        canvas::Canvas,
        pane::TablePane,
        states::{self, Glyph},
        widgets::table::{Column, Size},
    },
};
use ratatui::layout::Rect;
use std::sync::Arc;

struct NodeRow<'a> {
    host: HostId,
    node: &'a Node,
}

pub fn draw(canvas: &mut Canvas, area: Rect, pane: &TablePane, nodes: &[(HostId, Arc<Node>)]) {
    let columns = columns(canvas.shared.hosts.len());
    canvas.table(area, pane, columns, |_, row| {
        let (host, node) = &nodes[row];
        Some(NodeRow { host: *host, node })
    });
}

fn columns<'a>(host_count: usize) -> Vec<Column<'a, NodeRow<'a>>> {
    let column = Column::<NodeRow>::new;
    let mut columns = Vec::new();

    if host_count > 1 {
        let size = Size::text(6..=12).drop_rank(2);
        columns.push(column("HOST", size, |canvas, row, cells| {
            vec![canvas.host_within(row.host, cells)]
        }));
    }

    columns.extend([
        column("NODE", Size::text(10..=20), |canvas, row, _| {
            canvas.text(&row.node.name, Role::Title)
        }),
        column("STATE", Size::text(10..=10), |canvas, row, _| {
            let Glyph { symbol, role } = states::node_glyph(row.node);
            canvas.text(format!("{symbol} {}", row.node.state.name()), role)
        }),
        column("CPUS", Size::text(8..=20), |canvas, row, cells| {
            gauges::cpus(canvas, row.node, cells)
        }),
        column(
            "MEMORY",
            Size::text(10..=20).drop_rank(3),
            |canvas, row, cells| gauges::memory(canvas, row.node, cells),
        ),
        column("GPUS", Size::text(8..=20).drop_rank(1), |canvas, row, _| {
            canvas.text(row.node.gpu_summary(), Role::Busy)
        }),
        column(
            "QUEUES",
            Size::text(10..=30).drop_rank(5),
            |canvas, row, _| canvas.text(row.node.queues.join(","), Role::Muted),
        ),
        column(
            "REASON",
            Size::text(12..=60).drop_rank(4),
            |canvas, row, _| canvas.text(&row.node.reason, Role::Waiting),
        ),
    ]);
    columns
}
