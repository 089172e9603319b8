//! A large cluster, where the user has an array, two chains and a failed job, and is over a quota.

use crate::source::{
    demo::{
        job_plan::{Awaited, Failure, HOUR, JobPlan, MINUTE, Program},
        plan::{Cards, Rack, SchedulerPlan, SitePlan, Volume},
    },
    scheduler::slurm,
};

pub const SITE: SitePlan = SitePlan {
    name: "teton",
    scheduler: SchedulerPlan {
        kind: slurm::NAME,
        name: "Slurm",
        version: "24.11.5",
        capabilities: slurm::actions::CAPABILITIES,
        gpu_template: "srun -A {account} -p {queue} -w {node} --gres=gpu:{model}:{gpus} \
                       -c {cores} --pty bash",
    },
    first_id: 4815,
    racks: RACKS,
    jobs: JOBS,
    storage: STORAGE,
};

const RACKS: &[Rack] = &[
    Rack {
        prefix: "c",
        node_count: 96,
        queue: "normal",
        cpus: 32,
        cards: None,
        others_jobs: 128,
        spare_nodes: 0,
    },
    Rack {
        prefix: "big",
        node_count: 8,
        queue: "bigmem",
        cpus: 64,
        cards: None,
        others_jobs: 20,
        spare_nodes: 0,
    },
    Rack {
        prefix: "a100-",
        node_count: 6,
        queue: "gpu",
        cpus: 64,
        cards: Some(Cards {
            count: 4,
            kind: "a100",
            product: "NVIDIA A100-SXM4-80GB",
            memory_gib: 80,
            watts: 400,
        }),
        others_jobs: 11,
        spare_nodes: 1,
    },
    Rack {
        prefix: "v100-",
        node_count: 8,
        queue: "gpu-preempt",
        cpus: 32,
        cards: Some(Cards {
            count: 2,
            kind: "v100",
            product: "Tesla V100-PCIE-16GB",
            memory_gib: 16,
            watts: 250,
        }),
        others_jobs: 12,
        spare_nodes: 0,
    },
];

const JOBS: &[JobPlan] = &[
    JobPlan {
        number: 4815,
        name: "train-resnet",
        arguments: &["resnet50.yaml"],
        program: Program::Training,
        queue: "gpu",
        gpus: 3,
        age: 51 * HOUR + 4 * MINUTE,
        queued: 4 * MINUTE,
        duration: 66 * HOUR,
        time_limit: 72 * HOUR,
        ..JobPlan::PLAIN
    },
    JobPlan {
        number: 4817,
        name: "lr-sweep",
        arguments: &["rates.txt"],
        program: Program::Training,
        queue: "gpu-preempt",
        gpus: 1,
        tasks: 40,
        age: 4 * HOUR,
        queued: 3 * HOUR + 22 * MINUTE,
        duration: 4 * MINUTE,
        time_limit: 10 * MINUTE,
        failures: &[
            (4, Failure::CudaMemory),
            (6, Failure::Timeout),
            (8, Failure::CudaMemory),
            (11, Failure::NanLoss),
            (12, Failure::CudaMemory),
            (14, Failure::Timeout),
            (16, Failure::CudaMemory),
            (32, Failure::CudaMemory),
        ],
        ..JobPlan::PLAIN
    },
    // Its memory climbs, and has 24 minutes to go until the limit.
    JobPlan {
        number: 4818,
        name: "assemble",
        arguments: &["--title", "first draft"],
        queue: "bigmem",
        nodes: 2,
        age: 3 * HOUR + 40 * MINUTE,
        queued: 4 * MINUTE,
        duration: 4 * HOUR,
        time_limit: 12 * HOUR,
        failures: &[(0, Failure::OutOfMemory)],
        ..JobPlan::PLAIN
    },
    JobPlan {
        number: 4819,
        name: "notebook",
        program: Program::Notebook,
        queue: "gpu-preempt",
        gpus: 1,
        age: 3 * HOUR + 14 * MINUTE,
        queued: 4 * MINUTE,
        duration: 8 * HOUR,
        time_limit: 8 * HOUR,
        ..JobPlan::PLAIN
    },
    JobPlan {
        number: 4820,
        name: "preprocess",
        is_edited: true,
        queue: "normal",
        age: 52 * MINUTE,
        queued: 4 * MINUTE,
        duration: 47 * MINUTE + 40,
        time_limit: 4 * HOUR,
        failures: &[(0, Failure::MissingFile)],
        ..JobPlan::PLAIN
    },
    JobPlan {
        number: 4821,
        name: "tokenize",
        queue: "normal",
        age: 51 * MINUTE,
        duration: HOUR,
        time_limit: 2 * HOUR,
        after: Some(Awaited::success_of(4820)),
        ..JobPlan::PLAIN
    },
    JobPlan {
        number: 4822,
        name: "evaluate",
        program: Program::Training,
        queue: "gpu",
        gpus: 1,
        age: 25 * MINUTE,
        duration: HOUR,
        time_limit: 2 * HOUR,
        after: Some(Awaited::end_of(4815)),
        ..JobPlan::PLAIN
    },
    JobPlan {
        number: 4823,
        name: "ablation",
        program: Program::Training,
        queue: "gpu-preempt",
        gpus: 2,
        age: 18 * MINUTE,
        duration: HOUR,
        time_limit: 12 * HOUR,
        is_held: true,
        ..JobPlan::PLAIN
    },
    JobPlan {
        number: 4826,
        name: "make-plots",
        queue: "normal",
        age: 9 * MINUTE,
        duration: 6 * MINUTE,
        time_limit: 30 * MINUTE,
        after: Some(Awaited::success_of(4822)),
        ..JobPlan::PLAIN
    },
];

const STORAGE: &[Volume] = &[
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
];
