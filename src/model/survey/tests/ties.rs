//! Which card is whose, where the scheduler's numbers are not those of the device files.

use super::*;

const BUSY: &[u8] = &[98];
const QUIET: &[u8] = &[0, 0, 0];

/// A card at `index` on the bus, whose device file has the number `device`.
fn card_at(index: u32, device: u32, loads: &[u8], job: Option<u64>) -> Arc<Telemetry> {
    Arc::new(Telemetry {
        index: Some(index),
        ..Arc::unwrap_or_clone(card(Some(device), loads, job))
    })
}

fn my_job(number: u64, devices: &[u32]) -> Arc<Job> {
    Arc::new(Job {
        user: LOGIN.into(),
        ..Arc::unwrap_or_clone(job(number, devices.len() as u32, devices))
    })
}

#[test]
fn a_cgroup_beats_every_number() {
    let cards = [card_at(0, 0, QUIET, None), card_at(1, 1, BUSY, Some(7))];

    let seen = survey(node(2, 1, &[0]), &[job(7, 1, &[0])], &cards);
    assert_eq!(seen, [(Busy, vec![7]), (Free, vec![])]);
}

#[test]
fn one_process_settles_the_order_of_all_cards() {
    let cards = [
        card_at(0, 2, BUSY, Some(7)),
        card_at(1, 0, QUIET, None),
        card_at(2, 1, BUSY, None),
    ];
    let jobs = [job(7, 1, &[0]), job(8, 1, &[1]), job(9, 1, &[2])];

    let seen = survey(node(3, 3, &[0, 1, 2]), &jobs, &cards);
    assert_eq!(seen, [(Busy, vec![7]), (Idle, vec![8]), (Busy, vec![9])]);
}

#[test]
fn without_cgroups_the_order_is_the_one_that_leaves_free_cards_unused() {
    let by_bus = [card_at(0, 1, BUSY, None), card_at(1, 0, QUIET, None)];
    let by_file = [card_at(0, 5, QUIET, None), card_at(1, 4, BUSY, None)];

    for cards in [by_bus, by_file] {
        let seen = survey(node(2, 1, &[0]), &[job(7, 1, &[0])], &cards);
        assert_eq!(seen, [(Busy, vec![7]), (Free, vec![])]);
    }
}

#[test]
fn where_both_orders_fit_a_job_gets_only_what_they_agree_on() {
    let jobs = [job(7, 1, &[0]), job(8, 1, &[1])];
    let seen = |loads| {
        let cards = [card_at(0, 1, loads, None), card_at(1, 0, QUIET, None)];
        survey(node(2, 2, &[0, 1]), &jobs, &cards)
    };

    assert_eq!(seen(BUSY), [(Busy, vec![]), (Idle, vec![])]);
    assert_eq!(seen(QUIET), [(Idle, vec![7]), (Idle, vec![8])]);
}

#[test]
fn the_card_of_a_job_that_is_not_listed_is_not_mine() {
    let cards = [card_at(0, 1, QUIET, None), card_at(1, 0, BUSY, Some(99))];

    let seen = survey(node(2, 2, &[0, 1]), &[my_job(7, &[0])], &cards);
    assert_eq!(seen, [(Idle, vec![7]), (Busy, vec![])]);
}

#[test]
fn a_job_that_strays_onto_a_free_card_does_not_upset_the_numbers() {
    let cards = [
        card_at(0, 0, QUIET, Some(7)),
        card_at(1, 1, BUSY, Some(7)),
        card_at(2, 2, QUIET, None),
    ];
    let jobs = [job(7, 1, &[1]), job(8, 1, &[2])];

    let seen = survey(node(3, 2, &[1, 2]), &jobs, &cards);
    let expected = [(Unavailable, vec![7]), (Busy, vec![7]), (Idle, vec![8])];
    assert_eq!(seen, expected);
}

#[test]
fn my_job_owns_the_cards_that_it_alone_can_see() {
    let jobs = [job(7, 1, &[0]), my_job(8, &[1])];
    let cards = [card_at(0, 0, QUIET, None)];

    for used_devices in [&[0, 1][..], &[]] {
        let seen = survey(node(3, 2, used_devices), &jobs, &cards);
        let expected = [(Allocated, vec![7]), (Idle, vec![8]), (Free, vec![])];
        assert_eq!(seen, expected);
    }
}

#[test]
fn the_logins_own_cgroup_chooses_between_two_jobs_of_mine() {
    let jobs = [my_job(7, &[0]), my_job(8, &[1])];
    let seen = |read_inside| {
        let card = Telemetry {
            read_inside,
            ..Arc::unwrap_or_clone(card_at(0, 5, QUIET, None))
        };
        survey(node(2, 2, &[0, 1]), &jobs, &[Arc::new(card)])
    };

    let inside = Some(JobCgroup::Numbered(8));
    assert_eq!(seen(inside), [(Allocated, vec![7]), (Idle, vec![8])]);
    assert_eq!(seen(None), [(Idle, vec![]), (Allocated, vec![8])]);
}
