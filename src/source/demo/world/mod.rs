//! A small scheduler: jobs arrive, start where there is room, end, and obey the actions.

mod arrivals;
mod nodes;

use super::{USER, plan::SitePlan};
use crate::model::{
    Action, Dependency, Job, JobState, JobUsage, Outcome, Target, Text, Time, WaitReason,
};
use fastrand::Rng;

/// How many tasks of an array may run at once.
const ARRAY_LIMIT: u32 = 3;

/// Beyond this many finished jobs, the oldest of other users' are forgotten.
const MAX_FINISHED: usize = 400;

struct Simulated {
    job: Job,
    /// An index into [`SitePlan::racks`].
    rack: usize,
    /// How many seconds it runs once started, if its limit allows.
    duration: u64,
}

impl Simulated {
    /// When it will end, if it is running.
    fn end(&self) -> Option<Time> {
        if self.job.state != JobState::Running {
            return None;
        }

        let limit = self.job.time_limit.unwrap_or(self.duration);
        Some(self.job.started? + self.duration.min(limit) as Time)
    }
}

pub struct World {
    plan: &'static SitePlan,
    random: Rng,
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
            now,
        };
        world.populate();
        world
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().map(|simulated| &simulated.job)
    }

    fn running(&self) -> impl Iterator<Item = &Job> {
        self.jobs().filter(|job| job.state == JobState::Running)
    }

    /// Ends the jobs whose time has come, and starts those that have room.
    pub fn advance(&mut self, now: Time) {
        if self.now == now {
            return;
        }
        self.now = now;

        for place in 0..self.jobs.len() {
            match self.jobs[place].end() {
                Some(end) if end <= now => {
                    self.finish(place, end);
                    self.keep_busy(place);
                }
                _ => self.try_start(place, now),
            }
        }

        self.forget_old_jobs();
    }

    /// Starts the job at `place` as of `at`, or notes why it waits.
    fn try_start(&mut self, place: usize, at: Time) {
        let Simulated { job, rack, .. } = &self.jobs[place];
        if !self.is_eligible(job) {
            return;
        }
        if self.is_throttled(job) {
            self.jobs[place].job.wait = Some(WaitReason::ArrayLimit);
            return;
        }

        let room = self.find_room(job, &self.plan.racks[*rack]);
        let job = &mut self.jobs[place].job;
        let Some(placement) = room else {
            job.wait = Some(WaitReason::Resources);
            return;
        };

        set_state(job, JobState::Running);
        job.wait = None;
        job.expected = None;
        job.started = Some(at);
        job.nodes = placement.node.clone();
        job.placements = [placement].into();
    }

    /// Whether a job waits only for its turn.
    fn is_eligible(&self, job: &Job) -> bool {
        let is_too_early = job.expected > Some(self.now);
        job.state == JobState::Pending && !is_too_early && !self.is_blocked(job)
    }

    /// Every dependency is on the site's first job.
    fn is_blocked(&self, job: &Job) -> bool {
        job.wait == Some(WaitReason::Dependency)
            && self
                .running()
                .any(|other| other.number == self.plan.first_id)
    }

    fn is_throttled(&self, job: &Job) -> bool {
        if job.array.is_none() {
            return false;
        }

        let siblings = self.running().filter(|other| other.number == job.number);
        siblings.count() >= ARRAY_LIMIT as usize
    }

    /// Ends the job at `place` as of `at`. One draw decides how it ends and how much it has used.
    fn finish(&mut self, place: usize, at: Time) {
        let luck = self.random.f64();
        let job = &mut self.jobs[place].job;
        let elapsed = job.started.map_or(0, |started| at - started) as u64;

        set_ending(job, elapsed, luck);
        job.usage = Some(Box::new(final_usage(job, elapsed, luck)));
        job.ended = Some(at);
        job.wait = None;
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

        for Simulated { job, .. } in &mut self.jobs {
            if !target.covers(job) || !action.applies_to(job) {
                continue;
            }
            if job.user != USER {
                return Outcome::Refused("Access/permission denied".to_owned());
            }

            apply(action, job, self.now);
            outcome = Outcome::Done;
        }

        outcome
    }

    pub fn dependencies(&self, job: &Job) -> Vec<Dependency> {
        if job.wait != Some(WaitReason::Dependency) {
            return Vec::new();
        }

        vec![Dependency {
            condition: "afterany".into(),
            id: self.plan.id(self.plan.first_id, None).into(),
            must_succeed: false,
        }]
    }
}

/// Sets the state, and the scheduler's own word for it.
fn set_state(job: &mut Job, state: JobState) {
    job.state = state;
    job.native_state = state.name().to_uppercase().into();
}

/// Of the jobs that end in time, a tenth run out of memory, and a tenth fail by themselves.
fn set_ending(job: &mut Job, elapsed: u64, luck: f64) {
    let mut state = JobState::Failed;
    if Some(elapsed) >= job.time_limit {
        job.reason = "timeout".into();
    } else if luck < 0.1 {
        job.reason = "out of memory".into();
    } else if luck < 0.2 {
        job.exit_code = Some(1);
    } else {
        state = JobState::Completed;
        job.exit_code = Some(0);
    }

    set_state(job, state);
}

/// An unlucky job has used much of its memory and little of its CPUs.
fn final_usage(job: &Job, elapsed: u64, luck: f64) -> JobUsage {
    let cpu_share = luck.sqrt();
    let memory_share = (1.05 - luck).min(1.0);

    JobUsage {
        cpu_seconds: job
            .cpus
            .map(|cpus| f64::from(cpus) * elapsed as f64 * cpu_share),
        peak_memory: job.memory.map(|size| (size as f64 * memory_share) as u64),
        memory_is_estimate: false,
    }
}

fn apply(action: Action, job: &mut Job, now: Time) {
    match action {
        Action::Cancel => {
            set_state(job, JobState::Cancelled);
            job.wait = None;
            job.ended = Some(now);
        }
        Action::Hold => {
            set_state(job, JobState::Held);
            job.wait = Some(WaitReason::HeldByUser);
        }
        Action::Release | Action::ClearError => {
            set_state(job, JobState::Pending);
            job.wait = Some(WaitReason::Priority);
        }
        Action::Requeue => {
            set_state(job, JobState::Pending);
            job.wait = Some(WaitReason::Priority);
            job.started = None;
            job.nodes = Text::default();
        }
        Action::TimeLimit(seconds) => job.time_limit = Some(seconds),
        Action::Signal(_) => {}
    }
}
