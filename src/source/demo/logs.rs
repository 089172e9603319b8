//! The log of a simulated job, which prints one step of a training loop each second.

use super::gpus::wandering_load;
use crate::source::{LogChunk, LogPosition};

/// A read goes back no further than this.
const MAX_LINES: u64 = 300;

const STEPS_PER_CHECKPOINT: u64 = 20;

/// The new lines of a job that has run for `elapsed` seconds. The position's offset counts lines.
pub fn read(position: &mut LogPosition, elapsed: u64) -> LogChunk {
    let first = position.offset.max(elapsed.saturating_sub(MAX_LINES));
    position.offset = elapsed;

    let text: String = (first..elapsed).map(line).collect();
    LogChunk {
        bytes: text.into_bytes(),
        ..LogChunk::default()
    }
}

fn line(step: u64) -> String {
    if step.is_multiple_of(STEPS_PER_CHECKPOINT) {
        return format!("\x1b[1;32msaved\x1b[0m checkpoints/step-{step}.pt\n");
    }

    let loss = 0.2 + 40.0 / (step as f64 + 20.0).sqrt() / 9.0;
    let rate = 900 + u32::from(wandering_load(step, 0));
    format!("step {step:>6}  loss \x1b[36m{loss:.4}\x1b[0m  {rate} samples/s\n")
}
