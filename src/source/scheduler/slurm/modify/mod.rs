//! Reads and changes the request of a waiting job.
//!
//! It reads `scontrol show job`, as `squeue` does not tell memory for each CPU from memory for each
//! node, and merges an array's waiting tasks even where their requests differ.

mod record;
mod shape;
mod writer;

pub use record::{Record, records};

use super::{Slurm, actions};
use crate::{
    model::{CommandLine, Outcome, Target, WaitingJob},
    source::{Error, Result, scheduler::actions::send, succeeded},
    transport::{Batch, Command, Output},
};
use foldhash::HashMap;

/// How many jobs' records are asked for in one call.
const JOBS_PER_CALL: usize = 50;

impl Slurm {
    pub(super) async fn read_waiting_jobs(&self, targets: &[Target]) -> Vec<Result<WaitingJob>> {
        let mut numbers: Vec<_> = targets.iter().map(|target| target.number).collect();
        numbers.sort_unstable();
        numbers.dedup();

        let mut records_by_job = HashMap::default();
        for numbers in numbers.chunks(JOBS_PER_CALL) {
            let outputs = match self.show_jobs(numbers).await {
                Ok(outputs) => outputs,
                Err(error) => return vec![Err(error); targets.len()],
            };

            for (&number, output) in numbers.iter().zip(&outputs) {
                records_by_job.insert(number, self.records_in(output));
            }
        }

        let cluster = self.cluster_option();
        let waiting_job = |target: &Target| match &records_by_job[&target.number] {
            Ok(records) => writer::waiting_job(target, records, &cluster),
            Err(error) => Err(error.clone()),
        };
        targets.iter().map(waiting_job).collect()
    }

    pub(super) async fn send_updates(&self, lines: &[CommandLine]) -> Vec<Outcome> {
        let scripts = lines.iter().map(|line| Ok(self.script(line.as_str())));

        send(&self.shell, scripts.collect(), refusal).await
    }

    /// One output for each of `numbers`.
    async fn show_jobs(&self, numbers: &[u64]) -> Result<Vec<Output>> {
        let cluster = self.cluster_option();
        let commands = numbers
            .iter()
            .map(|number| format!("scontrol{cluster} -a show job {number}"));
        let batch = Batch::new(commands, self.shell.token());

        // An array has a record for each task that has started.
        let command = Command::listing(self.script(&batch.script), "JobId=");
        let output = succeeded("scontrol", self.shell.run(command).await)?;

        let outputs = batch.split(&output.stdout);
        if outputs.len() != numbers.len() {
            return Err(Error::unreadable("scontrol", &self.info));
        }
        Ok(outputs)
    }

    fn records_in(&self, output: &Output) -> Result<Vec<Record>> {
        if output.status != 0 {
            return Err(Error::of("scontrol", output));
        }

        records(&output.text()).ok_or_else(|| Error::unreadable("scontrol", &self.info))
    }
}

/// Of an array, `scontrol update` prints a line for each group of tasks, also where all went well.
fn refusal(output: &Output) -> Option<String> {
    let reason = actions::refusal(output)?;
    if !reason.ends_with("No error") {
        return Some(reason);
    }

    let text = output.text();
    let complaint = text.lines().rfind(|line| !line.ends_with("No error"));
    complaint.map(str::to_owned)
}

#[cfg(test)]
mod tests;
