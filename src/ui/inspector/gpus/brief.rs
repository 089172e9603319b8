//! The inspector in two or three lines.

use super::{Inspected, Scope, facts, outlook::naming};
use crate::{
    app::views::gpus::DeviceRow,
    config::{Role, Verb},
    model::Gpu,
    ui::{
        canvas::{Canvas, Spans, width},
        inspector::Panel,
        states,
        widgets::{
            gpu_chart::{Cards, Metric},
            gpu_pool, job_words,
        },
    },
};

const SPARKLINE_CELLS: usize = 16;
const MOST_CARDS: usize = 16;

pub fn panel<'a>(canvas: &Canvas, inspected: &Inspected, charted: Option<&Cards>) -> Panel<'a> {
    let host = inspected.host;

    let (state, holders) = match inspected.scope {
        Scope::Pool => (facts::counts(canvas, host, inspected.pool), Spans::new()),
        Scope::Node(row) => (
            gpu_pool::cards(canvas, host, row.cards(), MOST_CARDS),
            holders_of(canvas, inspected, row),
        ),
        Scope::Card(gpu) => (
            status(canvas, inspected, gpu),
            facts::holder(canvas, host, gpu),
        ),
    };
    let shown = charted.filter(|_| !inspected.is_sought() || !inspected.best.scheduled);
    let first = match shown {
        Some(cards) => [state, readings(canvas, cards)].join(&canvas.span("  ", Role::Text)),
        None => state,
    };
    let second = if width(&holders) > 0 {
        holders
    } else {
        prospects(canvas, inspected)
    };

    let mut lines = vec![first, second, last_line(canvas, inspected)];
    lines.retain(|line| width(line) > 0);

    let title = inspected.title();
    let notes = facts::notes(canvas, inspected);
    Panel::new(lines.len(), move |canvas, area| {
        let inner = canvas.frame(area, &title, &notes, false);
        canvas.lines(inner, &lines);
    })
}

fn status(canvas: &Canvas, inspected: &Inspected, gpu: &Gpu) -> Spans {
    let glyph = states::gpu_glyph(gpu.status);
    let status = states::gpu_status(inspected.host, gpu, canvas.shared.now);

    canvas.text(format!("{} {status}", glyph.symbol), glyph.role)
}

fn readings(canvas: &Canvas, cards: &Cards) -> Spans {
    let mut spans = canvas.text("load ", Role::Muted);

    spans.extend(cards.sparkline(canvas, SPARKLINE_CELLS, Role::Busy));
    spans.extend([
        canvas.span(format!(" {}", cards.figure(Metric::Load)), Role::Text),
        canvas.span("  memory ", Role::Muted),
        canvas.span(cards.figure(Metric::Memory), Role::Text),
    ]);
    spans
}

/// Neighbouring cards mostly have one holder, which is named once.
fn holders_of(canvas: &Canvas, inspected: &Inspected, row: DeviceRow) -> Spans {
    let mut holders = Vec::new();

    for gpu in row.cards().take(MOST_CARDS) {
        let holder = facts::holder(canvas, inspected.host, gpu);
        if width(&holder) > 0 && !holders.contains(&holder) {
            holders.push(holder);
        }
    }
    holders.join(&canvas.span(" · ", Role::Muted))
}

/// How many jobs wait for such a GPU, and which holder must end first.
fn prospects(canvas: &Canvas, inspected: &Inspected) -> Spans {
    let Inspected { host, pool, .. } = *inspected;
    let mut parts = Vec::new();

    if let Some(jobs @ 1..) = pool.waiting {
        parts.push(canvas.text(format!("{jobs} waiting"), Role::Waiting));
    }

    let first = pool.holdings.list().first();
    if let Some(held) = first.filter(|held| held.job.deadline().is_some()) {
        let ending = job_words::time_left(&held.job, host.clock(canvas.shared.now));
        let [user, name] = naming(canvas, host, &held.job);
        let words = [
            canvas.text("next to end:", Role::Muted),
            user,
            name,
            canvas.text(ending, Role::Muted),
        ];
        parts.push(words.join(&canvas.span(" ", Role::Text)));
    }
    parts.join(&canvas.span(" · ", Role::Muted))
}

/// The line that gets one, or else the first process.
fn last_line(canvas: &Canvas, inspected: &Inspected) -> Spans {
    let is_worth_asking = inspected.is_free() || inspected.is_sought();
    if is_worth_asking && let Some(offer) = inspected.offer(canvas) {
        return vec![
            canvas.span(canvas.key(Verb::Take), Role::Accent),
            canvas.span(" copies ", Role::Muted),
            canvas.span(offer.line, Role::Good),
        ];
    }

    let workers = inspected.measured.iter().flat_map(|gpu| gpu.workers());
    let mut processes: Vec<_> = workers
        .take(MOST_CARDS)
        .map(|process| format!("{} (pid {})", process.name, process.pid))
        .collect();
    processes.dedup();

    canvas.text(processes.join(", "), Role::Muted)
}
