//! The one table of what keys can do. Dispatch, hints, help, the palette and the docs all come from it.

use crate::model::Action;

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

macro_rules! verbs {
    ($($section:ident { $($verb:ident [$($key:literal),*] $help:literal,)* })*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::VariantArray)]
        #[strum(serialize_all = "snake_case")]
        pub enum Verb { $($($verb,)*)* }

        impl Verb {
            fn row(self) -> (Section, &'static [&'static str], &'static str) {
                match self { $($(Self::$verb => (Section::$section, &[$($key),*], $help),)*)* }
            }
        }
    };
}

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
    }
    Actions {
        Cancel ["c"] "cancel",
        Hold ["H"] "hold",
        Release ["R"] "release",
        Requeue ["Q"] "requeue",
        Signal ["K"] "send a signal",
        TimeLimit ["T"] "change the time limit",
        ClearError ["E"] "clear an error state",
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
    }
    Resources {
        Take ["o"] "the line that gets this GPU",
        Watch ["W"] "tell me when one is free",
        Scan ["u"] "what fills this directory",
    }
    General {
        Refresh ["r"] "refresh",
        Hosts ["C"] "hosts and their errors",
        Disconnect ["d"] "disconnect, in hosts",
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
        self.row().0
    }

    pub fn default_keys(self) -> &'static [&'static str] {
        self.row().1
    }

    pub fn help(self) -> &'static str {
        self.row().2
    }

    /// Read-only mode removes these.
    pub fn changes_things(self) -> bool {
        self.section() == Section::Actions || self == Self::Shell
    }

    /// The action, if it needs no value from the user.
    pub fn action(self) -> Option<Action> {
        match self {
            Self::Cancel => Some(Action::Cancel),
            Self::Hold => Some(Action::Hold),
            Self::Release => Some(Action::Release),
            Self::Requeue => Some(Action::Requeue),
            Self::ClearError => Some(Action::ClearError),
            _ => None,
        }
    }
}
