//! Turns a selection into the exact ids that an action shows and sends.

use super::{Choice, Extent, Selection};
use crate::model::{Action, HostId, Job, JobKey, JobState, TaskMask, Text};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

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

        let reached: Vec<_> = candidates
            .iter()
            .filter_map(|candidate| Some((candidate, candidate.reach(action, &still_listed)?)))
            .collect();

        // Whoever requeues an array wants its failed tasks back, and the others' results kept.
        let spares_completed = reached.iter().any(|(candidate, _)| {
            action.applies_to(candidate.job) && !candidate.job.has_completed()
        });

        let mut resolved = Resolved::default();
        let mut places = HashMap::<Text, usize>::default();
        for (candidate, Reach { id, tasks }) in reached {
            let is_spared = spares_completed && candidate.job.has_completed();
            if is_spared || !action.applies_to(candidate.job) {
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
        if job.is_over() && !action.is_for_ended_jobs() {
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
            name: self.job.given_name().into(),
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
