//! A host's GPUs summed up: where a job could run now, and what stands in the way.

use super::{Gpu, GpuStatus, Job, JobState, Queues, Text, Time, WaitReason, text};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;
use strum::VariantArray;

/// The GPUs of one model, on a whole host or in one of its queues.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct GpuPool {
    pub queue: Text,
    pub label: Text,
    counts: [u32; GpuStatus::VARIANTS.len()],
    /// The most that are free on one node, and where in [`Inventory::gpus`] the first of those is.
    pub best: (u32, usize),
    pub preemptible: Option<bool>,
    /// Jobs that wait for such a GPU. Unknown until everyone's jobs are read.
    pub waiting: Option<u32>,
    /// How many more a job in this queue could get by preempting others.
    pub by_preempting: u32,
    /// When the first job that holds one reaches its limit.
    pub next_limit: Option<Time>,
}

impl GpuPool {
    pub fn count(&self, status: GpuStatus) -> u32 {
        self.counts[status as usize]
    }

    pub fn total(&self) -> u32 {
        self.counts.iter().sum()
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Inventory {
    pub gpus: Vec<Gpu>,
    pub by_model: Vec<GpuPool>,
    /// Only queues that this user may use. A node in two queues counts in both.
    pub by_queue: Vec<GpuPool>,
    /// Where in `gpus` those with readings are.
    pub measured: Vec<usize>,
}

/// What one running job holds on one node.
struct Claim<'a> {
    job: &'a Job,
    gpus: u32,
}

impl Inventory {
    /// `gpus` are grouped by node. `jobs` are `complete` if they are everyone's.
    pub fn new(gpus: Vec<Gpu>, jobs: &[Arc<Job>], complete: bool, queues: Option<&Queues>) -> Self {
        let (claims, waiting) = if gpus.is_empty() {
            Default::default()
        } else {
            demand(jobs)
        };
        let queue = |name: &str| queues.and_then(|queues| queues.get(name));
        let mut pools = HashMap::<(Option<&str>, &str), GpuPool>::default();
        let kinds: HashSet<_> = gpus
            .chunk_by(|a, b| a.kind == b.kind)
            .map(|alike| alike[0].kind.as_str())
            .collect();
        let mut start = 0;
        for on_node in gpus.chunk_by(|a, b| Arc::ptr_eq(&a.node, &b.node)) {
            let node = &on_node[0].node;
            let claimed = claims.get(&node.name).map_or(&[][..], Vec::as_slice);
            let usable = node
                .queues
                .iter()
                .map(Text::as_str)
                .filter(|name| queue(name).is_none_or(|queue| queue.open && !queue.forbidden));
            let names: Vec<_> = usable
                .chain(node.queues.is_empty().then_some(""))
                .map(Some)
                .chain([None])
                .collect();
            for (place, first) in on_node.iter().enumerate().filter(|&(place, gpu)| {
                on_node[..place]
                    .iter()
                    .all(|earlier| earlier.label() != gpu.label())
            }) {
                let mut counts = [0; GpuStatus::VARIANTS.len()];
                on_node
                    .iter()
                    .filter(|gpu| gpu.label() == first.label())
                    .for_each(|gpu| counts[gpu.status as usize] += 1);
                let fits = |claim: &&Claim| {
                    claim.job.gpu_type.is_empty()
                        || first.kind.is_empty()
                        || claim.job.gpu_type == first.kind
                };
                let claims = || claimed.iter().filter(fits);
                for &name in &names {
                    let own = name.and_then(queue);
                    let pool = pools
                        .entry((name, first.label()))
                        .or_insert_with(|| GpuPool {
                            queue: name.unwrap_or_default().into(),
                            label: first.label().into(),
                            best: (0, start + place),
                            preemptible: own.map_or(first.preemptible, |queue| queue.preemptible),
                            waiting: (complete && first.scheduled).then(|| {
                                waiting_for(&waiting, name.unwrap_or_default(), &first.kind, &kinds)
                            }),
                            ..GpuPool::default()
                        });
                    pool.counts
                        .iter_mut()
                        .zip(counts)
                        .for_each(|(sum, count)| *sum += count);
                    if counts[GpuStatus::Free as usize] > pool.best.0 {
                        pool.best = (counts[GpuStatus::Free as usize], start + place);
                    }
                    let yields = |claim: &&Claim| {
                        queue(&claim.job.queue).is_some_and(|theirs| {
                            theirs.preemptible == Some(true)
                                && theirs.tier.is_some()
                                && theirs.tier < own.and_then(|own| own.tier)
                        })
                    };
                    pool.by_preempting = claims()
                        .filter(yields)
                        .map(|claim| claim.gpus)
                        .fold(pool.by_preempting, u32::saturating_add);
                    pool.next_limit = claims()
                        .filter_map(|claim| claim.job.deadline())
                        .chain(pool.next_limit)
                        .min();
                }
            }
            start += on_node.len();
        }
        let mut pools: Vec<_> = pools
            .into_iter()
            .map(|((queue, _), pool)| (queue.is_some(), pool))
            .collect();
        pools.sort_by_cached_key(|(_, pool)| (text::natural_key(&pool.label), pool.queue.clone()));
        let of = |in_queue: bool| {
            pools
                .iter()
                .filter(|(queued, _)| *queued == in_queue)
                .map(|(_, pool)| pool.clone())
                .collect()
        };
        let measured = (0..gpus.len())
            .filter(|&place| gpus[place].telemetry.is_some())
            .collect();
        Self {
            by_model: of(false),
            by_queue: of(true),
            measured,
            gpus,
        }
    }

    pub fn count(&self, status: GpuStatus) -> u32 {
        self.by_model.iter().map(|pool| pool.count(status)).sum()
    }

