//! The nodes as a map in the manner of smap: a glyph for each, in a block for each queue.

use crate::{
    app::{
        drawn::{TableId, Viewport, Zone},
        views::nodes::NodeGroup,
    },
    config::Role,
    model::{HostId, Node, units},
    ui::{
        area::{left, line, right_of, scroll},
        canvas::{Canvas, Spans},
        data_source,
        states::Glyph,
        widgets::{
            labels::longest_name,
            node_strip::{self, LIT, LitNodes},
        },
    },
};
use ratatui::layout::Rect;
use std::{iter, ops::Range, sync::Arc};

/// The most room for a host's name, and the least and the most for a queue's.
const HOST_MOST: usize = 12;
const QUEUE_LEAST: usize = 3;
const QUEUE_MOST: usize = 16;
/// The room after a queue's name for the share of its CPUs in use, and the space after that.
const SHARE_CELLS: usize = 5;
const LABEL_GAP: usize = 2;

pub struct Map<'a> {
    pub nodes: &'a [(HostId, Arc<Node>)],
    pub groups: &'a [NodeGroup],
    pub table: TableId,
    /// The place of the selected node among `nodes`.
    pub cursor: usize,
    pub lit: LitNodes,
}

/// How the map is laid out in the room that it has.
struct Grid {
    /// With the space after the name. 0 if there is only one host.
    host_cells: usize,
    queue_cells: usize,
    /// The cells that a node takes: two if all then fit, and otherwise one.
    step: usize,
    nodes_per_line: usize,
    /// The blank lines after each group.
    gap: usize,
}

/// One line of nodes.
#[derive(Clone)]
struct MapLine<'a> {
    group: &'a NodeGroup,
    nodes: Range<usize>,
}

impl Map<'_> {
    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        // The last line is the legend's.
        let height = usize::from(area.height).saturating_sub(1);
        let grid = self.grid(canvas, usize::from(area.width), height);

        let cursor_line = self
            .lines(&grid)
            .position(|line| line.is_some_and(|line| line.nodes.contains(&self.cursor)))
            .unwrap_or(0);
        let previous = canvas.drawn.viewport(self.table).first;
        let first = scroll(previous, cursor_line, height, self.lines(&grid).count());
        canvas
            .drawn
            .set_viewport(self.table, Viewport { first, height });
        canvas.drawn.map_columns = grid.nodes_per_line;

        for (index, map_line) in self.lines(&grid).skip(first).take(height).enumerate() {
            let Some(map_line) = map_line else {
                continue;
            };

            let row = line(area, index);
            let begins_group = map_line.nodes.start == map_line.group.range.start;
            if begins_group || index == 0 {
                draw_label(canvas, row, &grid, map_line.group);
            }
            self.draw_nodes(canvas, row, &grid, &map_line);
        }

        canvas.put(line(area, height), &legend(canvas, area.width));
    }

    fn grid(&self, canvas: &Canvas, width: usize, height: usize) -> Grid {
        let hosts = &canvas.shared.hosts;
        let host_cells = if hosts.len() > 1 {
            longest_name(hosts).min(HOST_MOST) + 1
        } else {
            0
        };
        let queue_cells = self
            .groups
            .iter()
            .map(|group| group.queue.len().clamp(QUEUE_LEAST, QUEUE_MOST))
            .max()
            .unwrap_or(0);

        let label_cells = host_cells + queue_cells + SHARE_CELLS + LABEL_GAP;
        let room = width.saturating_sub(label_cells).max(2);
        let lines_at = |step: usize| -> usize {
            let groups = self.groups.iter();
            groups
                .map(|group| group.range.len().div_ceil(room / step))
                .sum()
        };

        let step = if lines_at(2) <= height { 2 } else { 1 };
        let has_room_for_gaps = lines_at(step) + self.groups.len() <= height;
        Grid {
            host_cells,
            queue_cells,
            step,
            nodes_per_line: room / step,
            gap: usize::from(has_room_for_gaps),
        }
    }

    /// Every line of the map. `None` is a blank one.
    fn lines(&self, grid: &Grid) -> impl Iterator<Item = Option<MapLine<'_>>> {
        self.groups.iter().flat_map(|group| {
            let starts = group.range.clone().step_by(grid.nodes_per_line);
            let lines = starts.map(|start| MapLine {
                group,
                nodes: start..group.range.end.min(start + grid.nodes_per_line),
            });
            lines.map(Some).chain(iter::repeat_n(None, grid.gap))
        })
    }

    fn draw_nodes(&self, canvas: &mut Canvas, row: Rect, grid: &Grid, map_line: &MapLine) {
        let MapLine { group, nodes } = map_line;
        let label_cells = grid.host_cells + grid.queue_cells + SHARE_CELLS + LABEL_GAP;
        let strip = right_of(row, label_cells);

        node_strip::draw(
            canvas,
            strip,
            &self.nodes[nodes.clone()],
            grid.step,
            &self.lit,
        );
        canvas.fade_if_old(row, group.host, &data_source::Nodes);

        let clickable = Rect {
            width: (nodes.len() * grid.step) as u16,
            ..strip
        };
        let zone = Zone::Cells {
            first: nodes.start,
            width: grid.step as u16,
        };
        canvas.drawn.zones.push((clickable, zone));

        if nodes.contains(&self.cursor) {
            let x = strip.x + ((self.cursor - nodes.start) * grid.step) as u16;
            draw_cursor(canvas, row, x, grid.step);
        }
    }
}

