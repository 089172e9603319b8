//! The History view: the jobs that have ended, and what they used.

use crate::{
    app::Pane,
    config::Role,
    poll::Snapshot,
    ui::{
        area::{below, line},
        canvas::Canvas,
        widgets::job_table::{self, Listing},
    },
};
use ratatui::layout::Rect;

const NONE: &str = "No job has ended in the last 7 days.";

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let listing = Listing::history(app);

    let scope = format!("{}, 7 days", job_table::owner(&app.hosts));
    let notes = job_table::notes(canvas, &listing, &scope);
    let mut inner = canvas.pane(area, Pane::History, "History", notes);

    if let Some(caveat) = app.hosts.iter().find_map(|host| caveat(host)) {
        canvas.put(line(inner, 0), &canvas.text(caveat, Role::Muted));
        inner = below(inner, 1);
    }

    if let Some(inner) = canvas.explain(inner, Pane::History, NONE) {
        job_table::draw_rows(canvas, inner, &listing);
    }
}

/// Says so if the host keeps no accounts, which leaves its history short.
fn caveat(host: &Snapshot) -> Option<String> {
    let why = host.no_accounting.as_ref()?;
    let name = host.name();
    Some(format!(
        "{name}: only what the queue and hpctop remember ({why})"
    ))
}
