//! The paths of logs that the user has corrected. They last until hpctop ends.

use crate::model::{HostId, Job, JobKey, Text};

#[derive(Default)]
pub struct LogPaths(Vec<Correction>);

struct Correction {
    job: JobKey,
    /// Tells the tasks of an array apart.
    id: Text,
    stderr: bool,
    path: String,
}

impl Correction {
    fn is_for(&self, host: HostId, job: &Job, stderr: bool) -> bool {
        let is_same_job = self.job.host == host && self.job.names(job) && self.id == job.id;

        is_same_job && self.stderr == stderr
    }
}

impl LogPaths {
    pub fn get(&self, host: HostId, job: &Job, stderr: bool) -> Option<&str> {
        let mut corrections = self.0.iter();
        let correction = corrections.find(|known| known.is_for(host, job, stderr))?;

        Some(&correction.path)
    }

    /// An empty `path` goes back to the scheduler's.
    pub fn set(&mut self, host: HostId, job: &Job, stderr: bool, path: &str) {
        self.0.retain(|known| !known.is_for(host, job, stderr));

        if !path.is_empty() {
            self.0.push(Correction {
                job: JobKey::of(host, job),
                id: job.id.clone(),
                stderr,
                path: path.to_owned(),
            });
        }
    }
}
