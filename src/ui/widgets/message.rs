//! A message in the middle of a pane that has nothing else to show.

pub use crate::app::messages::Remark;

use crate::ui::{
    area::{line, right_of},
    canvas::{Canvas, Spans, width},
};
use ratatui::layout::Rect;

const MOST_CELLS: usize = 90;

/// `paragraphs`, as they are wrapped in `area`.
pub fn lines(canvas: &Canvas, area: Rect, paragraphs: &[Remark]) -> Vec<Spans> {
    let cells = usize::from(area.width).min(MOST_CELLS);

    paragraphs
        .iter()
        .flat_map(|remark| canvas.wrapped(&remark.text, cells, remark.role))
        .collect()
}

/// Draws each remark as a paragraph, centred both ways.
pub fn draw(canvas: &mut Canvas, area: Rect, paragraphs: &[Remark]) {
    let cells = usize::from(area.width);
    let lines = lines(canvas, area, paragraphs);

    let top = usize::from(area.height).saturating_sub(lines.len()) / 2;
    for (index, spans) in lines.iter().enumerate() {
        let indent = cells.saturating_sub(width(spans)) / 2;
        canvas.put(right_of(line(area, top + index), indent), spans);
    }
}
