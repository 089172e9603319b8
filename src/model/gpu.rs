//! A graphics card as its vendor's reader sees it, and a GPU as hpctop judges it.

use super::{Job, Node, Text, Time, units};
use std::{collections::VecDeque, sync::Arc};

/// Under this load, in percent, a reading is quiet.
const QUIET_LOAD: u8 = 5;
/// A training loop dips between batches, so one quiet reading means little.
const QUIET_READINGS: u32 = 3;
/// A desktop holds a few hundred MiB with no compute process. More is someone's work.
const DESKTOP_MEMORY: u64 = 1 << 30;
const HISTORY: usize = 300;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Process {
    pub pid: u32,
    pub name: Text,
    pub user: Text,
    pub memory: Option<u64>,
    /// [`Job::number`], from the process's cgroup.
    pub job: Option<u64>,
}

/// Load and memory, in percent.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sample {
    pub at: Time,
    pub load: Option<u8>,
    pub memory: Option<u8>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Telemetry {
    /// The name of the vendor whose reader found it. Empty if a scheduler reported it.
    pub vendor: &'static str,
    pub uuid: Text,
    /// As this login sees it. Inside a job it restarts at 0.
    pub index: Option<u32>,
    /// The N of `/dev/nvidiaN`, by which schedulers count.
    pub device: Option<u32>,
    pub model: Text,
    pub load: Option<u8>,
    pub memory_used: Option<u64>,
    pub memory_total: Option<u64>,
    pub temperature: Option<u32>,
    pub power: Option<f32>,
    pub power_limit: Option<f32>,
    pub compute_mode: Text,
    pub driver: Text,
    pub slices: Vec<Text>,
    /// `None` where the driver cannot list them.
    pub processes: Option<Vec<Process>>,
    pub fault: Option<Text>,
    pub history: VecDeque<Sample>,
    /// How many readings in a row were quiet, and when the first was taken.
    pub quiet: Option<(u32, Time)>,
}

impl Telemetry {
    /// Takes over what was learnt of this card from `earlier` readings.
    pub fn continue_from(&mut self, earlier: Option<&Self>, now: Time) {
        let percent = |(used, total): (u64, u64)| (used as f64 / total.max(1) as f64 * 100.0) as u8;
        self.history = earlier.map(|card| card.history.clone()).unwrap_or_default();
        if self.history.len() >= HISTORY {
            self.history.pop_front();
        }
        let memory = self.memory_used.zip(self.memory_total).map(percent);
        self.history.push_back(Sample {
            at: now,
            load: self.load,
            memory,
        });
        // Whoever takes a card that stood free does not inherit its quiet time.
        let streak = earlier.map_or(self.quiet, |card| {
            card.quiet.filter(|_| card.in_use() == self.in_use())
        });
        let (readings, since) = streak.unwrap_or((0, now));
        self.quiet = self
            .load
            .filter(|&load| load < QUIET_LOAD)
            .map(|_| (readings.saturating_add(1), since));
    }

    /// Whether the readings show that someone holds it.
    pub fn in_use(&self) -> Option<bool> {
        let working = self.load.is_some_and(|load| load >= QUIET_LOAD);
        match (&self.processes, self.memory_used) {
            _ if working => Some(true),
            (Some(processes), used) => {
                Some(!processes.is_empty() || used.is_some_and(|used| used >= DESKTOP_MEMORY))
            }
            (None, used) => used.map(|used| used > 0),
        }
    }

    /// Why it cannot be had whole.
    pub fn obstacle(&self) -> Option<&'static str> {
        if self.fault.is_some() {
            Some("failed")
        } else if !self.slices.is_empty() {
            Some("cut into MIG slices")
        } else if self.compute_mode == "Prohibited" {
            Some("compute mode Prohibited")
        } else {
            None
        }
    }

    /// Its status, given that someone holds it.
    pub fn status_when_held(&self) -> GpuStatus {
        let worked = || {
            self.history
                .iter()
                .rev()
                .take(QUIET_READINGS as usize)
                .any(|sample| sample.load >= Some(QUIET_LOAD))
        };
        match self.quiet {
            Some((readings, _)) if readings >= QUIET_READINGS => GpuStatus::Idle,
            _ if self.load >= Some(QUIET_LOAD) || (self.load.is_some() && worked()) => {
                GpuStatus::Busy
            }
            _ => GpuStatus::Allocated,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum GpuStatus {
    Busy,
    Allocated,
    Idle,
    Free,
    Unavailable,
    Unknown,
}

impl GpuStatus {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_held(self) -> bool {
        matches!(self, Self::Busy | Self::Allocated | Self::Idle)
    }
}

/// One device: what its scheduler says, joined with its readings.
#[derive(Debug, Clone, PartialEq)]
pub struct Gpu {
    pub node: Arc<Node>,
    pub index: Option<u32>,
    /// The scheduler's name for the type, which a request must use.
    pub kind: Text,
    pub status: GpuStatus,
    /// Why it is unavailable.
    pub obstacle: Option<&'static str>,
    pub telemetry: Option<Arc<Telemetry>>,
    /// Only jobs that provably hold it.
    pub jobs: Vec<Arc<Job>>,
    /// A scheduler hands it out.
    pub scheduled: bool,
    /// A job that got it now could be preempted.
    pub preemptible: Option<bool>,
}

impl Gpu {
    /// The scheduler's name for it, else the driver's.
    pub fn model(&self) -> &str {
        match &self.telemetry {
            Some(card) if self.kind.is_empty() => &card.model,
            _ => &self.kind,
        }
    }

    /// The model without its maker, or `gpu`.
    pub fn label(&self) -> &str {
        let model = ["NVIDIA ", "Tesla ", "GeForce "]
            .iter()
            .fold(self.model(), |name, brand| {
                name.strip_prefix(brand).unwrap_or(name)
            });
        if model.is_empty() { "gpu" } else { model }
    }

    pub fn load(&self) -> Option<u8> {
        self.telemetry.as_ref()?.load
    }

    pub fn processes(&self) -> &[Process] {
        self.telemetry
            .as_ref()
            .and_then(|card| card.processes.as_deref())
            .unwrap_or_default()
    }

    pub fn users(&self) -> Vec<&str> {
        let owners = self.processes().iter().map(|process| process.user.as_str());
        let mut users: Vec<_> = self
            .jobs
            .iter()
            .map(|job| job.user.as_str())
            .chain(owners)
            .filter(|user| !user.is_empty())
            .collect();
        users.sort_unstable();
        users.dedup();
        users
    }

    /// For how long it has been seen idle in its present hands.
    pub fn idle_seconds(&self, now: Time) -> Option<u64> {
        let (_, quiet_since) = self
            .telemetry
            .as_ref()?
            .quiet
            .filter(|_| self.status == GpuStatus::Idle)?;
        let since = self
            .jobs
            .iter()
            .filter_map(|job| job.started)
            .fold(quiet_since, Time::max);
        Some(units::between(since, now))
    }
}
