//! The table of jobs, and the verbs on it that the Jobs and History views share.

use super::{
    RowId,
    handler::Handler,
    job_rows::{JobQuery, JobRows, JobSource, Row, Sort},
    movement::next_in,
    shared::Shared,
    subject::Subject,
    table::{AnyTable, Rows, Table, same_list},
    typed_filter::TypedFilter,
};
use crate::{
    config::{Column, Role, Verb},
    model::{HostId, Job},
    poll::Snapshot,
};
use std::sync::Arc;

pub type JobTable = Table<JobRows>;

impl Rows for JobRows {
    type Query = JobQuery;

    fn build(hosts: &[Arc<Snapshot>], filter: &TypedFilter, query: &JobQuery) -> Self {
        Self::new(hosts, filter, query)
    }

    fn count(&self) -> usize {
        self.rows.len()
    }

    fn id(&self, row: usize) -> Option<RowId> {
        self.rows.get(row).map(Row::id)
    }

    /// An array has no row of its own while it is one entry, or within a group.
    fn is_sought(&self, row: usize, sought: &RowId) -> bool {
        let row = &self.rows[row];
        let (host, job) = row.lead();

        let is_of_that_array = match (sought, &job.array) {
            (RowId::Named(its_host, id), Some(array)) => *its_host == host && *id == array.id,
            _ => false,
        };
        row.id() == *sought || (is_of_that_array && !row.is_group())
    }

    fn has_same_input(old: &Snapshot, new: &Snapshot, query: &JobQuery) -> bool {
        // A fold tells of its finished tasks, of why some failed, and of what the others use.
        same_list(&query.source.of(old).value, &query.source.of(new).value)
            && Arc::ptr_eq(&old.recent, &new.recent)
            && Arc::ptr_eq(&old.causes, &new.causes)
            && (query.source == JobSource::History || Arc::ptr_eq(&old.usage, &new.usage))
    }

    /// A key that acts on a job must reach the one that the user saw under the cursor. So it stays
    /// on that job, unless another host's first listing has just come in.
    fn holds_unmoved_cursor(&self, before: &Self) -> bool {
        self.live_listings.is_some() && self.live_listings == before.live_listings
    }

    /// An array's row stands in for its task, and a task for its array.
    fn stands_in_for(&self, row: usize, before: &Self, lost: usize) -> bool {
        let lost = &before.rows[lost];
        let (lost_host, lost_job) = lost.lead();
        let Some(lost_array) = &lost_job.array else {
            return false;
        };

        let (host, job) = self.rows[row].lead();
        let is_of_that_array = job
            .array
            .as_ref()
            .is_some_and(|array| array.id == lost_array.id);

        is_of_that_array && host == lost_host && !lost.is_group()
    }
}

impl JobTable {
    pub fn selected(&self) -> Option<&Row> {
        self.rows().rows.get(self.cursor())
    }

    /// `None` on a group, for which no one job speaks.
    pub fn subject(&self) -> Option<Subject> {
        let row = self.selected()?;
        if row.is_group() {
            return None;
        }

        let (host, job) = row.lead();

        Some(Subject {
            host,
            job: job.clone(),
            shown_id: row.id().name().into(),
            is_whole_array: row.is_whole_array(),
            node: None,
        })
    }

    /// What `verb` does in a view that has this table.
    pub fn handler<V: AsMut<Self>>(&self, verb: Verb) -> Option<Handler<V>> {
        let is_on_job = self.selected().is_some_and(|row| !row.is_group());

        let handler: Handler<V> = match verb {
            Verb::Sort => |view, shared| view.as_mut().sort_by_next_column(shared),
            Verb::Reverse => |view, _| view.as_mut().reverse(),
            Verb::Fold => |view, shared| view.as_mut().fold(shared),
            Verb::Unfold => |view, shared| view.as_mut().unfold(shared),
            Verb::Details if !is_on_job => |view, shared| view.as_mut().toggle_fold(shared),
            _ => return None,
        };

        Some(handler)
    }

    /// Sorts by `column`, or reverses the order if it is sorted so already.
    pub fn sort_by_heading(&mut self, column: Column) {
        let sort = self.query.sort.unwrap_or_default();

        self.query.sort = Some(Sort {
            column,
            reversed: sort == Sort::by(column),
        });
    }

    /// Takes away the filter and opens the fold that hide `job`, and puts the cursor on it.
    pub fn reveal(&mut self, host: HostId, job: &Job, shared: &mut Shared) {
        if self.unhide(host, job, shared) {
            shared.say(Role::Text, "cleared the filter, which hid that job");
        }

        if let (None, Some(array)) = (shared.folding.grouping, &job.array) {
            let fold = RowId::Named(host, array.id.clone());
            shared.folding.open.insert(fold);
        }

        self.seek(RowId::Named(host, job.id.clone()));
    }

    /// As [`Self::reveal`], but goes to the array that `job` is a part of, and says nothing.
    pub fn reveal_whole(&mut self, host: HostId, job: &Job, shared: &mut Shared) {
        self.unhide(host, job, shared);
        self.seek(RowId::Named(host, job.whole_id().clone()));
    }

    /// Opens the group of `job`, and clears a filter that hides it. Says whether there was one.
    fn unhide(&mut self, host: HostId, job: &Job, shared: &mut Shared) -> bool {
        if let Some(grouping) = shared.folding.grouping {
            shared.folding.open.insert(grouping.group_of(host, job));
        }

        let is_hidden = !self.filter().accepts(shared.hosts[host].name(), job);
        if is_hidden {
            self.set_filter(TypedFilter::default());
        }
        is_hidden
    }

    pub fn follow_folding(&mut self, shared: &Shared) {
        if self.query.folding != shared.folding {
            self.query.folding = shared.folding.clone();
        }
    }

    fn sort_by_next_column(&mut self, shared: &Shared) {
        let sort = self.query.sort.unwrap_or_default();
        let column = next_in(&shared.drawn.columns, sort.column);

        self.query.sort = Some(Sort::by(column));
    }

    fn reverse(&mut self) {
        let sort = self.query.sort.get_or_insert_default();

        sort.reversed = !sort.reversed;
    }

    /// The fold that the cursor is on or within, and its row.
    fn enclosing_fold(&self) -> Option<(RowId, usize)> {
        let rows = &self.rows().rows;
        let down_to_cursor = rows.get(..=self.cursor())?;
        let place = down_to_cursor.iter().rposition(|row| !row.is_nested())?;

        match &rows[place] {
            Row::Fold(fold) => Some((fold.id.clone(), place)),
            Row::Job { .. } => None,
        }
    }

    fn fold(&mut self, shared: &mut Shared) {
        if let Some((id, row)) = self.enclosing_fold() {
            shared.folding.open.remove(&id);
            self.place_cursor(row);
        }
    }

    fn unfold(&mut self, shared: &mut Shared) {
        if let Some((id, _)) = self.enclosing_fold() {
            shared.folding.open.insert(id);
        }
    }

    fn toggle_fold(&mut self, shared: &mut Shared) {
        match self.selected() {
            Some(Row::Fold(fold)) if fold.open => self.fold(shared),
            _ => self.unfold(shared),
        }
    }
}
