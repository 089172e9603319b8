//! The inspector of a pool, a node's cards or one card. What is measured has charts and processes.
//! What is not, or is free, has the line that gets it, who holds its like, and who waits.

mod brief;
mod facts;
mod outlook;
mod readings;

use super::{Panel, draw_panels, is_brief};
use crate::{
    app::views::gpus::{DeviceRow, GpusView, PoolRow},
    model::{Gpu, GpuPool, GpuStatus, Job},
    poll::Snapshot,
    ui::{
        canvas::Canvas,
        widgets::{
            gpu_chart::{Cards, Metric},
            gpu_table,
        },
    },
};
use ratatui::layout::Rect;
use std::sync::Arc;

/// What the cursor is on.
#[derive(Clone, Copy)]
enum Scope<'a> {
    Pool,
    Node(DeviceRow<'a>),
    Card(&'a Gpu),
}

struct OfferedLine {
    line: String,
    /// Its GPUs are not free now.
    waits: bool,
}

struct Inspected<'a> {
    scope: Scope<'a>,
    host: &'a Snapshot,
    /// The pool itself, or else that of `best`'s model.
    pool: &'a GpuPool,
    /// The card to ask for.
    best: &'a Gpu,
    /// Those of its cards that are measured.
    measured: Vec<&'a Gpu>,
    precedents: &'a [Arc<Job>],
}

impl<'a> Inspected<'a> {
    fn under_cursor(canvas: &Canvas<'a>, view: &'a GpusView) -> Option<Self> {
        let hosts = &canvas.shared.hosts;
        let pools = view.pools.rows();

        if let Some(PoolRow { host, pool, best }) = view.selected_pool() {
            let measured = hosts[host].inventory.with_readings();

            return Some(Self {
                scope: Scope::Pool,
                host: &hosts[host],
                pool,
                best,
                measured: measured.filter(|gpu| pool.has(gpu)).collect(),
                precedents: pools.precedents(host),
            });
        }

        let row = view.selected_devices()?;
        Some(Self {
            scope: row.card().map_or(Scope::Node(row), Scope::Card),
            host: &hosts[row.host],
            pool: row.pool()?,
            best: row.best(),
            measured: row.cards().filter(|gpu| gpu.telemetry.is_some()).collect(),
            precedents: pools.precedents(row.host),
        })
    }

    fn title(&self) -> String {
        let node = &self.best.node.name;
        let label = &self.pool.label;

        match self.scope {
            Scope::Pool if self.pool.queue.is_empty() => label.to_string(),
            Scope::Pool => format!("{label} in {}", self.pool.queue),
            Scope::Node(row) => format!("{node} · {}", gpu_table::models(row)),
            Scope::Card(gpu) => match gpu.index {
                Some(index) => format!("{node} #{index} · {label}"),
                None => format!("{node} · {label}"),
            },
        }
    }

    fn is_free(&self) -> bool {
        self.best.status == GpuStatus::Free
    }

    /// The line that gets as many as the user wants. Only a scheduler can queue a request for GPUs
    /// that are in use.
    fn offer(&self, canvas: &Canvas) -> Option<OfferedLine> {
        let shared = canvas.shared;
        let queue = matches!(self.scope, Scope::Pool).then_some(self.pool.queue.as_str());

        let inventory = &self.host.inventory;
        let gpus = inventory.gather(self.best, queue, shared.gpu_count)?;
        let waits = !Gpu::are_all_free(&gpus);
        if waits && !self.best.scheduled {
            return None;
        }

        let line = self
            .host
            .request_line_after(self.precedents, &gpus, queue, shared.now);
        Some(OfferedLine { line, waits })
    }

    /// Its cards, if their readings can be charted.
    fn charted(&self, canvas: &Canvas) -> Option<Cards<'a>> {
        let cards = Cards::new(self.host, self.measured.iter().copied(), canvas.shared.now);
        cards.filter(Cards::has_history)
    }

    /// Whether the next question is how to get one, rather than what it does.
    fn is_sought(&self) -> bool {
        let is_at_work = self.measured.iter().any(|gpu| gpu.status.is_held());

        matches!(self.scope, Scope::Pool) || !is_at_work
    }
}

pub fn draw(canvas: &mut Canvas, room: Rect, view: &GpusView) {
    let Some(inspected) = Inspected::under_cursor(canvas, view) else {
        return;
    };
    let charted = inspected.charted(canvas);

    let panels = if is_brief(room) {
        vec![brief::panel(canvas, &inspected, charted.as_ref())]
    } else {
        panels(canvas, &inspected, charted.as_ref())
    };
    draw_panels(canvas, room, panels);
}

/// A chart comes second, so that it stands between the panels of text.
fn panels<'a>(
    canvas: &Canvas,
    inspected: &'a Inspected<'a>,
    charted: Option<&'a Cards<'a>>,
) -> Vec<Panel<'a>> {
    let mut panels = vec![facts::panel(canvas, inspected)];

    if inspected.best.scheduled && (charted.is_none() || inspected.is_sought()) {
        panels.extend(outlook::panels(canvas, inspected));
    }
    if let Some(cards) = charted {
        panels.push(readings::chart(cards, Metric::Load));
        panels.push(readings::processes(canvas, inspected));
        panels.push(readings::chart(cards, Metric::Memory));
    }
    panels
}