    pub fn with_readings(&self) -> impl Iterator<Item = &Gpu> {
        self.measured.iter().map(|&place| &self.gpus[place])
    }

    /// The measured GPUs that `job` provably holds.
    pub fn of_job<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = &'a Gpu> {
        self.with_readings()
            .filter(|gpu| gpu.jobs.iter().any(|holder| holder.id == job.id))
    }

    /// How many of its GPUs `job` has left idle for `patience` seconds, and the longest such time.
    pub fn wasted_by(&self, job: &Job, patience: u64, now: Time) -> Option<(u32, u64)> {
        let idle = self
            .of_job(job)
            .filter_map(|gpu| gpu.idle_seconds(now))
            .filter(|&seconds| seconds >= patience);
        idle.map(|seconds| (1, seconds))
            .reduce(|a, b| (a.0 + b.0, a.1.max(b.1)))
    }
}

type Waiting<'a> = HashMap<(&'a str, &'a str), u32>;

/// Who holds GPUs on each node, and how many jobs could start if one were free, by queues and type.
fn demand(jobs: &[Arc<Job>]) -> (HashMap<Text, Vec<Claim<'_>>>, Waiting<'_>) {
    let (mut claims, mut waiting) = (HashMap::<_, Vec<_>>::default(), Waiting::default());
    for job in jobs.iter().filter(|job| job.uses_gpus()) {
        if job.state == JobState::Running {
            let nodes = job.node_names();
            let gpus = job.gpus.unwrap_or(0) / (nodes.len() as u32).max(1);
            nodes
                .into_iter()
                .for_each(|node| claims.entry(node).or_default().push(Claim { job, gpus }));
        } else if job.state == JobState::Pending && job.wait.is_none_or(WaitReason::is_competition)
        {
            let count = waiting.entry((&job.queue, &job.gpu_type)).or_default();
            *count = count.saturating_add(job.tasks());
        }
    }
    (claims, waiting)
}

/// A GPU of no type may be of any, but for those that the host gives to others: its `known` types.
fn waiting_for(waiting: &Waiting, queue: &str, kind: &str, known: &HashSet<&str>) -> u32 {
    let allows = |list: &str, name: &str| {
        list.is_empty() || name.is_empty() || list.split(',').any(|item| item == name)
    };
    let competes = |(queues, kinds): (&str, &str)| {
        let elsewhere = kind.is_empty()
            && !kinds.is_empty()
            && kinds.split(',').all(|kind| known.contains(kind));
        allows(queues, queue) && allows(kinds, kind) && !elsewhere
    };
    waiting
        .iter()
        .filter(|(wish, _)| competes(**wish))
        .map(|(_, &count)| count)
        .fold(0, u32::saturating_add)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{GpuGroup, Node, NodeState, Queue, Survey};

    #[test]
    fn a_job_that_names_a_type_waits_for_no_gpu_without_one() {
        let waiting =
            Waiting::from_iter([(("", "p100"), 1), (("", ""), 10), (("", "unlisted"), 100)]);
        let known = HashSet::from_iter(["", "p100"]);
        assert_eq!(
            ["", "p100"].map(|kind| waiting_for(&waiting, "", kind, &known)),
            [110, 11]
        );
    }

    #[test]
    fn stock_by_queue_with_preemption_waiting_and_the_next_limit() {
        let node = |name: &str, used| {
            let gpus = vec![GpuGroup {
                model: "v100".into(),
                total: 4,
                used: Some(used),
                devices: vec![],
            }];
            Arc::new(Node {
                name: name.into(),
                state: NodeState::Mixed,
                queues: vec!["low".into(), "own".into(), "theirs".into()],
                gpus,
                ..Node::default()
            })
        };
        let queue = |name: &str, tier, forbidden| Queue {
            name: name.into(),
            open: true,
            forbidden,
            tier: Some(tier),
            preemptible: Some(tier == 1),
            ..Queue::default()
        };
        let queues = Queues {
            list: vec![
                queue("low", 1, false),
                queue("own", 9, false),
                queue("theirs", 9, true),
            ],
            ..Queues::default()
        };
        let job = |state, queue: &str, nodes: &str, kind: &str| {
            Arc::new(Job {
                state,
                queue: queue.into(),
                nodes: nodes.into(),
                gpus: Some(3),
                gpu_type: kind.into(),
                started: Some(100),
                time_limit: Some(50),
                ..Job::default()
            })
        };
        let jobs = [
            job(JobState::Running, "low", "a", ""),
            job(JobState::Pending, "low,own", "", "v100"),
            job(JobState::Pending, "low", "", ""),
            job(JobState::Pending, "own", "", "t4"),
        ];
        let gpus = Survey {
            nodes: &[node("a", 3), node("b", 0)],
            jobs: &jobs,
            queues: Some(&queues),
            ..Survey::default()
        }
        .gpus();
        let inventory = Inventory::new(gpus, &jobs, true, Some(&queues));
        let seen: Vec<_> = inventory
            .by_queue
            .iter()
            .map(|pool| {
                (
                    pool.queue.as_str(),
                    pool.count(GpuStatus::Free),
                    pool.best.0,
                    pool.preemptible,
                    pool.by_preempting,
                    pool.waiting,
                    pool.next_limit,
                )
            })
            .collect();
        assert_eq!(
            seen,
            [
                ("low", 5, 4, Some(true), 0, Some(2), Some(150)),
                ("own", 5, 4, Some(false), 3, Some(1), Some(150))
            ]
        );
        assert_eq!(
            (
                inventory.count(GpuStatus::Free),
                inventory.gpus[inventory.by_model[0].best.1]
                    .node
                    .name
                    .as_str()
            ),
            (5, "b")
        );
    }
}
