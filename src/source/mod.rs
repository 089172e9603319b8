//! Which commands to run on a host, and parsers from their output to the model.
//! Nothing outside this module knows one scheduler from another.

pub mod demo;
mod detect;
mod error;
mod facts;
pub mod gpu;
mod host;
mod logs;
mod partial;
pub mod quota;
mod records;
pub mod scheduler;
mod xml;

pub use detect::Detection;
pub use error::{Error, Result};
pub use logs::{LogChunk, LogPosition};
pub use partial::{Gaps, Partial};

use crate::{
    config::QuotaPath,
    model::{
        Action, Details, Document, Job, Node, Outcome, Placement, Queues, Quota, Scan, Target,
        Telemetry, Text, Time,
    },
    transport::{Login, Route},
};
use async_trait::async_trait;
use error::succeeded;
use std::{sync::Arc, time::Duration};

/// A connected host.
pub struct Site {
    pub about: Arc<HostInfo>,
    pub scheduler: Option<Box<dyn Scheduler>>,
    pub machine: Box<dyn Machine>,
    /// `None` in a simulation.
    login: Option<Login>,
}

impl Site {
    pub fn simulated(
        about: HostInfo,
        scheduler: Option<Box<dyn Scheduler>>,
        machine: Box<dyn Machine>,
    ) -> Self {
        Self {
            about: Arc::new(about),
            scheduler,
            machine,
            login: None,
        }
    }
}

/// What is learnt of a host on connecting.
#[derive(Debug, Clone, PartialEq)]
pub struct HostInfo {
    /// The machine that answered, as it calls itself.
    pub hostname: Text,
    pub user: Text,
    pub route: Route,
    pub destination: String,
    /// The configured `setup`, or the one that hpctop found to be needed.
    pub setup: Option<String>,
    pub scheduler: Option<SchedulerInfo>,
    /// Why there is none, although its tools are there.
    pub scheduler_fault: Option<Error>,
    pub has_nvidia_smi: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SchedulerInfo {
    /// For people: `Slurm`, `Grid Engine`.
    pub name: &'static str,
    /// For the config file.
    pub kind: crate::config::SchedulerKind,
    pub version: Text,
    /// The cluster that the user's environment chooses, if it chooses one.
    pub cluster: Text,
    /// What the user should know of every listing.
    pub caveat: Option<String>,
    /// How often one user's jobs may be listed by default.
    pub pace: Duration,
    /// The site has rules that its node list does not show.
    pub free_is_upper_bound: bool,
    /// The line that asks for GPUs, with the fields of `gpu_template`.
    pub gpu_template: String,
    /// The same for a node whose GPUs the scheduler does not count.
    pub plain_template: String,
    /// How many seconds may pass between a job leaving the queue and accounting knowing of it.
    pub accounting_lag: u64,
}

/// Equal on two hosts only if they belong to one cluster.
#[derive(Debug, Clone, PartialEq)]
pub struct ClusterId {
    /// It lasts, but another site may have the same.
    pub name: String,
    /// No other site has the same, but it may change, as when the controller restarts.
    pub instance: String,
}

/// Which finished jobs to look up.
#[derive(Debug, Clone, Copy)]
pub enum HistoryQuery<'a> {
    /// Those of a user, or everyone's, that ended after a time.
    Since(Option<&'a str>, Time),
    Job(&'a Target),
}

#[async_trait]
pub trait Scheduler: Send + Sync {
    fn info(&self) -> &SchedulerInfo;

    /// The jobs of `user`, or everyone's, with the finished ones that it still lists.
    async fn jobs(&self, user: Option<&str>) -> Result<Partial<Vec<Arc<Job>>>>;

    async fn nodes(&self) -> Result<Partial<Vec<Node>>>;

    async fn queues(&self, user: &str) -> Result<Partial<Queues>>;

    /// `None` if nothing tells this cluster from others.
    async fn cluster(&self) -> Result<Option<ClusterId>>;

    /// Which devices a running job holds, where the listing does not say.
    async fn placements(&self, _job: &Job) -> Result<Vec<Placement>> {
        Ok(Vec::new())
    }

    /// Whether its nodes' names mean those nodes on this host. Another cluster's `gpu01` is not the one next door.
    fn nodes_are_near(&self) -> bool {
        true
    }

    /// A command that runs its stdin in a shell inside `job` on `node`, for nodes that refuse SSH.
    fn way_into(&self, _job: &Job, _node: &str) -> Option<String> {
        None
    }

    /// `None` unless `id` names one job, one array or some of its tasks.
    fn target(&self, id: &str) -> Option<Target>;

    /// One outcome for each target. `Done` here means only that the scheduler did not object.
    async fn act(&self, action: Action, targets: &[Target]) -> Vec<Outcome>;

    /// Finished jobs, from accounting. [`Error::Unsupported`] where the site has none.
    async fn history(&self, query: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>>;

    async fn details(&self, job: &Job) -> Result<Details>;

    async fn document(&self, job: &Job, which: Document) -> Result<String>;
}

/// What a host offers whatever its scheduler.
#[async_trait]
pub trait Machine: Send + Sync {
    /// Ends when the link is lost.
    async fn closed(&self);

    fn round_trip(&self) -> Option<Duration>;

    /// How many seconds its clock is ahead of ours.
    fn skew(&self) -> i64;

    /// For the host's own cards.
    fn gpu_reader(&self) -> Box<dyn GpuReader>;

    /// For a compute node's cards: by SSH, or else by `fallback`, from [`Scheduler::way_into`].
    async fn node_gpu_reader(
        &self,
        node: &str,
        fallback: Option<String>,
    ) -> Result<Box<dyn GpuReader>>;

    /// The usual places that exist here.
    async fn usual_paths(&self) -> Result<Vec<QuotaPath>>;

    async fn quotas(&self, path: &QuotaPath) -> Result<Partial<Vec<Quota>>>;

    /// Walks a directory, and reports what it has found as it goes.
    async fn scan(
        &self,
        path: &QuotaPath,
        progress: &mut (dyn for<'s> FnMut(&'s Scan) + Send),
    ) -> Result<Scan>;

    /// What a file holds past `position`, which it moves on. `None` if the file does not exist.
    async fn read_log(&self, path: &str, position: &mut LogPosition) -> Result<Option<LogChunk>>;
}

/// Reads one machine's cards, again and again.
#[async_trait]
pub trait GpuReader: Send {
    /// Empty on a machine that has the program but no cards.
    async fn read(&mut self) -> Result<Partial<Vec<Telemetry>>>;
}

#[cfg(test)]
fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!(
        "{}/tests/samples/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}
