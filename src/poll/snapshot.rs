//! All that is known of one host at one moment. The screen and the reports both read this.

use crate::{
    config::{Connect, Host, QuotaPath},
    model::{
        Gpu, GpuStatus, Inventory, Job, Jobs, Node, Nodes, Offer, Placement, QueueLoad, Queues,
        Quota, Telemetry, Text, Time,
        filter::{Field, Subject},
        text, units,
    },
    source::{self, Gaps, HostInfo, Partial, SchedulerInfo},
};
use foldhash::HashMap;
use std::{collections::BTreeMap, sync::Arc, time::Duration};

#[derive(Debug, Clone, PartialEq)]
pub enum Link {
    /// Not touched until the user asks. An on-demand host that did not answer says why.
    Resting(Option<String>),
    Connecting,
    Up,
    /// It will be tried again.
    Retrying(String),
    /// It waits to be asked, as another try could lock the account.
    Stopped(String),
}

/// The last good value of a source, and the failure since, if any.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading<T> {
    pub value: Option<T>,
    /// By our clock.
    pub at: Time,
    pub error: Option<String>,
    /// What the value lacks.
    pub gaps: Gaps,
    /// `None` while it is not polled.
    pub pace: Option<Duration>,
}

impl<T> Default for Reading<T> {
    fn default() -> Self {
        Self {
            value: None,
            at: 0,
            error: None,
            gaps: Gaps::default(),
            pace: None,
        }
    }
}

impl<T> Reading<T> {
    pub fn record(&mut self, result: source::Result<Partial<T>>, now: Time) {
        match result {
            Ok(Partial { value, gaps }) => {
                *self = Self {
                    value: Some(value),
                    at: now,
                    error: None,
                    gaps,
                    pace: self.pace,
                }
            }
            Err(error) => self.error = Some(error.to_string()),
        }
    }

    /// `None` unless its source has answered once. History has a value before that: what the queue remembers.
    pub fn age(&self, now: Time) -> Option<u64> {
        self.value
            .as_ref()
            .filter(|_| self.at > 0)
            .map(|_| units::between(self.at, now))
    }

    /// It has failed, or its next value is overdue.
    pub fn is_stale(&self, now: Time) -> bool {
        self.error.is_some()
            || self
                .age(now)
                .zip(self.pace)
                .is_some_and(|(age, pace)| age > 2 * pace.as_secs() + 5)
    }

