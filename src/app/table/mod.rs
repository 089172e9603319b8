//! The state of a table: its filter, its rows, and a cursor that stays on its thing wherever a
//! refresh puts that.

mod rows;

pub use rows::{HostRow, Rows, same_for_a_summary, same_list};

use super::{
    RowId,
    drawn::{Drawn, TableId},
    movement::Movement,
    typed_filter::TypedFilter,
};
use crate::poll::Snapshot;
use std::sync::{Arc, mpsc};

/// Work for the worker thread: building one table's rows.
pub type Build = Box<dyn FnOnce() + Send>;

/// Rows that have been replaced. Dropping many takes long enough to be the worker's job too.
pub type Discarded = Box<dyn Send>;

/// Rows, with all that they were built from.
#[derive(Default)]
struct Built<R: Rows> {
    rows: Arc<R>,
    /// These keep the old lists alive, so a list at the same address is the same list.
    hosts: Vec<Arc<Snapshot>>,
    filter: TypedFilter,
    query: R::Query,
}

pub struct Table<R: Rows> {
    id: TableId,
    filter: TypedFilter,
    /// What is wanted. The rows catch up with it a moment later.
    pub query: R::Query,
    built: Built<R>,
    /// Where the worker leaves the next rows.
    next: Option<mpsc::Receiver<Built<R>>>,
    cursor: usize,
    /// Until the user moves it, the cursor stays at the top while hosts arrive.
    has_moved: bool,
    /// The row that the cursor goes to as soon as it is there.
    sought: Option<RowId>,
}

impl<R: Rows> Default for Table<R> {
    fn default() -> Self {
        Self::new(R::Query::default())
    }
}

impl<R: Rows> Table<R> {
    pub fn new(query: R::Query) -> Self {
        Self {
            id: TableId::unique(),
            filter: TypedFilter::default(),
            built: Built {
                query: query.clone(),
                ..Built::default()
            },
            query,
            next: None,
            cursor: 0,
            has_moved: false,
            sought: None,
        }
    }

    pub fn rows(&self) -> &R {
        &self.built.rows
    }

    fn is_built_from(
        &self,
        hosts: &[Arc<Snapshot>],
        same: impl Fn(&Snapshot, &Snapshot) -> bool,
    ) -> bool {
        let old_hosts = &self.built.hosts;

        self.is_up_to_date()
            && old_hosts.len() == hosts.len()
            && old_hosts.iter().zip(hosts).all(|(old, new)| same(old, new))
    }

    fn move_to_sought_row(&mut self) {
        let Some(sought) = &self.sought else {
            return;
        };

        let rows = self.rows();
        let is_sought = |&row: &usize| rows.is_sought(row, sought);
        if let Some(row) = (0..rows.count()).find(is_sought) {
            self.place_cursor(row);
        }
    }

    /// Where the cursor goes when the rows `before` have been replaced.
    fn follow_cursor(&self, before: &R, is_same_query: bool) -> usize {
        let rows = self.rows();

        let is_held = self.has_moved || (is_same_query && rows.holds_unmoved_cursor(before));
        if !is_held {
            return 0;
        }

        let Some(id) = before.id(self.cursor) else {
            return 0;
        };

        let count = rows.count();
        let nearby = self.cursor.min(count.saturating_sub(1));
        let is_same_row = |&row: &usize| rows.id(row).is_some_and(|other| id.is_same(&other));
        let stands_in = |&row: &usize| rows.stands_in_for(row, before, self.cursor);

        outwards(nearby, count)
            .find(is_same_row)
            .or_else(|| outwards(nearby, count).find(stands_in))
            .unwrap_or(nearby)
    }
}

impl<T: HostRow> Table<Vec<T>> {
    /// The row under the cursor.
    pub fn selected(&self) -> Option<&T> {
        self.rows().get(self.cursor)
    }
}

/// Each of `count` rows, those nearest to `start` first. A row seldom moves far.
fn outwards(start: usize, count: usize) -> impl Iterator<Item = usize> {
    (0..count)
        .flat_map(move |distance| [start.checked_add(distance), start.checked_sub(distance + 1)])
        .flatten()
        .filter(move |&row| row < count)
}

/// A [`Table`], whatever its rows are.
pub trait AnyTable {
    fn id(&self) -> TableId;

    fn row_count(&self) -> usize;

    fn row_id(&self, row: usize) -> Option<RowId>;

    fn cursor(&self) -> usize;

    /// A row past the end means the last.
    fn place_cursor(&mut self, row: usize);

    /// Puts the cursor on that row, now or once it has been built. Moving the cursor calls it off.
    fn seek(&mut self, row: RowId);

    fn move_cursor(&mut self, movement: Movement, drawn: &Drawn) {
        let page = drawn.viewport(self.id()).height;
        let row = movement.apply(self.cursor(), page, self.row_count());

        self.place_cursor(row);
    }

    fn filter(&self) -> &TypedFilter;

    fn set_filter(&mut self, filter: TypedFilter);

    /// Whether the rows are those that the filter and the query ask for.
    fn is_up_to_date(&self) -> bool;

    /// The work that brings the rows up to date, if they are not.
    fn plan_build(&mut self, hosts: &[Arc<Snapshot>]) -> Option<Build>;

    /// Takes the rows that the last [`Build`] has made, if it has ended.
    fn adopt_rows(&mut self) -> Option<Discarded>;
}

impl<R: Rows> AnyTable for Table<R> {
    fn id(&self) -> TableId {
        self.id
    }

    fn row_count(&self) -> usize {
        self.rows().count()
    }

    fn row_id(&self, row: usize) -> Option<RowId> {
        self.rows().id(row)
    }

    fn cursor(&self) -> usize {
        self.cursor
    }

    fn place_cursor(&mut self, row: usize) {
        self.cursor = row.min(self.row_count().saturating_sub(1));
        self.has_moved = true;
        self.sought = None;
    }

    fn seek(&mut self, row: RowId) {
        self.sought = Some(row);
        self.move_to_sought_row();
    }

    fn filter(&self) -> &TypedFilter {
        &self.filter
    }

    fn set_filter(&mut self, filter: TypedFilter) {
        self.filter = filter;
        self.sought = None;
    }

    fn is_up_to_date(&self) -> bool {
        self.built.query == self.query && self.built.filter.is_equivalent(&self.filter)
    }

    fn plan_build(&mut self, hosts: &[Arc<Snapshot>]) -> Option<Build> {
        if self.is_built_from(hosts, |old, new| std::ptr::eq(old, new)) {
            return None;
        }

        let has_same_input =
            self.is_built_from(hosts, |old, new| R::has_same_input(old, new, &self.query));
        let kept_rows = has_same_input.then(|| self.built.rows.clone());

        let hosts = hosts.to_vec();
        let filter = self.filter.clone();
        let query = self.query.clone();

        let (sender, receiver) = mpsc::sync_channel(1);
        self.next = Some(receiver);

        Some(Box::new(move || {
            let rows = kept_rows.unwrap_or_else(|| Arc::new(R::build(&hosts, &filter, &query)));

            // Nobody listens once the dashboard has closed.
            _ = sender.send(Built {
                rows,
                hosts,
                filter,
                query,
            });
        }))
    }

    fn adopt_rows(&mut self) -> Option<Discarded> {
        let next = self.next.take()?.try_recv().ok()?;
        let before = std::mem::replace(&mut self.built, next);

        let is_same_query =
            before.query == self.built.query && before.filter.is_equivalent(&self.built.filter);
        self.cursor = self.follow_cursor(&before.rows, is_same_query);
        self.move_to_sought_row();

        Some(Box::new(before))
    }
}
