//! Text for the screen: making a host's text safe to show, wording counts, and sorting names.

use std::borrow::Cow;

/// Whether a terminal would obey `c`, or reorder the line for it, instead of drawing it.
pub fn is_unsafe(c: char) -> bool {
    c.is_control() || changes_layout(c)
}

/// Unicode's direction marks, line and paragraph separators, embeddings, overrides and isolates.
fn changes_layout(c: char) -> bool {
    matches!(
        c,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    )
}

/// One line of plain text: white space becomes a space, and any other control a visible mark.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }

    Cow::Owned(text.chars().map(clean_char).collect())
}

fn clean_char(c: char) -> char {
    match c {
        '\n' | '\r' | '\t' => ' ',
        c if is_unsafe(c) => char::REPLACEMENT_CHARACTER,
        c => c,
    }
}

/// As [`clean`], but line breaks stay.
pub fn clean_lines(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(clean).collect();
    lines.join("\n")
}

/// `3 jobs`, `1 job`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

pub fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    let Some(first) = letters.next() else {
        return String::new();
    };

    first.to_uppercase().chain(letters).collect()
}

/// A key that sorts `n2` before `n10` and ignores letter case.
pub fn natural_key(text: &str) -> Vec<u8> {
    // Each number adds two bytes, and few names hold more than two numbers.
    let mut key = Vec::with_capacity(text.len() + 4);
    push_natural_key(text, &mut key);
    key
}

/// Appends the [`natural_key`] of `text` to `key`.
pub fn push_natural_key(text: &str, key: &mut Vec<u8>) {
    let runs = text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());

    for run in runs {
        if run[0].is_ascii_digit() {
            push_number_key(run, key);
        } else {
            key.extend(run.iter().map(u8::to_ascii_lowercase));
        }
    }
}

fn push_number_key(digits: &[u8], key: &mut Vec<u8>) {
    let zeros = digits.iter().take_while(|&&digit| digit == b'0').count();
    let significant = &digits[zeros..];
    let length = u8::try_from(significant.len()).unwrap_or(u8::MAX);

    // The `0` puts every number where a digit sorts among other characters. A longer number is a
    // larger one, so its length goes before its digits.
    key.extend([b'0', length]);
    key.extend(significant);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_c1_and_direction_overrides_become_marks() {
        assert_eq!(
            clean("a\x1b[31m\u{9b}b\u{202e}c\nd"),
            "a\u{fffd}[31m\u{fffd}b\u{fffd}c d"
        );
        assert_eq!(clean("données-实验"), "données-实验");
    }

    #[test]
    fn numbers_in_names_sort_as_numbers() {
        let mut names = ["n10", "N2", "n", "n002b", "m99"];
        names.sort_by_key(|name| natural_key(name));
        assert_eq!(names, ["m99", "n", "N2", "n002b", "n10"]);
    }
}
