//! Rows, with the fields and columns that read them.
//!
//! To add a field or a column, add one entry to the `fields` or `columns` of its list. An entry is
//! only called if the chosen format shows it.

use serde_json::Value;

/// A key in JSON and a column in CSV. Scripts rely on these, so they are only ever added, last.
pub struct Field<Row> {
    pub name: &'static str,
    pub value: fn(&Row) -> Value,
}

impl<Row> Field<Row> {
    pub fn new(name: &'static str, value: fn(&Row) -> Value) -> Self {
        Self { name, value }
    }
}

/// A column of the table that people read.
pub struct Column<Row> {
    pub heading: &'static str,
    pub cell: fn(&Row) -> String,
}

impl<Row> Column<Row> {
    pub fn new(heading: &'static str, cell: fn(&Row) -> String) -> Self {
        Self { heading, cell }
    }
}

/// All that it takes to print one list in any format.
pub struct Sheet<Row> {
    /// The list's key in JSON.
    pub key: &'static str,
    pub fields: Vec<Field<Row>>,
    pub columns: Vec<Column<Row>>,
    pub rows: Vec<Row>,
}
