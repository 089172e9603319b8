//! What can lie over a view, a file each. Each holds its own state and takes its own keys.

pub mod attention;
pub mod confirm;
pub mod confirm_command;
pub mod destination;
pub mod forward;
pub mod gpu;
pub mod help;
pub mod hosts;
pub mod job;
pub mod log;
pub mod log_path;
pub mod login;
pub mod modify;
pub mod notices;
pub mod output;
mod page;
pub mod palette;
pub mod parameter;
pub mod repoint;
pub mod resubmit;
pub mod setback;
pub mod start;
pub mod take;
pub mod text;

pub use page::{Fetched, Scroll};

use super::{
    handler::{Dispatch, Hint, hint},
    input_field,
    movement::Movement,
    shared::{Asked, Shared},
    subject::Subject,
};
use crate::{
    config::{Key, Verb},
    model::{Field, Selection},
    poll::Answer,
};
use tui_input::Input;

macro_rules! dialogs {
    ($($name:ident($dialog:ty),)*) => {
        #[allow(clippy::large_enum_variant, reason = "only a few are ever open")]
        pub enum AnyDialog {
            $($name($dialog),)*
        }

        $(impl From<$dialog> for AnyDialog {
            fn from(dialog: $dialog) -> Self {
                Self::$name(dialog)
            }
        })*

        impl AnyDialog {
            pub fn get(&self) -> &dyn Dialog {
                match self {
                    $(Self::$name(dialog) => dialog,)*
                }
            }

            pub fn get_mut(&mut self) -> &mut dyn Dialog {
                match self {
                    $(Self::$name(dialog) => dialog,)*
                }
            }
        }
    };
}

// The list of dialogs.
dialogs! {
    Attention(attention::AttentionList),
    Confirm(confirm::ConfirmDialog),
    ConfirmCommand(confirm_command::ConfirmCommand),
    Destination(destination::DestinationList),
    Forward(forward::ForwardDialog),
    Gpu(gpu::GpuPage),
    Help(help::HelpPage),
    Hosts(hosts::HostsDialog),
    Job(job::JobPage),
    Log(log::Log),
    LogPath(log_path::LogPathDialog),
    Modify(modify::ModifyDialog),
    Notices(notices::NoticesPage),
    Output(output::OutputPage),
    Palette(palette::Palette),
    Parameter(parameter::ParameterDialog),
    Repoint(repoint::RepointDialog),
    Resubmit(resubmit::ResubmitDialog),
    Setback(setback::Setback),
    Start(start::StartDialog),
    Take(take::TakePage),
    Text(text::TextPage),
}

impl AnyDialog {
    pub fn is_awaiting(&self, asked: Asked) -> bool {
        self.get().awaits() == Some(asked)
    }
}

/// The defaults suit a page to read.
pub trait Dialog: Dispatch {
    /// The most useful first.
    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        vec![hint(Verb::Back, "back"), hint(Verb::Down, "scroll")]
    }

    /// The verb that opens a dialog closes it again, as Back does.
    fn closing_verb(&self) -> Verb {
        Verb::Details
    }

    fn on_movement(&mut self, _movement: Movement, _shared: &Shared) {}

    /// `Some` if it takes keys as they are, in place of verbs.
    fn as_modal(&mut self) -> Option<&mut dyn Modal> {
        None
    }

    /// Says whether it has used `key` as it is. Any other key becomes a verb.
    fn take_key(&mut self, _key: Key) -> bool {
        false
    }

    fn on_paste(&mut self, _text: &str) {}

    /// Takes the text of the input line. Says whether it has a use for that.
    fn on_search(&mut self, _text: &str, _is_final: bool, _shared: &mut Shared) -> bool {
        false
    }

    /// The inquiry that fills it. That is withdrawn when the dialog closes.
    fn awaits(&self) -> Option<Asked> {
        None
    }

    fn on_answer(&mut self, _answer: Answer) {}

    /// Does what had to wait for that answer.
    fn after_answer(&mut self, _shared: &mut Shared) {}

    fn on_close(&self, _shared: &mut Shared) {}

    /// Whether the verbs on a job, such as cancelling it, work here.
    fn takes_job_verbs(&self) -> bool {
        false
    }

    fn subject(&self, _shared: &Shared) -> Option<Subject> {
        None
    }

    /// What an action would reach.
    fn selection(&self, shared: &Shared) -> Option<Selection> {
        Some(self.subject(shared)?.selection())
    }
}

/// A dialog that takes every key, whatever the keymap says. Esc closes it. The mouse answers no
/// question there, and reaches nothing beneath it.
pub trait Modal {
    fn on_key(&mut self, key: Key, timing: Timing, shared: &mut Shared);

    /// Where pasted text goes.
    fn field(&mut self) -> Option<&mut Input> {
        None
    }

    fn paste(&mut self, text: &str) {
        if let Some(field) = self.field() {
            input_field::paste(field, text);
        }
    }

    fn on_wheel(&mut self, _movement: Movement, _shared: &Shared) {}

    fn on_field_click(&mut self, _field: Field) {}

    /// Takes Esc, if it has an earlier step to go back to. Says whether it had.
    fn step_back(&mut self) -> bool {
        false
    }

    /// Brings up to date whatever follows from `shared`. It is called after every event.
    fn settle(&mut self, _shared: &Shared) {}
}

/// Whether a person can have meant a key as the answer to the dialog on screen.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Timing {
    Deliberate,
    /// It came before the dialog was drawn, or so fast that it may be pasted text.
    Hasty,
}
