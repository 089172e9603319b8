//! Decides which columns a table has room for, and how wide each is.

use super::column::{Column, Size};

/// A column of this drop rank or more is an extra, which goes before others are squeezed.
const EXTRA_RANK: u8 = 7;
/// What must still be spare after doubling the gaps, for them to be doubled.
const SPARE_FOR_WIDE_GAPS: usize = 8;

pub struct Fitted<'a, Row> {
    pub column: Column<'a, Row>,
    pub cells: usize,
}

pub struct Fit<'a, Row> {
    pub columns: Vec<Fitted<'a, Row>>,
    /// The cells between two columns.
    pub gap: usize,
}

impl<'a, Row: 'a> Fit<'a, Row> {
    /// Drops columns until the rest fit in `room`, then shares out what is left.
    pub fn new(columns: Vec<Column<'a, Row>>, room: usize) -> Self {
        let narrowest = |column: Column<'a, Row>| Fitted {
            cells: column.size.least,
            column,
        };
        let mut fit = Self {
            columns: columns.into_iter().map(narrowest).collect(),
            gap: 1,
        };

        while let Some(place) = fit.next_to_drop(room) {
            fit.columns.remove(place);
        }

        fit.widen(room, |size| size.wanted);
        if fit.spare(room) >= fit.columns.len() + SPARE_FOR_WIDE_GAPS {
            fit.gap = 2;
        }
        fit.widen(room, |size| size.most);
        fit
    }

    fn width(&self) -> usize {
        let with_gaps: usize = self
            .columns
            .iter()
            .map(|fitted| fitted.cells + self.gap)
            .sum();
        with_gaps.saturating_sub(self.gap)
    }

    fn spare(&self, room: usize) -> usize {
        room.saturating_sub(self.width())
    }

    /// The place of the column that must go next, if any must and may.
    fn next_to_drop(&self, room: usize) -> Option<usize> {
        let sizes = || self.columns.iter().map(|fitted| &fitted.column.size);
        let (place, size) = sizes().enumerate().max_by_key(|(_, size)| size.rank)?;

        let mut needed = self.width();
        if size.rank >= EXTRA_RANK {
            needed += sizes().map(|size| size.wanted - size.least).sum::<usize>();
        }
        (size.rank > 0 && needed > room).then_some(place)
    }

    /// Shares out the spare cells evenly, until each column is at its `limit`.
    fn widen(&mut self, room: usize, limit: fn(&Size) -> usize) {
        let can_grow = |fitted: &Fitted<Row>| fitted.cells < limit(&fitted.column.size);
        let mut spare = self.spare(room);

        while spare > 0 && self.columns.iter().any(can_grow) {
            let growing = self.columns.iter_mut().filter(|fitted| can_grow(fitted));
            for fitted in growing.take(spare) {
                fitted.cells += 1;
                spare -= 1;
            }
        }
    }
}
