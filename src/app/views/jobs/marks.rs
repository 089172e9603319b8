//! The jobs that the user has marked, for one action to reach them all.

use crate::{
    app::{job_rows::Row, shared::Shared},
    model::{HostId, Job, Selection},
};
use std::sync::Arc;

/// The entries of a row that can be marked.
fn live_entries(row: &Row) -> impl Iterator<Item = (HostId, &Arc<Job>)> {
    row.entries().filter(|(_, job)| !job.is_over())
}

/// All of a row, with its entries that have ended, since those can still be requeued.
pub(super) fn selection_of(row: &Row) -> Selection {
    let mut selection = Selection::default();
    for (host, job) in row.entries() {
        add_entry(&mut selection, row, host, job);
    }
    selection
}

fn add_row(selection: &mut Selection, row: &Row) {
    for (host, job) in live_entries(row) {
        add_entry(selection, row, host, job);
    }
}

/// An array is chosen whole only if the filter hides none of it.
fn add_entry(selection: &mut Selection, row: &Row, host: HostId, job: &Job) {
    if row.is_whole_array() {
        selection.add_array(host, job);
    } else {
        selection.add(host, job);
    }
}

/// A job that ends keeps its mark. Otherwise the next action would fall on the row under the
/// cursor instead.
#[derive(Default)]
pub struct Marks(Selection);

impl Marks {
    pub fn selection(&self) -> &Selection {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_on(&self, row: &Row) -> bool {
        // A fold can have many thousands of entries to go through.
        !self.is_empty() && row.entries().any(|(host, job)| self.0.holds(host, job))
    }

    pub(super) fn clear(&mut self) {
        self.0 = Selection::default();
    }

    pub(super) fn toggle(&mut self, row: &Row, shared: &Shared) {
        if !self.is_on(row) {
            add_row(&mut self.0, row);
        } else if row.is_whole_array() {
            let (host, job) = row.lead();
            self.0.remove_array(host, job);
        } else {
            for (host, job) in row.entries() {
                self.0.remove(host, job, shared.hosts[host].known_jobs());
            }
        }
    }

    /// Marks every row, or clears the marks if all have one.
    pub(super) fn toggle_all(&mut self, rows: &[Row]) {
        let outer_rows = || rows.iter().filter(|row| !row.is_nested());
        let are_all_marked = outer_rows()
            .flat_map(live_entries)
            .all(|(host, job)| self.0.holds(host, job));

        if are_all_marked {
            self.clear();
            return;
        }

        for row in outer_rows() {
            add_row(&mut self.0, row);
        }
    }
}
