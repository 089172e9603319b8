//! A cluster in memory, whose every answer a test decides.

use super::{load::Load, rerun::FakeSubmit};
use crate::{
    config::QuotaPath,
    model::{
        Action, CommandLine, Details, Document, Job, JobState, Logs, Node, OfferedPort, Outcome,
        Queues, Quota, Scan, Submission, Submitted, Target, Telemetry, UsageReading, log::Tail,
    },
    poll::Context,
    source::{
        ClusterId, Error, Gaps, GpuReader, HistoryQuery, HostInfo, LogChunk, LogPosition, Machine,
        Partial, Passage, Place, Result, Scheduler, SchedulerInfo, Site, demo, scheduler::slurm,
    },
    transport::{ConnectError, Connector, LocalPort},
};
use async_trait::async_trait;
use foldhash::HashMap;
use futures_util::future::BoxFuture;
use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};
use tokio::{sync::watch, time::Instant};

#[derive(Default)]
pub struct State {
    pub queue: Vec<Job>,
    pub unparsed: usize,
    pub node_count: usize,
    pub accounting: Vec<Job>,
    pub accounting_fault: Option<Error>,
    /// How long everyone's listing takes.
    pub ended_job_lifetime: Option<Duration>,
    pub everyone_takes: Duration,
    pub controller_starts: u32,
    /// The hosts that let nobody in, and why.
    pub closed_doors: HashMap<&'static str, ConnectError>,
    /// Each call, as `host what`, and when it began.
    pub calls: Vec<(String, Instant)>,
    /// Whether the hosts and the compute nodes have a GPU each.
    pub has_gpu: bool,
    pub quota_fault: Option<Error>,
    /// The text of each log, by its path. A job's stderr is `ID.err`.
    pub logs: HashMap<String, String>,
    pub log_fault: Option<Error>,
    /// Whether a forward fails.
    pub has_no_server: bool,
    /// What jobs use, by id. While it is empty, the scheduler measures nothing.
    pub loads: HashMap<String, Load>,
    /// The ids in each call for jobs' use, and when it began.
    pub measured: Vec<(Vec<String>, Instant)>,
    pub measuring_takes: Duration,
    /// What each submit command does, in turn.
    pub submits: Vec<FakeSubmit>,
    links: HashMap<String, watch::Sender<()>>,
}

#[derive(Clone, Default)]
pub struct Cluster(Arc<Mutex<State>>);

/// A job of the user's, which was submitted at 1000.
pub fn job(id: &str, state: JobState) -> Job {
    Job {
        state,
        name: "x".into(),
        user: demo::USER.into(),
        submitted: Some(1000),
        started: (!state.is_waiting()).then_some(1010),
        ended: state.is_final().then_some(1020),
        ..slurm::id::identity(id).unwrap()
    }
}

impl Cluster {
    pub fn with(queue: impl Into<Vec<Job>>) -> Self {
        Self(Arc::new(Mutex::new(State {
            queue: queue.into(),
            ..State::default()
        })))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    pub fn close_door(&self, host: &'static str, why: ConnectError) {
        self.state().closed_doors.insert(host, why);
    }

    pub fn cut_link(&self, host: &str) {
        self.state().links.remove(host);
    }

    pub fn times_of(&self, call: &str) -> Vec<Instant> {
        self.state()
            .calls
            .iter()
            .filter(|(made, _)| made == call)
            .map(|(_, time)| *time)
            .collect()
    }

    /// Every host of it is a login to this cluster.
    pub fn context(&self) -> Context {
        let cluster = self.clone();
        let mut context = Context::new(Connector::new(None, None));
        context.simulation = Some(Box::new(move |host, _| cluster.log_in(host)));
        context.clock = || 1030;
        context
    }

    fn log_in(&self, host: &str) -> std::result::Result<Site, ConnectError> {
        if let Some(refusal) = self.state().closed_doors.get(host) {
            return Err(refusal.clone());
        }

        let mut about = HostInfo::clone(&demo::connect("teton", || 0)?.about);
        about.may_have_gpus = self.state().has_gpu;

        let (link, alive) = watch::channel(());
        self.state().links.insert(host.to_owned(), link);

        let login = Login {
            cluster: self.clone(),
            host: host.to_owned(),
            info: about.scheduler.clone().unwrap(),
            alive,
        };
        Ok(Site::simulated(
            about,
            Some(Box::new(login.clone())),
            Box::new(login),
        ))
    }
}

#[derive(Clone)]
struct Login {
    cluster: Cluster,
    host: String,
    info: SchedulerInfo,
    alive: watch::Receiver<()>,
}

impl Login {
    fn note(&self, what: &str) {
        let call = format!("{} {what}", self.host);
        self.cluster.state().calls.push((call, Instant::now()));
    }

