//! The inspector of a job in two or three lines.

use super::{
    array, facts, keys, log,
    scene::Scene,
    sheet::Facts,
    task_grid,
    usage::{self, Warnings},
    waiting,
};
use crate::{
    app::inspector::ArraySummary,
    config::Role,
    model::units,
    ui::{
        canvas::{Canvas, Spans, width},
        widgets::{
            forward,
            gpu_chart::Cards,
            job_use::{self, JobUse},
        },
    },
};
use ratatui::{layout::Rect, text::Span};

pub fn draw(canvas: &mut Canvas, room: Rect, scene: &Scene) {
    let inner = canvas.frame(room, &scene.title(), &scene.notes(canvas), false);
    let (text, role) = facts::headline(scene);
    let headline = forward::after(canvas, &scene.forwards(), inner.width.into(), |_| {
        canvas.text(text, role)
    });

    let job = scene.job;
    let cells = usize::from(inner.width);
    let mut short_headline = headline.clone();

    let [figures, news] = match &scene.around.array {
        Some(array) if scene.around.is_array => of_array(canvas, scene, array, cells),
        _ if job.state.is_waiting() && !job.is_over() => of_waiting(canvas, scene),
        _ => {
            let parts = usage_parts(canvas, scene);
            if !job.is_over() {
                append_what_fits(canvas, &mut short_headline, &parts, cells);
            }
            [
                usage_line(canvas, scene, &parts, cells),
                log_line(canvas, scene),
            ]
        }
    };

    let lines = match inner.height {
        ..=2 if !news.is_empty() => vec![short_headline, news],
        _ => vec![headline, figures, news],
    };
    canvas.lines(inner, &lines);
    keys::draw(canvas, inner, scene);
}

fn joined(canvas: &Canvas, parts: impl IntoIterator<Item = Option<Span<'static>>>) -> Spans {
    let known = parts.into_iter().flatten();
    let parts: Vec<Spans> = known
        .filter(|part| !part.content.is_empty())
        .map(|part| vec![part])
        .collect();

    parts.join(&canvas.span(" · ", Role::Muted))
}

fn of_array(canvas: &Canvas, scene: &Scene, summary: &ArraySummary, cells: usize) -> [Spans; 2] {
    let end = array::end(scene, summary).map(|end| format!("ends {end}"));
    let news = [
        Some(canvas.span(&summary.failure_summary, Role::Bad)),
        end.map(|end| canvas.span(end, Role::Text)),
    ];

    [
        task_grid::strip(canvas, summary, cells),
        joined(canvas, news),
    ]
}

fn of_waiting(canvas: &Canvas, scene: &Scene) -> [Spans; 2] {
    let mut outlook = Facts::default();
    waiting::add_outlook(canvas, &mut outlook, scene);

    let parts = outlook.0.iter().map(|fact| {
        let text = format!("{} {}", fact.label.to_lowercase(), fact.text);
        Some(canvas.span(text, fact.role))
    });
    let mut news = joined(canvas, parts);
    if news.is_empty() {
        news = canvas.text(
            waiting::advice(canvas, scene).unwrap_or_default(),
            Role::Text,
        );
    }

    [canvas.text(facts::resources(scene.job), Role::Muted), news]
}

/// A figure that is cut would mislead, so one that does not fit is left out.
fn append_what_fits(canvas: &Canvas, line: &mut Spans, parts: &[Span<'static>], cells: usize) {
    for part in parts {
        let more = [canvas.span(" · ", Role::Muted), part.clone()];
        if width(line) + width(&more) <= cells {
            line.extend(more);
        }
    }
}

fn usage_line(canvas: &Canvas, scene: &Scene, parts: &[Span<'static>], cells: usize) -> Spans {
    if let Some((first, rest)) = parts.split_first() {
        let mut line = vec![first.clone()];
        append_what_fits(canvas, &mut line, rest, cells);
        return line;
    }

    let why = job_use::why_unread(scene.host, scene.job);
    let parts = [
        Some(facts::resources(scene.job)),
        why.map(|why| format!("use not read: {why}")),
    ];
    joined(
        canvas,
        parts.map(|part| Some(canvas.span(part?, Role::Muted))),
    )
}

/// Its warnings, and then its figures.
fn usage_parts(canvas: &Canvas, scene: &Scene) -> Spans {
    let job = scene.job;
    let now = canvas.shared.now;

    let (cpu, memory) = match JobUse::of(scene.host, job, now) {
        Some(used) => (Some(used.cpu_figure()), Some(used.memory_figure())),
        None => (
            usage::efficiency(scene).cpu.map(units::percent),
            usage::recorded_peak(job),
        ),
    };
    let mut parts = Spans::new();

    if job.state.is_started() {
        let Warnings { memory, idle } = Warnings::of(canvas, scene);
        let warnings = memory.into_iter().chain(idle);
        parts.extend(warnings.map(|warning| canvas.span(warning, Role::Warning)));
    }
    parts.extend(cpu.map(|cpu| canvas.span(format!("CPU {cpu}"), Role::Text)));
    parts.extend(memory.map(|memory| canvas.span(format!("memory {memory}"), Role::Text)));

    if job.state.is_started() {
        let load = Cards::of_job(scene.host, job, now).and_then(|cards| cards.load());
        parts.extend(load.map(|load| canvas.span(format!("GPU {load}%"), Role::Busy)));
    }
    parts
}

/// Why it failed, or else the end of its log.
fn log_line(canvas: &Canvas, scene: &Scene) -> Spans {
    let cause = scene.host.causes.in_log(scene.job);
    let cause = cause.map(|cause| canvas.text(&cause.line, Role::Bad));
    let Some(line) = cause.or_else(|| log::last_line(canvas, scene)) else {
        return Vec::new();
    };

    [canvas.text("› ", Role::Muted), line].concat()
}
