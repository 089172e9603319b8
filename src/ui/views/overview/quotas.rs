//! The summary of the storage: a bar for each path, and a remark under it if there is room.

use super::rows;
use crate::{
    app::views::Views,
    config::Role,
    ui::{
        area::{line, right_of},
        canvas::Canvas,
        data_source,
        widgets::{labels::tail, storage},
    },
};
use ratatui::layout::Rect;

/// What a path always leaves of its line, for a space and a percentage.
const GAUGE_LEAST: usize = 6;
/// Above this width, a remark starts under its path rather than under the host's name.
const INDENT_ABOVE: u16 = 44;

/// One for each path, and one for a remark.
pub fn wanted_lines(views: &Views) -> usize {
    views.quotas.table.rows().len() + 1
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let paths = canvas.app.views.quotas.table.rows();

    let width = usize::from(area.width);
    let host_cells = rows::host_cells(canvas, area);
    let longest_path = paths.iter().map(|row| row.path().len()).max();
    let path_room = width
        .saturating_sub(host_cells + GAUGE_LEAST)
        .min(width * 2 / 5);
    let path_cells = longest_path.unwrap_or(0).min(path_room);
    let indent = if area.width > INDENT_ABOVE {
        host_cells
    } else {
        0
    };

    let shown = rows::fit(canvas, area, paths.len());
    let mut y = 0;
    for (place, path_row) in paths[..shown].iter().enumerate() {
        let host = path_row.host;
        let storage = path_row.storage();

        let row = line(area, y);
        let path = canvas.span(tail(&storage.path.path, path_cells), Role::Title);
        let rest = rows::put_host(canvas, row, host_cells, host);
        let rest = rows::put_label(canvas, rest, path_cells + 1, path);
        canvas.put(
            rest,
            &storage::fullness(canvas, storage, usize::from(rest.width)),
        );
        canvas.fade_if_old(row, host, &data_source::Quotas);
        y += 1;

        let later_paths = paths.len() - place - 1;
        let has_spare_line = y + later_paths < usize::from(area.height);
        if has_spare_line && let Some(remark) = storage::remark(storage, canvas.shared.now) {
            canvas.put(
                right_of(line(area, y), indent),
                &canvas.text(remark.text, remark.role),
            );
            y += 1;
        }
    }
}