    /// Notes a call, and gives the state from which to answer it.
    fn call(&self, what: &str) -> MutexGuard<'_, State> {
        self.note(what);
        self.cluster.state()
    }

    fn list(&self, user: Option<&str>) -> Partial<Vec<Arc<Job>>> {
        let state = self.call(if user.is_some() { "mine" } else { "everyone" });
        let jobs = state
            .queue
            .iter()
            .filter(|job| user.is_none_or(|user| job.user == user));

        Partial {
            value: jobs.cloned().map(Arc::new).collect(),
            gaps: Gaps {
                unparsed: state.unparsed,
                doubts: Vec::new(),
            },
        }
    }
}

fn lacking<T>() -> Result<T> {
    Err(Error::Unsupported("the fake cluster has none".to_owned()))
}

#[async_trait]
impl Scheduler for Login {
    fn info(&self) -> &SchedulerInfo {
        &self.info
    }

    async fn jobs(&self, user: Option<&str>) -> Result<Partial<Vec<Arc<Job>>>> {
        let listing = self.list(user);

        if user.is_none() {
            let takes = self.cluster.state().everyone_takes;
            tokio::time::sleep(takes).await;
        }
        Ok(listing)
    }

    async fn nodes(&self) -> Result<Partial<Vec<Node>>> {
        let count = self.call("nodes").node_count;
        Ok(Partial::whole(vec![Node::default(); count]))
    }

    async fn queues(&self, _: &str) -> Result<Partial<Queues>> {
        self.note("queues");
        Ok(Partial::default())
    }

    async fn ended_job_lifetime(&self) -> Option<Duration> {
        Some(
            self.cluster
                .state()
                .ended_job_lifetime
                .unwrap_or(Duration::MAX),
        )
    }

    async fn cluster(&self) -> Result<Option<ClusterId>> {
        Ok(Some(ClusterId {
            name: "fake".to_owned(),
            instance: self.call("identity").controller_starts.to_string(),
        }))
    }

    fn target(&self, id: &str) -> Option<Target> {
        slurm::id::target(id)
    }

    async fn act(&self, _: Action, targets: &[Target]) -> Vec<Outcome> {
        for target in targets {
            let mut state = self.call(&format!("cancel {}", target.id));
            state.queue.retain(|job| !target.covers(job));
        }
        vec![Outcome::Done; targets.len()]
    }

