//! What lies over the view: questions to the user, and the way to every other overlay.

mod gpu;
mod hosts;
mod job;
mod log;
pub mod pages;

use crate::ui::{
    canvas::{Canvas, Spans, below, line, right_of, scroll},
    widgets::job_table as jobs,
};
use crate::{
    app::{Confirm, Overlay, Parameter, palette},
    config::Role,
    model::{Action, SelectedJob, text},
    transport::Prompt,
};
use ratatui::{layout::Rect, style::Style};
use tui_input::Input;

impl Canvas<'_> {
    /// A line being typed, with its cursor. A secret shows as dots.
    pub fn field(&mut self, area: Rect, lead: &str, input: &Input, secret: bool) {
        self.put(area, &self.text(lead, Role::Accent));
        let area = right_of(area, lead.chars().count());
        let shown = if secret {
            Input::new("•".repeat(input.value().chars().count())).with_cursor(input.cursor())
        } else {
            input.clone()
        };
        let shift = shown.visual_scroll(usize::from(area.width).saturating_sub(1));
        self.put(
            area,
            &self.text(
                shown.value().chars().skip(shift).collect::<String>(),
                Role::Text,
            ),
        );
        let cursor = right_of(area, shown.visual_cursor().saturating_sub(shift));
        self.buffer.set_style(
            Rect {
                width: cursor.width.min(1),
                ..cursor
            },
            Style::new().reversed(),
        );
    }

    fn choices(&self, choices: [(&str, &str); 2]) -> Spans {
        choices
            .into_iter()
            .flat_map(|(key, what)| {
                [
                    self.span(key, Role::Accent),
                    self.span(format!(" {what}   "), Role::Text),
                ]
            })
            .collect()
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect) {
    let app = canvas.app;
    match app.overlays.last() {
        _ if !app.prompts.is_empty() => prompt(canvas, area, &app.prompts[0]),
        None => {}
        Some(Overlay::Page { page, scroll, .. }) => pages::draw(canvas, area, page, *scroll),
        Some(Overlay::Log(pane)) => log::draw(canvas, area, pane),
        Some(Overlay::Hosts { cursor }) => hosts::draw(canvas, area, *cursor),
        Some(Overlay::Confirm {
            confirm: asked,
            scroll,
        }) => confirm(canvas, area, asked, *scroll),
        Some(Overlay::Ask {
            parameter,
            confirm,
            input,
            error,
        }) => ask(
            canvas,
            area,
            *parameter,
            &confirm.jobs,
            input,
            error.as_deref(),
        ),
        Some(Overlay::Palette { input, cursor }) => verbs(canvas, area, input, *cursor),
    }
}

fn prompt(canvas: &mut Canvas, area: Rect, prompt: &Prompt) {
    let cells = usize::from(area.width - 4).min(84);
    let lines: Vec<_> = prompt
        .text
        .trim()
        .lines()
        .flat_map(|line| canvas.wrapped(line, cells, Role::Text))
        .collect();
    let inner = canvas.popup(
        area,
        (cells, lines.len() + 3),
        &format!("Log in to {}", prompt.host),
    );
    // The question comes last, so the end is what must fit.
    let room = usize::from(inner.height).saturating_sub(3).min(lines.len());
    canvas.lines(inner, &lines[lines.len() - room..]);
    canvas.field(
        line(inner, room),
        "› ",
        &canvas.app.answer,
        prompt.is_secret(),
    );
    canvas.put(
        line(inner, room + 2),
        &canvas.choices([
            ("enter", "send"),
            ("esc", "decline, which costs no attempt"),
        ]),
    );
}

