//! How much of its request a job used.

use super::{Job, JobState, Time, units};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct JobUsage {
    pub cpu_seconds: Option<f64>,
    pub peak_memory: Option<u64>,
    /// The peak is that of one task, times the number of tasks.
    pub memory_is_estimate: bool,
}

/// Shares of what was asked for. Each is unknown rather than NaN or infinite.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Efficiency {
    pub cpu: Option<f64>,
    pub memory: Option<f64>,
    pub time: Option<f64>,
}

impl Efficiency {
    pub fn of(job: &Job, usage: Option<&JobUsage>, now: Time) -> Self {
        let share = |used: Option<f64>, asked: Option<f64>| {
            Some(used? / asked?).filter(|share| share.is_finite())
        };
        let cpu_time = job
            .cpus
            .zip(job.elapsed(now))
            .map(|(cpus, elapsed)| f64::from(cpus) * elapsed as f64);
        Self {
            cpu: share(usage.and_then(|usage| usage.cpu_seconds), cpu_time),
            memory: share(
                usage
                    .and_then(|usage| usage.peak_memory)
                    .map(|peak| peak as f64),
                job.memory.map(|size| size as f64),
            ),
            time: job.progress(now),
        }
    }

    /// What to ask for next time. A short or failed run says little about what the work needs.
    pub fn hint(&self, job: &Job, now: Time) -> Option<String> {
        match job.reason.as_str() {
            "timeout" => return Some("ask for more time, or save checkpoints".to_owned()),
            "out of memory" => return Some("ask for more memory".to_owned()),
            _ => {}
        }
        let elapsed = job
            .elapsed(now)
            .filter(|&elapsed| elapsed >= 60 && job.state == JobState::Completed)?;
        let low = |share: Option<f64>, bound| share.filter(|&share| share < bound);
        let cpus = low(self.cpu, 0.5)
            .zip(job.cpus.filter(|&cpus| cpus > 1))
            .map(|(share, cpus)| {
                super::text::count(
                    (share * 1.2 * f64::from(cpus)).ceil().max(1.0) as u32,
                    "CPU",
                )
            });
        let memory = low(self.memory, 0.4)
            .zip(job.memory.filter(|&size| size > 2 << 30))
            .map(|(share, size)| units::bytes(((share * 1.3 * size as f64) as u64).max(1 << 30)));
        let time = low(self.time, 0.25)
            .map(|_| elapsed.saturating_mul(2).div_ceil(900).saturating_mul(900))
            .filter(|&enough| Some(enough) < job.time_limit)
            .map(units::limit);
        let enough: Vec<_> = [cpus, memory, time].into_iter().flatten().collect();
        (!enough.is_empty()).then(|| format!("{} would do", enough.join(", ")))
    }
}
