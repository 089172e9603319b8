//! Joins a scheduler's GPU counts with the readings of the cards. The scheduler decides what is
//! free; readings only tell busy from idle.

use super::{
    Gpu, GpuGroup, GpuStatus, Job, Node, NodeState, Placement, Queues, Telemetry, Text, Time,
};
use foldhash::{HashMap, HashSet};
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
            .map(|&(name, cards)| (short_name(name), cards))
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

        for &(name, cards) in &self.readings {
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

    fn reserved_nodes(&self) -> HashSet<Text> {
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
                    });
                }
            }

            for placement in placements.iter().filter(|placement| placement.gpus > 0) {
                let on_node = holders.entry(placement.node.clone()).or_default();
                on_node.push(Holder {
                    job,
                    gpus: Some(placement.gpus),
                    devices: &placement.devices,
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

    fn access(&self, node: &Node, reserved: &HashSet<Text>) -> Access {
        let by_queues = self.access_by_queues(node);
        let reservation = reserved.contains(&node.name).then_some("reserved");

        Access {
            obstacle: node.obstacle().or(reservation).or(by_queues.obstacle),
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
            .filter(|queue| queue.is_usable())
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

    let status = match slot.held {
        _ if has_failed => GpuStatus::Unavailable,
        Some(true) => card.map_or(GpuStatus::Allocated, Telemetry::status_when_held),
        Some(false) if obstacle.is_none() => GpuStatus::Free,
        Some(false) => GpuStatus::Unavailable,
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

/// A job that has GPUs on one node.
struct Holder<'a> {
    job: &'a Arc<Job>,
    /// How many it has on this node, if that is known.
    gpus: Option<u32>,
    /// Their device numbers. Empty if the scheduler does not say.
    devices: &'a [u32],
}

/// One device, while its readings and its jobs are being found.
struct Slot<'a> {
    /// The scheduler's name for its type.
    kind: &'a str,
    device: Option<u32>,
    held: Option<bool>,
    telemetry: Option<&'a Arc<Telemetry>>,
    jobs: Vec<Arc<Job>>,
}

impl<'a> Slot<'a> {
    /// A device that is known only from its readings.
    fn of_card(card: &'a Arc<Telemetry>, held: Option<bool>, jobs: Vec<Arc<Job>>) -> Self {
        Self {
            kind: "",
            device: card.index,
            held,
            telemetry: Some(card),
            jobs,
        }
    }

    fn is_held(&self) -> bool {
        self.held == Some(true)
    }

    fn is_among(&self, devices: &[u32]) -> bool {
        self.device.is_some_and(|device| devices.contains(&device))
    }

    /// Whether it is held by a job that is not known yet, which could be `job`.
    fn could_belong_to(&self, job: &Job) -> bool {
        self.is_held() && self.jobs.is_empty() && job.accepts_gpu_type(self.kind)
    }
}

/// The devices that the scheduler counts on `node`, each with its readings and its jobs.
fn scheduled_slots<'a>(
    node: &'a Node,
    cards: &'a [Arc<Telemetry>],
    holders: &[Holder],
) -> Vec<Slot<'a>> {
    let mut slots = counted_slots(node);

    let unmatched = match_cards_by_device(&mut slots, cards);
    tie_jobs(&mut slots, holders);
    place_unmatched_cards(&mut slots, unmatched, holders);
    tie_jobs_by_process(&mut slots, holders);

    slots
}

/// The node's devices as its scheduler counts them, numbered if it says which are in use.
fn counted_slots(node: &Node) -> Vec<Slot<'_>> {
    let is_numbered = node.gpus.iter().all(lists_used_devices);

    // The devices that are not in use get the numbers that are left.
    let is_in_use = |number: &u32| node.gpus.iter().any(|group| group.devices.contains(number));
    let mut spare_numbers = (0..).filter(|number| !is_in_use(number));

    let mut slots = Vec::with_capacity(node.gpus_total() as usize);
    for group in &node.gpus {
        for place in 0..group.total.min(GpuGroup::MAX) {
            let device = match group.devices.get(place as usize) {
                _ if !is_numbered => None,
                Some(&device) => Some(device),
                None => spare_numbers.next(),
            };

            slots.push(Slot {
                kind: &group.model,
                device,
                held: group.used.map(|used| place < used),
                telemetry: None,
                jobs: Vec::new(),
            });
        }
    }

    slots.sort_by_key(|slot| slot.device);
    slots
}

fn lists_used_devices(group: &GpuGroup) -> bool {
    group.used == u32::try_from(group.devices.len()).ok()
}

/// Gives each card to the slot with its device number, and returns the cards that are left.
fn match_cards_by_device<'a>(
    slots: &mut [Slot<'a>],
    cards: &'a [Arc<Telemetry>],
) -> Vec<&'a Arc<Telemetry>> {
    let mut unmatched = Vec::new();

    for card in cards {
        let own_slot = slots.iter_mut().find(|slot| {
            slot.telemetry.is_none() && slot.device.is_some() && slot.device == card.device
        });

        match own_slot {
            Some(slot) => slot.telemetry = Some(card),
            None => unmatched.push(card),
        }
    }
    unmatched
}

