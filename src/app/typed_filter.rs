//! A filter as the user has typed it, which may not parse.

use crate::{
    config::Config,
    model::{Filter, filter::Filterable},
};

#[derive(Debug, Clone, PartialEq)]
pub struct TypedFilter {
    text: String,
    parsed: Result<Filter, String>,
}

impl Default for TypedFilter {
    fn default() -> Self {
        Self {
            text: String::new(),
            parsed: Ok(Filter::default()),
        }
    }
}

impl TypedFilter {
    pub fn new(text: String, config: &Config) -> Self {
        let parsed = Filter::parse(&text, &config.filters);

        Self { text, parsed }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Why the text is no filter.
    pub fn error(&self) -> Option<&str> {
        self.parsed.as_ref().err().map(String::as_str)
    }

    /// Text that does not parse accepts nothing, so a typo never selects every job.
    pub fn accepts(&self, host: &str, item: &impl Filterable) -> bool {
        match &self.parsed {
            Ok(filter) => filter.accepts(host, item),
            Err(_) => false,
        }
    }

    /// Whether the two accept the same rows, however they are spelt.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        self.parsed.as_ref().ok() == other.parsed.as_ref().ok()
    }
}
