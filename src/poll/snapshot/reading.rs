//! What a snapshot keeps of one source: its value, age, error and pace.

use crate::{
    model::{Time, units},
    source::{self, Gaps, Partial},
};
use std::time::Duration;

/// A value is overdue once it is older than two of its source's periods and this many seconds.
const GRACE: u64 = 5;

/// The last good value of a source, and the failure since, if any.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading<T> {
    pub value: Option<T>,
    /// When the value was read, by our clock.
    pub at: Time,
    pub error: Option<String>,
    /// What the value lacks.
    pub gaps: Gaps,
    /// `None` while it is not polled.
    pub pace: Option<Duration>,
}

impl<T> Default for Reading<T> {
    fn default() -> Self {
        Self {
            value: None,
            at: 0,
            error: None,
            gaps: Gaps::default(),
            pace: None,
        }
    }
}

impl<T> Reading<T> {
    /// A failure leaves the last good value in place.
    pub fn record(&mut self, result: source::Result<Partial<T>>, now: Time) {
        match result {
            Ok(Partial { value, gaps }) => {
                self.value = Some(value);
                self.at = now;
                self.error = None;
                self.gaps = gaps;
            }
            Err(error) => self.error = Some(error.to_string()),
        }
    }

    /// `None` until the source has answered. History has a value even before that, which is what
    /// the queue remembers.
    pub fn age(&self, now: Time) -> Option<u64> {
        let has_answered = self.value.is_some() && self.at > 0;
        has_answered.then(|| units::between(self.at, now))
    }

    /// Whether it has failed, or its next value is overdue.
    pub fn is_stale(&self, now: Time) -> bool {
        if self.error.is_some() {
            return true;
        }

        match (self.age(now), self.pace) {
            (Some(age), Some(pace)) => age > 2 * pace.as_secs() + GRACE,
            _ => false,
        }
    }

    /// The same without its value, so that readings of all kinds can be listed together.
    pub fn status(&self) -> Reading<()> {
        Reading {
            value: self.value.is_some().then_some(()),
            at: self.at,
            error: self.error.clone(),
            gaps: self.gaps.clone(),
            pace: self.pace,
        }
    }
}
