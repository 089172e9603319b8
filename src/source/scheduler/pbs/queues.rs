//! From `qstat -f -Q` to queues, and from `pbs_rstat -f` to reservations.

mod access;
mod read;
mod routes;
mod server;

pub use read::Cache;
pub use server::Server;

pub(super) use routes::MOST_HOPS;

use super::{
    Flavour,
    record::{self, Record, value_of},
};
use crate::{
    model::{JobCounts, Queue, Reservation},
    source::Partial,
};
use routes::Listed;

/// In a limit, the name that stands for each user who has no entry of their own.
const GENERIC_USER: &str = "PBS_GENERIC";

/// The limit on a user's jobs that have not started.
const WAITING_LIMIT: &str = "queued_jobs_threshold";

/// Whose queues they are, and for whom they are read.
pub struct Site<'a> {
    pub flavour: Flavour,
    pub server: &'a Server,
    pub gpu_resource: &'a str,
    pub user: &'a str,
    /// The user's Unix groups, the primary one first. Empty if they are unknown.
    pub groups: &'a [String],
}

/// `None` if there is no queue, as every working server has one.
pub fn parse(listing: &[u8], site: &Site) -> Option<Partial<Vec<Queue>>> {
    let text = record::unfold(listing);
    let listed = Partial::collect(record::all(&text).map(|record| listed(&record, site)))?;
    if listed.value.is_empty() {
        return None;
    }

    Some(listed.map(|listed| routes::resolve(&listed)))
}

fn listed(record: &Record, site: &Site) -> Option<Listed> {
    // Every queue has a type, so a record without one is something else.
    record.find("", "queue_type")?;

    // TORQUE has one limit for all users, and OpenPBS has a list of entries.
    let user = site.user;
    let my_running_limit = record
        .number("", "max_user_run")
        .or_else(|| user_limit(record, "max_run", user));

    // The server's limit is for all queues together, and so bounds each.
    let server = site.server.record();
    let waiting_limits = [record, &server].map(|record| user_limit(record, WAITING_LIMIT, user));

    let counted = record.find("", "state_count").map(|counts| JobCounts {
        running: count_jobs(counts, &["Running", "Exiting"]),
        pending: count_jobs(counts, &["Queued", "Transit"]),
        held: count_jobs(counts, &["Held", "Waiting"]),
    });

    let is_route_only = is_true(record, "from_route_only");
    let default_time_limit = record
        .seconds("resources_default", "walltime")
        .or_else(|| server.seconds("resources_default", "walltime"));

    // A routed job may come with the default of its routing queue.
    let sure_default = default_time_limit.filter(|_| !is_route_only);

    let queue = Queue {
        name: record.name.as_ref().into(),
        open: is_true(record, "enabled") && is_true(record, "started"),
        forbidden: !access::is_let_in(record, site),
        time_limit: record.seconds("resources_max", "walltime"),
        default_time_limit,
        min_time_limit: min_time_limit(record, sure_default),
        gpu_limit: record.number("resources_max", site.gpu_resource),
        my_job_limit: job_limit(record, user),
        my_running_limit,
        my_waiting_limit: waiting_limits.into_iter().flatten().min(),
        routes_to: record.get("route_destinations").into(),
        counted,
        ..Queue::default()
    };
    Some(Listed {
        queue,
        is_route_only,
    })
}

/// `None` if a job need not ask for a time limit. The server gives one that does not its `default`,
/// and then refuses it if that does not suit the queue.
fn min_time_limit(queue: &Record, default: Option<u64>) -> Option<u64> {
    let least = queue.seconds("resources_min", "walltime");
    let most = queue.seconds("resources_max", "walltime");
    let allowed = least.unwrap_or(0)..=most.unwrap_or(u64::MAX);

    match default {
        Some(default) if allowed.contains(&default) => None,
        Some(_) => Some(*allowed.start()),
        None => least,
    }
}

/// How many jobs `user` may have in a queue, running or waiting.
pub(super) fn job_limit(queue: &Record, user: &str) -> Option<u32> {
    queue
        .number("", "max_user_queuable")
        .or_else(|| user_limit(queue, "max_queued", user))
}

pub(super) fn is_true(record: &Record, key: &str) -> bool {
    record.get(key).eq_ignore_ascii_case("true")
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
        mine: access::admits_user(record.every("Authorized_Users"), user),
        ..Reservation::default()
    })
}
