//! Writes a report so that nothing in it can act on a terminal or in a spreadsheet.

use super::Report;
use crate::model::text;
use serde_json::{Map, Value, json};
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

#[derive(Debug, Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
}

impl Report {
    /// For `--ascii`. JSON and CSV hold data and no glyphs, so they stay as they are.
    pub fn keep_table_to_ascii(&mut self) {
        for cell in self.rows.iter_mut().flat_map(|row| &mut row.cells) {
            let plain = cell.replace('×', "x").replace('≤', "<=");
            *cell = plain.replace(|c: char| !c.is_ascii(), "?");
        }
    }

    pub fn write(&self, format: Format, out: &mut impl Write) -> io::Result<()> {
        match format {
            Format::Table => self.write_table(out),
            Format::Json => self.write_json(out),
            Format::Csv => self.write_csv(out),
        }?;
        out.flush()
    }

    /// A column with nothing in it is left out, and a very long cell widens only its own row.
    fn write_table(&self, out: &mut impl Write) -> io::Result<()> {
        const WIDEST_PADDING: usize = 48;
        let width = |column: usize| {
            self.rows
                .iter()
                .map(|row| text::clean(&row.cells[column]).width())
                .filter(|&width| width > 0)
                .map(|width| if width > WIDEST_PADDING { 0 } else { width })
                .max()
        };
        let columns: Vec<_> = (0..self.shape.headings.len())
            .filter_map(|column| {
                Some((
                    column,
                    width(column)?.max(self.shape.headings[column].len()),
                ))
            })
            .collect();
        let headings = self
            .shape
            .headings
            .iter()
            .map(|&heading| heading.to_owned())
            .collect();
        for cells in (!self.is_empty())
            .then_some(&headings)
            .into_iter()
            .chain(self.rows.iter().map(|row| &row.cells))
        {
            let pad = |&(column, width): &(usize, usize)| {
                let cell = text::clean(&cells[column]);
                format!("{cell}{:1$}", "", width.saturating_sub(cell.width()) + 2)
            };
            writeln!(
                out,
                "{}",
                columns.iter().map(pad).collect::<String>().trim_end()
            )?;
        }
        Ok(())
    }

    fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        write!(out, "{{\"schema\": 1, \"{}\": [", self.shape.key)?;
        for (number, row) in self.rows.iter().enumerate() {
            let object: Map<_, _> = self
                .shape
                .fields
                .iter()
                .map(|&field| field.to_owned())
                .zip(row.values.iter().cloned())
                .collect();
            write!(
                out,
                "{}\n{}",
                if number > 0 { "," } else { "" },
                escaped(&Value::Object(object))
            )?;
        }
        writeln!(out, "\n], \"errors\": {}}}", escaped(&json!(self.failures)))
    }

    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        // It writes to memory, as its own errors would hide a broken pipe. It quotes a cell with the comment character.
        let mut writer = csv::WriterBuilder::new()
            .comment(Some(b';'))
            .from_writer(Vec::new());
        writer.write_record(self.shape.fields)?;
        for row in &self.rows {
            writer.write_record(row.values.iter().map(cell))?;
        }
        out.write_all(&writer.into_inner().map_err(|error| error.into_error())?)
    }
}

/// JSON must escape only the first 32 controls, but a terminal obeys others too.
fn escaped(value: &Value) -> String {
    let mut json = String::new();
    for c in value.to_string().chars() {
        if text::is_unsafe(c) {
            json += &format!("\\u{:04x}", u32::from(c))
        } else {
            json.push(c)
        }
    }
    json
}

fn cell(value: &Value) -> String {
    let text = match value {
        Value::Null => return String::new(),
        Value::Bool(_) | Value::Number(_) => return value.to_string(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.iter().all(Value::is_string) => items
            .iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join(" "),
        other => escaped(other),
    };

    // In much of the world a spreadsheet parts cells at semicolons, and then heeds no quotes that open midway.
    let disarm = |part: &str| {
        let is_formula = part
            .trim_start_matches(|c: char| c == '"' || c.is_whitespace())
            .starts_with(['=', '+', '-', '@']);
        if is_formula {
            format!("'{part}")
        } else {
            part.to_owned()
        }
    };
    text::clean(&text)
        .split(';')
        .map(disarm)
        .collect::<Vec<_>>()
        .join(";")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Row, Shape};

    fn written(format: Format, names: &[&str]) -> String {
        let rows = names
            .iter()
            .map(|&name| Row {
                values: vec![json!(name), json!(-11)],
                cells: vec![name.to_owned(), "x".to_owned()],
            })
            .collect();
        let mut out = Vec::new();
        Report {
            shape: Shape {
                key: "jobs",
                fields: &["name", "exit_code"],
                headings: &["NAME", "X"],
            },
            rows,
            failures: vec![],
        }
        .write(format, &mut out)
        .unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn no_format_lets_an_escape_through_and_json_keeps_the_text() {
        let name = "a\x1b[31m\u{9b}\u{202e}\x7f\nb";
        for format in [Format::Table, Format::Json, Format::Csv] {
            assert!(!written(format, &[name]).contains(|c| c != '\n' && text::is_unsafe(c)));
        }
        assert_eq!(
            serde_json::from_str::<Value>(&written(Format::Json, &[name])).unwrap()["jobs"][0]["name"],
            name
        );
    }

    #[test]
    fn a_name_is_no_formula_but_a_number_stays_one() {
        assert_eq!(
            written(Format::Csv, &["=1+1", "\t@x"]),
            "name,exit_code\n'=1+1,-11\n' @x,-11\n"
        );
        assert_eq!(
            written(Format::Csv, &["a;=1+1", "a;b"]),
            "name,exit_code\n\"a;'=1+1\",-11\n\"a;b\",-11\n"
        );
    }

    #[test]
    fn wide_characters_keep_columns_in_line() {
        assert_eq!(
            written(Format::Table, &["実験-run", "e\u{301}"]),
            "NAME      X\n実験-run  x\ne\u{301}         x\n"
        );
    }
}
