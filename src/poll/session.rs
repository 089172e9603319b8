//! One connection to a host. Each method reads one source once and publishes the result.

use super::{Lookup, Reading, Snapshot, Storage, Store, Update, tracker::Lookback};
use crate::{
    config::QuotaPath,
    model::{Job, JobState, Text, Time, text},
    source::{self, Error, HistoryQuery, Partial, Scheduler, Site},
};
use std::sync::Arc;
use tokio::sync::Mutex;

/// How many jobs' devices are looked up at once. Each is one small call.
const PLACEMENTS: usize = 24;
const MAX_HISTORY: usize = 100_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Whose {
    Mine,
    Everyone,
}

pub struct Session {
    pub site: Site,
    pub store: Arc<Store>,
    /// The start of the history that has been read, and when its end was.
    history: Mutex<Option<(Time, Time)>>,
}

impl Session {
    pub(super) fn new(site: Site, store: Arc<Store>) -> Self {
        Self {
            site,
            store,
            history: Mutex::default(),
        }
    }

    pub fn scheduler(&self) -> source::Result<&dyn Scheduler> {
        if let Some(fault) = &self.site.about.scheduler_fault {
            return Err(fault.clone());
        }
        self.site.scheduler.as_deref().ok_or_else(|| {
            Error::Unsupported(
                "no scheduler was found there. If it needs `module load`, give the host a `setup` line".to_owned(),
            )
        })
    }

    pub(super) fn host_time(&self) -> Time {
        self.store.now().saturating_add(self.site.machine.skew())
    }

    pub(super) fn record<T>(
        &self,
        result: source::Result<Partial<T>>,
        reading: impl FnOnce(&mut Snapshot) -> &mut Reading<T>,
    ) {
        self.store.change(|snapshot| {
            (snapshot.skew, snapshot.round_trip) =
                (self.site.machine.skew(), self.site.machine.round_trip());
            reading(snapshot).record(result, self.store.now());
        });
    }

    pub async fn read_nodes(&self) {
        let Ok(scheduler) = self.scheduler() else {
            return;
        };
        let nodes = scheduler.nodes().await.map(|mut nodes| {
            nodes
                .value
                .sort_by_cached_key(|node| text::natural_key(&node.name));
            nodes.map(|nodes| Arc::new(nodes.into_iter().map(Arc::new).collect()))
        });
        self.record(nodes, |snapshot| &mut snapshot.nodes);
        self.store.derive();
    }

    pub async fn read_queues(&self) {
        let Ok(scheduler) = self.scheduler() else {
            return;
        };
        let queues = scheduler.queues(&self.store.snapshot().user).await;
        self.record(queues.map(|queues| queues.map(Arc::new)), |snapshot| {
            &mut snapshot.queues
        });
        self.store.derive();
    }

    /// The running GPU jobs whose devices are worth looking up and not yet known: mine, those on
    /// measured nodes, and all if there are few.
    pub(super) fn unplaced(snapshot: &Snapshot) -> Vec<Arc<Job>> {
        if snapshot.inventory.gpus.is_empty() {
            return Vec::new();
        }
        let holders = || {
            snapshot.known_jobs().filter(|job| {
                job.state == JobState::Running && job.uses_gpus() && job.placements.is_empty()
            })
        };
        let few = holders().nth(PLACEMENTS).is_none();
        let is_measured = |node: &Text| {
            snapshot
                .inventory
                .with_readings()
                .any(|gpu| gpu.node.name == *node)
        };
        let matters = |job: &&Arc<Job>| {
            few || (!snapshot.inventory.measured.is_empty()
                && job.node_names().iter().any(is_measured))
        };
        holders()
            .filter(|job| !snapshot.placements.contains_key(&job.id))
            .filter(matters)
            .take(PLACEMENTS)
            .cloned()
            .collect()
    }

    pub async fn read_placements(&self) {
        let snapshot = self.store.snapshot();
        let (Ok(scheduler), jobs) = (self.scheduler(), Self::unplaced(&snapshot)) else {
            return;
        };
        if jobs.is_empty() && snapshot.placements.is_empty() {
            return;
        }
        // A job that was requeued may be elsewhere now.
        let still = |job: &&Arc<Job>| job.state.is_started();
        let mut placements: foldhash::HashMap<_, _> = snapshot
            .known_jobs()
            .filter(still)
            .filter_map(|job| Some((job.id.clone(), snapshot.placements.get(&job.id)?.clone())))
            .collect();
        // A job is asked about once, even if that fails.
        for job in jobs {
            let found = scheduler.placements(&job).await;
            let doubt = found
                .as_ref()
                .err()
                .map(|error| format!("which GPUs job {} holds is unknown: {error}", job.id));
            if doubt.is_some() {
                self.store.doubt(Lookup::Placements, doubt);
            }
            placements.insert(job.id.clone(), found.unwrap_or_default());
        }
        if placements.values().all(|places| !places.is_empty()) {
            self.store.doubt(Lookup::Placements, None);
        }

        if placements != *snapshot.placements {
            self.store
                .change(|snapshot| snapshot.placements = Arc::new(placements));
            self.store.derive();
        }
    }

