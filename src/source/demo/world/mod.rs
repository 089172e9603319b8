//! A small scheduler: jobs arrive, start where there is room, end, and obey the actions.

mod arrivals;
mod nodes;
mod orders;
mod simulated;

pub use simulated::Simulated;

use super::{USER, job_plan::Awaited, plan::SitePlan};
use crate::model::{
    Action, Dependency, Job, JobState, Outcome, Placement, Target, TaskMask, TaskSet, Time,
    WaitReason,
};
use fastrand::Rng;
use simulated::{set_state, set_wait};

/// How many tasks of an array may run at once, until the user changes that.
const ARRAY_LIMIT: u32 = 3;

/// Beyond this many finished jobs, the oldest of other users' are forgotten.
const MAX_FINISHED: usize = 400;

pub struct World {
    plan: &'static SitePlan,
    random: Rng,
    /// The first has the highest priority.
    jobs: Vec<Simulated>,
    next_number: u64,
    pub began: Time,
    now: Time,
}

impl World {
    pub fn new(plan: &'static SitePlan, now: Time) -> Self {
        let mut world = Self {
            plan,
            random: Rng::with_seed(plan.first_id),
            jobs: Vec::new(),
            next_number: plan.first_id,
            began: now,
            now: Time::MIN,
        };
        world.populate();
        world
    }

    pub fn simulated(&self) -> impl Iterator<Item = &Simulated> {
        self.jobs.iter()
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.simulated().map(|simulated| &simulated.job)
    }

    pub fn find(&self, id: &str) -> Option<&Simulated> {
        self.simulated().find(|simulated| simulated.job.id == id)
    }

    /// The tasks of the array that `job` is part of, if it is part of one.
    pub fn all_tasks_of(&self, job: &Job) -> Option<TaskSet> {
        job.array.as_ref()?;

        let mut tasks = TaskMask::default();
        for sibling in self.jobs().filter(|other| other.is_sibling_of(job)) {
            tasks.insert(&sibling.task_set());
        }
        Some(tasks.to_set())
    }

    fn running(&self) -> impl Iterator<Item = &Job> {
        self.jobs().filter(|job| job.state == JobState::Running)
    }

    /// Goes from event to event, so that what happens does not depend on when anybody looks.
    pub fn advance(&mut self, now: Time) {
        while self.now < now {
            self.now = self.next_event().map_or(now, |event| event.min(now));
            self.end_due_jobs();
            self.start_waiting_jobs();
        }

        self.forget_old_jobs();
    }

    /// When a job next ends, or is expected to start.
    fn next_event(&self) -> Option<Time> {
        self.simulated()
            .filter_map(|simulated| simulated.end().or(simulated.job.expected))
            .filter(|&event| event > self.now)
            .min()
    }

    fn end_due_jobs(&mut self) {
        for place in 0..self.jobs.len() {
            if self.jobs[place].end().is_some_and(|end| end <= self.now) {
                self.jobs[place].finish(self.now);
                self.keep_busy(place);
            }
        }
    }

    fn start_waiting_jobs(&mut self) {
        for place in 0..self.jobs.len() {
            self.try_start(place, self.now);
        }
    }

    /// Starts the job at `place` as of `at`, or notes why it waits.
    fn try_start(&mut self, place: usize, at: Time) {
        if self.jobs[place].job.state != JobState::Pending {
            return;
        }

        let room = self.admit(&self.jobs[place]);
        let job = &mut self.jobs[place].job;
        let placements = match room {
            Ok(placements) => placements,
            Err(wait) => {
                set_wait(job, Some(wait));
                job.expected = job.expected.filter(|&expected| expected > self.now);
                return;
            }
        };

        set_state(job, JobState::Running);
        set_wait(job, None);
        job.expected = None;
        job.prerequisites = Box::default();
        job.started = Some(at);

        let nodes: Vec<_> = placements.iter().map(|on| on.node.as_str()).collect();
        job.nodes = nodes.join(",").into();
        job.placements = placements.into();
    }

    /// Where a pending job can start now, or why it cannot.
    fn admit(&self, Simulated { job, plan }: &Simulated) -> Result<Vec<Placement>, WaitReason> {
        if let Some(wait) = plan.after.and_then(|awaited| self.wait_for(awaited)) {
            return Err(wait);
        }
        if job.expected > Some(self.now) {
            return Err(WaitReason::Resources);
        }
        if self.is_throttled(job) {
            return Err(WaitReason::ArrayLimit);
        }

        self.find_room(job)
    }

    /// `None` once the dependency is met.
    fn wait_for(&self, awaited: Awaited) -> Option<WaitReason> {
        let other = self.jobs().find(|job| job.number == awaited.number)?;

        if !other.is_over() {
            Some(WaitReason::Dependency)
        } else if awaited.must_succeed && !other.has_completed() {
            Some(WaitReason::DependencyFailed)
        } else {
            None
        }
    }

    fn is_throttled(&self, job: &Job) -> bool {
        let Some(limit) = job.array.as_ref().and_then(|array| array.limit) else {
            return false;
        };

        let array = job.parsed_id.number;
        let siblings = self
            .running()
            .filter(|other| other.parsed_id.number == array);
        siblings.count() >= limit as usize
    }

    fn forget_old_jobs(&mut self) {
        let finished = self.jobs().filter(|job| job.is_over()).count();
        let mut excess = finished.saturating_sub(MAX_FINISHED);

        self.jobs.retain(|Simulated { job, .. }| {
            let forget = excess > 0 && job.is_over() && job.user != USER;
            if forget {
                excess -= 1;
            }
            !forget
        });
    }

    pub fn obey(&mut self, action: Action, target: &Target) -> Outcome {
        let mut outcome = Outcome::Refused("Invalid job id specified".to_owned());

        for simulated in &mut self.jobs {
            let job = &simulated.job;
            if !target.covers(job) || !action.applies_to(job) {
                continue;
            }
            if job.user != USER {
                return Outcome::Refused("Access/permission denied".to_owned());
            }

            simulated.obey(action, self.now);
            outcome = Outcome::Done;
        }

        outcome
    }

    pub fn dependencies(&self, Simulated { job, plan }: &Simulated) -> Vec<Dependency> {
        match plan.after {
            Some(awaited) if job.state.is_waiting() => vec![self.dependency(awaited)],
            _ => Vec::new(),
        }
    }

    pub fn dependency(&self, awaited: Awaited) -> Dependency {
        let condition = if awaited.must_succeed {
            "afterok"
        } else {
            "afterany"
        };
        Dependency {
            condition: condition.into(),
            id: self.plan.id(awaited.number, None).into(),
            must_succeed: awaited.must_succeed,
        }
    }
}
