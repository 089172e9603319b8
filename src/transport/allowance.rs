//! How much a command may print. Endless output is refused within seconds, however slow the link.

use super::{Command, Error};
use std::time::Duration;
use tokio::time::Instant;

const MAX_STDERR: usize = 128 << 10;
/// The most that may come without a record.
const MAX_STRETCH: usize = 64 << 20;
/// A stretch of this size must end soon.
const LONG_STRETCH: usize = 512 << 10;
const STRETCH_PATIENCE: Duration = Duration::from_secs(6);

pub struct Allowance {
    cap: usize,
    landmark: Option<String>,
    stdout: usize,
    stderr: usize,
    /// The bytes since the last landmark, and when they became a long stretch.
    stretch: usize,
    long_since: Option<Instant>,
}

impl Allowance {
    pub fn of(command: &Command) -> Self {
        Self {
            cap: command.cap,
            landmark: command.landmark.clone(),
            stdout: 0,
            stderr: 0,
            stretch: 0,
            long_since: None,
        }
    }

    /// For a command that answers one request after another.
    pub fn renew(&mut self) {
        self.stdout = 0;
        self.stderr = 0;
        self.end_stretch();
    }

    pub fn spend_on_stdout(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.stdout = self.stdout.saturating_add(bytes.len());
        if self.stdout > self.cap {
            return Err(Error::TooLarge(self.cap));
        }

        let landmark = self.landmark.as_ref().map(String::as_bytes);
        if landmark.is_some_and(|landmark| memchr::memmem::find(bytes, landmark).is_some()) {
            self.end_stretch();
            return Ok(());
        }

        self.stretch += bytes.len();
        if self.stretch < LONG_STRETCH {
            return Ok(());
        }
        let lasted = self.long_since.get_or_insert_with(Instant::now).elapsed();
        if self.stretch > MAX_STRETCH || lasted > STRETCH_PATIENCE {
            Err(Error::Endless)
        } else {
            Ok(())
        }
    }

    pub fn spend_on_stderr(&mut self, line: &str) -> Result<(), Error> {
        self.stderr += line.len() + 1;
        if self.stderr > MAX_STDERR {
            Err(Error::Endless)
        } else {
            Ok(())
        }
    }

    fn end_stretch(&mut self) {
        self.stretch = 0;
        self.long_since = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// After how many seconds a listing that brings 512 KiB of `text` each second is refused.
    async fn refused_after(text: &str) -> Option<u64> {
        let mut allowance = Allowance::of(&Command::listing("", "</Job>"));
        let chunk = text.repeat((512usize << 10).div_ceil(text.len()));

        for second in 1..=100 {
            tokio::time::sleep(Duration::from_secs(1)).await;
            if allowance.spend_on_stdout(chunk.as_bytes()).is_err() {
                return Some(second);
            }
        }
        None
    }

    #[tokio::test(start_paused = true)]
    async fn on_a_slow_link_noise_is_refused_soon_and_a_long_listing_is_not() {
        assert_eq!(refused_after("y\n").await, Some(8));
        assert_eq!(refused_after("<Job></Job>").await, None);
    }
}
