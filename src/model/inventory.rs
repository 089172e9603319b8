//! A host's GPUs summed up: where a job could run now, and what stands in the way.

use super::{Gpu, GpuStatus, Job, JobState, Node, Queue, Queues, Text, Time, WaitReason, text};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;
use strum::VariantArray;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Inventory {
    pub gpus: Vec<Gpu>,
    pub by_model: Vec<GpuPool>,
    /// Only queues that this user may use. A node in two queues counts in both.
    pub by_queue: Vec<GpuPool>,
    /// Where in `gpus` those with readings are.
    pub measured: Vec<usize>,
}

impl Inventory {
    /// `gpus` are grouped by node. `jobs` are `complete` if they are everyone's.
    pub fn new(gpus: Vec<Gpu>, jobs: &[Arc<Job>], complete: bool, queues: Option<&Queues>) -> Self {
        // A host without GPUs is spared a pass over its jobs.
        if gpus.is_empty() {
            return Self::default();
        }

        let demand = Demand::of(jobs, complete);
        let Pools { by_model, by_queue } = Pools::of(&gpus, &demand, queues);
        let measured = (0..gpus.len())
            .filter(|&place| gpus[place].telemetry.is_some())
            .collect();

        Self {
            gpus,
            by_model,
            by_queue,
            measured,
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
        let idle_times = self
            .of_job(job)
            .filter_map(|gpu| gpu.idle_seconds(now))
            .filter(|&seconds| seconds >= patience);

        let mut gpus = 0;
        let mut longest = 0;
        for seconds in idle_times {
            gpus += 1;
            longest = longest.max(seconds);
        }

        (gpus > 0).then_some((gpus, longest))
    }
}

/// How many GPUs have each status, in the order of [`GpuStatus`].
type StatusCounts = [u32; GpuStatus::VARIANTS.len()];

/// The GPUs of one model, on a whole host or in one of its queues.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct GpuPool {
    pub queue: Text,
    pub label: Text,
    counts: StatusCounts,
    /// The most that are free on one node, and where among the inventory's GPUs that node's first
    /// of this model is.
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

    fn add_gpus(&mut self, batch: &Batch) {
        for (sum, count) in self.counts.iter_mut().zip(batch.counts) {
            *sum += count;
        }

        let free = batch.counts[GpuStatus::Free as usize];
        let (most_free, _) = self.best;
        if free > most_free {
            self.best = (free, batch.place);
        }
    }

    fn add_deadline(&mut self, deadline: Time) {
        if self.next_limit.is_none_or(|next| deadline < next) {
            self.next_limit = Some(deadline);
        }
    }
}

/// A host's pools. Each list is in the order of the labels, and then of the queues.
#[derive(Default)]
struct Pools {
    by_model: Vec<GpuPool>,
    by_queue: Vec<GpuPool>,
}

impl Pools {
    /// `gpus` are grouped by node.
    fn of(gpus: &[Gpu], demand: &Demand, queues: Option<&Queues>) -> Self {
        let mut tally = Tally {
            demand,
            queues,
            known_types: types_of(gpus),
            pools: HashMap::default(),
        };

        let mut start = 0;
        for on_node in gpus.chunk_by(|a, b| Arc::ptr_eq(&a.node, &b.node)) {
            tally.add_node(on_node, start);
            start += on_node.len();
        }

        tally.finish()
    }
}

fn types_of(gpus: &[Gpu]) -> HashSet<&str> {
    // Neighbours are mostly alike, so this hashes far fewer names than there are GPUs.
    gpus.chunk_by(|a, b| a.kind == b.kind)
        .map(|alike| alike[0].kind.as_str())
        .collect()
}

/// What a pool is drawn from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope<'a> {
    Host,
    /// The name is empty for nodes that are in no queue.
    Queue(&'a str),
}

#[derive(PartialEq, Eq, Hash)]
struct PoolKey<'a> {
    scope: Scope<'a>,
    label: &'a str,
}

/// The GPUs on one node that have the same label.
struct Batch<'a> {
    first: &'a Gpu,
    /// Where `first` is among all of the host's GPUs.
    place: usize,
    counts: StatusCounts,
}

/// One batch for each label in `on_node`, which begins at `start` among the host's GPUs.
fn batches(on_node: &[Gpu], start: usize) -> impl Iterator<Item = Batch<'_>> {
    on_node.iter().enumerate().filter_map(move |(offset, gpu)| {
        let label = gpu.label();
        let earlier = &on_node[..offset];
        if earlier.iter().any(|other| other.label() == label) {
            return None;
        }

        Some(Batch {
            first: gpu,
            place: start + offset,
            counts: count_statuses(on_node, label),
        })
    })
}

fn count_statuses(gpus: &[Gpu], label: &str) -> StatusCounts {
    let mut counts = StatusCounts::default();
    for gpu in gpus.iter().filter(|gpu| gpu.label() == label) {
        counts[gpu.status as usize] += 1;
    }
    counts
}

