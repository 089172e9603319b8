//! Questions on the terminal, for the subcommands.

use crate::{
    model::text,
    transport::{Prompt, PromptKind, Prompter},
};
use std::{
    fs::File,
    io::{BufRead, BufReader, IsTerminal, Write},
};

const CONFIRM_EMPTY: &str = "Press Enter again to send an empty answer, or Ctrl-C to give up:";

/// One line from the user. `None` if they end the input.
pub fn ask(question: &str) -> Option<String> {
    let mut terminal = File::options()
        .read(true)
        .write(true)
        .open("/dev/tty")
        .ok()?;

    // What was typed or pasted before the question is no answer to it.
    _ = rustix::termios::tcflush(&terminal, rustix::termios::QueueSelector::IFlush);
    write!(terminal, "{question} ").ok()?;

    let mut answer = String::new();
    match BufReader::new(terminal).read_line(&mut answer) {
        Ok(0) | Err(_) => None,
        Ok(_) => Some(answer.trim().to_owned()),
    }
}

pub fn agrees(question: &str) -> bool {
    let Some(answer) = ask(&format!("{question} [y/N]")) else {
        return false;
    };
    matches!(answer.to_lowercase().as_str(), "y" | "yes")
}

/// A script's output may be piped while its user still sits at the terminal.
pub fn has_terminal() -> bool {
    let is_attended = std::io::stdin().is_terminal() || std::io::stderr().is_terminal();
    is_attended && File::open("/dev/tty").is_ok()
}

/// Puts ssh's questions, one at a time. Without a terminal there is nobody to ask.
pub fn prompter() -> Option<Prompter> {
    if !has_terminal() {
        return None;
    }

    let (prompter, mut prompts) = tokio::sync::mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut notices = Vec::new();
        while let Some(prompt) = prompts.blocking_recv() {
            relay(prompt, &mut notices);
        }
    });
    Some(prompter)
}

/// Puts one of ssh's prompts to the user. `notices` holds the latest of each login, as dropping one
/// would end that login.
fn relay(prompt: Prompt, notices: &mut Vec<Prompt>) {
    let earlier = notices
        .iter()
        .position(|notice| notice.host == prompt.host && notice.reply.is_closed());
    let shown = earlier.map(|index| notices.remove(index).text);
    let words = text::clean_lines(unseen(&prompt.text, &shown.unwrap_or_default()).trim());
    let words = format!("{}: {words}", prompt.host);

    if prompt.kind == PromptKind::Notice {
        tell(&words);
        notices.push(prompt);
    } else if let Some(answer) = read_answer(&prompt, &words) {
        _ = prompt.reply.send(answer);
    }
}

/// `text` without the lines of a notice that is still on the terminal. Its last line always stays.
fn unseen(text: &str, shown: &str) -> String {
    let mut lines: Vec<_> = text.lines().collect();
    let last = lines.pop();

    lines.retain(|line| !shown.lines().any(|seen| seen == *line));
    lines.extend(last);
    lines.join("\n")
}

fn tell(words: &str) {
    if let Ok(mut terminal) = File::options().write(true).open("/dev/tty") {
        _ = writeln!(terminal, "{words}");
    }
}

/// `None` if the user ends the input, which declines and costs no login attempt.
fn read_answer(prompt: &Prompt, question: &str) -> Option<String> {
    let read = |question: &str| match prompt.kind {
        PromptKind::Secret => rpassword::prompt_password(format!("{question} ")).ok(),
        PromptKind::Confirmation | PromptKind::Notice => ask(question),
    };

    let answer = read(question)?;
    if answer.is_empty() && !prompt.invites_empty_answer() {
        return read(CONFIRM_EMPTY);
    }
    Some(answer)
}
