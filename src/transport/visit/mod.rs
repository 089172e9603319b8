//! Runs a shell or a command of the user's: on this machine, on a host, or through it on a node.
//!
//! `script` wraps the program in `visit.sh`, which prints `marks` among its output. They say whether
//! it was started and how it ended, so a way that refuses is never taken for a command that failed.
//! `process` runs that script by the host's route, behind a `terminal` if the user's is lent.

mod input;
pub mod marks;
mod process;
mod script;
mod terminal;

use super::{Command, Entrance, Error, Piece, Route, Running, Shell, random_token};
use marks::{Filter, Heard};
use std::{fmt::Debug, io, path::PathBuf, sync::Arc, time::Duration};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until},
};

/// How long an entrance may take to start the program or to refuse.
pub const ENTRY_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, PartialEq)]
pub enum Program {
    /// The user's login shell.
    Shell,
    /// A command and its arguments, which no shell splits or expands.
    Words(Vec<String>),
    /// For `sh`. The names of the variables must be hpctop's own.
    Script {
        text: String,
        variables: Vec<(String, String)>,
    },
}

/// What a program reads and writes.
#[derive(Debug, Clone)]
pub enum Streams {
    /// hpctop's terminal, which nothing else may use meanwhile.
    Terminal,
    /// The same, past an overseer. A program that outlasts a hangup by 5 s is told to terminate,
    /// and killed a minute later.
    Overseen(Arc<dyn Overseer>),
    /// hpctop's stdin, stdout and stderr, as pipes.
    Inherited,
    /// It reads nothing, and its stdout and stderr are sent here.
    Captured(mpsc::Sender<Vec<u8>>),
}

impl Streams {
    fn is_terminal(&self) -> bool {
        matches!(self, Self::Terminal | Self::Overseen(_))
    }

    fn overseer(&self) -> Option<&dyn Overseer> {
        match self {
            Self::Overseen(overseer) => Some(overseer.as_ref()),
            _ => None,
        }
    }
}

/// Sees what passes between the terminal and a program.
pub trait Overseer: Debug + Send + Sync {
    /// Takes what the program prints, just before the terminal does.
    fn hear(&self, output: &[u8]);

    /// Whether the program is to get these keys.
    fn lets_through(&self, keys: &[u8]) -> bool;
}

/// A program, and everything about where it runs but the entrance.
#[derive(Debug, Clone, PartialEq)]
pub struct Visit {
    pub route: Route,
    /// The pid of hpctop's shell on the host, whose variables are those of a login after `setup`.
    pub login_pid: Option<u32>,
    pub job: Option<JobSetting>,
    pub directory: Option<PathBuf>,
    pub program: Program,
}

/// How a program on a node takes on a job's surroundings.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct JobSetting {
    /// A script that prints the pid of the job's process whose variables are copied and then,
    /// after a space, that of any child whose variables go over those.
    pub find_process: String,
    /// What is set if it has no process there.
    pub variables: Vec<(String, String)>,
    /// A command that makes the session of `$$` part of the job, if SSH has left it outside.
    pub attach: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// The program ran, and this is its status.
    Exited(u8),
    /// The entrance ended without starting the program, with these words.
    Refused(String),
    /// The host allows no more sessions on this login.
    NoSession,
    /// The entrance has done neither within [`ENTRY_PATIENCE`].
    Silent,
    /// The program may have been started, and how it ended is unknown.
    Lost(String),
}

impl Visit {
    /// Starts a process here, and for a remote host a session on its master. Dropping the future
    /// ends them, and the program.
    pub async fn run(&self, entrance: &Entrance, streams: &Streams) -> io::Result<Outcome> {
        let token = random_token();
        let script = script::for_host(self, entrance, streams, &token);

        match process::run(&self.route, &script, streams, &token).await {
            Ok(heard) => Ok(heard.outcome()),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Ok(Outcome::Silent),
            Err(error) => Err(error),
        }
    }

    /// As [`Self::run`] with [`Streams::Captured`], but in the host's `shell`, so with no second
    /// session.
    pub async fn capture(
        &self,
        entrance: &Entrance,
        shell: &Shell,
        output: &mpsc::Sender<Vec<u8>>,
    ) -> Outcome {
        let token = random_token();
        let streams = Streams::Captured(output.clone());
        let script = script::for_host(self, entrance, &streams, &token);

        let outcome = match shell.start(Command::feed(script)) {
            Ok(running) => forward(running, Filter::new(&token), entrance, output).await,
            Err(error) => Err(error),
        };
        outcome.unwrap_or_else(|error| Outcome::Lost(error.to_string()))
    }
}

async fn forward(
    mut running: Running,
    mut filter: Filter,
    entrance: &Entrance,
    output: &mpsc::Sender<Vec<u8>>,
) -> Result<Outcome, Error> {
    let deadline = Instant::now() + ENTRY_PATIENCE;

    // What the program has left running here may hold its output open.
    while filter.heard.status.is_none() || *entrance != Entrance::Here {
        let piece = tokio::select! {
            piece = running.next() => piece?,
            () = sleep_until(deadline), if !filter.heard.has_entered => return Ok(Outcome::Silent),
        };
        let Piece::Bytes(bytes) = piece else {
            break;
        };

        let passed = filter.feed(&bytes);
        if !passed.is_empty() {
            _ = output.send(passed).await;
        }
    }
    Ok(filter.heard.outcome())
}

impl Heard {
    fn outcome(&self) -> Outcome {
        const FULL_MASTER: &str = "Session open refused by peer";

        match (self.status, self.hop_status) {
            (Some(status), None | Some(0)) => return Outcome::Exited(status),
            (Some(_), Some(_)) => return Outcome::Lost("its output may be cut short".to_owned()),
            (None, _) => {}
        }
        if self.has_entered {
            return Outcome::Lost("the connection was lost".to_owned());
        }

        let words = self.last_words();
        match self.hop_status {
            Some(status) if words.is_empty() => Outcome::Refused(format!("exit status {status}")),
            Some(_) => Outcome::Refused(words),
            None if self.has_said(FULL_MASTER) => Outcome::NoSession,
            None if words.is_empty() => Outcome::Lost("the session ended at once".to_owned()),
            None => Outcome::Lost(words),
        }
    }
}

#[cfg(test)]
mod tests;
