//! Which jobs and tasks the user has chosen, and from there the exact ids that an action shows and sends.

use super::{Action, HostId, Job, JobKey, JobState, TaskMask, TaskSet, Text};
use foldhash::HashMap;
use std::sync::Arc;

/// It holds tasks and not rows, so it outlasts the splitting and merging of an array's rows.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Selection(HashMap<(HostId, u64), Vec<Choice>>);

#[derive(Debug, Clone, PartialEq)]
struct Choice {
    key: JobKey,
    extent: Extent,
}

#[derive(Debug, Clone, PartialEq)]
enum Extent {
    /// With the id that reaches all of it.
    Whole(Text),
    Tasks(TaskMask),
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
    /// The user is not shown all of them now.
    pub hidden: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Resolved {
    pub jobs: Vec<SelectedJob>,
    /// Chosen jobs that the action does not apply to.
    pub skipped: u64,
}

impl Selection {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A whole array counts once.
    pub fn count(&self) -> u64 {
        let size = |choice: &Choice| match &choice.extent {
            Extent::Whole(_) => 1,
            Extent::Tasks(mask) => mask.count(),
        };
        self.0.values().flatten().map(size).sum()
    }

    fn choices(&self, host: HostId, job: &Job) -> &[Choice] {
        self.0
            .get(&(host, job.parsed_id.number))
            .map_or(&[], Vec::as_slice)
    }

    /// Whether any task of the entry is chosen.
    pub fn holds(&self, host: HostId, job: &Job) -> bool {
        self.choices(host, job)
            .iter()
            .filter(|choice| choice.key.names(job))
            .any(|choice| match &choice.extent {
                Extent::Whole(_) => true,
                Extent::Tasks(mask) => mask.meets(&job.task_set()),
            })
    }

    /// Adds one entry. The leader of a heterogeneous job brings its components, as an action on it would.
    pub fn add(&mut self, host: HostId, job: &Job) {
        if job.array.is_none() && job.parsed_id.task == 0 {
            // The leader's own id would reach only the leader, for some actions and on some releases.
            let id = if job.leads {
                job.parsed_id.number.to_string().into()
            } else {
                job.id.clone()
            };
            *self.extent(host, job) = Extent::Whole(id);
        } else {
            self.add_tasks(host, job, &job.task_set());
        }
    }

    /// Adds all of the array that `job` is a part of.
    pub fn add_array(&mut self, host: HostId, job: &Job) {
        match &job.array {
            Some(array) => *self.extent(host, job) = Extent::Whole(array.id.clone()),
            None => self.add(host, job),
        }
    }

    /// Adds those of the entry's tasks that `mask` has.
    pub fn add_within(&mut self, host: HostId, job: &Job, mask: &TaskMask) {
        if let Some(tasks) = mask.within(&job.task_set()) {
            self.add_tasks(host, job, &tasks);
        }
    }

    fn add_tasks(&mut self, host: HostId, job: &Job, tasks: &TaskSet) {
        if let Extent::Tasks(mask) = self.extent(host, job) {
            mask.insert(tasks);
        }
    }

    fn extent(&mut self, host: HostId, job: &Job) -> &mut Extent {
        let choices = self.0.entry((host, job.parsed_id.number)).or_default();

        // Tasks of one array may differ in their times. For anything else that means an earlier job with this id.
        let is_same = |choice: &Choice| {
            choice.key.names(job) || (job.array.is_some() && choice.key.has_id_of(job))
        };
        let place = choices.iter().position(is_same).unwrap_or_else(|| {
            choices.retain(|choice| !choice.key.has_id_of(job));
            choices.push(Choice {
                key: JobKey::of(host, job),
                extent: Extent::Tasks(TaskMask::default()),
            });
            choices.len() - 1
        });

        choices[place].key.include(job);
        &mut choices[place].extent
    }

