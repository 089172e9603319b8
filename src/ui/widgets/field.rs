//! A line being typed, with its cursor.

use crate::{
    config::Role,
    ui::{
        area::{below, left, line, right_of},
        canvas::{Canvas, Spans},
        widgets::popup::{self, Room},
    },
};
use ratatui::{layout::Rect, style::Style};
use tui_input::Input;

/// What stands before the field of a dialog.
pub const PROMPT: &str = "› ";

/// A box of `cells` that holds the field, with lines of `advice` under it.
pub fn draw_in_popup(
    canvas: &mut Canvas,
    area: Rect,
    cells: usize,
    title: &str,
    input: &Input,
    advice: &[Spans],
) {
    let room = Room {
        cells,
        lines: 1 + advice.len(),
    };
    let inner = popup::open(canvas, area, room, title);

    draw(canvas, line(inner, 0), PROMPT, input);
    canvas.lines(below(inner, 1), advice);
}

pub fn draw(canvas: &mut Canvas, area: Rect, prompt: &str, input: &Input) {
    canvas.put(area, &canvas.text(prompt, Role::Accent));
    let area = right_of(area, prompt.chars().count());

    // The last cell is kept for the cursor.
    let shift = input.visual_scroll(usize::from(area.width).saturating_sub(1));
    let in_sight: String = input.value().chars().skip(shift).collect();
    canvas.put(area, &canvas.text(in_sight, Role::Text));

    let from_cursor = right_of(area, input.visual_cursor().saturating_sub(shift));
    canvas
        .buffer
        .set_style(left(from_cursor, 1), Style::new().reversed());
}

/// As [`draw`], with a dot for each character.
pub fn draw_secret(canvas: &mut Canvas, area: Rect, prompt: &str, input: &Input) {
    let dots = "•".repeat(input.value().chars().count());
    let masked = Input::new(dots).with_cursor(input.cursor());
    draw(canvas, area, prompt, &masked);
}
