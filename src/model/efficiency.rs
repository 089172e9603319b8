//! How much of its request a job used.

use super::units::{self, GIB, MINUTE};
use super::{Job, JobUsage, Time, text};

/// The shortest run from which a smaller request is suggested.
const MIN_ELAPSED: u64 = MINUTE;

/// A job that used less than this share of a resource is told to ask for less of it.
const LOW_CPU_SHARE: f64 = 0.5;
const LOW_MEMORY_SHARE: f64 = 0.4;
const LOW_TIME_SHARE: f64 = 0.25;

/// A hint suggests this many times what the job used.
const CPU_MARGIN: f64 = 1.2;
const MEMORY_MARGIN: f64 = 1.3;
const TIME_MARGIN: u64 = 2;

/// A request for no more memory than this is not worth a hint.
const SMALL_MEMORY_REQUEST: u64 = 2 * GIB;
const MIN_SUGGESTED_MEMORY: u64 = GIB;
/// A suggested time limit is a multiple of this.
const TIME_STEP: u64 = 15 * MINUTE;

/// Shares of what was asked for. Each is unknown rather than NaN or infinite.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Efficiency {
    pub cpu: Option<f64>,
    pub memory: Option<f64>,
    pub time: Option<f64>,
}

impl Efficiency {
    pub fn of(job: &Job, usage: Option<&JobUsage>, now: Time) -> Self {
        Self {
            cpu: usage.and_then(|usage| cpu_share(job, usage, now)),
            memory: usage.and_then(|usage| memory_share(job, usage)),
            time: job.progress(now),
        }
    }

    /// What to ask for next time.
    pub fn hint(&self, job: &Job, now: Time) -> Option<String> {
        match job.shortage_advice() {
            Some(advice) => Some(advice.words(None)),
            None => self.smaller_request(job, now),
        }
    }

    fn smaller_request(&self, job: &Job, now: Time) -> Option<String> {
        // A short or failed run says little about what the work needs.
        let elapsed = job.elapsed(now)?;
        if elapsed < MIN_ELAPSED || !job.has_completed() {
            return None;
        }

        let cpus = self.fewer_cpus(job).map(|cpus| text::count(cpus, "CPU"));
        let memory = self.less_memory(job).map(units::bytes);
        let time = self.less_time(job, elapsed).map(units::limit);

        let enough: Vec<_> = [cpus, memory, time].into_iter().flatten().collect();
        if enough.is_empty() {
            return None;
        }
        Some(format!("{} would do", enough.join(", ")))
    }

    fn fewer_cpus(&self, job: &Job) -> Option<u32> {
        let share = self.cpu.filter(|&share| share < LOW_CPU_SHARE)?;
        let asked = job.cpus.filter(|&cpus| cpus > 1)?;

        let enough = share * CPU_MARGIN * f64::from(asked);
        Some(enough.ceil().max(1.0) as u32)
    }

    fn less_memory(&self, job: &Job) -> Option<u64> {
        let share = self.memory.filter(|&share| share < LOW_MEMORY_SHARE)?;
        let asked = job.memory.filter(|&size| size > SMALL_MEMORY_REQUEST)?;

        let enough = (share * MEMORY_MARGIN * asked as f64) as u64;
        Some(enough.max(MIN_SUGGESTED_MEMORY))
    }

    fn less_time(&self, job: &Job, elapsed: u64) -> Option<u64> {
        let is_low = self.time? < LOW_TIME_SHARE;
        let asked = job.time_limit?;

        let steps = elapsed.saturating_mul(TIME_MARGIN).div_ceil(TIME_STEP);
        let enough = steps.saturating_mul(TIME_STEP);
        (is_low && enough < asked).then_some(enough)
    }
}

fn cpu_share(job: &Job, usage: &JobUsage, now: Time) -> Option<f64> {
    let held_seconds = f64::from(job.cpus?) * job.elapsed(now)? as f64;
    share(usage.cpu_seconds?, held_seconds)
}

fn memory_share(job: &Job, usage: &JobUsage) -> Option<f64> {
    share(usage.peak_memory? as f64, job.memory? as f64)
}

fn share(used: f64, asked: f64) -> Option<f64> {
    let share = used / asked;
    share.is_finite().then_some(share)
}
