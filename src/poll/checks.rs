//! The fresh listings that look for the effect of a command.

use super::{Session, Whose};
use crate::{model::Jobs, source, transport};
use std::time::Duration;
use tokio::time::{sleep, timeout};

/// The pause before each listing.
pub(super) const PAUSES: [Duration; 4] = [
    Duration::ZERO,
    Duration::from_millis(700),
    Duration::from_secs(2),
    Duration::from_secs(4),
];

/// How long the user waits for one listing.
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) struct Checks<'a> {
    session: &'a Session,
    whose: Whose,
    made: usize,
    failure: Option<source::Error>,
}

impl<'a> Checks<'a> {
    pub fn new(session: &'a Session, whose: Whose) -> Self {
        Self {
            session,
            whose,
            made: 0,
            failure: None,
        }
    }

    /// Gives `None` after the last listing, and in place of one that fails.
    pub async fn next(&mut self) -> Option<Jobs> {
        sleep(*PAUSES.get(self.made)?).await;
        self.made += 1;

        match self.session.read_jobs_in_time(self.whose).await {
            Ok(listing) => Some(listing),
            Err(error) => {
                self.failure = Some(error);
                None
            }
        }
    }

    /// Why the outcome of a command is unknown, if no listing has shown its effect.
    pub fn doubt(&self) -> String {
        match &self.failure {
            Some(error) => format!("it was sent, but the queue cannot be read: {error}"),
            None => "the scheduler accepted it, but the queue shows no change".to_owned(),
        }
    }
}

impl Session {
    pub(super) async fn read_jobs_in_time(&self, whose: Whose) -> source::Result<Jobs> {
        match timeout(PATIENCE, self.read_jobs(whose)).await {
            Ok(listing) => listing,
            Err(_) => Err(transport::Error::Timeout(PATIENCE.as_secs()).into()),
        }
    }
}
