//! What a job table is drawn from.

use crate::app::{App, Grouping, JobTable, Pane, Sort};

/// The rows of a job table, and the choices that they were built with.
pub struct Listing<'a> {
    pub pane: Pane,
    pub jobs: &'a JobTable,
    pub sort: Option<Sort>,
    pub grouping: Option<Grouping>,
    /// It holds the jobs of all users.
    pub everyone: bool,
    /// How many jobs are marked.
    pub marked: u64,
}

impl<'a> Listing<'a> {
    pub fn queue(app: &'a App) -> Self {
        Self {
            pane: Pane::Jobs,
            jobs: &app.index.jobs,
            sort: Some(app.query.sort),
            grouping: app.query.grouping,
            everyone: app.query.everyone,
            marked: app.marks.count(),
        }
    }

    pub fn history(app: &'a App) -> Self {
        Self {
            pane: Pane::History,
            jobs: &app.index.history,
            sort: app.query.history_sort,
            grouping: app.query.grouping,
            everyone: false,
            marked: 0,
        }
    }

    pub(super) fn is_history(&self) -> bool {
        self.pane == Pane::History
    }
}
