//! A table whose columns give way as the terminal narrows.

use super::canvas::{Canvas, Spans, below, line, scroll};
use crate::{
    app::{Pane, Zone},
    config::Role,
};
use ratatui::layout::Rect;

#[derive(Debug, Clone)]
pub struct Column<K> {
    pub key: K,
    pub title: String,
    /// It is dropped rather than made narrower.
    pub least: usize,
    pub most: usize,
    /// The highest goes first. 0 never goes.
    pub rank: u8,
    pub right: bool,
}

impl<K> Column<K> {
    pub fn new(key: K, title: impl Into<String>, (least, most): (usize, usize), rank: u8) -> Self {
        let title = title.into();
        let least = least.min(most).max(title.chars().count());
        Self { key, title, least, most: most.max(least), rank, right: false }
    }

    pub fn number(key: K, title: impl Into<String>, cells: usize, rank: u8) -> Self {
        Self { right: true, ..Self::new(key, title, (cells, cells), rank) }
    }
}

/// Drops columns until the rest fit, then shares out what is left. The width ends up in `least`.
fn fit<K>(mut columns: Vec<Column<K>>, room: usize) -> (Vec<Column<K>>, usize) {
    let needed = |columns: &[Column<K>], gap: usize| {
        columns.iter().map(|column| column.least + gap).sum::<usize>().saturating_sub(gap)
    };
    while needed(&columns, 1) > room {
        let Some((place, _)) =
            columns.iter().enumerate().filter(|(_, column)| column.rank > 0).max_by_key(|(_, column)| column.rank)
        else {
            break;
        };
        columns.remove(place);
    }
    let gap = if needed(&columns, 2) + 12 <= room { 2 } else { 1 };
    let mut spare = room.saturating_sub(needed(&columns, gap));
    while spare > 0 && columns.iter().any(|column| column.least < column.most) {
        for column in columns.iter_mut().filter(|column| column.least < column.most).take(spare) {
            column.least += 1;
            spare -= 1;
        }
    }
    (columns, gap)
}

impl Canvas<'_> {
    /// Draws the headings and the rows in sight, and returns where each column went.
    pub fn table<K: Copy>(
        &mut self,
        area: Rect,
        pane: Pane,
        columns: Vec<Column<K>>,
        cell: impl Fn(&Self, usize, K, usize) -> Spans,
    ) -> Vec<(K, Rect)> {
        let (columns, gap) = fit(columns, usize::from(area.width));
        let (body, count, cursor) = (below(area, 1), self.app.row_count(pane), self.app.cursors[pane].row);
        let height = usize::from(body.height);
        let first = scroll(self.drawn.windows[pane].0, cursor, height, count);
        let shown = height.min(count - first);
        self.drawn.windows[pane] = (first, height);
        self.drawn.zones.push((Rect { height: shown as u16, ..body }, Zone::Rows(pane, first)));
        let (mut rest, mut places) = (area, Vec::new());
        for column in &columns {
            let strip = Rect { width: column.least.min(usize::from(rest.width)) as u16, ..rest };
            for index in 0..=shown {
                let spans = if index == 0 {
                    self.text(&column.title, Role::Heading)
                } else {
                    cell(self, first + index - 1, column.key, usize::from(strip.width))
                };
                if column.right {
                    self.put_right(line(strip, index), &spans)
                } else {
                    self.put(line(strip, index), &spans)
                }
            }
            places.push((column.key, line(strip, 0)));
            rest = super::canvas::right_of(rest, column.least + gap);
        }
        if shown > 0 && !body.is_empty() {
            let row = line(body, cursor.saturating_sub(first));
            let row = Rect { x: row.x.saturating_sub(1), width: row.width + 2, ..row };
            if self.app.focus == pane || self.app.view == crate::app::View::Overview {
                self.highlight(row, Role::Cursor)
            } else {
                self.put(Rect { width: 1, ..row }, &self.text("›", Role::Accent))
            }
        }
        if count > height {
            let position = self.text(format!(" {}/{count} ", cursor + 1), Role::Muted);
            self.put_right(Rect { y: area.bottom(), height: 1, ..area }.intersection(self.buffer.area), &position);
        }
        places
    }
}
