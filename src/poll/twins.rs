//! Hosts that are one cluster and one user. One of them shows it, and another takes over if that one goes.

use super::{Lookup, Session, Store};
use crate::{
    model::Text,
    source::{self, ClusterId, Error},
};
use std::sync::{Arc, Weak};
use tokio::sync::watch;

#[derive(Default)]
pub struct Twins(watch::Sender<Vec<Member>>);

pub struct Member {
    store: Weak<Store>,
    user: Text,
    /// `None` if nothing tells its cluster from others.
    cluster: Option<ClusterId>,
    /// Hosts that were once found to be twins stay so, whatever their controller does later.
    group: usize,
    is_connected: bool,
    /// The instances of others that it has been compared with afresh.
    compared: Vec<String>,
}

impl Member {
    fn is(&self, store: &Store) -> bool {
        std::ptr::eq(self.store.as_ptr(), store)
    }

    /// The instance of `other`, if the two could be one cluster.
    fn rival<'a>(&self, other: &'a Self) -> Option<&'a String> {
        let (own, theirs) = self.cluster.as_ref().zip(other.cluster.as_ref())?;
        (self.user == other.user && own.name == theirs.name).then_some(&theirs.instance)
    }
}

impl Twins {
    pub fn subscribe(&self) -> watch::Receiver<Vec<Member>> {
        self.0.subscribe()
    }

    /// Whether the host should read its cluster's identity: at first, and when a host with a cluster of the same
    /// name has found another instance, as one does that logs in after the controller has restarted.
    pub fn needs_identity(&self, store: &Store) -> bool {
        let members = self.0.borrow();
        let Some(own) = members.iter().find(|member| member.is(store)) else {
            return true;
        };

        let others = members.iter().filter(|other| other.group != own.group);
        others
            .filter_map(|other| own.rival(other))
            .any(|instance| !own.compared.contains(instance))
    }

    fn identify(&self, store: &Arc<Store>, user: Text, cluster: Option<ClusterId>) {
        self.0.send_modify(|members| {
            let place = members
                .iter()
                .position(|member| member.is(store))
                .unwrap_or(members.len());
            if place == members.len() {
                let store = Arc::downgrade(store);
                members.push(Member {
                    store,
                    user,
                    cluster: None,
                    group: place,
                    is_connected: true,
                    compared: Vec::new(),
                });
            }
            members[place].cluster = cluster;

            let own = &members[place];
            let compared = members
                .iter()
                .filter_map(|other| own.rival(other))
                .cloned()
                .collect();
            let is_twin =
                |other: &&Member| own.rival(other).is_some() && other.cluster == own.cluster;
            let merged: Vec<_> = members
                .iter()
                .filter(is_twin)
                .map(|other| other.group)
                .collect();
            let group = own.group;

            members[place].compared = compared;
            members
                .iter_mut()
                .filter(|member| merged.contains(&member.group))
                .for_each(|member| member.group = group);
            settle(members, group);
        });
    }

    pub fn set_connected(&self, store: &Store, is_connected: bool) {
        self.0.send_if_modified(|members| {
            let Some(member) = members.iter_mut().find(|member| member.is(store)) else {
                return false;
            };
            member.is_connected = is_connected;

            let group = member.group;
            settle(members, group);
            false
        });
    }
}

/// Leaves one host of `group` to show the cluster: the one that does already, unless another has a link and it has none.
fn settle(members: &[Member], group: usize) {
    let members = members.iter().filter(|member| member.group == group);
    let stores: Vec<_> = members
        .filter_map(|member| Some((member.store.upgrade()?, member.is_connected)))
        .collect();
    let stands_by = |store: &Store| store.snapshot().same_as.is_some();

    let best = stores
        .iter()
        .min_by_key(|(store, is_connected)| (!is_connected, stands_by(store)));
    let Some((shower, _)) = best else { return };
    if stands_by(shower) {
        shower.take_over(
            stores
                .iter()
                .map(|(store, _)| store.as_ref())
                .find(|store| !stands_by(store)),
        );
    }

    let name = shower.snapshot().name().to_owned();
    for (store, _) in stores
        .iter()
        .filter(|(store, _)| !Arc::ptr_eq(store, shower))
    {
        if store.snapshot().same_as.as_ref() != Some(&name) {
            store.stand_by(name.clone());
        }
    }
}

impl Session {
    pub(super) async fn read_identity(&self) -> source::Result<Option<ClusterId>> {
        match self.scheduler()?.cluster().await {
            Err(Error::Unsupported(_)) => Ok(None),
            result => result,
        }
    }

    pub(super) fn record_identity(&self, identity: source::Result<Option<ClusterId>>) {
        let doubt = identity
            .as_ref()
            .err()
            .map(|error| format!("another host may show the same cluster: {error}"));
        self.store.doubt(Lookup::Identity, doubt);

        if let Ok(cluster) = identity {
            self.store
                .context
                .twins
                .identify(&self.store, self.site.about.user.clone(), cluster);
        }
    }
}