    async fn history(&self, _: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>> {
        let state = self.call("history");
        match &state.accounting_fault {
            Some(fault) => Err(fault.clone()),
            None => Ok(Partial::whole(state.accounting.clone())),
        }
    }

    async fn usage(&self, jobs: &[Arc<Job>]) -> Vec<Result<UsageReading>> {
        if self.cluster.state().loads.is_empty() {
            return vec![lacking(); jobs.len()];
        }

        let (readings, takes) = {
            let mut state = self.call("usage");
            let ids = jobs.iter().map(|job| job.id.to_string()).collect();
            state.measured.push((ids, Instant::now()));

            let read = |job: &Arc<Job>| match state.loads.get_mut(job.id.as_str()) {
                Some(load) => Ok(load.read()),
                None => Err(Error::Unreachable("no answer".to_owned())),
            };
            (jobs.iter().map(read).collect(), state.measuring_takes)
        };

        tokio::time::sleep(takes).await;
        readings
    }

    async fn details(&self, job: &Job) -> Result<Details> {
        self.note("details");

        // Both streams go to one file, so that following the log is one read at a time.
        let path = format!("{}.err", job.id);
        let logs = Logs {
            stdout: path.clone(),
            stderr: Some(path),
            ..Logs::default()
        };
        Ok(Details {
            logs: Some(logs),
            ..Details::default()
        })
    }

    async fn document(&self, _: &Job, _: Document) -> Result<String> {
        lacking()
    }

    async fn submission(&self, _: &Job) -> Result<Submission> {
        Ok(super::rerun::submission())
    }

    async fn submit(&self, _: &CommandLine) -> Submitted {
        let mut state = self.call("submit");
        let submit = state.submits.remove(0);

        state.queue.extend(submit.makes);
        if submit.cuts_link {
            state.links.remove(&self.host);
        }
        submit.answer
    }
}

#[async_trait]
impl GpuReader for Login {
    async fn read(&mut self) -> Result<Partial<Vec<Telemetry>>> {
        self.note("gpus");
        Ok(Partial::whole(vec![Telemetry::default()]))
    }
}

#[async_trait]
impl Passage for Login {
    async fn serve(&mut self, _: &LocalPort) -> String {
        std::future::pending().await
    }
}

#[async_trait]
impl Machine for Login {
    async fn closed(&self) {
        _ = self.alive.clone().changed().await;
    }

    fn round_trip(&self) -> Option<Duration> {
        None
    }

    fn skew(&self) -> i64 {
        0
    }

    fn gpu_reader(&self) -> Box<dyn GpuReader> {
        Box::new(self.clone())
    }

    async fn node_gpu_reader(
        &self,
        _: &str,
        _: BoxFuture<'_, Result<Place>>,
    ) -> Result<Box<dyn GpuReader>> {
        if self.cluster.state().has_gpu {
            Ok(self.gpu_reader())
        } else {
            lacking()
        }
    }

    fn simulated_server(&self, _: &OfferedPort) -> Option<Box<dyn Passage>> {
        if self.call("forward").has_no_server {
            return None;
        }
        Some(Box::new(self.clone()))
    }

    async fn usual_paths(&self) -> Result<Vec<QuotaPath>> {
        Ok(Vec::new())
    }

    async fn quotas(&self, _: &QuotaPath) -> Result<Partial<Vec<Quota>>> {
        match &self.call("quota").quota_fault {
            Some(fault) => Err(fault.clone()),
            None => Ok(Partial::default()),
        }
    }

    async fn scan(
        &self,
        _: &QuotaPath,
        _: &std::path::Path,
        _: &mut (dyn for<'s> FnMut(&'s Scan) + Send),
    ) -> Result<Scan> {
        lacking()
    }

    async fn read_tails(&self, logs: &[&Logs]) -> Result<Vec<Option<Tail>>> {
        let state = self.call(&format!("{} tails", logs.len()));
        if let Some(fault) = &state.log_fault {
            return Err(fault.clone());
        }

        let tail = |logs: &&Logs| {
            Some(Tail {
                bytes: state.logs.get(logs.stderr.as_ref()?)?.clone().into(),
                is_stderr: true,
                ..Tail::default()
            })
        };
        Ok(logs.iter().map(tail).collect())
    }

    async fn start_of_last_lines(&self, _: &str, _: u32) -> Result<LogPosition> {
        Ok(LogPosition::from_start())
    }

    async fn lines_with_urls(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let state = self.call(&format!("urls in {path}"));
        Ok(state.logs.get(path).map(|text| text.clone().into()))
    }

    async fn read_log(&self, _: &str, _: &mut LogPosition) -> Result<Option<LogChunk>> {
        self.note("log");
        Ok(Some(LogChunk::default()))
    }
}
