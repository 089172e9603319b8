//! From `qstat -f -Q` to queues, and from `pbs_rstat -f` to reservations.

use super::record::{self, Record};
use crate::{
    model::{Queue, Reservation},
    source::Partial,
};

/// A user's own entry beats the generic one: `[u:ana=5]`, `[u:PBS_GENERIC=50]`.
fn user_limit(record: &Record, key: &str, user: &str) -> Option<u32> {
    let of = |name: &str| {
        let mut entries = record.every(key).flat_map(|entries| entries.split(','));
        entries.find_map(|entry| {
            entry
                .trim()
                .strip_prefix("[u:")?
                .strip_prefix(name)?
                .strip_prefix('=')?
                .trim_end_matches(']')
                .parse()
                .ok()
        })
    };
    of(user).or_else(|| of("PBS_GENERIC"))
}

fn names(list: &str, user: &str) -> bool {
    list.split(',').any(|entry| {
        [user, "*"].contains(
            &entry
                .trim()
                .trim_start_matches('+')
                .split('@')
                .next()
                .unwrap_or_default(),
        )
    })
}

fn queue(record: &Record, user: &str) -> Option<Queue> {
    record.find("", "queue_type")?;
    let is = |key| record.get(key).eq_ignore_ascii_case("true");
    let count = |state: &str| {
        record
            .get("state_count")
            .split(' ')
            .find_map(|pair| pair.strip_prefix(state)?.strip_prefix(':')?.parse().ok())
            .unwrap_or(0u32)
    };
    let sum = |states: &[&str]| {
        states
            .iter()
            .map(|state| count(state))
            .fold(0, u32::saturating_add)
    };
    Some(Queue {
        name: record.name.as_ref().into(),
        open: is("enabled") && is("started"),
        forbidden: is("acl_user_enable")
            && !is("acl_logic_or")
            && record.find("", "acl_users").is_some()
            && !record.every("acl_users").any(|list| names(list, user)),
        time_limit: record.seconds("resources_max", "walltime"),
        my_job_limit: record
            .number("", "max_user_queuable")
            .or_else(|| user_limit(record, "max_queued", user)),
        my_running_limit: record
            .number("", "max_user_run")
            .or_else(|| user_limit(record, "max_run", user)),
        routes_to: record.get("route_destinations").into(),
        counted: record.find("", "state_count").map(|_| {
            (
                sum(&["Running", "Exiting"]),
                sum(&["Queued", "Held", "Waiting", "Transit"]),
            )
        }),
        ..Queue::default()
    })
}

/// `None` if there is no queue, which no working server lacks.
pub fn parse(listing: &[u8], user: &str) -> Option<Partial<Vec<Queue>>> {
    let queues =
        Partial::collect(record::all(&record::unfold(listing)).map(|record| queue(&record, user)))?;
    (!queues.value.is_empty()).then_some(queues)
}

pub fn reservations(listing: &[u8], user: &str) -> Vec<Reservation> {
    let reservation = |record: Record| {
        let nodes = record
            .get("resv_nodes")
            .split('+')
            .filter_map(|chunk| chunk.trim_start_matches('(').split([':', '[']).next());
        Some(Reservation {
            name: record
                .find("", "Reserve_Name")
                .filter(|&name| name != "NULL")
                .unwrap_or(&record.name)
                .into(),
            nodes: nodes.collect::<Vec<_>>().join(",").into(),
            start: Some(record.time("", "reserve_start")?),
            end: record.time("", "reserve_end"),
            maintenance: record.name.starts_with('M'),
            mine: names(record.get("Authorized_Users"), user),
        })
    };
    record::all(&record::unfold(listing))
        .filter_map(reservation)
        .collect()
}
