//! A page of plain text, such as a batch script or the results of an action.

use super::{Dialog, Fetched, Scroll};
use crate::{
    app::{
        handler::TakesVerbs,
        movement::Movement,
        shared::{Asked, Shared},
    },
    poll::Answer,
};

pub struct TextPage {
    pub title: String,
    pub text: Fetched<String>,
    pub scroll: Scroll,
    asked: Option<Asked>,
}

impl TextPage {
    pub fn new(title: String, text: String) -> Self {
        Self {
            title,
            text: Fetched::Ready(text),
            scroll: Scroll::default(),
            asked: None,
        }
    }

    /// A page for a document that is on its way.
    pub fn awaiting(title: String, asked: Asked) -> Self {
        Self {
            title,
            text: Fetched::Awaited,
            scroll: Scroll::default(),
            asked: Some(asked),
        }
    }
}

impl TakesVerbs for TextPage {}

impl Dialog for TextPage {
    fn on_movement(&mut self, movement: Movement, shared: &Shared) {
        self.scroll.apply(movement, shared);
    }

    fn awaits(&self) -> Option<Asked> {
        self.asked
    }

    fn on_answer(&mut self, answer: Answer) {
        match answer {
            Answer::Document(text) => self.text = Fetched::Ready(text),
            Answer::Failed(why) => self.text = Fetched::Failed(why),
            _ => {}
        }
    }
}
