//! The filter language: `train state:pending,held user:ana !gpu:v100`.

mod filterable;
mod parse;

pub use filterable::{Field, Filterable};

use strum::VariantArray;

/// Accepts what passes all of its terms.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter(Vec<Term>);

/// One word of a filter.
#[derive(Debug, Clone, PartialEq)]
struct Term {
    negated: bool,
    /// `None` for a bare word, which is looked for in every field.
    field: Option<Field>,
    /// In lower case. Any one of them is a match.
    values: Vec<String>,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn accepts(&self, host: &str, item: &impl Filterable) -> bool {
        self.0.iter().all(|term| term.accepts(host, item))
    }
}

impl Term {
    fn accepts(&self, host: &str, item: &impl Filterable) -> bool {
        let is_match = self.values.iter().any(|value| match self.field {
            Some(field) => field_matches(host, item, field, value),
            None => any_field_contains(host, item, value),
        });

        is_match != self.negated
    }
}

fn any_field_contains(host: &str, item: &impl Filterable, wanted: &str) -> bool {
    let test = |text: &str| contains(text, wanted);
    test(host) || Field::VARIANTS.iter().any(|&field| item.any(field, &test))
}

/// A state matches by its start, free text by any part, and an identifier as a whole.
fn field_matches(host: &str, item: &impl Filterable, field: Field, wanted: &str) -> bool {
    if item.also_goes_by(field, wanted) {
        return true;
    }

    match field {
        Field::State => item.any(field, &|text| starts_with(text, wanted)),
        Field::Name | Field::Gpu | Field::Reason => {
            let wanted = wanted.trim_end_matches('*');
            item.any(field, &|text| !text.is_empty() && contains(text, wanted))
        }
        Field::Host => identifier_matches(host, wanted),
        Field::Id | Field::User | Field::Account | Field::Queue | Field::Node => {
            item.any(field, &|text| identifier_matches(text, wanted))
        }
    }
}

/// `user:ana` does not match anatol, but `user:ana*` does.
fn identifier_matches(text: &str, wanted: &str) -> bool {
    match wanted.strip_suffix('*') {
        Some(start) => starts_with(text, start),
        None => text.eq_ignore_ascii_case(wanted),
    }
}

/// Ignores the letter case of `text`. `wanted` is in lower case.
fn contains(text: &str, wanted: &str) -> bool {
    let [first, rest @ ..] = wanted.as_bytes() else {
        return true;
    };
    if !wanted.is_ascii() {
        return !text.is_ascii() && text.to_lowercase().contains(wanted);
    }

    // This runs on every field of every job, so it makes no lower-case copy.
    text.as_bytes().windows(wanted.len()).any(|window| {
        window[0].to_ascii_lowercase() == *first && window[1..].eq_ignore_ascii_case(rest)
    })
}

fn starts_with(text: &str, wanted: &str) -> bool {
    text.get(..wanted.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(wanted))
}

#[cfg(test)]
mod tests;
