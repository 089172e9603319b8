//! Questions on the terminal, for the subcommands.

use crate::{
    model::text,
    transport::{Prompt, Prompter},
};
use std::{
    fs::File,
    io::{BufRead, BufReader, IsTerminal, Write},
};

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
        while let Some(prompt) = prompts.blocking_recv() {
            relay(prompt);
        }
    });
    Some(prompter)
}

/// Asks the user one of ssh's questions, and sends back the answer.
fn relay(prompt: Prompt) {
    let words = text::clean_lines(prompt.text.trim_end());
    let question = format!("{}: {words}", prompt.host);

    let answer = if prompt.is_secret() {
        rpassword::prompt_password(format!("{question} ")).ok()
    } else {
        ask(&question)
    };

    // An empty answer declines, which costs no login attempt.
    if let Some(answer) = answer
        && !answer.is_empty()
    {
        _ = prompt.reply.send(answer);
    }
}
