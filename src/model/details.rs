//! What is fetched about one job when it is opened.

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Details {
    /// Labelled facts, in the order to show them.
    pub facts: Vec<(&'static str, String)>,
}

impl Details {
    /// Adds a fact, unless it is unknown.
    pub fn note(&mut self, label: &'static str, value: impl Into<String>) {
        let value = value.into();
        if !value.is_empty() {
            self.facts.push((label, value));
        }
    }
}

/// A longer text about a job, fetched on request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Document {
    /// The scheduler's own record, less the job's environment.
    Record,
    Script,
}
