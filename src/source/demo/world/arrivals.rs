//! Where the simulated jobs come from: the user's own, their past ones, and other users'.

use super::{ARRAY_LIMIT, Simulated, World, nodes::MEMORY_PER_CPU, set_state};
use crate::{
    model::{ArrayPart, Job, JobState, ParsedId, TaskSet, Time, WaitReason},
    source::demo::{
        USER,
        plan::{HOUR, JobPlan},
    },
};

/// Other users are named for their group, as in `bio2`.
const GROUPS: [&str; 6] = ["astro", "bio", "chem", "geo", "nlp", "phys"];

const JOB_NAMES: [&str; 10] = [
    "relax", "assembly", "nbody", "finetune", "docking", "cfd-wing", "seismic", "mcmc", "pretrain",
    "segment",
];

/// Other users round their time limits up to this.
const LIMIT_STEP: u64 = 4 * HOUR;

/// How many seconds before its start a job was submitted.
const TIME_IN_QUEUE: Time = 240;

/// How many seconds a job that is planned to wait for resources does so.
const PLANNED_WAIT: Time = 90;

/// Each task of an array runs this many seconds longer than the one before.
const TASK_STAGGER: u64 = 7;

/// Past jobs ran for their whole limit, for half of it, for a ninth, and so on.
const PAST_LIMIT_DIVISORS: [u64; 5] = [1, 2, 9, 3, 14];

/// How many seconds lie between the ends of two past jobs.
const PAST_SPACING: u64 = 31_000;

#[derive(Clone, Copy)]
enum Arrival {
    /// Before the simulation began, so the job is near its end.
    Earlier,
    Now,
}

impl World {
    /// Adds the jobs that the simulation starts with.
    pub(super) fn populate(&mut self) {
        let plan = self.plan;

        for job in plan.jobs {
            self.submit(USER, job);
        }

        // Three jobs for every two nodes.
        for (index, rack) in plan.racks.iter().enumerate() {
            for _ in 0..rack.node_count * 3 / 2 {
                self.add_other_users_job(index, Arrival::Earlier);
            }
        }

        // The user has run each job twice before.
        let past_jobs = plan.jobs.iter().chain(plan.jobs);
        for (age, job) in (0..).zip(past_jobs) {
            self.add_past_job(job, age);
        }
    }

    /// If the ended job at `place` was another user's, a new one arrives in its rack.
    pub(super) fn keep_busy(&mut self, place: usize) {
        let ended = &self.jobs[place];
        if ended.job.user != USER {
            self.add_other_users_job(ended.rack, Arrival::Now);
        }
    }

    fn add_other_users_job(&mut self, rack: usize, arrival: Arrival) {
        let group = self.pick(&GROUPS);
        let member = self.random.u8(1..4);
        let duration = self.random.u64(120..40_000);
        let elapsed = match arrival {
            Arrival::Earlier => {
                let time_left = self.random.u64(20..2400);
                duration.saturating_sub(time_left)
            }
            Arrival::Now => 0,
        };
        let wanted_gpus = self.random.u32(1..4);
        let name = self.pick(&JOB_NAMES);

        let plan = JobPlan {
            name,
            rack,
            gpus: wanted_gpus.min(self.plan.racks[rack].gpus),
            tasks: 1,
            elapsed,
            duration,
            time_limit: duration.next_multiple_of(LIMIT_STEP),
            wait: None,
        };
        self.submit(&format!("{group}{member}"), &plan);
    }

    /// Adds a finished run of one of the user's jobs. The most recent has an `age` of 0.
    fn add_past_job(&mut self, plan: &JobPlan, age: u64) {
        let divisor = PAST_LIMIT_DIVISORS[age as usize % PAST_LIMIT_DIVISORS.len()];
        let duration = plan.time_limit / divisor;

        // It is held, so that it takes no room. It is older than the first job, and so is its
        // number.
        let past = JobPlan {
            tasks: 1,
            wait: Some(WaitReason::HeldByUser),
            elapsed: duration + (age + 1) * PAST_SPACING,
            duration,
            ..*plan
        };
        self.next_number = self.plan.first_id - 3 * age - 5;
        self.submit(USER, &past);

        let place = self.jobs.len() - 1;
        let job = &mut self.jobs[place].job;
        job.started = job.submitted;
        job.nodes = self.plan.racks[plan.rack].node_name(0);

        let end = job.started.unwrap_or(0) + duration as Time;
        self.finish(place, end);

        self.next_number = self.jobs().map(|job| job.number + 1).max().unwrap_or(0);
    }

    /// Adds a job, or each task of an array, and starts what has room.
    fn submit(&mut self, user: &str, plan: &JobPlan) {
        let number = self.next_number;
        self.next_number += self.random.u64(1..6);

        let cpus = self.choose_cpus(plan);
        let job = self.waiting_job(user, plan, number, cpus);

        if plan.tasks == 1 {
            self.enqueue(job, plan, plan.duration);
            return;
        }

        for task in 1..=plan.tasks {
            let duration = plan.duration + u64::from(task) * TASK_STAGGER;
            self.enqueue(self.task_of(&job, task), plan, duration);
        }
    }

    fn enqueue(&mut self, job: Job, plan: &JobPlan, duration: u64) {
        let place = self.jobs.len();
        self.jobs.push(Simulated {
            job,
            rack: plan.rack,
            duration,
        });
        self.try_start(place, self.now - plan.elapsed as Time);
    }

    fn choose_cpus(&mut self, plan: &JobPlan) -> u32 {
        if plan.gpus > 0 {
            plan.gpus * 4
        } else if plan.tasks > 1 {
            2
        } else {
            let jobs_per_node = self.pick(&[1, 2, 2, 4]);
            self.plan.racks[plan.rack].cpus / jobs_per_node
        }
    }

    fn waiting_job(&self, user: &str, plan: &JobPlan, number: u64, cpus: u32) -> Job {
        let rack = &self.plan.racks[plan.rack];
        let gpu_type = if plan.gpus > 0 { rack.gpu_model } else { "" };
        let waits_for_resources = plan.wait == Some(WaitReason::Resources);

        let mut job = Job {
            id: self.plan.id(number, None).into(),
            parsed_id: ParsedId::new(number, 0),
            number,
            name: plan.name.into(),
            user: user.into(),
            account: account_of(user).into(),
            queue: rack.queue.into(),
            wait: plan.wait,
            cpus: Some(cpus),
            gpus: Some(plan.gpus),
            gpu_type: gpu_type.into(),
            memory: Some(u64::from(cpus) * MEMORY_PER_CPU),
            node_count: Some(1),
            submitted: Some(self.now - plan.elapsed as Time - TIME_IN_QUEUE),
            expected: waits_for_resources.then_some(self.now + PLANNED_WAIT),
            time_limit: Some(plan.time_limit),
            ..Job::default()
        };

        let state = match plan.wait {
            Some(WaitReason::HeldByUser) => JobState::Held,
            _ => JobState::Pending,
        };
        set_state(&mut job, state);
        job
    }

    fn task_of(&self, array: &Job, task: u32) -> Job {
        let part = ArrayPart {
            id: array.number.to_string().into(),
            tasks: TaskSet::one(task),
            limit: Some(ARRAY_LIMIT),
            notation: None,
        };

        Job {
            id: self.plan.id(array.number, Some(task)).into(),
            parsed_id: ParsedId::new(array.number, task),
            array: Some(Box::new(part)),
            ..array.clone()
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }
}

fn account_of(user: &str) -> &str {
    if user == USER {
        "lab"
    } else {
        user.trim_end_matches(char::is_numeric)
    }
}
