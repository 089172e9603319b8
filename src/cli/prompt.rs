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
    BufReader::new(terminal)
        .read_line(&mut answer)
        .ok()
        .filter(|&read| read > 0)?;
    Some(answer.trim().to_owned())
}

pub fn agrees(question: &str) -> bool {
    ask(&format!("{question} [y/N]"))
        .is_some_and(|answer| ["y", "yes"].contains(&answer.to_lowercase().as_str()))
}

/// A script's output may be piped while its user still sits at the terminal.
pub fn has_terminal() -> bool {
    (std::io::stdin().is_terminal() || std::io::stderr().is_terminal())
        && File::open("/dev/tty").is_ok()
}

/// Puts ssh's questions, one at a time. Without a terminal there is nobody to ask.
pub fn prompter() -> Option<Prompter> {
    let (prompter, mut prompts) = tokio::sync::mpsc::unbounded_channel::<Prompt>();
    has_terminal().then(|| {
        std::thread::spawn(move || {
            while let Some(prompt) = prompts.blocking_recv() {
                let question = format!(
                    "{}: {}",
                    prompt.host,
                    text::clean_lines(prompt.text.trim_end())
                );
                let answer = if prompt.is_secret() {
                    rpassword::prompt_password(format!("{question} ")).ok()
                } else {
                    ask(&question)
                };
                // An empty answer declines, which costs no attempt.
                if let Some(answer) = answer.filter(|answer| !answer.is_empty()) {
                    _ = prompt.reply.send(answer);
                }
            }
        });
        prompter
    })
}
