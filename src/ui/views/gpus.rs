//! The GPUs view: what is free now, and then each device.

use crate::ui::{
    canvas::{Canvas, Spans},
    widgets::keyed_table::Column,
};
use crate::{
    app::Pane,
    config::Role,
    model::{Gpu, GpuPool, GpuStatus, HostId, Telemetry, memory_of, units},
    poll::Snapshot,
    source,
};
use ratatui::layout::{Constraint, Layout, Rect};
use std::sync::LazyLock;
use strum::VariantArray;

pub static NONE: LazyLock<String> = LazyLock::new(|| {
    let tools = source::gpu::tools().join(" or ");
    format!("No GPUs: no scheduler counts any, and no host has a working {tools}.")
});

pub fn glyph(status: GpuStatus) -> (&'static str, Role) {
    match status {
        GpuStatus::Busy => ("■", Role::Busy),
        GpuStatus::Allocated => ("▣", Role::Busy),
        GpuStatus::Idle => ("!", Role::Warning),
        GpuStatus::Free => ("□", Role::Good),
        GpuStatus::Unavailable => ("×", Role::Muted),
        GpuStatus::Unknown => ("?", Role::Muted),
    }
}

/// One glyph for each GPU, or for each share of them if there are many. No status that occurs is lost.
pub fn strip(canvas: &Canvas, pool: &GpuPool, cells: usize) -> Spans {
    let scale = (cells as f64 / f64::from(pool.total().max(1))).min(1.0);
    let mut sizes: Vec<_> = GpuStatus::VARIANTS
        .iter()
        .map(|&status| {
            (
                status,
                (f64::from(pool.count(status)) * scale).ceil() as usize,
            )
        })
        .collect();
    while sizes.iter().map(|(_, size)| size).sum::<usize>() > cells {
        sizes
            .iter_mut()
            .max_by_key(|(_, size)| *size)
            .into_iter()
            .for_each(|(_, size)| *size -= 1);
    }
    sizes
        .into_iter()
        .map(|(status, size)| canvas.span(glyph(status).0.repeat(size), glyph(status).1))
        .collect()
}

pub fn sparkline(card: &Telemetry, cells: usize) -> String {
    const LEVELS: [char; 7] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇'];
    card.history
        .iter()
        .skip(card.history.len().saturating_sub(cells))
        .map(|sample| {
            sample
                .load
                .map_or(' ', |load| LEVELS[(usize::from(load) * 7 / 100).min(6)])
        })
        .collect()
}

/// The counts for a title.
pub fn totals(canvas: &Canvas) -> Spans {
    // What was free when a host last answered is not free now.
    let fresh = || {
        canvas
            .app
            .hosts
            .iter()
            .filter(|host| !canvas.is_old(host, Pane::Pools))
    };
    let sum = |status| {
        fresh()
            .map(|host| host.inventory.count(status))
            .sum::<u32>()
    };
    let known = fresh().any(|host| !host.inventory.gpus.is_empty());
    let note = |status: GpuStatus, always: bool| {
        (sum(status) > 0 || always).then(|| {
            canvas.span(
                format!("{} {}", sum(status), status.name()),
                glyph(status).1,
            )
        })
    };
    note(GpuStatus::Free, known)
        .into_iter()
        .chain(note(GpuStatus::Idle, false))
        .collect()
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    let lines = match (app.zoomed, app.focus) {
        _ if app.row_count(Pane::Pools) == 0 => area.height,
        (true, Pane::Pools) => area.height,
        (true, _) => 0,
        (false, _) => {
            (app.row_count(Pane::Pools) + 3).min(usize::from(area.height) * 11 / 20) as u16
        }
    };
    let [top, bottom] =
        Layout::vertical([Constraint::Length(lines), Constraint::Fill(1)]).areas(area);
    if !top.is_empty() {
        free_now(canvas, top);
    }
    if !bottom.is_empty() {
        devices(canvas, bottom);
    }
}

