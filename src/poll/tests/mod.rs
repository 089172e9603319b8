//! The poller on a fake cluster. Time is paused, so an hour passes at once, and the same way each
//! time.

mod causes;
mod fake;
mod forwards;
mod gpus;
mod hub;
mod inspection;
mod load;
mod pace;
mod rerun;
mod source;
mod usage;
mod wait;
mod watched;

use crate::model::Time;
use tokio::time::Instant;

/// It runs with the test's paused time.
fn clock() -> Time {
    thread_local!(static BEGAN: Instant = Instant::now());

    1030 + BEGAN.with(Instant::elapsed).as_secs() as Time
}

async fn pass(seconds: u64) {
    tokio::time::sleep(super::pace::seconds(seconds)).await;
}
