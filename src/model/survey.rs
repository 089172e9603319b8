//! Joins a scheduler's GPU counts with the readings of the cards. The scheduler decides what is
//! free; readings only tell busy from idle.

mod cards;
mod numbering;
mod slots;

use super::{
    Gpu, GpuStatus, Job, Node, NodeState, Placement, Queues, Telemetry, Text, Time, gpu_memory,
    queue::ReservedNodes,
};
use foldhash::HashMap;
use slots::{Holder, Slot, scheduled_slots};
use std::sync::Arc;

/// All that is known about one host's GPUs.
#[derive(Default)]
pub struct Survey<'a> {
    pub nodes: &'a [Arc<Node>],
    pub jobs: &'a [Arc<Job>],
    /// By job id, for jobs whose listing does not say which devices they hold.
    pub placements: Option<&'a HashMap<Text, Vec<Placement>>>,
    pub readings: Vec<MachineTelemetry<'a>>,
    /// The account with which they were taken.
    pub login: &'a str,
    pub queues: Option<&'a Queues>,
    pub now: Time,
}

/// The cards that were read on one machine.
#[derive(Clone, Copy)]
pub struct MachineTelemetry<'a> {
    pub name: &'a str,
    pub cards: &'a [Arc<Telemetry>],
}

/// The terms on which this user can get onto a node.
#[derive(Clone, Copy, Default)]
struct Access {
    /// What keeps the user off it.
    obstacle: Option<&'static str>,
    /// Whether a job could be preempted in every queue that leads there.
    preemptible: Option<bool>,
}

impl<'a> Survey<'a> {
    /// One entry for each device, grouped by node.
    pub fn gpus(&self) -> Vec<Gpu> {
        let holders = self.holders();
        let reserved = self.reserved_nodes();
        let mut unclaimed: HashMap<_, _> = self
            .readings
            .iter()
            .map(|machine| (short_name(machine.name), machine.cards))
            .collect();

        let mut gpus = Vec::with_capacity(self.counted_gpus());
        for node in self.nodes {
            let read = unclaimed.remove(short_name(&node.name));
            let cards = read.unwrap_or(&node.telemetry);

            let slots = if !node.gpus.is_empty() {
                let holders = holders.get(&node.name).map_or(&[][..], Vec::as_slice);
                scheduled_slots(node, cards, holders)
            } else if !cards.is_empty() {
                self.uncounted_slots(node, cards)
            } else {
                continue;
            };

            let access = self.access(node, &reserved);
            gpus.extend(slots.into_iter().map(|slot| judge(slot, node, access)));
        }
        gpu_memory::learn_from_siblings(&mut gpus);

        for &MachineTelemetry { name, cards } in &self.readings {
            if unclaimed.contains_key(short_name(name)) {
                gpus.extend(unscheduled_gpus(name, cards));
            }
        }
        gpus
    }

    fn counted_gpus(&self) -> usize {
        self.nodes
            .iter()
            .map(|node| node.gpus_total() as usize)
            .sum()
    }

    fn reserved_nodes(&self) -> ReservedNodes {
        self.queues
            .map(|queues| queues.reserved_nodes(self.now))
            .unwrap_or_default()
    }

    /// The jobs that hold GPUs, by the name of the node.
    fn holders(&self) -> HashMap<Text, Vec<Holder<'a>>> {
        let mut holders = HashMap::<Text, Vec<Holder>>::default();

