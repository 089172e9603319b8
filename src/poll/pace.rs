//! When each source is next read.

use std::time::Duration;
use tokio::{sync::watch, time::Instant};

pub const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    #[default]
    None,
    /// For something else that is shown, or for a notice.
    Background,
    Shown,
}

/// What the screen needs now.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Demand {
    /// `Shown` if the job table is. They are polled in any case.
    pub mine: Need,
    pub everyone: Need,
    pub nodes: Need,
    pub queues: Need,
    /// `Background` while a free GPU is watched for.
    pub gpus: Need,
    pub history: Need,
    /// No key has come for a quarter of an hour.
    pub unattended: bool,
}

/// The first three rules of pace, each of which overrides those before it.
pub fn interval(
    usual: Duration,
    rows: usize,
    unattended: bool,
    forced: Option<Duration>,
) -> Duration {
    let by_size = Duration::from_millis(rows as u64 * 1000 / 300).min(seconds(60));
    forced.unwrap_or_else(|| {
        usual.max(by_size).max(if unattended {
            seconds(10)
        } else {
            Duration::ZERO
        })
    })
}

/// Paces one source, and applies the other three rules.
pub struct Timer {
    demand: watch::Receiver<Demand>,
    refreshes: watch::Receiver<()>,
    /// The site's rule. `None` leaves every call but the first to the user.
    floor: Option<Duration>,
    began: Option<Instant>,
    /// When an earlier connection last made this call.
    inherited: Option<Instant>,
}

impl Timer {
    pub fn new(
        demand: &watch::Receiver<Demand>,
        refreshes: &watch::Receiver<()>,
        floor: Option<Duration>,
    ) -> Self {
        let mut refreshes = refreshes.clone();
        refreshes.mark_unchanged();
        Self {
            demand: demand.clone(),
            refreshes,
            floor,
            began: None,
            inherited: None,
        }
    }

    pub fn after(self, inherited: Option<Instant>) -> Self {
        Self { inherited, ..self }
    }

    /// Call it when the last call has ended. It returns when the next is due.
    /// `pace` gives `None` while the source is not needed; `show` learns the pace in force.
    pub async fn next(
        &mut self,
        pace: impl Fn(Demand) -> Option<Duration>,
        show: impl Fn(Option<Duration>),
    ) {
        let last = self.began.map(|began| (began, began.elapsed()));
        loop {
            let wanted = pace(*self.demand.borrow_and_update());
            let period = wanted
                .zip(self.floor)
                .map(|(wanted, floor)| wanted.max(floor));
            let due = match (last, self.inherited) {
                (None, None) => wanted.map(|_| Instant::now()),
                (None, Some(asked)) => wanted.and(self.floor).map(|floor| asked + floor),
                (Some((began, took)), _) => period.map(|period| began + period.max(took * 2)),
            };
            show(period);
            tokio::select! {
                () = tokio::time::sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => break,
                Ok(()) = self.refreshes.changed(), if wanted.is_some() => break,
                Ok(()) = self.demand.changed() => {}
                // The pace can also hang on what other sources have read.
                () = tokio::time::sleep(seconds(5)) => {}
            }
        }
        self.refreshes.mark_unchanged();
        self.began = Some(Instant::now());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_rules_override_earlier_ones() {
        let pace = |rows, unattended, forced: Option<u64>| {
            interval(seconds(2), rows, unattended, forced.map(seconds)).as_secs()
        };
        assert_eq!(
            [
                pace(30, false, None),
                pace(3000, false, None),
                pace(100_000, false, None),
                pace(30, true, None),
                pace(100_000, true, Some(1))
            ],
            [2, 10, 60, 10, 1]
        );
    }

    /// The seconds at which calls of `took` seconds start, on a paused clock, with `r` pressed at 25 s.
    async fn starts(floor: Option<u64>, took: u64) -> Vec<u64> {
        let (demand, refresh, zero) = (
            watch::Sender::new(Demand::default()),
            watch::Sender::new(()),
            Instant::now(),
        );
        let mut timer = Timer::new(
            &demand.subscribe(),
            &refresh.subscribe(),
            floor.map(seconds),
        );
        let mut starts = Vec::new();
        let calls = async {
            loop {
                timer.next(|_| Some(seconds(10)), |_| {}).await;
                starts.push(zero.elapsed().as_secs());
                tokio::time::sleep(seconds(took)).await;
            }
        };
        let user = async {
            tokio::time::sleep(seconds(25)).await;
            refresh.send_replace(());
            tokio::time::sleep(seconds(19)).await;
        };
        tokio::select! { () = calls => {}, () = user => {} }
        starts
    }

    #[tokio::test(start_paused = true)]
    async fn slow_calls_the_sites_rule_and_the_user() {
        assert_eq!(starts(Some(0), 1).await, [0, 10, 20, 25, 35]);
        assert_eq!(starts(Some(0), 11).await, [0, 22, 33]);
        assert_eq!(starts(Some(60), 1).await, [0, 25]);
        assert_eq!(starts(None, 1).await, [0, 25]);
    }
}
