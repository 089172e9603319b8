//! Asks seldom what changes seldom.

use crate::{
    source::{Error, Result, succeeded},
    transport::{Command, Shell},
};
use std::time::{Duration, Instant};
use tokio::sync::Mutex;

const TIMEOUT_SECONDS: u64 = 10;

/// A command whose answer, or failure, is reused for a while.
pub struct CachedCommand {
    /// `None` if the host lacks the tool. The answer is then empty.
    command: Option<&'static str>,
    /// What a real answer contains, in lower case.
    sign: &'static str,
    lifetime: Duration,
    last: Mutex<Option<Answer>>,
}

struct Answer {
    received: Instant,
    text: Result<String>,
}

impl CachedCommand {
    pub fn new(command: Option<&'static str>, sign: &'static str, lifetime: Duration) -> Self {
        Self {
            command,
            sign,
            lifetime,
            last: Mutex::default(),
        }
    }

    pub fn is_there(&self) -> bool {
        self.command.is_some()
    }

    pub async fn ask(&self, shell: &Shell) -> Result<String> {
        let Some(command) = self.command else {
            return Ok(String::new());
        };

        let mut last = self.last.lock().await;
        if let Some(answer) = last.as_ref()
            && answer.received.elapsed() <= self.lifetime
        {
            return answer.text.clone();
        }

        let text = self.run(shell, command).await;
        *last = Some(Answer {
            received: Instant::now(),
            text: text.clone(),
        });
        text
    }

    async fn run(&self, shell: &Shell, script: &str) -> Result<String> {
        let tool = script.split(' ').next().unwrap_or(script);
        let command = Command::new(script).timeout(TIMEOUT_SECONDS);
        let output = succeeded(tool, shell.run(command).await)?;

        let text = output.text().into_owned();
        if !text.to_lowercase().contains(self.sign) {
            let why = format!("cannot parse the output of {tool}");
            return Err(Error::Unparsable(why));
        }

        Ok(text)
    }
}
