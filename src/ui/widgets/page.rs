//! A popup of lines to read, which scroll.

use super::popup::{self, Room};
use crate::{
    app::{
        dialogs::{Fetched, Scroll},
        drawn::Viewport,
    },
    config::Role,
    ui::{
        area::line,
        canvas::{Canvas, Spans, width},
    },
};
use ratatui::layout::Rect;

const LEAST_CELLS: usize = 40;
const MOST_CELLS: usize = 110;

pub struct Page<'a> {
    pub title: &'a str,
    pub lines: Vec<Spans>,
    /// The width that the lines are wrapped to.
    pub cells: usize,
}

impl Page<'_> {
    /// Draws it at its full width, which stays the same as more lines arrive.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect, scroll: Scroll) {
        let room = Room {
            cells: self.cells,
            lines: self.lines.len(),
        };
        let inner = popup::open(canvas, area, room, self.title);
        scrolled(canvas, inner, &self.lines, scroll);
    }

    /// Narrows it to what its lines and its title need.
    pub fn narrowed(self) -> Self {
        let widest_line = self.lines.iter().map(|line| width(line)).max().unwrap_or(0);
        let needed = widest_line.max(self.title.len());

        Self {
            cells: needed.max(LEAST_CELLS).min(self.cells),
            ..self
        }
    }
}

/// The width that a page of prose in `area` is wrapped to.
pub fn cells_within(area: Rect) -> usize {
    popup::cells_within(area, MOST_CELLS)
}

/// Draws `lines` from `scroll` on, and says on the border below if there are more.
pub fn scrolled(canvas: &mut Canvas, area: Rect, lines: &[Spans], scroll: Scroll) {
    let height = usize::from(area.height);
    let first = scroll.0.min(lines.len().saturating_sub(height));
    canvas.lines(area, &lines[first..]);
    canvas.drawn.dialog = Viewport { first, height };
    canvas.drawn.dialog_lines = lines.len();

    let more = lines.len().saturating_sub(first + height);
    if more > 0 {
        let border = Rect {
            y: area.bottom(),
            ..line(area, 0)
        };
        canvas.put_right(
            border,
            &canvas.text(format!(" ↓ {more} more "), Role::Muted),
        );
    }
}

/// The `lines` of an answer from a host, or why there are none.
pub fn fetched<T>(
    canvas: &Canvas,
    answer: &Fetched<T>,
    cells: usize,
    lines: impl FnOnce(&T) -> Vec<Spans>,
) -> Vec<Spans> {
    match answer {
        Fetched::Awaited => vec![canvas.text("Asking…", Role::Muted)],
        Fetched::Failed(why) => canvas.wrapped(why, cells, Role::Bad),
        Fetched::Ready(value) => lines(value),
    }
}
