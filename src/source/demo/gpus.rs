//! The telemetry of the simulated GPUs.

use super::{Demo, USER, world::World};
use crate::{
    model::{Job, JobCgroup, JobState, Process, QuietStreak, Telemetry, Time},
    source::{Error, GpuReader, Partial, Result},
};
use async_trait::async_trait;

/// The host's own GPUs, by device, and what runs on each.
const HOST_HOLDERS: [Option<Holder>; 4] = [
    Some(Holder::new("nlp2", "pretrain", 3)),
    Some(Holder::new(USER, "render", 7)),
    Some(Holder::new("bio1", "notebook", 1)),
    None,
];

/// An idle card looks as if it had been watched for a while: for this many readings, the first of
/// them this many seconds ago.
const QUIET_READINGS: u32 = 3;
const QUIET_SECONDS: Time = 2460;

/// Reads the cards of one simulated machine.
pub struct Reader {
    pub demo: Demo,
    /// `None` is the host itself.
    pub node: Option<String>,
}

#[async_trait]
impl GpuReader for Reader {
    async fn read(&mut self) -> Result<Partial<Vec<Telemetry>>> {
        let now = self.demo.now();
        let world = self.demo.world();

        let telemetry = match &self.node {
            Some(node) => of_node(&world, node, now)?,
            None => of_host(self.demo.plan.name, now),
        };
        Ok(Partial::whole(telemetry))
    }
}

fn of_host(name: &str, now: Time) -> Vec<Telemetry> {
    let cards = (0..)
        .zip(HOST_HOLDERS)
        .map(|(device, holder)| SimulatedGpu {
            machine: name,
            device,
            model: "Tesla P40",
            memory_gib: 24,
            holder,
        });
    cards.map(|card| card.telemetry(now)).collect()
}

fn of_node(world: &World, name: &str, now: Time) -> Result<Vec<Telemetry>> {
    let Some(node) = world.nodes().into_iter().find(|node| node.name == name) else {
        return Err(Error::Refused("no such node".to_owned()));
    };

    let group = node.gpus.first().cloned().unwrap_or_default();
    let model = group.model.to_uppercase();
    let memory_gib = if model == "A100" { 80 } else { 16 };

    let cards = (0..group.total).map(|device| {
        let job = world.jobs().find(|job| holds(job, name, device));
        SimulatedGpu {
            machine: name,
            device,
            model: &model,
            memory_gib,
            holder: job.map(|job| Holder::new(&job.user, &job.name, job.number)),
        }
    });
    Ok(cards.map(|card| card.telemetry(now)).collect())
}

fn holds(job: &Job, node: &str, device: u32) -> bool {
    let runs_here = job.state == JobState::Running && job.nodes == node;
    runs_here
        && job
            .placements
            .iter()
            .any(|placement| placement.devices.contains(&device))
}

/// The job that has a card.
#[derive(Clone, Copy)]
struct Holder<'a> {
    user: &'a str,
    name: &'a str,
    number: u64,
}

impl<'a> Holder<'a> {
    const fn new(user: &'a str, name: &'a str, number: u64) -> Self {
        Self { user, name, number }
    }

    /// A notebook holds its card and does nothing.
    fn is_working(self) -> bool {
        self.name != "notebook"
    }

    /// It takes from five to nine tenths of the card's memory.
    fn memory(self, total: u64) -> u64 {
        total / 10 * (5 + self.number % 5)
    }

    fn process(self, memory: u64) -> Process {
        Process {
            pid: 20_000 + self.number as u32,
            name: format!("python {}.py", self.name).into(),
            user: self.user.into(),
            memory: Some(memory),
            job: Some(JobCgroup::Numbered(self.number)),
        }
    }
}

struct SimulatedGpu<'a> {
    machine: &'a str,
    device: u32,
    model: &'a str,
    memory_gib: u64,
    holder: Option<Holder<'a>>,
}

impl SimulatedGpu<'_> {
    fn telemetry(&self, now: Time) -> Telemetry {
        let is_working = self.holder.is_some_and(Holder::is_working);
        let seed = u64::from(self.device) * 7 + self.machine.len() as u64;
        let load = if is_working {
            wandering_load(seed, now)
        } else {
            0
        };

        let memory_total = self.memory_gib << 30;
        let memory_used = self.holder.map_or(0, |holder| holder.memory(memory_total));
        let process = self.holder.map(|holder| holder.process(memory_used));

        Telemetry {
            uuid: format!("GPU-{}-{}", self.machine, self.device).into(),
            index: Some(self.device),
            device: Some(self.device),
            model: self.model.into(),
            load: Some(load),
            memory_used: Some(memory_used),
            memory_total: Some(memory_total),
            temperature: Some(32 + u32::from(load) / 2),
            power: Some(35.0 + f32::from(load) * 2.1),
            power_limit: Some(250.0),
            compute_mode: "Default".into(),
            driver: "550.54".into(),
            processes: Some(Vec::from_iter(process)),
            quiet: (!is_working).then_some(QuietStreak {
                readings: QUIET_READINGS,
                since: now - QUIET_SECONDS,
            }),
            ..Telemetry::default()
        }
    }
}

/// A load that wanders round 80%, and is the same whenever that second is asked for.
pub fn wandering_load(seed: u64, now: Time) -> u8 {
    let phase = now as f64 / 23.0 + seed as f64;
    let wave = (phase.sin() * 14.0) as i16;
    let noise = fastrand::Rng::with_seed(seed ^ now as u64).i16(-6..7);

    (80 + wave + noise).clamp(5, 100) as u8
}
