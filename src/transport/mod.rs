//! Runs commands on a host and streams their bytes back.
//!
//! Each host has one long-lived `sh`, reached through an SSH master or started on this machine.
//!
//! - A [`Connector`] reads `ssh_config`, and has `masters` find or start a `master`. `login_watch`
//!   attends that login, and `askpass` brings its questions.
//! - `spawn` opens a `channel` through the master, and the channel loads `prelude.sh`.
//! - A [`Shell`] sends each [`Command`] down the channel. Its `pump` reads the `frames` that come
//!   back, and `calls` hands each one to the command that it belongs to.
//! - A [`Relay`] is a further shell, on a compute node, which runs as one such command. An
//!   [`Entrance`] leads there.
//! - A [`Visit`] is a shell or a command of the user's, which has a session of its own.
//! - A [`Tunnel`] carries the connections of a [`LocalPort`] through the master.

mod aliases;
mod allowance;
pub mod askpass;
mod batch;
mod calls;
mod channel;
mod command;
mod connector;
mod dead_link;
mod entrance;
pub mod frames;
pub mod gzip;
mod hop;
mod kept_logins;
mod last_logins;
mod login;
mod login_failure;
mod login_lock;
mod login_log;
mod login_watch;
mod master;
mod masters;
mod options;
mod prompt;
mod pump;
mod relay;
mod route;
mod shell;
mod sockets;
mod spawn;
mod ssh_config;
mod start;
mod tunnel;
pub mod visit;

pub use aliases::{alias_with_slash, aliases};
pub use batch::Batch;
pub use command::{Command, Output, quote};
pub use connector::Connector;
pub use entrance::{Entrance, JobStep, VISIT_VARIABLE, Way, node_ssh};
pub use kept_logins::{MadeLogins, SHORTEST_KEEP};
pub use login::{Login, WeakLogin};
pub use prompt::{Prompt, PromptKind, Prompter};
pub use relay::Relay;
pub use route::Route;
pub use shell::{Piece, Running, Shell, WeakShell, announce_suspension};
pub use ssh_config::check_destination;
pub use start::octal;
pub use tunnel::{Endpoint, Knock, LocalPort, Tunnel, knock};
pub use visit::{JobSetting, Outcome, Overseer, Program, Streams, Visit};

/// Why a command gave no answer.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("no answer within {0} s")]
    Timeout(u64),
    #[error("an earlier call is still stuck on the host")]
    Stuck,
    #[error("the reply is over the limit of {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("it prints without end")]
    Endless,
    #[error("the command is over the limit of {} KiB", Command::MAX_SCRIPT >> 10)]
    TooLong,
    #[error("the reply was cut short")]
    Cut,
    #[error("the connection was lost")]
    Disconnected,
}

/// Why there is no shell on a host.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ConnectError {
    /// It is worth trying again later.
    #[error("{0}")]
    Unreachable(String),
    /// Trying again could lock the account, or would fail alike. Only the user may ask for it.
    #[error("{0}")]
    Refused(String),
    /// The way there failed without saying why, and may have made a login of its own. It is not
    /// tried again unasked, but another destination may be.
    #[error("{0}")]
    Unexplained(String),
}

/// Sixteen hex digits that nobody on a host can guess.
pub fn random_token() -> String {
    // The fallback is seeded by the clock, which is enough to keep names apart.
    let number = getrandom::u64().unwrap_or_else(|_| fastrand::u64(..));

    format!("{number:016x}")
}

/// Gives a child a session of its own: no terminal, and a process group that can be ended whole.
pub fn detach(command: &mut tokio::process::Command) -> &mut tokio::process::Command {
    let new_session = || {
        rustix::process::setsid()?;
        Ok(())
    };

    // SAFETY: setsid is async-signal-safe, and the closure touches nothing else.
    unsafe { command.pre_exec(new_session) }
}

/// The last lines of a tool's complaint, as one.
pub fn last_words(text: &str) -> String {
    const MAX_LINES: usize = 2;
    const MAX_CHARACTERS: usize = 400;

    let mut lines: Vec<_> = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .rev()
        .take(MAX_LINES)
        .collect();
    lines.dedup();
    lines.reverse();

    lines.join(" ").chars().take(MAX_CHARACTERS).collect()
}

#[cfg(test)]
mod tests;
