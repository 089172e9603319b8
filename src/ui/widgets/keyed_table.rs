//! A table whose columns give way as the terminal narrows.

use crate::ui::canvas::{Canvas, Spans, below, line, scroll};
use crate::{
    app::{Pane, Zone},
    config::Role,
};
use ratatui::layout::Rect;

const EXTRA: u8 = 7;

#[derive(Debug, Clone)]
pub struct Column<K> {
    pub key: K,
    pub title: String,
    /// It is dropped rather than made narrower.
    pub least: usize,
    pub most: usize,
    /// Columns of [`EXTRA`] rank or more go before this is made narrower.
    pub wanted: usize,
    /// The highest goes first. 0 never goes.
    pub rank: u8,
    pub right: bool,
}

impl<K> Column<K> {
    pub fn new(key: K, title: impl Into<String>, (least, most): (usize, usize), rank: u8) -> Self {
        let title = title.into();
        let least = least.min(most).max(title.chars().count());
        Self {
            key,
            title,
            least,
            most: most.max(least),
            wanted: least,
            rank,
            right: false,
        }
    }

    pub fn number(key: K, title: impl Into<String>, cells: usize, rank: u8) -> Self {
        Self {
            right: true,
            ..Self::new(key, title, (cells, cells), rank)
        }
    }
}

/// Drops columns until the rest fit, then shares out what is left. The width ends up in `least`.
fn fit<K>(mut columns: Vec<Column<K>>, room: usize) -> (Vec<Column<K>>, usize) {
    let needed = |columns: &[Column<K>], gap: usize| {
        columns
            .iter()
            .map(|column| column.least + gap)
            .sum::<usize>()
            .saturating_sub(gap)
    };
    while let Some((place, last)) = columns
        .iter()
        .enumerate()
        .max_by_key(|(_, column)| column.rank)
    {
        let comfort = if last.rank >= EXTRA {
            columns
                .iter()
                .map(|column| column.wanted - column.least)
                .sum()
        } else {
            0
        };
        if last.rank == 0 || needed(&columns, 1) + comfort <= room {
            break;
        }
        columns.remove(place);
    }
    let spare = room.saturating_sub(needed(&columns, 1));
    let spare = widen(&mut columns, spare, |column| column.wanted);
    let gap = if spare >= columns.len() + 8 { 2 } else { 1 };
    let spare = room.saturating_sub(needed(&columns, gap));
    widen(&mut columns, spare, |column| column.most);
    (columns, gap)
}

/// Shares out `spare` cells evenly, and returns those that no column has a use for.
fn widen<K>(columns: &mut [Column<K>], mut spare: usize, limit: fn(&Column<K>) -> usize) -> usize {
    while spare > 0 && columns.iter().any(|column| column.least < limit(column)) {
        for column in columns
            .iter_mut()
            .filter(|column| column.least < limit(column))
            .take(spare)
        {
            column.least += 1;
            spare -= 1;
        }
    }
    spare
}

impl Canvas<'_> {
    /// Draws the headings and the rows in sight, and returns where each column went.
    pub fn keyed_table<K: Copy>(
        &mut self,
        area: Rect,
        pane: Pane,
        columns: Vec<Column<K>>,
        cell: impl Fn(&Self, usize, K, usize) -> Spans,
    ) -> Vec<(K, Rect)> {
        let (columns, gap) = fit(columns, usize::from(area.width));
        let (body, count, cursor) = (
            below(area, 1),
            self.app.row_count(pane),
            self.app.cursors[pane].row,
        );
        let height = usize::from(body.height);
        let first = scroll(self.drawn.windows[pane].0, cursor, height, count);
        let shown = height.min(count - first);
        self.drawn.windows[pane] = (first, height);
        self.drawn.zones.push((
            Rect {
                height: shown as u16,
                ..body
            },
            Zone::Rows(pane, first),
        ));
        let (mut rest, mut places) = (area, Vec::new());
        for column in &columns {
            let strip = Rect {
                width: column.least.min(usize::from(rest.width)) as u16,
                ..rest
            };
            for index in 0..=shown {
                let spans = if index == 0 {
                    self.text(&column.title, Role::Heading)
                } else {
                    cell(
                        self,
                        first + index - 1,
                        column.key,
                        usize::from(strip.width),
                    )
                };
                if column.right {
                    self.put_right(line(strip, index), &spans)
                } else {
                    self.put(line(strip, index), &spans)
                }
            }
            places.push((column.key, line(strip, 0)));
            rest = crate::ui::canvas::right_of(rest, column.least + gap);
        }
        // The job table has marks in its margin too, and fades its own rows.
        for index in (0..shown).filter(|_| pane != Pane::Jobs) {
            if let Some(host) = self.app.host_of(pane, first + index) {
                self.fade_if_old(line(body, index), host, pane);
            }
        }
        if shown > 0 && !body.is_empty() {
            let row = line(body, cursor.saturating_sub(first));
            let row = Rect {
                x: row.x.saturating_sub(1),
                width: row.width + 2,
                ..row
            };
            if self.app.focus == pane || self.app.view == crate::app::View::Overview {
                self.highlight(row, Role::Cursor)
            } else {
                self.put(Rect { width: 1, ..row }, &self.text("›", Role::Accent))
            }
        }
        if count > height {
            let position = self.text(format!(" {}/{count} ", cursor + 1), Role::Muted);
            self.put_right(
                Rect {
                    y: area.bottom(),
                    height: 1,
                    ..area
                }
                .intersection(self.buffer.area),
                &position,
            );
        }
        places
    }
}
