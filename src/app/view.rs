//! Views and panes, and what drawing them tells the state.

use crate::config::{Column, Verb};
use ratatui::layout::Rect;
use strum::{EnumCount, VariantArray};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, VariantArray)]
pub enum View {
    Overview,
    Jobs,
    Nodes,
    #[strum(serialize = "GPUs")]
    Gpus,
    Quotas,
    Queues,
    History,
}

impl View {
    pub fn verb(self) -> Verb {
        match self {
            Self::Overview => Verb::Overview,
            Self::Jobs => Verb::Jobs,
            Self::Nodes => Verb::Nodes,
            Self::Gpus => Verb::Gpus,
            Self::Quotas => Verb::Quotas,
            Self::Queues => Verb::Queues,
            Self::History => Verb::History,
        }
    }

    /// The first has the focus at first.
    pub fn panes(self) -> &'static [Pane] {
        match self {
            Self::Overview => &[Pane::Jobs, Pane::Nodes, Pane::Pools, Pane::Quotas],
            Self::Jobs => &[Pane::Jobs],
            Self::Nodes => &[Pane::Nodes],
            Self::Gpus => &[Pane::Pools, Pane::Gpus],
            Self::Quotas => &[Pane::Quotas],
            Self::Queues => &[Pane::Queues],
            Self::History => &[Pane::History],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumCount, VariantArray)]
pub enum Pane {
    Jobs,
    Nodes,
    /// Free GPUs by queue and model.
    Pools,
    Gpus,
    Quotas,
    Queues,
    History,
}

impl Pane {
    /// The view in which it is shown in full.
    pub fn home(self) -> View {
        View::VARIANTS
            .iter()
            .copied()
            .rfind(|view| view.panes().contains(&self))
            .unwrap_or(View::Overview)
    }

    /// The two panes of the GPUs view share a filter.
    pub fn filtered_as(self) -> Self {
        if self == Self::Pools {
            Self::Gpus
        } else {
            self
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct PerPane<T>([T; Pane::COUNT]);

impl<T> std::ops::Index<Pane> for PerPane<T> {
    type Output = T;

    fn index(&self, pane: Pane) -> &T {
        &self.0[pane as usize]
    }
}

impl<T> std::ops::IndexMut<Pane> for PerPane<T> {
    fn index_mut(&mut self, pane: Pane) -> &mut T {
        &mut self.0[pane as usize]
    }
}

/// What a click there means.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Zone {
    Verb(Verb),
    Pane(Pane),
    /// One row for each line, from this one on.
    Rows(Pane, usize),
    /// One node for every so many cells, from this one on.
    Nodes {
        first: usize,
        width: u16,
    },
    Heading(Column),
}

/// The measures of the last frame, which paging, scrolling and the mouse go by.
#[derive(Debug, Clone, Default)]
pub struct Drawn {
    /// The first line shown, and how many fit.
    pub windows: PerPane<(usize, usize)>,
    /// The same for the overlay, and how many lines it has.
    pub overlay: (usize, usize),
    pub overlay_lines: usize,
    pub map_columns: usize,
    pub columns: Vec<Column>,
    pub has_room_for_log: bool,
    /// A dialog that nobody has seen confirms nothing.
    pub confirm_shown: bool,
    /// Later ones lie on top.
    pub zones: Vec<(Rect, Zone)>,
}
