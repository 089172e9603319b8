//! Parses a listing as it arrives, and only the records that have changed.

use super::row::{FIELDS, Row};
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

/// How many places to try before the map. The second finds the record after one that has changed
/// or gone.
const NEARBY_PLACES: usize = 2;

/// The jobs of the last listing, by the hash of their records. Few change between two polls.
#[derive(Default)]
pub struct Known {
    hasher: RandomState,
    /// In the order of the listing, which is mostly that of the next.
    /// The old format has one hash, of the whole listing.
    hashes: Vec<u64>,
    jobs: Vec<Arc<Job>>,
    /// The place of each hash. It is built only once a record is not where it was.
    places: HashMap<u64, usize>,
    /// How many records could not be parsed. Only the old format keeps this.
    unparsed: usize,
}

impl Known {
    /// The place that a record had in the last listing.
    fn find(&mut self, hash: u64, expected: usize) -> Option<usize> {
        for place in expected..expected + NEARBY_PLACES {
            if self.hashes.get(place) == Some(&hash) {
                return Some(place);
            }
        }

        if self.places.is_empty() {
            self.places.extend(self.hashes.iter().copied().zip(0..));
        }
        self.places.get(&hash).copied()
    }

    /// The jobs of a listing in the old format, if it is the one last given to [`Self::remember`].
    pub fn same_as_last(&self, listing: &[u8]) -> Option<Partial<Vec<Arc<Job>>>> {
        let hash = self.hasher.hash_one(listing);
        if self.hashes != [hash] {
            return None;
        }

        Partial::rows(self.jobs.clone(), self.unparsed)
    }

    /// Remembers a listing in the old format as a whole.
    pub fn remember(&mut self, listing: &[u8], jobs: &Partial<Vec<Arc<Job>>>) {
        self.hashes = vec![self.hasher.hash_one(listing)];
        self.jobs = jobs.value.clone();
        self.unparsed = jobs.gaps.unparsed;
    }
}

/// One listing, while it arrives.
pub struct Listing<'a> {
    token: &'a str,
    records: Records,
    known: &'a mut Known,
    /// Where in the last listing the next record is expected.
    expected: usize,
    has_titles: bool,
    hashes: Vec<u64>,
    jobs: Vec<Arc<Job>>,
    unparsed: usize,
}

impl<'a> Listing<'a> {
    pub fn new(token: &'a str, known: &'a mut Known) -> Self {
        let capacity = known.jobs.len();
        Self {
            token,
            records: fields::records(token),
            known,
            expected: 0,
            has_titles: false,
            hashes: Vec::with_capacity(capacity),
            jobs: Vec::with_capacity(capacity),
            unparsed: 0,
        }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.records.push(chunk, |record| {
            // The titles are never among the known records, and a search for them would be slow.
            let is_first = !self.has_titles && self.jobs.is_empty();
            if is_first && is_titles(record, self.token) {
                self.has_titles = true;
                return true;
            }

            let hash = self.known.hasher.hash_one(record);
            let job = match self.known.find(hash, self.expected) {
                Some(place) => {
                    self.expected = place + 1;
                    self.known.jobs.get(place).cloned()
                }
                None => match fields::cut(&record.to_str_lossy(), self.token) {
                    Cut::Record(fields) => Row::new(fields).job().map(Arc::new),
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

    /// `None` if there were bytes but no record, or if the last record is cut off.
    pub fn finish(self) -> Option<Partial<Vec<Arc<Job>>>> {
        let has_records = self.has_titles || !self.jobs.is_empty();
        if !fields::may_end_with(self.records.rest(), self.token, has_records) {
            return None;
        }

        self.known.places = HashMap::default();
        self.known.hashes = self.hashes;
        self.known.jobs = self.jobs.clone();

        let unparsed = self.unparsed + self.records.dropped();
        Partial::rows(self.jobs, unparsed)
    }
}

fn is_titles(record: &[u8], token: &str) -> bool {
    match fields::cut::<{ FIELDS.len() }>(&record.to_str_lossy(), token) {
        Cut::Record(fields) => fields::is_titles(&fields),
        Cut::Unfinished | Cut::Damaged => false,
    }
}
