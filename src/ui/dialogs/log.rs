//! A log in place of the view.

use crate::{
    app::dialogs::log::Log,
    ui::{canvas::Canvas, widgets::log},
};
use ratatui::layout::Rect;

pub fn draw(canvas: &mut Canvas, area: Rect, dialog: &Log) {
    log::draw(canvas, area, dialog, true);
}
