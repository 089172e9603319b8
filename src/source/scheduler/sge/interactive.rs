//! The line that starts an interactive job, and the one that withdraws it.

use crate::{
    model::Target,
    source::scheduler::{InteractiveJobs, SubmitTools},
};

/// Without `-verbose` it does not name its job, and without `-now no` it does not wait. It asks for
/// no cores, as that takes a parallel environment, and each site names its own.
const QRSH: &str = "qrsh -verbose -now no -P {account} -q {queue} -l hostname={node} \
                    -l h_rt={time} -l h_vmem={memory}";

/// Without a command, the shell would lack the job's variables.
const SHELL: &str = "{options} -pty y bash -l";

pub const TOOLS: SubmitTools = SubmitTools {
    batch_command: "qsub",
    interactive_option: None,
    queued: "Your job {} (",
    sequel: Some("waiting for interactive job"),
    started: &["interactive job {} has been successfully scheduled"],
};

pub fn interactive(gpu_resource: &str) -> InteractiveJobs {
    InteractiveJobs {
        gpu_template: format!("{QRSH} -l {gpu_resource}={{gpus}} {SHELL}"),
        plain_template: format!("{QRSH} {SHELL}"),
        tools: &TOOLS,
    }
}

/// `qrsh` leaves its job in the queue when it is hung up on.
pub fn cancel_if_waiting(target: &Target) -> String {
    let number = target.number;

    format!(r#"qstat -s p -u "$(id -un)" | grep -q '^ *{number} ' && qdel {number}"#)
}
