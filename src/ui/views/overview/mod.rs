//! The Overview: the jobs, over summaries of the nodes, the GPUs and the storage.

mod gpus;
mod nodes;
mod quotas;
mod rows;

use crate::{
    app::{Index, Pane, Row},
    config::Role,
    ui::{
        canvas::{Canvas, Spans},
        widgets::{
            gpu_pool, gpu_table,
            job_table::{self, Listing},
            storage,
        },
    },
};
use ratatui::layout::{Constraint, Layout, Rect};

/// The main table keeps room for so many rows before the summaries get more than they need.
const LEAST_MAIN_ROWS: usize = 8;
/// And for so many lines besides: its borders, its titles and some slack.
const MAIN_EXTRA_LINES: usize = 6;

/// What the summaries are drawn from.
struct Sources<'a> {
    index: &'a Index,
    selected_job: Option<&'a Row>,
}

/// One of the small panes under the main table.
struct Summary {
    pane: Pane,
    title: &'static str,
    notes: fn(&Canvas) -> Spans,
    /// What it says if all is well and it has no rows.
    nothing: &'static str,
    /// Its share of the width.
    weight: u16,
    wanted_lines: usize,
    draw: fn(&mut Canvas, Rect, &Sources),
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let main_pane = app.main_pane();
    let listing = Listing::queue(app);
    let idle_only = app.query.idle_only;
    let sources = Sources {
        index: &app.index,
        selected_job: app.selected_row(Pane::Jobs),
    };

    // A summary with nothing to report gives its room to the others.
    let mut summaries = summaries(canvas, sources.index);
    summaries.retain(|summary| app.row_count(summary.pane) > 0 || canvas.expects(summary.pane));

    let lines = summary_lines(
        &summaries,
        usize::from(area.height),
        app.row_count(main_pane),
    );
    let [top, bottom] =
        Layout::vertical([Constraint::Fill(1), Constraint::Length(lines as u16)]).areas(area);

    if main_pane == Pane::Gpus {
        gpu_table::draw(canvas, top, sources.index, idle_only);
    } else {
        job_table::draw_queue(canvas, top, &listing);
    }

    let weights = summaries
        .iter()
        .map(|summary| Constraint::Fill(summary.weight));
    let places = Layout::horizontal(weights).split(bottom);
    for (summary, &place) in summaries.iter().zip(places.iter()) {
        draw_summary(canvas, place, summary, &sources);
    }
}

fn summaries(canvas: &Canvas, index: &Index) -> Vec<Summary> {
    vec![
        Summary {
            pane: Pane::Nodes,
            title: "Nodes",
            notes: |canvas| canvas.text("CPU use", Role::Muted),
            nothing: "",
            weight: 7,
            wanted_lines: nodes::wanted_lines(index),
            draw: |canvas, area, from| nodes::draw(canvas, area, from.index, from.selected_job),
        },
        Summary {
            pane: Pane::Pools,
            title: "GPUs",
            notes: gpu_pool::totals,
            nothing: &gpu_pool::NONE,
            weight: 8,
            wanted_lines: gpus::wanted_lines(canvas.app),
            draw: |canvas, area, _| gpus::draw(canvas, area),
        },
        Summary {
            pane: Pane::Quotas,
            title: "Quotas",
            notes: |_| Vec::new(),
            nothing: storage::NONE,
            weight: 8,
            wanted_lines: quotas::wanted_lines(index),
            draw: |canvas, area, from| quotas::draw(canvas, area, from.index),
        },
    ]
}

/// The summaries get what they need, up to 45% of `height`. They also get what the main table has
/// no use for, up to 40%.
fn summary_lines(summaries: &[Summary], height: usize, main_rows: usize) -> usize {
    let Some(tallest) = summaries.iter().map(|summary| summary.wanted_lines).max() else {
        return 0;
    };

    let with_borders = tallest + 2;
    let needed = with_borders.min(height * 45 / 100);

    let main_lines = main_rows.max(LEAST_MAIN_ROWS) + MAIN_EXTRA_LINES;
    let spare = height.saturating_sub(main_lines).min(height * 40 / 100);
    needed.max(spare)
}

fn draw_summary(canvas: &mut Canvas, area: Rect, summary: &Summary, sources: &Sources) {
    let mut notes = Spans::from_iter(canvas.age_note(summary.pane));
    notes.extend((summary.notes)(canvas));
    let inner = canvas.pane(area, summary.pane, summary.title, notes);

    if canvas.app.row_count(summary.pane) > 0 {
        (summary.draw)(canvas, inner, sources);
    } else {
        canvas.explain(inner, summary.pane, summary.nothing);
    }
}
