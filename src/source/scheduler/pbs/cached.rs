//! Asks seldom what changes seldom.

use crate::{
    source::{Error, Result, cached::Cached, succeeded},
    transport::{Command, Shell},
};
use std::time::Duration;

const TIMEOUT_SECONDS: u64 = 10;

/// A command whose answer, or failure, is reused for a while.
pub struct CachedCommand {
    /// `None` if the host lacks the tool. The answer is then empty.
    command: Option<&'static str>,
    /// What a real answer contains, in lower case.
    sign: &'static str,
    lifetime: Duration,
    last: Cached<String>,
}

impl CachedCommand {
    pub fn new(command: Option<&'static str>, sign: &'static str, lifetime: Duration) -> Self {
        Self {
            command,
            sign,
            lifetime,
            last: Cached::default(),
        }
    }

    pub fn is_there(&self) -> bool {
        self.command.is_some()
    }

    pub async fn ask(&self, shell: &Shell) -> Result<String> {
        let Some(command) = self.command else {
            return Ok(String::new());
        };

        let text = self
            .last
            .get(self.lifetime, self.run(shell, command))
            .await?;
        Ok(text.as_ref().clone())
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
