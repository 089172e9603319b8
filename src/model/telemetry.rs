//! A graphics card as its vendor's reader sees it, and what the readings say of its use.

use super::{Text, Time, units};
use std::collections::VecDeque;

/// Under this load, in percent, a reading is quiet.
const QUIET_LOAD: u8 = 5;
/// A training loop dips between batches, so one quiet reading means little.
const QUIET_READINGS: u32 = 3;
/// A desktop holds a few hundred MiB with no compute process. More is someone's work.
const DESKTOP_MEMORY: u64 = units::GIB;
/// How many samples are kept for each card.
const MAX_HISTORY: usize = 300;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Process {
    pub pid: u32,
    pub name: Text,
    pub user: Text,
    pub memory: Option<u64>,
    /// [`super::Job::number`], from the process's cgroup.
    pub job: Option<u64>,
}

/// Load and memory, in percent.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sample {
    pub at: Time,
    pub load: Option<u8>,
    pub memory: Option<u8>,
}

/// Readings in a row at which a card had next to no load.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct QuietStreak {
    pub readings: u32,
    /// When the first was taken.
    pub since: Time,
}

/// One reading of a card, with what was learnt from the readings before it.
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
    /// The MIG slices that it is cut into.
    pub slices: Vec<Text>,
    /// `None` where the driver cannot list them.
    pub processes: Option<Vec<Process>>,
    pub fault: Option<Text>,
    pub history: VecDeque<Sample>,
    /// `None` unless this reading is quiet.
    pub quiet: Option<QuietStreak>,
}

impl Telemetry {
    /// Takes over what was learnt of this card from `earlier` readings.
    pub fn continue_from(&mut self, earlier: Option<&Self>, now: Time) {
        self.history = earlier.map(|card| card.history.clone()).unwrap_or_default();
        if self.history.len() >= MAX_HISTORY {
            self.history.pop_front();
        }
        self.history.push_back(self.sample(now));

        let streak = match earlier {
            None => self.quiet,
            Some(card) if card.in_use() == self.in_use() => card.quiet,
            // Whoever takes a card that stood free does not inherit its quiet time.
            Some(_) => None,
        };
        let longer_streak = QuietStreak {
            readings: streak.map_or(1, |streak| streak.readings.saturating_add(1)),
            since: streak.map_or(now, |streak| streak.since),
        };

        let is_quiet = self.load.is_some_and(|load| load < QUIET_LOAD);
        self.quiet = is_quiet.then_some(longer_streak);
    }

    fn sample(&self, at: Time) -> Sample {
        Sample {
            at,
            load: self.load,
            memory: self.memory_percent(),
        }
    }

    fn memory_percent(&self) -> Option<u8> {
        let used = self.memory_used? as f64;
        let total = self.memory_total?.max(1) as f64;

        Some((used / total * 100.0) as u8)
    }

    /// Whether the readings show that someone holds it.
    pub fn in_use(&self) -> Option<bool> {
        if is_working(self.load) {
            return Some(true);
        }

        // Without a list of processes, memory is all there is to go by.
        let Some(processes) = &self.processes else {
            return self.memory_used.map(|used| used > 0);
        };

        let holds_memory = self.memory_used.is_some_and(|used| used >= DESKTOP_MEMORY);
        Some(!processes.is_empty() || holds_memory)
    }

    /// Why a job cannot have the whole card.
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
        let has_stayed_quiet = self
            .quiet
            .is_some_and(|streak| streak.readings >= QUIET_READINGS);

        if has_stayed_quiet {
            GpuStatus::Idle
        } else if self.load.is_some() && self.has_worked_lately() {
            GpuStatus::Busy
        } else {
            GpuStatus::Allocated
        }
    }

    fn has_worked_lately(&self) -> bool {
        let mut latest = self.history.iter().rev().take(QUIET_READINGS as usize);
        is_working(self.load) || latest.any(|sample| is_working(sample.load))
    }
}

fn is_working(load: Option<u8>) -> bool {
    load.is_some_and(|load| load >= QUIET_LOAD)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum GpuStatus {
    /// Held, and working.
    Busy,
    /// Held, and no readings tell whether it works.
    Allocated,
    /// Held, and quiet for several readings in a row.
    Idle,
    Free,
    /// It has failed, or nobody holds it and yet a job could not get it.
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
