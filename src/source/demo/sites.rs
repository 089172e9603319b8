//! What each simulated site has, and what its users run.

use crate::{
    config::Rates,
    model::{Queue, Queues, Reservation, Time, WaitReason},
    source::{
        SchedulerInfo,
        scheduler::{pbs, sge, slurm},
    },
};
use std::time::Duration;

const HOUR: u64 = 3600;

/// Nodes that are alike: the start of their names, how many, their queue, CPUs, GPUs and GPU model.
pub struct Rack(
    pub &'static str,
    pub u32,
    pub &'static str,
    pub u32,
    pub u32,
    pub &'static str,
);

/// One of the user's own jobs at the start.
pub struct Own {
    pub name: &'static str,
    pub rack: usize,
    pub gpus: u32,
    pub tasks: u32,
    /// Seconds: how long it has run, how long it will in all, and its limit.
    pub times: [u64; 3],
    pub wait: Option<WaitReason>,
}

const fn own(name: &'static str, rack: usize, gpus: u32, times: [u64; 3]) -> Own {
    Own {
        name,
        rack,
        gpus,
        tasks: 1,
        times,
        wait: None,
    }
}

pub struct Plan {
    pub name: &'static str,
    /// Its scheduler's name in the config file, or empty if it has none.
    pub kind: &'static str,
    pub first_id: u64,
    pub nodes: &'static [Rack],
    pub own: &'static [Own],
    /// Path, filesystem, GiB used and GiB allowed.
    pub storage: &'static [(&'static str, &'static str, u64, u64)],
}

pub const ALL: [Plan; 4] = [
    Plan {
        name: "teton",
        kind: slurm::NAME,
        first_id: 4815,
        nodes: &[
            Rack("c", 96, "normal", 32, 0, ""),
            Rack("big", 8, "bigmem", 64, 0, ""),
            Rack("a100-", 6, "gpu", 64, 4, "a100"),
            Rack("v100-", 8, "gpu-preempt", 32, 2, "v100"),
        ],
        own: &[
            own("train-resnet", 2, 3, [51 * HOUR, 66 * HOUR, 72 * HOUR]),
            Own {
                tasks: 20,
                ..own("lr-sweep", 0, 0, [30, 75, 600])
            },
            own("notebook", 3, 1, [3 * HOUR + 600, 8 * HOUR, 8 * HOUR]),
            Own {
                wait: Some(WaitReason::Dependency),
                ..own("evaluate", 2, 1, [0, HOUR, 2 * HOUR])
            },
            Own {
                wait: Some(WaitReason::HeldByUser),
                ..own("ablation", 3, 2, [0, HOUR, 12 * HOUR])
            },
        ],
        storage: &[("~", "gpfs", 31, 50), ("$SCRATCH", "lustre", 5230, 5120)],
    },
    Plan {
        name: "ponyo",
        kind: sge::NAME,
        first_id: 77,
        nodes: &[
            Rack("node", 22, "all.q", 16, 0, ""),
            Rack("gpu", 3, "gpu.q", 16, 2, "t4"),
        ],
        own: &[
            own("align-reads", 0, 0, [5 * HOUR, 9 * HOUR, 24 * HOUR]),
            Own {
                wait: Some(WaitReason::Resources),
                ..own("fold-proteins", 1, 2, [0, HOUR, 6 * HOUR])
            },
        ],
        storage: &[("~/scratch", "moosefs", 212, 1024)],
    },
    Plan {
        name: "genius",
        kind: pbs::TORQUE_NAME,
        first_id: 50320,
        nodes: &[
            Rack("r1n", 40, "q72h", 36, 0, ""),
            Rack("r2g", 4, "qgpu", 36, 4, "p100"),
        ],
        own: &[
            own("md-run", 1, 2, [22 * HOUR, 23 * HOUR, 24 * HOUR]),
            own("mesh-check", 0, 0, [260, 300, 1800]),
        ],
        storage: &[("$DATA", "wekafs", 48, 75)],
    },
    Plan {
        name: "gpu4",
        kind: "",
        first_id: 0,
        nodes: &[],
        own: &[],
        storage: &[("~", "ext4", 610, 1800)],
    },
];

impl Plan {
    /// Otherwise it is a lone machine with GPUs.
    pub fn is_cluster(&self) -> bool {
        !self.nodes.is_empty()
    }

    pub fn info(&self) -> SchedulerInfo {
        let (name, version, template) = match self.kind {
            sge::NAME => (
                "Grid Engine",
                "SGE 8.1.9",
                "qsub -q {queue} -l gpu={gpus} job.sh",
            ),
            pbs::TORQUE_NAME => (
                "TORQUE with Moab",
                "6.1.3",
                "qsub -I -A {account} -l nodes=1:ppn={cores}:gpus={gpus}",
            ),
            _ => (
                "Slurm",
                "24.11.5",
                "srun -A {account} -p {queue} --gres=gpu:{model}:{gpus} -c {cores} --pty bash",
            ),
        };
        SchedulerInfo {
            name,
            kind: self.kind,
            version: version.into(),
            cluster: Default::default(),
            caveat: None,
            pace: Duration::from_secs(2),
            capabilities: match self.kind {
                sge::NAME => sge::actions::CAPABILITIES,
                pbs::TORQUE_NAME => pbs::actions::TORQUE_CAPABILITIES,
                _ => slurm::actions::CAPABILITIES,
            },
            gpu_template: template.to_owned(),
            plain_template: String::new(),
            accounting_lag: 0,
        }
    }

    pub fn rates(&self) -> Option<Rates> {
        (self.kind == pbs::TORQUE_NAME).then(|| Rates {
            node: 10.0,
            gpu: 5.0,
            ..Rates::default()
        })
    }

    pub fn id(&self, number: u64, task: Option<u32>) -> String {
        match (task, self.kind) {
            (None, pbs::TORQUE_NAME) => format!("{number}.moab"),
            (None, _) => number.to_string(),
            (Some(task), _) => format!("{number}_{task}"),
        }
    }

    pub fn queues(&self, began: Time) -> Queues {
        let queue = |Rack(_, _, name, _, gpus, _): &Rack| Queue {
            name: (*name).into(),
            open: true,
            time_limit: Some(if *gpus > 0 { 72 * HOUR } else { 168 * HOUR }),
            my_job_limit: (*name == "normal").then_some(22),
            preemptible: Some(name.contains("preempt")),
            ..Queue::default()
        };
        let upgrade = Reservation {
            name: "upgrade".into(),
            nodes: "c[01-96]".into(),
            start: Some(began + 400_000),
            end: Some(began + 430_000),
            maintenance: true,
            mine: false,
        };
        Queues {
            list: self.nodes.iter().map(queue).collect(),
            reservations: (self.kind == slurm::NAME)
                .then_some(upgrade)
                .into_iter()
                .collect(),
            my_job_limit: None,
            balances: self
                .rates()
                .map(|_| ("lab".into(), 11_696.0))
                .into_iter()
                .collect(),
        }
    }
}
