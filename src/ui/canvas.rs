//! The strokes that every pane is drawn with.

use super::Look;
use crate::{
    app::{App, Drawn, Pane, Zone},
    config::{Role, Verb},
    model::HostId,
};
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Style,
    text::Span,
    widgets::{Block, BorderType, Clear, Widget},
};
use unicode_truncate::UnicodeTruncateStr;

/// Text in several styles.
pub type Spans = Vec<Span<'static>>;

pub fn width(spans: &[Span]) -> usize {
    spans
        .iter()
        .map(|span| {
            if span.content.is_ascii() {
                span.content.len()
            } else {
                span.width()
            }
        })
        .sum()
}

/// The `index`th line of `area`, which is empty past its end.
pub fn line(area: Rect, index: usize) -> Rect {
    Rect {
        y: area
            .y
            .saturating_add(index.min(usize::from(area.height)) as u16),
        height: 1,
        ..area
    }
    .intersection(area)
}

/// What is left of `area` below its first `lines`.
pub fn below(area: Rect, lines: usize) -> Rect {
    let lines = lines.min(usize::from(area.height)) as u16;
    Rect {
        y: area.y + lines,
        height: area.height - lines,
        ..area
    }
}

pub fn right_of(area: Rect, cells: usize) -> Rect {
    let cells = cells.min(usize::from(area.width)) as u16;
    Rect {
        x: area.x + cells,
        width: area.width - cells,
        ..area
    }
}

/// The first of `count` lines to show in `height`, moved from `was` no further than `cursor` needs.
pub fn scroll(was: usize, cursor: usize, height: usize, count: usize) -> usize {
    was.min(cursor)
        .max((cursor + 1).saturating_sub(height.max(1)))
        .min(count.saturating_sub(height))
}

pub struct Canvas<'a> {
    pub app: &'a App,
    pub look: &'a Look,
    pub buffer: &'a mut Buffer,
    pub drawn: Drawn,
}

