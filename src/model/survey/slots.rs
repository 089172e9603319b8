//! Works out which of one node's devices each reading and each job belongs to.

use super::{
    cards::{self, Card},
    numbering,
};
use crate::model::{GpuGroup, Job, JobCgroup, Node, Telemetry};
use std::sync::Arc;

/// A job that has GPUs on one node.
pub(super) struct Holder<'a> {
    pub job: &'a Arc<Job>,
    /// How many it has on this node, if that is known.
    pub gpus: Option<u32>,
    /// The scheduler's numbers for them. Empty if the scheduler does not say.
    pub devices: &'a [u32],
    /// The name of its cgroup, where that does not hold its number. Empty if it is not known.
    pub cgroup: &'a str,
    /// It belongs to the account with which the cards are read.
    pub is_logins: bool,
}

impl Holder<'_> {
    pub(super) fn has_cgroup(&self, cgroup: &JobCgroup) -> bool {
        match cgroup {
            JobCgroup::Numbered(number) => *number == self.job.number,
            JobCgroup::Named(name) => name == self.cgroup,
        }
    }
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

    pub(super) fn is_held(&self) -> bool {
        self.held == Some(true)
    }

    pub(super) fn is_number(&self, number: Option<u32>) -> bool {
        number.is_some() && self.device == number
    }

    /// Whether the scheduler says the same of both, apart from their numbers.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.held == other.held && self.jobs == other.jobs
    }

    pub(super) fn belongs_to(&self, job: &Job) -> bool {
        self.jobs.iter().any(|own| own.id == job.id)
    }

    fn is_among(&self, devices: &[u32]) -> bool {
        self.device.is_some_and(|device| devices.contains(&device))
    }

    /// Whether it is held by a job that is not known yet, which could be `job`.
    pub(super) fn could_belong_to(&self, job: &Job) -> bool {
        self.is_held() && self.jobs.is_empty() && job.accepts_gpu_type(self.kind)
    }

    fn take(&mut self, card: &Card<'a>) {
        self.telemetry = Some(card.telemetry);

        for owner in &card.owners {
            if !self.belongs_to(owner) {
                self.jobs.push(owner.clone());
            }
        }
    }
}

/// The devices that the scheduler counts on `node`, each with its readings and its jobs.
pub(super) fn scheduled_slots<'a>(
    node: &'a Node,
    readings: &'a [Arc<Telemetry>],
    holders: &[Holder],
) -> Vec<Slot<'a>> {
    let mut slots = counted_slots(node);
    let is_numbered = slots.iter().any(|slot| slot.device.is_some());
    tie_jobs(&mut slots, holders, is_numbered);
    if readings.is_empty() {
        return slots;
    }

    let cards = cards::with_owners(readings, slots.len(), holders);
    let left = place_by_number(&mut slots, &cards, holders);
    let left = place_by_owner(&mut slots, left);
    place_by_guess(&mut slots, left);

    if !is_numbered {
        for slot in &mut slots {
            slot.device = slot.telemetry.and_then(|card| card.device);
        }
    }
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

/// Gives each card to the slot with its number, and returns the cards that are left.
fn place_by_number<'c, 'a>(
    slots: &mut [Slot<'a>],
    cards: &'c [Card<'a>],
    holders: &[Holder],
) -> Vec<&'c Card<'a>> {
    let places = numbering::certain_slots(slots, cards, holders);

    let mut left = Vec::new();
    for (card, place) in cards.iter().zip(places) {
        match place.map(|place| &mut slots[place]) {
            Some(slot) if slot.telemetry.is_none() => slot.take(card),
            _ => left.push(card),
        }
    }
    left
}

/// Gives each card to a slot of a job that owns it, and returns the cards that are left.
fn place_by_owner<'c, 'a>(slots: &mut [Slot<'a>], cards: Vec<&'c Card<'a>>) -> Vec<&'c Card<'a>> {
    let mut left = Vec::new();

    for card in cards {
        let is_owners = |slot: &Slot| card.owners.iter().any(|job| slot.belongs_to(job));
        let could_be_owners = |slot: &Slot| card.owners.iter().any(|job| slot.could_belong_to(job));

        let best = empty_slots(slots)
            .filter(|slot| is_owners(slot) || could_be_owners(slot))
            .min_by_key(|slot| (!is_owners(slot), !is_of_its_model(slot, card)));
        match best {
            Some(slot) => slot.take(card),
            None => left.push(card),
        }
    }
    left
}

/// Gives each card to the likeliest slot that has none. A held slot then loses its jobs and its
/// number, unless all the slots to choose from were alike.
fn place_by_guess<'a>(slots: &mut [Slot<'a>], mut cards: Vec<&Card<'a>>) {
    let choices: Vec<_> = empty_slots(slots).collect();
    let are_alike = choices.iter().all(|slot| slot.is_like(choices[0]));

    // Cards in use get the first pick of the held slots.
    cards.sort_by_key(|card| !card.is_in_use());

    for card in cards {
        // Held slots come first: a login that sees only some of a node's cards sees a job's.
        let likeliest =
            empty_slots(slots).min_by_key(|slot| (!is_of_its_model(slot, card), !slot.is_held()));
        let Some(slot) = likeliest else {
            break;
        };

        if slot.is_held() && !are_alike {
            slot.jobs.clear();
            slot.device = None;
        }
        slot.take(card);
    }
}

fn empty_slots<'s, 'a>(slots: &'s mut [Slot<'a>]) -> impl Iterator<Item = &'s mut Slot<'a>> {
    slots.iter_mut().filter(|slot| slot.telemetry.is_none())
}

fn is_of_its_model(slot: &Slot, card: &Card) -> bool {
    let model = card.telemetry.model.to_ascii_lowercase();
    model.contains(slot.kind)
}

/// Ties jobs to held slots by device number where possible, and the rest by elimination.
fn tie_jobs(slots: &mut [Slot], holders: &[Holder], is_numbered: bool) {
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
