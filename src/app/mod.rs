//! The dashboard's state, and how a key or a snapshot changes it. It does no I/O and no drawing.

mod alerts;
mod cursor;
pub mod dialogs;
pub mod drawn;
pub mod handler;
mod haste;
mod index;
mod input;
mod input_field;
pub mod job_rows;
pub mod job_table;
mod logs;
pub mod messages;
pub mod movement;
mod overlay;
mod row_id;
mod selection;
pub mod shared;
pub mod subject;
pub mod table;
pub mod typed_filter;
mod underway;
mod updates;
mod verbs;
mod view;
pub mod views;

pub use cursor::Cursor;
pub use haste::KeyPress;
pub use index::{Index, NodeGroup, Query};
pub use job_rows::{Fold, Grouping, JobRows, JobRows as JobTable, Row, Sort};
pub use logs::LogPane;
pub use overlay::{Overlay, Page, Parameter, palette};
pub use row_id::{GpuId, RowId};
pub use selection::Confirm;
pub use underway::{Report, Underway};
pub use view::{Drawn, Pane, PerPane, View, Zone};

use crate::{
    config::{Config, Role, Verb},
    model::{HostId, Selection, Text, Time},
    poll::{Demand, Need, Notice, Request, Snapshot, Ticket},
    transport::{Prompt, Route},
};
use foldhash::HashSet;
use std::{collections::VecDeque, sync::Arc};
use tui_input::Input;

const UNATTENDED_AFTER: Time = 15 * 60;

/// A node, a GPU model or anything else that has a name on one host.
pub type Id = (HostId, Text);

/// What the state asks of the world.
#[derive(Debug, PartialEq)]
pub enum Effect {
    Request(HostId, Request),
    Copy(String),
    Notify(HostId, Notice),
    Shell(Route, String),
    /// An action has come to its end.
    Report(Report),
    NextTheme,
    Suspend,
    Quit,
}

/// A line that shows for a while.
pub struct Toast {
    pub text: String,
    pub role: Role,
    until: Time,
}

struct DrillDown {
    from: View,
    everyone: bool,
    filter: String,
}

pub struct App {
    pub config: Config,
    pub demo: bool,
    pub hosts: Vec<Arc<Snapshot>>,
    pub now: Time,
    pub view: View,
    pub focus: Pane,
    /// The focused pane has the whole view.
    pub zoomed: bool,
    pub node_table: bool,
    pub query: Query,
    pub index: Arc<Index>,
    pub cursors: PerPane<Cursor>,
    /// As typed, and why it is no filter, if it is none.
    pub filter_texts: PerPane<(String, Option<String>)>,
    /// The filter or search being typed.
    pub typing: Option<Input>,
    pub marks: Selection,
    pub overlays: Vec<Overlay>,
    /// The first is on screen, with `answer`.
    pub prompts: VecDeque<Prompt>,
    pub answer: Input,
    pub side_log: Option<LogPane>,
    pub wants_side_log: bool,
    pub underway: Vec<Underway>,
    pub toast: Option<Toast>,
    /// Notices and the results of actions, newest first.
    pub journal: VecDeque<(Time, Role, String)>,
    /// GPU models to be told of when one comes free.
    pub watched: HashSet<Id>,
    pub drawn: Drawn,
    pub effects: Vec<Effect>,
    /// Jobs whose idle GPUs have been announced.
    told_idle: HashSet<Id>,
    /// A verb that waits for a job's details.
    pending_verb: Option<(Ticket, Verb)>,
    /// While the job table shows the jobs of a node or a queue: what to return to.
    drill_down: Option<DrillDown>,
    /// Keys typed ahead of the rows that they are meant for.
    deferred: VecDeque<KeyPress>,
    haste: haste::Haste,
    last_ticket: Ticket,
    began: Time,
    last_key: Time,
}

impl App {
    pub fn new(config: Config, hosts: Vec<Arc<Snapshot>>, now: Time) -> Self {
        Self {
            config,
            demo: false,
            hosts,
            now,
            view: View::Overview,
            focus: Pane::Jobs,
            zoomed: false,
            node_table: false,
            query: Query::default(),
            index: Arc::default(),
            cursors: PerPane::default(),
            filter_texts: PerPane::default(),
            typing: None,
            marks: Selection::default(),
            overlays: Vec::new(),
            prompts: VecDeque::new(),
            answer: Input::default(),
            side_log: None,
            wants_side_log: false,
            underway: Vec::new(),
            toast: None,
            journal: VecDeque::new(),
            watched: HashSet::default(),
            drawn: Drawn::default(),
            effects: Vec::new(),
            told_idle: HashSet::default(),
            pending_verb: None,
            drill_down: None,
            deferred: VecDeque::new(),
            haste: haste::Haste::default(),
            last_ticket: 0,
            began: now,
            last_key: now,
        }
    }

    /// What must be polled for the screen and the notices.
    pub fn demand(&self) -> Demand {
        let shown = |views: &[View]| {
            if views.contains(&self.view) {
                Need::Shown
            } else {
                Need::None
            }
        };
        let behind = |views: &[View]| shown(views).min(Need::Background);
        let (table, watching) = (
            shown(&[View::Overview, View::Jobs]),
            !self.watched.is_empty(),
        );
        let watched = |need| if watching { need } else { Need::None };
        Demand {
            mine: if self.query.everyone {
                Need::None
            } else {
                table
            },
            everyone: behind(&[View::Nodes, View::Gpus, View::Queues]).max(
                if self.query.everyone {
                    table
                } else {
                    Need::None
                },
            ),
            nodes: shown(&[View::Overview, View::Nodes, View::Gpus, View::Queues])
                .max(watched(Need::Shown)),
            queues: shown(&[View::Gpus, View::Queues])
                .max(behind(&[View::Overview, View::Nodes]))
                .max(watched(Need::Background)),
            gpus: shown(&[View::Overview, View::Gpus]).max(watched(Need::Background)),
            history: shown(&[View::History]),
            unattended: self.now - self.last_key >= UNATTENDED_AFTER,
        }
    }

    /// Shows a line for a few seconds.
    pub fn say(&mut self, role: Role, text: impl Into<String>) {
        self.toast = Some(Toast {
            text: text.into(),
            role,
            until: self.now + if role == Role::Text { 4 } else { 10 },
        });
    }

    /// As [`Self::say`], and keeps it to look back at.
    fn record(&mut self, role: Role, text: String) {
        const KEPT: usize = 300;
        self.journal.truncate(KEPT - 1);
        self.journal.push_front((self.now, role, text.clone()));
        self.say(role, text);
    }

    fn request(&mut self, host: HostId, request: Request) {
        self.effects.push(Effect::Request(host, request));
    }

    fn ticket(&mut self) -> Ticket {
        self.last_ticket += 1;
        self.last_ticket
    }

    fn ask(&mut self, host: HostId, inquiry: crate::poll::Inquiry) -> Ticket {
        let ticket = self.ticket();
        self.request(host, Request::Ask(ticket, inquiry));
        ticket
    }

    pub fn allows(&self, verb: Verb) -> bool {
        !(self.config.read_only && verb.changes_things())
    }
}

#[cfg(test)]
mod tests;