    /// The same without its value, so that readings of all kinds can be listed together.
    pub fn status(&self) -> Reading<()> {
        Reading {
            value: self.value.as_ref().map(drop),
            at: self.at,
            error: self.error.clone(),
            gaps: self.gaps.clone(),
            pace: self.pace,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Storage {
    pub path: QuotaPath,
    pub reading: Reading<Vec<Quota>>,
    /// The last readings, for the trend.
    pub earlier: Vec<(Time, Vec<Quota>)>,
}

impl Storage {
    pub const TREND: usize = 12;

    /// The quota that will stop writes first.
    pub fn tightest(&self) -> Option<&Quota> {
        let share = |quota: &Quota| quota.fuller().share().unwrap_or(0.0);
        self.reading.value.as_ref()?.iter().max_by(|a, b| {
            a.state()
                .cmp(&b.state())
                .then(share(a).total_cmp(&share(b)))
        })
    }

    /// What the quota tool said, if it failed and left only `df`.
    pub fn tool_failure(&self) -> Option<&String> {
        self.reading
            .value
            .iter()
            .flatten()
            .find(|quota| quota.tool_failed)
            .map(|quota| &quota.note)
    }

    /// Why the figures may not be the whole truth.
    pub fn doubt(&self) -> Option<String> {
        let unreliable = self
            .reading
            .value
            .iter()
            .flatten()
            .any(|quota| quota.unreliable);
        self.tool_failure()
            .cloned()
            .or_else(|| {
                unreliable.then(|| "a server is down, so the figures may be low".to_owned())
            })
            .or_else(|| self.reading.gaps.all().next())
    }

    /// Growth an hour of the fuller side of `quota`, and the seconds until it is full if it has only grown.
    pub fn trend(&self, quota: &Quota) -> Option<(f64, Option<u64>)> {
        let used = |(at, quotas): &(Time, Vec<Quota>)| {
            let same = quotas
                .iter()
                .find(|old| old.scope == quota.scope && old.owner == quota.owner)?;
            Some((
                *at,
                if quota.files_are_fuller() {
                    same.files.used?
                } else {
                    same.bytes.used?
                },
            ))
        };
        let points: Vec<_> = self.earlier.iter().filter_map(used).collect();
        let (&(from, first), &(to, last)) = (points.first()?, points.last()?);
        if to - from < 60 || first == last {
            return None;
        }
        let rate = (last as f64 - first as f64) / (to - from) as f64;
        let steady = points.is_sorted_by_key(|point| point.1)
            && points
                .windows(2)
                .filter(|pair| pair[1].1 > pair[0].1)
                .count()
                >= 2;
        let limit = [quota.fuller().soft, quota.fuller().hard]
            .into_iter()
            .flatten()
            .find(|&limit| limit > last);
        Some((
            rate * 3600.0,
            limit
                .filter(|_| steady)
                .map(|limit| ((limit - last) as f64 / rate) as u64),
        ))
    }
}

impl Subject for Storage {
    fn any(&self, field: Field, test: &impl Fn(&str) -> bool) -> bool {
        match field {
            Field::Name => {
                test(&self.path.path)
                    || self.tightest().is_some_and(|quota| test(&quota.filesystem))
            }
            Field::State => self
                .tightest()
                .is_some_and(|quota| test(quota.state().into())),
            _ => false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lookup {
    /// Which devices a job holds.
    Placements,
    /// Which cluster this is.
    Identity,
}

#[derive(Debug, Clone)]
pub struct Snapshot {
    pub host: Arc<Host>,
    pub link: Link,
    pub about: Option<Arc<HostInfo>>,
    /// The user whose jobs count as "mine".
    pub user: Text,
    /// The host that already shows this cluster for this user.
    pub same_as: Option<String>,
    pub skew: i64,
    pub round_trip: Option<Duration>,
    pub mine: Reading<Jobs>,
    pub everyone: Reading<Jobs>,
    pub history: Reading<Jobs>,
    /// Why the history is only what hpctop and the queue remember.
    pub no_accounting: Option<String>,
    pub nodes: Reading<Nodes>,
    pub queues: Reading<Arc<Queues>>,
    /// One for each queue.
    pub loads: Arc<Vec<QueueLoad>>,
    /// The host's own.
    pub telemetry: Reading<Vec<Arc<Telemetry>>>,
    pub node_telemetry: BTreeMap<Text, Reading<Vec<Arc<Telemetry>>>>,
    pub placements: Arc<HashMap<Text, Vec<Placement>>>,
    pub inventory: Arc<Inventory>,
    /// `None` until the paths are known.
    pub storage: Option<Arc<Vec<Storage>>>,
    /// Why the usual paths could not be searched for, which leaves only the home directory.
    pub search_failure: Option<String>,
    /// The lookups that belong to no one source and have failed, with what that leaves unknown.
    pub doubts: BTreeMap<Lookup, String>,
}

impl Snapshot {
    pub fn new(host: Host) -> Self {
        Self {
            link: if host.connect == Connect::OnDemand {
                Link::Resting(None)
            } else {
                Link::Connecting
            },
            host: Arc::new(host),
            about: None,
            user: Text::default(),
            same_as: None,
            skew: 0,
            round_trip: None,
            mine: Reading::default(),
            everyone: Reading::default(),
            history: Reading::default(),
            no_accounting: None,
            nodes: Reading::default(),
            queues: Reading::default(),
            loads: Arc::default(),
            telemetry: Reading::default(),
            node_telemetry: BTreeMap::new(),
            placements: Arc::default(),
            inventory: Arc::default(),
            storage: None,
            search_failure: None,
            doubts: BTreeMap::new(),
        }
    }

    pub fn name(&self) -> &str {
        &self.host.name
    }

    /// `None` too while another host shows the same cluster.
    pub fn scheduler(&self) -> Option<&SchedulerInfo> {
        self.about
            .as_ref()?
            .scheduler
            .as_ref()
            .filter(|_| self.same_as.is_none())
    }

    /// Why its scheduler's tools could not be identified.
    pub fn scheduler_fault(&self) -> Option<&source::Error> {
        self.about.as_ref()?.scheduler_fault.as_ref()
    }

    /// False once it is known to have no jobs and nodes of its own to show.
    pub fn may_be_scheduled(&self) -> bool {
        self.about.is_none()
            || self.scheduler().is_some()
            || (self.scheduler_fault().is_some() && self.same_as.is_none())
    }

    /// Our `now` by the host's clock, in which all its jobs' times are.
    pub fn clock(&self, now: Time) -> Time {
        now.saturating_add(self.skew)
    }

    /// Whether what `reading` holds may have changed unseen.
    pub fn is_old(&self, reading: &Reading<()>, now: Time) -> bool {
        self.link != Link::Up || reading.is_stale(now)
    }

    /// What the queues' figures rest on, as far as it has been read.
    pub fn queue_sources(&self) -> impl Iterator<Item = Reading<()>> {
        let readings = [
            self.queues.status(),
            self.nodes.status(),
            self.mine.status(),
            self.everyone.status(),
        ];
        readings
            .into_iter()
            .filter(|reading| reading.value.is_some())
    }

    pub fn are_gpus_old(&self, now: Time) -> bool {
        let reading = if self.may_be_scheduled() {
            self.nodes.status()
        } else {
            self.telemetry.status()
        };
        self.is_old(&reading, now) || self.scheduler_fault().is_some()
    }

    pub fn jobs(&self, everyone: bool) -> &Reading<Jobs> {
        if everyone { &self.everyone } else { &self.mine }
    }

    /// Mine, which are fresher, then the other users'.
    pub fn known_jobs(&self) -> impl Iterator<Item = &Arc<Job>> {
        let others = self
            .everyone
            .value
            .iter()
            .flat_map(|jobs| jobs.iter())
            .filter(|job| job.user != self.user);
        self.mine
            .value
            .iter()
            .flat_map(|jobs| jobs.iter())
            .chain(others)
    }

    pub fn paths(&self) -> &[Storage] {
        self.storage.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Every source that has been asked, by name. A compute node that refuses is unmeasured, and no failure.
    pub fn sources(&self) -> Vec<(String, Reading<()>)> {
        let fixed = [
            ("jobs", self.mine.status()),
            ("all jobs", self.everyone.status()),
            ("nodes", self.nodes.status()),
            ("queues", self.queues.status()),
            ("gpus", self.telemetry.status()),
            ("history", self.history.status()),
            (
                "quotas",
                Reading {
                    error: self.search_failure.clone(),
                    ..Reading::default()
                },
            ),
        ];
        let paths = self.paths().iter().map(|storage| {
            let error = storage
                .reading
                .error
                .as_ref()
                .or(storage.tool_failure())
                .cloned();
            (
                format!("quota {}", storage.path.path),
                Reading {
                    error,
                    ..storage.reading.status()
                },
            )
        });
        let all = fixed
            .into_iter()
            .map(|(name, reading)| (name.to_owned(), reading))
            .chain(paths);
        all.filter(|(_, reading)| reading.value.is_some() || reading.error.is_some())
            .collect()
    }

    /// Every lesser lookup that has failed, once.
    pub fn all_doubts(&self) -> Vec<String> {
        let mut doubts: Vec<_> = self.doubts.values().cloned().collect();
        for (name, reading) in self.sources() {
            let path = name
                .strip_prefix("quota ")
                .map(|path| format!("{path}: "))
                .unwrap_or_default();
            doubts.extend(
                reading
                    .gaps
                    .doubts
                    .iter()
                    .map(|doubt| format!("{path}{doubt}")),
            );
        }
        for (node, cards) in &self.node_telemetry {
            doubts.extend(cards.gaps.all().map(|gap| format!("{node}: {gap}")));
        }

        doubts.sort();
        doubts.dedup();
        doubts
    }

    /// A count of free CPUs or GPUs, marked if the site has rules that could lower it.
    pub fn free_count(&self, count: u32) -> String {
        let bounded = count > 0
            && self
                .scheduler()
                .is_some_and(|info| info.capabilities.free_count_caveat.is_some());
        format!("{}{count}", if bounded { "≤" } else { "" })
    }

    /// Nodes are kept in their natural order.
    pub fn node(&self, name: &str) -> Option<&Arc<Node>> {
        let (nodes, key) = (self.nodes.value.as_ref()?, text::natural_key(name));
        let start = nodes.partition_point(|node| text::natural_key(&node.name) < key);
        nodes[start..]
            .iter()
            .take_while(|node| text::natural_key(&node.name) == key)
            .find(|node| node.name == name)
    }

    /// What the job has cost, and would at its limit, by the configured rates.
    pub fn cost(&self, job: &Job, now: Time) -> Option<(f64, Option<f64>)> {
        let rates = self.host.rates.as_ref()?;
        let first = (!rates.features.is_empty())
            .then(|| job.node_names().into_iter().next())
            .flatten();
        let node = first.and_then(|name| self.node(&name));
        let hourly = rates.hourly(job, node.map_or(&job.features[..], |node| &node.features));
        let cost = |seconds: u64| hourly * seconds as f64 / 3600.0;
        Some((
            cost(job.elapsed(self.clock(now)).unwrap_or(0)),
            job.time_limit.filter(|_| !job.is_over()).map(cost),
        ))
    }

    /// The line that gets `count` GPUs like `gpu`, in `queue` or else in the best of its node's queues.
    pub fn request_line(&self, gpu: &Gpu, queue: Option<&str>, count: u32) -> String {
        let scheduler = self.scheduler().filter(|_| gpu.scheduled);
        let Some(scheduler) = scheduler else {
            let others = self.inventory.gpus.iter().filter(|other| {
                other.status == GpuStatus::Free
                    && other.label() == gpu.label()
                    && other.index != gpu.index
                    && !other.scheduled
            });
            let cards = [gpu]
                .into_iter()
                .filter(|gpu| gpu.status == GpuStatus::Free)
                .chain(others)
                .filter_map(|gpu| gpu.telemetry.as_deref());
            let cards: Vec<_> = cards.take(count as usize).collect();
            return source::gpu::selection_line(&cards);
        };
        let rank = |name: &&Text| {
            self.queues
                .value
                .as_ref()
                .and_then(|queues| queues.get(name))
                .map(|queue| (!queue.open || queue.forbidden, queue.preemptible))
        };
        let queue = queue
            .or_else(|| gpu.node.queues.iter().min_by_key(rank).map(Text::as_str))
            .unwrap_or_default();
        let with_account = self
            .mine
            .value
            .iter()
            .flat_map(|jobs| jobs.iter())
            .filter(|job| !job.account.is_empty());
        let account = with_account
            .max_by_key(|job| (job.queue == queue, job.uses_gpus(), job.parsed_id))
            .map_or("", |job| &job.account);
        let model = gpu.model().to_lowercase();
        let cores = self
            .host
            .cores_per_gpu
            .iter()
            .filter(|(name, _)| model.contains(name))
            .max_by_key(|(name, _)| name.len())
            .map_or(1, |&(_, cores)| cores);
        let usual = if gpu.node.gpus.is_empty() {
            &scheduler.plain_template
        } else {
            &scheduler.gpu_template
        };
        let offer = Offer {
            queue,
            model: &gpu.kind,
            account,
            node: &gpu.node.name,
            gpus: count,
            cores: cores.saturating_mul(count),
        };
        offer.fill(self.host.gpu_template.as_ref().unwrap_or(usual))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Usage;

    fn trend(used: &[u64]) -> Option<(f64, Option<u64>)> {
        let quota = |used| Quota {
            bytes: Usage::new(Some(used), None, Some(1000)),
            ..Quota::default()
        };
        let earlier = used
            .iter()
            .zip(0..)
            .map(|(&used, step)| (step * 300, vec![quota(used)]))
            .collect();
        Storage {
            earlier,
            ..Storage::default()
        }
        .trend(&quota(used[used.len() - 1]))
    }

    #[test]
    fn a_forecast_needs_steady_growth() {
        assert_eq!(trend(&[100, 400, 700]), Some((3600.0, Some(300))));
        assert_eq!(
            [
                trend(&[100, 700]),
                trend(&[100, 900, 700]),
                trend(&[100, 100, 700])
            ]
            .map(|trend| trend.unwrap().1),
            [None; 3]
        );
        assert_eq!(trend(&[5, 5, 5]), None);
    }
}
