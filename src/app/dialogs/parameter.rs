//! Asks for the value that an action needs, such as a new time limit.

use super::{
    Dialog, Modal, Timing,
    confirm::{ConfirmDialog, Proposal},
};
use crate::{
    app::{
        handler::{Hint, TakesVerbs},
        input_field,
        shared::{Command, Shared},
    },
    config::{self, Key},
    model::{Action, Signal, one_of, units},
};
use crossterm::event::KeyCode;
use strum::VariantArray;
use tui_input::Input;

#[derive(Debug, Clone, Copy)]
pub struct Parameter {
    pub title: &'static str,
    pub help: &'static str,
    /// The action with the typed value in it, or what is wrong with the text.
    read: fn(&str) -> Result<Action, String>,
}

impl Parameter {
    /// `None` if the action needs no value.
    pub fn of(action: Action) -> Option<Self> {
        match action {
            Action::Signal(_) => Some(Self {
                title: "Signal",
                help: "USR1, USR2, TERM, INT, HUP or QUIT",
                read: read_signal,
            }),
            Action::TimeLimit(_) => Some(Self {
                title: "New time limit",
                help: "The whole limit, such as 90m, 12h or 2d. Most sites allow only a lower one.",
                read: read_time_limit,
            }),
            Action::Cancel
            | Action::Hold
            | Action::Release
            | Action::Requeue
            | Action::RequeueEnded
            | Action::ClearError
            | Action::Modify => None,
        }
    }
}

fn read_signal(text: &str) -> Result<Action, String> {
    let upper_case = text.trim().to_uppercase();
    let name = upper_case.trim_start_matches("SIG");
    let signal = one_of("signal", name, Signal::VARIANTS, Into::into)?;

    Ok(Action::Signal(*signal))
}

/// A bare number or `10:00` is refused: it means one thing to Slurm and another to PBS.
fn read_time_limit(text: &str) -> Result<Action, String> {
    // Schedulers keep a limit in a signed 32-bit number.
    const POSSIBLE_SECONDS: std::ops::Range<u64> = 1..1 << 31;

    let seconds = read_clock(text).or_else(|| read_with_unit(text));

    match seconds {
        Some(seconds) if POSSIBLE_SECONDS.contains(&seconds) => {
            let whole_minutes = seconds.next_multiple_of(60);
            Ok(Action::TimeLimit(whole_minutes))
        }
        _ => Err("write it like 90m, 12h, 2d or 12:00:00".to_owned()),
    }
}

fn read_clock(text: &str) -> Option<u64> {
    if text.matches(':').count() != 2 {
        return None;
    }

    units::parse_seconds(text.trim())
}

fn read_with_unit(text: &str) -> Option<u64> {
    if !text.contains(char::is_alphabetic) {
        return None;
    }

    let limit = config::parse_duration(text).ok()?;

    Some(limit.as_secs())
}

pub struct ParameterDialog {
    pub parameter: Parameter,
    /// Its jobs are fixed already. Its action still lacks the value.
    pub proposal: Proposal,
    pub input: Input,
    pub error: Option<String>,
}

impl ParameterDialog {
    pub fn new(parameter: Parameter, proposal: Proposal) -> Self {
        Self {
            parameter,
            proposal,
            input: Input::default(),
            error: None,
        }
    }

    fn submit(&mut self, shared: &mut Shared) {
        match (self.parameter.read)(self.input.value()) {
            Ok(action) => {
                let proposal = Proposal {
                    action,
                    ..self.proposal.clone()
                };

                shared.command(Command::CloseDialog);
                shared.open(ConfirmDialog::new(proposal));
            }
            Err(why) => self.error = Some(why),
        }
    }
}

impl TakesVerbs for ParameterDialog {}

impl Dialog for ParameterDialog {
    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        Vec::new()
    }

    fn as_modal(&mut self) -> Option<&mut dyn Modal> {
        Some(self)
    }
}

impl Modal for ParameterDialog {
    fn on_key(&mut self, key: Key, _timing: Timing, shared: &mut Shared) {
        if key.code == KeyCode::Enter {
            self.submit(shared);
        } else {
            input_field::edit(&mut self.input, key);
            self.error = None;
        }
    }

    fn field(&mut self) -> Option<&mut Input> {
        Some(&mut self.input)
    }
}
