//! From `qstat -f -Q` to queues, and from `pbs_rstat -f` to reservations.

use super::record::{self, Record, value_of};
use crate::{
    model::{JobCounts, Queue, Reservation},
    source::Partial,
};

/// In a limit, the name that stands for each user who has no entry of their own.
const GENERIC_USER: &str = "PBS_GENERIC";

/// `None` if there is no queue, as every working server has one.
pub fn parse(listing: &[u8], user: &str) -> Option<Partial<Vec<Queue>>> {
    let text = record::unfold(listing);
    let queues = Partial::collect(record::all(&text).map(|record| queue(&record, user)))?;

    (!queues.value.is_empty()).then_some(queues)
}

fn queue(record: &Record, user: &str) -> Option<Queue> {
    // Every queue has a type, so a record without one is something else.
    record.find("", "queue_type")?;

    // TORQUE has one limit for all users, and OpenPBS has a list of entries.
    let my_job_limit = record
        .number("", "max_user_queuable")
        .or_else(|| user_limit(record, "max_queued", user));
    let my_running_limit = record
        .number("", "max_user_run")
        .or_else(|| user_limit(record, "max_run", user));

    let counted = record.find("", "state_count").map(|counts| JobCounts {
        running: count_jobs(counts, &["Running", "Exiting"]),
        pending: count_jobs(counts, &["Queued", "Transit"]),
        held: count_jobs(counts, &["Held", "Waiting"]),
    });

    Some(Queue {
        name: record.name.as_ref().into(),
        open: is_true(record, "enabled") && is_true(record, "started"),
        forbidden: is_forbidden(record, user),
        time_limit: record.seconds("resources_max", "walltime"),
        my_job_limit,
        my_running_limit,
        routes_to: record.get("route_destinations").into(),
        counted,
        ..Queue::default()
    })
}

fn is_true(record: &Record, key: &str) -> bool {
    record.get(key).eq_ignore_ascii_case("true")
}

fn is_forbidden(record: &Record, user: &str) -> bool {
    // With `acl_logic_or`, a user who is not listed may still be let in by a group.
    let is_list_decisive = is_true(record, "acl_user_enable") && !is_true(record, "acl_logic_or");
    let has_list = record.find("", "acl_users").is_some();
    let is_listed = record.every("acl_users").any(|list| admits(list, user));

    is_list_decisive && has_list && !is_listed
}

/// Whether an access list such as `+ana@host,bob` names `user`, or everyone with `*`.
fn admits(list: &str, user: &str) -> bool {
    list.split(',').any(|entry| {
        let entry = entry.trim().trim_start_matches('+');
        let name = entry.split('@').next().unwrap_or_default();

        name == user || name == "*"
    })
}

/// A user's own entry, `[u:ana=5]`, beats the generic one, `[u:PBS_GENERIC=50]`.
fn user_limit(record: &Record, key: &str, user: &str) -> Option<u32> {
    let limit_of = |name| {
        record
            .every(key)
            .flat_map(|entries| entries.split(','))
            .find_map(|entry| limit_in(entry, name))
    };

    limit_of(user).or_else(|| limit_of(GENERIC_USER))
}

/// The number in `[u:NAME=5]`, if the entry is for `name`.
fn limit_in(entry: &str, name: &str) -> Option<u32> {
    let pair = entry.trim().strip_prefix("[u:")?;
    value_of(pair, name)?.trim_end_matches(']').parse().ok()
}

/// Adds up some of the states in `Transit:0 Queued:3 Held:1 …`.
fn count_jobs(counts: &str, states: &[&str]) -> u32 {
    states
        .iter()
        .filter_map(|state| count_of(counts, state))
        .fold(0, u32::saturating_add)
}

fn count_of(counts: &str, state: &str) -> Option<u32> {
    counts
        .split(' ')
        .find_map(|pair| pair.strip_prefix(state)?.strip_prefix(':')?.parse().ok())
}

pub fn reservations(listing: &[u8], user: &str) -> Vec<Reservation> {
    let text = record::unfold(listing);

    record::all(&text)
        .filter_map(|record| reservation(&record, user))
        .collect()
}

fn reservation(record: &Record, user: &str) -> Option<Reservation> {
    let start = record.time("", "reserve_start")?;

    // A reservation without a name goes by its id.
    let name = match record.find("", "Reserve_Name") {
        None | Some("NULL") => &record.name,
        Some(name) => name,
    };

    // The list reads `(a:ncpus=1)+(g[0]:ncpus=1)`.
    let nodes: Vec<_> = record
        .get("resv_nodes")
        .split('+')
        .filter_map(|chunk| chunk.trim_start_matches('(').split([':', '[']).next())
        .collect();

    Some(Reservation {
        name: name.into(),
        nodes: nodes.join(",").into(),
        start: Some(start),
        end: record.time("", "reserve_end"),
        maintenance: record.name.starts_with('M'),
        mine: admits(record.get("Authorized_Users"), user),
        ..Reservation::default()
    })
}
