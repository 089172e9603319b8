//! A job's log, from the bottom up.

use crate::ui::canvas::{Canvas, Spans, line, right_of};
use crate::{app::LogPane, config::Role};
use ansi_to_tui::IntoText;
use ratatui::{layout::Rect, text::Span};
use unicode_width::UnicodeWidthChar;

/// Cuts a line into rows of `cells`, after `shift` cells.
fn rows(spans: &[Span], cells: usize, shift: usize, most: usize) -> Vec<Spans> {
    let (mut rows, mut used, mut skipped) = (vec![Spans::new()], 0, 0);
    for span in spans {
        let mut piece = String::new();
        for c in span.content.chars() {
            let size = c.width().unwrap_or(0);
            if skipped < shift {
                skipped += size;
                continue;
            }
            if used + size > cells && rows.len() < most {
                rows.last_mut()
                    .into_iter()
                    .for_each(|row| row.push(Span::styled(std::mem::take(&mut piece), span.style)));
                rows.push(Spans::new());
                used = 0;
            }
            piece.push(c);
            used += size;
        }
        rows.last_mut()
            .into_iter()
            .for_each(|row| row.push(Span::styled(piece.clone(), span.style)));
    }
    rows
}

pub fn draw(canvas: &mut Canvas, area: Rect, log: &LogPane, focused: bool) {
    let notes = [
        canvas.span(if log.stderr { "stderr" } else { "stdout" }, Role::Text),
        if log.bottom.is_none() {
            canvas.span("following", Role::Good)
        } else {
            canvas.span("paused", Role::Waiting)
        },
        canvas.span(
            if log.search.is_empty() {
                String::new()
            } else {
                format!("/{}", log.search)
            },
            Role::Mark,
        ),
        canvas.span(
            crate::ui::views::quotas::tail(
                log.view.as_ref().map_or("", |view| &view.path),
                usize::from(area.width) / 3,
            ),
            Role::Muted,
        ),
    ];
    let inner = canvas.frame(
        area,
        &format!("{} {}", log.job.id, log.job.name),
        &notes,
        focused,
    );
    let Some(view) = &log.view else {
        return canvas.message(inner, &[("Opening…".to_owned(), Role::Muted)]);
    };
    let (numbers, height) = (view.text.numbers(), usize::from(inner.height));
    if numbers.is_empty() {
        return canvas.message(
            inner,
            &[
                (
                    view.trouble
                        .clone()
                        .unwrap_or_else(|| "The log is empty so far.".to_owned()),
                    Role::Text,
                ),
                (view.path.clone(), Role::Muted),
            ],
        );
    }
    let lowest = if log.wrap {
        numbers.start
    } else {
        numbers.start + height.saturating_sub(1)
    };
    let bottom = log
        .bottom
        .map_or(usize::MAX, |bottom| bottom.max(lowest))
        .min(numbers.end - 1);
    let mut shown: Vec<(usize, Spans)> = Vec::new();
    for number in (numbers.start..=bottom).rev() {
        if shown.len() >= height {
            break;
        }
        let styled = view.text.line(number).into_text().unwrap_or_default();
        let spans: Spans = styled
            .lines
            .iter()
            .flat_map(|line| &line.spans)
            .map(|span| {
                canvas
                    .span(&span.content, Role::Text)
                    .style(canvas.look.fit(span.style))
            })
            .collect();
        let (shift, most) = if log.wrap {
            (0, usize::MAX)
        } else {
            (log.shift, 1)
        };
        shown.extend(
            rows(&spans, usize::from(inner.width), shift, most)
                .into_iter()
                .rev()
                .map(|row| (number, row)),
        );
    }
    shown.truncate(height);
    for (index, (number, spans)) in shown.iter().rev().enumerate() {
        canvas.put(line(inner, index), spans);
        if view.text.matches(*number, &log.search) {
            canvas.highlight(
                line(inner, index),
                if log.bottom == Some(*number) {
                    Role::Cursor
                } else {
                    Role::Mark
                },
            );
        }
    }
    if let Some(trouble) = &view.trouble {
        canvas.put_over(
            right_of(
                Rect {
                    y: inner.bottom(),
                    height: 1,
                    ..inner
                },
                1,
            ),
            &canvas.text(format!(" {trouble} "), Role::Warning),
        );
    }
    if focused {
        canvas.drawn.overlay = (0, height);
    }
}
