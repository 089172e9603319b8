//! Running a job again: how it was submitted, and the `sbatch` that does so once more.
//!
//! No one source has it all. The controller has the script and the present request, but forgets a
//! job soon after its end. Accounting has the command line without its quoting, and at some sites
//! the script. The script's `#SBATCH` lines have the rest.

pub mod accounting;
pub mod controller;
pub mod dependencies;
mod gpus;
pub mod invocation;
pub mod options;
mod rebuilt;
pub mod repoint;
pub mod request;
mod stored;
mod table;
mod wrap;
mod writer;

use crate::model::Job;

/// The ids under which to look for a job's record, in turn.
///
/// The id of a whole array brings a record for each task, so it comes last. It still answers for
/// tasks that never started, and for one that is forgotten while others run.
fn addresses(job: &Job) -> Vec<String> {
    let number = job.parsed_id.number;

    let task = job.array.as_ref().map(|array| array.tasks.first());
    let task = task.map(|task| format!("{number}_{task}"));
    task.into_iter().chain([number.to_string()]).collect()
}
