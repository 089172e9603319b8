//! A simulated site as a scheduler.

use super::{Demo, USER};
use crate::{
    model::{
        Action, Details, Document, Job, JobState, JobUsage, Logs, Node, Outcome, Placement, Queues,
        Target, TaskSet, Time,
    },
    source::{ClusterId, Error, HistoryQuery, Partial, Result, Scheduler, SchedulerInfo},
};
use async_trait::async_trait;
use std::sync::Arc;

/// How busy a running job keeps its CPUs.
const CPU_EFFICIENCY: f64 = 0.83;

#[async_trait]
impl Scheduler for Demo {
    fn info(&self) -> &SchedulerInfo {
        &self.info
    }

    async fn jobs(&self, user: Option<&str>) -> Result<Partial<Vec<Arc<Job>>>> {
        let world = self.world();
        let jobs = world
            .jobs()
            .filter(|job| belongs_to(job, user))
            .map(|job| Arc::new(job.clone()));
        Ok(Partial::whole(jobs.collect()))
    }

    async fn nodes(&self) -> Result<Partial<Vec<Node>>> {
        Ok(Partial::whole(self.world().nodes()))
    }

    async fn queues(&self, _user: &str) -> Result<Partial<Queues>> {
        let began = self.world().began;
        Ok(Partial::whole(self.plan.queues(began)))
    }

    async fn cluster(&self) -> Result<Option<ClusterId>> {
        Ok(None)
    }

    async fn placements(&self, job: &Job) -> Result<Vec<Placement>> {
        Ok(job.placements.to_vec())
    }

    /// Takes any scheduler's form: the first number is the job, and a second is a task.
    fn target(&self, id: &str) -> Option<Target> {
        if !id.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }

        let mut numbers = id
            .split(|c: char| !c.is_ascii_digit())
            .filter(|digits| !digits.is_empty());
        let number = numbers.next()?.parse().ok()?;
        let tasks = numbers.next().and_then(TaskSet::parse);

        Some(Target {
            id: id.into(),
            number,
            server: Default::default(),
            tasks,
        })
    }

    async fn act(&self, action: Action, targets: &[Target]) -> Vec<Outcome> {
        let mut world = self.world();
        let mut outcomes = Vec::new();
        for target in targets {
            outcomes.push(world.obey(action, target));
        }
        outcomes
    }

    async fn history(&self, query: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>> {
        let is_wanted = |job: &Job| match query {
            HistoryQuery::Since(user, _) => belongs_to(job, user),
            HistoryQuery::Job(target) => target.covers(job),
        };

        let world = self.world();
        let jobs = world.jobs().filter(|job| job.is_over() && is_wanted(job));
        Ok(Partial::whole(jobs.cloned().collect()))
    }

    async fn details(&self, job: &Job) -> Result<Details> {
        let directory = format!("/scratch/{}/{}", job.user, job.name);
        let logs = Logs {
            stdout: format!("{directory}/{}.log", job.id),
            ..Logs::default()
        };

        let mut details = Details {
            directory: Some(directory),
            logs: Some(logs),
            usage: usage_so_far(job, self.now()),
            dependencies: self.world().dependencies(job),
            ..Details::default()
        };
        details.note("Command", format!("./{}.sh", job.name));
        Ok(details)
    }

    async fn document(&self, job: &Job, which: Document) -> Result<String> {
        if job.user != USER {
            return Err(Error::Refused("Access/permission denied".to_owned()));
        }

        let text = match which {
            Document::Record => format!(
                "JobId={}\nJobName={}\nJobState={}\nPartition={}\nNodeList={}\n",
                job.id, job.name, job.native_state, job.queue, job.nodes
            ),
            Document::Script => format!(
                "#!/bin/bash\n# A simulated job.\nmodule load python\npython {}.py --resume\n",
                job.name
            ),
        };
        Ok(text)
    }
}

/// `None` stands for everyone.
fn belongs_to(job: &Job, user: Option<&str>) -> bool {
    user.is_none_or(|user| job.user == user)
}

fn usage_so_far(job: &Job, now: Time) -> Option<JobUsage> {
    if job.state != JobState::Running {
        return None;
    }

    let elapsed = job.elapsed(now)? as f64;
    let cpus = f64::from(job.cpus.unwrap_or(1));
    Some(JobUsage {
        cpu_seconds: Some(elapsed * cpus * CPU_EFFICIENCY),
        peak_memory: job.memory.map(|size| size / 5 * 3),
        memory_is_estimate: false,
    })
}
