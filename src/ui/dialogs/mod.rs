//! What lies over the view. Each dialog or page has a file, with a `draw`.

mod attention;
mod confirm;
mod confirm_command;
mod destination;
mod forward;
mod gpu;
mod help;
mod hosts;
mod job;
mod log;
mod log_path;
mod login;
mod notices;
mod output;
mod palette;
mod parameter;
mod repoint;
mod setback;
mod text;

use super::{canvas::Canvas, widgets::form};
use crate::app::dialogs::AnyDialog;
use ratatui::layout::Rect;

/// Draws the topmost dialog, if any is open. A question from ssh comes before all others.
pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    if let Some(prompt) = app.logins.current() {
        login::draw(canvas, area, prompt, &app.logins.answer);
        return;
    }

    let Some(dialog) = app.dialogs.last() else {
        return;
    };

    match dialog {
        AnyDialog::Attention(dialog) => attention::draw(canvas, area, dialog),
        AnyDialog::Confirm(dialog) => confirm::draw(canvas, area, dialog),
        AnyDialog::ConfirmCommand(dialog) => confirm_command::draw(canvas, area, dialog),
        AnyDialog::Destination(dialog) => destination::draw(canvas, area, dialog),
        AnyDialog::Forward(dialog) => forward::draw(canvas, area, dialog),
        AnyDialog::Gpu(dialog) => gpu::draw(canvas, area, dialog),
        AnyDialog::Help(dialog) => help::draw(canvas, area, dialog),
        AnyDialog::Hosts(dialog) => hosts::draw(canvas, area, dialog),
        AnyDialog::Job(dialog) => job::draw(canvas, area, dialog),
        AnyDialog::Log(dialog) => log::draw(canvas, area, dialog),
        AnyDialog::LogPath(dialog) => log_path::draw(canvas, area, dialog),
        AnyDialog::Modify(dialog) => form::draw(canvas, area, &dialog.form),
        AnyDialog::Notices(dialog) => notices::draw(canvas, area, dialog),
        AnyDialog::Output(dialog) => output::draw(canvas, area, dialog),
        AnyDialog::Palette(dialog) => palette::draw(canvas, area, dialog),
        AnyDialog::Parameter(dialog) => parameter::draw(canvas, area, dialog),
        AnyDialog::Repoint(dialog) => repoint::draw(canvas, area, dialog),
        AnyDialog::Resubmit(dialog) => form::draw(canvas, area, &dialog.form),
        AnyDialog::Setback(dialog) => setback::draw(canvas, area, dialog),
        AnyDialog::Start(dialog) => form::draw(canvas, area, &dialog.form),
        AnyDialog::Take(dialog) => text::draw(canvas, area, &dialog.page),
        AnyDialog::Text(dialog) => text::draw(canvas, area, dialog),
    }
}
