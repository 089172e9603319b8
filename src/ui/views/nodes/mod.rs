//! The Nodes view: a map or a table of the nodes, and the node under the cursor.

mod gauges;
mod inspector;
mod map;
mod table;

use crate::{
    app::Pane,
    config::Role,
    model::text,
    ui::{canvas::Canvas, widgets::node_strip::LitNodes},
};
use ratatui::layout::{Constraint, Layout, Rect};

/// From this width, the inspector stands beside the nodes rather than under them.
const BESIDE_FROM: u16 = 120;
const INSPECTOR_WIDTH: u16 = 56;
const INSPECTOR_HEIGHT: u16 = 7;

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let list = app.node_list();
    let node_count = app.index.nodes.by_host.nodes.len();
    let as_table = app.node_table;
    let cursor = app.cursors[Pane::Nodes].row;
    let selected_job = app.selected_row(Pane::Jobs);
    let inspected = if app.zoomed {
        None
    } else {
        list.nodes.get(cursor)
    };
    // The index lags behind the cursor, and may still hold the jobs of another node.
    let is_index_current = app.index.query.node == app.query.node;
    let jobs_on_node = if is_index_current {
        app.index.on_node.as_slice()
    } else {
        &[]
    };

    let [main, aside] = if inspected.is_some() {
        split(area)
    } else {
        [area, Rect::default()]
    };

    let notes = canvas.text(text::count(node_count, "node"), Role::Text);
    let inner = canvas.pane(main, Pane::Nodes, "Nodes", notes);
    let Some(inner) = canvas.explain(inner, Pane::Nodes, "The scheduler lists no nodes.") else {
        return;
    };

    if as_table {
        table::draw(canvas, inner, &list.nodes);
    } else {
        let map = map::Map {
            nodes: &list.nodes,
            groups: &list.groups,
            cursor,
            lit: LitNodes::of(canvas, selected_job),
        };
        map.draw(canvas, inner);
    }

    if let Some((host, node)) = inspected {
        inspector::draw(canvas, aside, *host, node, jobs_on_node);
    }
}

/// The room for the nodes, and that for the inspector.
fn split(area: Rect) -> [Rect; 2] {
    if area.width >= BESIDE_FROM {
        Layout::horizontal([Constraint::Fill(1), Constraint::Length(INSPECTOR_WIDTH)]).areas(area)
    } else {
        Layout::vertical([Constraint::Fill(1), Constraint::Length(INSPECTOR_HEIGHT)]).areas(area)
    }
}
