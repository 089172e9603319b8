//! The views. Each has a file, whose `draw` fills the room between the header and the footer.

mod gpus;
mod history;
mod jobs;
mod nodes;
mod overview;
mod queues;
mod quotas;

use super::canvas::Canvas;
use crate::app::View;
use ratatui::layout::Rect;

pub fn draw(canvas: &mut Canvas, area: Rect) {
    match canvas.app.view {
        View::Overview => overview::draw(canvas, area),
        View::Jobs => jobs::draw(canvas, area),
        View::Nodes => nodes::draw(canvas, area),
        View::Gpus => gpus::draw(canvas, area),
        View::Quotas => quotas::draw(canvas, area),
        View::Queues => queues::draw(canvas, area),
        View::History => history::draw(canvas, area),
    }
}
