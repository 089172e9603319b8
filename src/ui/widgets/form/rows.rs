//! A form's fields, a line each: the name, the value, and what to know of it.

use super::visible;
use crate::{
    app::form::{Form, Row, Stage},
    config::Role,
    model::Field,
    ui::{
        area::{left, right_of},
        canvas::{Canvas, Spans, width},
        widgets::field,
    },
};
use ratatui::{layout::Rect, style::Style};
use tui_input::Input;
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

/// The mark, the longest name, and the spaces after each.
const NAME_CELLS: usize = 13;
/// The column of values is at least so wide. A value longer than the most pushes its own remarks
/// along.
const LEAST_VALUE_CELLS: usize = 14;
const MOST_VALUE_CELLS: usize = 20;
/// Between a value and its remarks. It holds the cursor, and the arrow of a choice.
const GAP: usize = 3;

/// Whether the field holds something else than the job has.
pub fn is_changed<O>(form: &Form<O>, row: &Row) -> bool {
    let text = form.entries.text(row);
    let present = row.present.as_deref().unwrap_or(&row.value);
    let meaning = if text.is_empty() {
        &row.placeholder
    } else {
        text
    };

    text != present && meaning != present
}

pub fn has_warning(row: &Row) -> bool {
    let role = row.remark.as_ref().map(|remark| remark.role);

    role == Some(Role::Warning)
}

/// It goes by the values that were proposed, so that typing moves no other field's remarks.
fn value_cells<O>(form: &Form<O>) -> usize {
    let rows = form.content.rows.iter();
    let widths = rows.flat_map(|row| [row.value.width(), row.placeholder.width()]);
    let usual = widths.filter(|&cells| cells <= MOST_VALUE_CELLS);

    usual.fold(LEAST_VALUE_CELLS, usize::max)
}

pub fn line<O>(canvas: &Canvas, form: &Form<O>, row: &Row, cells: usize) -> Spans {
    let mut spans = name(canvas, form, row);

    let value = value(canvas, form, row);
    let padding = value_cells(form).saturating_sub(width(&value)) + GAP;
    spans.extend(value);

    // A remark that is cut to a few letters says nothing.
    const LEAST_REMARK_CELLS: usize = 10;
    let remarks = remarks(canvas, form, row);
    let room = cells.saturating_sub(width(&spans) + padding);
    if !remarks.is_empty() && room >= width(&remarks).min(LEAST_REMARK_CELLS) {
        spans.push(canvas.span(" ".repeat(padding), Role::Text));
        spans.extend(remarks);
    }

    spans
}

/// Draws over the value of the focused `row`, whose [`line`] is in `area`.
pub fn draw_focus<O>(canvas: &mut Canvas, area: Rect, form: &Form<O>, row: &Row) {
    let entries = &form.entries;
    if entries.is_locked(row) {
        return;
    }

    let text = entries.text(row);
    let value_cells = width(&value(canvas, form, row)).max(value_cells(form));
    let place = left(right_of(area, NAME_CELLS), value_cells + 1);

    if entries.is_selected(row) && !text.is_empty() {
        let padded = left(right_of(area, NAME_CELLS - 1), value_cells + 2);
        canvas.highlight(padded, Role::Cursor);
    } else {
        let input = entries.input(row);
        let shown = Input::new(visible(text)).with_cursor(input.cursor());

        if !text.is_empty() {
            canvas.clear(place);
        }
        canvas.buffer.set_style(place, Style::new().underlined());
        field::draw(canvas, place, "", &shown);
    }

    if entries.is_choosing(row) {
        let before = left(right_of(area, NAME_CELLS - 2), 1);
        let after = left(right_of(area, NAME_CELLS + value_cells + 1), 1);

        canvas.put(before, &canvas.text("←", Role::Accent));
        canvas.put(after, &canvas.text("→", Role::Accent));
    }
}

fn has_focus<O>(form: &Form<O>, row: &Row) -> bool {
    form.stage == Stage::Editing && form.entries.focus() == row.field
}

/// What is half typed is not yet wrong.
pub fn is_at_fault<O>(form: &Form<O>, field: Field) -> bool {
    let is_named = form.objection().and_then(|objection| objection.field) == Some(field);
    let is_being_typed = form.entries.focus() == field && form.entries.is_typing();

    is_named && !is_being_typed
}

fn name<O>(canvas: &Canvas, form: &Form<O>, row: &Row) -> Spans {
    let (mark, role) = if is_at_fault(form, row.field) {
        ("✗", Role::Bad)
    } else if has_focus(form, row) {
        ("›", Role::Accent)
    } else if has_warning(row) {
        ("▲", Role::Warning)
    } else {
        (" ", Role::Muted)
    };
    let cells = NAME_CELLS - 2;

    canvas.text(format!("{mark} {:cells$}", row.field.label()), role)
}

fn value<O>(canvas: &Canvas, form: &Form<O>, row: &Row) -> Spans {
    // No screen is wider, and a list of tasks can be far longer.
    const MOST_CELLS: usize = 300;
    let (text, _) = form.entries.text(row).unicode_truncate(MOST_CELLS);

    if text.is_empty() {
        return canvas.text(&row.placeholder, Role::Muted);
    }

    let role = if form.entries.is_locked(row) {
        Role::Muted
    } else if is_changed(form, row) {
        Role::Accent
    } else {
        Role::Text
    };
    canvas.text(visible(text), role)
}

fn remarks<O>(canvas: &Canvas, form: &Form<O>, row: &Row) -> Spans {
    let mut remarks = Vec::new();

    if let Some(present) = &row.present
        && is_changed(form, row)
    {
        remarks.push(canvas.span(former(row, present), Role::Text));
    }
    if row.fixed.is_some() {
        remarks.push(canvas.span("cannot be set", Role::Muted));
    } else if let Some(remark) = &row.remark {
        remarks.push(canvas.span(&remark.text, remark.role));
    }

    let mut spans = Vec::new();
    for remark in remarks {
        if !spans.is_empty() {
            spans.push(canvas.span(" · ", Role::Muted));
        }
        spans.push(remark);
    }
    spans
}

/// `was 4h`.
fn former(row: &Row, present: &str) -> String {
    const MOST_CELLS: usize = 24;

    match present {
        "" if row.placeholder.is_empty() => "was not set".to_owned(),
        "" => format!("was {}", row.placeholder),
        _ if present.width() <= MOST_CELLS => format!("was {present}"),
        _ => format!("was {}…", present.unicode_truncate(MOST_CELLS - 1).0),
    }
}
