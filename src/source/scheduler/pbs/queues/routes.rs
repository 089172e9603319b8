//! How a job gets into a queue that has `from_route_only`.

use crate::model::Queue;

/// Ends the search where routing queues form a loop.
pub const MOST_HOPS: usize = 4;

const MINUTE: u64 = 60;

/// A queue, before the others are known.
pub(super) struct Listed {
    pub queue: Queue,
    pub is_route_only: bool,
}

/// Gives each queue that takes only routed jobs its entrance. Without one it is not the user's.
pub(super) fn resolve(listed: &[Listed]) -> Vec<Queue> {
    let resolve_one = |one: &Listed| {
        let mut queue = one.queue.clone();
        if !one.is_route_only {
            return queue;
        }

        match best_route(listed, &queue.name, MOST_HOPS) {
            Some(route) => {
                queue.routed_from = route.entrance.name.clone();
                queue.open &= route.is_open;

                let to_pass_others = time_to_pass_others(listed, route.last_hop, &queue);
                queue.min_time_limit = queue.min_time_limit.max(to_pass_others);
            }
            None => queue.forbidden = true,
        }
        queue
    };

    listed.iter().map(resolve_one).collect()
}

struct Route<'a> {
    entrance: &'a Queue,
    last_hop: &'a Queue,
    is_open: bool,
}

/// The first open route to `goal` that the user may take, or else the first closed one.
fn best_route<'a>(listed: &'a [Listed], goal: &str, hops: usize) -> Option<Route<'a>> {
    let hops_left = hops.checked_sub(1)?;
    let leads_there = |router: &&Listed| {
        !router.queue.forbidden && destinations(&router.queue).any(|name| name == goal)
    };

    let routes = listed.iter().filter(leads_there).filter_map(|router| {
        let last_hop = &router.queue;
        let mut route = Route {
            entrance: last_hop,
            last_hop,
            is_open: last_hop.open,
        };

        if router.is_route_only {
            let before = best_route(listed, &last_hop.name, hops_left)?;
            route.entrance = before.entrance;
            route.is_open &= before.is_open;
        }
        Some(route)
    });
    routes.min_by_key(|route| !route.is_open)
}

/// A job goes to the first destination that takes it, so it must be too long for the shorter
/// queues that come before `goal`.
fn time_to_pass_others(listed: &[Listed], router: &Queue, goal: &Queue) -> Option<u64> {
    let time_limit = |name| {
        let other = listed.iter().find(|other| other.queue.name == name)?;
        other.queue.time_limit
    };

    destinations(router)
        .take_while(|&name| name != goal.name)
        .filter_map(time_limit)
        .map(|limit| limit.saturating_add(MINUTE))
        .filter(|&longer| goal.time_limit.is_none_or(|limit| longer <= limit))
        .max()
}

/// A destination may name its server, as in `long@pbs01`.
fn destinations(router: &Queue) -> impl Iterator<Item = &str> {
    let entries = router.routes_to.split(',');
    entries.filter_map(|entry| entry.trim().split('@').next())
}
