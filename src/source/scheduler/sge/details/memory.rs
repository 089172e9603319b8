//! Remembers where jobs write their logs, which the qmaster forgets the moment they end.

use super::{GridEngine, paths::Layout};
use crate::{
    model::{Job, Text},
    source::{Result, xml::Elements},
};
use foldhash::{HashMap, HashSet, fast::FixedState};
use std::{
    collections::{BTreeMap, VecDeque},
    hash::BuildHasher,
    sync::Arc,
};

/// How many of the started jobs, and of the waiting ones, are looked up. The listing has the
/// waiting jobs in the order in which they will start.
const MAX_STARTED: usize = 2000;
const MAX_WAITING: usize = 200;

/// The record of each job comes with its whole environment.
const JOBS_PER_CALL: usize = 100;

const MAX_JOBS: usize = 10_000;
const MAX_DIRECTORIES: usize = 32;

/// Each job's record starts with this.
const RECORD_START: &str = "<JB_job_number>";

#[derive(Default)]
pub struct LogMemory {
    /// By the job's number.
    jobs: BTreeMap<u64, Remembered>,
    /// Where finished jobs have run, the latest first.
    directories: VecDeque<String>,
}

struct Remembered {
    user: Text,
    /// `None` if the job ended before it was asked about.
    layout: Option<Layout>,
    /// The [`outline`] that it had when it was asked about.
    outline: Option<u64>,
}

impl GridEngine {
    /// Asks about all the new jobs in one call, and about a job again only if it is changed as it
    /// waits. How the user's own were submitted is saved from the same answer.
    pub(in super::super) async fn read_layouts(&self, jobs: &[Arc<Job>]) -> Result<()> {
        let new = self.log_memory.lock().await.unknown(jobs);
        if new.is_empty() {
            return Ok(());
        }

        let numbers: Vec<_> = new.iter().map(|job| job.number).collect();
        let records = self.records(&numbers).await?.unwrap_or_default();

        self.save_originals(&records).await;
        self.saved_jobs.lock().await.make_room(jobs);

        let mut memory = self.log_memory.lock().await;
        memory.learn(&new, &records);
        memory.forget_the_oldest(jobs);
        Ok(())
    }
}

impl LogMemory {
    /// One entry for each of the next jobs to ask about.
    pub fn unknown<'a>(&self, jobs: &'a [Arc<Job>]) -> Vec<&'a Job> {
        let started = jobs.iter().filter(|job| job.state.is_started());
        let waiting = jobs.iter().filter(|job| job.state.is_waiting());
        let mut numbers = HashSet::default();

        started
            .take(MAX_STARTED)
            .chain(waiting.take(MAX_WAITING))
            .filter(|job| numbers.insert(job.number) && !self.knows(job))
            .take(JOBS_PER_CALL)
            .map(Arc::as_ref)
            .collect()
    }

    fn knows(&self, job: &Job) -> bool {
        let Some(remembered) = self.jobs.get(&job.number) else {
            return false;
        };

        let outlines = remembered.outline.zip(outline(job));
        outlines.is_none_or(|(then, now)| then == now)
    }

    /// `records` is what `qstat -xml -j` has said of the jobs that it was `asked` about.
    pub fn learn(&mut self, asked: &[&Job], records: &str) {
        let mut layouts: HashMap<_, _> = records
            .split(RECORD_START)
            .skip(1)
            .filter_map(numbered_layout)
            .collect();

        for job in asked {
            let earlier = self.layout_of(job).cloned();
            let remembered = Remembered {
                user: job.user.clone(),
                layout: layouts.remove(&job.number).or(earlier),
                outline: outline(job),
            };
            self.jobs.insert(job.number, remembered);
        }
    }

    fn forget_the_oldest(&mut self, listed: &[Arc<Job>]) {
        let mut excess = self.jobs.len().saturating_sub(MAX_JOBS);
        if excess == 0 {
            return;
        }

        let listed: HashSet<_> = listed.iter().map(|job| job.number).collect();
        self.jobs.retain(|number, _| {
            let is_forgotten = excess > 0 && !listed.contains(number);
            excess -= usize::from(is_forgotten);
            !is_forgotten
        });
    }

    pub fn note_directory(&mut self, directory: &str) {
        self.directories.retain(|known| known != directory);
        self.directories.push_front(directory.to_owned());
        self.directories.truncate(MAX_DIRECTORIES);
    }

    pub(super) fn layout_of(&self, job: &Job) -> Option<&Layout> {
        self.jobs.get(&job.number)?.layout_if_of(&job.user)
    }

    /// Those of the other jobs of `user`, the newest first.
    pub(super) fn layouts_of_user(&self, user: &str) -> impl Iterator<Item = &Layout> {
        let newest_first = self.jobs.values().rev();
        newest_first.filter_map(move |job| job.layout_if_of(user))
    }

    pub(super) fn directories(&self) -> impl Iterator<Item = &str> {
        self.directories.iter().map(String::as_str)
    }
}

impl Remembered {
    fn layout_if_of(&self, user: &str) -> Option<&Layout> {
        self.layout.as_ref().filter(|_| self.user == user)
    }
}

/// A hash of the request that the listing shows of a waiting job. Once a job has started, the listing
/// shows what it was given instead.
fn outline(job: &Job) -> Option<u64> {
    let names = (&job.name, &job.queue, &job.account);
    let amounts = (job.time_limit, job.memory, job.cpus, job.gpus);
    let hash = FixedState::default().hash_one((names, amounts));

    job.state.is_waiting().then_some(hash)
}

/// `record` is what follows [`RECORD_START`].
fn numbered_layout(record: &str) -> Option<(u64, Layout)> {
    let (number, rest) = record.split_once("</JB_job_number>")?;

    Some((number.parse().ok()?, Layout::of(&Elements::parse(rest))))
}
