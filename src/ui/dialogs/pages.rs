//! Pages to read: help, notices, texts and scans.

use crate::ui::{
    canvas::{Canvas, Spans, line},
    dialogs::gpu as card,
    dialogs::job as details,
};
use crate::{
    app::Page,
    config::{Role, Section, Verb},
    model::{Scan, text, units},
};
use ratatui::layout::Rect;
use strum::VariantArray;

/// Labelled facts, wrapped to a width.
pub struct Sheet<'a, 'b> {
    canvas: &'a Canvas<'b>,
    cells: usize,
    pub lines: Vec<Spans>,
}

impl<'a, 'b> Sheet<'a, 'b> {
    const LABEL: usize = 14;

    pub fn new(canvas: &'a Canvas<'b>, cells: usize) -> Self {
        Self {
            canvas,
            cells,
            lines: Vec::new(),
        }
    }

    /// An empty value leaves the fact out.
    pub fn fact(&mut self, label: &str, value: &str, role: Role) {
        if !value.trim().is_empty() {
            for (index, spans) in self
                .canvas
                .wrapped(value, self.cells.saturating_sub(Self::LABEL), role)
                .into_iter()
                .enumerate()
            {
                self.lines.push(
                    [
                        self.canvas.text(
                            format!(
                                "{:<1$} ",
                                if index == 0 { label } else { "" },
                                Self::LABEL - 1
                            ),
                            Role::Muted,
                        ),
                        spans,
                    ]
                    .concat(),
                );
            }
        }
    }

    pub fn plain(&mut self, label: &str, value: &str) {
        self.fact(label, value, Role::Text);
    }

    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|last| !last.is_empty()) {
            self.lines.push(Vec::new());
        }
    }
}

impl Canvas<'_> {
    /// The lines of an overlay from `scroll` on, with a word on the border if there are more.
    pub fn scrolled(&mut self, area: Rect, lines: &[Spans], scroll: usize) {
        let height = usize::from(area.height);
        let first = scroll.min(lines.len().saturating_sub(height));
        self.lines(area, &lines[first..]);
        (self.drawn.overlay, self.drawn.overlay_lines) = ((first, height), lines.len());
        if first + height < lines.len() {
            self.put_right(
                Rect {
                    y: area.bottom(),
                    ..line(area, 0)
                },
                &self.text(
                    format!(" ↓ {} more ", lines.len() - first - height),
                    Role::Muted,
                ),
            );
        }
    }

    fn fetched<T>(
        &self,
        value: &Option<Result<T, String>>,
        cells: usize,
        lines: impl FnOnce(&T) -> Vec<Spans>,
    ) -> Vec<Spans> {
        match value {
            None => vec![self.text("Asking…", Role::Muted)],
            Some(Err(why)) => self.wrapped(why, cells, Role::Bad),
            Some(Ok(value)) => lines(value),
        }
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, page: &Page, scroll: usize) {
    let cells = usize::from(area.width - 4).min(if matches!(page, Page::Help) { 160 } else { 110 });
    let (title, lines) = match page {
        Page::Gpu(card) => return card::draw(canvas, area, card, scroll),
        Page::Help => ("Keys".to_owned(), help(canvas, cells)),
        Page::Journal => ("Notices".to_owned(), journal(canvas, cells)),
        Page::Job {
            host,
            job,
            job_info,
            is_array,
        } => (
            match (
                job.array.as_ref().filter(|_| *is_array),
                canvas.app.hosts[*host].name(),
            ) {
                (Some(array), host) => format!(
                    "{} {} on {host}: an array, shown by {}",
                    array.id, job.name, job.id
                ),
                (None, host) => format!("{} {} on {host}", job.id, job.name),
            },
            details::lines(canvas, *host, job, job_info.as_ref(), cells),
        ),
        Page::Text { title, text } => (
            title.clone(),
            canvas.fetched(text, cells, |text| {
                text.lines()
                    .flat_map(|line| canvas.wrapped(&line.replace('\t', "    "), cells, Role::Text))
                    .collect()
            }),
        ),
        Page::Scan {
            title,
            purges,
            scan: found,
            done,
        } => (
            title.clone(),
            canvas.fetched(found, cells, |found| scan(canvas, found, *purges, *done)),
        ),
    };
    let widest = if matches!(page, Page::Job { .. }) {
        cells
    } else {
        lines
            .iter()
            .map(|line| crate::ui::canvas::width(line))
            .max()
            .unwrap_or(0)
            .max(title.len())
            .clamp(40.min(cells), cells)
    };
    let inner = canvas.popup(area, (widest, lines.len()), &title);
    canvas.scrolled(inner, &lines, scroll);
}

