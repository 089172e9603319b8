//! How a simulated site is described, and what follows from that.

use crate::{
    config::Rates,
    model::{Balance, Queue, Queues, Reservation, Text, Time, WaitReason},
    source::{
        Capabilities, SchedulerInfo,
        scheduler::{pbs, slurm},
    },
};
use std::time::Duration;

pub const HOUR: u64 = 3600;

/// What a site has when the simulation starts.
pub struct SitePlan {
    pub name: &'static str,
    pub scheduler: SchedulerPlan,
    /// The number of the first job. It is also the seed of the site's random numbers.
    pub first_id: u64,
    pub racks: &'static [Rack],
    /// The user's own jobs.
    pub jobs: &'static [JobPlan],
    pub storage: &'static [Volume],
}

/// The scheduler that a site pretends to run.
pub struct SchedulerPlan {
    /// Its name in the config file, or empty if the site has none.
    pub kind: &'static str,
    pub name: &'static str,
    pub version: &'static str,
    pub capabilities: Capabilities,
    pub gpu_template: &'static str,
}

/// Nodes that are alike.
pub struct Rack {
    /// The start of their names.
    pub prefix: &'static str,
    pub node_count: u32,
    pub queue: &'static str,
    /// For each node.
    pub cpus: u32,
    /// For each node.
    pub gpus: u32,
    pub gpu_model: &'static str,
}

impl Rack {
    pub fn node_name(&self, index: u32) -> Text {
        format!("{}{:02}", self.prefix, index + 1).into()
    }

    fn to_queue(&self) -> Queue {
        let hours = if self.gpus > 0 { 72 } else { 168 };
        Queue {
            name: self.queue.into(),
            open: true,
            time_limit: Some(hours * HOUR),
            my_job_limit: (self.queue == "normal").then_some(22),
            preemptible: Some(self.queue.contains("preempt")),
            ..Queue::default()
        }
    }
}

/// A job to submit. Its times are in seconds.
#[derive(Clone, Copy)]
pub struct JobPlan {
    pub name: &'static str,
    /// An index into [`SitePlan::racks`].
    pub rack: usize,
    pub gpus: u32,
    /// More than one makes an array.
    pub tasks: u32,
    /// How long it has run already.
    pub elapsed: u64,
    /// How long it will run in all.
    pub duration: u64,
    pub time_limit: u64,
    pub wait: Option<WaitReason>,
}

/// A directory with a quota.
pub struct Volume {
    pub path: &'static str,
    pub filesystem: &'static str,
    pub used_gib: u64,
    pub allowed_gib: u64,
}

impl SitePlan {
    /// Otherwise it is a lone machine with GPUs.
    pub fn is_cluster(&self) -> bool {
        !self.racks.is_empty()
    }

    fn runs_torque(&self) -> bool {
        self.scheduler.kind == pbs::TORQUE_NAME
    }

    pub fn info(&self) -> SchedulerInfo {
        let scheduler = &self.scheduler;
        SchedulerInfo {
            name: scheduler.name,
            kind: scheduler.kind,
            version: scheduler.version.into(),
            cluster: Text::default(),
            caveat: None,
            pace: Duration::from_secs(2),
            capabilities: scheduler.capabilities,
            gpu_template: scheduler.gpu_template.to_owned(),
            plain_template: String::new(),
            accounting_lag: 0,
        }
    }

    /// Only the TORQUE site charges for its time.
    pub fn rates(&self) -> Option<Rates> {
        self.runs_torque().then(|| Rates {
            node: 10.0,
            gpu: 5.0,
            ..Rates::default()
        })
    }

    /// A job's id, as the site's scheduler would write it.
    pub fn id(&self, number: u64, task: Option<u32>) -> String {
        match task {
            Some(task) => format!("{number}_{task}"),
            None if self.runs_torque() => format!("{number}.moab"),
            None => number.to_string(),
        }
    }

    /// `began` is when the simulation started.
    pub fn queues(&self, began: Time) -> Queues {
        let mut queues = Queues {
            list: self.racks.iter().map(Rack::to_queue).collect(),
            ..Queues::default()
        };

        if self.scheduler.kind == slurm::NAME {
            queues.reservations.push(Reservation {
                name: "upgrade".into(),
                nodes: "c[01-96]".into(),
                start: Some(began + 400_000),
                end: Some(began + 430_000),
                maintenance: true,
                ..Reservation::default()
            });
        }

        if self.rates().is_some() {
            queues.balances.push(Balance {
                account: "lab".into(),
                credits: 11_696.0,
            });
        }

        queues
    }
}
