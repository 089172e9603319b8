//! JSON, with one row on each line.

use crate::{
    model::text,
    report::{failure::Failure, sheet::Sheet},
};
use serde_json::{Value, json};
use std::io::{self, Write};

pub fn write<Row>(sheet: &Sheet<Row>, failures: &[Failure], out: &mut dyn Write) -> io::Result<()> {
    write!(out, "{{\"schema\": 1, \"{}\": [", sheet.key)?;

    for (number, row) in sheet.rows.iter().enumerate() {
        let object: Value = sheet
            .fields
            .iter()
            .map(|field| (field.name, (field.value)(row)))
            .collect();
        let separator = if number > 0 { "," } else { "" };
        write!(out, "{separator}\n{}", escaped(&object))?;
    }

    writeln!(out, "\n], \"errors\": {}}}", escaped(&json!(failures)))
}

/// JSON must escape only the first 32 controls, but a terminal obeys others too.
pub fn escaped(value: &Value) -> String {
    let mut json = String::new();
    for c in value.to_string().chars() {
        if text::is_unsafe(c) {
            json += &format!("\\u{:04x}", u32::from(c));
        } else {
            json.push(c);
        }
    }
    json
}
