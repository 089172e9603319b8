//! A question from ssh, such as for a password or a one-time code.

use crate::{
    config::Role,
    transport::Prompt,
    ui::{
        area::line,
        canvas::Canvas,
        widgets::{
            field,
            popup::{self, Room},
        },
    },
};
use ratatui::layout::Rect;
use tui_input::Input;

const MOST_CELLS: usize = 84;
/// Under the question: the field, a blank line, and the choices.
const ANSWER_LINES: usize = 3;

pub fn draw(canvas: &mut Canvas, area: Rect, prompt: &Prompt, answer: &Input) {
    let cells = popup::cells_within(area, MOST_CELLS);
    let paragraphs = prompt.text.trim().lines();
    let question: Vec<_> = paragraphs
        .flat_map(|text| canvas.wrapped(text, cells, Role::Text))
        .collect();

    let room = Room {
        cells,
        lines: question.len() + ANSWER_LINES,
    };
    let inner = popup::open(canvas, area, room, &format!("Log in to {}", prompt.host));

    // The question itself comes last, so the end is what must fit.
    let height = usize::from(inner.height).saturating_sub(ANSWER_LINES);
    let shown = question.len().min(height);
    canvas.lines(inner, &question[question.len() - shown..]);

    if prompt.is_secret() {
        field::draw_secret(canvas, line(inner, shown), field::PROMPT, answer);
    } else {
        field::draw(canvas, line(inner, shown), field::PROMPT, answer);
    }

    let choices = [
        popup::choice(canvas, "enter", "send"),
        popup::choice(canvas, "esc", "decline, which costs no attempt"),
    ];
    canvas.put(line(inner, shown + 2), &choices.concat());
}