/// The pools, while they are being added up node by node.
struct Tally<'a> {
    demand: &'a Demand<'a>,
    queues: Option<&'a Queues>,
    /// The scheduler's names for all of the host's types of GPU.
    known_types: HashSet<&'a str>,
    pools: HashMap<PoolKey<'a>, GpuPool>,
}

impl<'a> Tally<'a> {
    fn add_node(&mut self, on_node: &'a [Gpu], start: usize) {
        let node = &on_node[0].node;
        let claims = self.demand.claims_on(node);
        let scopes = self.scopes_of(node);

        for batch in batches(on_node, start) {
            for &scope in &scopes {
                self.add_batch(&batch, scope, claims);
            }
        }
    }

    /// A node's GPUs count for the host, and in each of its queues that is not closed to the user.
    fn scopes_of(&self, node: &'a Node) -> Vec<Scope<'a>> {
        if node.queues.is_empty() {
            return vec![Scope::Queue(""), Scope::Host];
        }

        node.queues
            .iter()
            .filter(|name| find_queue(self.queues, name).is_none_or(Queue::is_usable))
            .map(|name| Scope::Queue(name))
            .chain([Scope::Host])
            .collect()
    }

    /// `claims` are all those on the batch's node.
    fn add_batch(&mut self, batch: &Batch<'a>, scope: Scope<'a>, claims: &[Claim]) {
        let gpu = batch.first;
        let (queue_name, queue) = match scope {
            Scope::Host => ("", None),
            Scope::Queue(name) => (name, find_queue(self.queues, name)),
        };

        let label = gpu.label();
        let key = PoolKey { scope, label };
        let pool = self.pools.entry(key).or_insert_with(|| GpuPool {
            queue: queue_name.into(),
            label: label.into(),
            best: (0, batch.place),
            preemptible: queue.map_or(gpu.preemptible, |queue| queue.preemptible),
            waiting: self.demand.waiting_for(gpu, queue_name, &self.known_types),
            ..GpuPool::default()
        });
        pool.add_gpus(batch);

        for claim in claims {
            if !claim.job.accepts_gpu_type(&gpu.kind) {
                continue;
            }

            if let Some(ours) = queue
                && let Some(theirs) = find_queue(self.queues, &claim.job.queue)
                && ours.preempts(theirs)
            {
                pool.by_preempting = pool.by_preempting.saturating_add(claim.gpus);
            }
            if let Some(deadline) = claim.job.deadline() {
                pool.add_deadline(deadline);
            }
        }
    }

    fn finish(self) -> Pools {
        let mut pools = Pools::default();
        for (key, pool) in self.pools {
            match key.scope {
                Scope::Host => pools.by_model.push(pool),
                Scope::Queue(_) => pools.by_queue.push(pool),
            }
        }

        let order = |pool: &GpuPool| (text::natural_key(&pool.label), pool.queue.clone());
        pools.by_model.sort_by_cached_key(order);
        pools.by_queue.sort_by_cached_key(order);
        pools
    }
}

fn find_queue<'a>(queues: Option<&'a Queues>, name: &str) -> Option<&'a Queue> {
    queues?.get(name)
}

/// The jobs that hold GPUs, and those that wait for one.
struct Demand<'a> {
    /// By the name of the node.
    claims: HashMap<Text, Vec<Claim<'a>>>,
    waiting: Waiting<'a>,
    /// Everyone's jobs were read, and not only this user's.
    complete: bool,
}

/// What one running job holds on one node.
struct Claim<'a> {
    job: &'a Job,
    gpus: u32,
}

/// How many jobs could start if a GPU were free, by what they ask for.
type Waiting<'a> = HashMap<Request<'a>, u32>;

/// What a waiting job will take. Each is a list with commas, and an empty one allows any.
#[derive(PartialEq, Eq, Hash)]
struct Request<'a> {
    queues: &'a str,
    types: &'a str,
}

impl<'a> Demand<'a> {
    fn of(jobs: &'a [Arc<Job>], complete: bool) -> Self {
        let mut demand = Self {
            claims: HashMap::default(),
            waiting: Waiting::default(),
            complete,
        };

        for job in jobs.iter().filter(|job| job.uses_gpus()) {
            if job.state == JobState::Running {
                demand.add_running(job);
            } else if waits_for_its_turn(job) {
                demand.add_waiting(job);
            }
        }
        demand
    }

    /// The job's GPUs are taken to be spread evenly over its nodes.
    fn add_running(&mut self, job: &'a Job) {
        let nodes = job.node_names();
        let node_count = (nodes.len() as u32).max(1);
        let gpus = job.gpus.unwrap_or(0) / node_count;

        for node in nodes {
            let claims = self.claims.entry(node).or_default();
            claims.push(Claim { job, gpus });
        }
    }

    fn add_waiting(&mut self, job: &'a Job) {
        let request = Request {
            queues: &job.queue,
            types: &job.gpu_type,
        };

        let count = self.waiting.entry(request).or_default();
        *count = count.saturating_add(job.tasks());
    }

