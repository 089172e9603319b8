//! Bars that show a share.

use crate::{
    config::Role,
    ui::canvas::{Canvas, Spans},
};

/// A bar of a cell or two says nothing.
pub const LEAST_CELLS: usize = 3;

/// Any share above nothing shows, and only what is full looks full.
pub fn bar(canvas: &Canvas, share: f64, cells: usize, role: Role) -> Spans {
    let filled = if share >= 1.0 {
        cells
    } else {
        let nearest = (share * cells as f64).round() as usize;
        let least = usize::from(share > 0.0);
        nearest.max(least).min(cells.saturating_sub(1))
    };

    vec![
        canvas.span("━".repeat(filled), role),
        canvas.span("─".repeat(cells - filled), Role::Track),
    ]
}
