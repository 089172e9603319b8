//! What reservations mean for a job of this user's on one node.

use super::{Queues, Reservation};
use crate::model::{Node, NodeState, Text, Time, units};
use foldhash::HashSet;

/// The nodes that are reserved now. A node's state does not tell: a reserved node that is busy
/// reads as mixed, and an idle one reads as reserved even to those whom it is reserved for.
#[derive(Default)]
pub struct ReservedNodes {
    for_others: HashSet<Text>,
    for_me: HashSet<Text>,
}

impl ReservedNodes {
    /// Why no job of this user's can start on `node` now.
    pub fn obstacle(&self, node: &Node) -> Option<&'static str> {
        if self.for_others.contains(&node.name) {
            node.obstacle().or(Some("reserved"))
        } else if node.state == NodeState::Reserved && self.for_me.contains(&node.name) {
            node.shortage()
        } else {
            node.obstacle()
        }
    }
}

impl Queues {
    pub fn reserved_nodes(&self, now: Time) -> ReservedNodes {
        let mut reserved = ReservedNodes::default();

        for reservation in &self.reservations {
            if reservation.is_open_to_me(now) {
                reserved.for_me.extend(reservation.node_names());
            } else if reservation.is_active(now) && !reservation.mine {
                reserved.for_others.extend(reservation.node_names());
            }
        }
        reserved
    }

    /// The reservation that a job must ask for to run on `node` now.
    pub fn my_reservation_on(&self, node: &str, now: Time) -> Option<&Reservation> {
        self.reservations
            .iter()
            .find(|reservation| reservation.is_open_to_me(now) && reservation.covers(node))
    }

    /// How many seconds a job has on `node` before a reservation begins there, or its own ends.
    /// No scheduler starts a job whose time limit reaches into a reservation.
    pub fn seconds_left_on(&self, node: &str, now: Time) -> Option<u64> {
        let own_end = self.my_reservation_on(node, now).and_then(|own| own.end);
        let starts = self
            .reservations
            .iter()
            .filter(|reservation| reservation.start > Some(now) && reservation.covers(node))
            .filter_map(|reservation| reservation.start);

        let deadline = starts.chain(own_end).min()?;
        Some(units::between(now, deadline))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reservation(nodes: &str, start: Time, mine: bool) -> Reservation {
        Reservation {
            nodes: nodes.into(),
            start: Some(start),
            end: Some(start + 1000),
            mine,
            is_asked_by_name: true,
            ..Reservation::default()
        }
    }

    fn queues() -> Queues {
        Queues {
            reservations: vec![
                reservation("g[1-3]", 0, true),
                reservation("g[3-4]", 0, false),
                reservation("g2,g5", 700, false),
            ],
            ..Queues::default()
        }
    }

    #[test]
    fn an_idle_node_is_free_if_it_is_reserved_for_me_and_for_nobody_else() {
        let reserved = queues().reserved_nodes(100);
        let obstacle = |name: &str, state| {
            reserved.obstacle(&Node {
                name: name.into(),
                state,
                ..Node::default()
            })
        };

        assert_eq!(obstacle("g1", NodeState::Reserved), None);
        assert_eq!(obstacle("g1", NodeState::Drained), Some("drained"));
        assert_eq!(obstacle("g3", NodeState::Reserved), Some("reserved"));
        assert_eq!(obstacle("g4", NodeState::Mixed), Some("reserved"));
        assert_eq!(obstacle("g5", NodeState::Idle), None);
    }

    #[test]
    fn a_job_has_until_the_next_reservation_or_the_end_of_its_own() {
        let seconds = ["g1", "g2", "g5", "g6"].map(|node| queues().seconds_left_on(node, 100));

        assert_eq!(seconds, [Some(900), Some(600), Some(600), None]);
    }
}
