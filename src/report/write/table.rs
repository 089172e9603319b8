//! The table that people read.

use crate::{
    model::text,
    report::sheet::{Column, Sheet},
};
use std::{
    borrow::Cow,
    io::{self, Write},
    iter,
};
use unicode_width::UnicodeWidthStr;

/// A wider cell pushes aside the rest of its own row, and does not widen its column.
const WIDEST_PADDING: usize = 48;
/// The spaces between two columns.
const GUTTER: usize = 2;

/// Which characters a table may have.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Charset {
    Unicode,
    Ascii,
}

/// A column with nothing in it is left out.
pub fn write<Row>(sheet: &Sheet<Row>, charset: Charset, out: &mut dyn Write) -> io::Result<()> {
    if sheet.rows.is_empty() {
        return Ok(());
    }

    let columns: Vec<_> = sheet
        .columns
        .iter()
        .filter_map(|column| FilledColumn::new(column, &sheet.rows, charset))
        .collect();

    write_line(&columns, |column| column.heading, out)?;
    for row in 0..sheet.rows.len() {
        write_line(&columns, |column| &column.cells[row], out)?;
    }
    Ok(())
}

/// A column with its cells worked out, and safe to print.
struct FilledColumn {
    heading: &'static str,
    cells: Vec<String>,
    width: usize,
}

impl FilledColumn {
    /// Gives `None` if every cell is empty.
    fn new<Row>(column: &Column<Row>, rows: &[Row], charset: Charset) -> Option<Self> {
        let cells: Vec<_> = rows
            .iter()
            .map(|row| printable((column.cell)(row), charset))
            .collect();

        let widest = cells
            .iter()
            .map(|cell| cell.width())
            .filter(|&width| width > 0)
            .map(|width| if width > WIDEST_PADDING { 0 } else { width })
            .max()?;

        Some(Self {
            heading: column.heading,
            cells,
            width: widest.max(column.heading.len()),
        })
    }
}

fn printable(mut cell: String, charset: Charset) -> String {
    if charset == Charset::Ascii {
        cell = cell
            .replace('×', "x")
            .replace('≤', "<=")
            .replace(|c: char| !c.is_ascii(), "?");
    }

    match text::clean(&cell) {
        Cow::Borrowed(_) => cell,
        Cow::Owned(cleaned) => cleaned,
    }
}

fn write_line(
    columns: &[FilledColumn],
    cell_of: impl Fn(&FilledColumn) -> &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut line = String::new();
    for column in columns {
        let cell = cell_of(column);
        let padding = column.width.saturating_sub(cell.width()) + GUTTER;
        line.push_str(cell);
        line.extend(iter::repeat_n(' ', padding));
    }

    writeln!(out, "{}", line.trim_end())
}
