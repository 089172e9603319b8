//! Sends an action's commands in as few calls as hold them, and reads an outcome for each job.

use crate::{
    model::{Action, Outcome, Target},
    transport::{self, Batch, Command, Output, Shell},
};
use std::{fmt, sync::Arc};

/// A command for one job, or why there is none.
pub type ActionCommand = Result<String, String>;

type WriteCommand = dyn Fn(Action, &str) -> ActionCommand + Send + Sync;

/// Writes an action's command without asking the host, so that the user sees it before it is sent.
#[derive(Clone)]
pub struct ActionWriter(Arc<WriteCommand>);

impl ActionWriter {
    /// Both must be what the scheduler itself sends by.
    pub(super) fn new(
        target: fn(&str) -> Option<Target>,
        command: impl Fn(Action, &Target) -> ActionCommand + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(move |action, id| {
            let target = target(id).ok_or(Target::NOT_AN_ID)?;
            command(action, &target)
        }))
    }

    pub fn command(&self, action: Action, id: &str) -> ActionCommand {
        self.0(action, id)
    }
}

impl fmt::Debug for ActionWriter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("ActionWriter").finish_non_exhaustive()
    }
}

/// It follows from the scheduler and the cluster, which are compared beside it.
impl PartialEq for ActionWriter {
    fn eq(&self, _other: &Self) -> bool {
        true
    }
}

/// Reads from a finished command why it changed nothing. `None` if it did not object.
type Refusal = fn(&Output) -> Option<String>;

/// A call may take this long, and a second more for each command in it.
const BASE_TIMEOUT_SECONDS: u64 = 30;

/// What tools say, in lower case, when they fail after they have sent their request.
const SIGNS_OF_A_LOST_ANSWER: [&str; 11] = [
    "timed out",
    "timeout",
    "unexpected message",
    "zero bytes",
    "send failure",
    "receive failure",
    "connection reset",
    "broken pipe",
    "failed receiving",
    "end of file",
    "premature end",
];

/// The refusal of an action that is not among the capabilities of `scheduler`.
pub fn unsupported(scheduler: &str, action: Action) -> String {
    let missing = match action {
        Action::ClearError => "error state",
        Action::Signal(_) => "command that sends a signal",
        _ => "command for that",
    };
    format!("{scheduler} has no {missing}")
}

/// One outcome for each of `action_commands`.
pub async fn send(
    shell: &Shell,
    action_commands: Vec<ActionCommand>,
    refusal: Refusal,
) -> Vec<Outcome> {
    let commands: Vec<_> = action_commands.iter().flatten().collect();

    let mut answers = Vec::new();
    for call in split_into_calls(&commands, shell.token()) {
        let outcomes = send_call(shell, call, refusal).await;
        answers.extend(outcomes);

        let has_stopped_answering = matches!(answers.last(), Some(Outcome::Unknown(_)));
        if has_stopped_answering {
            break;
        }
    }

    let mut answers = answers.into_iter();
    let mut outcomes = Vec::with_capacity(action_commands.len());
    for command in action_commands {
        let outcome = match command {
            Ok(_) => answers.next().unwrap_or_else(Outcome::unsent),
            Err(why) => Outcome::Refused(why),
        };
        outcomes.push(outcome);
    }
    outcomes
}

/// Splits `commands` so that each part fits in one script. A command that is too long for any
/// script gets a part to itself.
fn split_into_calls<'a>(commands: &'a [&'a String], token: &str) -> Vec<&'a [&'a String]> {
    let mut calls = Vec::new();
    let mut start = 0;
    let mut call_length = 0;

    for (place, command) in commands.iter().enumerate() {
        let length = Batch::new([command], token).script.len();
        if call_length + length > Command::MAX_SCRIPT && place > start {
            calls.push(&commands[start..place]);
            start = place;
            call_length = 0;
        }
        call_length += length;
    }

    if start < commands.len() {
        calls.push(&commands[start..]);
    }
    calls
}

async fn send_call(shell: &Shell, commands: &[&String], refusal: Refusal) -> Vec<Outcome> {
    let batch = Batch::new(commands, shell.token());
    let seconds = BASE_TIMEOUT_SECONDS + commands.len() as u64;

    // It is a feed, so that the answers that came before a hang or a lost link are kept.
    let running = match shell.start(Command::feed(&batch.script).timeout(seconds)) {
        Ok(running) => running,
        Err(error) => return vec![Outcome::Refused(format!("not sent: {error}")); commands.len()],
    };
    let mut stdout = Vec::new();
    let ending = running.finish(|part| stdout.extend_from_slice(part)).await;

    let outputs = batch.split(&stdout);
    let mut outcomes: Vec<_> = outputs
        .iter()
        .map(|output| outcome(output, refusal))
        .collect();

    // The commands that gave no output may have run all the same.
    let why_silent = ending.err().unwrap_or(transport::Error::Cut);
    outcomes.resize(commands.len(), Outcome::Unknown(why_silent.to_string()));
    outcomes
}

fn outcome(output: &Output, refusal: Refusal) -> Outcome {
    if output.was_killed() {
        return Outcome::Unknown("its command was killed".to_owned());
    }

    match refusal(output) {
        None => Outcome::Done,
        Some(reason) if is_lost_answer(&reason) => Outcome::Unknown(reason),
        Some(reason) => Outcome::Refused(reason),
    }
}

/// Whether a tool failed after it had sent its request, which the server may have obeyed or may yet
/// obey.
pub(super) fn is_lost_answer(reason: &str) -> bool {
    let reason = reason.to_lowercase();
    SIGNS_OF_A_LOST_ANSWER
        .iter()
        .any(|sign| reason.contains(sign))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lost_answer_is_no_refusal() {
        let reasons = [
            "Unexpected message received",
            "Zero Bytes were transmitted or received",
            "Unable to contact slurm controller (connect failure)",
            "Access/permission denied",
        ];
        assert_eq!(
            reasons.map(super::is_lost_answer),
            [true, true, false, false]
        );
    }
}
