//! What a polled source is: a name, a pace, a way to read it, and a few rules.

use crate::poll::{Demand, Session, Snapshot, SourceName};
use futures_util::{FutureExt, future::BoxFuture};
use std::{sync::Arc, time::Duration};

/// What a source's pace may depend on.
pub struct Conditions<'a> {
    pub demand: Demand,
    pub snapshot: &'a Snapshot,
    pub session: &'a Session,
}

/// The time from the start of one read to that of the next, or `None` while none is needed.
pub type Pace = fn(&Conditions) -> Option<Duration>;

/// What a source waits for before each read, besides its pace.
#[derive(Clone, Copy)]
pub enum Trigger {
    Nothing,
    /// A new snapshot that passes the test. Snapshots are tested at most once a second.
    Snapshot(fn(&Conditions) -> bool),
    /// A doubt whether the host has a twin.
    PossibleTwin,
}

/// What a read says of the source's future. A read that returns nothing means `Continue`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum AfterRead {
    Continue,
    Stop,
}

impl From<()> for AfterRead {
    fn from((): ()) -> Self {
        Self::Continue
    }
}

type Read = Box<dyn Fn(Arc<Session>) -> BoxFuture<'static, AfterRead> + Send + Sync>;

pub struct Source {
    /// It also says where the snapshot keeps the source's reading, with its age, error and pace.
    pub name: SourceName,
    pub pace: Pace,
    /// Reads the source once, and records the result in its reading.
    pub read: Read,
    pub trigger: Trigger,
    /// Whether the site's `min_interval` applies, as it does to all that asks the scheduler.
    pub obeys_min_interval: bool,
    /// Whether it lets the first listing of my jobs have the host to itself.
    pub starts_after_first_rows: bool,
    /// The pace while a source that has worked is failing, if that is not its usual one.
    pub retry_pace: Option<Duration>,
}

impl Source {
    /// A source that starts at once, obeys `min_interval`, and keeps its pace when it fails.
    pub fn new<F>(
        name: SourceName,
        pace: Pace,
        read: impl Fn(Arc<Session>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output: Into<AfterRead>> + Send + 'static,
    {
        Self {
            name,
            pace,
            read: Box::new(move |session| read(session).map(Into::into).boxed()),
            trigger: Trigger::Nothing,
            obeys_min_interval: true,
            starts_after_first_rows: false,
            retry_pace: None,
        }
    }

    pub fn triggered_by(self, trigger: Trigger) -> Self {
        Self { trigger, ..self }
    }

    pub fn ignoring_min_interval(self) -> Self {
        Self {
            obeys_min_interval: false,
            ..self
        }
    }

    pub fn after_first_rows(self) -> Self {
        Self {
            starts_after_first_rows: true,
            ..self
        }
    }

    pub fn retrying_every(self, pace: Duration) -> Self {
        Self {
            retry_pace: Some(pace),
            ..self
        }
    }

    /// The pace that it asks for. The timer may slow that down.
    pub fn wanted_pace(&self, conditions: &Conditions) -> Option<Duration> {
        let usual = (self.pace)(conditions)?;

        match self.retry_pace {
            Some(retry) if self.has_broken_down(conditions.snapshot) => Some(retry),
            _ => Some(usual),
        }
    }

    fn has_broken_down(&self, snapshot: &Snapshot) -> bool {
        let status = snapshot.status(&self.name);
        status.is_some_and(|status| status.value.is_some() && status.error.is_some())
    }
}
