//! The box round a view's table.

use super::{
    canvas::{Canvas, Spans},
    data_source::DataSource,
};
use crate::{
    app::{
        drawn::{Pane, Zone},
        table::AnyTable,
    },
    config::Role,
};
use ratatui::layout::Rect;

/// A table and its place in a view: all that its box, its warnings and its cursor are drawn from.
#[derive(Clone, Copy)]
pub struct TablePane<'a> {
    pub table: &'a dyn AnyTable,
    pub source: &'a dyn DataSource,
    /// What a click on it tells the view.
    pub pane: Pane,
    pub has_focus: bool,
    /// Its cursor is a bar even without the focus, rather than an arrow in the margin.
    pub keeps_cursor_bar: bool,
    /// It warns of hosts in trouble above its rows. It need not if the pane above it does.
    pub warns: bool,
    /// It greys out each row of a host whose figures are old.
    pub fades_old_rows: bool,
}

impl<'a> TablePane<'a> {
    /// For the only pane of a view.
    pub fn new(table: &'a dyn AnyTable, source: &'a dyn DataSource) -> Self {
        Self {
            table,
            source,
            pane: Pane::FIRST,
            has_focus: true,
            keeps_cursor_bar: false,
            warns: true,
            fades_old_rows: true,
        }
    }

    /// For one of several panes.
    pub fn at(self, pane: Pane, has_focus: bool) -> Self {
        Self {
            pane,
            has_focus,
            ..self
        }
    }
}

impl Canvas<'_> {
    /// Draws the box of a pane, whose title also gives its filter. Returns the room inside.
    pub fn pane(&mut self, area: Rect, pane: &TablePane, title: &str, mut notes: Spans) -> Rect {
        let filter = pane.table.filter().text();
        if !filter.is_empty() {
            notes.push(self.span(format!("/{filter}"), Role::Mark));
        }

        let takes_keys = pane.has_focus && self.app.dialogs.is_empty();
        self.drawn.zones.push((area, Zone::Pane(pane.pane)));

        self.frame(area, title, &notes, takes_keys)
    }
}
