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
    config::Key,
    model::{Action, Signal, one_of, units, values},
};
use crossterm::event::KeyCode;
use strum::VariantArray;
use tui_input::Input;

#[derive(Debug, Clone, Copy)]
pub enum Parameter {
    Signal,
    TimeLimit(PresentLimit),
}

/// The time limit of the jobs that an action reaches, from which `+1h` and `2x` count.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PresentLimit {
    /// In seconds. `None` if they have none.
    Common(Option<u64>),
    Various,
}

impl Parameter {
    /// `None` if the action needs no value.
    pub fn of(action: Action, present_limit: impl FnOnce() -> PresentLimit) -> Option<Self> {
        match action {
            Action::Signal(_) => Some(Self::Signal),
            Action::TimeLimit(_) => Some(Self::TimeLimit(present_limit())),
            Action::Cancel
            | Action::Hold
            | Action::Release
            | Action::Requeue
            | Action::RequeueEnded
            | Action::ClearError
            | Action::Modify => None,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Signal => "Signal",
            Self::TimeLimit(_) => "New time limit",
        }
    }

    pub fn help(self) -> String {
        const ONLY_LOWER: &str = "Most sites let a running job's limit only fall.";

        match self {
            Self::Signal => "USR1, USR2, TERM, INT, HUP or QUIT".to_owned(),
            Self::TimeLimit(PresentLimit::Common(Some(seconds))) => format!(
                "It is {} now. Write 90m, 2d, +1h or 2x. {ONLY_LOWER}",
                values::time(seconds)
            ),
            Self::TimeLimit(_) => format!("The whole limit, such as 90m, 12h or 2d. {ONLY_LOWER}"),
        }
    }

    /// The action with the typed value in it, or what is wrong with the text.
    fn read(self, text: &str) -> Result<Action, String> {
        match self {
            Self::Signal => read_signal(text),
            Self::TimeLimit(present) => read_time_limit(text, present),
        }
    }
}

fn read_signal(text: &str) -> Result<Action, String> {
    let upper_case = text.trim().to_uppercase();
    let name = upper_case.trim_start_matches("SIG");
    let signal = one_of("signal", name, Signal::VARIANTS, Into::into)?;

    Ok(Action::Signal(*signal))
}

fn read_time_limit(text: &str, present: PresentLimit) -> Result<Action, String> {
    let is_relative = || values::read_time(text, Some(units::HOUR)).is_ok();

    let seconds = match present {
        PresentLimit::Common(limit) => values::read_time(text, limit)?,
        PresentLimit::Various => match values::read_time(text, None) {
            Err(_) if is_relative() => {
                return Err("their limits differ, so give the whole limit".to_owned());
            }
            reading => reading?,
        },
    };

    Ok(Action::TimeLimit(seconds.next_multiple_of(units::MINUTE)))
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
        match self.parameter.read(self.input.value()) {
            Ok(action) => {
                let proposal = Proposal {
                    action,
                    ..self.proposal.clone()
                };

                shared.command(Command::CloseDialog);
                shared.open(ConfirmDialog::new(proposal, shared));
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
