//! The lines that hpctop offers for starting an interactive job, and the one that withdraws it.

use super::Slurm;
use crate::{
    model::{Offer, Target},
    source::scheduler::{InteractiveJobs, SubmitTools},
};

const PLACE: &str = "-A {account} -p {queue} -w {node} --reservation={reservation} -t {time}";
const REST: &str = "-c {cores} --mem={memory} {options} --pty bash";

/// A job that starts at once is not announced at all.
pub const TOOLS: SubmitTools = SubmitTools {
    batch_command: "sbatch",
    interactive_option: None,
    queued: "job {} queued and waiting",
    sequel: None,
    started: &["job {} has been allocated", "Granted job allocation {}"],
};

/// `cluster` is empty unless it must be named.
pub fn interactive(cluster: &str) -> InteractiveJobs {
    let srun = srun(cluster);

    InteractiveJobs {
        gpu_template: format!("{srun} {PLACE} --gres=gpu:{{model}}:{{gpus}} {REST}"),
        plain_template: format!("{srun} {PLACE} {REST}"),
        tools: &TOOLS,
    }
}

fn srun(cluster: &str) -> String {
    // Even the login's own is named, as the user's `SLURM_CLUSTERS` may send srun elsewhere.
    if cluster.is_empty() {
        "srun".to_owned()
    } else if Offer::is_plain_word(cluster) {
        format!("srun -M {cluster}")
    } else {
        // Without the option, the line would start a job on the login's own cluster.
        "srun -M CLUSTER".to_owned()
    }
}

impl Slurm {
    pub(super) fn cancel_if_waiting(&self, target: &Target) -> String {
        let cluster = self.cluster_option();
        let number = target.number;
        let state = format!(r#"squeue{cluster} -h -u "$(id -un)" -j {number} -o %T"#);

        self.script(&format!(
            "{state} | grep -qx PENDING && scancel{cluster} {number}"
        ))
    }
}
