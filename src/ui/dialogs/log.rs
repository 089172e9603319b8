//! A log in place of the view.

use crate::{
    app::LogPane,
    ui::{canvas::Canvas, widgets::log},
};
use ratatui::layout::Rect;

pub fn draw(canvas: &mut Canvas, area: Rect, pane: &LogPane) {
    log::draw(canvas, area, pane, true);
}
