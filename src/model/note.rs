//! What the user should know before a request is sent.

/// A sentence or two. It may hold text from a host.
#[derive(Debug, Clone, PartialEq)]
pub enum Note {
    Info(String),
    /// The job may not do what the user expects.
    Warning(String),
}

impl Note {
    pub fn text(&self) -> &str {
        match self {
            Self::Info(text) | Self::Warning(text) => text,
        }
    }

    pub fn is_warning(&self) -> bool {
        matches!(self, Self::Warning(_))
    }
}
