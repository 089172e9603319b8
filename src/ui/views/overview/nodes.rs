//! The summary of the nodes: a map for each host that there is room for, and otherwise a bar.

use super::rows;
use crate::{
    app::views::{Views, nodes::NodeGroup},
    config::Role,
    model::{HostId, Node, NodeState, units},
    ui::{
        area::{below, line, right_of, top},
        canvas::{Canvas, Spans, width},
        data_source,
        widgets::{
            gauge,
            node_strip::{self, LitNodes},
        },
    },
};
use ratatui::layout::Rect;
use std::sync::Arc;

/// The room at the end of a line for the share of CPUs in use.
const SHARE_CELLS: usize = 5;

/// How each host's nodes are drawn.
struct Grid {
    host_cells: usize,
    /// The room between a host's name and its share.
    room: usize,
    /// The cells that a node takes.
    step: usize,
    lit: LitNodes,
}

/// Two for each host, and one for the name of the selected job.
pub fn wanted_lines(views: &Views) -> usize {
    views.nodes.table.rows().by_host.groups.len() * 2 + 1
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let views = &canvas.app.views;
    let selected_job = views.jobs.table.selected();
    let list = &views.nodes.table.rows().by_host;
    let height = usize::from(area.height);
    let groups = &list.groups[..rows::fit(canvas, area, list.groups.len())];
    let shows_all = groups.len() == list.groups.len();

    let host_cells = rows::host_cells(canvas, area);
    let room = usize::from(area.width)
        .saturating_sub(host_cells + SHARE_CELLS)
        .max(1);
    let fits_with_gaps = |step: usize| {
        let lines_of = |group: &NodeGroup| group.range.len().div_ceil((room / step).max(1)) + 1;
        groups.iter().map(lines_of).sum::<usize>() < height
    };
    let gap = usize::from(fits_with_gaps(1));
    let grid = Grid {
        host_cells,
        room,
        step: if fits_with_gaps(2) { 2 } else { 1 },
        lit: LitNodes::of(canvas, selected_job),
    };

    let mut y = 0;
    for (place, group) in groups.iter().enumerate() {
        // A line is kept for each later host, and one for the count of those that are left out.
        let kept = (groups.len() - place - 1) + usize::from(!shows_all);
        let block = top(below(area, y), height - y - kept);

        let lines = draw_host(
            canvas,
            block,
            &grid,
            group,
            &list.nodes[group.range.clone()],
        );
        canvas.fade_if_old(top(block, lines), group.host, &data_source::Nodes);
        y += lines + gap;
    }

    if y < height && shows_all {
        canvas.put(line(area, height - 1), &grid.lit.caption);
    }
}

/// Returns how many lines of `area` it has used.
fn draw_host(
    canvas: &mut Canvas,
    area: Rect,
    grid: &Grid,
    group: &NodeGroup,
    nodes: &[(HostId, Arc<Node>)],
) -> usize {
    let rest = rows::put_host(canvas, line(area, 0), grid.host_cells, group.host);
    let share = group.cpu_share.map(units::percent).unwrap_or_default();
    canvas.put_right(rest, &canvas.text(share, Role::Muted));

    let per_line = (grid.room / grid.step).max(1);
    let lines = nodes.len().div_ceil(per_line);
    if lines > usize::from(area.height) {
        canvas.put(rest, &bar(canvas, group, nodes, grid.room));
        return 1;
    }

    for (index, chunk) in nodes.chunks(per_line).enumerate() {
        let strip = right_of(line(area, index), grid.host_cells);
        node_strip::draw(canvas, strip, chunk, grid.step, &grid.lit);
    }
    lines
}

/// The share of CPUs in use, and how many nodes are down.
fn bar(canvas: &Canvas, group: &NodeGroup, nodes: &[(HostId, Arc<Node>)], cells: usize) -> Spans {
    let down = nodes
        .iter()
        .filter(|(_, node)| node.state == NodeState::Down)
        .count();
    let note = if down > 0 {
        canvas.text(format!(" ×{down}"), Role::Bad)
    } else {
        Vec::new()
    };

    let share = group.cpu_share.unwrap_or(0.0);
    let mut spans = gauge::bar(
        canvas,
        share,
        cells.saturating_sub(width(&note)),
        Role::Busy,
    );
    spans.extend(note);
    spans
}
