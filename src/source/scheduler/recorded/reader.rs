//! Reads a recorded line from left to right, as its program did.

use super::{Hints, KnownOption, Recorded, RecordedOption, Takes};
use crate::model::Words;

/// `line` is what followed the program's name.
pub fn split(line: &str, table: &[KnownOption], hints: &Hints) -> Recorded {
    let mut reader = Reader {
        rest: (!line.is_empty()).then_some(line),
        table,
        hints,
        recorded: Recorded::default(),
    };

    reader.read_options();
    reader.read_script_and_arguments();
    reader.recorded
}

struct Reader<'a> {
    /// It starts at a word. It is empty if one empty word is left, and `None` if none is.
    rest: Option<&'a str>,
    table: &'a [KnownOption],
    hints: &'a Hints<'a>,
    recorded: Recorded,
}

/// An option as the start of a word spells it.
struct Spelling<'a> {
    known: Option<KnownOption>,
    typed: &'a str,
    /// Where its value begins, if that is in the same word.
    value_start: Option<usize>,
}

impl<'a> Reader<'a> {
    fn read_options(&mut self) {
        while let Some(rest) = self.rest {
            let word = first_word(rest);
            if word == "--" {
                self.take(word.len());
                return;
            }
            if !is_option(word) {
                return;
            }

            let option = self.read_option(rest, &self.spelling_of(word));
            self.recorded.options.push(option);
        }
    }

    fn read_option(&mut self, rest: &'a str, spelling: &Spelling) -> RecordedOption {
        let name = spelling.name();
        let mut option = RecordedOption {
            name: name.to_owned(),
            value: None,
            words: Vec::new(),
            doubt: None,
        };

        if let Some(start) = spelling.value_start {
            let (length, doubt) = self.value_length(&rest[start..], spelling);
            option.words.push(self.take(start + length).to_owned());
            option.value = Some(rest[start..start + length].to_owned());
            option.doubt = doubt;
            return option;
        }

        let word = self.take(first_word(rest).len());
        option.words.push(word.to_owned());

        if let Some(text) = self.rest
            && self.is_value_of(spelling, text)
        {
            let (length, doubt) = self.value_length(text, spelling);
            let value = self.take(length).to_owned();
            option.words.push(value.clone());
            option.value = Some(value);
            option.doubt = doubt;
        }
        option
    }

