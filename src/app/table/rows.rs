//! What a table can hold.

use crate::{
    app::{RowId, typed_filter::TypedFilter},
    model::{HostId, Jobs, Time},
    poll::{Reading, Snapshot},
};
use std::sync::Arc;

/// A listing of more jobs is summed up at most once in so many seconds, however often it is polled.
const LONG_LISTING: usize = 10_000;
const SUMMARY_PERIOD: Time = 5;

/// All the rows of a table, as a pure function of the snapshots, the filter and a query.
/// A worker builds them, so that no key press waits for a sort.
///
/// A plain list needs only [`HostRow`].
pub trait Rows: Default + Send + Sync + 'static {
    /// What else the rows depend on, such as their order.
    type Query: Clone + Default + PartialEq + Send + 'static;

    fn build(hosts: &[Arc<Snapshot>], filter: &TypedFilter, query: &Self::Query) -> Self;

    fn count(&self) -> usize;

    /// What a row is, whatever its position.
    fn id(&self, row: usize) -> Option<RowId>;

    /// Whether the cursor may stop on `row` when it looks for `sought`.
    fn is_sought(&self, row: usize, sought: &RowId) -> bool {
        self.id(row).is_some_and(|id| sought.is_same(&id))
    }

    /// Whether two snapshots of a host give the same rows. Large tables say so cheaply, with
    /// [`same_list`], and are then not built again.
    fn has_same_input(_old: &Snapshot, _new: &Snapshot, _query: &Self::Query) -> bool {
        false
    }

    /// Whether a cursor that the user has never moved stays on its row, rather than at the top,
    /// when these rows replace those `before`.
    fn holds_unmoved_cursor(&self, _before: &Self) -> bool {
        false
    }

    /// Whether `row` takes the cursor from the row `lost` of `before`, which has gone.
    fn stands_in_for(&self, _row: usize, _before: &Self, _lost: usize) -> bool {
        false
    }
}

/// Whether two lists are one and the same. A poll that finds no change keeps the old list.
pub fn same_list<T>(old: &Option<Arc<T>>, new: &Option<Arc<T>>) -> bool {
    old.as_ref().map(Arc::as_ptr) == new.as_ref().map(Arc::as_ptr)
}

/// Whether a summary of the listing `old` may stand for `new`.
pub fn same_for_a_summary(old: &Reading<Jobs>, new: &Reading<Jobs>) -> bool {
    let is_long = |listing: &Reading<Jobs>| {
        let jobs = listing.value.as_ref();
        jobs.is_some_and(|jobs| jobs.len() > LONG_LISTING)
    };
    if !is_long(old) || !is_long(new) {
        return same_list(&old.value, &new.value);
    }

    // Even the same list is summed up again, as it may have come late in the last period.
    old.at / SUMMARY_PERIOD == new.at / SUMMARY_PERIOD
}

/// A row of a plain list, which shows each host's rows in turn. A `Vec` of them is [`Rows`].
pub trait HostRow: Sized + Send + Sync + 'static {
    /// The rows of one host that `filter` accepts.
    fn of_host(host: HostId, snapshot: &Arc<Snapshot>, filter: &TypedFilter) -> Vec<Self>;

    /// What the row is, so that the cursor stays on it when rows come and go.
    fn id(&self) -> RowId;
}

impl<T: HostRow> Rows for Vec<T> {
    type Query = ();

    fn build(hosts: &[Arc<Snapshot>], filter: &TypedFilter, (): &()) -> Self {
        HostId::each(hosts)
            .flat_map(|(host, snapshot)| T::of_host(host, snapshot, filter))
            .collect()
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn id(&self, row: usize) -> Option<RowId> {
        self.get(row).map(T::id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listing(jobs: usize, at: Time) -> Reading<Jobs> {
        Reading {
            value: Some(Arc::new(vec![Arc::default(); jobs])),
            at,
            ..Reading::default()
        }
    }

    #[test]
    fn only_a_long_listing_keeps_its_summary_and_only_for_a_period() {
        assert!(!same_for_a_summary(&listing(10, 100), &listing(10, 101)));
        assert!(!same_for_a_summary(
            &listing(20_000, 100),
            &listing(10, 101)
        ));

        let changed = listing(20_000, 104);
        let unchanged = Reading {
            at: 105,
            ..changed.clone()
        };
        assert!(same_for_a_summary(&listing(20_000, 100), &changed));
        assert!(!same_for_a_summary(&changed, &unchanged));
    }
}
