//! How a simulated site is described, and what follows from that.

use super::job_plan::{HOUR, JobPlan};
use crate::{
    config::Rates,
    model::{Balance, Queue, Queues, Reservation, Text, Time},
    source::{
        Capabilities, SchedulerInfo,
        scheduler::{ActionWriter, InteractiveJobs, pbs, sge, slurm},
    },
};
use std::time::Duration;

/// What a site has when the simulation starts.
pub struct SitePlan {
    pub name: &'static str,
    pub scheduler: SchedulerPlan,
    /// The number of the first job. It is also the seed of the site's random numbers.
    pub first_id: u64,
    pub racks: &'static [Rack],
    /// The user's own jobs, and any that they wait behind, oldest first.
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

/// Nodes that are alike, and their queue.
pub struct Rack {
    /// The start of their names.
    pub prefix: &'static str,
    pub node_count: u32,
    pub queue: &'static str,
    /// For each node.
    pub cpus: u32,
    pub cards: Option<Cards>,
    /// How many jobs other users keep in its queue.
    pub others_jobs: u32,
    /// How many nodes a limit keeps other users from, so that there is something to find free.
    pub spare_nodes: u32,
}

/// The GPUs of one machine. Both the scheduler and the driver answer from this, so they agree.
pub struct Cards {
    pub count: u32,
    /// The scheduler's name for them.
    pub kind: &'static str,
    /// The driver's.
    pub product: &'static str,
    pub memory_gib: u64,
    pub watts: u16,
}

impl Cards {
    pub fn memory(&self) -> u64 {
        self.memory_gib << 30
    }
}

impl Rack {
    pub fn node_name(&self, index: u32) -> Text {
        format!("{}{:02}", self.prefix, index + 1).into()
    }

    /// The scheduler's name for its cards. Empty if it has none.
    pub fn gpu_type(&self) -> &'static str {
        self.cards.as_ref().map_or("", |cards| cards.kind)
    }

    fn to_queue(&self) -> Queue {
        let hours = if self.cards.is_some() { 72 } else { 168 };
        let is_preemptible = self.queue.contains("preempt");

        Queue {
            name: self.queue.into(),
            open: true,
            time_limit: Some(hours * HOUR),
            gpu_limit: self.cards.as_ref().map(|cards| cards.count),
            my_job_limit: is_preemptible.then_some(50),
            preemptible: Some(is_preemptible),
            ..Queue::default()
        }
    }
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

    pub fn rack_of(&self, queue: &str) -> &'static Rack {
        let rack = self.racks.iter().find(|rack| rack.queue == queue);
        rack.expect("a planned job names a queue of its site")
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
            action_writer: self.action_writer(),
            gpu_template: scheduler.gpu_template.to_owned(),
            plain_template: String::new(),
            interactive: self.interactive_jobs(),
            accounting_lag: 0,
        }
    }

    fn action_writer(&self) -> ActionWriter {
        match self.scheduler.kind {
            pbs::TORQUE_NAME => pbs::actions::writer(),
            sge::NAME => sge::actions::writer(),
            _ => slurm::actions::writer(String::new()),
        }
    }

    fn interactive_jobs(&self) -> InteractiveJobs {
        match self.scheduler.kind {
            pbs::TORQUE_NAME => pbs::templates::interactive(pbs::Flavour::Torque, ""),
            sge::NAME => sge::interactive::interactive("gpu"),
            _ => slurm::templates::interactive(""),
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

    /// The server that numbers the site's jobs, if its scheduler has such a thing.
    pub fn server(&self) -> &'static str {
        if self.runs_torque() { "moab" } else { "" }
    }

    /// A job's id, as the site's scheduler would write it.
    pub fn id(&self, number: u64, task: Option<u32>) -> String {
        match task {
            Some(task) => format!("{number}_{task}"),
            None if self.runs_torque() => format!("{number}.{}", self.server()),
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
