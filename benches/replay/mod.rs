//! The poller on listings that are made beforehand.

pub mod rerun;

use async_trait::async_trait;
use criterion::Criterion;
use hpctop::{
    config::Host,
    model::{Action, Details, Document, Job, JobState, Node, Outcome, Queues, Submission, Target},
    poll::{
        self, Context, Owner, Progress, Whose,
        once::{Topic, Visit},
    },
    source::{
        ClusterId, Error, HistoryQuery, Partial, Result, Scheduler, SchedulerInfo, demo,
        scheduler::slurm,
    },
    transport::Connector,
};
use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

/// Gives its listings in turn, round and round.
struct Replay {
    info: SchedulerInfo,
    listings: Vec<Vec<Arc<Job>>>,
    /// What accounting prints.
    sacct: String,
    calls: AtomicUsize,
}

fn lacking<T>() -> Result<T> {
    Err(Error::Unsupported("a replay has only listings".to_owned()))
}

#[async_trait]
impl Scheduler for Replay {
    fn info(&self) -> &SchedulerInfo {
        &self.info
    }

    async fn jobs(&self, _: Option<&str>) -> Result<Partial<Vec<Arc<Job>>>> {
        let call = self.calls.fetch_add(1, Ordering::Relaxed);
        Ok(Partial::whole(
            self.listings[call % self.listings.len()].clone(),
        ))
    }

    async fn nodes(&self) -> Result<Partial<Vec<Node>>> {
        lacking()
    }

    async fn queues(&self, _: &str) -> Result<Partial<Queues>> {
        lacking()
    }

    async fn cluster(&self) -> Result<Option<ClusterId>> {
        lacking()
    }

    fn target(&self, id: &str) -> Option<Target> {
        slurm::id::target(id)
    }

    async fn act(&self, _: Action, targets: &[Target]) -> Vec<Outcome> {
        vec![Outcome::unsent(); targets.len()]
    }

    async fn history(&self, _: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>> {
        slurm::history::parse(self.sacct.as_bytes(), "~").map_or_else(lacking, Ok)
    }

    async fn submission(&self, _: &Job) -> Result<Submission> {
        Ok(rerun::submission())
    }

    async fn details(&self, _: &Job) -> Result<Details> {
        lacking()
    }

    async fn document(&self, _: &Job, _: Document) -> Result<String> {
        lacking()
    }
}

fn tasks(numbers: Range<u32>, state: JobState) -> Vec<Arc<Job>> {
    let task = |number| Job {
        state,
        user: demo::USER.into(),
        ..slurm::id::identity(&format!("7_{number}")).unwrap()
    };
    numbers.map(task).map(Arc::new).collect()
}

async fn visit(listings: Vec<Vec<Arc<Job>>>, sacct: String) -> Visit {
    let mut context = Context::new(Connector::new(None, None));
    context.simulation = Some(Box::new(move |name, clock| {
        let mut site = demo::connect(name, clock)?;
        let info = site.about.scheduler.clone().unwrap();
        site.scheduler = Some(Box::new(Replay {
            info,
            listings: listings.clone(),
            sacct: sacct.clone(),
            calls: AtomicUsize::new(0),
        }));
        Ok(site)
    }));
    Visit::open(&[Host::named("teton")], context).await
}

pub fn arrays(criterion: &mut Criterion) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap();

    let halves = [0..40_000, 40_000..80_000].map(|numbers| tasks(numbers, JobState::Running));
    let changing = runtime.block_on(visit(halves.into(), String::new()));
    criterion.bench_function("poll/40k tasks, all replaced", |bench| {
        bench.iter(|| runtime.block_on(changing.read(Topic::Jobs(Whose::Mine))))
    });

    let completed = vec![tasks(0..40_000, JobState::Completed)];
    let mut ended = runtime.block_on(visit(completed, String::new()));
    criterion.bench_function("wait/40k tasks, one round", |bench| {
        bench.iter(|| {
            let mut jobs = [Progress::new(slurm::id::target("7").unwrap())];
            runtime
                .block_on(poll::wait(
                    &mut ended,
                    &mut jobs,
                    Owner::Usual,
                    |_, _, _| {},
                ))
                .unwrap();
            jobs
        })
    });
}
