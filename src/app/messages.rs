//! What the dashboard has told the user: the line on screen, and the journal to look back at.

use crate::{
    config::Role,
    model::{Note, Time},
};
use std::collections::VecDeque;

const JOURNAL_LENGTH: usize = 300;
/// How many seconds a plain remark shows.
const BRIEFLY: Time = 4;
/// How many seconds any other message shows.
const LONG_ENOUGH_TO_READ: Time = 10;

#[derive(Debug, Clone)]
pub struct Message {
    pub at: Time,
    pub role: Role,
    pub text: String,
}

/// Something to say, and in which colour.
#[derive(Debug, Clone, PartialEq)]
pub struct Remark {
    pub text: String,
    pub role: Role,
}

impl Remark {
    pub fn new(text: impl Into<String>, role: Role) -> Self {
        Self {
            text: text.into(),
            role,
        }
    }

    pub fn plain(text: impl Into<String>) -> Self {
        Self::new(text, Role::Muted)
    }

    pub fn warning(text: impl Into<String>) -> Self {
        Self::new(text, Role::Warning)
    }

    pub fn bad(text: impl Into<String>) -> Self {
        Self::new(text, Role::Bad)
    }
}

impl From<Note> for Remark {
    fn from(note: Note) -> Self {
        match note {
            Note::Info(text) => Self::plain(text),
            Note::Warning(text) => Self::warning(text),
        }
    }
}

#[derive(Default)]
pub struct Messages {
    /// The line that shows for a while.
    pub toast: Option<Message>,
    /// Notices and the results of actions, newest first.
    pub journal: VecDeque<Message>,
    /// How many the journal has ever taken.
    pub recorded: u64,
}

impl Messages {
    /// Shows a message, and keeps it to look back at.
    pub fn record(&mut self, message: Message) {
        self.journal.truncate(JOURNAL_LENGTH - 1);
        self.journal.push_front(message.clone());
        self.recorded += 1;

        self.toast = Some(message);
    }

    pub fn expire_toast(&mut self, now: Time) {
        self.toast.take_if(|toast| {
            let lifetime = match toast.role {
                Role::Text => BRIEFLY,
                _ => LONG_ENOUGH_TO_READ,
            };

            toast.at + lifetime <= now
        });
    }

    /// The reply to one key says nothing of the next.
    pub fn dismiss_reply(&mut self) {
        self.toast.take_if(|toast| toast.role == Role::Waiting);
    }
}
