//! The page of what fills a directory.

use crate::{
    app::dialogs::scan::ScanPage,
    config::Role,
    model::{Entry, Scan, text, units},
    ui::{
        canvas::{Canvas, Spans},
        widgets::{
            gauge,
            page::{self, Page},
        },
    },
};
use ratatui::layout::Rect;

const BAR_CELLS: usize = 14;

pub fn draw(canvas: &mut Canvas, area: Rect, dialog: &ScanPage) {
    let cells = page::cells_within(area);
    let lines = page::fetched(canvas, &dialog.scan, cells, |scan| {
        lines(canvas, scan, dialog)
    });

    let page = Page {
        title: &dialog.title,
        lines,
        cells,
    };
    page.narrowed().draw(canvas, area, dialog.scroll);
}

fn lines(canvas: &Canvas, scan: &Scan, dialog: &ScanPage) -> Vec<Spans> {
    let with_purge_warning = |mut line: Spans, entry: &Entry| {
        if dialog.purges && entry.old_bytes > 0 {
            let warning = format!(
                "  {} old enough to be purged",
                units::bytes(entry.old_bytes)
            );
            line.push(canvas.span(warning, Role::Warning));
        }
        line
    };

    let heading = with_purge_warning(heading(canvas, scan, dialog.is_done), &scan.total);
    let mut lines = vec![heading, Vec::new()];
    for entry in &scan.largest {
        let line = entry_line(canvas, entry, scan.total.bytes);
        lines.push(with_purge_warning(line, entry));
    }
    lines
}

fn heading(canvas: &Canvas, scan: &Scan, done: bool) -> Spans {
    let progress = if !done {
        "Scanning… "
    } else if scan.partial {
        "Part of it only: "
    } else {
        ""
    };

    let size = units::bytes(scan.total.bytes);
    let files = text::count(scan.files, "file");
    canvas.text(format!("{progress}{size} in {files}"), Role::Title)
}

fn entry_line(canvas: &Canvas, entry: &Entry, total_bytes: u64) -> Spans {
    let share = entry.bytes as f64 / total_bytes.max(1) as f64;

    let mut line = canvas.text(format!("{:>5} ", units::bytes(entry.bytes)), Role::Text);
    line.extend(gauge::bar(canvas, share, BAR_CELLS, Role::Busy));
    line.push(canvas.span(format!(" {}", entry.name), Role::Text));
    line
}
