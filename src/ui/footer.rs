//! The footer: the hints, or the line being typed, and above them the latest message.

use super::{
    area::{left, right_of},
    canvas::{Canvas, Spans, cut_short, width},
    widgets::{field, message::Remark},
};
use crate::{
    app::{App, drawn::Zone, handler::Hint},
    config::{Role, Verb},
};
use ratatui::layout::Rect;
use tui_input::Input;

/// The cells between two hints.
const GAP: usize = 2;

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;

    if let Some(message) = message(app) {
        // It goes on the border above, so that it hides no hint, and seldom a row.
        let border = Rect {
            y: area.y - 1,
            width: area.width - 4,
            ..right_of(area, 2)
        };
        let lines = message_lines(canvas, &message, usize::from(border.width));

        for (line, y) in lines.iter().rev().zip((0..=border.y).rev()) {
            canvas.put_over(Rect { y, ..border }, line);
        }
        clear_covered_label(canvas, border, width(&lines[lines.len() - 1]));
    }

    if let Some(input) = &app.input_line {
        draw_typing(canvas, area, input);
    } else if !app.logins.is_open() {
        draw_hints(canvas, right_of(area, 1), &app.hints());
    }
}

/// There is at least one. A failure or a refusal ends in its reason, so it takes more if it needs
/// them, but never from a dialog that may hold a question.
fn message_lines(canvas: &Canvas, message: &Remark, cells: usize) -> Vec<Spans> {
    const MOST_LINES: usize = 3;

    let app = canvas.app;
    let dialog = app.dialogs.last();
    let may_grow = matches!(message.role, Role::Bad | Role::Waiting)
        && dialog.is_none_or(|dialog| dialog.get().takes_job_verbs())
        && !app.logins.is_open();

    let whole = canvas.text(format!(" {} ", message.text), message.role);
    if !may_grow || width(&whole) <= cells {
        return vec![whole];
    }

    let mut lines = canvas.wrapped(&message.text, cells - 2, message.role);
    cut_short(&mut lines, MOST_LINES, canvas.span("…", message.role));

    for line in &mut lines {
        line.insert(0, canvas.span(" ", message.role));
        let padding = cells.saturating_sub(width(line));
        line.push(canvas.span(" ".repeat(padding), message.role));
    }
    lines
}

/// A message of `cells` may cover part of a label on the `border`, such as the inspector's keys. The
/// rest of that label goes too, and no click reaches it.
fn clear_covered_label(canvas: &mut Canvas, border: Rect, cells: usize) {
    let rest = right_of(border, cells);
    let is_border = |place| matches!(canvas.buffer[place].symbol(), "─" | "╯");
    let label_cells = rest.positions().position(is_border);
    let label_cells = label_cells.unwrap_or(usize::from(rest.width));

    let label = left(rest, label_cells);
    canvas.clear(label);
    canvas.fill(label, "─", Role::Border);

    let covered = left(border, cells + label_cells);
    let zones = &mut canvas.drawn.zones;
    zones.retain(|(area, zone)| !matches!(zone, Zone::Verb(_)) || !area.intersects(covered));
}

/// The answer to a key comes before progress, and progress before news.
fn message(app: &App) -> Option<Remark> {
    let toast = app.shared.messages.toast.as_ref();
    let answers_key = toast.is_some_and(|toast| toast.role == Role::Waiting);

    if !answers_key && let Some(work) = app.underway.first() {
        let progress = format!(
            "{}… {} of {} sent",
            work.action.verb(),
            work.sent,
            work.total
        );
        return Some(Remark::new(progress, Role::Waiting));
    }
    toast.map(|toast| Remark::new(&toast.text, toast.role))
}

/// The filter or search being typed, with a word of help while there is room for it.
fn draw_typing(canvas: &mut Canvas, area: Rect, input: &Input) {
    const HELP_FROM_WIDTH: u16 = 76;
    const HELP_UNTIL_LENGTH: usize = 24;

    let rest = right_of(area, 1);
    if area.width >= HELP_FROM_WIDTH && input.value().len() < HELP_UNTIL_LENGTH {
        let help = if canvas.app.dialogs.is_empty() {
            "words, state:pending, user:ana, gpu:v100, !not "
        } else {
            "enter searches upwards "
        };
        canvas.put_right(rest, &canvas.text(help, Role::Muted));
    }

    field::draw(canvas, rest, "/", input);
}

/// Draws hints until one does not fit, and then the one for help.
fn draw_hints(canvas: &mut Canvas, area: Rect, hints: &[Hint]) {
    if hints.is_empty() {
        return;
    }

    let help = hint(canvas, Verb::Help, "help");
    let reserved = width(&help) + GAP;

    let mut rest = area;
    for &Hint { verb, label } in hints {
        let spans = hint(canvas, verb, label);
        if width(&spans) + reserved > usize::from(rest.width) {
            break;
        }
        rest = put_hint(canvas, rest, verb, &spans);
    }

    put_hint(canvas, rest, Verb::Help, &help);
}

fn hint(canvas: &Canvas, verb: Verb, word: &str) -> Spans {
    vec![
        canvas.span(canvas.key(verb), Role::Accent),
        canvas.span(format!(" {word}"), Role::Muted),
    ]
}

/// Draws a hint that can be clicked, and returns the room after it.
fn put_hint(canvas: &mut Canvas, area: Rect, verb: Verb, spans: &Spans) -> Rect {
    let cells = width(spans);
    canvas.put(area, spans);
    canvas
        .drawn
        .zones
        .push((left(area, cells), Zone::Verb(verb)));
    right_of(area, cells + GAP)
}