impl Canvas<'_> {
    pub fn span(&self, text: impl AsRef<str>, role: Role) -> Span<'static> {
        self.look.span(text, role)
    }

    pub fn text(&self, text: impl AsRef<str>, role: Role) -> Spans {
        vec![self.span(text, role)]
    }

    /// A host's name, in its colour if it has one.
    pub fn host(&self, host: HostId) -> Span<'static> {
        let config = &self.app.hosts[host].host;
        self.span(&config.name, Role::Text)
            .style(self.look.fit(Style {
                fg: config.color,
                ..Style::new()
            }))
    }

    pub fn key(&self, verb: Verb) -> String {
        self.app.config.keys.label(verb)
    }

    /// Writes one line. What does not fit ends in an ellipsis, and a wide character is never halved.
    pub fn put(&mut self, area: Rect, spans: &[Span]) {
        let area = area.intersection(self.buffer.area);
        if area.is_empty() {
            return;
        }
        let overflows = width(spans) > usize::from(area.width);
        let (mut x, end) = (area.x, area.right() - u16::from(overflows));
        for span in spans {
            let room = usize::from(end - x);
            // Finding graphemes is a quarter of a frame's cost, and most text has none to find.
            let fitting = if span.content.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
                let fitting = &span.content[..room.min(span.content.len())];
                for place in 0..fitting.len() {
                    self.buffer[(x, area.y)]
                        .set_symbol(&fitting[place..=place])
                        .set_style(span.style);
                    x += 1;
                }
                fitting
            } else {
                let (fitting, _) = span.content.unicode_truncate(room);
                x = self
                    .buffer
                    .set_stringn(x, area.y, fitting, room, span.style)
                    .0;
                fitting
            };
            if fitting.len() < span.content.len() {
                self.buffer.set_stringn(x, area.y, "…", 1, span.style);
                break;
            }
        }
    }

    pub fn put_right(&mut self, area: Rect, spans: &[Span]) {
        self.put(
            right_of(area, usize::from(area.width).saturating_sub(width(spans))),
            spans,
        );
    }

    /// The whole of `area` takes the look of `role`, so that a highlighted row is one bar.
    pub fn highlight(&mut self, area: Rect, role: Role) {
        let plain = Style::new().remove_modifier(ratatui::style::Modifier::DIM);
        self.buffer
            .set_style(area, plain.patch(self.look.style(role)));
    }

    /// A rounded box. Returns the room inside.
    pub fn frame(
        &mut self,
        area: Rect,
        title: &str,
        notes: &[Span<'static>],
        focused: bool,
    ) -> Rect {
        let block = Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(
                self.look
                    .style(if focused { Role::Focus } else { Role::Border }),
            );
        let inner = block.inner(area);
        block.render(area, self.buffer);
        let mut heading = self.text(
            format!(" {title}"),
            if focused { Role::Accent } else { Role::Title },
        );
        heading.extend(
            notes
                .iter()
                .filter(|note| !note.content.is_empty())
                .flat_map(|note| [self.span(" · ", Role::Muted), note.clone()]),
        );
        heading.push(self.span(" ", Role::Text));
        self.put_over(
            Rect {
                y: area.y,
                height: area.height.min(1),
                ..inner
            },
            &heading,
        );
        Rect {
            width: inner.width.saturating_sub(2),
            ..right_of(inner, 1)
        }
    }

    /// As [`Self::put`], in place of a border.
    pub fn put_over(&mut self, area: Rect, spans: &[Span]) {
        self.clear(Rect {
            width: width(spans).min(usize::from(area.width)) as u16,
            ..area
        });
        self.put(area, spans);
    }

    /// The box of a pane, whose title also gives its filter.
    pub fn pane(&mut self, area: Rect, pane: Pane, title: &str, mut notes: Spans) -> Rect {
        let (filter, _) = &self.app.filter_texts[pane.filtered_as()];
        notes.extend((!filter.is_empty()).then(|| self.span(format!("/{filter}"), Role::Mark)));
        self.drawn.zones.push((area, Zone::Pane(pane)));
        self.frame(
            area,
            title,
            &notes,
            self.app.focus == pane && self.app.overlays.is_empty(),
        )
    }

    pub fn clear(&mut self, area: Rect) {
        Clear.render(area, self.buffer);
        self.buffer.set_style(area, self.look.style(Role::Text));
    }

    /// A box in the middle of `area`, with room for so many cells and lines if there is as much.
    pub fn popup(&mut self, area: Rect, (cells, lines): (usize, usize), title: &str) -> Rect {
        // One spare line would show only a stray border.
        let fit = |wanted: usize, room: u16| {
            if wanted + 1 >= usize::from(room) {
                room
            } else {
                wanted as u16
            }
        };
        let (width, height) = (fit(cells + 4, area.width), fit(lines + 2, area.height));
        let area = Rect {
            x: area.x + (area.width - width) / 2,
            y: area.y + (area.height - height) / 2,
            width,
            height,
        };
        // A wide character must not straddle the left edge.
        for y in (area.top()..area.bottom()).filter(|_| area.x > 0) {
            let cell = &mut self.buffer[(area.x - 1, y)];
            if Span::raw(cell.symbol()).width() > 1 {
                cell.set_char(' ');
            }
        }
        self.clear(area);
        self.frame(area, title, &[], true)
    }

    pub fn wrapped(&self, text: &str, cells: usize, role: Role) -> Vec<Spans> {
        let options = textwrap::Options::new(cells.max(1))
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        textwrap::wrap(&crate::model::text::clean(text), options)
            .iter()
            .map(|line| self.text(line, role))
            .collect()
    }

    /// Paragraphs, in the middle of `area`.
    pub fn message(&mut self, area: Rect, paragraphs: &[(String, Role)]) {
        let lines: Vec<_> = paragraphs
            .iter()
            .flat_map(|(text, role)| self.wrapped(text, usize::from(area.width).min(90), *role))
            .collect();
        let top = usize::from(area.height).saturating_sub(lines.len()) / 2;
        for (index, spans) in lines.iter().enumerate() {
            self.put(
                right_of(
                    line(area, top + index),
                    usize::from(area.width).saturating_sub(width(spans)) / 2,
                ),
                spans,
            );
        }
    }

    pub fn lines(&mut self, area: Rect, lines: &[Spans]) {
        lines
            .iter()
            .take(usize::from(area.height))
            .enumerate()
            .for_each(|(index, spans)| self.put(line(area, index), spans));
    }

    /// Anything above nothing shows, and only what is full looks full.
    pub fn bar(&self, share: f64, cells: usize, role: Role) -> Spans {
        let filled = if share >= 1.0 {
            cells
        } else {
            ((share * cells as f64).round() as usize)
                .max(usize::from(share > 0.0))
                .min(cells.saturating_sub(1))
        };
        vec![
            self.span("━".repeat(filled), role),
            self.span("─".repeat(cells - filled), Role::Track),
        ]
    }
}
