//! A command that the user sees before it runs.

use std::{fmt, sync::Arc};

/// A line for `sh` on a host. What is shown is what is sent, so a scheduler makes it from quoted
/// words alone, and never from a recorded line.
#[derive(Debug, Clone, PartialEq)]
pub struct CommandLine {
    line: String,
    variables: Variables,
}

impl CommandLine {
    pub fn new(line: String) -> Self {
        Self {
            line,
            variables: Variables::default(),
        }
    }

    /// The same line, whose submit command finds `variables` in its environment.
    pub fn with_variables(self, variables: Variables) -> Self {
        Self { variables, ..self }
    }

    /// It may hold a newline or an escape from a host.
    pub fn as_str(&self) -> &str {
        &self.line
    }

    pub fn variables(&self) -> &Variables {
        &self.variables
    }
}

/// Part of a job's environment. It may hold secrets, so it is never shown or logged.
#[derive(Clone, Default, PartialEq)]
pub struct Variables(Arc<[String]>);

impl Variables {
    pub fn new(names_and_values: &[(String, String)]) -> Self {
        let pairs = names_and_values.iter();
        let assignments = pairs.map(|(name, value)| format!("{name}={value}"));

        Self(assignments.collect())
    }

    /// Each as `NAME=value`.
    pub fn assignments(&self) -> &[String] {
        &self.0
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Variables").finish_non_exhaustive()
    }
}
