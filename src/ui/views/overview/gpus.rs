//! The summary of the GPUs: a strip for each model, over warnings of the user's idle ones.

use super::rows;
use crate::{
    app::{IdleGpu, my_idle_gpus, shared::Shared},
    config::Role,
    model::{GpuPool, GpuStatus, HostId, units},
    poll::Snapshot,
    ui::{
        area::{below, line, top},
        canvas::{Canvas, Spans},
        data_source, states,
        widgets::gpu_pool,
    },
};
use ratatui::layout::Rect;

/// The most warnings that room is asked for.
const WANTED_WARNINGS: usize = 3;
/// The room after a strip for the count of free GPUs.
const COUNT_CELLS: usize = 4;
/// From this much room, the count is followed by the word "free".
const WORD_FROM: u16 = 16;

pub fn wanted_lines(shared: &Shared) -> usize {
    let models: usize = shared
        .hosts
        .iter()
        .map(|host| host.inventory.by_model.len())
        .sum();
    models + my_idle_gpus(shared).take(WANTED_WARNINGS).count()
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let height = usize::from(area.height);
    let warnings: Vec<_> = my_idle_gpus(canvas.shared)
        .take((height / 4).max(1))
        .map(|idle| warning(canvas, &idle))
        .collect();

    let model_lines = height.saturating_sub(warnings.len());
    canvas.lines(below(area, model_lines), &warnings);
    draw_models(canvas, top(area, model_lines));
}

fn warning(canvas: &Canvas, idle: &IdleGpu) -> Spans {
    let gpu = idle.gpu;
    let name = gpu.jobs.first().map_or(&gpu.node.name, |job| &job.name);
    let text = format!("! {name} idle {}", units::rough(idle.seconds));
    canvas.text(text, Role::Warning)
}

fn draw_models(canvas: &mut Canvas, area: Rect) {
    let hosts = &canvas.shared.hosts;
    let mut pools = Vec::new();
    for (host_id, host) in HostId::each(hosts) {
        pools.extend(host.inventory.by_model.iter().map(|pool| (host_id, pool)));
    }

    let host_cells = rows::host_cells(canvas, area);
    let longest_model = pools
        .iter()
        .map(|(_, pool)| pool.label.len())
        .max()
        .unwrap_or(0);
    let model_cells = longest_model.min(usize::from(area.width) / 4) + 1;

    let shown = rows::fit(canvas, area, pools.len());
    for (index, &(host, pool)) in pools[..shown].iter().enumerate() {
        let row = line(area, index);
        let model = canvas.span(&pool.label, Role::Title);
        let rest = rows::put_host(canvas, row, host_cells, host);
        let rest = rows::put_label(canvas, rest, model_cells, model);

        draw_pool(canvas, rest, &hosts[host], pool);
        canvas.fade_if_old(row, host, &data_source::Gpus);
    }
}

fn draw_pool(canvas: &mut Canvas, area: Rect, host: &Snapshot, pool: &GpuPool) {
    let free = pool.count(GpuStatus::Free);
    let word = if area.width >= WORD_FROM { " free" } else { "" };
    let count = format!("{}{word}", host.free_count(free));
    canvas.put_right(area, &canvas.text(count, states::free_role(free)));

    let room = usize::from(area.width).saturating_sub(word.len() + COUNT_CELLS);
    canvas.put(area, &gpu_pool::strip(canvas, pool, room));
}
