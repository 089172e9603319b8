//! The page of past notices, and of what came of actions.

use crate::{
    app::dialogs::notices::NoticesPage,
    config::Role,
    model::units,
    ui::{
        canvas::Canvas,
        widgets::{
            page::{self, Page},
            sheet::Sheet,
        },
    },
};
use ratatui::layout::Rect;

const NONE: &str = "Nothing yet. Jobs that start, end or near their limit, idle GPUs and filling \
                    quotas are listed here.";
const NONE_CELLS: usize = 60;

pub fn draw(canvas: &mut Canvas, area: Rect, dialog: &NoticesPage) {
    let shared = canvas.shared;
    let cells = page::cells_within(area);

    let mut sheet = Sheet::new(canvas, cells);
    for message in &shared.messages.journal {
        let moment = units::moment(message.at, shared.now);
        sheet.fact(&moment, &message.text, message.role);
    }

    let lines = if sheet.lines.is_empty() {
        canvas.wrapped(NONE, cells.min(NONE_CELLS), Role::Muted)
    } else {
        sheet.lines
    };
    let page = Page {
        title: "Notices",
        lines,
        cells,
    };
    page.narrowed().draw(canvas, area, dialog.scroll);
}
