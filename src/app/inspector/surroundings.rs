//! What the listings say round one job: its queue, its chain, its array and its other runs.

use super::{ArraySummary, Comparison, comparison::latest_first, inspected::JobFocus};
use crate::{
    app::job_rows::JobSource,
    model::{Action, Availability, HostId, Job, JobKey, Node, ReservedNodes, Shortlist, Text},
    poll::{QueuePlace, Snapshot},
};
use foldhash::HashSet;
use std::{cmp::Reverse, sync::Arc};

const MOST_AWAITED: usize = 8;

/// A job that another waits for.
pub struct Awaited {
    pub id: Text,
    /// `None` if no listing has it.
    pub job: Option<Arc<Job>>,
}

pub struct Surroundings {
    pub host: HostId,
    pub job: Arc<Job>,
    /// The row stands for several tasks, for which `job` speaks.
    pub is_array: bool,
    pub is_in_history: bool,
    /// It is in History, and its scheduler still has it as a job that could be requeued.
    pub can_return: bool,
    /// The job whose details and log are shown.
    pub telling_task: Arc<Job>,
    pub array: Option<ArraySummary>,
    pub node_names: Vec<Text>,
    pub awaited: Vec<Awaited>,
    pub dependants: Shortlist<Arc<Job>>,
    /// In its queue, in the order of their turns. Those that are held back come last.
    pub waiting: Shortlist<Arc<Job>>,
    /// `None` unless it waits only for its turn.
    pub place: Option<QueuePlace>,
    /// In its queue, the nearest to its time limit first.
    pub running: Shortlist<Arc<Job>>,
    /// Its owner's other jobs of the same name, the latest first.
    pub namesakes: Shortlist<Arc<Job>>,
    pub queue_nodes: Shortlist<Arc<Node>>,
    pub reserved: ReservedNodes,
    pub comparison: Option<Comparison>,
}

impl JobFocus {
    /// The job itself. For an array with failures, the task that says most about them.
    pub fn telling_task<'a>(&'a self, host: &'a Snapshot) -> &'a Arc<Job> {
        if !self.is_array {
            return &self.job;
        }

        let array = host.array_of(&self.job);
        let commonest = array.and_then(|array| array.failures.first());
        commonest.map_or(&self.job, |failure| &failure.latest)
    }
}

impl Surroundings {
    pub(super) fn of(focus: &JobFocus, host: &Snapshot) -> Self {
        let job = &focus.job;
        let in_queue = QueueMates::of(job, host);
        let owners_jobs = owners_jobs(job, host);
        let reserved = match &host.queues.value {
            Some(queues) => queues.reserved_nodes(host.clock(host.nodes.at)),
            None => ReservedNodes::default(),
        };

        let is_namesake =
            |other: &&Arc<Job>| other.given_name() == job.given_name() && !job.is_sibling_of(other);
        let namesakes = owners_jobs.iter().copied().filter(is_namesake);
        let is_dependant = |other: &&Arc<Job>| !other.is_over() && waits_for(other, focus);

        Self {
            host: focus.host,
            job: job.clone(),
            is_array: focus.is_array,
            is_in_history: focus.source == JobSource::History,
            can_return: focus.source == JobSource::History && can_return(focus, host),
            telling_task: focus.telling_task(host).clone(),
            array: ArraySummary::of(job, &owners_jobs, host),
            node_names: job.node_names(),
            awaited: awaited(job, host),
            dependants: Shortlist::by(owners_jobs.iter().copied().filter(is_dependant), |other| {
                other.parsed_id
            }),
            place: job.competes().then(|| QueuePlace::of(job, host)),
            waiting: Shortlist::by(in_queue.waiting, |other| (!other.competes(), other.turn())),
            running: Shortlist::by(in_queue.running, |other| {
                let deadline = other.deadline();
                (deadline.is_none(), deadline, other.parsed_id)
            }),
            namesakes: Shortlist::by(namesakes, latest_first),
            queue_nodes: queue_nodes(job, host, &reserved),
            reserved,
            comparison: Comparison::of(job, &owners_jobs),
        }
    }
}

fn can_return(focus: &JobFocus, host: &Snapshot) -> bool {
    let key = JobKey::of(focus.host, &focus.job);
    let is_inspected = |job: &Job| key.names(job) && (focus.is_array || job.id == focus.job.id);

    host.jobs_for(Action::RequeueEnded)
        .any(|job| is_inspected(job) && Action::RequeueEnded.applies_to(job))
}

/// The jobs in one job's queue, itself included.
#[derive(Default)]
struct QueueMates<'a> {
    waiting: Vec<&'a Arc<Job>>,
    running: Vec<&'a Arc<Job>>,
}

impl<'a> QueueMates<'a> {
    fn of(job: &Job, host: &'a Snapshot) -> Self {
        let mut mates = Self::default();

        for other in host.known_jobs() {
            if other.is_over() || !other.shares_a_queue_with(job) {
                continue;
            }

            if other.state.is_waiting() {
                mates.waiting.push(other);
            } else if other.state.is_started() {
                mates.running.push(other);
            }
        }
        mates
    }
}

/// The listed and the finished jobs of `job`'s owner, each run once.
fn owners_jobs<'a>(job: &Job, host: &'a Snapshot) -> Vec<&'a Arc<Job>> {
    let jobs = finished(host).chain(host.known_jobs());
    let mut ended_runs = HashSet::default();

    // A job that has ended stays listed for a while.
    jobs.filter(|other| other.user == job.user)
        .filter(|&other| !other.is_over() || ended_runs.insert((&other.id, other.started)))
        .collect()
}

/// The failures of the last day are known even before the history has been read.
fn finished(host: &Snapshot) -> impl Iterator<Item = &Arc<Job>> {
    let history = host.history.value.iter().flat_map(|jobs| jobs.iter());
    let jobs = history.chain(&host.recent.failed_tasks);

    jobs.filter(|job| job.is_over())
}

/// Those with the most room for a job like this one come first.
fn queue_nodes(job: &Job, host: &Snapshot, reserved: &ReservedNodes) -> Shortlist<Arc<Node>> {
    let is_named = |queue: &Text| job.queue.split(',').any(|named| named == queue.as_str());
    let serves_it = |node: &&Arc<Node>| {
        !node.is_in_no_queue && (node.queues.is_empty() || node.queues.iter().any(is_named))
    };
    let nodes = host.nodes.value.iter().flat_map(|nodes| nodes.iter());

    Shortlist::by(nodes.filter(serves_it), |node| {
        let free_gpus = match node.gpus_used() {
            Some(used) if job.uses_gpus() => node.gpus_total().saturating_sub(used),
            _ => 0,
        };
        let has_room = Availability::of(node, reserved).has_room();

        Reverse((has_room, free_gpus, node.cpus_free()))
    })
}

fn awaited(job: &Job, host: &Snapshot) -> Vec<Awaited> {
    let targets = job.awaited().take(MOST_AWAITED);

    let look_up = targets.map(|target| {
        let jobs = host.known_jobs().chain(finished(host));
        let entries = jobs.filter(|other| !other.is_earlier_run && target.covers(other));

        Awaited {
            id: target.id.clone(),
            job: entries.min_by_key(|other| other.state).cloned(),
        }
    });
    look_up.collect()
}

/// For an array's row, waiting for any of its tasks counts.
fn waits_for(other: &Job, focus: &JobFocus) -> bool {
    if !focus.is_array {
        return other.waits_for(&focus.job);
    }

    let mut targets = other.awaited();
    targets.any(|target| {
        target.number == focus.job.parsed_id.number && target.is_on_server_of(&focus.job)
    })
}
