//! The one table of what keys can do. The keymap, help, the palette and the docs all come from it.

use crate::model::{Action, Signal};

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
pub enum Section {
    Views,
    Moving,
    Tables,
    Jobs,
    Actions,
    Logs,
    #[strum(serialize = "GPUs and storage")]
    Resources,
    General,
}

/// What the table says of one verb.
struct Entry {
    section: Section,
    default_keys: &'static [&'static str],
    help: &'static str,
}

macro_rules! verbs {
    ($($section:ident {
        $($verb:ident [$($key:literal),*] $help:literal $(=> $action:expr)?,)*
    })*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::VariantArray)]
        #[strum(serialize_all = "snake_case")]
        pub enum Verb {
            $($($verb,)*)*
        }

        impl Verb {
            fn entry(self) -> Entry {
                match self {
                    $($(Self::$verb => Entry {
                        section: Section::$section,
                        default_keys: &[$($key),*],
                        help: $help,
                    },)*)*
                }
            }

            /// What it asks of a scheduler. A value in it is a placeholder for the user's own.
            pub fn action(self) -> Option<Action> {
                match self {
                    $($($(Self::$verb => Some($action),)?)*)*
                    _ => None,
                }
            }
        }
    };
}

// The list of verbs. Each has a name, which the config file spells in snake_case, its default
// keys and its help. One that changes jobs names its action too.
verbs! {
    Views {
        Overview ["1"] "overview",
        Jobs ["2"] "jobs",
        Nodes ["3"] "nodes",
        Gpus ["4"] "GPUs",
        Quotas ["5"] "quotas",
        Queues ["6"] "queues",
        History ["7"] "history",
        NextView ["tab"] "next view",
        PreviousView ["backtab"] "previous view",
        NextPane ["p"] "next pane",
        Zoom ["z"] "zoom the pane",
        Inspector ["i"] "show or hide the inspector",
    }
    Moving {
        Up ["up", "k"] "up",
        Down ["down", "j"] "down",
        Fold ["left"] "fold, or left",
        Unfold ["right"] "unfold, or right",
        PageUp ["pageup"] "page up",
        PageDown ["pagedown"] "page down",
        Top ["g", "home"] "to the top",
        Bottom ["G", "end"] "to the end",
    }
    Tables {
        Filter ["/"] "filter, or search a log",
        SavedFilter ["f"] "next named filter",
        Back ["esc"] "go back, or clear",
        Everyone ["a"] "mine or everyone's",
        Sort ["s"] "sort by the next column",
        Reverse ["S"] "reverse the order",
        Group ["b"] "group by user, queue, …",
        Layout ["t"] "map or table; all or idle",
    }
    Jobs {
        Details ["enter"] "details",
        Mark ["space"] "mark the row",
        MarkAll ["*"] "mark all that are shown",
        Record ["v"] "the scheduler's record",
        Script ["B"] "the batch script",
        CopyId ["y"] "copy the id",
        CopyPath ["Y"] "copy the log's path",
        Shell ["!"] "a shell in its directory",
        EnterJob ["x"] "a shell in the job, as by ssh",
        Forward ["F"] "tunnel to Jupyter or any port",
    }
    Actions {
        Cancel ["c"] "cancel" => Action::Cancel,
        Hold ["H"] "hold" => Action::Hold,
        Release ["R"] "release" => Action::Release,
        Requeue ["Q"] "requeue" => Action::Requeue,
        Resubmit ["A"] "submit it again, with changes",
        Signal ["K"] "send a signal" => Action::Signal(Signal::Usr1),
        Modify ["M"] "change a waiting job" => Action::Modify,
        TimeLimit ["T"] "change the time limit" => Action::TimeLimit(0),
        ClearError ["E"] "clear an error state" => Action::ClearError,
    }
    Logs {
        Log ["l"] "follow the log",
        SideLog ["L"] "keep the log beside the table",
        OtherStream ["e"] "stdout or stderr",
        Wrap ["w"] "wrap long lines",
        NextMatch ["n"] "next match",
        PreviousMatch ["N"] "previous match",
        NextTask ["]"] "next task's log",
        PreviousTask ["["] "previous task's log",
        LogPath ["P"] "correct the path of the log",
    }
    Resources {
        Take ["o"] "the line that gets this GPU",
        Start ["O"] "start an interactive job",
        Watch ["W"] "tell me when one is free",
        MoreGpus ["+"] "ask for one GPU more",
        FewerGpus ["-"] "ask for one GPU fewer",
        Scan ["u"] "what fills this directory",
    }
    General {
        Refresh ["r"] "refresh",
        Hosts ["C"] "hosts and their errors",
        Disconnect ["d"] "end a connection or a forward",
        Attention ["I"] "all that needs attention",
        Dismiss ["D"] "dismiss the first of those",
        Notices ["m"] "past notices",
        Theme ["ctrl-t"] "try the next theme",
        Palette [":"] "search all of these",
        Help ["?"] "help",
        Suspend ["ctrl-z"] "suspend",
        Quit ["q"] "quit",
    }
}

impl Verb {
    /// As the config file names it.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn section(self) -> Section {
        self.entry().section
    }

    pub fn default_keys(self) -> &'static [&'static str] {
        self.entry().default_keys
    }

    pub fn help(self) -> &'static str {
        self.entry().help
    }

    /// Read-only mode removes these.
    pub fn changes_things(self) -> bool {
        self.section() == Section::Actions
            || matches!(
                self,
                Self::Shell | Self::EnterJob | Self::Forward | Self::Start
            )
    }
}