    fn spelling_of(&self, word: &'a str) -> Spelling<'a> {
        let whole = Spelling {
            known: self.named(word),
            typed: word,
            value_start: None,
        };

        if word.starts_with("--") {
            let name = word.split_once('=').map_or(word, |(name, _)| name);
            return Spelling {
                known: self.named(name).or_else(|| self.abbreviated(name)),
                typed: name,
                value_start: (name != word).then_some(name.len() + 1),
            };
        }
        if whole.known.is_some() {
            return whole;
        }

        // Letters may share one dash, up to the first that takes a value: `-HN2`.
        for (place, letter) in word.char_indices().skip(1) {
            let Some(known) = self.named(&format!("-{letter}")) else {
                break;
            };

            let end = place + letter.len_utf8();
            if known.takes != Takes::Nothing || end == word.len() {
                return Spelling {
                    known: Some(known),
                    typed: &word[..end],
                    value_start: (end < word.len()).then_some(end),
                };
            }
        }
        whole
    }

    fn named(&self, name: &str) -> Option<KnownOption> {
        let mut table = self.table.iter().copied();
        table.find(|option| option.names.contains(&name))
    }

    /// A long option may be cut short for as long as it is the only one that starts so.
    fn abbreviated(&self, start: &str) -> Option<KnownOption> {
        let fits = |option: &&KnownOption| option.names.iter().any(|name| name.starts_with(start));
        let mut fitting = self.table.iter().filter(fits);

        let first = fitting.next()?;
        fitting.next().is_none().then_some(*first)
    }

    /// Whether `text`, which follows the option's own word, begins with its value.
    fn is_value_of(&self, spelling: &Spelling, text: &str) -> bool {
        match spelling.known {
            Some(known) => !matches!(known.takes, Takes::Nothing | Takes::Attached),
            None => !is_option(first_word(text)) && self.length_before_script(text) > Some(0),
        }
    }

    /// How much of `text` is the option's value, and why that may be wrong.
    fn value_length(&mut self, text: &str, spelling: &Spelling) -> (usize, Option<String>) {
        let hinted = self.hints.values.iter();
        let mut hinted = hinted.filter(|(name, _)| *name == spelling.name());
        if let Some((_, value)) = hinted.find(|(_, value)| starts_with_words(text, value)) {
            return (value.len(), None);
        }

        let one_word = first_word(text).len();
        let length = match spelling.known.map_or(Takes::Text, |known| known.takes) {
            Takes::Text => self.text_length(text, spelling),
            Takes::Rest => self.length_before_known_option(text),
            Takes::Nothing | Takes::Attached | Takes::Word => one_word,
        };

        let doubt = format!(
            "it is not recorded where the value of {} ends",
            spelling.typed
        );
        (length, (length > one_word).then_some(doubt))
    }

    /// A text runs on to the next option, or to the script.
    fn text_length(&mut self, text: &str, spelling: &Spelling) -> usize {
        let one_word = first_word(text).len();
        let next = text.get(one_word + 1..);
        let Some(next) = next.filter(|next| !is_option(first_word(next))) else {
            return one_word;
        };

        let Some(before_script) = self.length_before_script(next) else {
            // No file bears it out that the next word is the script. A lone last word must be.
            if next.contains(' ') {
                let typed = spelling.typed;
                let doubt = format!("it is not recorded where the script begins after {typed}");
                self.recorded.doubt = Some(doubt);
            }
            return one_word;
        };

        let before_option = word_starts(next).find(|&start| is_option(first_word(&next[start..])));
        one_word + before_option.map_or(before_script, |start| start.min(before_script))
    }

    fn length_before_script(&self, text: &str) -> Option<usize> {
        word_starts(text).find(|&start| self.script_at(&text[start..]).is_some())
    }

    fn length_before_known_option(&self, text: &str) -> usize {
        let is_known = |start: &usize| {
            let word = first_word(&text[*start..]);
            let name = word.split_once('=').map_or(word, |(name, _)| name);
            self.named(name).is_some()
        };

        let next_option = word_starts(text).skip(1).find(is_known);
        next_option.map_or(text.len(), |start| start - 1)
    }

    /// The length of the longest known script with which `text` begins.
    fn script_at(&self, text: &str) -> Option<usize> {
        let scripts = self.hints.scripts.iter();
        let fitting = scripts.filter(|script| starts_with_words(text, script));

        fitting.map(String::len).max()
    }

    fn read_script_and_arguments(&mut self) {
        let Some(rest) = self.rest else {
            return;
        };

        let length = self.script_at(rest).unwrap_or(first_word(rest).len());
        self.recorded.script = Some(self.take(length).to_owned());

        let words = self.rest.into_iter().flat_map(|rest| rest.split(' '));
        let words: Vec<_> = words.map(str::to_owned).collect();
        let doubt = "they are recorded without their quoting, so some may belong together";

        self.recorded.arguments = Words {
            doubt: (words.len() > 1).then(|| doubt.to_owned()),
            words,
        };
    }

    /// Takes `length` bytes, which end at the end of a word, and the space after them.
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, after) = self.rest.unwrap_or_default().split_at(length);

        self.rest = after.strip_prefix(' ');
        taken
    }
}

impl Spelling<'_> {
    fn name(&self) -> &str {
        let first_name = self.known.and_then(|known| known.names.first().copied());
        first_name.unwrap_or(self.typed)
    }
}

fn first_word(text: &str) -> &str {
    text.split_once(' ').map_or(text, |(word, _)| word)
}

pub(super) fn word_starts(text: &str) -> impl Iterator<Item = usize> {
    let after_spaces = text.match_indices(' ').map(|(place, _)| place + 1);
    std::iter::once(0).chain(after_spaces)
}

fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// Whether `text` begins with `words`, and a word ends there.
fn starts_with_words(text: &str, words: &str) -> bool {
    let after = text.strip_prefix(words);
    after.is_some_and(|after| after.is_empty() || after.starts_with(' '))
}
