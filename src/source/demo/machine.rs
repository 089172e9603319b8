//! The simulated sites' cards, storage and logs.

use super::{Demo, USER};
use crate::{
    config::QuotaPath,
    model::{Entry, Grace, Job, JobState, Process, Quota, Scan, Scope, Telemetry, Time, Usage},
    source::{Error, GpuReader, LogChunk, LogPosition, Machine, Partial, Result},
};
use async_trait::async_trait;
use std::time::Duration;

/// The cards of one simulated machine. `None` is the host itself.
struct Cards(Demo, Option<String>);

/// A load that wanders, and is the same whenever that second is asked for.
fn load(seed: u64, now: Time) -> u8 {
    let wave = ((now as f64 / 23.0 + seed as f64).sin() * 14.0) as i16;
    (80 + wave + fastrand::Rng::with_seed(seed ^ now as u64).i16(-6..7)).clamp(5, 100) as u8
}

/// A notebook holds its card and does nothing.
fn card(
    node: &str,
    device: u32,
    (model, gib): (&str, u64),
    holder: Option<(&str, &str, u64)>,
    now: Time,
) -> Telemetry {
    let working = holder.is_some_and(|(_, name, _)| name != "notebook");
    let load = if working {
        load(u64::from(device) * 7 + node.len() as u64, now)
    } else {
        0
    };
    let used = holder.map_or(0, |(_, _, number)| (gib << 30) / 10 * (5 + number % 5));
    let process = |(user, name, number): (&str, &str, u64)| Process {
        pid: 20_000 + number as u32,
        name: format!("python {name}.py").into(),
        user: user.into(),
        memory: Some(used),
        job: Some(number),
    };
    Telemetry {
        uuid: format!("GPU-{node}-{device}").into(),
        index: Some(device),
        device: Some(device),
        model: model.into(),
        load: Some(load),
        memory_used: Some(used),
        memory_total: Some(gib << 30),
        temperature: Some(32 + u32::from(load) / 2),
        power: Some(35.0 + f32::from(load) * 2.1),
        power_limit: Some(250.0),
        compute_mode: "Default".into(),
        driver: "550.54".into(),
        processes: Some(holder.map(process).into_iter().collect()),
        // As if it had been watched for a while.
        quiet: (!working).then_some((3, now - 2460)),
        ..Telemetry::default()
    }
}

#[async_trait]
impl GpuReader for Cards {
    async fn read(&mut self) -> Result<Partial<Vec<Telemetry>>> {
        let (now, world) = ((self.0.clock)(), self.0.world());
        let Some(name) = &self.1 else {
            let holders = [
                Some(("nlp2", "pretrain", 3)),
                Some((USER, "render", 7)),
                Some(("bio1", "notebook", 1)),
                None,
            ];
            let cards = (0..).zip(holders).map(|(device, holder)| {
                card(self.0.plan.name, device, ("Tesla P40", 24), holder, now)
            });
            return Ok(Partial::whole(cards.collect()));
        };
        let node = world
            .nodes()
            .into_iter()
            .find(|node| node.name == name)
            .ok_or_else(|| Error::Refused("no such node".to_owned()))?;
        let group = node.gpus.first().cloned().unwrap_or_default();
        let model = group.model.to_uppercase();
        let holds = |job: &Job, device| {
            job.state == JobState::Running
                && job.nodes == name
                && job
                    .placements
                    .iter()
                    .any(|place| place.devices.contains(&device))
        };
        let holder = |device| {
            world
                .jobs()
                .find(|job| holds(job, device))
                .map(|job| (job.user.as_str(), job.name.as_str(), job.number))
        };
        let cards = (0..group.total).map(|device| {
            card(
                name,
                device,
                (&model, if model == "A100" { 80 } else { 16 }),
                holder(device),
                now,
            )
        });
        Ok(Partial::whole(cards.collect()))
    }
}

#[async_trait]
impl Machine for Demo {
    async fn closed(&self) {
        std::future::pending().await
    }

