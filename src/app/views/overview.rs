//! The Overview: another view's table, over a summary of the nodes, the GPUs and the quotas.
//! It has no rows of its own, so it hands most verbs on.

use super::{View, ViewId, jobs::queue_demand};
use crate::{
    app::{
        drawn::Pane,
        handler::{Handler, Hint, TakesVerbs, hint},
        movement::next_in,
        shared::{Command, Shared},
        table::AnyTable,
    },
    config::Verb,
    poll::{Demand, Need},
};

#[derive(Default)]
pub struct OverviewView {
    pub focus: Pane,
}

impl OverviewView {
    pub const MAIN: Pane = Pane::FIRST;
    pub const NODES: Pane = Pane(1);
    pub const GPUS: Pane = Pane(2);
    pub const QUOTAS: Pane = Pane(3);

    /// Whose table is on top: that of the jobs, or of the GPUs where no host has a scheduler.
    pub fn main_view(shared: &Shared) -> ViewId {
        let hosts = || shared.hosts.iter();
        let has_scheduler =
            hosts().any(|host| host.scheduler().is_some() || host.scheduler_fault().is_some());
        let has_gpus = hosts().any(|host| !host.inventory.gpus.is_empty());

        if has_gpus && !has_scheduler {
            ViewId::Gpus
        } else {
            ViewId::Jobs
        }
    }

    /// The view that shows the focused pane in full.
    fn full_view(&self, shared: &Shared) -> ViewId {
        match self.focus {
            Self::NODES => ViewId::Nodes,
            Self::GPUS => ViewId::Gpus,
            Self::QUOTAS => ViewId::Quotas,
            _ => Self::main_view(shared),
        }
    }

    fn show_in_full(&mut self, shared: &mut Shared) {
        shared.command(Command::Show(self.full_view(shared)));
    }

    fn focus_next(&mut self, shared: &mut Shared) {
        // Without a scheduler there are no nodes to sum up.
        let skips_nodes = self.focus == Self::MAIN && Self::main_view(shared) == ViewId::Gpus;

        self.focus = if skips_nodes {
            Self::GPUS
        } else {
            next_in(
                &[Self::MAIN, Self::NODES, Self::GPUS, Self::QUOTAS],
                self.focus,
            )
        };
    }

    /// The summary has no cursor. That of the GPUs view begins on a pool with a free one.
    fn start_on_a_gpu(&mut self, shared: &mut Shared) {
        shared.command(Command::Show(ViewId::Gpus));
        shared.command(Command::Perform(Verb::Start));
    }

    fn filter_main(&mut self, shared: &mut Shared) {
        self.focus = Self::MAIN;

        shared.command(Command::Perform(Verb::Filter));
    }
}

impl TakesVerbs for OverviewView {
    fn handler(&self, verb: Verb) -> Option<Handler<Self>> {
        match verb {
            Verb::NextPane => Some(Self::focus_next),
            Verb::Zoom | Verb::Details => Some(Self::show_in_full),
            Verb::Filter => Some(Self::filter_main),
            Verb::Start if self.focus == Self::GPUS => Some(Self::start_on_a_gpu),
            _ => None,
        }
    }
}

impl View for OverviewView {
    fn demand(&self, shared: &Shared) -> Demand {
        Demand {
            nodes: Need::Shown,
            gpus: Need::Shown,
            queues: Need::Background,
            ..queue_demand(shared)
        }
    }

    /// For a summary. On the main pane, the hints are those of the view that it shows.
    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        vec![
            hint(Verb::Zoom, "zoom"),
            hint(Verb::Start, "start a job"),
            hint(Verb::NextPane, "next pane"),
            hint(Verb::Quit, "quit"),
        ]
    }

    fn table(&self) -> Option<&dyn AnyTable> {
        None
    }

    fn table_mut(&mut self) -> Option<&mut dyn AnyTable> {
        None
    }

    fn focus(&mut self, pane: Pane) {
        self.focus = pane;
    }

    fn on_click(&mut self, pane: Pane, shared: &mut Shared) {
        self.focus = pane;

        if pane != Self::MAIN {
            self.show_in_full(shared);
        }
    }

    fn embedded(&self, shared: &Shared) -> Option<ViewId> {
        (self.focus == Self::MAIN).then(|| Self::main_view(shared))
    }

    fn delegate(&self, verb: Verb, shared: &Shared) -> Option<ViewId> {
        match verb {
            Verb::NextPane | Verb::Zoom => None,
            // A summary obeys the filter of its full view, and these two change that filter.
            Verb::SavedFilter | Verb::Back => Some(self.full_view(shared)),
            _ => self.embedded(shared),
        }
    }

    fn on_show(&mut self) {
        self.focus = Self::MAIN;
    }
}