        for job in self.jobs {
            if !is_on_its_nodes(job) || !job.uses_gpus() {
                continue;
            }

            let is_logins = job.user == self.login;
            let placements = self.placements_of(job);
            if placements.is_empty() {
                let nodes = job.node_names();
                // How a job's GPUs are shared among several nodes is not known.
                let gpus = if nodes.len() == 1 { job.gpus } else { None };
                for node in nodes {
                    holders.entry(node).or_default().push(Holder {
                        job,
                        gpus,
                        devices: &[],
                        cgroup: "",
                        is_logins,
                    });
                }
            }

            for placement in placements.iter().filter(|placement| placement.gpus > 0) {
                let on_node = holders.entry(placement.node.clone()).or_default();
                on_node.push(Holder {
                    job,
                    gpus: Some(placement.gpus),
                    devices: &placement.devices,
                    cgroup: &placement.cgroup,
                    is_logins,
                });
            }
        }
        holders
    }

    fn placements_of(&self, job: &'a Job) -> &'a [Placement] {
        match self.placements.and_then(|by_id| by_id.get(&job.id)) {
            Some(fetched) => fetched,
            None => &job.placements,
        }
    }

    fn access(&self, node: &Node, reserved: &ReservedNodes) -> Access {
        let by_queues = self.access_by_queues(node);

        Access {
            obstacle: reserved.obstacle(node).or(by_queues.obstacle),
            preemptible: by_queues.preemptible,
        }
    }

    fn access_by_queues(&self, node: &Node) -> Access {
        let known = || node.queues.iter().filter_map(|name| self.queues?.get(name));
        if known().next().is_none() {
            return Access::default();
        }

        // The least is unknown if any one is unknown, and else false if any one is false.
        let least_preemptible = known()
            .filter(|queue| queue.reaches_gpus_of(node))
            .map(|queue| queue.preemptible)
            .min();

        match least_preemptible {
            Some(preemptible) => Access {
                obstacle: None,
                preemptible,
            },
            None => Access {
                obstacle: Some("its queues are closed to you"),
                preemptible: None,
            },
        }
    }

    /// Where the scheduler defines no GPUs, any job on the node holds all of its cards.
    fn uncounted_slots(&self, node: &Node, cards: &'a [Arc<Telemetry>]) -> Vec<Slot<'a>> {
        let jobs: Vec<_> = self
            .jobs
            .iter()
            .filter(|job| is_on_its_nodes(job) && job.node_names().contains(&node.name))
            .cloned()
            .collect();

        // CPUs in use show that there is a job, even one that is not listed.
        let held = if jobs.is_empty() {
            node.cpus_used.map(|used| used > 0)
        } else {
            Some(true)
        };

        cards
            .iter()
            .map(|card| Slot::of_card(card, held, jobs.clone()))
            .collect()
    }
}

fn is_on_its_nodes(job: &Job) -> bool {
    job.state.is_started() && !job.is_over()
}

/// A machine's name without its domain.
fn short_name(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// The GPUs of a machine that no scheduler lists. Only their readings tell whether they are held.
fn unscheduled_gpus(name: &str, cards: &[Arc<Telemetry>]) -> impl Iterator<Item = Gpu> {
    let node = Arc::new(Node {
        name: name.into(),
        state: NodeState::Idle,
        ..Node::default()
    });
    let access = Access {
        obstacle: None,
        preemptible: Some(false),
    };

    cards.iter().map(move |card| {
        let slot = Slot::of_card(card, card.in_use(), Vec::new());
        Gpu {
            scheduled: false,
            ..judge(slot, &node, access)
        }
    })
}

fn judge(slot: Slot, node: &Arc<Node>, access: Access) -> Gpu {
    let card = slot.telemetry.map(Arc::as_ref);
    let obstacle = card.and_then(card_obstacle).or(access.obstacle);
    let has_failed = card.is_some_and(|card| card.fault.is_some());
    let is_unusable = card.is_some_and(|card| card.obstacle().is_some());

    let status = match slot.held {
        _ if has_failed => GpuStatus::Unavailable,
        Some(true) => card.map_or(GpuStatus::Allocated, Telemetry::status_when_held),
        Some(false) if obstacle.is_none() => GpuStatus::Free,
        Some(false) => GpuStatus::Unavailable,
        None if is_unusable => GpuStatus::Unavailable,
        None => GpuStatus::Unknown,
    };
    let is_unavailable = status == GpuStatus::Unavailable;

    Gpu {
        node: node.clone(),
        index: slot.device,
        kind: slot.kind.into(),
        status,
        obstacle: if is_unavailable { obstacle } else { None },
        telemetry: slot.telemetry.cloned(),
        sibling_memory: None,
        jobs: slot.jobs,
        scheduled: true,
        preemptible: access.preemptible,
    }
}

/// Why a card cannot be had, supposing that its scheduler has given it to nobody.
fn card_obstacle(card: &Telemetry) -> Option<&'static str> {
    if let Some(obstacle) = card.obstacle() {
        return Some(obstacle);
    }

    let is_in_use = card.in_use() == Some(true);
    is_in_use.then_some("in use outside the scheduler")
}

#[cfg(test)]
mod tests;
