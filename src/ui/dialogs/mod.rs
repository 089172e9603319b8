//! What lies over the view. Each dialog or page has a file, with a `draw`.

mod confirm;
mod gpu;
mod help;
mod hosts;
mod job;
mod log;
mod login;
mod notices;
mod palette;
mod parameter;
mod scan;
mod text;

use super::canvas::Canvas;
use crate::app::{Overlay, Page};
use ratatui::layout::Rect;

/// Draws the topmost dialog, if any is open. A question from ssh comes before all others.
pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    if let Some(prompt) = app.prompts.front() {
        login::draw(canvas, area, prompt, &app.answer);
        return;
    }

    let Some(overlay) = app.overlays.last() else {
        return;
    };
    match overlay {
        Overlay::Log(pane) => log::draw(canvas, area, pane),
        Overlay::Hosts { cursor } => hosts::draw(canvas, area, *cursor),
        Overlay::Confirm { confirm, scroll } => confirm::draw(canvas, area, confirm, *scroll),
        Overlay::Palette { input, cursor } => palette::draw(canvas, area, input, *cursor),
        Overlay::Ask {
            parameter,
            confirm,
            input,
            error,
        } => {
            parameter::draw(
                canvas,
                area,
                *parameter,
                &confirm.jobs,
                input,
                error.as_deref(),
            );
        }
        &Overlay::Page {
            ref page, scroll, ..
        } => match page {
            Page::Help => help::draw(canvas, area, scroll),
            Page::Journal => notices::draw(canvas, area, scroll),
            Page::Gpu(id) => gpu::draw(canvas, area, id, scroll),
            Page::Text { title, text } => text::draw(canvas, area, title, text.as_ref(), scroll),
            Page::Job {
                host,
                job,
                job_info,
                is_array,
            } => {
                job::draw(
                    canvas,
                    area,
                    *host,
                    job,
                    job_info.as_ref(),
                    *is_array,
                    scroll,
                );
            }
            Page::Scan {
                title,
                purges,
                scan,
                done,
            } => {
                scan::draw(canvas, area, title, scan.as_ref(), *purges, *done, scroll);
            }
        },
    }
}