    /// Reads the window once, and from then on only its last minutes.
    pub async fn read_history(&self, seconds: u64, whose: Whose) {
        const OVERLAP: Time = 180;
        let Ok(scheduler) = self.scheduler() else {
            return;
        };
        let mut covered = self.history.lock().await;
        let (now, snapshot) = (self.host_time(), self.store.snapshot());
        let start = now.saturating_sub_unsigned(seconds).max(0);
        let since = covered
            .filter(|&(from, _)| from <= start)
            .map_or(start, |(_, until)| until - OVERLAP);
        let user = (whose == Whose::Mine).then_some(snapshot.user.as_str());
        let answer = scheduler.history(HistoryQuery::Since(user, since)).await;
        let failure = answer.as_ref().err().cloned();
        let Partial {
            value: mut fresh,
            gaps,
        } = answer.unwrap_or_default();
        if failure.is_none() && gaps.unparsed == 0 {
            *covered = Some((start, now));
        }

        let seen = self.store.tracker().finished(whose);
        // Some accounting records a cancel as the signal that carried it out.
        let cancelled: foldhash::HashSet<_> = seen
            .iter()
            .filter(|job| job.state == JobState::Cancelled)
            .map(|job| job.parsed_id)
            .collect();
        fresh
            .iter_mut()
            .filter(|job| job.signal.is_some() && cancelled.contains(&job.parsed_id))
            .for_each(|job| job.state = JobState::Cancelled);
        let earlier = snapshot
            .history
            .value
            .iter()
            .flat_map(|jobs| jobs.iter().cloned());
        let known = fresh.into_iter().map(Arc::new).chain(earlier).chain(seen);
        let mut jobs = distinct(known.filter(|job| job.ended >= Some(start)).collect());
        jobs.truncate(MAX_HISTORY);

        self.store.change(|snapshot| {
            snapshot.no_accounting = None;
            match failure {
                None => {}
                Some(Error::Unsupported(why)) => snapshot.no_accounting = Some(why),
                // What is known is still shown, but is no fresher for it.
                Some(error) => {
                    snapshot.history.value = Some(Arc::new(jobs));
                    return snapshot.history.record(Err(error), self.store.now());
                }
            }
            snapshot.history.record(
                Ok(Partial {
                    value: Arc::new(jobs),
                    gaps,
                }),
                self.store.now(),
            );
        });
    }

    /// Asks accounting how the jobs that vanished from the queue ended.
    pub(super) async fn resolve_endings(&self) {
        let lookback = self.store.tracker().lookback();
        let (Ok(scheduler), Some(lookback)) = (self.scheduler(), lookback) else {
            return;
        };

        let user = self.store.snapshot().user.clone();
        let found = match lookback {
            Lookback::Job(id) => match scheduler.target(&id) {
                Some(target) => scheduler.history(HistoryQuery::Job(&target)).await,
                None => Ok(Partial::default()),
            },
            Lookback::Since(time) => {
                scheduler
                    .history(HistoryQuery::Since(Some(&user), time))
                    .await
            }
        };

        let notices = self
            .store
            .tracker()
            .resolve(found.map(|found| found.value), self.host_time());
        notices
            .into_iter()
            .for_each(|notice| self.store.tell(Update::Notice(notice)));
    }

    /// The configured paths, or the usual ones. Earlier readings of them are kept.
    pub async fn find_paths(&self) -> Vec<QuotaPath> {
        let snapshot = self.store.snapshot();
        let found = match &snapshot.host.quotas {
            Some(paths) => Ok(paths.clone()),
            None => self.site.machine.usual_paths().await,
        };
        let failure = found
            .as_ref()
            .err()
            .map(|error| format!("cannot search for the usual paths: {error}"));
        let paths = found.unwrap_or_else(|_| {
            vec![QuotaPath {
                path: "~".to_owned(),
                ..QuotaPath::default()
            }]
        });

        let storage = |path: &QuotaPath| {
            snapshot
                .paths()
                .iter()
                .find(|known| known.path == *path)
                .cloned()
                .unwrap_or_else(|| Storage {
                    path: path.clone(),
                    ..Storage::default()
                })
        };
        self.store.change(|snapshot| {
            snapshot.storage = Some(Arc::new(paths.iter().map(storage).collect()));
            snapshot.search_failure = failure;
        });
        paths
    }

    pub(super) fn change_path(&self, path: &QuotaPath, mut change: impl FnMut(&mut Storage)) {
        self.store.change(|snapshot| {
            snapshot
                .storage
                .iter_mut()
                .flat_map(Arc::make_mut)
                .filter(|storage| storage.path == *path)
                .for_each(&mut change)
        });
    }

    /// Says whether it got a reading.
    pub async fn read_quota(&self, path: &QuotaPath) -> bool {
        let (result, now) = (self.site.machine.quotas(path).await, self.store.now());
        self.change_path(path, |storage| {
            storage
                .earlier
                .extend(result.iter().map(|quotas| (now, quotas.value.clone())));
            storage
                .earlier
                .drain(..storage.earlier.len().saturating_sub(Storage::TREND));
            storage.reading.record(result.clone(), now);
        });
        result.is_ok()
    }
}

/// One record for each job, the highest id first. An id that has come round again is another job.
fn distinct(mut records: Vec<Arc<Job>>) -> Vec<Arc<Job>> {
    // Of two records of one job the first is kept: accounting knows more than the queue did.
    records.sort_by_key(|job| {
        (
            std::cmp::Reverse(job.parsed_id),
            job.vanished,
            job.usage.is_none(),
        )
    });

    let is_before = |first: &Job, second: &Job| first.ended < second.submitted.or(second.started);
    let is_same = |a: &Job, b: &Job| {
        a.server == b.server && a.user == b.user && !is_before(a, b) && !is_before(b, a)
    };

    let mut jobs: Vec<Arc<Job>> = Vec::with_capacity(records.len());
    for record in records {
        let mut same_id = jobs
            .iter()
            .rev()
            .take_while(|job| job.parsed_id == record.parsed_id);
        if !same_id.any(|job| **job == *record || is_same(job, &record)) {
            jobs.push(record);
        }
    }
    jobs
}
