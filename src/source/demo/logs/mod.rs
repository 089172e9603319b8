//! The logs of the simulated jobs. Each line follows from its job and its number.

mod errors;
mod output;

use super::{Demo, world::Simulated};
use crate::{
    model::Logs,
    source::{LogChunk, LogPosition},
};

/// A read of a log's end goes back no further than this.
const MAX_LINES: u64 = 300;

pub fn paths(Simulated { job, plan }: &Simulated) -> Logs {
    let directory = plan.directory();
    Logs {
        stdout: format!("{directory}/{}.log", job.id),
        stderr: Some(format!("{directory}/{}.err", job.id)),
        ..Logs::default()
    }
}

/// The new lines of the file at `path`, if it exists. The position's offset counts lines.
pub fn read(demo: &Demo, path: &str, position: &mut LogPosition) -> Option<LogChunk> {
    let (_, file_name) = path.rsplit_once('/')?;
    let (id, extension) = file_name.rsplit_once('.')?;

    let world = demo.world();
    let simulated = world.find(id)?;
    let elapsed = simulated.job.elapsed(demo.now())?;

    let lines = match extension {
        "log" => new_output(simulated, elapsed, position),
        "err" => new_errors(errors::lines(simulated, demo.plan), position),
        _ => return None,
    };

    let text: String = lines.into_iter().map(|line| line + "\n").collect();
    Some(LogChunk {
        bytes: text.into_bytes(),
        ..LogChunk::default()
    })
}

pub fn start_of_last_lines(demo: &Demo, path: &str, count: u32) -> LogPosition {
    let mut end = LogPosition::default();
    read(demo, path, &mut end);

    LogPosition::from_offset(end.offset.saturating_sub(count.into()))
}

fn new_output(simulated: &Simulated, elapsed: u64, position: &mut LogPosition) -> Vec<String> {
    let count = output::line_count(simulated, elapsed);
    let reach = if position.wants_all { count } else { MAX_LINES };
    let first = position.offset.max(count.saturating_sub(reach));
    position.offset = count;

    (first..count)
        .map(|number| output::line(simulated, number))
        .collect()
}

fn new_errors(lines: Vec<String>, position: &mut LogPosition) -> Vec<String> {
    let seen = position.offset as usize;
    position.offset = lines.len() as u64;

    lines.into_iter().skip(seen).collect()
}
