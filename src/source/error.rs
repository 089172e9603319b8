//! Why a source gave no reading.

use crate::transport::{self, Output};

/// Callers choose what to do by the kind. Each kind holds the message for the user.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// The site has no such thing, as with accounting that is switched off. Asking again is of no
    /// use.
    #[error("{0}")]
    Unsupported(String),
    /// No answer came: the link, a server or a filesystem is down or slow.
    #[error("{0}")]
    Unreachable(String),
    /// A tool ran and said no.
    #[error("{0}")]
    Refused(String),
    /// An answer came that hpctop cannot read.
    #[error("{0}")]
    Unparsable(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// What the schedulers' tools say when their server does not answer, in lower case.
const SIGNS_OF_SILENCE: [&str; 8] = [
    "timed out",
    "unable to contact",
    "connection refused",
    "cannot connect",
    "problem talking to",
    "can't be reached",
    "commlib error",
    "communication failure",
];

impl From<transport::Error> for Error {
    fn from(error: transport::Error) -> Self {
        use transport::Error::*;

        let words = error.to_string();
        match error {
            Timeout(_) | Stuck | Cut | Disconnected => Self::Unreachable(words),
            TooLarge(_) | Endless => Self::Unparsable(words),
            TooLong => Self::Refused(words),
        }
    }
}

impl Error {
    /// The complaint of `tool`, with its name in front unless it starts with that already.
    pub(super) fn of(tool: &str, output: &Output) -> Self {
        let complaint = output.complaint();
        let lower = complaint.to_lowercase();
        let is_silence = SIGNS_OF_SILENCE.iter().any(|sign| lower.contains(sign));

        let words = if complaint.starts_with(tool) {
            complaint
        } else {
            format!("{tool}: {complaint}")
        };

        if output.could_not_run() {
            Self::Unsupported(words)
        } else if is_silence {
            Self::Unreachable(words)
        } else {
            Self::Refused(words)
        }
    }

    /// The call to `tool` ended without an exit status.
    pub(super) fn unanswered(tool: &str, error: transport::Error) -> Self {
        Self::from(error).within(tool)
    }

    /// The same kind of error, with `context` before its words.
    pub(super) fn within(mut self, context: &str) -> Self {
        let (Self::Unsupported(words)
        | Self::Unreachable(words)
        | Self::Refused(words)
        | Self::Unparsable(words)) = &mut self;

        *words = format!("{context}: {words}");
        self
    }
}

/// `output`, if `tool` exited with 0.
pub(super) fn succeeded(
    tool: &str,
    output: std::result::Result<Output, transport::Error>,
) -> Result<Output> {
    match output {
        Ok(output) if output.status == 0 => Ok(output),
        Ok(output) => Err(Error::of(tool, &output)),
        Err(error) => Err(Error::unanswered(tool, error)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(status: i32, stderr: &str) -> Error {
        let output = Output {
            status,
            stderr: stderr.to_owned(),
            ..Output::default()
        };
        Error::of("sacct", &output)
    }

    #[test]
    fn a_missing_tool_a_silent_server_and_a_refusal_are_told_apart() {
        assert!(matches!(
            error(127, "sh: 1: sacct: not found"),
            Error::Unsupported(_)
        ));
        assert!(matches!(
            error(
                127,
                "sacct: error while loading shared libraries: libslurm.so"
            ),
            Error::Refused(_)
        ));
        assert!(matches!(
            error(1, "sacct: error: Problem talking to the database"),
            Error::Unreachable(_)
        ));
        assert!(matches!(
            error(1, "sacct: error: Access/permission denied"),
            Error::Refused(_)
        ));
    }
}
