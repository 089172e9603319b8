//! A form while it is being filled in. The fields come first, and the rest takes the room left.

use super::{Frame, prose, rows};
use crate::{
    app::{
        drawn::{Viewport, Zone},
        form::Form,
    },
    config::Role,
    ui::{
        area::{below, line, scroll},
        canvas::{Canvas, Spans, cut_short},
    },
};
use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

/// The fields scroll before the notes or the commands get fewer lines than this.
const LEAST_LINES: usize = 2;
/// The same for a refusal, or for what is wrong with a field.
const LEAST_LINES_OF_A_FAULT: usize = 5;
const LEAST_ROWS: usize = 3;
/// The rules under the fields and above the commands.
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

    // The box keeps its height while a value is half typed, if it has the room.
    let others = all_rows.len() + outcome.len() + notes.len();
    let room = frame.most_lines().saturating_sub(FIXED_LINES);
    let steady_plan = LEAST_LINES.min(room.saturating_sub(others));

    let wanted = Shares {
        rows: all_rows.len(),
        outcome: outcome.len(),
        notes: notes.len(),
        plan: plan.len().max(steady_plan),
    };
    let least_plan = match form.objection() {
        Some(_) => LEAST_LINES_OF_A_FAULT,
        None => LEAST_LINES,
    };
    let shares = wanted.fit(room, least_plan);

    let has_prose = shares.outcome + shares.notes > 0;
    let has_gaps = has_prose && shares.total() + 2 <= room;
    let gap = vec![Spans::new(); usize::from(has_gaps)];

    let focus = form.focused_place().unwrap_or(0);
    let height = shares.rows;
    let first = scroll(canvas.drawn.dialog.first, focus, height, all_rows.len());
    let hidden_rows = out_of_sight(first, all_rows.len().saturating_sub(first + height));

    let is_cut = outcome.len() > shares.outcome
        || notes.len() > shares.notes
        || plan.len() > shares.plan
        || shares.total() > room;
    let hidden_prose = if is_cut && form.fault_to_point_out().is_none() {
        " enter shows all"
    } else {
        ""
    };

    let help = help(canvas, form, cells.saturating_sub(hidden_rows.width() + 1));
    let heading = prose::heading(canvas, form);

    let mut under = vec![prose::rule(canvas, help, &hidden_rows, cells)];
    under.extend(gap.clone());
    under.extend(cut(canvas, outcome, shares.outcome));
    under.extend(cut(canvas, notes, shares.notes));
    under.extend(gap);
    under.push(prose::rule(canvas, heading, hidden_prose, cells));
    under.extend(cut(canvas, plan, shares.plan));

    let inner = frame.open(canvas, form, height + under.len());
    canvas.lines(below(inner, height), &under);
    canvas.drawn.dialog = Viewport { first, height };
    canvas.drawn.form_is_cut = is_cut;

    for (place, row) in all_rows.iter().enumerate().skip(first).take(height) {
        let area = line(inner, place - first);
        canvas.put(area, &rows::line(canvas, form, row, cells));
        canvas.drawn.zones.push((area, Zone::Field(row.field)));

        if place == focus {
            rows::draw_focus(canvas, area, form, row);
        }
    }

    frame.put_keys(canvas, inner, &keys(form));
}

/// What stands in the rule under the fields, in at most `cells`.
fn help<O>(canvas: &Canvas, form: &Form<O>, cells: usize) -> Spans {
    const START: &str = "─ ";

    let Some(row) = form.focused_row() else {
        return Spans::new();
    };
    let help = row.fixed.as_ref().unwrap_or(&row.help);
    let (help, _) = help.unicode_truncate(cells.saturating_sub(START.width() + 1));

    vec![
        canvas.span(START, Role::Border),
        canvas.span(format!("{help} "), Role::Muted),
    ]
}

/// Exactly `count` lines. If some are left out, the last ends in an ellipsis.
fn cut(canvas: &Canvas, mut lines: Vec<Spans>, count: usize) -> Vec<Spans> {
    cut_short(&mut lines, count, canvas.span(" …", Role::Muted));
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
    } else if form.fault_to_point_out().is_some() {
        keys.push(("enter", "check"));
    }
    if form.content.rows.len() > 1 {
        keys.push(("↑↓", "field"));
    }
    if let Some(row) = form.focused_row()
        && form.entries.is_choosing(row)
    {
        keys.push(("←→", "choose"));
    }
    keys.push(("esc", "close"));
    keys
}
