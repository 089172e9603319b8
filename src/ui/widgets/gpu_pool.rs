//! Counts of GPUs by status, for the Overview and the GPUs view.

use super::gauge;
use crate::{
    app::views::gpus::GpuTotals,
    config::Role,
    model::{Gpu, GpuPool, GpuStatus},
    poll::Snapshot,
    source,
    ui::{
        canvas::{Canvas, Spans},
        states,
    },
};
use std::sync::LazyLock;
use strum::VariantArray;

/// What a pane of GPUs says when it has none.
pub static NONE: LazyLock<String> = LazyLock::new(|| {
    let tools = source::gpu::tools().join(" or ");
    format!("No GPUs: no scheduler counts any, and no host has a working {tools}.")
});

/// What the glyphs of the strips mean, for a border.
pub fn legend(canvas: &Canvas) -> Spans {
    let mut spans = canvas.text(" ", Role::Text);

    // An unknown status is rare, and its `?` needs no word.
    for &status in GpuStatus::VARIANTS
        .iter()
        .filter(|&&status| status != GpuStatus::Unknown)
    {
        let glyph = states::gpu_glyph(status);
        spans.push(canvas.span(glyph.symbol, glyph.role));
        spans.push(canvas.span(format!(" {} ", status.name()), Role::Muted));
    }
    spans
}

/// One glyph for each of `gpus`, in their order, with those of the user picked out. If there are
/// more than `cells`, it is a [`strip`].
pub fn cards<'a>(
    canvas: &Canvas,
    host: &Snapshot,
    gpus: impl Iterator<Item = &'a Gpu> + Clone,
    cells: usize,
) -> Spans {
    if gpus.clone().count() > cells {
        let count = |status| gpus.clone().filter(|gpu| gpu.status == status).count() as u32;
        return strip_of(canvas, count, cells);
    }

    let glyph = |gpu: &Gpu| {
        let glyph = states::gpu_glyph(gpu.status);
        let is_at_work = matches!(gpu.status, GpuStatus::Busy | GpuStatus::Allocated);
        let is_picked_out = is_at_work && gpu.is_held_by(&host.user);

        canvas.span(
            glyph.symbol,
            if is_picked_out {
                Role::Accent
            } else {
                glyph.role
            },
        )
    };
    gpus.map(glyph).collect()
}

/// One glyph for each GPU, or for each share of them if there are more than `cells`.
pub fn strip(canvas: &Canvas, pool: &GpuPool, cells: usize) -> Spans {
    strip_of(canvas, |status| pool.count(status), cells)
}

fn strip_of(canvas: &Canvas, count: impl Fn(GpuStatus) -> u32, cells: usize) -> Spans {
    let counts: Vec<_> = GpuStatus::VARIANTS
        .iter()
        .map(|&status| count(status) as usize)
        .collect();
    let sizes = gauge::share_cells(&counts, cells);

    let glyphs = GpuStatus::VARIANTS
        .iter()
        .map(|&status| states::gpu_glyph(status));
    glyphs
        .zip(sizes)
        .map(|(glyph, size)| canvas.span(glyph.symbol.repeat(size), glyph.role))
        .collect()
}

/// How many GPUs the user wants, for a title. It is empty while that is one.
pub fn count_wanted(canvas: &Canvas) -> Spans {
    match canvas.shared.gpu_count {
        1 => Spans::new(),
        count => canvas.text(format!("you want {count} on one node"), Role::Mark),
    }
}

/// How many of all GPUs are free and how many are idle, for a title.
pub fn totals(canvas: &Canvas) -> Spans {
    let hosts = canvas.shared.hosts.iter();
    let by_host: Vec<_> = hosts
        .map(|host| GpuTotals::of_all(&host.inventory))
        .collect();

    sum_up(canvas, &by_host)
}

/// As [`totals`], for the GPUs that are counted in `by_host`.
pub fn sum_up(canvas: &Canvas, by_host: &[GpuTotals]) -> Spans {
    let mut free = 0;
    let mut idle = 0;
    let mut any_known = false;
    for (host, totals) in canvas.shared.hosts.iter().zip(by_host) {
        // What was free when a host last answered may not be free any more.
        if !host.are_gpus_old(canvas.shared.now) {
            free += totals.free;
            idle += totals.idle;
            any_known |= totals.has_gpus;
        }
    }

    let note = |count: u32, status: GpuStatus| {
        let role = states::gpu_glyph(status).role;
        canvas.span(format!("{count} {}", status.name()), role)
    };
    let mut notes = Spans::new();
    if free > 0 || any_known {
        notes.push(note(free, GpuStatus::Free));
    }
    if idle > 0 {
        notes.push(note(idle, GpuStatus::Idle));
    }
    notes
}
