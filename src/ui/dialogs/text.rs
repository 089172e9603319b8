//! A page of text from a host, such as a job's script.

use crate::{
    app::dialogs::text::TextPage,
    config::Role,
    ui::{
        canvas::Canvas,
        widgets::page::{self, Page},
    },
};
use ratatui::layout::Rect;

const TAB: &str = "    ";

pub fn draw(canvas: &mut Canvas, area: Rect, dialog: &TextPage) {
    let cells = page::cells_within(area);
    let wrap = |line: &str| canvas.wrapped(&line.replace('\t', TAB), cells, Role::Text);
    let lines = page::fetched(canvas, &dialog.text, cells, |text| {
        text.lines().flat_map(wrap).collect()
    });

    let page = Page {
        title: &dialog.title,
        lines,
        cells,
    };
    page.narrowed().draw(canvas, area, dialog.scroll);
}
