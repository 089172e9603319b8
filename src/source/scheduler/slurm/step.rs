//! A step inside a running job, which reaches a node that refuses SSH.

use super::{Slurm, release::Release};
use crate::{model::Job, transport::quote};

impl Slurm {
    /// A command that runs its stdin in a shell inside `job` on `node`, where the job has `gpus`.
    ///
    /// A step that names no GPUs repeats its job's request. It is then refused if that was for the
    /// whole job, and it sees only one task's GPUs if that was for each task.
    pub(super) fn step_command(&self, job: &Job, node: &str, gpus: Option<u32>) -> Option<String> {
        if !self.is_at_least(Release::OVERLAP_SHARES_GPUS) {
            return None;
        }

        let Some(gpus) = gpus else {
            return Some(self.srun(job, node, ""));
        };

        let per_node = self.srun(job, node, &format!(" --gres=gpu:{gpus}"));
        if job.node_count == Some(1) {
            return Some(per_node);
        }

        // Where a job's nodes have unequal shares, 22.05 refuses `--gres` on those with more than
        // the average, and 24.11 refuses `--gpus` on those with fewer. A refused srun exits with 1.
        let per_step = self.srun(job, node, &format!(" --gpus={gpus}"));
        Some(format!("{per_node} || {{ [ $? = 1 ] && {per_step}; }}"))
    }

    /// `request` is empty, or starts with a space.
    fn srun(&self, job: &Job, node: &str, request: &str) -> String {
        let without_variable = if self.cluster.name.is_empty() {
            ""
        } else {
            "env -u SLURM_CLUSTERS "
        };
        let cluster = self.cluster_option();

        format!(
            "{without_variable}srun{cluster} --jobid={} --overlap --quiet \
             -J hpctop -N1 -n1 -w {}{request} sh",
            job.number,
            quote(node)
        )
    }
}
