//! One card's page.

use crate::ui::{
    canvas::{Canvas, below, line},
    dialogs::pages::Sheet,
    views::gpus,
};
use crate::{
    app::GpuId,
    config::Role,
    model::{Sample, units},
};
use ratatui::{
    layout::Rect,
    widgets::{Sparkline, Widget},
};

pub fn draw(canvas: &mut Canvas, area: Rect, card: &GpuId, scroll: usize) {
    let (app, number) = (canvas.app, card.host);
    let Some(gpu) = app.card(card) else {
        let inner = canvas.popup(area, (40, 1), "GPU");
        return canvas.put(
            inner,
            &canvas.text("It is no longer listed as it was.", Role::Muted),
        );
    };
    let (host, cells) = (&app.hosts[number], usize::from(area.width - 4).min(100));
    let mut sheet = Sheet::new(canvas, cells);
    sheet.fact(
        "Status",
        &format!(
            "{} {}",
            gpus::status(host, gpu, app.now),
            gpu.obstacle.unwrap_or_default()
        ),
        gpus::glyph(gpu.status).1,
    );
    gpu.jobs
        .iter()
        .for_each(|job| sheet.plain("Job", &format!("{} {} of {}", job.id, job.name, job.user)));
    if let Some(card) = &gpu.telemetry {
        sheet.fact(
            "Fault",
            card.fault.as_deref().unwrap_or_default(),
            Role::Bad,
        );
        sheet.plain(
            "Card",
            &format!(
                "{}, driver {}, compute mode {}",
                card.model, card.driver, card.compute_mode
            ),
        );
        sheet.plain("UUID", &card.uuid);
        let power = card.power.map(|watts| {
            format!(
                "{} W",
                units::of(Some(watts), card.power_limit, |watts| format!("{watts:.0}"))
            )
        });
        sheet.plain(
            "Heat, power",
            &card
                .temperature
                .map(|degrees| format!("{degrees}°C"))
                .into_iter()
                .chain(power)
                .collect::<Vec<_>>()
                .join(", "),
        );
        sheet.plain("MIG slices", &card.slices.join(", "));
        sheet.plain(
            "Processes",
            card.processes
                .as_ref()
                .map_or("the driver cannot list them", |all| {
                    if all.is_empty() { "none" } else { "" }
                }),
        );
        gpu.processes().iter().for_each(|process| {
            sheet.plain(
                "Process",
                &format!(
                    "{} {} {} {}",
                    process.pid,
                    process.user,
                    process.memory.map(units::bytes).unwrap_or_default(),
                    process.name
                ),
            )
        });
    } else {
        let refusal = host
            .node_telemetry
            .get(&gpu.node.name)
            .and_then(|cards| cards.error.clone());
        sheet.fact(
            "Unmeasured",
            &refusal.unwrap_or_else(|| {
                "hpctop reads the nodes of your own GPU jobs; `gpu_nodes` in the config changes that.".to_owned()
            }),
            Role::Muted,
        );
    }
    let lines = sheet.lines;
    let chart = if gpu.telemetry.is_some() {
        (usize::from(area.height).saturating_sub(9) / 2).min(8)
    } else {
        0
    };
    let title = format!(
        "{} {} on {}, {}",
        gpu.label(),
        gpu.index
            .map(|index| format!("#{index}"))
            .unwrap_or_default(),
        gpu.node.name,
        host.name()
    );
    let mut inner = canvas.popup(area, (cells, lines.len() + 2 * chart), &title);
    if let Some(card) = &gpu.telemetry {
        let samples: Vec<_> = card
            .history
            .iter()
            .skip(card.history.len().saturating_sub(cells))
            .collect();
        let span = samples
            .first()
            .map(|first| {
                format!(
                    "last {}",
                    units::rough(units::between(first.at, host.clock(app.now)))
                )
            })
            .unwrap_or_default();
        let load = (
            format!(
                "Load {}",
                card.load
                    .map_or("unknown".to_owned(), |load| format!("{load}%"))
            ),
            (|sample| sample.load) as fn(&Sample) -> _,
            Role::Busy,
        );
        for (name, value, role) in [
            load,
            (
                format!(
                    "Memory {}",
                    units::of(card.memory_used, card.memory_total, units::bytes)
                ),
                |sample| sample.memory,
                Role::Held,
            ),
        ] {
            canvas.put(line(inner, 0), &canvas.text(name, Role::Title));
            canvas.put_right(line(inner, 0), &canvas.text(&span, Role::Muted));
            let plot = below(
                Rect {
                    height: chart as u16,
                    ..inner
                }
                .intersection(inner),
                1,
            );
            Sparkline::default()
                .data(samples.iter().map(|sample| value(sample).map(u64::from)))
                .max(100)
                .style(canvas.look.style(role))
                .render(plot, canvas.buffer);
            inner = below(inner, chart);
        }
    }
    canvas.scrolled(inner, &lines, scroll);
}
