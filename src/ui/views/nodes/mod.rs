//! The Nodes view: a map or a table of the nodes, and the node under the cursor.

mod gauges;
mod inspector;
mod map;
mod table;

use crate::{
    app::views::{
        Draw,
        nodes::{NodeLayout, NodesView},
    },
    config::Role,
    model::text,
    ui::{canvas::Canvas, data_source, pane::TablePane, widgets::node_strip::LitNodes},
};
use ratatui::layout::{Constraint, Layout, Rect};

/// From this width, the inspector stands beside the nodes rather than under them.
const BESIDE_FROM: u16 = 120;
const INSPECTOR_WIDTH: u16 = 56;
const INSPECTOR_HEIGHT: u16 = 7;

impl Draw<NodesView> for Canvas<'_> {
    fn draw(&mut self, view: &NodesView, area: Rect) {
        let rows = view.table.rows();
        let pane = TablePane::new(&view.table, &data_source::Nodes);

        let inspected = if self.shared.zoomed {
            None
        } else {
            view.selected()
        };
        let [main, aside] = if inspected.is_some() {
            split(area)
        } else {
            [area, Rect::default()]
        };

        let notes = self.text(text::count(rows.by_host.nodes.len(), "node"), Role::Text);
        let inner = self.pane(main, &pane, "Nodes", notes);
        let Some(inner) = self.explain(inner, &pane, "The scheduler lists no nodes.") else {
            return;
        };

        let list = rows.list();
        match rows.layout {
            NodeLayout::Table => table::draw(self, inner, &pane, &list.nodes),
            NodeLayout::Map => {
                let selected_job = self.app.views.jobs.table.selected();
                let map = map::Map {
                    nodes: &list.nodes,
                    groups: &list.groups,
                    table: pane.table.id(),
                    cursor: pane.table.cursor(),
                    lit: LitNodes::of(self, selected_job),
                };
                map.draw(self, inner);
            }
        }

        if let Some((host, node)) = inspected {
            inspector::draw(self, aside, host, node, view.jobs_on_selected());
        }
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
