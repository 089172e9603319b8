//! A command that the user sees before it runs.

/// A line for `sh` on a host. What is shown is what is sent, so a scheduler makes it from quoted
/// words alone, and never from a recorded line.
#[derive(Debug, Clone, PartialEq)]
pub struct CommandLine(String);

impl CommandLine {
    pub fn new(line: String) -> Self {
        Self(line)
    }

    /// It may hold a newline or an escape from a host.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}
