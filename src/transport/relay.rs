//! A shell on a compute node, reached from the host's shell without another SSH channel.

use super::{Batch, Command, Error, Output, Piece, Running, Shell, last_words, quote};
use std::time::Duration;

/// Runs scripts on the node, one call at a time. Dropping it logs out.
pub struct Relay {
    shell: Shell,
    running: Running,
    /// A sleeping process whose stdout is the inner shell's stdin. Scripts are written in its name.
    feeder: u32,
}

impl Relay {
    /// `entry` is a command that reads a shell script on stdin and runs it on the node.
    pub async fn open(shell: &Shell, entry: &str) -> Result<Self, String> {
        let token = shell.token();
        let feeder =
            quote(r#"echo "export LC_ALL=C; echo; echo HPCTOP-FEEDER $$"; exec sleep 2147483647"#);
        let script = format!(
            "sh -c {feeder} | {{ {{ {entry}; }} 2>&1; printf '\\n%s\\n' {}; }}",
            quote(&gone(token))
        );
        let running = shell
            .start(Command::feed(script))
            .map_err(|error| error.to_string())?;
        let mut relay = Self {
            shell: shell.clone(),
            running,
            feeder: 0,
        };
        let mut said = Vec::new();
        let feeder = |said: &[u8]| {
            String::from_utf8_lossy(said)
                .lines()
                .find_map(|line| line.strip_prefix("HPCTOP-FEEDER ")?.parse().ok())
        };
        match relay.read(&mut said, 30, "HPCTOP-FEEDER ", feeder).await {
            Ok(feeder) => Ok(Self { feeder, ..relay }),
            Err(Error::Disconnected) => Err(last_words(&String::from_utf8_lossy(&said))),
            Err(error) => Err(error.to_string()),
        }
    }

    /// After an error the relay is out of step, and must be dropped.
    pub async fn run_all<const N: usize>(
        &mut self,
        scripts: [&str; N],
        seconds: u64,
    ) -> Result<[Output; N], Error> {
        let batch = Batch::new(scripts, self.shell.token());
        self.running.renew_allowance();
        self.shell.write_to_stdout_of(self.feeder, &batch.script);
        let mark = self.shell.token().to_owned();
        self.read(&mut Vec::new(), seconds, &mark, |said| {
            batch.split(said).try_into().ok()
        })
        .await
    }

    /// `done` is tried after each line that starts with `mark`.
    async fn read<T>(
        &mut self,
        said: &mut Vec<u8>,
        seconds: u64,
        mark: &str,
        done: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<T, Error> {
        let gone = gone(self.shell.token());
        let lines = async {
            let mut line_start = 0;
            loop {
                let Piece::Bytes(part) = self.running.next().await? else {
                    return Err(Error::Disconnected);
                };
                said.extend(part);
                if !said.ends_with(b"\n") {
                    continue;
                }

                let line = &said[line_start..];
                if line.starts_with(gone.as_bytes()) {
                    said.truncate(line_start);
                    return Err(Error::Disconnected);
                }
                if line.starts_with(mark.as_bytes())
                    && let Some(reply) = done(said)
                {
                    return Ok(reply);
                }
                line_start = said.len();
            }
        };
        tokio::time::timeout(Duration::from_secs(seconds), lines)
            .await
            .map_err(|_| Error::Timeout(seconds))?
    }
}

fn gone(token: &str) -> String {
    format!("{token}-gone")
}
