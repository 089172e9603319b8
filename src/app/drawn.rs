//! What drawing a frame tells the state: its measures, and what a click would hit.

use super::attention::Topic;
use crate::{
    config::{Column, Verb},
    model::Field,
};
use ratatui::layout::{Position, Rect};
use std::{
    ops::Range,
    sync::atomic::{AtomicU32, Ordering},
};

/// One of the boxes of a view. A view with several numbers them itself.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Pane(pub u8);

impl Pane {
    /// It has the focus when its view opens.
    pub const FIRST: Self = Self(0);
}

/// Tells one table from all others, so that each keeps its own viewport.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TableId(u32);

impl TableId {
    pub(super) fn unique() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);

        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// The lines of a list that are in sight.
#[derive(Debug, Clone, Copy, Default)]
pub struct Viewport {
    pub first: usize,
    pub height: usize,
}

/// Nodes that lie side by side on the map.
#[derive(Debug, Clone)]
pub struct Strip {
    /// Their rows. There is at least one.
    pub nodes: Range<usize>,
    /// Where the first lies, from the map's corner.
    pub x: usize,
    pub y: usize,
    /// The cells that each takes across.
    pub step: usize,
}

impl Strip {
    pub fn middle_of(&self, node: usize) -> usize {
        self.x + (node - self.nodes.start) * self.step + self.step / 2
    }

    pub fn nearest_to(&self, x: usize) -> usize {
        let node = self.nodes.start + x.saturating_sub(self.x) / self.step;

        node.min(self.nodes.end - 1)
    }
}

/// What a click there means.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Zone {
    Verb(Verb),
    /// An entry of the attention line, by its place in [`Drawn::concerns`].
    Concern(usize),
    Pane(Pane),
    /// One row for each line, from the row `first` on.
    Rows {
        pane: Pane,
        first: usize,
    },
    /// One row for every `width` cells across, as on the map of nodes.
    Cells {
        first: usize,
        width: u16,
    },
    Heading {
        pane: Pane,
        column: Column,
    },
    /// The line of one of a form's fields.
    Field(Field),
}

/// What the inspector of a job table had room for. Nothing is asked for what it had not.
#[derive(Debug, Clone, Copy, Default)]
pub struct InspectorRoom {
    pub lacks_room: bool,
    pub has_nodes: bool,
    pub has_queue: bool,
}

/// The measures of the last frame, which paging, scrolling and the mouse go by.
#[derive(Debug, Clone, Default)]
pub struct Drawn {
    viewports: Vec<(TableId, Viewport)>,
    pub dialog: Viewport,
    /// How many lines the dialog has, in sight or not.
    pub dialog_lines: usize,
    /// A form had no room for all that stands under its fields.
    pub form_is_cut: bool,
    /// Every line of the map of nodes, in sight or not.
    pub map: Vec<Strip>,
    /// The columns of the job table that there was room for.
    pub columns: Vec<Column>,
    pub has_room_for_log: bool,
    pub inspector: InspectorRoom,
    /// A dialog that nobody has seen confirms nothing.
    pub confirm_shown: bool,
    /// What the attention line showed.
    pub concerns: Vec<Topic>,
    /// The line on which the view began.
    pub body_top: Option<u16>,
    /// Later ones lie on top.
    pub zones: Vec<(Rect, Zone)>,
}

impl Drawn {
    /// What the next frame starts from: everything stays scrolled to where it was.
    pub fn for_next_frame(&self) -> Self {
        Self {
            viewports: self.viewports.clone(),
            dialog: self.dialog,
            ..Self::default()
        }
    }

    pub fn viewport(&self, table: TableId) -> Viewport {
        let found = self.viewports.iter().find(|(id, _)| *id == table);

        found.map(|&(_, viewport)| viewport).unwrap_or_default()
    }

    pub fn set_viewport(&mut self, table: TableId, viewport: Viewport) {
        self.viewports.retain(|(id, _)| *id != table);
        self.viewports.push((table, viewport));
    }

    /// The topmost zone there, and its area.
    pub fn zone_at(&self, position: Position) -> Option<(Rect, Zone)> {
        let mut from_the_top = self.zones.iter().rev();

        from_the_top
            .find(|(area, _)| area.contains(position))
            .copied()
    }
}
