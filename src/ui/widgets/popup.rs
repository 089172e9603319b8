//! The box that a dialog lies in.

use crate::{
    config::Role,
    ui::canvas::{Canvas, Spans},
};
use ratatui::{layout::Rect, text::Span};

/// What a box takes for itself: borders and padding across, and borders down.
const FRAME_CELLS: u16 = 4;
const FRAME_LINES: u16 = 2;

/// The room that a dialog wants inside its box.
pub struct Room {
    pub cells: usize,
    pub lines: usize,
}

/// The cells across that a popup in `area` can have inside, up to `most`.
pub fn cells_within(area: Rect, most: usize) -> usize {
    usize::from(area.width - FRAME_CELLS).min(most)
}

/// Draws a box in the middle of `area`. Returns the room inside, which may be less than `wanted`.
pub fn open(canvas: &mut Canvas, area: Rect, wanted: Room, title: &str) -> Rect {
    open_with_notes(canvas, area, wanted, title, &[])
}

/// As [`open`], with `notes` after the title.
pub fn open_with_notes(
    canvas: &mut Canvas,
    area: Rect,
    wanted: Room,
    title: &str,
    notes: &[Span<'static>],
) -> Rect {
    let width = fit(wanted.cells + usize::from(FRAME_CELLS), area.width);
    let height = fit(wanted.lines + usize::from(FRAME_LINES), area.height);
    let popup = Rect {
        x: area.x + (area.width - width) / 2,
        y: area.y + (area.height - height) / 2,
        width,
        height,
    };

    erase_straddlers(canvas, popup);
    canvas.clear(popup);
    canvas.frame(popup, title, notes, true)
}

/// Takes all the room if just one cell would be spare, as that would show only a stray border.
fn fit(wanted: usize, room: u16) -> u16 {
    if wanted + 1 >= usize::from(room) {
        room
    } else {
        wanted as u16
    }
}

/// Erases the wide characters that would lie across the left edge of `popup`.
fn erase_straddlers(canvas: &mut Canvas, popup: Rect) {
    let Some(x) = popup.x.checked_sub(1) else {
        return;
    };

    for y in popup.top()..popup.bottom() {
        let cell = &mut canvas.buffer[(x, y)];
        if Span::raw(cell.symbol()).width() > 1 {
            cell.set_char(' ');
        }
    }
}

/// A key that answers a dialog, and what it means.
pub fn choice(canvas: &Canvas, key: &str, meaning: &str) -> Spans {
    vec![
        canvas.span(key, Role::Accent),
        canvas.span(format!(" {meaning}   "), Role::Text),
    ]
}
