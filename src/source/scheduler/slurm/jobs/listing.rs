//! Parses a listing as it arrives, and only the records that have changed.

use super::row::job;
use crate::{
    model::Job,
    source::{
        Partial,
        records::Records,
        scheduler::slurm::fields::{self, Cut},
    },
};
use bstr::ByteSlice;
use foldhash::{HashMap, quality::RandomState};
use std::{hash::BuildHasher, sync::Arc};

/// The jobs of the last listing, by the hash of their records. Few change between two polls.
#[derive(Default)]
pub struct Known {
    hasher: RandomState,
    /// In the order of the listing, which is mostly that of the next.
    hashes: Vec<u64>,
    jobs: Vec<Arc<Job>>,
    /// Built only once a record is not where it was.
    places: HashMap<u64, usize>,
    /// In the old format.
    unparsed: usize,
}

impl Known {
    fn find(&mut self, hash: u64, expected: usize) -> Option<usize> {
        if let Some(near) =
            (expected..expected + 2).find(|&place| self.hashes.get(place) == Some(&hash))
        {
            return Some(near);
        }
        if self.places.is_empty() {
            self.places.extend(self.hashes.iter().copied().zip(0..));
        }
        self.places.get(&hash).copied()
    }

    /// For the old format, which is remembered as a whole.
    pub fn same_as_last(&self, listing: &[u8]) -> Option<Partial<Vec<Arc<Job>>>> {
        if self.hashes != [self.hasher.hash_one(listing)] {
            return None;
        }
        Partial::rows(self.jobs.clone(), self.unparsed)
    }

    pub fn remember(&mut self, listing: &[u8], jobs: &Partial<Vec<Arc<Job>>>) {
        self.hashes = vec![self.hasher.hash_one(listing)];
        self.jobs = jobs.value.clone();
        self.unparsed = jobs.gaps.unparsed;
    }
}

/// Parses a listing as it arrives.
pub struct Listing<'a> {
    token: &'a str,
    records: Records,
    known: &'a mut Known,
    /// Where in the last listing the next record is expected.
    next: usize,
    hashes: Vec<u64>,
    jobs: Vec<Arc<Job>>,
    unparsed: usize,
}

impl<'a> Listing<'a> {
    pub fn new(token: &'a str, known: &'a mut Known) -> Self {
        let (hashes, jobs) = (
            Vec::with_capacity(known.jobs.len()),
            Vec::with_capacity(known.jobs.len()),
        );
        Self {
            token,
            records: Records::ending_with(&format!("{token}\n")),
            known,
            next: 0,
            hashes,
            jobs,
            unparsed: 0,
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.records.push(chunk, |record| {
            let hash = self.known.hasher.hash_one(record);
            let job = match self.known.find(hash, self.next) {
                Some(place) => {
                    self.next = place + 1;
                    self.known.jobs.get(place).cloned()
                }
                None => match fields::cut(&record.to_str_lossy(), self.token) {
                    Cut::Record(fields) => job(fields).map(Arc::new),
                    Cut::Unfinished => return false,
                    Cut::Damaged => None,
                },
            };
            if let Some(job) = job {
                self.hashes.push(hash);
                self.jobs.push(job);
            } else {
                self.unparsed += 1;
            }
            true
        });
    }

    /// `None` if there were bytes but no job, or if the last record is cut off.
    pub fn finish(self) -> Option<Partial<Vec<Arc<Job>>>> {
        if !fields::may_end_with(self.records.rest(), self.token, !self.jobs.is_empty()) {
            return None;
        }
        self.known.places = HashMap::default();
        (self.known.hashes, self.known.jobs) = (self.hashes, self.jobs.clone());
        Partial::rows(self.jobs, self.unparsed + self.records.dropped())
    }
}
