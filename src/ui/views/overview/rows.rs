//! What the rows of all the summaries have in common.

use crate::{
    config::Role,
    model::HostId,
    ui::{
        area::{left, line, right_of},
        canvas::Canvas,
        widgets::labels::longest_name,
    },
};
use ratatui::{layout::Rect, text::Span};

/// The room for a host's name and a space. A host that is alone needs none.
pub fn host_cells(canvas: &Canvas, area: Rect) -> usize {
    let hosts = &canvas.shared.hosts;
    if hosts.len() <= 1 {
        return 0;
    }
    longest_name(hosts).min(usize::from(area.width) / 4) + 1
}

/// Writes `label` and a space in the first `cells` of `row`, and returns the rest.
pub fn put_label(canvas: &mut Canvas, row: Rect, cells: usize, label: Span) -> Rect {
    canvas.put(left(row, cells.saturating_sub(1)), &[label]);
    right_of(row, cells)
}

/// As [`put_label`], with the name of a host.
pub fn put_host(canvas: &mut Canvas, row: Rect, cells: usize, host: HostId) -> Rect {
    let name = canvas.host_within(host, cells.saturating_sub(1));
    put_label(canvas, row, cells, name)
}

/// Returns how many of `count` rows fit, and says on the last line how many do not.
pub fn fit(canvas: &mut Canvas, area: Rect, count: usize) -> usize {
    let height = usize::from(area.height);
    if count <= height {
        return count;
    }

    let shown = height.saturating_sub(1);
    let more = canvas.text(format!("and {} more", count - shown), Role::Muted);
    canvas.put(line(area, shown), &more);
    shown
}
