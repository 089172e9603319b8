//! Asks for the value that an action needs, such as a signal or a time limit.

use crate::{
    app::dialogs::parameter::{Parameter, ParameterDialog},
    config::Role,
    model::text,
    ui::{
        area::{below, line},
        canvas::Canvas,
        widgets::{
            field,
            popup::{self, Room},
        },
    },
};
use ratatui::layout::Rect;

const CELLS: usize = 44;

pub fn draw(canvas: &mut Canvas, area: Rect, dialog: &ParameterDialog) {
    let Parameter { title, help, .. } = dialog.parameter;
    let jobs = dialog.proposal.jobs.as_slice();

    let advice = match &dialog.error {
        Some(error) => canvas.wrapped(error, CELLS, Role::Bad),
        None => canvas.wrapped(help, CELLS, Role::Muted),
    };
    let whom = match jobs {
        [job] => format!("{} {}", job.id, job.name),
        _ => text::count(jobs.iter().map(|job| job.tasks).sum::<u64>(), "job"),
    };

    let room = Room {
        cells: CELLS,
        lines: 1 + advice.len(),
    };
    let inner = popup::open(canvas, area, room, &format!("{title} for {whom}"));
    field::draw(canvas, line(inner, 0), field::PROMPT, &dialog.input);
    canvas.lines(below(inner, 1), &advice);
}
