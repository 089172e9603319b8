//! Partitions or queues, and the reservations that cut across them.

use super::{Gpu, GpuStatus, Job, JobState, Node, Text, Time, hostlist, units};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Queue {
    pub name: Text,
    /// It takes jobs and starts them.
    pub open: bool,
    /// Its access lists leave this user out.
    pub forbidden: bool,
    pub time_limit: Option<u64>,
    /// How many jobs this user may have in it, running or waiting.
    pub my_job_limit: Option<u32>,
    pub my_running_limit: Option<u32>,
    pub preemptible: Option<bool>,
    /// A job in a higher tier preempts those of a preemptible queue in a lower one.
    pub tier: Option<u32>,
    /// The queues that it hands its jobs on to.
    pub routes_to: Text,
    /// Running and waiting jobs, where the scheduler counts them itself.
    pub counted: Option<(u32, u32)>,
}

/// How full a queue is.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct QueueLoad {
    pub running: Option<u32>,
    pub pending: Option<u32>,
    pub my_jobs: Option<u32>,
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

    /// Whether this user can run a job in it now.
    pub(super) fn is_usable(&self) -> bool {
        self.open && !self.forbidden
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

    /// What else the user should know before submitting to it, on one line.
    pub fn remarks(&self, load: &QueueLoad) -> String {
        let mut remarks = Vec::new();

        if Self::is_near(load.my_jobs, self.my_job_limit) {
            let remark = if load.my_jobs < self.my_job_limit {
                "near your limit"
            } else {
                "at your limit"
            };
            remarks.push(remark.to_owned());
        }
        if self.preemptible == Some(true) {
            remarks.push("preemptible".to_owned());
        }
        if let Some(limit) = self.my_running_limit {
            remarks.push(format!("runs {limit} of yours at once"));
        }
        if !self.routes_to.is_empty() {
            remarks.push(format!("routes to {}", self.routes_to));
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
    /// Credits left, by account.
    pub balances: Vec<(Text, f64)>,
}

impl Queues {
    pub fn get(&self, name: &str) -> Option<&Queue> {
        self.list.iter().find(|queue| queue.name == name)
    }

    /// The nodes that others have reserved. A node's state does not tell, since a reserved node
    /// that is busy still reads as mixed.
    pub fn reserved_nodes(&self, now: Time) -> HashSet<Text> {
        self.reservations
            .iter()
            .filter(|reservation| reservation.is_active(now) && !reservation.mine)
            .flat_map(Reservation::node_names)
            .collect()
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reservation {
    pub name: Text,
    /// A [`hostlist`].
    pub nodes: Text,
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub maintenance: bool,
    /// This user may run in it.
    pub mine: bool,
}

impl Reservation {
    /// `maintenance m1 on c[1-4] in 3h, from 14:00 until 18:00`.
    pub fn describe(&self, now: Time) -> String {
        let what = if self.maintenance {
            "maintenance"
        } else if self.mine {
            "your reservation"
        } else {
            "reservation"
        };

        let begins = match self.start {
            Some(start) if start > now => {
                let wait = units::rough(units::between(now, start));
                format!("in {wait}, from {}", units::moment(start, now))
            }
            _ => "now,".to_owned(),
        };
        let ends = match self.end {
            Some(end) => format!(" until {}", units::moment(end, now)),
            None => String::new(),
        };

        format!("{what} {} on {} {begins}{ends}", self.name, self.nodes)
    }

    pub fn node_names(&self) -> Vec<Text> {
        hostlist::expand(&self.nodes, hostlist::MAX_NODES).unwrap_or_default()
    }

    pub fn is_active(&self, now: Time) -> bool {
        let has_begun = self.start.is_some_and(|start| start <= now);
        let has_ended = self.end.is_some_and(|end| end <= now);

        has_begun && !has_ended
    }
}

impl Queues {
    /// One load for each queue of the list. What was not read stays unknown.
    pub fn loads(
        &self,
        mine: Option<&[Arc<Job>]>,
        everyone: Option<&[Arc<Job>]>,
        nodes: Option<&[Arc<Node>]>,
        gpus: &[Gpu],
        now: Time,
    ) -> Vec<QueueLoad> {
        let cluster = Cluster {
            mine: mine.map(JobsByQueue::count),
            everyone: everyone.map(JobsByQueue::count),
            nodes,
            gpus,
            reserved: self.reserved_nodes(now),
        };

        self.list.iter().map(|queue| cluster.load(queue)).collect()
    }
}

/// What is known of the jobs and machines that the queues share.
struct Cluster<'a> {
    mine: Option<JobsByQueue<'a>>,
    everyone: Option<JobsByQueue<'a>>,
    nodes: Option<&'a [Arc<Node>]>,
    gpus: &'a [Gpu],
    /// The nodes that others have reserved.
    reserved: HashSet<Text>,
}

impl Cluster<'_> {
    fn load(&self, queue: &Queue) -> QueueLoad {
        let all_jobs = self.all_jobs(queue);
        let mut load = QueueLoad {
            running: all_jobs.map(|counts| counts.running),
            pending: all_jobs.map(|counts| counts.pending),
            my_jobs: self.mine.as_ref().map(|mine| mine.of(queue).total()),
            cpus_free: None,
            gpus_free: None,
        };

        // A queue that routes its jobs to others has no nodes of its own.
        if let Some(nodes) = self.nodes
            && queue.routes_to.is_empty()
        {
            load.cpus_free = Some(self.free_cpus(queue, nodes));
            load.gpus_free = Some(self.free_gpus(queue));
        }
        load
    }

    /// The scheduler's own count comes first, since a site may hide the jobs of others from the
    /// listing and still count them.
    fn all_jobs(&self, queue: &Queue) -> Option<JobCounts> {
        match queue.counted {
            Some((running, pending)) => Some(JobCounts { running, pending }),
            None => self.everyone.as_ref().map(|jobs| jobs.of(queue)),
        }
    }

    fn free_cpus(&self, queue: &Queue, nodes: &[Arc<Node>]) -> u32 {
        if !queue.is_usable() {
            return 0;
        }

        nodes
            .iter()
            .filter(|node| serves(node, queue) && !self.reserved.contains(&node.name))
            .map(|node| node.cpus_free())
            .fold(0, u32::saturating_add)
    }

    fn free_gpus(&self, queue: &Queue) -> u32 {
        if !queue.is_usable() {
            return 0;
        }

        let free = self
            .gpus
            .iter()
            .filter(|gpu| gpu.status == GpuStatus::Free && gpu.scheduled)
            .filter(|gpu| serves(&gpu.node, queue));
        free.count() as u32
    }
}

/// A node that names no queue serves them all.
fn serves(node: &Node, queue: &Queue) -> bool {
    node.queues.is_empty() || node.queues.contains(&queue.name)
}

/// Each task of an array counts as a job.
#[derive(Clone, Copy, Default)]
struct JobCounts {
    running: u32,
    pending: u32,
}

impl JobCounts {
    fn add(&mut self, job: &Job) {
        let count = if job.state.is_waiting() {
            &mut self.pending
        } else {
            &mut self.running
        };
        *count = count.saturating_add(job.tasks());
    }

    fn total(self) -> u32 {
        self.running.saturating_add(self.pending)
    }
}

struct JobsByQueue<'a>(HashMap<&'a str, JobCounts>);

impl<'a> JobsByQueue<'a> {
    /// A job that was submitted to several queues counts in each.
    fn count(jobs: &'a [Arc<Job>]) -> Self {
        let mut counts = HashMap::<_, JobCounts>::default();

        for job in jobs {
            if job.is_over() || job.state == JobState::Unknown {
                continue;
            }
            for queue in job.queue.split(',') {
                counts.entry(queue).or_default().add(job);
            }
        }
        Self(counts)
    }

    fn of(&self, queue: &Queue) -> JobCounts {
        self.0.get(queue.name.as_str()).copied().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::NodeState;

    #[test]
    fn cpus_that_others_have_reserved_are_not_free() {
        let node = |name: &str| {
            Arc::new(Node {
                name: name.into(),
                state: NodeState::Mixed,
                cpus_total: Some(32),
                cpus_used: Some(4),
                ..Node::default()
            })
        };
        let queues = Queues {
            list: vec![Queue {
                open: true,
                ..Queue::default()
            }],
            reservations: vec![Reservation {
                nodes: "c2".into(),
                start: Some(100),
                ..Reservation::default()
            }],
            ..Queues::default()
        };
        let nodes = [node("c1"), node("c2")];

        let free = |now| queues.loads(None, None, Some(&nodes), &[], now)[0].cpus_free;
        assert_eq!([free(99), free(100)], [Some(56), Some(28)]);
    }
}
