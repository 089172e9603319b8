//! A running job's use from `sstat`, and a waiting job's standing from `sprio` and `sshare`.

use crate::model::{JobUsage, units};

pub const SSTAT_FORMAT: &str = "AveCPU,MaxRSS,NTasks";
pub const SPRIO_FORMAT: &str = "age %A, fair share %F, size %J, partition %P, QoS %Q";
pub const SSHARE_FORMAT: &str = "Account,FairShare";

/// With no plugin that gathers figures, they are empty or absurd. No task has run for 30 years.
const ABSURD_CPU_SECONDS: f64 = 1e9;

/// The use of all of a job's steps. Each has a line, with figures for one of its tasks.
pub fn usage(text: &str) -> Option<JobUsage> {
    let mut usage = JobUsage::default();

    for line in text.lines() {
        let fields: Vec<_> = line.split('|').collect();
        let &[cpu_time, memory, tasks] = fields.as_slice() else {
            continue;
        };
        let Some(memory) = units::parse_bytes(memory, 1) else {
            continue;
        };
        let Ok(tasks @ 1..) = tasks.parse::<u32>() else {
            continue;
        };

        let seconds = units::parse_clock(cpu_time).filter(|&seconds| seconds < ABSURD_CPU_SECONDS);
        if let Some(seconds) = seconds {
            let so_far = usage.cpu_seconds.unwrap_or(0.0);
            usage.cpu_seconds = Some(so_far + seconds * f64::from(tasks));
        }

        usage.peak_memory = usage.peak_memory.max(memory.checked_mul(tasks.into()));
        usage.memory_is_estimate |= tasks > 1;
    }

    (usage != JobUsage::default()).then_some(usage)
}

/// The line that `sprio` prints, without its padding.
pub fn priority_factors(text: &str) -> Option<String> {
    let line = text.lines().find(|line| line.starts_with("age "))?;
    let words: Vec<_> = line.split_whitespace().collect();
    Some(words.join(" ").replace(" ,", ","))
}

/// The user's fair share under `account`, from 0 to 1.
pub fn fair_share(text: &str, account: &str) -> Option<f64> {
    let (_, share) = text
        .lines()
        .filter_map(|line| line.trim().split_once('|'))
        .find(|(name, _)| *name == account)?;
    share.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn absurd_usage_is_unknown() {
        assert_eq!(usage("213503982334-14:25:51||0"), None);

        let two_tasks = JobUsage {
            cpu_seconds: Some(120.0),
            peak_memory: Some(2 << 20),
            memory_is_estimate: true,
        };
        assert_eq!(usage("01:00.000|1024K|2"), Some(two_tasks));
    }
}
