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

impl Queue {
    pub fn state(&self) -> &'static str {
        match (self.open, self.forbidden) {
            (false, _) => "closed",
            (true, true) => "not yours",
            (true, false) => "open",
        }
    }

    /// Whether `jobs` is within a tenth of `limit`.
    pub fn is_near(jobs: Option<u32>, limit: Option<u32>) -> bool {
        jobs.zip(limit)
            .is_some_and(|(jobs, limit)| jobs > 0 && u64::from(jobs) * 10 >= u64::from(limit) * 9)
    }

    pub fn remarks(&self, load: &QueueLoad) -> String {
        let remarks = [
            Self::is_near(load.my_jobs, self.my_job_limit).then(|| {
                if load.my_jobs < self.my_job_limit {
                    "near your limit"
                } else {
                    "at your limit"
                }
                .to_owned()
            }),
            (self.preemptible == Some(true)).then(|| "preemptible".to_owned()),
            self.my_running_limit
                .map(|limit| format!("runs {limit} of yours at once")),
            (!self.routes_to.is_empty()).then(|| format!("routes to {}", self.routes_to)),
        ];
        remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reservation {
    pub name: Text,
    /// A [`super::hostlist`].
    pub nodes: Text,
    pub start: Option<Time>,
    pub end: Option<Time>,
    pub maintenance: bool,
    /// This user may run in it.
    pub mine: bool,
}

impl Reservation {
    pub fn describe(&self, now: Time) -> String {
        let what = if self.maintenance {
            "maintenance"
        } else if self.mine {
            "your reservation"
        } else {
            "reservation"
        };
        let begins = self.start.filter(|&start| start > now).map(|start| {
            format!(
                " in {}, from {}",
                units::rough(units::between(now, start)),
                units::moment(start, now)
            )
        });
        let ends = self
            .end
            .map(|end| format!(" until {}", units::moment(end, now)))
            .unwrap_or_default();
        format!(
            "{what} {} on {}{}{ends}",
            self.name,
            self.nodes,
            begins.as_deref().unwrap_or(" now,")
        )
    }

    pub fn node_names(&self) -> Vec<Text> {
        hostlist::expand(&self.nodes, hostlist::MAX_NODES).unwrap_or_default()
    }

    pub fn is_active(&self, now: Time) -> bool {
        self.start.is_some_and(|start| start <= now) && self.end.is_none_or(|end| now < end)
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Queues {
    pub list: Vec<Queue>,
    pub reservations: Vec<Reservation>,
    /// How many jobs this user may have in all queues together.
    pub my_job_limit: Option<u32>,
    /// Credits left, by account.
    pub balances: Vec<(Text, f64)>,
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

impl Queues {
    pub fn get(&self, name: &str) -> Option<&Queue> {
        self.list.iter().find(|queue| queue.name == name)
    }

    /// The nodes that others have reserved. A busy one still reads as mixed, so its state does not tell.
    pub fn reserved_nodes(&self, now: Time) -> HashSet<Text> {
        let theirs = self
            .reservations
            .iter()
            .filter(|reservation| reservation.is_active(now) && !reservation.mine);
        theirs.flat_map(Reservation::node_names).collect()
    }

    /// One load for each queue of the list. What was not read stays unknown.
    pub fn loads(
        &self,
        mine: Option<&[Arc<Job>]>,
        everyone: Option<&[Arc<Job>]>,
        nodes: Option<&[Arc<Node>]>,
        gpus: &[Gpu],
        now: Time,
    ) -> Vec<QueueLoad> {
        let reserved = self.reserved_nodes(now);
        let (mine, everyone) = (mine.map(count_by_queue), everyone.map(count_by_queue));
        let load = |queue: &Queue| {
            let of = |counts: &HashMap<&str, (u32, u32)>| {
                counts.get(queue.name.as_str()).copied().unwrap_or_default()
            };
            // A site may hide the jobs of others, but not their number.
            let counts = queue.counted.or(everyone.as_ref().map(of));
            // A node that names no queue serves them all.
            let serves = |node: &Node| node.queues.is_empty() || node.queues.contains(&queue.name);
            let nodes = nodes.filter(|_| queue.routes_to.is_empty());
            let usable = |free: u32| {
                if queue.open && !queue.forbidden {
                    free
                } else {
                    0
                }
            };
            let free_gpus = || {
                gpus.iter().filter(|gpu| {
                    gpu.status == GpuStatus::Free && gpu.scheduled && serves(&gpu.node)
                })
            };
            QueueLoad {
                running: counts.map(|(running, _)| running),
                pending: counts.map(|(_, pending)| pending),
                my_jobs: mine
                    .as_ref()
                    .map(of)
                    .map(|(running, pending)| running.saturating_add(pending)),
                cpus_free: nodes.map(|nodes| {
                    usable(
                        nodes
                            .iter()
                            .filter(|node| serves(node) && !reserved.contains(&node.name))
                            .map(|node| node.cpus_free())
                            .fold(0, u32::saturating_add),
                    )
                }),
                gpus_free: nodes.map(|_| usable(free_gpus().count() as u32)),
            }
        };
        self.list.iter().map(load).collect()
    }
}

fn count_by_queue(jobs: &[Arc<Job>]) -> HashMap<&str, (u32, u32)> {
    let mut counts = HashMap::<_, (u32, u32)>::default();
    for job in jobs
        .iter()
        .filter(|job| !job.is_over() && job.state != JobState::Unknown)
    {
        for queue in job.queue.split(',') {
            let (running, pending) = counts.entry(queue).or_default();
            let count = if job.state.is_waiting() {
                pending
            } else {
                running
            };
            *count = count.saturating_add(job.tasks());
        }
    }
    counts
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
        let free =
            |now| queues.loads(None, None, Some(&[node("c1"), node("c2")]), &[], now)[0].cpus_free;
        assert_eq!([free(99), free(100)], [Some(56), Some(28)]);
    }
}
