//! A step inside a running job, which reaches a node that refuses SSH.

use super::{Slurm, release::Release};
use crate::{model::Job, transport::quote};

impl Slurm {
    /// A command that runs its stdin in a shell inside `job` on `node`.
    pub(super) fn step_command(&self, job: &Job, node: &str) -> Option<String> {
        if !self.is_at_least(Release::OVERLAP_SHARES_GPUS) {
            return None;
        }

        let on_own_cluster = if self.cluster.name.is_empty() {
            ""
        } else {
            "env -u SLURM_CLUSTERS "
        };
        Some(format!(
            "{on_own_cluster}srun --jobid={} --overlap --quiet -J hpctop -N1 -n1 -w {} sh",
            job.number,
            quote(node)
        ))
    }
}
