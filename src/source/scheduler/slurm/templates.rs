//! The lines that hpctop offers for starting an interactive job.

pub const GPU_TEMPLATE: &str =
    "srun -A {account} -p {queue} --gres=gpu:{model}:{gpus} -c {cores} --pty bash";
pub const PLAIN_TEMPLATE: &str = "srun -A {account} -p {queue} --pty bash";
