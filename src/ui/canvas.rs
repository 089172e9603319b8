//! The frame being drawn, and the strokes that everything is drawn with: text and boxes.

use super::{
    area::{left, line, right_of},
    look::Look,
    widgets::labels::tail,
};
use crate::{
    app::{App, drawn::Drawn, shared::Shared},
    config::{Role, Verb},
    model::{HostId, text},
};
use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Modifier, Style},
    text::Span,
    widgets::{Block, BorderType, Clear, Widget},
};
use unicode_truncate::UnicodeTruncateStr;

const NOTE_SEPARATOR: &str = " · ";

/// Text in several styles.
pub type Spans = Vec<Span<'static>>;

/// Keeps the first `count` lines. If that drops any, `sign` ends the last that is kept.
pub fn cut_short(lines: &mut Vec<Spans>, count: usize, sign: Span<'static>) {
    if lines.len() <= count {
        return;
    }

    lines.truncate(count);
    if let Some(last) = lines.last_mut() {
        last.push(sign);
    }
}

/// How many cells `spans` take.
pub fn width(spans: &[Span]) -> usize {
    let of_span = |span: &Span| {
        if span.content.is_ascii() {
            span.content.len()
        } else {
            span.width()
        }
    };
    spans.iter().map(of_span).sum()
}

/// How wide a box must be to show its title and all its notes.
pub fn title_cells(title: &str, notes: &[Span]) -> usize {
    const CORNERS_AND_PADDING: usize = 4;
    let separators = notes.len() * NOTE_SEPARATOR.chars().count();

    title.chars().count() + separators + width(notes) + CORNERS_AND_PADDING
}

pub struct Canvas<'a> {
    pub app: &'a App,
    /// The part of `app` that every view shares.
    pub shared: &'a Shared,
    pub look: &'a Look,
    pub buffer: &'a mut Buffer,
    /// The measures of this frame, as far as it has been drawn.
    pub drawn: Drawn,
}

/// Making text.
impl Canvas<'_> {
    pub fn span(&self, text: impl AsRef<str>, role: Role) -> Span<'static> {
        self.look.span(text, role)
    }

    pub fn text(&self, text: impl AsRef<str>, role: Role) -> Spans {
        vec![self.span(text, role)]
    }

    /// `text`, broken into lines of at most `cells`.
    pub fn wrapped(&self, text: &str, cells: usize, role: Role) -> Vec<Spans> {
        let options = textwrap::Options::new(cells.max(1))
            .word_splitter(textwrap::WordSplitter::NoHyphenation);

        textwrap::wrap(&text::clean(text), options)
            .iter()
            .map(|line| self.text(line, role))
            .collect()
    }

    /// A host's name, in its colour if it has one.
    pub fn host(&self, host: HostId) -> Span<'static> {
        let config = &self.shared.hosts[host].host;
        let style = Style {
            fg: config.color,
            ..Style::new()
        };
        self.span(&config.name, Role::Text)
            .style(self.look.fit(style))
    }

    /// As [`Self::host`], for a column of `cells`. The clusters of one login differ only at the
    /// ends of their names, so those are cut at the start.
    pub fn host_within(&self, host: HostId, cells: usize) -> Span<'static> {
        let name = self.host(host);
        if self.shared.hosts[host].host.cluster.is_none() {
            return name;
        }

        self.span(tail(&name.content, cells), Role::Text)
            .style(name.style)
    }

    /// What to press for `verb`, as a hint names it.
    pub fn key(&self, verb: Verb) -> String {
        self.shared.config.keys.label(verb)
    }

    /// The first key of `verb`, or nothing if it has none.
    pub fn first_key(&self, verb: Verb) -> String {
        let first = self.shared.config.keys.keys(verb).next();
        first.map(|key| key.to_string()).unwrap_or_default()
    }
}

/// Putting text on the screen.
impl Canvas<'_> {
    /// Writes one line. What does not fit ends in an ellipsis, and a wide character is never
    /// halved.
    pub fn put(&mut self, area: Rect, spans: &[Span]) {
        let area = area.intersection(self.buffer.area);
        if area.is_empty() {
            return;
        }

        // The last cell is kept for the ellipsis.
        let overflows = width(spans) > usize::from(area.width);
        let end = area.right() - u16::from(overflows);

        let mut x = area.x;
        for span in spans {
            let room = usize::from(end - x);

            // Finding graphemes is a quarter of a frame's cost, and most text has none to find.
            let is_plain = span.content.bytes().all(|byte| matches!(byte, b' '..=b'~'));
            let fitting = if is_plain {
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
                (x, _) = self
                    .buffer
                    .set_stringn(x, area.y, fitting, room, span.style);
                fitting
            };

            if fitting.len() < span.content.len() {
                self.buffer.set_stringn(x, area.y, "…", 1, span.style);
                break;
            }
        }
    }

    pub fn put_right(&mut self, area: Rect, spans: &[Span]) {
        let indent = usize::from(area.width).saturating_sub(width(spans));
        self.put(right_of(area, indent), spans);
    }

    /// As [`Self::put`], but first clears what it covers, such as a border.
    pub fn put_over(&mut self, area: Rect, spans: &[Span]) {
        self.clear(left(area, width(spans)));
        self.put(area, spans);
    }

    /// Writes as many of `lines` as fit.
    pub fn lines(&mut self, area: Rect, lines: &[Spans]) {
        for (index, spans) in lines.iter().take(usize::from(area.height)).enumerate() {
            self.put(line(area, index), spans);
        }
    }

    /// Gives the whole of `area` the look of `role`, so that a highlighted row is one bar.
    pub fn highlight(&mut self, area: Rect, role: Role) {
        let undimmed = Style::new().remove_modifier(Modifier::DIM);
        self.buffer
            .set_style(area, undimmed.patch(self.look.style(role)));
    }

    /// Covers `area` with a glyph that is one cell wide.
    pub fn fill(&mut self, area: Rect, glyph: &'static str, role: Role) {
        let style = self.look.style(role);

        for position in area.intersection(self.buffer.area).positions() {
            self.buffer[position].set_symbol(glyph).set_style(style);
        }
    }

    pub fn clear(&mut self, area: Rect) {
        Clear.render(area, self.buffer);
        self.buffer.set_style(area, self.look.style(Role::Text));
    }
}

/// Boxes.
impl Canvas<'_> {
    /// Draws a rounded box, with the notes that are not empty after its title. Returns the room
    /// inside, less a cell of padding on either side.
    pub fn frame(
        &mut self,
        area: Rect,
        title: &str,
        notes: &[Span<'static>],
        focused: bool,
    ) -> Rect {
        let border_role = if focused { Role::Focus } else { Role::Border };
        let block = Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(self.look.style(border_role));
        let inner = block.inner(area);
        block.render(area, self.buffer);

        let title_role = if focused { Role::Accent } else { Role::Title };
        let mut heading = self.text(format!(" {title}"), title_role);
        for note in notes.iter().filter(|note| !note.content.is_empty()) {
            heading.push(self.span(NOTE_SEPARATOR, Role::Muted));
            heading.push(note.clone());
        }
        heading.push(self.span(" ", Role::Text));

        let upper_border = Rect {
            y: area.y,
            height: area.height.min(1),
            ..inner
        };
        self.put_over(upper_border, &heading);

        Rect {
            width: inner.width.saturating_sub(2),
            ..right_of(inner, 1)
        }
    }
}
