//! Reads the queue. My jobs and everyone's are asked for side by side, so that a slow listing
//! delays no quick one.

mod departures;

use super::{Reading, Session, Snapshot, Whose};
use crate::{
    model::Jobs,
    source::{self, Partial},
};
use std::sync::{Arc, atomic::Ordering};

/// How a listing stands to the others, by when they began.
#[derive(Clone, Copy, PartialEq)]
enum Recency {
    Newest,
    /// One that began later has given my jobs already, so only the other users' jobs are news.
    Overtaken,
}

impl Session {
    /// Returns the listing as the scheduler gave it. The snapshot gets it as it is shown.
    pub async fn read_jobs(&self, whose: Whose) -> source::Result<Jobs> {
        let listings = &self.store.listings;
        let mut unreadable = match whose {
            Whose::Mine => listings.mine.lock().await,
            Whose::Everyone => listings.everyone.lock().await,
        };
        let turn = listings.begun.fetch_add(1, Ordering::Relaxed) + 1;

        let user = self.store.snapshot().user.clone();
        let mut listing = match self.scheduler()?.jobs(whose.only_user(&user)).await {
            Ok(listing) => listing,
            Err(error) => {
                self.record(Err(error.clone()), |snapshot| match whose {
                    Whose::Mine => &mut snapshot.mine,
                    Whose::Everyone => &mut snapshot.everyone,
                });
                return Err(error);
            }
        };

        let is_everyones = whose == Whose::Everyone;
        unreadable.restore(&mut listing, self.store.snapshot().jobs(is_everyones));
        let listing = listing.map(Arc::new);

        let newest_so_far = listings.newest.fetch_max(turn, Ordering::Relaxed);
        if newest_so_far < turn {
            self.publish(&listing, whose, Recency::Newest);
        } else if is_everyones {
            self.publish(&listing, whose, Recency::Overtaken);
        }
        Ok(listing.value)
    }

    fn publish(&self, listing: &Partial<Jobs>, whose: Whose, recency: Recency) {
        let before = self.store.snapshot();
        if before.same_as.is_some() {
            return;
        }

        let jobs = match recency {
            Recency::Newest => listing.value.clone(),
            Recency::Overtaken => self.with_my_newest_jobs(&listing.value, &before),
        };
        let now = self.host_time();
        let tracked = self.store.tracker().update(&jobs, whose, &before, now);

        let everyone = tracked.everyone.as_ref();
        let mine_changed = differs(&tracked.mine, &before.mine);
        let any_change =
            mine_changed || everyone.is_some_and(|jobs| differs(jobs, &before.everyone));

        let with_gaps = |value| {
            let gaps = listing.gaps.clone();
            Ok(Partial { value, gaps })
        };
        self.change_snapshot(|snapshot| {
            if any_change {
                snapshot.servers.note(&jobs);
            }
            if let Some(everyone) = tracked.everyone {
                snapshot
                    .everyone
                    .record(with_gaps(everyone), self.store.now());
            }
            if recency == Recency::Newest {
                snapshot
                    .mine
                    .record(with_gaps(tracked.mine), self.store.now());
                snapshot.expired = tracked.expired;
            }
        });

        let has_news = mine_changed || !tracked.notices.is_empty();
        self.store.notify(tracked.notices);
        if has_news && self.store.has_listener() {
            self.store.update_recent();
        }
        if any_change {
            self.store.update_inventory_and_loads();
        }
    }

    fn with_my_newest_jobs(&self, overtaken: &Jobs, snapshot: &Snapshot) -> Jobs {
        let mine = self.store.tracker().listed();
        let others = overtaken.iter().filter(|job| job.user != snapshot.user);
        Arc::new(others.chain(mine.iter()).cloned().collect())
    }
}

/// The tracker gives back the same list if nothing in it has changed.
fn differs(new: &Jobs, old: &Reading<Jobs>) -> bool {
    old.value.as_ref().is_none_or(|old| !Arc::ptr_eq(old, new))
}
