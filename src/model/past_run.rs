//! How a job or the tasks of an array ended, as far as that bears on running them again.

use super::{Causes, Dependency, Job, JobState, TaskMask, TaskSet};
use foldhash::HashMap;
use std::sync::Arc;

/// A plain job counts as an array of one task.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PastRun {
    pub(super) is_array: bool,
    /// Every task that it was submitted with, or that has a record.
    pub(super) all: TaskMask,
    /// `all` may lack some, as the submission's list is lost and the records may have gaps.
    pub(super) may_lack_tasks: bool,
    /// They wait or run.
    pub(super) live: TaskMask,
    /// They failed, were cancelled or never started.
    pub(super) unfinished: TaskMask,
    /// Those of the unfinished that have no record.
    pub(super) never_started: TaskMask,
    /// Nothing tells how they ended.
    pub(super) unknown: TaskMask,
    pub(super) out_of_time: TaskMask,
    pub(super) out_of_memory: TaskMask,
}

impl PastRun {
    /// `entries` are all the records of one job or array, from any source and in any order.
    /// `submitted` are the array's tasks. If the records are complete, a task that has none never
    /// started.
    pub fn of<'a>(
        entries: impl IntoIterator<Item = &'a Arc<Job>>,
        submitted: Option<&TaskSet>,
        is_complete: bool,
        causes: &Causes,
    ) -> Self {
        let mut past = Self {
            is_array: submitted.is_some(),
            may_lack_tasks: submitted.is_none() && !is_complete,
            ..Self::default()
        };
        let mut completed = TaskMask::default();

        for job in last_runs(entries) {
            let tasks = job.task_set();
            past.is_array |= job.array.is_some();
            past.all.insert(&tasks);

            let kind = match job.state {
                _ if !job.is_over() => &mut past.live,
                JobState::Completed => &mut completed,
                JobState::Failed | JobState::Cancelled => &mut past.unfinished,
                _ => &mut past.unknown,
            };
            kind.insert(&tasks);

            match causes.of(job) {
                Some("timeout") => past.out_of_time.insert(&tasks),
                Some("out of memory") => past.out_of_memory.insert(&tasks),
                _ => {}
            }
        }

        // A task may also be in the record of a range. What it does now counts first, then success.
        let settled = past.live.with(&completed);
        past.unfinished = past.unfinished.without(&settled);
        past.unknown = past.unknown.without(&settled).without(&past.unfinished);
        past.out_of_time = past.out_of_time.without(&settled);
        past.out_of_memory = past.out_of_memory.without(&settled);

        if let Some(submitted) = submitted {
            past.add_unrecorded(&TaskMask::of(submitted), is_complete);
        }
        past
    }

    /// Whether a task may have failed without that being known.
    pub fn may_hide_failures(&self) -> bool {
        self.may_lack_tasks || !self.unknown.is_empty()
    }

    fn add_unrecorded(&mut self, submitted: &TaskMask, is_complete: bool) {
        let unrecorded = submitted.without(&self.all);

        // Grid Engine lists the tasks that a partial rerun has deleted among those that have left.
        let strays = self.unknown.without(submitted);
        self.unknown = self.unknown.without(&strays);
        self.all = self.all.with(submitted).without(&strays);

        if is_complete {
            self.unfinished = self.unfinished.with(&unrecorded);
            self.never_started = unrecorded;
        } else {
            self.unknown = self.unknown.with(&unrecorded);
        }
    }
}

/// Of several records of one task that has ended, only the one that tells of its last run.
fn last_runs<'a>(entries: impl IntoIterator<Item = &'a Arc<Job>>) -> Vec<&'a Job> {
    let mut kept = Vec::new();
    let mut endings = HashMap::<u32, &Job>::default();
    let rank = |job: &Job| (!job.vanished, job.started, job.verdict().is_some());

    for job in entries.into_iter().filter(|job| !job.is_earlier_run) {
        if !job.is_over() || job.tasks() > 1 {
            kept.push(job.as_ref());
            continue;
        }

        let known = endings.entry(job.task_set().first()).or_insert(job);
        if rank(job) > rank(known) {
            *known = job;
        }
    }

    kept.extend(endings.into_values());
    kept
}

/// One of a job's dependencies, and what has become of the job that it names.
#[derive(Debug, Clone, PartialEq)]
pub struct Awaited {
    pub dependency: Dependency,
    pub(super) fate: Fate,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Fate {
    /// It waits or runs, so a new job can wait for it.
    Live,
    Over,
    /// It had to succeed, and ended as these words say.
    Failed(String),
}

impl Awaited {
    /// `entries` are the known records with the id that `dependency` names. `job` is the one that
    /// was submitted with it.
    pub fn of<'a>(
        dependency: Dependency,
        job: &Job,
        entries: impl IntoIterator<Item = &'a Job>,
    ) -> Self {
        // An id that has come round again belongs to another job. An own job that was requeued
        // looks newer too, but has the same owner.
        let is_stranger = |other: &Job| other.user != job.user && other.submitted > job.submitted;
        let entries: Vec<_> = entries
            .into_iter()
            .filter(|other| !other.is_earlier_run && !is_stranger(other))
            .collect();

        let names_no_job = dependency.id.is_empty();
        let has_failed = |other: &&&Job| other.state.is_final() && !other.has_completed();

        let fate = if names_no_job || entries.iter().any(|other| !other.is_over()) {
            Fate::Live
        } else if dependency.must_succeed
            && let Some(failed) = entries.iter().find(has_failed)
        {
            Fate::Failed(failed.ending())
        } else {
            Fate::Over
        };
        Self { dependency, fate }
    }
}
