//! The lines that hpctop offers for starting an interactive job.

use super::cluster::Cluster;
use crate::model::Offer;

const PLACE: &str = "-A {account} -p {queue} -w {node} --reservation={reservation} -t {time}";

pub fn gpu(cluster: &Cluster) -> String {
    let srun = srun(cluster);
    format!("{srun} {PLACE} --gres=gpu:{{model}}:{{gpus}} -c {{cores}} --pty bash")
}

pub fn plain(cluster: &Cluster) -> String {
    format!("{} {PLACE} --pty bash", srun(cluster))
}

fn srun(cluster: &Cluster) -> String {
    // Even the login's own is named, as the user's `SLURM_CLUSTERS` may send srun elsewhere.
    if cluster.name.is_empty() {
        "srun".to_owned()
    } else if Offer::is_plain_word(&cluster.name) {
        format!("srun -M {}", cluster.name)
    } else {
        // Without the option, the line would start a job on the login's own cluster.
        "srun -M CLUSTER".to_owned()
    }
}
