//! Runs a submit command once, and tells a refusal from a lost answer.

use super::actions::is_lost_answer;
use crate::{
    model::{Submitted, Text},
    transport::{Command, Output, Shell},
};

/// Reads the new job's id from one line of a submit command's stdout.
pub type NewId = fn(&str) -> Option<Text>;

/// The host ends a submit command after so many seconds, even if the link is lost.
pub const TIMEOUT_SECONDS: u64 = 30;

/// The most bytes in a submit command. It leaves room for what is sent before that.
pub const MAX_COMMAND: usize = Command::MAX_SCRIPT - 1024;

/// A job may inherit the environment, so what hpctop has set for its own commands is taken back.
const USERS_ENVIRONMENT: &str = concat!(
    r#"LC_ALL=$HPCTOP_LC_ALL; [ -n "$LC_ALL" ] || unset LC_ALL; "#,
    "unset HPCTOP_LC_ALL HPCTOP_SCRIPT HPCTOP_SHELL_PID HPCTOP_ID",
);

/// A site's filter may explain a refusal at some length.
const MAX_REASON_LINES: usize = 8;
const MAX_REASON_CHARACTERS: usize = 1000;

pub async fn once(shell: &Shell, script: &str, new_id: NewId) -> Submitted {
    run(shell, command(script), new_id).await
}

/// As [`once`], for a script with several steps, which a lost link must not cut short.
pub async fn once_to_its_end(shell: &Shell, script: &str, new_id: NewId) -> Submitted {
    run(shell, command(script).outlasting(TIMEOUT_SECONDS), new_id).await
}

/// The debug log does not get `script`, as a job's variables and arguments can hold secrets.
fn command(script: &str) -> Command {
    // It is a feed, so that an id that came before a hang or a lost link is kept.
    Command::feed(format!("{USERS_ENVIRONMENT}\n{script}"))
        .secret("(a submit command)")
        .timeout(TIMEOUT_SECONDS)
}

async fn run(shell: &Shell, command: Command, new_id: NewId) -> Submitted {
    let running = match shell.start(command) {
        Ok(running) => running,
        Err(error) => return Submitted::Refused(format!("not sent: {error}")),
    };

    let mut stdout = Vec::new();
    let ending = running.finish(|part| stdout.extend_from_slice(part)).await;

    match (printed_id(&stdout, new_id), ending) {
        (Some(id), _) => Submitted::Job(id),
        (None, Ok(output)) => without_id(&Output { stdout, ..output }),
        (None, Err(error)) => Submitted::Unknown(error.to_string()),
    }
}

/// A line without its end may have lost digits. A site's banner comes before the id, so the last
/// one counts.
fn printed_id(stdout: &[u8], new_id: NewId) -> Option<Text> {
    let text = String::from_utf8_lossy(stdout);
    let (whole_lines, _) = text.rsplit_once('\n')?;

    whole_lines.lines().rev().find_map(new_id)
}

fn without_id(output: &Output) -> Submitted {
    if output.was_killed() {
        return Submitted::Unknown("its command was killed".to_owned());
    }
    if output.status == 0 {
        let words = output.complaint();
        return Submitted::Unknown(format!("its answer names no job: {words}"));
    }

    // A site's wrapper may bury the tool's words among its own, or move them to stdout.
    let stdout = output.text();
    let mut said = complaints(&output.stderr).chain(complaints(&stdout));

    if said.any(is_lost_answer) {
        Submitted::Unknown(reason(output))
    } else {
        Submitted::Refused(reason(output))
    }
}

fn complaints(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());

    // PBS's qsub follows its complaint with a long synopsis.
    lines.take_while(|line| !line.starts_with("usage: qsub"))
}

/// The end of what it has said, where the tool's own verdict is.
fn reason(output: &Output) -> String {
    let lines: Vec<_> = complaints(&output.stderr).collect();
    if lines.is_empty() {
        return output.complaint();
    }

    let last_lines = &lines[lines.len().saturating_sub(MAX_REASON_LINES)..];
    let words = last_lines.join(" ");
    let excess = words.chars().count().saturating_sub(MAX_REASON_CHARACTERS);
    words.chars().skip(excess).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{model::units::digits, source::scheduler::local_shell};

    async fn submitted(script: &str) -> Submitted {
        let new_id = |line: &str| digits::<u64>(line).map(|_| line.into());
        once(&local_shell().await, script, new_id).await
    }

    #[tokio::test]
    async fn an_id_counts_however_the_command_ends() {
        for script in ["echo 7; echo welcome; echo 42", "echo 42; kill -9 $$"] {
            assert_eq!(submitted(script).await, Submitted::Job("42".into()));
        }
    }

    #[tokio::test]
    async fn a_refusal_keeps_the_sites_explanation() {
        let script = "printf 'no account\\n\\nsee the wiki\\nsubmission failed\\n' >&2; exit 1";
        let reason = "no account see the wiki submission failed".to_owned();

        assert_eq!(submitted(script).await, Submitted::Refused(reason));
    }

    #[tokio::test]
    async fn silence_half_an_id_and_a_timeout_leave_the_outcome_unknown() {
        for script in [
            "true",
            "printf 4",
            "kill -9 $$",
            "echo Socket timed out on send/recv >&2; exit 1",
            "printf '%02000d\\nSocket timed out\\n' 0 >&2; exit 1",
            "(echo Socket timed out; seq -f 'help %g' 20) >&2; exit 1",
            "echo Socket timed out; echo welcome >&2; exit 1",
        ] {
            let outcome = submitted(script).await;
            assert!(matches!(outcome, Submitted::Unknown(_)), "{script}");
        }
    }

    #[tokio::test]
    async fn the_job_inherits_nothing_of_hpctops() {
        let script = "env | grep -c -e ^HPCTOP_S -e ^HPCTOP_ID -e ^HPCTOP_LC";
        assert_eq!(submitted(script).await, Submitted::Job("0".into()));
    }
}
