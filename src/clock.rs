//! The one clock by which hpctop tells ages and measures each host's skew.

use crate::model::Time;
use rustix::time::{ClockId, clock_gettime};
use std::{sync::LazyLock, time::Duration};

/// Both go on while the machine sleeps, which `Instant` does not.
#[cfg(target_os = "linux")]
const STEADY: ClockId = ClockId::Boottime;
#[cfg(not(target_os = "linux"))]
const STEADY: ClockId = ClockId::Monotonic;

/// The time of day at the first reading, and the steady clock at that moment.
#[allow(clippy::disallowed_methods)]
static START: LazyLock<(Duration, Duration)> = LazyLock::new(|| {
    (
        std::time::SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default(),
        steady(),
    )
});

fn steady() -> Duration {
    Duration::try_from(clock_gettime(STEADY)).unwrap_or_default()
}

/// The time since the Unix epoch. It never steps when the system's clock is set, so old data cannot look fresh.
pub fn since_epoch() -> Duration {
    let (time_of_day, steady_then) = *START;
    time_of_day + steady().saturating_sub(steady_then)
}

pub fn now() -> Time {
    Time::try_from(since_epoch().as_secs()).unwrap_or(Time::MAX)
}
