//! Asks where a job's log really is.

use crate::{
    app::dialogs::log_path::LogPathDialog,
    config::Role,
    ui::{canvas::Canvas, widgets::field},
};
use ratatui::layout::Rect;

const CELLS: usize = 70;

const HELP: &str = "A relative path starts in the job's directory. \
    Leave it empty to go back to the scheduler's path.";

pub fn draw(canvas: &mut Canvas, area: Rect, dialog: &LogPathDialog) {
    let stream = if dialog.stderr { "stderr" } else { "stdout" };
    let title = format!("Path of the {stream} of {}", dialog.job.id);
    let help = canvas.wrapped(HELP, CELLS, Role::Muted);

    field::draw_in_popup(canvas, area, CELLS, &title, &dialog.input, &help);
}