/// The host, the queue, and the share of its CPUs in use.
fn draw_label(canvas: &mut Canvas, row: Rect, grid: &Grid, group: &NodeGroup) {
    let host = left(row, grid.host_cells.saturating_sub(1));
    let name = canvas.host_within(group.host, usize::from(host.width));
    canvas.put(host, &[name]);

    let label = left(
        right_of(row, grid.host_cells),
        grid.queue_cells + SHARE_CELLS,
    );
    let queue = if group.queue.is_empty() {
        "all"
    } else {
        &group.queue
    };
    let queue_cells = usize::from(label.width).saturating_sub(SHARE_CELLS);
    canvas.put(left(label, queue_cells), &canvas.text(queue, Role::Title));

    let share = group.cpu_share.map(units::percent).unwrap_or_default();
    canvas.put_right(label, &canvas.text(share, Role::Muted));
}

/// Highlights the node at `x`, between brackets if there is room beside it.
fn draw_cursor(canvas: &mut Canvas, row: Rect, x: u16, step: usize) {
    let cells = |x: u16, width: u16| Rect { x, width, ..row }.intersection(row);

    if step == 1 {
        canvas.highlight(cells(x, 1), Role::Cursor);
        return;
    }

    canvas.put(cells(x - 1, 1), &canvas.text("[", Role::Text));
    canvas.put(cells(x + 1, 1), &canvas.text("]", Role::Text));
    canvas.highlight(cells(x - 1, 3), Role::Cursor);
}

fn legend(canvas: &Canvas, width: u16) -> Spans {
    let is_wide = width > 90;
    let spacing = if is_wide { "  " } else { " " };

    let mut spans = Spans::new();
    let mut add = |glyph: Glyph, meaning: &str| {
        spans.push(canvas.span(glyph.symbol, glyph.role));
        spans.push(canvas.span(format!(" {meaning}{spacing}"), Role::Muted));
    };

    add(Glyph::new("·", Role::Good), "idle");
    add(Glyph::new("▂▄▆", Role::Busy), "in use");
    add(Glyph::new("■", Role::Focus), "full");
    add(Glyph::new("d", Role::Waiting), "drain");
    add(Glyph::new("r", Role::Held), "reserved");
    add(Glyph::new("×", Role::Bad), "down");
    add(Glyph::new("z", Role::Muted), "off");
    if is_wide {
        add(Glyph::new("?", Role::Muted), "unknown");
    }
    add(LIT, "selected job");
    spans
}
