//! The jobs that the user submits and changes while the simulation runs.

use super::{Simulated, World, arrivals::account_of};
use crate::{
    model::{Job, Outcome, Submitted, Target, TaskSet},
    source::demo::{
        USER,
        commands::{SubmitOrder, Values},
        job_plan::{JobPlan, MINUTE},
    },
};

/// The highest index that a task may have.
const LAST_TASK: u32 = 1000;

/// What runs in a directory that none of the site's jobs has.
const UNPLANNED: JobPlan = JobPlan {
    name: "job",
    duration: 10 * MINUTE,
    ..JobPlan::PLAIN
};

impl World {
    /// Adds a job of the user's. Whatever made its earlier run fail is taken to be mended.
    pub fn accept(&mut self, order: &SubmitOrder) -> Submitted {
        let values = &order.values;
        if let Some(reason) = self.refusal(values) {
            return Submitted::Refused(reason.to_owned());
        }

        let is_in_directory = |plan: &&JobPlan| order.directory == plan.directory();
        let planned = self.plan.jobs.iter().find(is_in_directory);
        let plan = JobPlan {
            number: self.next_number,
            user: USER,
            queue: self.plan.racks[0].queue,
            queued: 0,
            is_held: false,
            after: None,
            failures: &[],
            ..*planned.unwrap_or(&UNPLANNED)
        };
        self.next_number += 1;

        let job = self.waiting_job(&plan, self.now);
        let id = job.id.clone();
        let parts = match &values.tasks {
            Some(tasks) => self.tasks_of(&job, tasks),
            None => vec![job],
        };

        for job in parts {
            self.jobs.push(Simulated { job, plan });
            self.apply(self.jobs.len() - 1, values);
        }
        self.start_waiting_jobs();
        Submitted::Job(id)
    }

    /// Changes what `target` has of waiting jobs. A throttle is the whole array's.
    pub fn modify(&mut self, target: &Target, values: &Values) -> Outcome {
        if let Some(reason) = self.refusal(values) {
            return Outcome::Refused(reason.to_owned());
        }

        let is_reached = |job: &Job| match values.change.throttle {
            Some(_) => job.parsed_id.number == target.number,
            None => target.covers(job) && job.state.is_waiting(),
        };

        let mut outcome = Outcome::Refused("Job is no longer pending execution".to_owned());
        for place in 0..self.jobs.len() {
            let job = &self.jobs[place].job;
            if job.user == USER && is_reached(job) {
                self.apply(place, values);
                outcome = Outcome::Done;
            }
        }

        self.start_waiting_jobs();
        outcome
    }

    fn refusal(&self, values: &Values) -> Option<&'static str> {
        let resources = &values.change.resources;
        let has_queue = |name: &str| self.plan.racks.iter().any(|rack| rack.queue == name);
        let is_mine = |account: &str| account == account_of(USER);
        let too_high = TaskSet::parse(&format!("{}-{}", LAST_TASK + 1, u32::MAX))?;

        if !resources.queue.as_deref().is_none_or(has_queue) {
            Some("Invalid partition name specified")
        } else if !resources.account.as_deref().is_none_or(is_mine) {
            Some("Invalid account or account/partition combination specified")
        } else if values.tasks.iter().any(|tasks| tasks.meets(&too_high)) {
            Some("Invalid job array specification")
        } else {
            None
        }
    }

    fn tasks_of(&self, array: &Job, tasks: &TaskSet) -> Vec<Job> {
        (0..=LAST_TASK)
            .filter(|&task| tasks.meets(&TaskSet::one(task)))
            .map(|task| self.task_of(array, task))
            .collect()
    }

    fn apply(&mut self, place: usize, values: &Values) {
        let Values { change, after, .. } = values;
        let resources = &change.resources;
        let prerequisite = after.map(|awaited| self.prerequisite(awaited));
        let Simulated { job, plan } = &mut self.jobs[place];

        job.time_limit = resources.time.or(job.time_limit);
        job.cpus = resources.cpus.or(job.cpus);
        job.gpus = resources.gpus.or(job.gpus);
        if let Some(on_each_node) = resources.memory {
            job.memory = Some(on_each_node.saturating_mul(plan.nodes.into()));
        }

        if let Some(queue) = &resources.queue {
            let rack = self.plan.rack_of(queue);
            plan.queue = rack.queue;
            job.queue = rack.queue.into();
            job.gpu_type = rack.gpu_type().into();
        }
        if let Some(name) = &change.name {
            job.name = name.into();
        }
        if let Some((array, throttle)) = job.array.as_mut().zip(change.throttle) {
            array.limit = (throttle > 0).then_some(throttle);
        }
        if let Some(prerequisite) = prerequisite {
            plan.after = *after;
            job.prerequisites = Box::new([prerequisite]);
        }
    }
}
