//! The History view: the user's jobs that have ended.

use super::View;
use crate::{
    app::{
        handler::{Handler, Hint, TakesVerbs, hint},
        job_rows::{JobQuery, JobSource},
        job_table::JobTable,
        shared::Shared,
        subject::Subject,
        table::AnyTable,
    },
    config::{Column, Role, Verb},
    model::Selection,
    poll::{Demand, Need},
};

pub struct HistoryView {
    pub table: JobTable,
}

impl Default for HistoryView {
    fn default() -> Self {
        let query = JobQuery {
            source: JobSource::History,
            ..JobQuery::default()
        };

        Self {
            table: JobTable::new(query),
        }
    }
}

impl AsMut<JobTable> for HistoryView {
    fn as_mut(&mut self) -> &mut JobTable {
        &mut self.table
    }
}

impl HistoryView {
    fn refuse_everyone(&mut self, shared: &mut Shared) {
        shared.say(
            Role::Waiting,
            "the history is yours alone here. `hpctop history --all` lists everyone's",
        );
    }
}

impl TakesVerbs for HistoryView {
    fn handler(&self, verb: Verb) -> Option<Handler<Self>> {
        match verb {
            Verb::Everyone => Some(Self::refuse_everyone),
            _ => self.table.handler(verb),
        }
    }
}

impl View for HistoryView {
    fn demand(&self, _shared: &Shared) -> Demand {
        Demand {
            history: Need::Shown,
            ..Demand::default()
        }
    }

    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        vec![
            hint(Verb::Details, "details"),
            hint(Verb::Log, "log"),
            hint(Verb::Resubmit, "run again"),
            hint(Verb::Filter, "filter"),
            hint(Verb::Sort, "sort"),
            hint(Verb::Group, "group"),
            hint(Verb::Unfold, "unfold"),
            hint(Verb::Quit, "quit"),
        ]
    }

    fn table(&self) -> Option<&dyn AnyTable> {
        Some(&self.table)
    }

    fn table_mut(&mut self) -> Option<&mut dyn AnyTable> {
        Some(&mut self.table)
    }

    fn on_heading_click(&mut self, column: Column) {
        self.table.sort_by_heading(column);
    }

    fn takes_job_verbs(&self) -> bool {
        true
    }

    fn ignores_job_filter(&self) -> bool {
        true
    }

    fn subject(&self) -> Option<Subject> {
        self.table.subject()
    }

    /// An array's row has only its tasks that have ended, so it never stands for the whole array.
    fn selection(&self) -> Option<Selection> {
        let row = self.table.selected().filter(|row| !row.is_group())?;

        let mut selection = Selection::default();
        for (host, job) in row.entries() {
            selection.add(host, job);
        }
        Some(selection)
    }

    fn settle(&mut self, shared: &mut Shared) {
        self.table.follow_folding(shared);
    }
}
