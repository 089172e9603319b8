//! Small conversions that the fields and columns share.

use crate::model::Time;
use chrono::{DateTime, SecondsFormat};
use serde_json::Value;

/// A field of text. An empty text is unknown, and unknown is null.
pub fn text(text: &str) -> Value {
    if text.is_empty() {
        Value::Null
    } else {
        text.into()
    }
}

/// A field that lists texts.
pub fn texts(items: &[impl AsRef<str>]) -> Value {
    items.iter().map(AsRef::as_ref).collect()
}

/// A field with a time, in UTC and to the second.
pub fn time(time: Option<Time>) -> Value {
    match time.and_then(|time| DateTime::from_timestamp(time, 0)) {
        Some(time) => time.to_rfc3339_opts(SecondsFormat::Secs, true).into(),
        None => Value::Null,
    }
}

/// A cell that is empty if its value is unknown.
pub fn shown<T>(value: Option<T>, format: impl Fn(T) -> String) -> String {
    value.map(format).unwrap_or_default()
}

/// As [`shown`], for a value that needs no unit.
pub fn plain(value: Option<impl ToString>) -> String {
    shown(value, |value| value.to_string())
}
