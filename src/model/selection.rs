//! Which jobs and tasks the user has chosen, and the exact ids that an action on them shows and
//! sends.

use super::{Action, HostId, Job, JobKey, JobState, TaskMask, TaskSet, Text};
use foldhash::{HashMap, HashSet};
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

/// One id, as it is both shown and sent.
#[derive(Debug, Clone, PartialEq)]
pub struct SelectedJob {
    pub key: JobKey,
    pub id: Text,
    pub name: Text,
    pub user: Text,
    pub state: JobState,
    /// How many jobs or tasks it reaches.
    pub tasks: u64,
    /// Some of those jobs or tasks are not shown to the user now.
    pub hidden: bool,
}

/// What an action on a selection comes to.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Resolved {
    pub jobs: Vec<SelectedJob>,
    /// Chosen jobs that the action does not apply to.
    pub skipped: u64,
}

impl Selection {
    /// The ids that carry out `action` on what is chosen of `listing`, and on nothing else.
    pub fn resolve<'a>(
        &self,
        action: Action,
        host: HostId,
        listing: impl Iterator<Item = &'a Arc<Job>>,
        is_shown: impl Fn(&Job) -> bool,
    ) -> Resolved {
        let candidates: Vec<_> = listing
            .filter_map(|job| self.candidate(host, job))
            .collect();
        let still_listed = still_listed(&candidates);

        let mut resolved = Resolved::default();
        let mut places = HashMap::<Text, usize>::default();
        for candidate in &candidates {
            let Some(Reach { id, tasks }) = candidate.reach(action, &still_listed) else {
                continue;
            };
            if !action.applies_to(candidate.job) {
                resolved.skipped += u64::from(tasks);
                continue;
            }

            // The entries of a whole array share one id, which is sent once.
            let next_place = resolved.jobs.len();
            let place = *places.entry(id.clone()).or_insert(next_place);
            if place == next_place {
                resolved.jobs.push(candidate.selected_as(id));
            }

            let selected = &mut resolved.jobs[place];
            selected.tasks += u64::from(tasks);
            selected.hidden |= !is_shown(candidate.job);
        }
        resolved
    }

    fn candidate<'a>(&'a self, host: HostId, job: &'a Job) -> Option<Candidate<'a>> {
        let choices = self.choices(host, job);
        let choice = choices.iter().find(|choice| choice.key.has_id_of(job))?;
        Some(Candidate { job, choice })
    }
}

/// An entry of the listing that has the id of a choice. It may still be a later job.
struct Candidate<'a> {
    job: &'a Job,
    choice: &'a Choice,
}

/// The id by which an action reaches the chosen part of one entry.
struct Reach {
    id: Text,
    /// How many of the entry's tasks that is.
    tasks: u32,
}

/// A job's or an array's number, on the server that gave it.
#[derive(PartialEq, Eq, Hash)]
struct NumberOnServer<'a> {
    number: u64,
    server: &'a str,
}

/// The choices of which at least one entry is provably the job that was chosen.
fn still_listed<'a>(candidates: &[Candidate<'a>]) -> HashSet<NumberOnServer<'a>> {
    candidates
        .iter()
        .filter(|candidate| candidate.choice.key.names(candidate.job))
        .map(Candidate::number)
        .collect()
}

impl<'a> Candidate<'a> {
    fn number(&self) -> NumberOnServer<'a> {
        NumberOnServer {
            number: self.job.parsed_id.number,
            server: &self.job.server,
        }
    }

    fn reach(&self, action: Action, still_listed: &HashSet<NumberOnServer<'a>>) -> Option<Reach> {
        let job = self.job;
        if job.is_over() {
            return None;
        }

        match &self.choice.extent {
            // The id of a whole array also reaches a task that was requeued after it was chosen,
            // so long as another entry shows that this is still the same array.
            Extent::Whole(id) if still_listed.contains(&self.number()) => {
                Some(reach_whole(job, id, action))
            }
            Extent::Tasks(mask) if self.choice.key.names(job) => reach_tasks(job, mask),
            _ => None,
        }
    }

    /// The entry under `id`, with no tasks counted yet.
    fn selected_as(&self, id: Text) -> SelectedJob {
        let mut key = self.choice.key.clone();
        key.include(self.job);

        SelectedJob {
            key,
            id,
            name: self.job.name.clone(),
            user: self.job.user.clone(),
            state: self.job.state,
            tasks: 0,
            hidden: false,
        }
    }
}

fn reach_whole(job: &Job, whole_id: &Text, action: Action) -> Reach {
    let goes_by_entry = job.array.is_some() && !action.suits_a_whole_array();
    let id = if goes_by_entry { &job.id } else { whole_id };

    Reach {
        id: id.clone(),
        tasks: job.tasks(),
    }
}

/// Reaches those of the entry's tasks that `mask` has.
fn reach_tasks(job: &Job, mask: &TaskMask) -> Option<Reach> {
    let chosen = mask.within(&job.task_set())?;
    let tasks = chosen.count();

    let id = if tasks == job.tasks() {
        job.id.clone()
    } else {
        job.array.as_ref()?.id_of(&chosen)?
    };
    Some(Reach { id, tasks })
}
