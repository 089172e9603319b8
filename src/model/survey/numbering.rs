//! Works out which card a scheduler means by each of its numbers.
//!
//! Its number is a place in its own list of the node's GPUs. That list is in the order of the
//! device files or of the PCI bus, and nothing says which. The two orders often differ.

use super::{
    cards::Card,
    slots::{Holder, Slot},
};

/// For each card, the place of its slot among the slots.
type Numbering = Vec<Option<usize>>;

/// The slot of each card, where the numberings that fit the readings best leave no doubt.
pub(super) fn certain_slots(slots: &[Slot], cards: &[Card], holders: &[Holder]) -> Numbering {
    let mut numberings = possible_numberings(slots, cards);
    numberings.retain(|numbering| {
        let is_misplaced = |holder| misplaces(numbering, holder, slots, cards);
        !holders.iter().any(is_misplaced)
    });

    let oddities = |numbering: &Numbering| count_oddities(numbering, slots, cards);
    let fewest = numberings.iter().map(oddities).min();
    numberings.retain(|numbering| Some(oddities(numbering)) == fewest);

    (0..cards.len())
        .map(|card| agreed_slot(card, &numberings, slots, cards))
        .collect()
}

fn possible_numberings(slots: &[Slot], cards: &[Card]) -> Vec<Numbering> {
    let slot_of = |number: Option<u32>| slots.iter().position(|slot| slot.is_number(number));
    let devices: Vec<_> = cards.iter().map(|card| card.telemetry.device).collect();

    // Without all the cards no order can be told, and a device file's own number is the likeliest.
    if cards.len() != slots.len() || devices.contains(&None) {
        return vec![devices.into_iter().map(slot_of).collect()];
    }

    let rank = |device| devices.iter().filter(|&other| other < device).count() as u32;
    let by_file = devices.iter().map(|device| slot_of(Some(rank(device))));
    let by_bus = cards.iter().map(|card| slot_of(card.telemetry.index));

    let mut numberings: Vec<Numbering> = vec![by_file.collect(), by_bus.collect()];
    numberings.retain(|numbering| (0..slots.len()).all(|slot| numbering.contains(&Some(slot))));
    numberings
}

/// Whether `numbering` denies a job cards that it provably has. A job may stray onto more cards
/// than it was given, so only as many as it was given must be in its slots.
fn misplaces(numbering: &Numbering, holder: &Holder, slots: &[Slot], cards: &[Card]) -> bool {
    let job = holder.job;
    let is_its_own = |slot: &Slot| slot.belongs_to(job) || slot.could_belong_to(job);

    let places: Vec<_> = cards
        .iter()
        .zip(numbering)
        .filter(|(card, _)| card.is_owned_by(job))
        .map(|(_, &place)| place)
        .collect();
    let in_its_slots = places
        .iter()
        .flatten()
        .filter(|&&place| is_its_own(&slots[place]))
        .count();

    in_its_slots < places.len().min(holder.gpus.unwrap_or(1) as usize)
}

/// How many cards `numbering` has at work for someone whom the scheduler did not give them to.
fn count_oddities(numbering: &Numbering, slots: &[Slot], cards: &[Card]) -> usize {
    let is_odd = |card: &Card, slot: &Slot| {
        let is_stray = card.is_in_use() && !slot.is_held();
        is_stray || runs_only_other_jobs(card, slot)
    };

    cards
        .iter()
        .zip(numbering)
        .filter(|(card, place)| place.is_some_and(|place| is_odd(card, &slots[place])))
        .count()
}

fn runs_only_other_jobs(card: &Card, slot: &Slot) -> bool {
    let runs_its_own = slot.jobs.iter().any(|job| card.is_owned_by(job));
    card.runs_a_job() && !slot.jobs.is_empty() && !runs_its_own
}

/// Numberings may differ on a card as long as they say the same of each job: they give the card to
/// the same jobs, or each of them fills its slot with a card that is not in use.
fn agreed_slot(
    card: usize,
    numberings: &[Numbering],
    slots: &[Slot],
    cards: &[Card],
) -> Option<usize> {
    let place = numberings.first()?[card]?;
    let slot = &slots[place];
    if runs_only_other_jobs(&cards[card], slot) {
        return None;
    }

    let keeps_its_jobs =
        |numbering: &Numbering| numbering[card].is_some_and(|other| slots[other].is_like(slot));
    let leaves_slot_unused = |numbering: &Numbering| {
        let mut placed = cards.iter().zip(numbering);
        !placed.any(|(other, &its_place)| its_place == Some(place) && other.is_in_use())
    };

    let is_agreed =
        numberings.iter().all(keeps_its_jobs) || numberings.iter().all(leaves_slot_unused);
    is_agreed.then_some(place)
}
