//! Reads the queue. My jobs and everyone's are asked for side by side, so that a slow listing delays no quick one.

use super::{Reading, Session, Update, Whose, tracker::Tracked};
use crate::{
    model::{Job, JobIndex, Jobs, Text},
    source::{self, Partial},
};
use foldhash::HashSet;
use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};
use tokio::sync::Mutex;

#[derive(Default)]
pub struct Listings {
    /// Each is locked for its whole call, so two of a kind never overlap.
    mine: Mutex<Holdover>,
    everyone: Mutex<Holdover>,
    /// How many have begun, and which of those last gave my jobs.
    begun: AtomicU64,
    newest: AtomicU64,
}

/// A job whose record can no longer be parsed has not ended. It stays as it was last seen.
#[derive(Default)]
struct Holdover {
    /// `None` before the first listing, which may follow those of a twin.
    unparsed: Option<usize>,
    ids: HashSet<Text>,
}

impl Holdover {
    fn fill(&mut self, listing: &mut Partial<Vec<Arc<Job>>>, before: &Reading<Jobs>) {
        let unparsed = listing.gaps.unparsed;
        let has_grown = unparsed
            > self
                .unparsed
                .replace(unparsed)
                .unwrap_or(before.gaps.unparsed);
        if unparsed == 0 {
            return self.ids.clear();
        }

        let fresh = JobIndex::new(&listing.value);
        let is_missing = |job: &&Arc<Job>| {
            let tasks = job.array.as_ref().map(|array| &array.tasks);
            !job.is_over() && fresh.with_tasks(job.parsed_id.number, tasks).is_empty()
        };
        let missing = before
            .value
            .iter()
            .flat_map(|jobs| jobs.iter())
            .filter(is_missing);
        let held: Vec<_> = missing
            .filter(|job| has_grown || self.ids.contains(&job.id))
            .cloned()
            .collect();

        self.ids = held.iter().map(|job| job.id.clone()).collect();
        listing.value.extend(held);
    }
}

impl Session {
    /// Returns the listing as the scheduler gave it. The snapshot gets it as it is shown.
    pub async fn read_jobs(&self, whose: Whose) -> source::Result<Jobs> {
        let listings = &self.store.listings;
        let mut holdover = if whose == Whose::Mine {
            listings.mine.lock().await
        } else {
            listings.everyone.lock().await
        };
        let turn = listings.begun.fetch_add(1, Ordering::Relaxed) + 1;

        let user = self.store.snapshot().user.clone();
        let mut listing = match self
            .scheduler()?
            .jobs((whose == Whose::Mine).then_some(&user))
            .await
        {
            Ok(listing) => listing,
            Err(error) => {
                self.record(Err(error.clone()), |snapshot| {
                    if whose == Whose::Mine {
                        &mut snapshot.mine
                    } else {
                        &mut snapshot.everyone
                    }
                });
                return Err(error);
            }
        };
        holdover.fill(
            &mut listing,
            self.store.snapshot().jobs(whose == Whose::Everyone),
        );

        let listing = listing.map(Arc::new);
        let is_newest = listings.newest.fetch_max(turn, Ordering::Relaxed) < turn;
        if is_newest || whose == Whose::Everyone {
            self.publish(&listing, whose, is_newest);
        }
        Ok(listing.value)
    }

    /// Of a listing that a later one has overtaken, only the other users' jobs are news.
    fn publish(&self, listing: &Partial<Jobs>, whose: Whose, is_newest: bool) {
        let before = self.store.snapshot();
        if before.same_as.is_some() {
            return;
        }

        let mut jobs = listing.value.clone();
        if !is_newest {
            let others = jobs.iter().filter(|job| job.user != before.user);
            jobs = Arc::new(
                others
                    .chain(self.store.tracker().listed().iter())
                    .cloned()
                    .collect(),
            );
        }
        let Tracked {
            mine,
            everyone,
            notices,
        } = self
            .store
            .tracker()
            .update(&jobs, whose, &before, self.host_time());

        let changed = |new: &Jobs, old: &Reading<Jobs>| {
            old.value.as_ref().is_none_or(|old| !Arc::ptr_eq(old, new))
        };
        let any_change = changed(&mine, &before.mine)
            || everyone
                .as_ref()
                .is_some_and(|jobs| changed(jobs, &before.everyone));

        let reading = |value| {
            Ok(Partial {
                value,
                gaps: listing.gaps.clone(),
            })
        };
        match everyone {
            Some(everyone) if !is_newest => {
                self.record(reading(everyone), |snapshot| &mut snapshot.everyone)
            }
            everyone => self.record(reading(mine), |snapshot| {
                if let Some(everyone) = everyone {
                    snapshot
                        .everyone
                        .record(reading(everyone), self.store.now());
                }
                &mut snapshot.mine
            }),
        }

        notices
            .into_iter()
            .for_each(|notice| self.store.tell(Update::Notice(notice)));
        if any_change {
            self.store.derive();
        }
    }
}
