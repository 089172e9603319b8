//! Where the simulated jobs come from: the user's own, their past ones, and other users'.

use super::{ARRAY_LIMIT, Simulated, World, nodes::MEMORY_PER_CPU, set_state, set_wait};
use crate::{
    model::{
        ArrayPart, Job, JobState, ParsedId, Prerequisite, Target, TaskSet, Text, Time, WaitReason,
    },
    source::demo::{
        USER,
        job_plan::{Awaited, Failure, HOUR, JobPlan, MINUTE, Program},
        plan::Rack,
    },
};

/// They are named for their groups.
const OTHER_USERS: [&str; 12] = [
    "astro1", "astro2", "bio1", "bio2", "bio3", "chem1", "chem2", "geo1", "nlp1", "nlp2", "phys1",
    "phys2",
];

const CPU_JOB_NAMES: [&str; 6] = ["relax", "assembly", "nbody", "cfd-wing", "seismic", "mcmc"];
const GPU_JOB_NAMES: [&str; 4] = ["finetune", "pretrain", "segment", "diffusion"];

/// Other users round their time limits up to this.
const LIMIT_STEP: u64 = 4 * HOUR;

/// Past jobs ran for these shares of their limits, in percent, and ended in these ways.
const PAST_ENDINGS: [(u64, &[(u32, Failure)]); 9] = [
    (64, &[]),
    (100, &[(0, Failure::Timeout)]),
    (11, &[]),
    (33, &[(0, Failure::OutOfMemory)]),
    (48, &[]),
    (82, &[]),
    (7, &[(0, Failure::MissingFile)]),
    (56, &[]),
    (23, &[]),
];

/// The last of the past jobs ended this long ago, which is before any present one was submitted.
const PAST_BEGINS: u64 = 53 * HOUR;

/// How many seconds lie between the ends of two past jobs.
const PAST_SPACING: u64 = 7 * HOUR + 13 * MINUTE;

impl World {
    /// Adds the jobs that the simulation starts with.
    pub(super) fn populate(&mut self) {
        let site = self.plan;

        // The user has run each job twice before.
        let mine = site.jobs.iter().filter(|plan| plan.user == USER);
        for (place, plan) in (0..).zip(mine.clone().chain(mine)) {
            self.add_past_job(plan, place);
        }

        // The planned jobs go through the same scheduler as later ones, from their submission on.
        for plan in site.jobs {
            self.advance(self.began - plan.age as Time);
            self.submit(*plan, self.now);
        }
        self.advance(self.began);

        for rack in site.racks {
            for _ in 0..rack.others_jobs {
                let plan = self.other_users_job(rack);
                let time_left = self.random.u64(20..2 * HOUR);
                let elapsed = plan.duration.saturating_sub(time_left);
                self.submit(plan, self.now - elapsed as Time);
            }
        }
    }

    /// If the ended job at `place` was another user's, a new one arrives in its rack.
    pub(super) fn keep_busy(&mut self, place: usize) {
        let ended = self.jobs[place].plan;
        if ended.user == USER {
            return;
        }

        let plan = self.other_users_job(self.plan.rack_of(ended.queue));
        self.enqueue(plan, self.now);
    }

    fn other_users_job(&mut self, rack: &Rack) -> JobPlan {
        let duration = self.random.u64(120..40_000);
        let mut plan = JobPlan {
            number: self.next_number,
            user: self.pick(&OTHER_USERS),
            name: self.pick(&CPU_JOB_NAMES),
            queue: rack.queue,
            duration,
            time_limit: duration.next_multiple_of(LIMIT_STEP),
            ..JobPlan::PLAIN
        };

        if let Some(cards) = &rack.cards {
            plan.name = self.pick(&GPU_JOB_NAMES);
            plan.program = Program::Training;
            plan.gpus = self.pick(&[1, 1, 2, 4]).min(cards.count);
        }
        if self.random.u8(..8) == 0 {
            plan.failures = &[(0, Failure::OutOfMemory)];
        }
        plan
    }

