//! Partitions or queues, and the reservations that cut across them.

mod load;
mod reservation;
mod reserved;
mod usage;

pub use reservation::Reservation;
pub use reserved::ReservedNodes;
pub use usage::{Capacity, QueueUsage, ReasonCount, UserShare, Waiter};

use super::{Node, Text, units};
use foldhash::HashSet;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Queue {
    pub name: Text,
    /// It takes jobs and starts them.
    pub open: bool,
    /// Its access lists leave this user out.
    pub forbidden: bool,
    /// The nodes on which they do, though they let the user in on others.
    pub forbidden_nodes: HashSet<Text>,
    /// Those of the user's accounts that may use it. Empty if any may.
    pub my_accounts: Vec<Text>,
    pub time_limit: Option<u64>,
    /// Some of this user's jobs may be exempt from that limit, as by a QoS of Slurm's.
    pub has_time_exemption: bool,
    /// The time limit of a job that asks for none, if that is not the longest.
    pub default_time_limit: Option<u64>,
    /// The time limit that a job must ask for at least, to get into it.
    pub min_time_limit: Option<u64>,
    /// The most GPUs that one job may ask for.
    pub gpu_limit: Option<u32>,
    /// How many jobs this user may have in it, running or waiting.
    pub my_job_limit: Option<u32>,
    pub my_running_limit: Option<u32>,
    /// How many jobs that have not started this user may have in it.
    pub my_waiting_limit: Option<u32>,
    pub preemptible: Option<bool>,
    /// A job in a higher tier preempts those of a preemptible queue in a lower one.
    pub tier: Option<u32>,
    /// The queues that it hands its jobs on to.
    pub routes_to: Text,
    /// The queue that jobs must be submitted to, if it takes none directly.
    pub routed_from: Text,
    /// Its jobs, where the scheduler counts them itself.
    pub counted: Option<JobCounts>,
}

/// Each task of an array counts as a job.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct JobCounts {
    pub running: u32,
    /// Those that wait for their turn.
    pub pending: u32,
    /// Those that would not start if their turn came, as they wait for a release, for another job
    /// or for a set time.
    pub held: u32,
}

/// How full a queue is.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct QueueLoad {
    pub running: Option<u32>,
    pub pending: Option<u32>,
    pub held: Option<u32>,
    pub my_jobs: Option<u32>,
    /// Those of them that have not started.
    pub my_waiting: Option<u32>,
    pub cpus_free: Option<u32>,
    pub gpus_free: Option<u32>,
}

impl Queue {
    pub fn state(&self) -> &'static str {
        if !self.open {
            "closed"
        } else if self.forbidden {
            "not yours"
        } else {
            "open"
        }
    }

    /// The queue to name when submitting a job that is to run in this one.
    pub fn entrance(&self) -> &str {
        if self.routed_from.is_empty() {
            &self.name
        } else {
            &self.routed_from
        }
    }

    /// Whether this user can run a job in it now.
    pub(super) fn is_usable(&self) -> bool {
        self.open && !self.forbidden
    }

    /// A node that names no queue serves all.
    pub(super) fn is_served_by(&self, node: &Node) -> bool {
        node.queues.is_empty() || node.queues.contains(&self.name)
    }

    /// Whether it can start a job of this user's on `node`.
    pub(super) fn reaches(&self, node: &Node) -> bool {
        let instance = node.instance(&self.name);

        self.is_served_by(node)
            && self.is_usable()
            && !self.forbidden_nodes.contains(&node.name)
            && instance.is_none_or(|instance| instance.open)
    }

    /// Whether such a job can ask for the node's GPUs.
    pub fn reaches_gpus_of(&self, node: &Node) -> bool {
        let instance = node.instance(&self.name);
        let takes_gpus = self.gpu_limit != Some(0);

        self.reaches(node) && takes_gpus && instance.is_none_or(|instance| instance.has_gpus)
    }

    /// Whether it has room for one more job on `node`, where it limits that.
    pub fn has_slot_on(&self, node: &Node) -> bool {
        node.instance(&self.name)
            .is_none_or(|instance| instance.slots_free > 0)
    }

    /// Whether its jobs can preempt those of `other`.
    pub(super) fn preempts(&self, other: &Self) -> bool {
        let is_higher = self
            .tier
            .zip(other.tier)
            .is_some_and(|(ours, theirs)| ours > theirs);

        is_higher && other.preemptible == Some(true)
    }

    /// Whether `jobs` is within a tenth of `limit`.
    pub fn is_near(jobs: Option<u32>, limit: Option<u32>) -> bool {
        jobs.zip(limit)
            .is_some_and(|(jobs, limit)| jobs > 0 && u64::from(jobs) * 10 >= u64::from(limit) * 9)
    }

    /// Whether the user is near a limit beyond which it refuses their jobs.
    pub fn is_near_my_limit(&self, load: &QueueLoad) -> bool {
        self.my_limits(load)
            .into_iter()
            .any(|(jobs, limit)| Self::is_near(jobs, limit))
    }

    fn is_at_my_limit(&self, load: &QueueLoad) -> bool {
        self.my_limits(load)
            .into_iter()
            .any(|(jobs, limit)| limit.is_some() && jobs >= limit)
    }

    /// Each limit, after the count that it applies to.
    fn my_limits(&self, load: &QueueLoad) -> [(Option<u32>, Option<u32>); 2] {
        [
            (load.my_jobs, self.my_job_limit),
            (load.my_waiting, self.my_waiting_limit),
        ]
    }

    /// What else the user should know before submitting to it, on one line.
    pub fn remarks(&self, load: &QueueLoad) -> String {
        let mut remarks = Vec::new();

        if self.is_near_my_limit(load) {
            let remark = if self.is_at_my_limit(load) {
                "at your limit"
            } else {
                "near your limit"
            };
            remarks.push(remark.to_owned());
        }
        if self.preemptible == Some(true) {
            remarks.push("preemptible".to_owned());
        }
        if let Some(limit) = self.my_running_limit {
            remarks.push(format!("runs {limit} of yours at once"));
        }
        if let Some(limit) = self.my_waiting_limit {
            remarks.push(format!("lets {limit} of yours wait"));
        }
        if !self.routes_to.is_empty() {
            remarks.push(format!("routes to {}", self.routes_to));
        }
        if !self.routed_from.is_empty() {
            remarks.push(format!("submit to {}", self.routed_from));
        }

        remarks.join("; ")
    }
}

/// All of one host's queues, and what applies across them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Queues {
    pub list: Vec<Queue>,
    pub reservations: Vec<Reservation>,
    /// How many jobs this user may have in all queues together.
    pub my_job_limit: Option<u32>,
    /// The site shows this user only their own jobs, even when they ask for everyone's.
    pub hides_jobs: bool,
    /// A job may get more memory than its node has, as where the request is for virtual memory.
    pub overcommits_memory: bool,
    pub balances: Vec<Balance>,
}

/// The credits that are left on one account.
#[derive(Debug, Clone, PartialEq)]
pub struct Balance {
    pub account: Text,
    pub credits: f64,
}

impl Balance {
    pub fn describe(&self) -> String {
        let credits = units::credits(self.credits);
        format!("{} has {credits} credits left", self.account)
    }
}

impl Queues {
    /// What to tell the user where [`Self::hides_jobs`] is set.
    pub const JOBS_ARE_HIDDEN: &str = "the site hides the jobs of other users";

    pub fn get(&self, name: &str) -> Option<&Queue> {
        self.list.iter().find(|queue| queue.name == name)
    }
}
