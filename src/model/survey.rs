//! Joins a scheduler's GPU counts with the readings of the cards. The scheduler decides what is
//! free; readings only tell busy from idle.

use super::{
    Gpu, GpuGroup, GpuStatus, Job, Node, NodeState, Placement, Queues, Telemetry, Text, Time,
};
use foldhash::HashMap;
use std::sync::Arc;

/// All that is known about one host's GPUs.
#[derive(Default)]
pub struct Survey<'a> {
    pub nodes: &'a [Arc<Node>],
    pub jobs: &'a [Arc<Job>],
    /// By job id, for jobs whose listing does not say which devices they hold.
    pub placements: Option<&'a HashMap<Text, Vec<Placement>>>,
    /// By the name of the machine that was read.
    pub readings: Vec<(&'a str, &'a [Arc<Telemetry>])>,
    pub queues: Option<&'a Queues>,
    pub now: Time,
}

/// A job with GPUs on the node at hand.
struct Holder<'a> {
    job: &'a Arc<Job>,
    gpus: Option<u32>,
    devices: &'a [u32],
}

/// One device while it is being worked out.
struct Slot<'a> {
    kind: &'a str,
    device: Option<u32>,
    held: Option<bool>,
    telemetry: Option<&'a Arc<Telemetry>>,
    jobs: Vec<Arc<Job>>,
}

impl<'a> Survey<'a> {
    /// One entry for each device.
    pub fn gpus(&self) -> Vec<Gpu> {
        let mut readings: HashMap<_, _> = self
            .readings
            .iter()
            .map(|&(name, cards)| (short_name(name), cards))
            .collect();
        let (holders, reserved) = (
            self.holders(),
            self.queues
                .map(|queues| queues.reserved_nodes(self.now))
                .unwrap_or_default(),
        );
        let mut gpus = Vec::with_capacity(
            self.nodes
                .iter()
                .map(|node| node.gpus_total() as usize)
                .sum(),
        );
        for node in self.nodes {
            let cards = readings
                .remove(short_name(&node.name))
                .unwrap_or(&node.telemetry);
            let slots = if !node.gpus.is_empty() {
                scheduled_slots(
                    node,
                    cards,
                    holders.get(&node.name).map_or(&[], Vec::as_slice),
                )
            } else if !cards.is_empty() {
                self.uncounted_slots(node, cards)
            } else {
                continue;
            };
            let (closed, preemptible) = self.access(node);
            let obstacle = node
                .obstacle()
                .or(reserved.contains(&node.name).then_some("reserved"))
                .or(closed);
            gpus.extend(slots.into_iter().map(|slot| Gpu {
                preemptible,
                ..judge(slot, node, obstacle)
            }));
        }
        for &(name, cards) in self
            .readings
            .iter()
            .filter(|(name, _)| readings.contains_key(short_name(name)))
        {
            let node = Arc::new(Node {
                name: name.into(),
                state: NodeState::Idle,
                ..Node::default()
            });
            for card in cards {
                let slot = Slot {
                    kind: "",
                    device: card.index,
                    held: card.in_use(),
                    telemetry: Some(card),
                    jobs: Vec::new(),
                };
                gpus.push(Gpu {
                    scheduled: false,
                    preemptible: Some(false),
                    ..judge(slot, &node, None)
                });
            }
        }
        gpus
    }

    fn holders(&self) -> HashMap<Text, Vec<Holder<'a>>> {
        let mut holders = HashMap::<Text, Vec<Holder>>::default();
        for job in self
            .jobs
            .iter()
            .filter(|job| job.state.is_started() && job.uses_gpus() && !job.is_over())
        {
            let placed = self
                .placements
                .and_then(|all| all.get(&job.id))
                .map_or(&*job.placements, Vec::as_slice);
            for place in placed.iter().filter(|place| place.gpus > 0) {
                holders.entry(place.node.clone()).or_default().push(Holder {
                    job,
                    gpus: Some(place.gpus),
                    devices: &place.devices,
                });
            }
            if placed.is_empty() {
                let names = job.node_names();
                let gpus = job.gpus.filter(|_| names.len() == 1);
                for name in names {
                    holders.entry(name).or_default().push(Holder {
                        job,
                        gpus,
                        devices: &[],
                    });
                }
            }
        }
        holders
    }

    /// What keeps this user off `node`, and whether every way onto it can be preempted.
    fn access(&self, node: &Node) -> (Option<&'static str>, Option<bool>) {
        let known = || node.queues.iter().filter_map(|name| self.queues?.get(name));
        let usable = || known().filter(|queue| queue.open && !queue.forbidden);
        match (known().next(), usable().next()) {
            (None, _) => (None, None),
            (Some(_), None) => (Some("its queues are closed to you"), None),
            _ => (
                None,
                usable().map(|queue| queue.preemptible).min().flatten(),
            ),
        }
    }

    /// Where the scheduler defines no GPUs, any job on the node holds all of its cards.
    fn uncounted_slots(&self, node: &Node, cards: &'a [Arc<Telemetry>]) -> Vec<Slot<'a>> {
        let here = |job: &&Arc<Job>| {
            job.state.is_started() && !job.is_over() && job.node_names().contains(&node.name)
        };
        let jobs: Vec<_> = self.jobs.iter().filter(here).cloned().collect();
        let held = if jobs.is_empty() {
            node.cpus_used.map(|used| used > 0)
        } else {
            Some(true)
        };
        cards
            .iter()
            .map(|card| Slot {
                kind: "",
                device: card.index,
                held,
                telemetry: Some(card),
                jobs: jobs.clone(),
            })
            .collect()
    }
}

