//! A script to run on a host, and what it printed.

use super::last_words;
use std::{borrow::Cow, ops::RangeInclusive, time::Duration};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const LISTING_SECONDS: u64 = 120;

const DEFAULT_CAP: usize = 16 << 20;
const LISTING_CAP: usize = 512 << 20;
const FEED_CAP: usize = 1 << 20;

/// The statuses that a shell gives for a program that it cannot start.
const NOT_EXECUTABLE: i32 = 126;
const NOT_FOUND: i32 = 127;

/// For a killed program a shell gives 128 plus the signal's number. PBS's own statuses start above
/// these.
const KILLED_BY_SIGNAL: RangeInclusive<i32> = 129..=143;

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
    /// What the debug log has in place of a script that can hold secrets.
    logged_as: Option<&'static str>,
    pub(super) timeout: Option<Duration>,
    /// The most bytes that it may print on stdout.
    pub(super) cap: usize,
    /// Text that every record of the reply holds, if it has records. It tells a long reply from
    /// endless noise.
    pub(super) landmark: Option<String>,
    pub(super) form: Form,
    /// The reply may be worth gzipping. It then comes in large pieces, and not as it is printed.
    pub(super) may_be_large: bool,
}

impl Command {
    /// A script travels in one environment variable, and Linux starts no program with a variable of
    /// over 128 KiB.
    pub const MAX_SCRIPT: usize = 120 << 10;

    /// A POSIX script with a small reply.
    ///
    /// Every word in it from outside must go through [`quote`]. A script that keeps a tool's output
    /// in memory, as `$(…)`, `grep` and `sed` do, must bound it with `head -c`.
    pub fn new(script: impl Into<String>) -> Self {
        Self {
            script: script.into(),
            logged_as: None,
            timeout: Some(DEFAULT_TIMEOUT),
            cap: DEFAULT_CAP,
            landmark: None,
            form: Form::Bytes,
            may_be_large: false,
        }
    }

    /// A script whose reply grows with the cluster. Each of its records holds `landmark`.
    pub fn listing(script: impl Into<String>, landmark: &str) -> Self {
        let listing = Self {
            cap: LISTING_CAP,
            form: Form::Raw,
            ..Self::new(script)
        };

        listing.large().timeout(LISTING_SECONDS).landmark(landmark)
    }

    /// A script that prints up to `bytes` of a file, which need hold no records.
    pub fn download(script: impl Into<String>, bytes: usize) -> Self {
        // Every read holds the empty landmark, so only the cap and the timeout apply.
        Self::listing(script, "").cap(bytes)
    }

    /// A script whose lines are wanted as soon as they are printed.
    pub fn feed(script: impl Into<String>) -> Self {
        Self {
            timeout: None,
            cap: FEED_CAP,
            form: Form::Lines,
            ..Self::new(script)
        }
    }

    /// A command that only waits. When it is ended, for whatever reason, the host runs `script` for
    /// half a minute at most. That holds when hpctop is killed or the link is lost, too.
    pub fn at_end(script: &str) -> Self {
        // timeout takes the reader out of the process group that is killed.
        let reader = format!("read -r line; exec timeout -k 1 30 sh -c {}", quote(script));

        Self::feed(format!(
            "while sleep 3600; do :; done | timeout 0 sh -c {} >/dev/null 2>&1",
            quote(&reader)
        ))
    }

    /// Runs the script to its end, or for so many `seconds`, even if the command is ended or the
    /// link is lost.
    pub fn outlasting(self, seconds: u64) -> Self {
        // It starts again under a timeout, which takes it out of the process group that is killed.
        let again = r#"sh -c 'trap "" PIPE; eval "$HPCTOP_SCRIPT"' sh apart"#;
        let script = format!(
            "[ \"$1\" = apart ] || {{ timeout -k 1 {seconds} {again}; exit; }}\n{}",
            self.script
        );

        Self { script, ..self }
    }

    /// Has a remote host gzip the reply, unless it is a feed.
    pub fn large(self) -> Self {
        Self {
            may_be_large: self.form != Form::Lines,
            ..self
        }
    }

    /// Keeps the script out of the debug log, which gets `description` instead.
    pub fn secret(self, description: &'static str) -> Self {
        Self {
            logged_as: Some(description),
            ..self
        }
    }

    pub(super) fn script_to_log(&self) -> &str {
        self.logged_as.unwrap_or(&self.script)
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

    /// Whether the program is not there, or this user may not run it. One that lacks a library
    /// gives the same status, but does not count: it is there, and broken.
    pub fn could_not_run(&self) -> bool {
        matches!(self.status, NOT_EXECUTABLE | NOT_FOUND)
            && !self.complaint().contains("shared librar")
    }

    pub fn was_killed(&self) -> bool {
        KILLED_BY_SIGNAL.contains(&self.status)
    }

    /// What the command said about its failure.
    pub fn complaint(&self) -> String {
        if self.was_killed() {
            return "it was killed".to_owned();
        }

        let on_stderr = last_words(&self.stderr);
        if !on_stderr.is_empty() {
            return on_stderr;
        }

        let on_stdout = last_words(&self.text());
        if !on_stdout.is_empty() {
            return on_stdout;
        }

        match self.status {
            0 => "it printed nothing".to_owned(),
            status => format!("exit status {status}"),
        }
    }
}

/// `word` as one word of a POSIX shell.
pub fn quote(word: &str) -> String {
    // No shell word can hold a NUL, which is the only thing that the quoter refuses.
    let word = word.replace('\0', "");

    shlex::try_quote(&word)
        .map(Cow::into_owned)
        .unwrap_or_default()
}
