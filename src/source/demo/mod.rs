//! Simulated sites, behind the same traits as real ones.

mod machine;
mod sites;
mod world;

use super::{
    ClusterId, Error, HistoryQuery, HostInfo, Partial, Result, Scheduler, SchedulerInfo, Site,
};
use crate::{
    config::Host,
    model::{
        Action, Details, Document, Job, JobState, JobUsage, Logs, Node, Outcome, Placement, Queues,
        Target, TaskSet, Time,
    },
    transport::{ConnectError, Route},
};
use async_trait::async_trait;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use world::World;

pub const USER: &str = "demo";

/// What time it is. Pictures and tests stop the clock.
pub type Clock = fn() -> Time;

pub fn hosts() -> Vec<Host> {
    sites::ALL
        .iter()
        .map(|site| Host {
            rates: site.rates(),
            ..Host::named(site.name)
        })
        .collect()
}

pub fn connect(name: &str, clock: Clock) -> std::result::Result<Site, ConnectError> {
    let plan = sites::ALL.iter().find(|site| site.name == name);
    let plan = plan.ok_or_else(|| ConnectError::Refused("the demo has no such host".to_owned()))?;
    let demo = Demo {
        world: Arc::new(Mutex::new(World::new(plan, clock()))),
        info: plan.info(),
        plan,
        clock,
    };
    let about = HostInfo {
        hostname: if plan.nodes.is_empty() {
            name.into()
        } else {
            format!("{name}-login1").into()
        },
        user: USER.into(),
        route: Route::Local,
        destination: "simulation".to_owned(),
        setup: None,
        scheduler: (!plan.nodes.is_empty()).then(|| plan.info()),
        scheduler_fault: None,
        may_have_gpus: plan.nodes.is_empty(),
    };
    let scheduler = about
        .scheduler
        .is_some()
        .then(|| Box::new(demo.clone()) as Box<dyn Scheduler>);
    Ok(Site::simulated(about, scheduler, Box::new(demo)))
}

#[derive(Clone)]
struct Demo {
    world: Arc<Mutex<World>>,
    plan: &'static sites::Plan,
    info: SchedulerInfo,
    clock: Clock,
}

impl Demo {
    /// The world as it is now.
    fn world(&self) -> MutexGuard<'_, World> {
        let mut world = self.world.lock().unwrap_or_else(PoisonError::into_inner);
        world.advance((self.clock)());
        world
    }
}

#[async_trait]
impl Scheduler for Demo {
    fn info(&self) -> &SchedulerInfo {
        &self.info
    }

    async fn jobs(&self, user: Option<&str>) -> Result<Partial<Vec<Arc<Job>>>> {
        let world = self.world();
        let wanted = world
            .jobs()
            .filter(|job| user.is_none_or(|user| job.user == user));
        Ok(Partial::whole(
            wanted.map(|job| Arc::new(job.clone())).collect(),
        ))
    }

    async fn nodes(&self) -> Result<Partial<Vec<Node>>> {
        Ok(Partial::whole(self.world().nodes()))
    }

    async fn queues(&self, _: &str) -> Result<Partial<Queues>> {
        Ok(Partial::whole(self.plan.queues(self.world().began)))
    }

    async fn cluster(&self) -> Result<Option<ClusterId>> {
        Ok(None)
    }

    async fn placements(&self, job: &Job) -> Result<Vec<Placement>> {
        Ok(job.placements.to_vec())
    }

    fn target(&self, id: &str) -> Option<Target> {
        let mut numbers = id
            .split(|c: char| !c.is_ascii_digit())
            .filter(|digits| !digits.is_empty());
        let number = numbers
            .next()
            .filter(|first| id.starts_with(first))?
            .parse()
            .ok()?;
        Some(Target {
            id: id.into(),
            number,
            server: Default::default(),
            tasks: numbers.next().and_then(TaskSet::parse),
        })
    }

    async fn act(&self, action: Action, targets: &[Target]) -> Vec<Outcome> {
        let mut world = self.world();
        targets
            .iter()
            .map(|target| world.obey(action, target))
            .collect()
    }

    async fn history(&self, query: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>> {
        let wanted = |job: &&Job| match query {
            HistoryQuery::Since(user, _) => user.is_none_or(|user| job.user == user),
            HistoryQuery::Job(target) => target.covers(job),
        };
        Ok(Partial::whole(
            self.world()
                .jobs()
                .filter(|job| job.is_over())
                .filter(wanted)
                .cloned()
                .collect(),
        ))
    }

    async fn details(&self, job: &Job) -> Result<Details> {
        let directory = format!("/scratch/{}/{}", job.user, job.name);
        let logs = Logs {
            stdout: format!("{directory}/{}.log", job.id),
            ..Logs::default()
        };
        let running = |elapsed| JobUsage {
            cpu_seconds: Some(elapsed as f64 * f64::from(job.cpus.unwrap_or(1)) * 0.83),
            peak_memory: job.memory.map(|size| size / 5 * 3),
            memory_is_estimate: false,
        };
        let usage = job
            .elapsed((self.clock)())
            .filter(|_| job.state == JobState::Running)
            .map(running);
        let mut details = Details {
            directory: Some(directory),
            logs: Some(logs),
            usage,
            dependencies: self.world().dependencies(job),
            ..Details::default()
        };
        details.note("Command", format!("./{}.sh", job.name));
        Ok(details)
    }

    async fn document(&self, job: &Job, which: Document) -> Result<String> {
        match which {
            _ if job.user != USER => Err(Error::Refused("Access/permission denied".to_owned())),
            Document::Record => Ok(format!(
                "JobId={}\nJobName={}\nJobState={}\nPartition={}\nNodeList={}\n",
                job.id, job.name, job.native_state, job.queue, job.nodes
            )),
            Document::Script => Ok(format!(
                "#!/bin/bash\n# A simulated job.\nmodule load python\npython {}.py --resume\n",
                job.name
            )),
        }
    }
}
