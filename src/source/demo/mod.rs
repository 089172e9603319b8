//! Simulated sites, behind the same traits as real ones.
//!
//! Screen snapshots and the README's picture show these sites. So everything here follows from
//! the clock and a fixed seed, and even the order of the random draws shows in them.

mod commands;
mod folders;
mod gpus;
mod job_plan;
mod logs;
mod machine;
mod plan;
mod ports;
mod requests;
mod scheduler;
mod server;
mod shell;
mod sites;
mod storage;
mod usage;
mod world;

pub use shell::{new_shell, shell};

use super::{HostInfo, Scheduler, SchedulerInfo, Site};
use crate::{
    config::Host,
    model::Time,
    transport::{ConnectError, Route},
};
use plan::SitePlan;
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

pub fn connect(name: &str, clock: Clock) -> Result<Site, ConnectError> {
    let Some(plan) = sites::ALL.iter().find(|site| site.name == name) else {
        return Err(ConnectError::Refused(
            "the demo has no such host".to_owned(),
        ));
    };

    let demo = Demo::new(plan, clock);
    let scheduler: Option<Box<dyn Scheduler>> = if plan.is_cluster() {
        Some(Box::new(demo.clone()))
    } else {
        None
    };

    Ok(Site::simulated(host_info(plan), scheduler, Box::new(demo)))
}

fn host_info(plan: &SitePlan) -> HostInfo {
    let hostname = if plan.is_cluster() {
        format!("{}-login1", plan.name).into()
    } else {
        plan.name.into()
    };

    HostInfo {
        hostname,
        user: USER.into(),
        route: Route::Local,
        shell_pid: None,
        is_simulated: true,
        destination: "simulation".to_owned(),
        setup: None,
        scheduler: plan.is_cluster().then(|| plan.info()),
        scheduler_fault: None,
        may_have_gpus: !plan.is_cluster(),
    }
}

/// One simulated site. It is both the scheduler and the machine, and its clones share one world.
#[derive(Clone)]
struct Demo {
    world: Arc<Mutex<World>>,
    plan: &'static SitePlan,
    info: SchedulerInfo,
    clock: Clock,
}

impl Demo {
    fn new(plan: &'static SitePlan, clock: Clock) -> Self {
        Self {
            world: Arc::new(Mutex::new(World::new(plan, clock()))),
            info: plan.info(),
            plan,
            clock,
        }
    }

    fn now(&self) -> Time {
        (self.clock)()
    }

    /// The world, brought up to the present.
    fn world(&self) -> MutexGuard<'_, World> {
        let mut world = self.world.lock().unwrap_or_else(PoisonError::into_inner);
        world.advance(self.now());
        world
    }
}

#[cfg(test)]
mod tests;
