//! Writes a list so that nothing in it can act on a terminal or in a spreadsheet.

mod csv;
mod json;
mod table;

pub use table::Charset;

use super::{failure::Failure, sheet::Sheet};
use std::io::{self, Write};

#[derive(Debug, Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
}

/// A [`Sheet`] with any kind of row.
pub trait AnySheet {
    fn is_empty(&self) -> bool;

    fn write(
        &self,
        format: Format,
        charset: Charset,
        failures: &[Failure],
        out: &mut dyn Write,
    ) -> io::Result<()>;
}

impl<Row> AnySheet for Sheet<Row> {
    fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn write(
        &self,
        format: Format,
        charset: Charset,
        failures: &[Failure],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        match format {
            Format::Table => table::write(self, charset, out),
            Format::Json => json::write(self, failures, out),
            Format::Csv => csv::write(self, out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        model::text,
        report::sheet::{Column, Field},
    };
    use serde_json::{Value, json};

    fn sheet<'a>(names: &[&'a str]) -> Sheet<&'a str> {
        Sheet {
            key: "jobs",
            fields: vec![
                Field::new("name", |name| json!(name)),
                Field::new("exit_code", |_| json!(-11)),
            ],
            columns: vec![
                Column::new("NAME", |&name| String::from(name)),
                Column::new("X", |_| "x".to_owned()),
            ],
            rows: names.to_vec(),
        }
    }

    fn output(sheet: &Sheet<&str>, format: Format, charset: Charset) -> String {
        let mut out = Vec::new();
        sheet.write(format, charset, &[], &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    fn written(format: Format, names: &[&str]) -> String {
        output(&sheet(names), format, Charset::Unicode)
    }

    #[test]
    fn no_format_lets_an_escape_through_and_json_keeps_the_text() {
        let name = "a\x1b[31m\u{9b}\u{202e}\x7f\nb";
        for format in [Format::Table, Format::Json, Format::Csv] {
            assert!(!written(format, &[name]).contains(|c| c != '\n' && text::is_unsafe(c)));
        }

        let parsed: Value = serde_json::from_str(&written(Format::Json, &[name])).unwrap();
        assert_eq!(parsed["jobs"][0]["name"], name);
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

    #[test]
    fn a_table_has_no_empty_column_and_no_headings_without_rows() {
        assert_eq!(written(Format::Table, &[""]), "X\nx\n");
        assert_eq!(written(Format::Table, &[]), "");
    }

    #[test]
    fn only_the_table_keeps_to_ascii() {
        let sheet = sheet(&["2×é≤"]);

        let table = output(&sheet, Format::Table, Charset::Ascii);
        assert_eq!(table, "NAME   X\n2x?<=  x\n");
        for format in [Format::Json, Format::Csv] {
            assert!(output(&sheet, format, Charset::Ascii).contains("2×é≤"));
        }
    }
}
