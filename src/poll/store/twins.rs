//! Twins are hosts that lead to one cluster as one user. One of them shows the cluster while the
//! others stand by, and another takes over if that one goes.

use super::Store;
use crate::{
    model::Text,
    poll::{Snapshot, tracker::Tracker},
    source::ClusterId,
};
use std::sync::{Arc, Weak};
use tokio::sync::watch;

#[derive(Default)]
pub struct Twins(watch::Sender<Vec<Member>>);

/// A host that has read its cluster's identity.
pub struct Member {
    store: Weak<Store>,
    user: Text,
    /// `None` if nothing tells its cluster from others.
    cluster: Option<ClusterId>,
    /// Hosts that were once found to be twins stay so, whatever their controller does later.
    group: usize,
    is_connected: bool,
    /// The instances that possible twins had found when this host last read its own.
    compared: Vec<String>,
}

impl Member {
    fn is(&self, store: &Store) -> bool {
        std::ptr::eq(self.store.as_ptr(), store)
    }

    /// The instance that `other` has found, if the two could be twins.
    fn instance_to_compare<'a>(&self, other: &'a Self) -> Option<&'a String> {
        let own = self.cluster.as_ref()?;
        let theirs = other.cluster.as_ref()?;

        let could_be_twins = self.user == other.user && own.name == theirs.name;
        could_be_twins.then_some(&theirs.instance)
    }
}

impl Twins {
    pub fn subscribe(&self) -> watch::Receiver<Vec<Member>> {
        self.0.subscribe()
    }

    /// Whether the host should read its cluster's identity. It should at first, and again when
    /// another host finds a new instance of a cluster of the same name. That happens to a twin
    /// that logs in after the controller has restarted.
    pub fn needs_identity(&self, store: &Store) -> bool {
        let members = self.0.borrow();
        let Some(own) = members.iter().find(|member| member.is(store)) else {
            return true;
        };

        members
            .iter()
            .filter(|other| other.group != own.group)
            .filter_map(|other| own.instance_to_compare(other))
            .any(|instance| !own.compared.contains(instance))
    }

    /// Takes in the identity that a host has read, and groups the host with its twins.
    pub fn identify(&self, store: &Arc<Store>, user: Text, cluster: Option<ClusterId>) {
        self.0.send_modify(|members| {
            let place = find_or_add(members, store, user);
            members[place].cluster = cluster;

            group_with_twins(members, place);
            assign_roles(members, members[place].group);
        });
    }

    pub fn set_connected(&self, store: &Store, is_connected: bool) {
        self.0.send_if_modified(|members| {
            if let Some(member) = members.iter_mut().find(|member| member.is(store)) {
                member.is_connected = is_connected;

                let group = member.group;
                assign_roles(members, group);
            }

            // Subscribers wait for new identities, and this is none.
            false
        });
    }
}

/// Gives the host's place among the members.
fn find_or_add(members: &mut Vec<Member>, store: &Arc<Store>, user: Text) -> usize {
    if let Some(place) = members.iter().position(|member| member.is(store)) {
        return place;
    }

    let place = members.len();
    members.push(Member {
        store: Arc::downgrade(store),
        user,
        cluster: None,
        group: place,
        is_connected: true,
        compared: Vec::new(),
    });
    place
}

/// Compares the member at `place` with all, and merges its twins' groups into its own.
fn group_with_twins(members: &mut [Member], place: usize) {
    let own = &members[place];
    let own_group = own.group;
    let mut compared = Vec::new();
    let mut twin_groups = Vec::new();

    for other in members.iter() {
        if let Some(instance) = own.instance_to_compare(other) {
            compared.push(instance.clone());
            if other.cluster == own.cluster {
                twin_groups.push(other.group);
            }
        }
    }

    members[place].compared = compared;
    for member in members {
        if twin_groups.contains(&member.group) {
            member.group = own_group;
        }
    }
}

/// A member whose host is still polled.
struct Candidate {
    store: Arc<Store>,
    is_connected: bool,
}

/// Leaves one host of `group` to show the cluster. That is the one that does so already, unless it
/// has no link and another has one.
fn assign_roles(members: &[Member], group: usize) {
    let mut candidates = Vec::new();
    for member in members.iter().filter(|member| member.group == group) {
        if let Some(store) = member.store.upgrade() {
            candidates.push(Candidate {
                store,
                is_connected: member.is_connected,
            });
        }
    }

    let rank = |candidate: &&Candidate| (!candidate.is_connected, candidate.store.stands_by());
    let Some(Candidate { store: primary, .. }) = candidates.iter().min_by_key(rank) else {
        return;
    };
    let stores = || candidates.iter().map(|candidate| &candidate.store);

    if primary.stands_by() {
        match stores().find(|store| !store.stands_by()) {
            Some(predecessor) => primary.take_over(predecessor),
            None => primary.change(|snapshot| snapshot.same_as = None),
        }
    }

    let name = primary.snapshot().name().to_owned();
    for store in stores().filter(|store| !Arc::ptr_eq(store, primary)) {
        if store.snapshot().same_as.as_ref() != Some(&name) {
            store.stand_by(name.clone());
        }
    }
}

impl Store {
    pub(in crate::poll) fn stands_by(&self) -> bool {
        self.snapshot().same_as.is_some()
    }

    /// Goes on from where `twin` has stopped, so that no row vanishes and no ending is missed.
    fn take_over(&self, twin: &Self) {
        let tracker = std::mem::take(&mut *twin.tracker());
        *self.tracker() = tracker;
        let rota = std::mem::take(&mut *twin.rota());
        *self.rota() = rota;

        let theirs = Snapshot::clone(&twin.snapshot());
        self.change(|snapshot| {
            snapshot.same_as = None;
            snapshot.mine = theirs.mine;
            snapshot.expired = theirs.expired;
            snapshot.everyone = theirs.everyone;
            snapshot.history = theirs.history;
            snapshot.servers = theirs.servers;
            snapshot.no_accounting = theirs.no_accounting;
            snapshot.recent = theirs.recent;
            snapshot.causes = theirs.causes;
            snapshot.usage = theirs.usage;
            snapshot.nodes = theirs.nodes;
            snapshot.queues = theirs.queues;
            snapshot.placements = theirs.placements;
        });
        self.update_inventory_and_loads();
    }

    /// Drops all that the host named `primary` shows already.
    fn stand_by(&self, primary: String) {
        *self.tracker() = Tracker::default();

        self.change(|snapshot| {
            let old = snapshot.clone();
            let storage = match old.storage {
                Some(configured) if old.host.quotas.is_some() => configured,
                _ => Arc::default(),
            };

            *snapshot = Snapshot {
                link: old.link,
                about: old.about,
                user: old.user,
                skew: old.skew,
                round_trip: old.round_trip,
                telemetry: old.telemetry,
                storage: Some(storage),
                same_as: Some(primary),
                ..Snapshot::new((*old.host).clone())
            };
        });
        self.update_inventory_and_loads();
    }
}
