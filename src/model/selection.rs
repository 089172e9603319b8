//! Which jobs and tasks the user has chosen.

mod resolve;

pub use resolve::{Resolved, SelectedJob};

use super::{HostId, Job, JobKey, TaskMask, TaskSet, Text};
use foldhash::HashMap;
use std::sync::Arc;

/// The chosen jobs and tasks. It holds tasks and not rows, so it stays right when an array's rows
/// split and merge.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Selection(HashMap<JobNumber, Vec<Choice>>);

/// A number on one host. It can have several choices, as the host can have several servers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct JobNumber {
    host: HostId,
    number: u64,
}

impl JobNumber {
    fn of(host: HostId, job: &Job) -> Self {
        Self {
            host,
            number: job.parsed_id.number,
        }
    }
}

/// One job or array, and how much of it is chosen.
#[derive(Debug, Clone, PartialEq)]
struct Choice {
    key: JobKey,
    extent: Extent,
}

#[derive(Debug, Clone, PartialEq)]
enum Extent {
    /// All of it, with the id that reaches all of it.
    Whole(Text),
    Tasks(TaskMask),
}

impl Choice {
    /// A whole array counts once.
    fn count(&self) -> u64 {
        match &self.extent {
            Extent::Whole(_) => 1,
            Extent::Tasks(mask) => mask.count(),
        }
    }

    fn holds(&self, job: &Job) -> bool {
        if !self.key.names(job) {
            return false;
        }

        match &self.extent {
            Extent::Whole(_) => true,
            Extent::Tasks(mask) => mask.meets(&job.task_set()),
        }
    }

    /// Whether choosing `job` adds to this choice. The tasks of one array may differ in their
    /// times. For any other job, such a difference means that the choice is of an earlier job.
    fn can_take(&self, job: &Job) -> bool {
        self.key.names(job) || (job.array.is_some() && self.key.has_id_of(job))
    }

    fn remove<'a>(&mut self, job: &Job, listing: impl Iterator<Item = &'a Arc<Job>>) {
        if let Extent::Whole(_) = self.extent {
            self.extent = Extent::Tasks(self.live_tasks(listing));
        }

        if let Extent::Tasks(mask) = &mut self.extent {
            mask.remove(&job.task_set());
        }
    }

    /// The tasks of this array that are in `listing` and are not over.
    fn live_tasks<'a>(&self, listing: impl Iterator<Item = &'a Arc<Job>>) -> TaskMask {
        let mut mask = TaskMask::default();
        for job in listing {
            if job.array.is_some() && !job.is_over() && self.key.names(job) {
                mask.insert(&job.task_set());
            }
        }
        mask
    }
}

impl Selection {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A whole array counts once.
    pub fn count(&self) -> u64 {
        self.0.values().flatten().map(Choice::count).sum()
    }

    /// Whether any task of the entry is chosen.
    pub fn holds(&self, host: HostId, job: &Job) -> bool {
        self.choices(host, job)
            .iter()
            .any(|choice| choice.holds(job))
    }

    /// Adds one entry. The leader of a heterogeneous job brings its components, as an action on it
    /// would.
    pub fn add(&mut self, host: HostId, job: &Job) {
        let is_task_or_component = job.array.is_some() || job.parsed_id.task != 0;
        if is_task_or_component {
            self.add_tasks(host, job, &job.task_set());
            return;
        }

        // For some actions and on some releases, a leader's own id reaches only the leader.
        let id = if job.leads {
            job.parsed_id.number.to_string().into()
        } else {
            job.id.clone()
        };
        self.add_whole(host, job, id);
    }

    /// Adds all of the array that `job` is a part of.
    pub fn add_array(&mut self, host: HostId, job: &Job) {
        match &job.array {
            Some(array) => self.add_whole(host, job, array.id.clone()),
            None => self.add(host, job),
        }
    }

    /// Adds those of the entry's tasks that `mask` has.
    pub fn add_within(&mut self, host: HostId, job: &Job, mask: &TaskMask) {
        if let Some(tasks) = mask.within(&job.task_set()) {
            self.add_tasks(host, job, &tasks);
        }
    }

    /// Takes one entry out. If its array was chosen whole, the rest of it in `listing` stays
    /// chosen.
    pub fn remove<'a>(
        &mut self,
        host: HostId,
        job: &Job,
        listing: impl Iterator<Item = &'a Arc<Job>>,
    ) {
        let number = JobNumber::of(host, job);
        let Some(choices) = self.0.get_mut(&number) else {
            return;
        };

        if let Some(choice) = choices.iter_mut().find(|choice| choice.key.names(job)) {
            choice.remove(job, listing);
        }

        choices.retain(|choice| choice.count() > 0);
        if choices.is_empty() {
            self.0.remove(&number);
        }
    }

    /// Takes out all of the array that `job` is a part of.
    pub fn remove_array(&mut self, host: HostId, job: &Job) {
        let number = JobNumber::of(host, job);
        let Some(choices) = self.0.get_mut(&number) else {
            return;
        };

        choices.retain(|choice| !choice.key.has_id_of(job));
        if choices.is_empty() {
            self.0.remove(&number);
        }
    }

    /// The choices that have the number of `job`.
    fn choices(&self, host: HostId, job: &Job) -> &[Choice] {
        let number = JobNumber::of(host, job);
        self.0.get(&number).map_or(&[], Vec::as_slice)
    }

    fn add_whole(&mut self, host: HostId, job: &Job, id: Text) {
        let choice = self.choose(host, job);
        choice.extent = Extent::Whole(id);
    }

    fn add_tasks(&mut self, host: HostId, job: &Job, tasks: &TaskSet) {
        let choice = self.choose(host, job);
        if let Extent::Tasks(mask) = &mut choice.extent {
            mask.insert(tasks);
        }
    }

    /// The choice that `job` belongs to. If there is none, an empty one is made, which replaces
    /// that of any earlier job with the same id.
    fn choose(&mut self, host: HostId, job: &Job) -> &mut Choice {
        let choices = self.0.entry(JobNumber::of(host, job)).or_default();

        let place = match choices.iter().position(|choice| choice.can_take(job)) {
            Some(place) => place,
            None => {
                choices.retain(|choice| !choice.key.has_id_of(job));
                choices.push(Choice {
                    key: JobKey::of(host, job),
                    extent: Extent::Tasks(TaskMask::default()),
                });
                choices.len() - 1
            }
        };

        let choice = &mut choices[place];
        choice.key.include(job);
        choice
    }
}