fn outlook(canvas: &Canvas, number: HostId, pool: &GpuPool) -> Spans {
    let (app, free) = (canvas.app, pool.count(GpuStatus::Free));
    let now = app.hosts[number].clock(app.now);
    let remarks = [
        app.watched
            .contains(&(number, pool.label.clone()))
            .then(|| ("watching".to_owned(), Role::Mark)),
        pool.next_limit
            .filter(|_| free == 0)
            .map(|limit| (format!("next by {}", units::moment(limit, now)), Role::Text)),
        (pool.preemptible == Some(true)).then(|| ("preemptible".to_owned(), Role::Held)),
        pool.waiting
            .filter(|&jobs| jobs > 0)
            .map(|jobs| (format!("{jobs} waiting"), Role::Waiting)),
        (pool.by_preempting > 0)
            .then(|| (format!("+{} by preempting", pool.by_preempting), Role::Good)),
    ];
    remarks
        .into_iter()
        .flatten()
        .map(|(text, role)| canvas.text(text, role))
        .collect::<Vec<_>>()
        .join(&canvas.span(", ", Role::Muted))
}

fn host_column(canvas: &Canvas) -> Option<Column<&'static str>> {
    let hosts = &canvas.app.hosts;
    (hosts.len() > 1).then(|| {
        Column::new(
            "HOST",
            "HOST",
            (
                7,
                hosts
                    .iter()
                    .map(|host| host.name().len())
                    .max()
                    .unwrap_or(0),
            ),
            0,
        )
    })
}

fn free_now(canvas: &mut Canvas, area: Rect) {
    let (app, tables) = (canvas.app, &canvas.app.index.gpus);
    let inner = canvas.pane(area, Pane::Pools, "Free now", totals(canvas));
    let Some(inner) = canvas.explain(inner, Pane::Pools, &NONE) else {
        return;
    };
    let widest = |size: fn(&GpuPool) -> usize| {
        (0..tables.pool.len())
            .filter_map(|row| tables.pool(row))
            .map(|(_, pool, _)| size(pool))
            .max()
            .unwrap_or(0)
    };
    let text = |title, sizes, rank| Column::new(title, title, sizes, rank);
    let columns = [
        text("QUEUE", (11, widest(|pool| pool.queue.len())), 1),
        text("MODEL", (8, widest(|pool| pool.label.len())), 0),
        Column::number("MEM", "MEM", 4, 4),
        Column::number("FREE", "FREE", 6, 0),
        text("MOST ON A NODE", (14, 22), 2),
        text("", (6, widest(|pool| pool.total() as usize).min(40)), 3),
        text("OUTLOOK", (18, 70), 1),
    ];
    canvas.keyed_table(
        inner,
        Pane::Pools,
        host_column(canvas).into_iter().chain(columns).collect(),
        |canvas, row, key, cells| {
            let Some((host, pool, gpu)) = tables.pool(row) else {
                return Vec::new();
            };
            let free = pool.count(GpuStatus::Free);
            match key {
                "HOST" => vec![canvas.host(host)],
                "QUEUE" => canvas.text(&pool.queue, Role::Muted),
                "MODEL" => canvas.text(&pool.label, Role::Title),
                "MEM" => canvas.text(
                    memory_of(gpu, &app.config.gpu_memory)
                        .map(units::bytes)
                        .unwrap_or_default(),
                    Role::Muted,
                ),
                "FREE" => vec![
                    canvas.span(
                        app.hosts[host].free_count(free),
                        if free > 0 { Role::Good } else { Role::Muted },
                    ),
                    canvas.span(format!("/{}", pool.total()), Role::Muted),
                ],
                "MOST ON A NODE" => canvas.text(
                    if free > 0 {
                        format!("{} on {}", pool.best.0, gpu.node.name)
                    } else {
                        String::new()
                    },
                    Role::Text,
                ),
                "OUTLOOK" => outlook(canvas, host, pool),
                _ => strip(canvas, pool, cells),
            }
        },
    );
}

pub fn status(host: &Snapshot, gpu: &Gpu, now: i64) -> String {
    gpu.idle_seconds(host.clock(now)).map_or_else(
        || gpu.status.name().to_owned(),
        |seconds| format!("idle {}", units::rough(seconds)),
    )
}

