//! The Jobs view: the queue, and beside it the log of the selected job, if that is asked for.

use crate::ui::{
    canvas::Canvas,
    widgets::{
        job_table::{self, Listing},
        log,
    },
};
use ratatui::layout::{Constraint, Layout, Rect};

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let listing = Listing::queue(app);

    match &app.side_log {
        Some(side_log) if !app.zoomed => {
            let [table, beside] =
                Layout::horizontal([Constraint::Fill(4), Constraint::Fill(3)]).areas(area);
            job_table::draw_queue(canvas, table, &listing);
            log::draw(canvas, beside, side_log, false);
        }
        _ => job_table::draw_queue(canvas, area, &listing),
    }
}
