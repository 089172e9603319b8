//! An answer, with what is missing from it.

use super::{Error, Result};

/// What is missing from an answer.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Gaps {
    /// Records that could not be parsed, and are left out.
    pub unparsed: usize,
    /// A message for each lesser lookup that failed, which says what is unknown as a result.
    pub doubts: Vec<String>,
}

impl Gaps {
    /// The message for missing rows, if any are. Unlike a doubt, a script must hear of it.
    pub fn failure(&self) -> Option<String> {
        let records = match self.unparsed {
            0 => return None,
            1 => "1 record cannot be parsed and is".to_owned(),
            count => format!("{count} records cannot be parsed and are"),
        };
        Some(format!(
            "{records} left out. Please report this with a --debug-log"
        ))
    }

    /// The failure, and then the doubts.
    pub fn all(&self) -> impl Iterator<Item = String> {
        self.failure()
            .into_iter()
            .chain(self.doubts.iter().cloned())
    }

    /// The value of a lesser lookup. If it failed, notes why and with what `consequence`.
    /// A tool that the site does not have leaves no doubt.
    pub(super) fn or_doubt<T>(&mut self, result: Result<T>, consequence: &str) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(Error::Unsupported(_)) => None,
            Err(error) => {
                self.doubts.push(format!("{consequence}: {error}"));
                None
            }
        }
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.unparsed += other.unparsed;
        self.doubts.extend_from_slice(&other.doubts);
    }
}

/// A value that may be incomplete.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Partial<T> {
    pub value: T,
    pub gaps: Gaps,
}

impl<T> Partial<T> {
    pub fn whole(value: T) -> Self {
        Self {
            value,
            gaps: Gaps::default(),
        }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Partial<U> {
        Partial {
            value: change(self.value),
            gaps: self.gaps,
        }
    }
}

impl<T> Partial<Vec<T>> {
    /// `None` if there were records and none could be parsed. That must not pass for an empty list.
    pub(super) fn rows(rows: Vec<T>, unparsed: usize) -> Option<Self> {
        if rows.is_empty() && unparsed > 0 {
            return None;
        }

        let gaps = Gaps {
            unparsed,
            doubts: Vec::new(),
        };
        Some(Self { value: rows, gaps })
    }

    /// As [`Self::rows`], from what a parser made of each record.
    pub(super) fn collect(records: impl IntoIterator<Item = Option<T>>) -> Option<Self> {
        let mut rows = Vec::new();
        let mut unparsed = 0;
        for record in records {
            match record {
                Some(row) => rows.push(row),
                None => unparsed += 1,
            }
        }

        Self::rows(rows, unparsed)
    }
}
