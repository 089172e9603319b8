//! What each simulated site has, and what the user runs there.

use super::plan::{HOUR, JobPlan, Rack, SchedulerPlan, SitePlan, Volume};
use crate::{
    model::WaitReason,
    source::scheduler::{pbs, sge, slurm},
};

pub const ALL: [SitePlan; 4] = [TETON, PONYO, GENIUS, GPU4];

const SLURM: SchedulerPlan = SchedulerPlan {
    kind: slurm::NAME,
    name: "Slurm",
    version: "24.11.5",
    capabilities: slurm::actions::CAPABILITIES,
    gpu_template: "srun -A {account} -p {queue} -w {node} --gres=gpu:{model}:{gpus} -c {cores} \
                   --pty bash",
};

const GRID_ENGINE: SchedulerPlan = SchedulerPlan {
    kind: sge::NAME,
    name: "Grid Engine",
    version: "SGE 8.1.9",
    capabilities: sge::actions::CAPABILITIES,
    gpu_template: "qsub -q {queue} -l gpu={gpus} -l hostname={node} job.sh",
};

const TORQUE: SchedulerPlan = SchedulerPlan {
    kind: pbs::TORQUE_NAME,
    name: "TORQUE with Moab",
    version: "6.1.3",
    capabilities: pbs::actions::TORQUE_CAPABILITIES,
    gpu_template: "qsub -I -A {account} -l nodes={node_or_1}:ppn={cores}:gpus={gpus}",
};

/// Only its kind is ever read.
const NO_SCHEDULER: SchedulerPlan = SchedulerPlan { kind: "", ..SLURM };

/// A large cluster, where the user has an array and is over a quota.
const TETON: SitePlan = SitePlan {
    name: "teton",
    scheduler: SLURM,
    first_id: 4815,
    racks: &[
        Rack {
            prefix: "c",
            node_count: 96,
            queue: "normal",
            cpus: 32,
            gpus: 0,
            gpu_model: "",
        },
        Rack {
            prefix: "big",
            node_count: 8,
            queue: "bigmem",
            cpus: 64,
            gpus: 0,
            gpu_model: "",
        },
        Rack {
            prefix: "a100-",
            node_count: 6,
            queue: "gpu",
            cpus: 64,
            gpus: 4,
            gpu_model: "a100",
        },
        Rack {
            prefix: "v100-",
            node_count: 8,
            queue: "gpu-preempt",
            cpus: 32,
            gpus: 2,
            gpu_model: "v100",
        },
    ],
    jobs: &[
        JobPlan {
            name: "train-resnet",
            rack: 2,
            gpus: 3,
            tasks: 1,
            elapsed: 51 * HOUR,
            duration: 66 * HOUR,
            time_limit: 72 * HOUR,
            wait: None,
        },
        JobPlan {
            name: "lr-sweep",
            rack: 0,
            gpus: 0,
            tasks: 20,
            elapsed: 30,
            duration: 75,
            time_limit: 600,
            wait: None,
        },
        JobPlan {
            name: "notebook",
            rack: 3,
            gpus: 1,
            tasks: 1,
            elapsed: 3 * HOUR + 600,
            duration: 8 * HOUR,
            time_limit: 8 * HOUR,
            wait: None,
        },
        JobPlan {
            name: "evaluate",
            rack: 2,
            gpus: 1,
            tasks: 1,
            elapsed: 0,
            duration: HOUR,
            time_limit: 2 * HOUR,
            wait: Some(WaitReason::Dependency),
        },
        JobPlan {
            name: "ablation",
            rack: 3,
            gpus: 2,
            tasks: 1,
            elapsed: 0,
            duration: HOUR,
            time_limit: 12 * HOUR,
            wait: Some(WaitReason::HeldByUser),
        },
    ],
    storage: &[
        Volume {
            path: "~",
            filesystem: "gpfs",
            used_gib: 31,
            allowed_gib: 50,
        },
        Volume {
            path: "$SCRATCH",
            filesystem: "lustre",
            used_gib: 5230,
            allowed_gib: 5120,
        },
    ],
};

/// A small cluster, where the user waits for GPUs.
const PONYO: SitePlan = SitePlan {
    name: "ponyo",
    scheduler: GRID_ENGINE,
    first_id: 77,
    racks: &[
        Rack {
            prefix: "node",
            node_count: 22,
            queue: "all.q",
            cpus: 16,
            gpus: 0,
            gpu_model: "",
        },
        Rack {
            prefix: "gpu",
            node_count: 3,
            queue: "gpu.q",
            cpus: 16,
            gpus: 2,
            gpu_model: "t4",
        },
    ],
    jobs: &[
        JobPlan {
            name: "align-reads",
            rack: 0,
            gpus: 0,
            tasks: 1,
            elapsed: 5 * HOUR,
            duration: 9 * HOUR,
            time_limit: 24 * HOUR,
            wait: None,
        },
        JobPlan {
            name: "fold-proteins",
            rack: 1,
            gpus: 2,
            tasks: 1,
            elapsed: 0,
            duration: HOUR,
            time_limit: 6 * HOUR,
            wait: Some(WaitReason::Resources),
        },
    ],
    storage: &[Volume {
        path: "~/scratch",
        filesystem: "moosefs",
        used_gib: 212,
        allowed_gib: 1024,
    }],
};

/// A cluster that charges credits.
const GENIUS: SitePlan = SitePlan {
    name: "genius",
    scheduler: TORQUE,
    first_id: 50320,
    racks: &[
        Rack {
            prefix: "r1n",
            node_count: 40,
            queue: "q72h",
            cpus: 36,
            gpus: 0,
            gpu_model: "",
        },
        Rack {
            prefix: "r2g",
            node_count: 4,
            queue: "qgpu",
            cpus: 36,
            gpus: 4,
            gpu_model: "p100",
        },
    ],
    jobs: &[
        JobPlan {
            name: "md-run",
            rack: 1,
            gpus: 2,
            tasks: 1,
            elapsed: 22 * HOUR,
            duration: 23 * HOUR,
            time_limit: 24 * HOUR,
            wait: None,
        },
        JobPlan {
            name: "mesh-check",
            rack: 0,
            gpus: 0,
            tasks: 1,
            elapsed: 260,
            duration: 300,
            time_limit: 1800,
            wait: None,
        },
    ],
    storage: &[Volume {
        path: "$DATA",
        filesystem: "wekafs",
        used_gib: 48,
        allowed_gib: 75,
    }],
};

/// A shared machine with GPUs.
const GPU4: SitePlan = SitePlan {
    name: "gpu4",
    scheduler: NO_SCHEDULER,
    first_id: 0,
    racks: &[],
    jobs: &[],
    storage: &[Volume {
        path: "~",
        filesystem: "ext4",
        used_gib: 610,
        allowed_gib: 1800,
    }],
};
