//! Which row is inspected, and what the worker makes of it.

use super::{GroupSummary, Surroundings};
use crate::{
    app::{
        RowId,
        job_rows::{Grouping, JobSource, Row},
        job_table::JobTable,
        table::{Rows, same_for_a_summary, same_list},
        typed_filter::TypedFilter,
    },
    model::{HostId, Job},
    poll::Snapshot,
};
use std::sync::Arc;

#[derive(Debug, Clone, PartialEq)]
pub enum Focus {
    Job(JobFocus),
    Group(GroupFocus),
}

#[derive(Debug, Clone)]
pub struct JobFocus {
    pub host: HostId,
    pub job: Arc<Job>,
    /// The row stands for several tasks, for which `job` speaks.
    pub is_array: bool,
    pub source: JobSource,
}

/// A record that has not changed is the same record, so this compares no fields.
impl PartialEq for JobFocus {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.job, &other.job)
            && self.host == other.host
            && self.is_array == other.is_array
            && self.source == other.source
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct GroupFocus {
    pub id: RowId,
    pub grouping: Grouping,
    pub source: JobSource,
}

impl Focus {
    pub(super) fn of(table: &JobTable) -> Option<Self> {
        let row = table.selected()?;
        let source = table.query.source;

        if row.is_group() {
            return Some(Self::Group(GroupFocus {
                id: row.id(),
                grouping: table.query.folding.grouping?,
                source,
            }));
        }

        let (host, job) = row.lead();
        Some(Self::Job(JobFocus {
            host,
            job: job.clone(),
            is_array: matches!(row, Row::Fold(_)) || job.tasks() > 1,
            source,
        }))
    }
}

#[derive(Default)]
pub enum Inspected {
    #[default]
    Nothing,
    Job(Box<Surroundings>),
    Group(Box<GroupSummary>),
}

impl Rows for Inspected {
    type Query = Option<Focus>;

    fn build(hosts: &[Arc<Snapshot>], filter: &TypedFilter, focus: &Option<Focus>) -> Self {
        match focus {
            Some(Focus::Job(focus)) => {
                Self::Job(Box::new(Surroundings::of(focus, &hosts[focus.host])))
            }
            Some(Focus::Group(focus)) => {
                Self::Group(Box::new(GroupSummary::of(focus, hosts, filter)))
            }
            None => Self::Nothing,
        }
    }

    /// No cursor goes through it.
    fn count(&self) -> usize {
        0
    }

    fn id(&self, _row: usize) -> Option<RowId> {
        None
    }

    fn has_same_input(old: &Snapshot, new: &Snapshot, _focus: &Option<Focus>) -> bool {
        let queues = |host: &Snapshot| host.queues.value.as_ref().map(Arc::as_ptr);

        same_for_a_summary(&old.mine, &new.mine)
            && same_for_a_summary(&old.everyone, &new.everyone)
            && old.expired.len() == new.expired.len()
            && same_list(&old.history.value, &new.history.value)
            && same_list(&old.nodes.value, &new.nodes.value)
            && queues(old) == queues(new)
            && Arc::ptr_eq(&old.recent, &new.recent)
            && Arc::ptr_eq(&old.causes, &new.causes)
    }
}