/// The sections flow down as many columns as fit.
fn help(canvas: &Canvas, cells: usize) -> Vec<Spans> {
    const COLUMN: usize = 38;
    let mut entries: Vec<Spans> = Vec::new();
    for &section in Section::VARIANTS {
        let verbs: Vec<_> = Verb::VARIANTS
            .iter()
            .filter(|verb| verb.section() == section && canvas.app.allows(**verb))
            .collect();
        entries.extend(
            (!verbs.is_empty())
                .then(|| canvas.text(format!("{:<COLUMN$}", <&str>::from(section)), Role::Title)),
        );
        for &verb in verbs {
            let keys = canvas
                .app
                .config
                .keys
                .keys(verb)
                .map(|key| key.to_string())
                .collect::<Vec<_>>()
                .join(" ");
            entries.push(vec![
                canvas.span(format!("{keys:>8} "), Role::Accent),
                canvas.span(
                    format!(
                        "{:<1$}",
                        verb.help(),
                        (COLUMN - 1).saturating_sub(keys.len().max(8))
                    ),
                    Role::Text,
                ),
            ]);
        }
    }
    let height = entries.len().div_ceil((cells / COLUMN).max(1));
    (0..height)
        .map(|row| {
            entries
                .iter()
                .skip(row)
                .step_by(height)
                .flatten()
                .cloned()
                .collect()
        })
        .collect()
}

fn journal(canvas: &Canvas, cells: usize) -> Vec<Spans> {
    let mut sheet = Sheet::new(canvas, cells);
    canvas.app.journal.iter().for_each(|(time, role, text)| {
        sheet.fact(&units::moment(*time, canvas.app.now), text, *role)
    });
    if sheet.lines.is_empty() {
        canvas.wrapped(
            "Nothing yet. Jobs that start, end or near their limit, idle GPUs and filling quotas are listed here.",
            cells.min(60),
            Role::Muted,
        )
    } else {
        sheet.lines
    }
}

fn scan(canvas: &Canvas, scan: &Scan, purges: bool, done: bool) -> Vec<Spans> {
    let old = |bytes| {
        canvas.span(
            if purges && bytes > 0 {
                format!("  {} old enough to be purged", units::bytes(bytes))
            } else {
                String::new()
            },
            Role::Warning,
        )
    };
    let state = if !done {
        "Scanning… "
    } else if scan.partial {
        "Part of it only: "
    } else {
        ""
    };
    let mut lines = vec![
        vec![
            canvas.span(
                format!(
                    "{state}{} in {}",
                    units::bytes(scan.total.bytes),
                    text::count(scan.files, "file")
                ),
                Role::Title,
            ),
            old(scan.total.old_bytes),
        ],
        Vec::new(),
    ];
    for entry in &scan.largest {
        let bar = canvas.bar(
            entry.bytes as f64 / scan.total.bytes.max(1) as f64,
            14,
            Role::Busy,
        );
        lines.push(
            [
                canvas.text(format!("{:>5} ", units::bytes(entry.bytes)), Role::Text),
                bar,
                vec![
                    canvas.span(format!(" {}", entry.name), Role::Text),
                    old(entry.old_bytes),
                ],
            ]
            .concat(),
        );
    }
    lines
}
