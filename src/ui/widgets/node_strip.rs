//! Nodes as a strip of glyphs, in which those of the selected job are lit.

use crate::{
    app::job_rows::Row,
    config::Role,
    model::{HostId, Node, Text},
    ui::{
        canvas::{Canvas, Spans},
        states::{self, Glyph},
    },
};
use foldhash::HashSet;
use ratatui::layout::Rect;
use std::sync::Arc;

/// What a node of the selected job shows in place of its state.
pub const LIT: Glyph = Glyph::new("●", Role::Mark);

/// Only so many of a fold's jobs light their nodes, which bounds the cost of a frame.
const MOST_JOBS: usize = 2000;

/// The nodes that the selected row of the job table runs on.
#[derive(Default)]
pub struct LitNodes {
    nodes: HashSet<(HostId, Text)>,
    /// Names the job, if any node is lit.
    pub caption: Spans,
}

impl LitNodes {
    pub fn of(canvas: &Canvas, selected: Option<&Row>) -> Self {
        let mut lit = Self::default();
        let Some(row) = selected else {
            return lit;
        };

        for (host, job) in row.entries().take(MOST_JOBS) {
            if job.state.is_started() {
                let names = job.node_names().into_iter();
                lit.nodes.extend(names.map(|name| (host, name)));
            }
        }

        if !lit.nodes.is_empty() {
            let (_, job) = row.lead();
            lit.caption = vec![
                canvas.span(LIT.symbol, LIT.role),
                canvas.span(format!(" {} {}", row.id().name(), job.name), Role::Muted),
            ];
        }
        lit
    }
}

/// Draws one node every `step` cells.
pub fn draw(
    canvas: &mut Canvas,
    area: Rect,
    nodes: &[(HostId, Arc<Node>)],
    step: usize,
    lit: &LitNodes,
) {
    if area.is_empty() {
        return;
    }

    let places = (area.left()..area.right()).step_by(step);
    for (x, (host, node)) in places.zip(nodes) {
        let is_lit = lit.nodes.contains(&(*host, node.name.clone()));
        let glyph = if is_lit {
            LIT
        } else {
            states::node_glyph(node)
        };

        canvas.buffer[(x, area.y)]
            .set_symbol(glyph.symbol)
            .set_style(canvas.look.style(glyph.role));
    }
}
