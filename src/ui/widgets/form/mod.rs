//! The form in which a job's request is edited and confirmed.

mod editing;
pub mod prose;
mod review;
mod rows;

pub use review::question;

use super::popup;
use crate::{
    app::form::{Form, Stage},
    config::Role,
    model::text,
    ui::{
        area::lower_border,
        canvas::{Canvas, Spans},
    },
};
use ratatui::{layout::Rect, style::Style};

const MOST_CELLS: usize = 110;
/// What a box usually needs under its fields. It goes by this to find its place.
const USUAL_LINES_UNDER: usize = 12;
const BORDER_LINES: usize = 2;
/// The characters that would pass for spaces, each with its sign and its name.
const BLANKS: [(char, char, &str); 3] = [
    ('\n', '↵', "a line break"),
    ('\t', '⇥', "a tab"),
    ('\r', '⇤', "a carriage return"),
];

pub fn draw<O>(canvas: &mut Canvas, area: Rect, form: &Form<O>) {
    let frame = Frame {
        area,
        cells: popup::cells_within(area, MOST_CELLS),
    };

    fade(canvas, area);

    match form.stage {
        Stage::Editing => editing::draw(canvas, &frame, form),
        Stage::Reading | Stage::Asking | Stage::Sending(_) | Stage::Finished => {
            review::draw(canvas, &frame, form)
        }
    }
}

/// A form leaves only scraps of the view in sight, which would compete with its fields.
fn fade(canvas: &mut Canvas, area: Rect) {
    let faded = Style::reset()
        .patch(canvas.look.style(Role::Text))
        .patch(canvas.look.style(Role::Border));

    canvas.buffer.set_style(area, faded);
}

/// The box of a form.
struct Frame {
    /// What it lies over.
    area: Rect,
    /// The width inside.
    cells: usize,
}

impl Frame {
    fn most_lines(&self) -> usize {
        usize::from(self.area.height).saturating_sub(BORDER_LINES)
    }

    /// Draws it around `lines`, and returns the room inside. It grows downwards while it can, so
    /// that the fields stay in their places as notes arrive.
    fn open<O>(&self, canvas: &mut Canvas, form: &Form<O>, lines: usize) -> Rect {
        let content = &form.content;

        // One spare line would show only a stray border.
        let is_nearly_full = lines + 1 >= self.most_lines();
        let lines = if is_nearly_full {
            self.most_lines()
        } else {
            lines
        };

        let usual_lines = content.rows.len() + USUAL_LINES_UNDER;
        let usual_top = self.most_lines().saturating_sub(usual_lines) / 2;
        let top = usual_top.min(self.most_lines() - lines);

        let strip = Rect {
            y: self.area.y + top as u16,
            height: (lines + BORDER_LINES) as u16,
            ..self.area
        };
        let room = popup::Room {
            cells: self.cells,
            lines,
        };
        let subtitles = content.subtitles.iter();
        let subtitles: Spans = subtitles
            .map(|note| canvas.span(&note.text, note.role))
            .collect();

        popup::open_with_notes(canvas, strip, room, &content.title, &subtitles)
    }

    /// Names `keys` on the lower border. Where messages would cover that, they go in the footer
    /// right under it, which a form leaves empty.
    fn put_keys(&self, canvas: &mut Canvas, inner: Rect, keys: &[(&str, &str)]) {
        let mut place = lower_border(inner);
        if place.bottom() == self.area.bottom() {
            place.y += 1;
        }

        let mut spans = Spans::new();
        for (key, meaning) in keys {
            spans.push(canvas.span(format!(" {key}"), Role::Accent));
            spans.push(canvas.span(format!(" {meaning} "), Role::Muted));
        }
        canvas.put_over(place, &spans);
    }
}

/// `text` on one line, with a character for each of its own.
fn visible(text: &str) -> String {
    let sign_of = |letter| {
        let blank = BLANKS.iter().find(|(blank, ..)| *blank == letter);
        blank.map_or(letter, |&(_, sign, _)| sign)
    };
    let signed: String = text.chars().map(sign_of).collect();

    text::clean(&signed).into_owned()
}
