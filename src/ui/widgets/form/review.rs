//! All of a form's notes and commands, on a page that scrolls, above the question if there is one.

use super::{Frame, prose, rows};
use crate::{
    app::form::{Form, Plan, Stage},
    config::Role,
    ui::{
        area::{line, top},
        canvas::{Canvas, Spans, width},
        widgets::{page, popup},
    },
};
use unicode_truncate::UnicodeTruncateStr;

/// A line that says if there are more, and the question.
const LINES_UNDER: usize = 2;

pub fn draw<O>(canvas: &mut Canvas, frame: &Frame, form: &Form<O>) {
    let room = frame.most_lines().saturating_sub(LINES_UNDER);
    let lines = lines(canvas, form, frame.cells, room);

    let inner = frame.open(canvas, form, lines.len() + LINES_UNDER);
    let height = usize::from(inner.height).saturating_sub(LINES_UNDER);
    page::scrolled(canvas, top(inner, height), &lines, form.scroll);

    let last_line = last_line(canvas, form, frame.cells);
    canvas.put(line(inner, height + 1), &last_line);
    canvas.drawn.confirm_shown = form.stage == Stage::Asking && height > 0;
}

/// Where `room` is short, the fields that stay as they were make way.
fn lines<O>(canvas: &Canvas, form: &Form<O>, cells: usize, room: usize) -> Vec<Spans> {
    let mut notes = prose::notes(canvas, &form.outcome, cells);
    if form.stage != Stage::Finished {
        notes.extend(prose::notes(canvas, &form.content.notes, cells));
    }

    let mut commands = vec![prose::rule(canvas, prose::heading(canvas, form), "", cells)];
    commands.extend(prose::plan(canvas, form, cells));

    const GAPS: usize = 2;
    let all_rows = &form.content.rows;
    let has_room = all_rows.len() + notes.len() + commands.len() + GAPS <= room;
    let shown = all_rows
        .iter()
        .filter(|row| has_room || rows::is_changed(form, row) || rows::has_warning(row));
    let fields: Vec<_> = shown
        .map(|row| rows::line(canvas, form, row, cells))
        .collect();

    let mut parts = vec![fields, notes, commands];
    parts.retain(|part| !part.is_empty());

    // Spare lines set the parts apart, the commands first.
    let filled: usize = parts.iter().map(Vec::len).sum();
    let before_the_last = parts.iter_mut().rev().skip(1);
    for part in before_the_last.take(room.saturating_sub(filled)) {
        part.push(Spans::new());
    }

    parts.concat()
}

fn last_line<O>(canvas: &Canvas, form: &Form<O>, cells: usize) -> Spans {
    match (&form.stage, &form.content.plan) {
        (
            Stage::Asking,
            Plan::Ready {
                question: words, ..
            },
        ) => question(canvas, words, "edit", cells),
        (Stage::Sending(progress), _) => {
            let leave = popup::choice(canvas, "esc", "hide");
            before_choices(canvas, progress, Role::Waiting, leave, cells)
        }
        (Stage::Reading, _) => popup::choice(canvas, "enter", "edit"),
        _ => popup::choice(canvas, "enter", "close"),
    }
}

/// A question and its keys. `no` says what `n` does.
pub fn question(canvas: &Canvas, words: &str, no: &str, cells: usize) -> Spans {
    let yes = popup::choice(canvas, "y", "yes");
    let no = popup::choice(canvas, "n", no);

    before_choices(canvas, words, Role::Warning, [yes, no].concat(), cells)
}

/// On a narrow screen it is `words` that are cut, and not the `choices`.
fn before_choices(canvas: &Canvas, words: &str, role: Role, choices: Spans, cells: usize) -> Spans {
    const GAP: &str = "   ";
    let room = cells.saturating_sub(width(&choices) + GAP.len());
    let (words, _) = words.unicode_truncate(room);

    let mut spans = vec![canvas.span(words, role), canvas.span(GAP, Role::Text)];
    spans.extend(choices);
    spans
}
