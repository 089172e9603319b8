//! Splits a submit command that a scheduler has recorded as its words joined by spaces.
//!
//! The quoting is lost, so the result is the likeliest reading, and says where that is in doubt.
//! The line is only ever data: no part of it reaches a shell unquoted.

mod reader;
mod scripts;

pub use reader::split;
pub use scripts::existing_scripts;

use crate::model::Words;

/// One of a submit command's options.
#[derive(Debug, Clone, Copy)]
pub struct KnownOption {
    /// With their dashes. It goes by the first.
    pub names: &'static [&'static str],
    pub takes: Takes,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Takes {
    Nothing,
    /// A value only if it is part of the same word, as in `--nice=5`.
    Attached,
    /// A value that holds no space.
    Word,
    /// A value that may hold spaces, such as a name or a path.
    Text,
    /// A command line, which stands for the script.
    Rest,
}

/// What is known from elsewhere, and settles where a word ends.
#[derive(Debug, Clone, Copy, Default)]
pub struct Hints<'a> {
    /// The true values of some options, by their first names.
    pub values: &'a [(&'a str, &'a str)],
    /// The texts that could be the script's path as it was typed.
    pub scripts: &'a [String],
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Recorded {
    pub options: Vec<RecordedOption>,
    /// Why the script may begin elsewhere in the line, which puts all its parts in doubt.
    pub doubt: Option<String>,
    /// As it was typed.
    pub script: Option<String>,
    pub arguments: Words,
}

#[derive(Debug, Clone, PartialEq)]
pub struct RecordedOption {
    /// The first of its names. An option that is not in the table has the one that was typed.
    pub name: String,
    pub value: Option<String>,
    /// The arguments that give it again.
    pub words: Vec<String>,
    /// Why its value may be another.
    pub doubt: Option<String>,
}

impl Recorded {
    /// The last value that the option was given.
    pub fn value(&self, name: &str) -> Option<&str> {
        let last = self.options.iter().rfind(|option| option.name == name)?;
        last.value.as_deref()
    }

    /// All the options but those whose first names are `left_out`.
    pub fn other_options(&self, left_out: &[&str]) -> Words {
        let is_kept = |option: &&RecordedOption| !left_out.contains(&option.name.as_str());
        let kept = || self.options.iter().filter(is_kept);

        let own_doubt = kept().find_map(|option| option.doubt.clone());
        Words {
            words: kept().flat_map(|option| option.words.clone()).collect(),
            doubt: own_doubt.or_else(|| self.doubt.clone()),
        }
    }
}

#[cfg(test)]
mod tests;