fn short_name(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

fn scheduled_slots<'a>(
    node: &'a Node,
    cards: &'a [Arc<Telemetry>],
    holders: &[Holder],
) -> Vec<Slot<'a>> {
    let mut slots = counted_slots(node);
    let everything = u32::try_from(slots.len()).ok();
    let sole_holder = holders.iter().find(|holder| holder.gpus == everything);
    let mut unmatched = Vec::new();
    for card in cards {
        let by_device = |slot: &Slot| slot.device.is_some() && slot.device == card.device;
        match slots
            .iter_mut()
            .find(|slot| slot.telemetry.is_none() && by_device(slot))
        {
            Some(slot) => slot.telemetry = Some(card),
            None => unmatched.push(card),
        }
    }
    tie_jobs(&mut slots, holders);
    // Cards in use go to held slots first. A login that sees only some cards sees a job's.
    unmatched.sort_by_key(|card| card.in_use() != Some(true));
    for card in unmatched {
        let model = card.model.to_ascii_lowercase();
        let fit = |slot: &&mut Slot| (!model.contains(slot.kind), slot.held != Some(true));
        let Some(slot) = slots
            .iter_mut()
            .filter(|slot| slot.telemetry.is_none())
            .min_by_key(fit)
        else {
            break;
        };
        (slot.telemetry, slot.device) = (Some(card), card.device);
        slot.jobs = sole_holder
            .map(|holder| holder.job.clone())
            .into_iter()
            .collect();
    }
    for slot in &mut slots {
        let processes = slot
            .telemetry
            .and_then(|card| card.processes.as_deref())
            .unwrap_or_default();
        for holder in holders {
            let runs_here = processes
                .iter()
                .any(|process| process.job == Some(holder.job.number));
            if runs_here && !slot.jobs.contains(holder.job) {
                slot.jobs.push(holder.job.clone());
            }
        }
    }
    slots
}

/// The node's devices as its scheduler counts them, numbered if it says which are in use.
fn counted_slots(node: &Node) -> Vec<Slot<'_>> {
    let numbered = node
        .gpus
        .iter()
        .all(|group| group.used == u32::try_from(group.devices.len()).ok());
    let mut spare = (0..).filter(|number| {
        node.gpus
            .iter()
            .all(|group| !group.devices.contains(number))
    });
    let mut slots = Vec::with_capacity(node.gpus_total() as usize);
    for group in &node.gpus {
        for place in 0..group.total.min(GpuGroup::MAX) {
            let device = numbered
                .then(|| {
                    group
                        .devices
                        .get(place as usize)
                        .copied()
                        .or_else(|| spare.next())
                })
                .flatten();
            let held = group.used.map(|used| place < used);
            slots.push(Slot {
                kind: &group.model,
                device,
                held,
                telemetry: None,
                jobs: Vec::new(),
            });
        }
    }
    slots.sort_by_key(|slot| slot.device);
    slots
}

/// By device number, or else by elimination. Slots without numbers are alike, so counts will do.
fn tie_jobs(slots: &mut [Slot], holders: &[Holder]) {
    let open = |slot: &&mut Slot| slot.held == Some(true) && slot.jobs.is_empty();
    let numbered = slots.iter().any(|slot| slot.device.is_some());
    let placed = |holder: &Holder| numbered && !holder.devices.is_empty();
    for holder in holders.iter().filter(|holder| placed(holder)) {
        for slot in slots.iter_mut().filter(|slot| {
            slot.held == Some(true)
                && slot
                    .device
                    .is_some_and(|device| holder.devices.contains(&device))
        }) {
            slot.jobs.push(holder.job.clone());
        }
    }
    for holder in holders.iter().filter(|holder| !placed(holder)) {
        let fits = |slot: &&mut Slot| {
            holder.job.gpu_type.is_empty()
                || slot.kind.is_empty()
                || slot.kind == holder.job.gpu_type
        };
        let candidates = slots.iter_mut().filter(open).filter(fits).count();
        // A job on several nodes holds at least one GPU on each.
        let gpus = holder.gpus.unwrap_or(1) as usize;
        if candidates == gpus || !numbered {
            for slot in slots.iter_mut().filter(open).filter(fits).take(gpus) {
                slot.jobs.push(holder.job.clone());
            }
        }
    }
}

fn judge(slot: Slot, node: &Arc<Node>, obstacle: Option<&'static str>) -> Gpu {
    let stray = || {
        slot.telemetry?
            .in_use()?
            .then_some("in use outside the scheduler")
    };
    let obstacle = slot
        .telemetry
        .and_then(|card| card.obstacle())
        .or_else(stray)
        .or(obstacle);
    let status = match slot.held {
        _ if slot.telemetry.is_some_and(|card| card.fault.is_some()) => GpuStatus::Unavailable,
        Some(true) => slot
            .telemetry
            .map_or(GpuStatus::Allocated, |card| card.status_when_held()),
        Some(false) if obstacle.is_none() => GpuStatus::Free,
        Some(false) => GpuStatus::Unavailable,
        None => GpuStatus::Unknown,
    };
    Gpu {
        node: node.clone(),
        index: slot.device,
        kind: slot.kind.into(),
        status,
        obstacle: obstacle.filter(|_| status == GpuStatus::Unavailable),
        telemetry: slot.telemetry.cloned(),
        jobs: slot.jobs,
        scheduled: true,
        preemptible: None,
    }
}

#[cfg(test)]
mod tests;
