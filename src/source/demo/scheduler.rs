//! A simulated site as a scheduler.

use super::{
    Demo, USER,
    commands::{ChangeOrder, SubmitOrder},
    logs, usage,
};
use crate::{
    model::{
        Action, CommandLine, Details, Document, Job, Node, Outcome, Placement, Queues, Submission,
        Submitted, Target, TaskSet, Text, Time, UsageReading, WaitingJob,
    },
    source::{ClusterId, Error, HistoryQuery, Partial, Result, Scheduler, SchedulerInfo},
};
use async_trait::async_trait;
use std::sync::Arc;

/// For how many seconds the queue lists a job that has ended. After that only accounting has it.
const ENDED_JOB_LIFETIME: Time = 300;

const UNREADABLE_COMMAND: &str = "the demo does not know this command";

#[async_trait]
impl Scheduler for Demo {
    fn info(&self) -> &SchedulerInfo {
        &self.info
    }

    async fn jobs(&self, user: Option<&str>) -> Result<Partial<Vec<Arc<Job>>>> {
        let oldest_end = self.now() - ENDED_JOB_LIFETIME;
        let is_listed = |job: &Job| job.ended.is_none_or(|end| end >= oldest_end);

        let world = self.world();
        let jobs = world
            .jobs()
            .filter(|job| belongs_to(job, user) && is_listed(job))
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

    async fn usage(&self, jobs: &[Arc<Job>]) -> Vec<Result<UsageReading>> {
        let world = self.world();
        let read = |job: &Arc<Job>| usage::reading(world.find(&job.id)?, self.plan, self.now());
        let has_ended = || Error::Refused("the job no longer runs".to_owned());

        let readings = jobs.iter().map(read);
        readings
            .map(|reading| reading.ok_or_else(has_ended))
            .collect()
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
            HistoryQuery::Since(user, since) => belongs_to(job, user) && job.ended >= Some(since),
            HistoryQuery::Job(target) => target.covers(job),
        };

        let world = self.world();
        let jobs = world.jobs().filter(|job| job.is_over() && is_wanted(job));
        Ok(Partial::whole(jobs.cloned().collect()))
    }

    async fn details(&self, job: &Job) -> Result<Details> {
        let world = self.world();
        let Some(simulated) = world.find(&job.id) else {
            return Err(Error::Refused("Invalid job id specified".to_owned()));
        };

        let mut details = Details {
            directory: Some(simulated.plan.directory()),
            logs: Some(logs::paths(simulated)),
            dependencies: world.dependencies(simulated),
            ..Details::default()
        };
        details.note("Command", format!("./{}.sh", simulated.plan.name));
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

    async fn submission(&self, job: &Job) -> Result<Submission> {
        self.submission_of(job)
    }

    async fn submit(&self, line: &CommandLine) -> Submitted {
        match SubmitOrder::read(self.dialect(), line) {
            Some(order) => self.world().accept(&order),
            None => Submitted::Refused(UNREADABLE_COMMAND.to_owned()),
        }
    }

    async fn repointing(
        &self,
        dependent: &Job,
        _old: &Job,
        new: &[Text],
    ) -> Result<Vec<CommandLine>> {
        self.repoint(dependent, new)
    }

    async fn waiting_jobs(&self, targets: &[Target]) -> Vec<Result<WaitingJob>> {
        let read = |target| self.waiting_job(target);
        targets.iter().map(read).collect()
    }

    async fn send_changes(&self, lines: &[CommandLine]) -> Vec<Outcome> {
        let obey = |line| {
            let order = ChangeOrder::read(self.dialect(), line)?;
            let target = self.target(&order.id)?;
            Some(self.world().modify(&target, &order.values))
        };
        let unreadable = || Outcome::Refused(UNREADABLE_COMMAND.to_owned());

        let outcomes = lines.iter().map(obey);
        outcomes
            .map(|outcome| outcome.unwrap_or_else(unreadable))
            .collect()
    }
}

/// `None` stands for everyone.
fn belongs_to(job: &Job, user: Option<&str>) -> bool {
    user.is_none_or(|user| job.user == user)
}