    fn round_trip(&self) -> Option<Duration> {
        Some(Duration::from_millis(12))
    }

    fn skew(&self) -> i64 {
        0
    }

    fn gpu_reader(&self) -> Box<dyn GpuReader> {
        Box::new(Cards(self.clone(), None))
    }

    async fn node_gpu_reader(&self, node: &str, _: Option<String>) -> Result<Box<dyn GpuReader>> {
        Ok(Box::new(Cards(self.clone(), Some(node.to_owned()))))
    }

    async fn usual_paths(&self) -> Result<Vec<QuotaPath>> {
        let purge_after = |path: &str| {
            path.to_lowercase()
                .contains("scratch")
                .then_some(Duration::from_secs(90 * 86_400))
        };
        Ok(self
            .plan
            .storage
            .iter()
            .map(|&(path, ..)| QuotaPath {
                path: path.to_owned(),
                purge_after: purge_after(path),
                command: None,
            })
            .collect())
    }

    async fn quotas(&self, path: &QuotaPath) -> Result<Partial<Vec<Quota>>> {
        let quota = |&(_, filesystem, used, limit): &(&str, &str, u64, u64)| {
            let scope = if filesystem == "ext4" {
                Scope::Filesystem
            } else {
                Scope::User
            };
            let bytes = Usage::new(
                Some(used << 30),
                Some(limit << 30).filter(|_| scope == Scope::User),
                Some((limit + limit / 10) << 30),
            );
            let grace = (used > limit).then_some(Grace::Left(5 * 86_400 + 7200));
            Quota {
                filesystem: filesystem.into(),
                scope,
                bytes: Usage { grace, ..bytes },
                files: Usage::new(Some(90_000 + used * 61), None, Some(1_000_000)),
                ..Quota::default()
            }
        };
        Ok(Partial::whole(
            self.plan
                .storage
                .iter()
                .filter(|(known, ..)| *known == path.path)
                .map(quota)
                .collect(),
        ))
    }

    async fn scan(
        &self,
        path: &QuotaPath,
        _: &mut (dyn for<'s> FnMut(&'s Scan) + Send),
    ) -> Result<Scan> {
        let bytes = self
            .quotas(path)
            .await?
            .value
            .first()
            .and_then(|quota| quota.bytes.used)
            .unwrap_or(0);
        let entry = |name: &str, share, old| Entry {
            name: name.to_owned(),
            bytes: bytes / 100 * share,
            old_bytes: bytes / 100 * old,
        };
        Ok(Scan {
            files: 48_211,
            total: entry("", 100, 31),
            largest: vec![
                entry("checkpoints", 58, 22),
                entry("datasets", 30, 0),
                entry("old-runs", 9, 9),
                entry("envs", 3, 0),
            ],
            partial: false,
        })
    }

    /// A line a second, counted in the position's offset.
    async fn read_log(&self, path: &str, position: &mut LogPosition) -> Result<Option<LogChunk>> {
        let elapsed = self
            .world()
            .jobs()
            .find(|job| path.ends_with(&format!("/{}.log", job.id)))
            .and_then(|job| job.elapsed((self.clock)()));
        let Some(elapsed) = elapsed else {
            return Ok(None);
        };
        let line = |step: u64| match step % 20 {
            0 => format!("\x1b[1;32msaved\x1b[0m checkpoints/step-{step}.pt\n"),
            _ => format!(
                "step {step:>6}  loss \x1b[36m{:.4}\x1b[0m  {} samples/s\n",
                0.2 + 40.0 / (step as f64 + 20.0).sqrt() / 9.0,
                900 + u32::from(load(step, 0))
            ),
        };
        let first =
            std::mem::replace(&mut position.offset, elapsed).max(elapsed.saturating_sub(300));
        Ok(Some(LogChunk {
            bytes: (first..elapsed)
                .flat_map(|step| line(step).into_bytes())
                .collect(),
            ..LogChunk::default()
        }))
    }
}
