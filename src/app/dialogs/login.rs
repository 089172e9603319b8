//! The questions of logins, such as for a password or a one-time code. They lie over every other
//! dialog, as ssh is waiting.

use crate::{
    app::input_field,
    config::Key,
    transport::{Prompt, PromptKind},
};
use crossterm::event::KeyCode;
use std::collections::VecDeque;
use tui_input::Input;

#[derive(Default)]
pub struct LoginPrompts {
    waiting: VecDeque<Prompt>,
    /// What has been typed for the first.
    pub answer: Input,
    /// Whether the last key was an Enter on an empty answer, which a second one sends.
    doubts_empty_answer: bool,
}

impl LoginPrompts {
    /// The one on screen.
    pub fn current(&self) -> Option<&Prompt> {
        self.waiting.front()
    }

    pub fn is_open(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn doubts_empty_answer(&self) -> bool {
        self.doubts_empty_answer
    }

    /// A question goes before the notices, which may stay for as long as a phone takes.
    pub fn push(&mut self, prompt: Prompt) {
        self.drop_expired();

        let place = match prompt.kind {
            PromptKind::Notice => self.waiting.len(),
            _ => self
                .waiting
                .partition_point(|other| other.kind != PromptKind::Notice),
        };
        if place == 0 {
            self.clear_answer();
        }
        self.waiting.insert(place, prompt);
    }

    pub fn decline_all(&mut self) {
        self.waiting.clear();
    }

    pub fn on_key(&mut self, key: Key) {
        let is_notice = self
            .current()
            .is_some_and(|prompt| prompt.kind == PromptKind::Notice);

        match key.code {
            KeyCode::Esc => self.decline(),
            _ if is_notice => {}
            KeyCode::Enter => self.submit(),
            _ => {
                self.doubts_empty_answer = false;
                input_field::edit(&mut self.answer, key);
            }
        }
    }

    /// A login that has gone on, or has ended, takes its prompt with it.
    pub fn drop_expired(&mut self) {
        let has_expired = |prompt: &Prompt| prompt.reply.is_closed();

        if self.current().is_some_and(has_expired) {
            self.clear_answer();
        }
        self.waiting.retain(|prompt| !has_expired(prompt));
    }

    fn submit(&mut self) {
        let is_invited = self.current().is_some_and(Prompt::invites_empty_answer);
        if self.answer.value().is_empty() && !is_invited && !self.doubts_empty_answer {
            self.doubts_empty_answer = true;
            return;
        }

        if let Some(prompt) = self.waiting.pop_front() {
            // The login may have ended meanwhile.
            _ = prompt.reply.send(self.answer.value_and_reset());
        }
        self.clear_answer();
    }

    /// A prompt that is dropped unanswered is declined.
    fn decline(&mut self) {
        self.waiting.pop_front();
        self.clear_answer();
    }

    fn clear_answer(&mut self) {
        self.answer.reset();
        self.doubts_empty_answer = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::sync::oneshot;

    fn push(prompts: &mut LoginPrompts, kind: PromptKind, text: &str) -> oneshot::Receiver<String> {
        let (reply, answer) = oneshot::channel();
        prompts.push(Prompt {
            host: "h".to_owned(),
            kind,
            text: text.to_owned(),
            reply,
        });
        answer
    }

    #[test]
    fn a_question_does_not_wait_behind_a_notice_or_take_what_was_pasted_on_it() {
        let mut prompts = LoginPrompts::default();
        let notice = push(&mut prompts, PromptKind::Notice, "Touch your key");
        input_field::paste(&mut prompts.answer, "stray");
        let mut answer = push(&mut prompts, PromptKind::Secret, "Press Enter");

        prompts.submit();
        assert_eq!(answer.try_recv().unwrap(), "");
        assert_eq!(prompts.current().unwrap().text, "Touch your key");

        drop(notice);
        prompts.drop_expired();
        assert!(!prompts.is_open());
    }

    #[test]
    fn an_empty_answer_that_was_not_invited_takes_a_second_enter() {
        let mut prompts = LoginPrompts::default();
        let mut answer = push(&mut prompts, PromptKind::Secret, "Password:");

        prompts.submit();
        assert!(answer.try_recv().is_err());

        prompts.submit();
        assert_eq!(answer.try_recv().unwrap(), "");
    }
}
