//! The values of a row, for JSON and for the table.

use crate::model::Time;
use serde_json::{Value, json};

/// Unknown is null, and an empty text is unknown.
pub fn text(text: &str) -> Value {
    json!(Some(text).filter(|text| !text.is_empty()))
}

pub fn texts<'a>(items: impl IntoIterator<Item = &'a str>) -> Value {
    items.into_iter().collect()
}

pub fn time(time: Option<Time>) -> Value {
    json!(
        time.and_then(|time| chrono::DateTime::from_timestamp(time, 0))
            .map(|time| time.to_rfc3339_opts(chrono::SecondsFormat::Secs, true))
    )
}

pub fn shown<T>(value: Option<T>, format: impl Fn(T) -> String) -> String {
    value.map(format).unwrap_or_default()
}

pub fn plain(value: Option<impl ToString>) -> String {
    shown(value, |value| value.to_string())
}
