//! Sends an action's commands in as few calls as hold them, and reads an outcome for each job.

use crate::{
    model::{Action, Outcome},
    transport::{self, Batch, Command, Output, Shell},
};

/// A command for one job, or why there is none.
pub type ActionCommand = Result<String, String>;

/// Reads a finished command's reason for changing nothing.
type Refusal = fn(&Output) -> Option<String>;

/// The refusal of an action that is not among the capabilities of `scheduler`.
pub fn unsupported(scheduler: &str, action: Action) -> String {
    let missing = match action {
        Action::ClearError => "error state",
        Action::Signal(_) => "command that sends a signal",
        _ => "command for that",
    };
    format!("{scheduler} has no {missing}")
}

/// One outcome for each order.
pub async fn send(
    shell: &Shell,
    action_commands: Vec<ActionCommand>,
    refusal: Refusal,
) -> Vec<Outcome> {
    let commands: Vec<_> = action_commands.iter().flatten().collect();
    let mut answers = Vec::new();
    for commands in calls(&commands, shell.token()) {
        answers.extend(send_call(shell, commands, refusal).await);
        if matches!(answers.last(), Some(Outcome::Unknown(_))) {
            break;
        }
    }

    let mut answers = answers.into_iter();
    let mut next = || answers.next().unwrap_or_else(Outcome::unsent);
    action_commands
        .into_iter()
        .map(|command| command.map_or_else(Outcome::Refused, |_| next()))
        .collect()
}

/// Parts `commands` so that each part fits in one script. One that fits in none is alone.
fn calls<'a>(commands: &'a [&'a String], token: &str) -> Vec<&'a [&'a String]> {
    let mut calls = Vec::new();
    let (mut start, mut length) = (0, 0);
    for (place, command) in commands.iter().enumerate() {
        let own = Batch::new([command], token).script.len();
        if length + own > Command::MAX_SCRIPT && place > start {
            calls.push(&commands[start..place]);
            (start, length) = (place, 0);
        }
        length += own;
    }

    if start < commands.len() {
        calls.push(&commands[start..]);
    }
    calls
}

async fn send_call(shell: &Shell, commands: &[&String], refusal: Refusal) -> Vec<Outcome> {
    let batch = Batch::new(commands, shell.token());

    // A feed, so that what was answered before a hang or a lost link is not lost with it.
    let running = match shell
        .start(Command::feed(&batch.script).timeout(30 + commands.len() as u64))
    {
        Ok(running) => running,
        Err(error) => return vec![Outcome::Refused(format!("not sent: {error}")); commands.len()],
    };
    let mut stdout = Vec::new();
    let result = running.finish(|part| stdout.extend_from_slice(part)).await;
    let silence = result.err().unwrap_or(transport::Error::Cut).to_string();

    let outcome = |output: Output| match refusal(&output) {
        _ if output.was_killed() => Outcome::Unknown("its command was killed".to_owned()),
        None => Outcome::Done,
        Some(reason) if is_lost_answer(&reason) => Outcome::Unknown(reason),
        Some(reason) => Outcome::Refused(reason),
    };
    let mut outcomes: Vec<_> = batch.split(&stdout).into_iter().map(outcome).collect();
    outcomes.resize(commands.len(), Outcome::Unknown(silence));
    outcomes
}

/// Whether a tool failed after it had sent its request, which the server may have obeyed or may yet obey.
fn is_lost_answer(reason: &str) -> bool {
    const SIGNS: [&str; 11] = [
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
    SIGNS
        .iter()
        .any(|sign| reason.to_lowercase().contains(sign))
}

/// `168:00:00`, which every scheduler reads.
pub fn clock(seconds: u64) -> String {
    format!(
        "{}:{:02}:{:02}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    )
}

/// A number that is digits and nothing else.
pub fn digits<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.bytes()
        .all(|byte| byte.is_ascii_digit())
        .then(|| text.parse().ok())?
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
