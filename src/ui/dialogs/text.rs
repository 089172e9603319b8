//! A page of text from a host, such as a job's script.

use crate::{
    config::Role,
    ui::{
        canvas::Canvas,
        widgets::page::{self, Page},
    },
};
use ratatui::layout::Rect;

const TAB: &str = "    ";

pub fn draw(
    canvas: &mut Canvas,
    area: Rect,
    title: &str,
    text: Option<&Result<String, String>>,
    scroll: usize,
) {
    let cells = page::cells_within(area);
    let wrap = |line: &str| canvas.wrapped(&line.replace('\t', TAB), cells, Role::Text);
    let lines = page::fetched(canvas, text, cells, |text| {
        text.lines().flat_map(wrap).collect()
    });

    let page = Page {
        title,
        lines,
        cells,
    };
    page.narrowed().draw(canvas, area, scroll);
}