fn confirm(canvas: &mut Canvas, area: Rect, confirm: &Confirm, scroll: usize) {
    let (selected, hosts) = (&confirm.jobs, &canvas.app.hosts);
    let sum = |hidden_only: bool| {
        selected
            .iter()
            .filter(|job| job.hidden || !hidden_only)
            .map(|job| job.tasks)
            .sum::<u64>()
    };
    let mut names: Vec<_> = selected
        .iter()
        .map(|job| hosts[job.key.host].name())
        .collect();
    names.dedup();
    let title = format!(
        "{} {} on {}?",
        text::capitalized(&confirm.action.verb()),
        text::count(sum(false), "job"),
        names.join(", ")
    );
    let foreign = selected
        .iter()
        .filter(|job| {
            hosts[job.key.host]
                .about
                .as_ref()
                .is_some_and(|about| about.user != job.user)
        })
        .count();
    let cautions = [
        (sum(true) > 0).then(|| {
            (
                format!(
                    "This reaches {} that the table does not show now.",
                    text::count(sum(true), "job")
                ),
                Role::Warning,
            )
        }),
        (foreign > 0).then(|| {
            (
                format!("{} of these are not yours.", foreign),
                Role::Warning,
            )
        }),
        (confirm.skipped > 0).then(|| {
            (
                format!(
                    "Left alone, as not {}: {}.",
                    confirm.action.needs(),
                    text::count(confirm.skipped, "job")
                ),
                Role::Muted,
            )
        }),
    ];
    let cautions: Vec<_> = cautions
        .into_iter()
        .flatten()
        .map(|(text, role)| canvas.text(text, role))
        .collect();
    let inner = canvas.popup(
        area,
        (72, selected.len().min(14) + cautions.len() + 2),
        &title,
    );
    let height = usize::from(inner.height).saturating_sub(cautions.len() + 2);
    let first = scroll.min(selected.len().saturating_sub(height));
    let widest = |size: &dyn Fn(&SelectedJob) -> usize| {
        selected
            .iter()
            .skip(first)
            .take(height)
            .map(size)
            .max()
            .unwrap_or(0)
            .min(24)
    };
    let (host_cells, id_cells, user_cells) = (
        widest(&|job| hosts[job.key.host].name().len()),
        widest(&|job| job.id.len()),
        widest(&|job| job.user.len()),
    );
    for (index, job) in selected.iter().skip(first).take(height).enumerate() {
        let (extent, role) = match job.tasks {
            1 => (job.state.name().to_owned(), jobs::role(job.state)),
            tasks => (text::count(tasks, "task"), Role::Warning),
        };
        let spans = [
            canvas.span(
                format!("{:host_cells$}  ", hosts[job.key.host].name()),
                Role::Text,
            ),
            canvas.span(format!("{:id_cells$}  ", job.id), Role::Title),
            canvas.span(format!("{extent:9}  "), role),
            canvas.span(if job.hidden { "(hidden)  " } else { "" }, Role::Warning),
            canvas.span(format!("{:user_cells$}  ", job.user), Role::Muted),
            canvas.span(&job.name, Role::Text),
        ];
        canvas.put(line(inner, index), &spans);
    }
    if first + height < selected.len() {
        canvas.put(
            line(inner, height),
            &canvas.text(
                format!("↓ {} more", selected.len() - first - height),
                Role::Muted,
            ),
        );
    }
    canvas.lines(below(inner, height + 1), &cautions);
    let yes = if confirm.action == Action::Cancel {
        "yes, cancel"
    } else {
        "yes"
    };
    canvas.put(
        line(inner, height + 1 + cautions.len()),
        &canvas.choices([("y", yes), ("n", "no")]),
    );
    (canvas.drawn.overlay, canvas.drawn.confirm_shown) = ((first, height), height > 0);
}

fn ask(
    canvas: &mut Canvas,
    area: Rect,
    parameter: Parameter,
    selected: &[SelectedJob],
    input: &Input,
    error: Option<&str>,
) {
    let (title, help) = match parameter {
        Parameter::Signal => ("Signal", "USR1, USR2, TERM, INT, HUP or QUIT"),
        Parameter::TimeLimit => (
            "New time limit",
            "The whole limit, such as 90m, 12h or 2d. Most sites allow only a lower one.",
        ),
    };
    let lines = canvas.wrapped(
        error.unwrap_or(help),
        44,
        if error.is_some() {
            Role::Bad
        } else {
            Role::Muted
        },
    );
    let whom = match selected {
        [job] => format!("{} {}", job.id, job.name),
        _ => text::count(selected.iter().map(|job| job.tasks).sum::<u64>(), "job"),
    };
    let inner = canvas.popup(area, (44, lines.len() + 1), &format!("{title} for {whom}"));
    canvas.field(line(inner, 0), "› ", input, false);
    canvas.lines(below(inner, 1), &lines);
}

fn verbs(canvas: &mut Canvas, area: Rect, input: &Input, cursor: usize) {
    let inner = canvas.popup(area, (60, 15), "Do what?");
    canvas.field(line(inner, 0), "› ", input, false);
    let (list, found) = (below(inner, 1), palette(canvas.app, input.value()));
    let first = scroll(
        canvas.drawn.overlay.0,
        cursor,
        usize::from(list.height),
        found.len(),
    );
    for (index, &verb) in found
        .iter()
        .enumerate()
        .skip(first)
        .take(usize::from(list.height))
    {
        let row = line(list, index - first);
        canvas.put(
            row,
            &[
                canvas.span(format!("{:<16}", verb.name()), Role::Title),
                canvas.span(verb.help(), Role::Muted),
            ],
        );
        canvas.put_right(
            row,
            &canvas.text(
                canvas
                    .app
                    .config
                    .keys
                    .keys(verb)
                    .next()
                    .map(|key| key.to_string())
                    .unwrap_or_default(),
                Role::Accent,
            ),
        );
        if index == cursor {
            canvas.highlight(row, Role::Cursor);
        }
    }
    canvas.drawn.overlay = (first, usize::from(list.height));
}
