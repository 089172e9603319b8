//! Why a job is still in a routing queue. The server gives no reason, so the queues are asked.

use super::{
    cached::CachedCommand,
    queues::{MOST_HOPS, is_true, job_limit},
    record::{self, Record},
};
use crate::{
    model::{Job, Text, WaitReason, text},
    source::Gaps,
    transport::Shell,
};
use foldhash::HashMap;
use std::time::Duration;

/// The reason of a job in a routing queue, until a better one is found.
pub const UNROUTED: &str = "waiting for a queue to take it";

const QUEUES_LIFETIME: Duration = Duration::from_secs(120);

pub(super) struct Routing(CachedCommand);

impl Routing {
    pub(super) fn new() -> Self {
        let command = Some("qstat -f -Q");
        Self(CachedCommand::new(command, "queue_type", QUEUES_LIFETIME))
    }

    /// `jobs` must have all the jobs of each user that it has any of.
    pub(super) async fn explain(&self, shell: &Shell, jobs: &mut [Job], gaps: &mut Gaps) {
        if !jobs.iter().any(is_unrouted) {
            return;
        }

        let answer = self.0.ask(shell).await;
        if let Some(queues) = gaps.or_doubt(answer, "why some jobs are not routed is unknown") {
            mark(&queues, jobs);
        }
    }

    /// Whether jobs that are submitted to `entrance` can end up in `queue`. False if that is unknown.
    pub(super) async fn leads(&self, shell: &Shell, entrance: &str, queue: &str) -> bool {
        let listing = self.0.ask(shell).await.unwrap_or_default();
        let text = record::unfold(listing.as_bytes());
        let queues: Vec<_> = record::all(&text).collect();

        let mut reached = vec![entrance];
        for _ in 0..MOST_HOPS {
            let routers = queues
                .iter()
                .filter(|router| reached.contains(&&*router.name));
            reached = routers.flat_map(destinations).collect();

            if reached.contains(&queue) {
                return true;
            }
        }
        false
    }
}

fn destinations<'a>(router: &'a Record) -> impl Iterator<Item = &'a str> {
    let lists = router.every("route_destinations");
    lists.flat_map(|names| names.split(',')).map(str::trim)
}

fn is_unrouted(job: &Job) -> bool {
    job.wait.is_none() && job.reason == UNROUTED
}

/// Gives each unrouted job the reason that `listing`, from `qstat -f -Q`, shows for it.
pub fn mark(listing: &str, jobs: &mut [Job]) {
    let text = record::unfold(listing.as_bytes());
    let site = Site::new(&text, jobs);

    for job in jobs.iter_mut().filter(|job| is_unrouted(job)) {
        if let Some((wait, reason)) = site.obstacle(job) {
            job.wait = Some(wait);
            job.reason = reason.into();
        }
    }
}

/// The queues, and how full each is of each user's jobs.
struct Site<'a> {
    queues: Vec<Record<'a>>,
    /// By queue and user.
    live_tasks: HashMap<(Text, Text), u32>,
    /// How many tasks each unrouted array has, by its id. An array is routed whole.
    array_sizes: HashMap<Text, u32>,
}

impl<'a> Site<'a> {
    fn new(listing: &'a str, jobs: &[Job]) -> Self {
        let mut live_tasks = HashMap::<_, u32>::default();
        let mut array_sizes = HashMap::<_, u32>::default();

        for job in jobs.iter().filter(|job| !job.is_over()) {
            let place = (job.queue.clone(), job.user.clone());
            let count = live_tasks.entry(place).or_default();
            *count = count.saturating_add(job.tasks());

            if is_unrouted(job)
                && let Some(array) = &job.array
            {
                let size = array_sizes.entry(array.id.clone()).or_default();
                *size = size.saturating_add(job.tasks());
            }
        }

        Self {
            queues: record::all(listing).collect(),
            live_tasks,
            array_sizes,
        }
    }

    fn queue(&self, name: &str) -> Option<&Record<'a>> {
        self.queues.iter().find(|queue| queue.name == name)
    }

    fn obstacle(&self, job: &Job) -> Option<(WaitReason, String)> {
        let router = self.queue(&job.queue)?;
        if !is_true(router, "started") {
            let reason = format!("{} routes no jobs now", router.name);
            return Some((WaitReason::QueueClosed, reason));
        }

        // The job is still here, so each queue that would suit it has refused it.
        destinations(router)
            .filter_map(|name| self.queue(name))
            .filter(|queue| suits_time_limit(queue, job))
            .find_map(|queue| self.refusal(queue, job))
    }

    fn refusal(&self, queue: &Record, job: &Job) -> Option<(WaitReason, String)> {
        let name = queue.name.as_ref();
        if !is_true(queue, "enabled") {
            return Some((WaitReason::QueueClosed, format!("{name} takes no jobs now")));
        }

        let limit = job_limit(queue, &job.user)?;
        let place = (Text::from(name), job.user.clone());
        let taken = self.live_tasks.get(&place).copied().unwrap_or(0);
        if taken.saturating_add(self.size_of(job)) <= limit {
            return None;
        }

        let jobs = text::count(limit, "job");
        Some((WaitReason::Limit, format!("{name} takes {jobs} a user")))
    }

    fn size_of(&self, job: &Job) -> u32 {
        job.array
            .as_ref()
            .and_then(|array| self.array_sizes.get(&array.id).copied())
            .unwrap_or(1)
    }
}

fn suits_time_limit(queue: &Record, job: &Job) -> bool {
    let least = queue.seconds("resources_min", "walltime").unwrap_or(0);
    let most = queue
        .seconds("resources_max", "walltime")
        .unwrap_or(u64::MAX);

    job.time_limit
        .is_none_or(|limit| (least..=most).contains(&limit))
}
