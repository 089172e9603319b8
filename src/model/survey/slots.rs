//! Works out which of one node's devices each reading and each job belongs to.

use crate::model::{GpuGroup, Job, Node, Telemetry};
use std::sync::Arc;

/// A job that has GPUs on one node.
pub(super) struct Holder<'a> {
    pub job: &'a Arc<Job>,
    /// How many it has on this node, if that is known.
    pub gpus: Option<u32>,
    /// Their device numbers. Empty if the scheduler does not say.
    pub devices: &'a [u32],
}

/// One device, while its readings and its jobs are being found.
pub(super) struct Slot<'a> {
    /// The scheduler's name for its type.
    pub kind: &'a str,
    pub device: Option<u32>,
    pub held: Option<bool>,
    pub telemetry: Option<&'a Arc<Telemetry>>,
    pub jobs: Vec<Arc<Job>>,
}

impl<'a> Slot<'a> {
    /// A device that is known only from its readings.
    pub(super) fn of_card(
        card: &'a Arc<Telemetry>,
        held: Option<bool>,
        jobs: Vec<Arc<Job>>,
    ) -> Self {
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
pub(super) fn scheduled_slots<'a>(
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