    /// Adds a finished run of one of the user's jobs. The most recent has the `place` 0.
    fn add_past_job(&mut self, present: &JobPlan, place: u64) {
        let (percent, failures) = PAST_ENDINGS[place as usize % PAST_ENDINGS.len()];
        let duration = present.time_limit * percent / 100;
        let ended = self.began - (PAST_BEGINS + place * PAST_SPACING) as Time;
        let started = ended - duration as Time;

        let plan = JobPlan {
            number: self.plan.first_id - 3 * place - 5,
            nodes: 1,
            tasks: 1,
            queued: 0,
            duration,
            is_held: false,
            after: None,
            failures,
            ..*present
        };
        let job = Job {
            started: Some(started),
            nodes: self.plan.rack_of(plan.queue).node_name(0),
            ..self.waiting_job(&plan, started - 4 * MINUTE as Time)
        };

        let mut past = Simulated { job, plan };
        past.finish(ended);
        self.jobs.push(past);
    }

    /// Adds a job as of `at`, and starts what of it has room.
    fn submit(&mut self, plan: JobPlan, at: Time) {
        let first_place = self.jobs.len();
        self.enqueue(plan, at);

        for place in first_place..self.jobs.len() {
            self.try_start(place, at);
        }
    }

    /// Adds a job, or each task of an array.
    fn enqueue(&mut self, plan: JobPlan, at: Time) {
        self.next_number = plan.number + self.random.u64(1..6);
        let job = self.waiting_job(&plan, at);

        if plan.tasks == 1 {
            self.jobs.push(Simulated { job, plan });
            return;
        }

        for task in 1..=plan.tasks {
            let job = self.task_of(&job, task);
            self.jobs.push(Simulated { job, plan });
        }
    }

    pub(super) fn waiting_job(&mut self, plan: &JobPlan, submitted: Time) -> Job {
        let rack = self.plan.rack_of(plan.queue);
        let cpus = if plan.gpus > 0 {
            plan.gpus * 4
        } else {
            plan.nodes * rack.cpus / self.pick(&[1, 2, 2, 4])
        };

        let mut job = Job {
            id: self.plan.id(plan.number, None).into(),
            parsed_id: ParsedId::new(plan.number, 0),
            number: plan.number,
            server: self.plan.server().into(),
            name: plan.name.into(),
            user: plan.user.into(),
            account: account_of(plan.user).into(),
            queue: rack.queue.into(),
            prerequisites: Box::from_iter(plan.after.map(|after| self.prerequisite(after))),
            cpus: Some(cpus),
            gpus: Some(plan.gpus),
            gpu_type: rack.gpu_type().into(),
            memory: Some(u64::from(cpus) * MEMORY_PER_CPU),
            node_count: Some(plan.nodes),
            submitted: Some(submitted),
            expected: (plan.queued > 0).then_some(submitted + plan.queued as Time),
            time_limit: Some(plan.time_limit),
            ..Job::default()
        };

        if plan.is_held {
            set_state(&mut job, JobState::Held);
            set_wait(&mut job, Some(WaitReason::HeldByUser));
        } else {
            set_state(&mut job, JobState::Pending);
        }
        job
    }

    pub(super) fn prerequisite(&self, awaited: Awaited) -> Prerequisite {
        Prerequisite::required(Target {
            id: self.plan.id(awaited.number, None).into(),
            number: awaited.number,
            server: Text::default(),
            tasks: None,
        })
    }

    pub(super) fn task_of(&self, array: &Job, task: u32) -> Job {
        let part = ArrayPart {
            id: array.number.to_string().into(),
            tasks: TaskSet::one(task),
            limit: Some(ARRAY_LIMIT),
            notation: None,
        };

        Job {
            id: self.plan.id(array.number, Some(task)).into(),
            parsed_id: ParsedId::new(array.number, task),
            // As in Slurm, a task has a number of its own, which its cgroup goes by.
            number: array.number * 100 + u64::from(task),
            array: Some(Box::new(part)),
            ..array.clone()
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }
}

pub(super) fn account_of(user: &str) -> &str {
    if user == USER {
        "lab"
    } else {
        user.trim_end_matches(char::is_numeric)
    }
}
