//! Lends the terminal to a shell or a command, and takes it back. The loop goes on meanwhile.

use super::Dashboard;
use crate::{
    app::LoanEnd,
    cli::{exit::output_error, say, terminal},
    poll::{Launch, LaunchError},
    transport::{Program, Streams},
};
use color_eyre::eyre::Result;
use crossterm::style::Print;
use futures_util::future::BoxFuture;
use rustix::termios::{self, QueueSelector};
use std::io;

/// Any more are dropped. Their notices are in the journal all the same.
const MOST_HELD_ESCAPES: usize = 100;

pub struct Lent {
    /// It is `None` until the host's task has said what to run. Dropping it ends the program.
    pub running: Option<BoxFuture<'static, LoanEnd>>,
    /// Bells and the like. Written now, they could land in the middle of one of the program's.
    held_escapes: Vec<String>,
}

impl Dashboard {
    pub(super) fn lend_terminal(&mut self, banner: &str) {
        self.release_terminal();
        say(banner);

        self.lent = Some(Lent {
            running: None,
            held_escapes: Vec::new(),
        });
    }

    pub(super) fn launch(&mut self, launch: Launch, pauses_at_end: bool) {
        if let Some(lent) = &mut self.lent {
            lent.running = Some(Box::pin(run(launch, pauses_at_end)));
        }
    }

    pub(super) fn reclaim_terminal(&mut self) -> Result<()> {
        let held_escapes = self.stop_lending();
        self.take_terminal()?;

        for escape in held_escapes {
            self.write_escape(escape)?;
        }
        Ok(())
    }

    /// Ends the program, and leaves the terminal as it was. Returns what was held back for it.
    pub(super) fn stop_lending(&mut self) -> Vec<String> {
        let Some(lent) = self.lent.take() else {
            return Vec::new();
        };

        drop(lent.running);
        tidy_up();
        lent.held_escapes
    }

    /// Writes something for the terminal itself, such as a bell, as soon as hpctop has it.
    pub(super) fn write_escape(&mut self, escape: String) -> Result<()> {
        let Some(lent) = &mut self.lent else {
            return crossterm::execute!(io::stdout(), Print(escape)).map_err(output_error);
        };

        let held = &mut lent.held_escapes;
        if held.len() < MOST_HELD_ESCAPES && !held.contains(&escape) {
            held.push(escape);
        }
        Ok(())
    }
}

async fn run(launch: Launch, pauses_at_end: bool) -> LoanEnd {
    let end = match launch.run(Streams::Terminal).await {
        Ok(status) => LoanEnd::Exited(status),
        Err(LaunchError::NoWayIn(why)) => LoanEnd::Refused(why),
        Err(LaunchError::Withdrawn(id)) => LoanEnd::Withdrawn(id),
        Err(error) => LoanEnd::Failed(error.to_string()),
    };

    // The dashboard would cover what the program has printed.
    if pauses_at_end && let LoanEnd::Exited(status) = end {
        let outcome = match status {
            0 => "done".to_owned(),
            _ => format!("exit status {status}"),
        };

        tidy_up();
        say(format!("{outcome}. Press Enter to return"));
        wait_for_enter().await;
    }
    end
}

/// A process does the reading, since a thread that reads could not be stopped.
async fn wait_for_enter() {
    let program = Program::Script {
        text: "read -r line".to_owned(),
        variables: Vec::new(),
    };

    _ = Launch::local(program).run(Streams::Inherited).await;
}

/// Discards what was typed for the program, which must not pass for the dashboard's keys.
fn tidy_up() {
    terminal::undo_leftovers();
    _ = termios::tcflush(io::stdin(), QueueSelector::IFlush);
}
