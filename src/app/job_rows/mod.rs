//! Filters, folds and sorts jobs into rows.

use super::{Pane, Query, RowId};
use crate::{
    config::Column,
    model::{HostId, Job, JobState, Text, text},
    poll::Snapshot,
};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;
use strum::VariantArray;
use unicode_width::UnicodeWidthStr;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sort {
    pub column: Column,
    pub reversed: bool,
}

impl Default for Sort {
    fn default() -> Self {
        Self {
            column: Column::State,
            reversed: false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Grouping {
    User,
    Queue,
    Account,
    Name,
}

/// An array or a group, as one row.
#[derive(Debug)]
pub struct Fold {
    pub id: RowId,
    /// Only those that the filter shows.
    pub members: Vec<(HostId, Arc<Job>)>,
    /// It is an array, and the filter hides none of its tasks.
    pub whole: bool,
    pub open: bool,
    tasks: [u32; JobState::VARIANTS.len()],
    /// In use now.
    pub cpus: u64,
    pub gpus: u64,
}

impl Fold {
    fn new(id: RowId, mut members: Vec<(HostId, Arc<Job>)>, whole: bool, query: &Query) -> Self {
        members.sort_by_key(|(host, job)| (job.state, *host, job.parsed_id));
        let mut fold = Self {
            open: query.open.contains(&id),
            id,
            members: Vec::new(),
            whole,
            tasks: Default::default(),
            cpus: 0,
            gpus: 0,
        };
        for (_, job) in &members {
            fold.tasks[job.state as usize] =
                fold.tasks[job.state as usize].saturating_add(job.tasks());
            if job.state.is_started() {
                (fold.cpus, fold.gpus) = (
                    fold.cpus + u64::from(job.cpus.unwrap_or(0)),
                    fold.gpus + u64::from(job.gpus.unwrap_or(0)),
                );
            }
        }
        Self { members, ..fold }
    }

    pub fn is_group(&self) -> bool {
        matches!(self.id, RowId::Group(_))
    }

    pub fn tasks(&self, test: impl Fn(JobState) -> bool) -> u64 {
        JobState::VARIANTS
            .iter()
            .filter(|&&state| test(state))
            .map(|&state| u64::from(self.tasks[state as usize]))
            .sum()
    }
}

#[derive(Debug)]
pub enum Row {
    Job {
        host: HostId,
        job: Arc<Job>,
        nested: bool,
    },
    Fold(Box<Fold>),
}

impl Row {
    /// The job, or the one that speaks for the fold.
    pub fn lead(&self) -> (HostId, &Arc<Job>) {
        match self {
            Self::Job { host, job, .. } => (*host, job),
            Self::Fold(fold) => (fold.members[0].0, &fold.members[0].1),
        }
    }

    pub fn id(&self) -> RowId {
        match self {
            Self::Job { host, job, .. } => RowId::Named(*host, job.id.clone()),
            Self::Fold(fold) => fold.id.clone(),
        }
    }

    /// The job, or those of the fold.
    pub fn entries(&self) -> impl Iterator<Item = (HostId, &Arc<Job>)> {
        let (job, members) = match self {
            Self::Job { host, job, .. } => (Some((*host, job)), &[][..]),
            Self::Fold(fold) => (None, fold.members.as_slice()),
        };
        job.into_iter()
            .chain(members.iter().map(|(host, job)| (*host, job)))
    }

    pub fn is_whole_array(&self) -> bool {
        matches!(self, Self::Fold(fold) if fold.whole)
    }
}

#[derive(Debug, Default)]
pub struct JobTable {
    pub rows: Vec<Row>,
    /// Tasks that the filter shows.
    pub running: u64,
    pub waiting: u64,
    pub finished: u64,
    /// Entries that it hides.
    pub hidden: usize,
    widths: [usize; Column::VARIANTS.len()],
}

impl JobTable {
    /// The widest value of a text column.
    pub fn width(&self, column: Column) -> usize {
        self.widths[column as usize]
    }

    /// A fold's arrow, and the branch before each of its members, take two more cells.
    fn measure_id(&mut self, row: &Row) {
        let cells = match row {
            Row::Fold(fold) if fold.is_group() => 9 + fold.tasks(|_| true).max(1).ilog10() as usize,
            Row::Job {
                job, nested: false, ..
            } => job.id.len(),
            Row::Job { job, .. } => job.id.len() + 2,
            Row::Fold(fold) => fold.id.name().len() + 2,
        };
        self.widths[Column::Id as usize] = self.widths[Column::Id as usize].max(cells);
    }

    fn add(&mut self, row: Row, sorter: &mut Sorter) {
        self.measure_id(&row);
        sorter.push(row);
    }

    fn measure(&mut self, job: &Job) {
        let texts = [
            (Column::Name, &job.name),
            (Column::User, &job.user),
            (Column::Account, &job.account),
            (Column::Queue, &job.queue),
        ];
        for (column, text) in texts {
            // No text is wider than it has bytes.
            if text.len() > self.widths[column as usize] {
                self.widths[column as usize] = self.widths[column as usize].max(text.width());
            }
        }
        if job.uses_gpus() {
            self.widths[Column::Gpu as usize] =
                self.widths[Column::Gpu as usize].max(job.gpu_type.len().max(3) + 3);
        }
        let count = if job.is_over() {
            &mut self.finished
        } else if job.state.is_waiting() {
            &mut self.waiting
        } else {
            &mut self.running
        };
        *count += u64::from(job.tasks());
    }

    pub fn build(hosts: &[Arc<Snapshot>], query: &Query, pane: Pane) -> Self {
        let sort = if pane == Pane::History {
            query.history_sort
        } else {
            Some(query.sort)
        };
        let (mut table, mut sorter) = (Self::default(), Sorter::new(hosts, sort));
        let (mut folds, mut partial) = (
            HashMap::<RowId, Vec<_>>::default(),
            HashSet::<RowId>::default(),
        );
        for (host, snapshot) in HostId::each(hosts.iter()) {
            let list = if pane == Pane::History {
                &snapshot.history
            } else {
                snapshot.jobs(query.everyone)
            };
            sorter
                .rows
                .reserve(list.value.as_ref().map_or(0, |jobs| jobs.len()));
            for job in list.value.iter().flat_map(|jobs| jobs.iter()) {
                let array = || {
                    job.array
                        .as_ref()
                        .map(|array| RowId::Named(host, array.id.clone()))
                };
                if !query.filters[pane].accepts(snapshot.name(), job.as_ref()) {
                    table.hidden += 1;
                    partial.extend(array().filter(|_| !job.is_over()));
                    continue;
                }
                table.measure(job);
                match query
                    .grouping
                    .map(|grouping| RowId::Group(group_of(job, grouping)))
                    .or_else(array)
                {
                    Some(id) => folds.entry(id).or_default().push((host, job.clone())),
                    None => table.add(
                        Row::Job {
                            host,
                            job: job.clone(),
                            nested: false,
                        },
                        &mut sorter,
                    ),
                }
            }
        }
        for (id, mut members) in folds {
            match members.pop_if(|_| query.grouping.is_none()) {
                Some((host, job)) if members.is_empty() => table.add(
                    Row::Job {
                        host,
                        job,
                        nested: false,
                    },
                    &mut sorter,
                ),
                last => {
                    members.extend(last);
                    let whole = query.grouping.is_none() && !partial.contains(&id);
                    table.add(
                        Row::Fold(Box::new(Fold::new(id, members, whole, query))),
                        &mut sorter,
                    );
                }
            }
        }
        table.rows.reserve(sorter.rows.len());
        for row in sorter.finish() {
            let mut members = Sorter::new(hosts, sort);
            if let Row::Fold(fold) = &row
                && fold.open
            {
                fold.members.iter().for_each(|(host, job)| {
                    table.add(
                        Row::Job {
                            host: *host,
                            job: job.clone(),
                            nested: true,
                        },
                        &mut members,
                    )
                });
            }
            table.rows.push(row);
            if !members.rows.is_empty() {
                table.rows.extend(members.finish());
            }
        }
        table
    }
}

fn group_of(job: &Job, grouping: Grouping) -> Text {
    match grouping {
        Grouping::User => job.user.clone(),
        Grouping::Queue => job.queue.clone(),
        Grouping::Account => job.account.clone(),
        Grouping::Name => job.name.clone(),
    }
}

/// Takes each row's key as the row comes, so that sorting touches no job.
struct Sorter<'a> {
    hosts: &'a [Arc<Snapshot>],
    /// `None` puts the latest end first.
    sort: Option<Sort>,
    rows: Vec<Option<Row>>,
    keys: Vec<SortKey>,
    /// What of the text keys does not fit in a `Key`.
    tails: Vec<u8>,
}

struct SortKey {
    head: u128,
    tail: std::ops::Range<u32>,
    /// Host, job and task.
    tie: (HostId, u64, u32),
    row: u32,
}

impl<'a> Sorter<'a> {
    fn new(hosts: &'a [Arc<Snapshot>], sort: Option<Sort>) -> Self {
        Self {
            hosts,
            sort,
            rows: Vec::new(),
            keys: Vec::new(),
            tails: Vec::new(),
        }
    }

    fn push(&mut self, row: Row) {
        let ((host, job), start) = (row.lead(), self.tails.len());
        let snapshot = &self.hosts[host];
        // The largest first, and the unknown last.
        let most = |value: Option<u64>| value.map_or(u128::MAX, |value| u128::from(!value));
        let mut by_text = |text: &str| {
            text::push_natural_key(text, &mut self.tails);
            let mut head = [0; 16];
            head.iter_mut()
                .zip(self.tails.drain(start..self.tails.len().min(start + 16)))
                .for_each(|(place, byte)| *place = byte);
            u128::from_be_bytes(head)
        };
        let head = match (&row, self.sort.map(|sort| sort.column)) {
            (Row::Fold(fold), Some(Column::Id | Column::Name)) if fold.is_group() => {
                by_text(fold.id.name())
            }
            (Row::Fold(fold), Some(Column::Gpu)) if fold.is_group() => most(Some(fold.gpus)),
            (Row::Fold(fold), _) if fold.is_group() => most(Some(fold.cpus)),
            (_, None) => most(job.ended.map(i64::unsigned_abs)),
            (_, Some(Column::Host)) => host.place() as u128,
            (_, Some(Column::Id)) => {
                u128::from(job.parsed_id.number) << 32 | u128::from(job.parsed_id.task)
            }
            (_, Some(Column::Name)) => by_text(&job.name),
            (_, Some(Column::User)) => by_text(&job.user),
            (_, Some(Column::Account)) => by_text(&job.account),
            (_, Some(Column::Queue)) => by_text(&job.queue),
            (_, Some(Column::Where)) => by_text(
                job.wait
                    .filter(|_| job.state.is_waiting())
                    .map_or(&job.nodes, |wait| wait.words(job)),
            ),
            (_, Some(Column::State)) => job.state as u128,
            (_, Some(Column::Time)) => most(job.elapsed(snapshot.clock(snapshot.mine.at))),
            (_, Some(Column::Limit)) => most(job.time_limit),
            (_, Some(Column::Cpus)) => most(job.cpus.map(u64::from)),
            (_, Some(Column::Memory)) => most(job.memory),
            (_, Some(Column::Gpu)) => most(job.gpus.map(u64::from)),
            (_, Some(Column::Priority)) => most(job.priority.map(i64::unsigned_abs)),
            (_, Some(Column::Submitted)) => most(job.submitted.map(i64::unsigned_abs)),
            (_, Some(Column::Cost)) => most(
                snapshot
                    .cost(job, snapshot.mine.at)
                    .map(|(cost, _)| (cost * 100.0) as u64),
            ),
        };
        self.keys.push(SortKey {
            head,
            tail: start as u32..self.tails.len() as u32,
            tie: (host, job.parsed_id.number, job.parsed_id.task),
            row: self.rows.len() as u32,
        });
        self.rows.push(Some(row));
    }

    fn finish(mut self) -> impl Iterator<Item = Row> {
        let tail = |key: &SortKey| &self.tails[key.tail.start as usize..key.tail.end as usize];
        let by_tail = |a: &SortKey, b: &SortKey| {
            if a.tail.is_empty() && b.tail.is_empty() {
                std::cmp::Ordering::Equal
            } else {
                tail(a).cmp(tail(b))
            }
        };
        self.keys.sort_unstable_by(|a, b| {
            a.head
                .cmp(&b.head)
                .then_with(|| by_tail(a, b))
                .then_with(|| a.tie.cmp(&b.tie))
        });
        if self.sort.is_some_and(|sort| sort.reversed) {
            self.keys.reverse();
        }
        self.keys
            .into_iter()
            .filter_map(move |key| self.rows[key.row as usize].take())
    }
}
