//! CSV, in which no text can be taken for a formula.

use super::json;
use crate::{model::text, report::sheet::Sheet};
use serde_json::Value;
use std::io::{self, Write};

pub fn write<Row>(sheet: &Sheet<Row>, out: &mut dyn Write) -> io::Result<()> {
    // The writer fills a buffer, as its own errors would hide a broken pipe. Naming the semicolon
    // as the comment character makes it quote each cell that has one.
    let mut writer = csv::WriterBuilder::new()
        .comment(Some(b';'))
        .from_writer(Vec::new());

    writer.write_record(sheet.fields.iter().map(|field| field.name))?;
    for row in &sheet.rows {
        let values = sheet.fields.iter().map(|field| (field.value)(row));
        writer.write_record(values.map(cell))?;
    }

    let buffer = writer.into_inner().map_err(|error| error.into_error())?;
    out.write_all(&buffer)
}

fn cell(value: Value) -> String {
    let text = match value {
        Value::Null => return String::new(),
        Value::Bool(_) | Value::Number(_) => return value.to_string(),
        Value::String(text) => text,
        Value::Array(items) if items.iter().all(Value::is_string) => {
            let words: Vec<_> = items.iter().filter_map(Value::as_str).collect();
            words.join(" ")
        }
        other => json::escaped(&other),
    };

    // In much of the world a spreadsheet splits cells at semicolons, and ignores quotes that open
    // in the middle of a cell. So whatever follows a semicolon could be a formula too.
    let parts: Vec<_> = text::clean(&text).split(';').map(disarmed).collect();
    parts.join(";")
}

/// A leading apostrophe makes a spreadsheet take a formula as text.
fn disarmed(part: &str) -> String {
    let is_formula = part
        .trim_start_matches(|c: char| c == '"' || c.is_whitespace())
        .starts_with(['=', '+', '-', '@']);

    if is_formula {
        format!("'{part}")
    } else {
        part.to_owned()
    }
}
