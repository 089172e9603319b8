//! The Jobs view: the queue, and beside it the log of the selected job, if that is asked for.

use crate::{
    app::views::{Draw, jobs::JobsView},
    ui::{
        canvas::Canvas,
        widgets::{
            job_table::{self, Listing},
            log,
        },
    },
};
use ratatui::layout::{Constraint, Layout, Rect};

impl Draw<JobsView> for Canvas<'_> {
    fn draw(&mut self, view: &JobsView, area: Rect) {
        let listing = Listing::queue(view);

        match &view.side_log {
            Some(side_log) if !self.shared.zoomed => {
                let [table, beside] =
                    Layout::horizontal([Constraint::Fill(4), Constraint::Fill(3)]).areas(area);

                job_table::draw_queue(self, table, &listing, &view.marks);
                log::draw(self, beside, side_log, false);
            }
            _ => job_table::draw_queue(self, area, &listing, &view.marks),
        }
    }
}
