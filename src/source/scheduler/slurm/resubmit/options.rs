//! Lists of `sbatch`'s options, as a command line or a script gives them.

use super::table::{self, MEMORY, OPTIONS};
use crate::{
    model::units::digits,
    source::scheduler::recorded::{self, Hints, RecordedOption},
};

/// Stands for a space inside a word. No argument can hold one.
const INNER_SPACE: &str = "\0";

/// In the order given. Of two with one name, the later counts.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options(Vec<RecordedOption>);

impl From<Vec<RecordedOption>> for Options {
    fn from(mut options: Vec<RecordedOption>) -> Self {
        // Only the `=` shows later on that the option of a site's plugin has a value.
        let is_plugins = |name: &str| name.starts_with("--") && table::takes(name).is_none();
        for option in options.iter_mut().filter(|it| is_plugins(&it.name)) {
            option.words = vec![option.words.join("=")];
        }

        Self(options)
    }
}

impl Options {
    /// Reads words whose bounds are known. Also gives the first that belongs to no option, if any.
    pub fn of_words(words: &[String]) -> (Self, Option<String>) {
        let hide = |word: &String| word.replace(' ', INNER_SPACE);
        let restore = |word: &str| word.replace(INNER_SPACE, " ");

        let line = words.iter().map(hide).collect::<Vec<_>>().join(" ");
        let read = recorded::split(&line, OPTIONS, &Hints::default());

        let options = read.options.into_iter().map(|option| RecordedOption {
            value: option.value.as_deref().map(restore),
            words: option.words.iter().map(|word| restore(word)).collect(),
            doubt: None,
            name: option.name,
        });
        (Self(options.collect()), read.script.as_deref().map(restore))
    }

    /// The `#SBATCH` lines of a script. They count only before its first command.
    pub fn of_script(text: &str) -> Self {
        let is_comment = |line: &&str| line.trim().is_empty() || line.trim().starts_with('#');
        let comments = text.lines().take_while(is_comment);
        let directives = comments.filter_map(|line| line.strip_prefix("#SBATCH"));

        // Each line is read alone, so that one that is not understood hides no other.
        let lines = directives.filter_map(shlex::split);
        Self(lines.flat_map(|words| Self::of_words(&words).0.0).collect())
    }

    pub fn has(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let last = self.0.iter().rfind(|option| option.name == name)?;
        last.value.as_deref()
    }

    /// A number above zero. Of a range such as `2-4`, the least.
    pub fn count(&self, name: &str) -> Option<u32> {
        let least = self.get(name)?.split(['-', ',']).next()?;
        digits(least).filter(|&count| count > 0)
    }

    /// Which of the options for memory it has.
    pub fn memory_option(&self) -> Option<&'static str> {
        let known = |name: &str| MEMORY.into_iter().find(|&option| option == name);
        self.names().rev().find_map(known)
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().map(|option| option.name.as_str())
    }

    pub fn words(&self) -> Vec<String> {
        let words = self.0.iter().flat_map(|option| &option.words);
        words.cloned().collect()
    }

    /// Why one of its values may be another.
    pub fn doubt(&self) -> Option<String> {
        self.0.iter().find_map(|option| option.doubt.clone())
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        let value = value.to_string();

        self.put(RecordedOption {
            name: name.to_owned(),
            words: vec![format!("{name}={value}")],
            value: Some(value),
            doubt: None,
        });
    }

    pub fn set_flag(&mut self, name: &str) {
        self.put(RecordedOption {
            name: name.to_owned(),
            words: vec![name.to_owned()],
            value: None,
            doubt: None,
        });
    }

    /// Puts `option` in the place of those that it overrides, or else at the end.
    fn put(&mut self, option: RecordedOption) {
        let is_memory = |name: &str| MEMORY.contains(&name);
        let is_overridden = |own: &RecordedOption| {
            own.name == option.name || (is_memory(&own.name) && is_memory(&option.name))
        };

        let place = self.0.iter().position(is_overridden);
        self.0.retain(|own| !is_overridden(own));
        self.0.insert(place.unwrap_or(self.0.len()), option);
    }

    /// These, where `later` does not override them, and `later`.
    pub fn under(&self, later: &Self) -> Self {
        let mut all = self.clone();
        for option in &later.0 {
            all.put(option.clone());
        }
        all
    }

    pub fn append(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub fn only(&self, is_wanted: impl Fn(&str) -> bool) -> Self {
        let wanted = self.0.iter().filter(|option| is_wanted(&option.name));
        Self(wanted.cloned().collect())
    }

    /// Those that `others` lacks, or has with another value.
    pub fn beyond(&self, others: &Self) -> Self {
        self.only(|name| !others.has(name) || others.get(name) != self.get(name))
    }
}