/// Whose it is, or why it is nobody's.
fn holder(canvas: &Canvas, host: &Snapshot, gpu: &Gpu) -> Spans {
    let users = gpu.users();
    let who = canvas.span(
        format!("{} ", users.join(",")),
        if users.contains(&host.user.as_str()) {
            Role::Accent
        } else {
            Role::Text
        },
    );
    match (gpu.jobs.first(), gpu.processes().first(), gpu.obstacle) {
        (Some(job), ..) => vec![
            who,
            canvas.span(format!("{} {}", job.id, job.name), Role::Muted),
        ],
        (None, _, Some(obstacle)) => canvas.text(
            obstacle,
            if gpu.telemetry.is_some() {
                Role::Warning
            } else {
                Role::Muted
            },
        ),
        (None, Some(process), _) => users
            .first()
            .map(|_| who)
            .into_iter()
            .chain([canvas.span(&process.name, Role::Muted)])
            .collect(),
        _ => Vec::new(),
    }
}

pub fn devices(canvas: &mut Canvas, area: Rect) {
    let (app, tables) = (canvas.app, &canvas.app.index.gpus);
    let notes = canvas.text(
        if app.query.idle_only {
            "held and doing nothing, longest first"
        } else {
            ""
        },
        Role::Warning,
    );
    let inner = canvas.pane(
        area,
        Pane::Gpus,
        if app.query.idle_only {
            "Idle"
        } else {
            "Devices"
        },
        notes,
    );
    let Some(inner) = canvas.explain(inner, Pane::Gpus, "No measured GPU is held and idle.") else {
        return;
    };
    let text = |title, sizes, rank| Column::new(title, title, sizes, rank);
    let columns = [
        text("NODE", (8, 14), 0),
        Column::number("#", "#", 1, 0),
        text("MODEL", (5, 16), 1),
        text("STATUS", (11, 13), 0),
        Column::number("LOAD", "LOAD", 4, 0),
        text("HISTORY", (7, 30), 3),
        Column::number("MEMORY", "MEMORY", 8, 2),
        Column::number("TEMP", "TEMP", 4, 4),
        text("WHOSE", (14, 50), 0),
    ];
    canvas.keyed_table(
        inner,
        Pane::Gpus,
        host_column(canvas).into_iter().chain(columns).collect(),
        |canvas, row, key, cells| {
            let Some((number, gpu)) = tables.device(row) else {
                return Vec::new();
            };
            let (host, card, (symbol, role)) = (
                &app.hosts[number],
                gpu.telemetry.as_deref(),
                glyph(gpu.status),
            );
            let plain = |text: Option<String>, role| canvas.text(text.unwrap_or_default(), role);
            match key {
                "HOST" => vec![canvas.host(number)],
                "NODE" => canvas.text(&gpu.node.name, Role::Text),
                "#" => plain(gpu.index.map(|index| index.to_string()), Role::Muted),
                "MODEL" => canvas.text(gpu.label(), Role::Title),
                "STATUS" => canvas.text(format!("{symbol} {}", status(host, gpu, app.now)), role),
                "LOAD" => plain(gpu.load().map(|load| format!("{load}%")), Role::Text),
                "HISTORY" if card.is_none() => plain(
                    host.node_telemetry
                        .get(&gpu.node.name)
                        .and_then(|cards| cards.error.as_ref())
                        .map(|_| "unmeasured".to_owned()),
                    Role::Muted,
                ),
                "HISTORY" => plain(card.map(|card| sparkline(card, cells)), role),
                "MEMORY" => plain(
                    card.map(|card| units::of(card.memory_used, card.memory_total, units::bytes)),
                    Role::Text,
                ),
                "TEMP" => plain(
                    card.and_then(|card| card.temperature)
                        .map(|degrees| format!("{degrees}°C")),
                    Role::Muted,
                ),
                _ => holder(canvas, host, gpu),
            }
        },
    );
}
