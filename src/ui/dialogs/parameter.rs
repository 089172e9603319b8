//! Asks for the value that an action needs, such as a signal or a time limit.

use crate::{
    app::Parameter,
    config::Role,
    model::{SelectedJob, text},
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
use tui_input::Input;

const CELLS: usize = 44;

/// `error` is what was wrong with the last answer. It takes the place of the help.
pub fn draw(
    canvas: &mut Canvas,
    area: Rect,
    parameter: Parameter,
    jobs: &[SelectedJob],
    input: &Input,
    error: Option<&str>,
) {
    let (name, help) = match parameter {
        Parameter::Signal => ("Signal", "USR1, USR2, TERM, INT, HUP or QUIT"),
        Parameter::TimeLimit => (
            "New time limit",
            "The whole limit, such as 90m, 12h or 2d. Most sites allow only a lower one.",
        ),
    };
    let advice = match error {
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
    let inner = popup::open(canvas, area, room, &format!("{name} for {whom}"));
    field::draw(canvas, line(inner, 0), field::PROMPT, input);
    canvas.lines(below(inner, 1), &advice);
}
