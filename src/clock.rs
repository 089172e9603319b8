//! The one clock by which hpctop tells ages and measures each host's skew.

use crate::model::Time;
use rustix::time::{ClockId, clock_gettime};
use std::{
    sync::LazyLock,
    time::{Duration, SystemTime},
};

/// The system's clock that never steps and, unlike `Instant`, goes on while the machine sleeps.
#[cfg(target_os = "linux")]
const STEADY: ClockId = ClockId::Boottime;
#[cfg(not(target_os = "linux"))]
const STEADY: ClockId = ClockId::Monotonic;

/// The time of day and the steady clock, read at the same moment.
struct Start {
    time_of_day: Duration,
    steady: Duration,
}

/// This is set at the first reading. Every later one adds the steady time that has passed since.
#[allow(clippy::disallowed_methods)]
static START: LazyLock<Start> = LazyLock::new(|| Start {
    time_of_day: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
    steady: steady(),
});

fn steady() -> Duration {
    Duration::try_from(clock_gettime(STEADY)).unwrap_or_default()
}

/// The time since the Unix epoch. It never steps when the system's clock is set, so old data cannot
/// look fresh.
pub fn since_epoch() -> Duration {
    let start = &*START;
    let elapsed = steady().saturating_sub(start.steady);

    start.time_of_day + elapsed
}

/// [`since_epoch`] in whole seconds.
pub fn now() -> Time {
    Time::try_from(since_epoch().as_secs()).unwrap_or(Time::MAX)
}
