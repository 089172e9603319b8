//! The verbs that belong to no one view or dialog.

pub(super) mod action;
pub(super) mod any_view;
pub(super) mod command;
pub(super) mod enter;
pub(super) mod everywhere;
mod forward;
pub(super) mod job;
mod resubmit;

use super::{App, shared::Shared, views::View};
use crate::config::Verb;

/// A handler that is told which verb it was called for.
pub(super) type AppVerb = fn(&mut App, Verb);

/// A handler that works on whichever view has the focus.
pub(super) type ViewVerb = fn(&mut dyn View, &mut Shared);
