//! A script to run on a host, and what it printed.

use std::{borrow::Cow, time::Duration};

/// How output travels. The names are those of the prelude.
#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Form {
    /// Any bytes, encoded.
    Bytes,
    /// Any bytes, on the fast lane.
    Raw,
    /// Text, each line as soon as it is printed, cut at 3,000 bytes.
    Lines,
}

#[derive(Debug, Clone)]
pub struct Command {
    pub(super) script: String,
    pub(super) timeout: Option<Duration>,
    pub(super) cap: usize,
    /// What every record of the reply holds, if it has records.
    pub(super) landmark: Option<String>,
    pub(super) form: Form,
}

impl Command {
    /// A script travels as one variable, and Linux starts no program with one over 128 KiB.
    pub const MAX_SCRIPT: usize = 120 << 10;

    /// A POSIX script with a small reply. Every word in it from outside must go through [`quote`]. A script that
    /// keeps a tool's output, as `$(…)`, `grep` and `sed` do, must bound it with `head -c`.
    pub fn new(script: impl Into<String>) -> Self {
        let timeout = Some(Duration::from_secs(30));
        Self {
            script: script.into(),
            timeout,
            cap: 16 << 20,
            landmark: None,
            form: Form::Bytes,
        }
    }

    /// A script whose reply grows with the cluster. Each of its records holds `landmark`.
    pub fn listing(script: impl Into<String>, landmark: &str) -> Self {
        let listing = Self {
            cap: 512 << 20,
            form: Form::Raw,
            ..Self::new(script)
        };
        listing.timeout(120).landmark(landmark)
    }

    /// A script whose lines are wanted as soon as they are printed.
    pub fn feed(script: impl Into<String>) -> Self {
        Self {
            timeout: None,
            cap: 1 << 20,
            form: Form::Lines,
            ..Self::new(script)
        }
    }

    pub fn cap(self, bytes: usize) -> Self {
        Self { cap: bytes, ..self }
    }

    pub fn landmark(self, landmark: &str) -> Self {
        Self {
            landmark: Some(landmark.to_owned()),
            ..self
        }
    }

    pub fn timeout(self, seconds: u64) -> Self {
        Self {
            timeout: Some(Duration::from_secs(seconds)),
            ..self
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Output {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Output {
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.stdout)
    }

    /// The program is not there, or this user may not run it. One that lacks a library is there, and broken.
    pub fn could_not_run(&self) -> bool {
        matches!(self.status, 126 | 127) && !self.complaint().contains("shared librar")
    }

    /// A shell gives 128 and the signal's number. PBS's own statuses start above these.
    pub fn was_killed(&self) -> bool {
        (129..=143).contains(&self.status)
    }

    /// What the command said about its failure.
    pub fn complaint(&self) -> String {
        if self.was_killed() {
            return "it was killed".to_owned();
        }

        let silence = || {
            if self.status == 0 {
                "it printed nothing".to_owned()
            } else {
                format!("exit status {}", self.status)
            }
        };
        [
            super::last_words(&self.stderr),
            super::last_words(&self.text()),
        ]
        .into_iter()
        .find(|words| !words.is_empty())
        .unwrap_or_else(silence)
    }
}

/// `word` as one word of a POSIX shell.
pub fn quote(word: &str) -> String {
    // No shell word can hold a NUL, which is the only thing that the quoter refuses.
    shlex::try_quote(&word.replace('\0', ""))
        .map(Cow::into_owned)
        .unwrap_or_default()
}