    /// Takes one entry out. If its array was chosen whole, the rest of it in `listing` stays chosen.
    pub fn remove<'a>(
        &mut self,
        host: HostId,
        job: &Job,
        listing: impl Iterator<Item = &'a Arc<Job>>,
    ) {
        let Some(choices) = self.0.get_mut(&(host, job.parsed_id.number)) else {
            return;
        };
        if let Some(choice) = choices.iter_mut().find(|choice| choice.key.names(job)) {
            if let Extent::Whole(_) = choice.extent {
                let mut mask = TaskMask::default();
                let rest = listing.filter(|other| {
                    other.array.is_some() && !other.is_over() && choice.key.names(other)
                });
                rest.for_each(|other| mask.insert(&other.task_set()));
                choice.extent = Extent::Tasks(mask);
            }
            if let Extent::Tasks(mask) = &mut choice.extent {
                mask.remove(&job.task_set());
            }
        }

        choices
            .retain(|choice| !matches!(&choice.extent, Extent::Tasks(mask) if mask.count() == 0));
        if choices.is_empty() {
            self.0.remove(&(host, job.parsed_id.number));
        }
    }

    /// Takes out all of the array that `job` is a part of.
    pub fn remove_array(&mut self, host: HostId, job: &Job) {
        let Some(choices) = self.0.get_mut(&(host, job.parsed_id.number)) else {
            return;
        };
        choices.retain(|choice| !choice.key.has_id_of(job));
        if choices.is_empty() {
            self.0.remove(&(host, job.parsed_id.number));
        }
    }

    /// The ids that carry out `action` on what is chosen of `listing`, and on nothing else.
    pub fn resolve<'a>(
        &self,
        action: Action,
        host: HostId,
        listing: impl Iterator<Item = &'a Arc<Job>>,
        is_shown: impl Fn(&Job) -> bool,
    ) -> Resolved {
        let choice_for = |job: &'a Arc<Job>| {
            let choice = self
                .choices(host, job)
                .iter()
                .find(|choice| choice.key.has_id_of(job))?;
            Some((job, choice))
        };
        let candidates: Vec<_> = listing.filter_map(choice_for).collect();

        // The id of a whole array also reaches a task that has been requeued since, so long as it is still that array.
        let named = candidates
            .iter()
            .filter(|(job, choice)| choice.key.names(job));
        let still_listed: foldhash::HashSet<_> = named
            .map(|(job, _)| (job.parsed_id.number, &job.server))
            .collect();

        let mut resolved = Resolved::default();
        let mut places = HashMap::<Text, usize>::default();
        for (job, choice) in candidates.iter().filter(|(job, _)| !job.is_over()) {
            let reach = match &choice.extent {
                Extent::Whole(id)
                    if still_listed.contains(&(job.parsed_id.number, &job.server)) =>
                {
                    let by_task = job.array.is_some() && !action.suits_a_whole_array();
                    Some((
                        if by_task { job.id.clone() } else { id.clone() },
                        job.tasks(),
                    ))
                }
                Extent::Tasks(mask) if choice.key.names(job) => part_of(job, mask),
                _ => None,
            };
            let Some((id, tasks)) = reach else { continue };
            if !action.applies_to(job) {
                resolved.skipped += u64::from(tasks);
                continue;
            }

            let place = *places.entry(id.clone()).or_insert(resolved.jobs.len());
            if place == resolved.jobs.len() {
                let (name, user) = (job.name.clone(), job.user.clone());
                let mut key = choice.key.clone();
                key.include(job);
                resolved.jobs.push(SelectedJob {
                    key,
                    id,
                    name,
                    user,
                    state: job.state,
                    tasks: 0,
                    hidden: false,
                });
            }
            resolved.jobs[place].tasks += u64::from(tasks);
            resolved.jobs[place].hidden |= !is_shown(job);
        }
        resolved
    }
}

/// The id of those of the entry's tasks that `mask` has, and their number.
fn part_of(job: &Job, mask: &TaskMask) -> Option<(Text, u32)> {
    let tasks = mask.within(&job.task_set())?;
    if tasks.count() == job.tasks() {
        return Some((job.id.clone(), job.tasks()));
    }
    Some((job.array.as_ref()?.id_of(&tasks)?, tasks.count()))
}
