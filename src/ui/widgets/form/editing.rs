//! A form while it is being filled in. The fields come first, and the rest takes the room left.

use super::{Frame, prose, rows};
use crate::{
    app::{drawn::Viewport, form::Form},
    config::Role,
    ui::{
        area::{below, line, right_of, scroll},
        canvas::{Canvas, Spans},
    },
};
use ratatui::style::Style;

/// The fields scroll before the notes or the commands get fewer lines than this.
const LEAST_LINES: usize = 2;
/// The same for a refusal, or for what is wrong with a field. Nothing else shows those in full.
const LEAST_LINES_OF_A_FAULT: usize = 5;
const LEAST_ROWS: usize = 3;
/// The help for the focused field, and the rule above the commands.
const FIXED_LINES: usize = 2;

/// How many lines each part gets.
struct Shares {
    rows: usize,
    outcome: usize,
    notes: usize,
    plan: usize,
}

impl Shares {
    fn total(&self) -> usize {
        self.rows + self.outcome + self.notes + self.plan
    }

    /// Takes lines from the parts that can best spare them, until all fit in `room`.
    fn fit(mut self, room: usize, least_plan: usize) -> Self {
        let mut excess = self.total().saturating_sub(room);
        let mut shrink = |share: &mut usize, least: usize| {
            let cut = share.saturating_sub(least).min(excess);
            *share -= cut;
            excess -= cut;
        };

        shrink(&mut self.plan, least_plan.max(2 * LEAST_LINES));
        shrink(&mut self.notes, LEAST_LINES);
        shrink(&mut self.plan, least_plan);
        shrink(&mut self.outcome, LEAST_LINES_OF_A_FAULT);
        shrink(&mut self.rows, LEAST_ROWS);
        shrink(&mut self.notes, 0);
        shrink(&mut self.plan, 1);
        shrink(&mut self.outcome, 1);
        self
    }
}

pub fn draw<O>(canvas: &mut Canvas, frame: &Frame, form: &Form<O>) {
    let cells = frame.cells;
    let all_rows = &form.content.rows;
    let outcome = prose::notes(canvas, &form.outcome, cells);
    let notes = prose::notes(canvas, &form.content.notes, cells);
    let plan = prose::plan(canvas, form, cells);

    let wanted = Shares {
        rows: all_rows.len(),
        outcome: outcome.len(),
        notes: notes.len(),
        // The box keeps its height while a value is half typed.
        plan: plan.len().max(LEAST_LINES),
    };
    let least_plan = match form.objection() {
        Some(_) => LEAST_LINES_OF_A_FAULT,
        None => LEAST_LINES,
    };
    let room = frame.most_lines().saturating_sub(FIXED_LINES);
    let shares = wanted.fit(room, least_plan);

    let has_prose = shares.outcome + shares.notes > 0;
    let has_gaps = has_prose && shares.total() + 2 <= room;
    let gap = vec![Spans::new(); usize::from(has_gaps)];

    let mut under = vec![help(canvas, form)];
    under.extend(gap.clone());
    under.extend(cut(canvas, outcome, shares.outcome, false));
    under.extend(cut(canvas, notes, shares.notes, form.is_ready()));
    under.extend(gap);
    under.push(prose::heading(canvas, form, cells));
    under.extend(cut(canvas, plan, shares.plan, form.is_ready()));

    let inner = frame.open(canvas, form, shares.rows + under.len());
    canvas.lines(below(inner, shares.rows), &under);

    let focus = form.focused_place().unwrap_or(0);
    let height = shares.rows;
    let first = scroll(canvas.drawn.dialog.first, focus, height, all_rows.len());
    canvas.drawn.dialog = Viewport { first, height };

    for (place, row) in all_rows.iter().enumerate().skip(first).take(height) {
        let area = line(inner, place - first);
        canvas.put(area, &rows::line(canvas, form, row, cells));

        if place == focus {
            rows::draw_focus(canvas, area, form, row);
        }
    }

    let hidden = out_of_sight(first, all_rows.len().saturating_sub(first + height));
    let beside_help = right_of(line(inner, height), rows::NAME_CELLS);
    canvas.put_right(beside_help, &canvas.text(hidden, Role::Waiting));

    frame.put_keys(canvas, inner, &keys(form));
}

fn help<O>(canvas: &Canvas, form: &Form<O>) -> Spans {
    let Some(row) = form.focused_row() else {
        return Spans::new();
    };
    let help = row.fixed.as_ref().unwrap_or(&row.help);

    vec![
        canvas.span("  ", Role::Text),
        canvas
            .span(help, Role::Muted)
            .patch_style(Style::new().italic()),
    ]
}

/// Exactly `count` lines. If some are left out, the last says so.
fn cut(canvas: &Canvas, mut lines: Vec<Spans>, count: usize, is_ready: bool) -> Vec<Spans> {
    if lines.len() > count && count > 0 {
        lines.truncate(count - 1);
        let more = if is_ready {
            "  … enter shows the rest"
        } else {
            "  …"
        };
        lines.push(canvas.text(more, Role::Muted));
    }

    lines.resize(count, Spans::new());
    lines
}

fn out_of_sight(above: usize, under: usize) -> String {
    match (above, under) {
        (0, 0) => String::new(),
        (_, 0) => format!(" ↑ {above} more"),
        _ => format!(" ↓ {under} more"),
    }
}

fn keys<O>(form: &Form<O>) -> Vec<(&'static str, &'static str)> {
    let mut keys = Vec::new();

    if form.is_ready() {
        keys.push(("enter", "review"));
    }
    keys.push(("↑↓", "field"));
    if let Some(row) = form.focused_row()
        && form.entries.is_choosing(row)
    {
        keys.push(("←→", "choose"));
    }
    keys.push(("esc", "close"));
    keys
}