    fn claims_on(&self, node: &Node) -> &[Claim<'a>] {
        self.claims.get(&node.name).map_or(&[], Vec::as_slice)
    }

    /// How many jobs wait for a GPU like this one in `queue`, or in any queue if that is empty.
    fn waiting_for(&self, gpu: &Gpu, queue: &str, known_types: &HashSet<&str>) -> Option<u32> {
        if !self.complete || !gpu.scheduled {
            return None;
        }

        Some(count_waiting(&self.waiting, queue, &gpu.kind, known_types))
    }
}

fn waits_for_its_turn(job: &Job) -> bool {
    job.state == JobState::Pending && job.wait.is_none_or(WaitReason::is_competition)
}

fn count_waiting(waiting: &Waiting, queue: &str, kind: &str, known_types: &HashSet<&str>) -> u32 {
    waiting
        .iter()
        .filter(|(request, _)| request.allows_queue(queue))
        .filter(|(request, _)| request.allows_type(kind, known_types))
        .map(|(_, &count)| count)
        .fold(0, u32::saturating_add)
}

impl Request<'_> {
    fn allows_queue(&self, queue: &str) -> bool {
        self.queues.is_empty() || queue.is_empty() || lists(self.queues, queue)
    }

    fn allows_type(&self, kind: &str, known_types: &HashSet<&str>) -> bool {
        if self.types.is_empty() {
            return true;
        }
        if !kind.is_empty() {
            return lists(self.types, kind);
        }

        // A GPU of no named type may be of any type but those that the host gives to other GPUs.
        self.types
            .split(',')
            .any(|asked| !known_types.contains(asked))
    }
}

fn lists(list: &str, name: &str) -> bool {
    list.split(',').any(|item| item == name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{GpuGroup, NodeState, Survey};

    #[test]
    fn a_job_that_names_a_type_waits_for_no_gpu_without_one() {
        let request = |types| Request { queues: "", types };
        let waiting = Waiting::from_iter([
            (request("p100"), 1),
            (request(""), 10),
            (request("unlisted"), 100),
        ]);
        let known = HashSet::from_iter(["", "p100"]);

        assert_eq!(count_waiting(&waiting, "", "", &known), 110);
        assert_eq!(count_waiting(&waiting, "", "p100", &known), 11);
    }

    fn node(name: &str, used: u32) -> Arc<Node> {
        Arc::new(Node {
            name: name.into(),
            state: NodeState::Mixed,
            queues: vec!["low".into(), "own".into(), "theirs".into()],
            gpus: vec![GpuGroup {
                model: "v100".into(),
                total: 4,
                used: Some(used),
                devices: vec![],
            }],
            ..Node::default()
        })
    }

    fn queue(name: &str, tier: u32) -> Queue {
        Queue {
            name: name.into(),
            open: true,
            tier: Some(tier),
            preemptible: Some(tier == 1),
            ..Queue::default()
        }
    }

    fn job(state: JobState, queue: &str, nodes: &str, kind: &str) -> Arc<Job> {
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
    }

    fn inventory() -> Inventory {
        let theirs = Queue {
            forbidden: true,
            ..queue("theirs", 9)
        };
        let queues = Queues {
            list: vec![queue("low", 1), queue("own", 9), theirs],
            ..Queues::default()
        };
        let jobs = [
            job(JobState::Running, "low", "a", ""),
            job(JobState::Pending, "low,own", "", "v100"),
            job(JobState::Pending, "low", "", ""),
            job(JobState::Pending, "own", "", "t4"),
        ];
        let survey = Survey {
            nodes: &[node("a", 3), node("b", 0)],
            jobs: &jobs,
            queues: Some(&queues),
            ..Survey::default()
        };

        Inventory::new(survey.gpus(), &jobs, true, Some(&queues))
    }

    #[test]
    fn pools_by_queue_with_preemption_waiting_and_the_next_limit() {
        let inventory = inventory();
        let [low, own] = inventory.by_queue.as_slice() else {
            panic!("expected two pools: {:?}", inventory.by_queue);
        };

        for pool in [low, own] {
            assert_eq!(pool.count(GpuStatus::Free), 5);
            assert_eq!(pool.best.0, 4);
            assert_eq!(pool.next_limit, Some(150));
        }

        assert_eq!(low.queue, "low");
        assert_eq!(low.preemptible, Some(true));
        assert_eq!(low.by_preempting, 0);
        assert_eq!(low.waiting, Some(2));

        assert_eq!(own.queue, "own");
        assert_eq!(own.preemptible, Some(false));
        assert_eq!(own.by_preempting, 3);
        assert_eq!(own.waiting, Some(1));
    }

    #[test]
    fn the_best_node_has_the_most_free_gpus() {
        let inventory = inventory();
        let (_, place) = inventory.by_model[0].best;

        assert_eq!(inventory.count(GpuStatus::Free), 5);
        assert_eq!(inventory.gpus[place].node.name, "b");
    }
}
