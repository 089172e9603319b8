//! Keeps how the user's own jobs were submitted, which the qmaster forgets the moment they end.
//! It is kept in memory only, as it holds their environments.

use super::original::{Original, Program};
use crate::{
    model::Job,
    source::scheduler::sge::{GridEngine, record::Record},
    transport::{Batch, Command, Output},
};
use foldhash::HashSet;
use std::{collections::BTreeMap, sync::Arc};

const MAX_BYTES: usize = 32 << 20;

/// A stored script is sent as part of a command, so a longer one would be of no use.
const MAX_SCRIPT_BYTES: usize = 64 << 10;

const SCRIPTS_TIMEOUT_SECONDS: u64 = 15;

/// No tool shows the qmaster's copy of a script. With classic spooling it is a file that its owner
/// may read, wherever the qmaster's directory is shared.
const FIND_SPOOL: &str = concat!(
    r#"spool=$(head -c 65536 "$SGE_ROOT/${SGE_CELL:-default}/common/bootstrap" | "#,
    "sed -n 's/^qmaster_spool_dir  *//p')",
);

#[derive(Default)]
pub struct SavedJobs {
    by_number: BTreeMap<u64, Original>,
}

impl SavedJobs {
    pub fn original_of(&self, job: &Job) -> Option<&Original> {
        let original = self.by_number.get(&job.number)?;
        original.is_of(job).then_some(original)
    }

    /// Takes in the jobs of `user` in what `qstat -xml -j` has said. Returns the numbers of those
    /// whose stored script is yet to be read.
    pub fn learn(&mut self, document: &str, user: &str) -> Vec<u64> {
        let mut lacking_scripts = Vec::new();

        for record in Record::all(document).filter(|record| record.text("JB_owner") == user) {
            let earlier = self.by_number.remove(&record.number);
            let Some(mut original) = Original::of(&record) else {
                continue;
            };

            match earlier {
                Some(earlier) if earlier.submitted == original.submitted => {
                    original.stored = earlier.stored;
                }
                // A requeue resets the time, but the tasks that ended before it are still this job's.
                Some(earlier) if earlier.program == original.program => {
                    original.submitted = earlier.submitted.or(original.submitted);
                }
                _ => {}
            }

            let has_script = matches!(original.program, Program::Script(_) | Program::Stdin);
            let is_spooled = record.text("JB_exec_file") == spool_path(record.number);
            if has_script && is_spooled && original.stored.is_none() {
                lacking_scripts.push(record.number);
            }

            self.by_number.insert(record.number, original);
        }

        lacking_scripts
    }

    /// Keeps only a script that came whole, and that can be part of a command.
    fn add_script(&mut self, number: u64, output: Output) {
        let is_whole = output.status == 0 && (1..=MAX_SCRIPT_BYTES).contains(&output.stdout.len());

        if let Some(original) = self.by_number.get_mut(&number)
            && is_whole
            && !output.stdout.contains(&0)
        {
            original.stored = String::from_utf8(output.stdout).ok();
        }
    }

    /// Forgets jobs until the rest fit: the oldest first, and those that are `listed` last.
    pub fn make_room(&mut self, listed: &[Arc<Job>]) {
        let mut size: usize = self.by_number.values().map(Original::size).sum();
        if size <= MAX_BYTES {
            return;
        }

        let listed: HashSet<_> = listed.iter().map(|job| job.number).collect();
        for spares_listed in [true, false] {
            self.by_number.retain(|number, original| {
                let is_kept = size <= MAX_BYTES || (spares_listed && listed.contains(number));
                if !is_kept {
                    size -= original.size();
                }
                is_kept
            });
        }
    }
}

impl GridEngine {
    /// `document` is from `qstat -xml -j`. A script that cannot be read is done without.
    pub(in super::super) async fn save_originals(&self, document: &str) {
        let numbers = self.saved_jobs.lock().await.learn(document, &self.user);
        if numbers.is_empty() {
            return;
        }

        let most = MAX_SCRIPT_BYTES + 1;
        let read = |&number: &u64| format!(r#"head -c {most} "$spool"/{}"#, spool_path(number));
        let batch = Batch::new(numbers.iter().map(read), self.shell.token());

        let script = format!("{FIND_SPOOL}\n{}", batch.script);
        let command = Command::download(script, 2 * most * numbers.len());
        let command = command.timeout(SCRIPTS_TIMEOUT_SECONDS);
        let Ok(output) = self.shell.run(command).await else {
            return;
        };

        let mut saved = self.saved_jobs.lock().await;
        for (number, output) in numbers.into_iter().zip(batch.split(&output.stdout)) {
            saved.add_script(number, output);
        }
    }
}

/// Within the qmaster's directory.
fn spool_path(number: u64) -> String {
    format!("job_scripts/{number}")
}
