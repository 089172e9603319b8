//! The page that lists the keys.

use super::{Dialog, Scroll};
use crate::{
    app::{handler::TakesVerbs, movement::Movement, shared::Shared},
    config::Verb,
};

#[derive(Default)]
pub struct HelpPage {
    pub scroll: Scroll,
}

impl TakesVerbs for HelpPage {}

impl Dialog for HelpPage {
    fn closing_verb(&self) -> Verb {
        Verb::Help
    }

    fn on_movement(&mut self, movement: Movement, shared: &Shared) {
        self.scroll.apply(movement, shared);
    }
}
