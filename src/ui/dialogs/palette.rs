//! The palette: every verb, found by typing.

use crate::{
    app::{dialogs::palette::Palette, drawn::Viewport},
    config::{Role, Verb},
    ui::{
        area::{below, line, scroll},
        canvas::Canvas,
        widgets::{
            field,
            popup::{self, Room},
        },
    },
};
use ratatui::layout::Rect;

const ROOM: Room = Room {
    cells: 60,
    lines: 15,
};

pub fn draw(canvas: &mut Canvas, area: Rect, palette: &Palette) {
    let Palette { ref input, cursor } = *palette;
    let verbs = palette.matches(canvas.shared);

    let inner = popup::open(canvas, area, ROOM, "Do what?");
    field::draw(canvas, line(inner, 0), field::PROMPT, input);

    let list = below(inner, 1);
    let height = usize::from(list.height);
    let previous = canvas.drawn.dialog.first;
    let first = scroll(previous, cursor, height, verbs.len());
    canvas.drawn.dialog = Viewport { first, height };

    for (place, &verb) in verbs.iter().enumerate().skip(first).take(height) {
        let row = line(list, place - first);
        draw_verb(canvas, row, verb);
        if place == cursor {
            canvas.highlight(row, Role::Cursor);
        }
    }
}

fn draw_verb(canvas: &mut Canvas, row: Rect, verb: Verb) {
    let name = canvas.span(format!("{:<16}", verb.name()), Role::Title);
    canvas.put(row, &[name, canvas.span(verb.help(), Role::Muted)]);
    canvas.put_right(row, &canvas.text(canvas.first_key(verb), Role::Accent));
}
