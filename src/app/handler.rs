//! How a view or a dialog says which verbs it takes. Dispatch, hints and help all ask the same
//! function, so they cannot disagree.

use super::shared::Shared;
use crate::config::Verb;

/// What a verb does to a `T`.
pub type Handler<T> = fn(&mut T, &mut Shared);

pub trait TakesVerbs: Sized {
    /// What `verb` does here and now. `None` leaves it to the verbs that work everywhere.
    fn handler(&self, _verb: Verb) -> Option<Handler<Self>> {
        None
    }
}

/// [`TakesVerbs`], in a form that a trait object can have.
pub trait Dispatch {
    fn takes(&self, verb: Verb) -> bool;

    fn perform(&mut self, verb: Verb, shared: &mut Shared);
}

impl<T: TakesVerbs> Dispatch for T {
    fn takes(&self, verb: Verb) -> bool {
        self.handler(verb).is_some()
    }

    fn perform(&mut self, verb: Verb, shared: &mut Shared) {
        if let Some(handler) = self.handler(verb) {
            handler(self, shared);
        }
    }
}

/// A verb to name in the footer. It shows only while something takes that verb.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hint {
    pub verb: Verb,
    pub label: &'static str,
}

pub const fn hint(verb: Verb, label: &'static str) -> Hint {
    Hint { verb, label }
}
