//! The questions of logins, such as for a password or a one-time code. They lie over every other
//! dialog, as ssh is waiting.

use crate::{app::input_field, config::Key, transport::Prompt};
use crossterm::event::KeyCode;
use std::collections::VecDeque;
use tui_input::Input;

#[derive(Default)]
pub struct LoginPrompts {
    waiting: VecDeque<Prompt>,
    /// What has been typed for the first.
    pub answer: Input,
}

impl LoginPrompts {
    /// The one on screen.
    pub fn current(&self) -> Option<&Prompt> {
        self.waiting.front()
    }

    pub fn is_open(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn push(&mut self, prompt: Prompt) {
        self.waiting.push_back(prompt);
    }

    pub fn decline_all(&mut self) {
        self.waiting.clear();
    }

    pub fn on_key(&mut self, key: Key) {
        match key.code {
            KeyCode::Enter => self.submit(),
            KeyCode::Esc => self.decline(),
            _ => input_field::edit(&mut self.answer, key),
        }
    }

    /// A login that has timed out takes its question with it.
    pub fn drop_expired(&mut self) {
        if self
            .current()
            .is_some_and(|prompt| prompt.reply.is_closed())
        {
            self.decline();
        }
    }

    fn submit(&mut self) {
        // An empty answer is a slip, and would cost an attempt.
        if self.answer.value().is_empty() {
            return;
        }

        if let Some(prompt) = self.waiting.pop_front() {
            // The login may have ended meanwhile.
            _ = prompt.reply.send(self.answer.value_and_reset());
        }
    }

    /// A prompt that is dropped unanswered is declined.
    fn decline(&mut self) {
        self.waiting.pop_front();
        self.answer.reset();
    }
}