/// Gives each card to the likeliest slot that has none. That is a guess, so the slot loses its
/// jobs, unless one job holds all of the node's GPUs.
fn place_unmatched_cards<'a>(
    slots: &mut [Slot<'a>],
    mut cards: Vec<&'a Arc<Telemetry>>,
    holders: &[Holder],
) {
    let all_gpus = u32::try_from(slots.len()).ok();
    let sole_holder = holders.iter().find(|holder| holder.gpus == all_gpus);

    // Cards in use get the first pick of the held slots.
    cards.sort_by_key(|card| card.in_use() != Some(true));

    for card in cards {
        let Some(slot) = likeliest_slot(slots, card) else {
            break;
        };

        slot.telemetry = Some(card);
        slot.device = card.device;
        slot.jobs = match sole_holder {
            Some(holder) => vec![holder.job.clone()],
            None => Vec::new(),
        };
    }
}

/// Prefers a slot of the card's model, and then a held one: a login that sees only some of a
/// node's cards sees those of a job.
fn likeliest_slot<'s, 'a>(slots: &'s mut [Slot<'a>], card: &Telemetry) -> Option<&'s mut Slot<'a>> {
    let model = card.model.to_ascii_lowercase();

    slots
        .iter_mut()
        .filter(|slot| slot.telemetry.is_none())
        .min_by_key(|slot| (!model.contains(slot.kind), !slot.is_held()))
}

/// Ties jobs to held slots by device number where possible, and the rest by elimination.
fn tie_jobs(slots: &mut [Slot], holders: &[Holder]) {
    let is_numbered = slots.iter().any(|slot| slot.device.is_some());
    let has_numbers = |holder: &Holder| is_numbered && !holder.devices.is_empty();

    for holder in holders.iter().filter(|holder| has_numbers(holder)) {
        tie_by_device(slots, holder);
    }
    for holder in holders.iter().filter(|holder| !has_numbers(holder)) {
        tie_by_elimination(slots, holder, is_numbered);
    }
}

fn tie_by_device(slots: &mut [Slot], holder: &Holder) {
    for slot in slots {
        if slot.is_held() && slot.is_among(holder.devices) {
            slot.jobs.push(holder.job.clone());
        }
    }
}

/// Numbered slots go to a job only if they are all that it could hold. Slots without numbers are
/// alike, so any of them will do.
fn tie_by_elimination(slots: &mut [Slot], holder: &Holder, is_numbered: bool) {
    // A job on several nodes holds at least one GPU on each.
    let gpus = holder.gpus.unwrap_or(1) as usize;
    let is_candidate = |slot: &&mut Slot| slot.could_belong_to(holder.job);

    if is_numbered && slots.iter_mut().filter(is_candidate).count() != gpus {
        return;
    }

    for slot in slots.iter_mut().filter(is_candidate).take(gpus) {
        slot.jobs.push(holder.job.clone());
    }
}

/// A process on a card names its job through its cgroup.
fn tie_jobs_by_process(slots: &mut [Slot], holders: &[Holder]) {
    for slot in slots {
        let Some(processes) = slot.telemetry.and_then(|card| card.processes.as_ref()) else {
            continue;
        };

        for holder in holders {
            let runs_here = processes
                .iter()
                .any(|process| process.job == Some(holder.job.number));
            if runs_here && !slot.jobs.contains(holder.job) {
                slot.jobs.push(holder.job.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests;
