//! Follows a job's log, also through lost connections.

use crate::{
    model::{Job, log::LogText, units},
    poll::{pace::seconds, session::CurrentSession},
    source::{self, Error, LogChunk, LogPosition},
};
use std::{sync::Arc, time::Duration};

const PACE: Duration = seconds(1);

/// A log that has been still for this many reads, which is a minute, is read less often.
const STILL_AFTER: u32 = 60;
const STILL_PACE: Duration = seconds(4);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct LogView {
    pub path: String,
    pub text: Arc<LogText>,
    /// Why there is nothing, or nothing new.
    pub trouble: Option<String>,
}

pub struct LogFollower<'a> {
    current: &'a CurrentSession,
    view: LogView,
    position: LogPosition,
    /// What to say while the file does not exist.
    if_missing: String,
    has_read: bool,
    /// How many reads in a row have found nothing new.
    quiet_reads: u32,
}

impl<'a> LogFollower<'a> {
    /// Fails if the job has no log to follow.
    pub async fn open(
        current: &'a CurrentSession,
        job: Arc<Job>,
        stderr: bool,
    ) -> source::Result<Self> {
        let details = current.get()?.details(&job).await?;
        let Some(logs) = details.logs else {
            let why = "the scheduler does not say where its log is";
            return Err(Error::Unsupported(why.to_owned()));
        };

        let path = match logs.stderr {
            Some(path) if stderr => path,
            _ => logs.stdout,
        };
        let yet = if job.is_over() { "" } else { " yet" };
        let hint = logs.if_missing.unwrap_or_default();

        Ok(Self {
            current,
            view: LogView {
                path,
                ..LogView::default()
            },
            position: LogPosition::default(),
            if_missing: format!("The file does not exist{yet}. {hint}"),
            has_read: false,
            quiet_reads: 0,
        })
    }

    /// Returns after the first read, and from then on whenever the view has changed.
    pub async fn next_view(&mut self) -> LogView {
        if !self.has_read {
            self.has_read = true;
            self.update().await;
            return self.view.clone();
        }

        loop {
            let is_still = self.quiet_reads >= STILL_AFTER;
            tokio::time::sleep(if is_still { STILL_PACE } else { PACE }).await;

            if self.update().await {
                return self.view.clone();
            }
        }
    }

    /// Reads once, and says whether that changed the view.
    async fn update(&mut self) -> bool {
        let (chunk, trouble) = match self.read().await {
            Ok(Some(chunk)) => (chunk, None),
            Ok(None) => (LogChunk::default(), Some(self.if_missing.clone())),
            Err(error) => (LogChunk::default(), Some(error.to_string())),
        };

        let has_new_text = chunk != LogChunk::default();
        if has_new_text {
            self.append(&chunk);
            self.quiet_reads = 0;
        } else {
            self.quiet_reads = self.quiet_reads.saturating_add(1);
        }

        let has_new_trouble = trouble != self.view.trouble;
        self.view.trouble = trouble;
        has_new_text || has_new_trouble
    }

    async fn read(&mut self) -> source::Result<Option<LogChunk>> {
        let session = self.current.get()?;
        let machine = &session.site.machine;
        machine.read_log(&self.view.path, &mut self.position).await
    }

    fn append(&mut self, chunk: &LogChunk) {
        let text = Arc::make_mut(&mut self.view.text);

        if chunk.restarted {
            text.remark("the file was truncated or replaced");
        }
        if chunk.skipped > 0 {
            text.remark(&format!("{} not read", units::bytes(chunk.skipped)));
        }
        text.push(&chunk.bytes);
    }
}
