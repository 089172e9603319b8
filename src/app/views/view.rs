//! What the router can ask of any view.

use super::ViewId;
use crate::{
    app::{
        drawn::Pane,
        handler::{Dispatch, Hint},
        movement::Movement,
        shared::{Asked, Shared},
        subject::Subject,
        table::AnyTable,
        typed_filter::TypedFilter,
    },
    config::{Column, Verb},
    model::{HostId, Selection},
    poll::{Answer, Demand},
};

/// A view of one table needs only the first four methods. Moving, filtering, zooming, going back
/// and the mouse then work in it.
pub trait View: Dispatch {
    /// What must be polled while it is on screen.
    fn demand(&self, shared: &Shared) -> Demand;

    /// What the footer should name, the most useful first.
    fn hints(&self, shared: &Shared) -> Vec<Hint>;

    /// The table that has the focus.
    fn table(&self) -> Option<&dyn AnyTable>;

    fn table_mut(&mut self) -> Option<&mut dyn AnyTable>;

    // For a view of several tables or panes.

    /// Every table whose rows must be kept up to date.
    fn tables_mut(&mut self) -> Vec<&mut dyn AnyTable> {
        self.table_mut().into_iter().collect()
    }

    fn set_filter(&mut self, filter: TypedFilter) {
        if let Some(table) = self.table_mut() {
            table.set_filter(filter);
        }
    }

    fn on_movement(&mut self, movement: Movement, shared: &Shared) {
        if let Some(table) = self.table_mut() {
            table.move_cursor(movement, &shared.drawn);
        }
    }

    fn focus(&mut self, _pane: Pane) {}

    /// For a click on a pane that hits none of its rows.
    fn on_click(&mut self, pane: Pane, _shared: &mut Shared) {
        self.focus(pane);
    }

    fn on_heading_click(&mut self, _column: Column) {}

    // For a view that shows other views.

    /// The view inside this one that has the focus.
    fn embedded(&self, _shared: &Shared) -> Option<ViewId> {
        None
    }

    /// The view that takes `verb` in place of this one.
    fn delegate(&self, _verb: Verb, shared: &Shared) -> Option<ViewId> {
        self.embedded(shared)
    }

    // For a view whose rows are jobs, or are held by jobs.

    /// Whether the verbs on a job, such as cancelling it, work here.
    fn takes_job_verbs(&self) -> bool {
        false
    }

    /// The job under the cursor.
    fn subject(&self) -> Option<Subject> {
        None
    }

    /// What an action would reach.
    fn selection(&self) -> Option<Selection> {
        Some(self.subject()?.selection())
    }

    /// Whether it shows jobs whatever the job table's filter says. If not, a confirmation points
    /// out the jobs that this filter hides.
    fn ignores_job_filter(&self) -> bool {
        false
    }

    fn on_action_sent(&mut self) {}

    // For a view that follows what goes on around it.

    /// Its tab has been chosen, perhaps while it was on screen already.
    fn on_show(&mut self) {}

    fn on_hide(&mut self, _shared: &mut Shared) {}

    /// Brings up to date whatever follows from its cursor or from `shared`. It is called after
    /// every event, whether or not the view is on screen.
    fn settle(&mut self, _shared: &mut Shared) {}

    fn on_snapshot(&mut self, _host: HostId, _shared: &mut Shared) {}

    /// What must be polled even while another view is on screen.
    fn standing_demand(&self) -> Demand {
        Demand::default()
    }

    /// The inquiry whose answers it wants.
    fn awaits(&self) -> Option<Asked> {
        None
    }

    fn on_answer(&mut self, _answer: Answer) {}
}
