//! A question from ssh, such as for a one-time code, or a notice of what a login waits for.

use crate::{
    config::Role,
    transport::{Prompt, PromptKind},
    ui::{
        area::line,
        canvas::{Canvas, Spans},
        widgets::{
            field,
            popup::{self, Room},
        },
    },
};
use ratatui::layout::Rect;
use tui_input::Input;
use unicode_width::UnicodeWidthStr;

const USUAL_CELLS: usize = 84;
/// Under the question: the field, a blank line, and the choices.
const ANSWER_LINES: usize = 3;

pub fn draw(canvas: &mut Canvas, area: Rect, prompt: &Prompt, answer: &Input) {
    // A sign-in URL is of use only in one piece.
    let longest_word = prompt.text.split_whitespace().map(str::width).max();
    let cells = popup::cells_within(area, longest_word.unwrap_or(0).max(USUAL_CELLS));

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

    let answer_line = line(inner, shown);
    match prompt.kind {
        PromptKind::Secret => field::draw_secret(canvas, answer_line, field::PROMPT, answer),
        PromptKind::Confirmation => field::draw(canvas, answer_line, field::PROMPT, answer),
        PromptKind::Notice => {
            let waiting = canvas.text("The login is waiting.", Role::Muted);
            canvas.put(answer_line, &waiting);
        }
    }

    let choices = choices(canvas, prompt);
    canvas.put(line(inner, shown + 2), &choices);
}

fn choices(canvas: &Canvas, prompt: &Prompt) -> Spans {
    if prompt.kind == PromptKind::Notice {
        return popup::choice(canvas, "esc", "give up");
    }

    let send = if canvas.app.logins.doubts_empty_answer() {
        "again sends an empty answer"
    } else {
        "send"
    };
    [
        popup::choice(canvas, "enter", send),
        popup::choice(canvas, "esc", "decline, which costs no attempt"),
    ]
    .concat()
}
