//! Making text from a host safe to show.

use std::borrow::Cow;

/// Whether a terminal would obey `c`, or reorder the line for it, instead of drawing it.
pub fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line of plain text: white space becomes a space, and any other control a visible mark.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    let shown = |c| match c {
        '\n' | '\r' | '\t' => ' ',
        c if is_unsafe(c) => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    Cow::Owned(text.chars().map(shown).collect())
}

/// As [`clean`], but line breaks stay.
pub fn clean_lines(text: &str) -> String {
    text.lines().map(clean).collect::<Vec<_>>().join("\n")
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
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect()
}

/// A key that sorts `n2` before `n10` and ignores letter case.
pub fn natural_key(text: &str) -> Vec<u8> {
    let mut key = Vec::with_capacity(text.len() + 4);
    push_natural_key(text, &mut key);
    key
}

pub fn push_natural_key(text: &str, key: &mut Vec<u8>) {
    for run in text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
    {
        if run[0].is_ascii_digit() {
            let zeros = run.iter().take_while(|&&digit| digit == b'0').count();
            // A longer number is a larger one, so its length goes first.
            key.extend([b'0', u8::try_from(run.len() - zeros).unwrap_or(u8::MAX)]);
            key.extend(&run[zeros..]);
        } else {
            key.extend(run.iter().map(u8::to_ascii_lowercase));
        }
    }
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
