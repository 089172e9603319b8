//! The page of past notices.

use super::{Dialog, Scroll};
use crate::{
    app::{handler::TakesVerbs, movement::Movement, shared::Shared},
    config::Verb,
};

#[derive(Default)]
pub struct NoticesPage {
    pub scroll: Scroll,
}

impl TakesVerbs for NoticesPage {}

impl Dialog for NoticesPage {
    fn closing_verb(&self) -> Verb {
        Verb::Notices
    }

    fn on_movement(&mut self, movement: Movement, shared: &Shared) {
        self.scroll.apply(movement, shared);
    }
}
