//! Asks for the value that an action needs, such as a signal or a time limit.

use crate::{
    app::dialogs::parameter::ParameterDialog,
    config::Role,
    model::text,
    ui::{canvas::Canvas, widgets::field},
};
use ratatui::layout::Rect;

const CELLS: usize = 44;

pub fn draw(canvas: &mut Canvas, area: Rect, dialog: &ParameterDialog) {
    let jobs = dialog.proposal.jobs.as_slice();

    let advice = match &dialog.error {
        Some(error) => canvas.wrapped(error, CELLS, Role::Bad),
        None => canvas.wrapped(&dialog.parameter.help(), CELLS, Role::Muted),
    };
    let whom = match jobs {
        [job] => format!("{} {}", job.id, job.name),
        _ => text::count(jobs.iter().map(|job| job.tasks).sum::<u64>(), "job"),
    };

    let title = format!("{} for {whom}", dialog.parameter.title());
    field::draw_in_popup(canvas, area, CELLS, &title, &dialog.input, &advice);
}
