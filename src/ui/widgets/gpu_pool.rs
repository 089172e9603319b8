//! Counts of GPUs by status, for the Overview and the GPUs view.

use crate::{
    app::views::gpus::GpuTotals,
    model::{GpuPool, GpuStatus},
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

/// One glyph for each GPU, or for each share of them if there are more than `cells`.
pub fn strip(canvas: &Canvas, pool: &GpuPool, cells: usize) -> Spans {
    // Each status is rounded up, so that none that occurs is lost. The largest make up for it.
    let scale = (cells as f64 / f64::from(pool.total().max(1))).min(1.0);
    let mut sizes: Vec<_> = GpuStatus::VARIANTS
        .iter()
        .map(|&status| (f64::from(pool.count(status)) * scale).ceil() as usize)
        .collect();
    while sizes.iter().sum::<usize>() > cells {
        if let Some(largest) = sizes.iter_mut().max() {
            *largest -= 1;
        }
    }

    let glyphs = GpuStatus::VARIANTS
        .iter()
        .map(|&status| states::gpu_glyph(status));
    glyphs
        .zip(sizes)
        .map(|(glyph, size)| canvas.span(glyph.symbol.repeat(size), glyph.role))
        .collect()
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
