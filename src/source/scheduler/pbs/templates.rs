//! The lines that hpctop offers for starting an interactive job, and the one that withdraws it.

use super::Flavour;
use crate::{
    model::Target,
    source::scheduler::{InteractiveJobs, SubmitTools},
    transport::quote,
};

const QSUB: &str = "qsub -I -A {account} -q {queue} -l walltime={time}";

pub const TOOLS: SubmitTools = SubmitTools {
    batch_command: "qsub",
    interactive_option: Some("-I"),
    queued: "qsub: waiting for job {} to start",
    sequel: None,
    started: &["qsub: job {} ready"],
};

pub fn interactive(flavour: Flavour, gpu_resource: &str) -> InteractiveJobs {
    let (before, gpus, after) = match flavour {
        Flavour::Torque => (
            "nodes={node_or_1}:ppn={cores}",
            "gpus={gpus}:{model}".to_owned(),
            " -l mem={memory}B",
        ),
        Flavour::OpenPbs => (
            "select=1:ncpus={cores}",
            format!("{gpu_resource}={{gpus}}:{{model_resource}}={{model}}"),
            ":mem={memory}B:host={node}",
        ),
    };

    InteractiveJobs {
        gpu_template: format!("{QSUB} -l {before}:{gpus}{after} {{options}}"),
        plain_template: format!("{QSUB} -l {before}{after} {{options}}"),
        tools: &TOOLS,
    }
}

/// `qsub -I` leaves its job in the queue when it is hung up on.
pub fn cancel_if_waiting(target: &Target) -> String {
    let id = quote(&target.id);
    let signs = r#"-e "^    Job_Owner = $(id -un)@" -e '^    job_state = [QHWT]'"#;

    format!("qstat -f {id} | grep -c {signs} | grep -qx 2 && qdel {id}")
}
