//! Which commands to run on a host, and parsers from their output to the model.
//! Nothing outside this module knows one scheduler or GPU vendor from another.

mod cached;
pub mod demo;
mod detect;
mod error;
mod facts;
pub mod forward;
pub mod gpu;
mod host;
mod logs;
pub mod node_usage;
mod other_schedulers;
mod partial;
mod place;
pub mod ports;
pub mod processes;
pub mod quota;
mod records;
pub mod scheduler;
mod shared_login;
pub mod tails;
mod xml;

pub use detect::Detection;
pub use error::{Error, Result};
pub use forward::Passage;
pub use gpu::GpuReader;
pub use logs::{LogChunk, LogPosition, resolve};
pub use partial::{Gaps, Partial};
pub use place::{Place, WeakPlace};
pub use scheduler::{
    Capabilities, ClusterId, HistoryQuery, OtherClusters, Scheduler, SchedulerInfo,
    SchedulerMemory, UsageQuality,
};
pub use shared_login::SharedLogins;

use crate::{
    config::QuotaPath,
    model::{Job, Logs, NodePorts, OfferedPort, Quota, Scan, Text, Time, log::Tail},
    transport::{Login, Route, Shell},
};
use async_trait::async_trait;
use error::succeeded;
use futures_util::future::BoxFuture;
use std::{path::Path, sync::Arc, time::Duration};

/// A connected host.
pub struct Site {
    pub about: Arc<HostInfo>,
    pub scheduler: Option<Box<dyn Scheduler>>,
    pub machine: Box<dyn Machine>,
    /// Kept so that the host can be probed again without a new login. `None` in a simulation.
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

    /// `None` in a simulation.
    pub fn shell(&self) -> Option<&Shell> {
        self.login.as_ref().map(|login| &login.shell)
    }
}

/// What is learnt of a host on connecting.
#[derive(Debug, Clone, PartialEq)]
pub struct HostInfo {
    /// The machine that answered, as it calls itself.
    pub hostname: Text,
    pub user: Text,
    pub route: Route,
    /// The pid of hpctop's shell there.
    pub shell_pid: Option<u32>,
    pub is_simulated: bool,
    pub destination: String,
    /// The configured `setup`, or the one that hpctop found to be needed.
    pub setup: Option<String>,
    pub scheduler: Option<SchedulerInfo>,
    /// Why there is no scheduler, although its tools are there.
    pub scheduler_fault: Option<Error>,
    /// It has the means to read some vendor's cards, though it may have none.
    pub may_have_gpus: bool,
}

/// What a host offers whatever its scheduler.
#[async_trait]
pub trait Machine: Send + Sync {
    /// Ends when the link is lost.
    async fn closed(&self);

    fn round_trip(&self) -> Option<Duration>;

    /// How many seconds its clock is ahead of ours.
    fn skew(&self) -> i64;

    /// A reader for the host's own cards.
    fn gpu_reader(&self) -> Box<dyn GpuReader>;

    /// A reader for a compute node's cards. Awaiting `place` enters the node.
    async fn node_gpu_reader(
        &self,
        node: &str,
        place: BoxFuture<'_, Result<Place>>,
    ) -> Result<Box<dyn GpuReader>>;

    /// What a forward to `offer` leads to. Only a simulation has this.
    fn simulated_server(&self, _offer: &OfferedPort) -> Option<Box<dyn Passage>> {
        None
    }

    /// Whether `directory` can be entered. A simulation has every one.
    async fn has_directory(&self, _directory: &str) -> Result<bool> {
        Ok(true)
    }

    /// Whether `script` is a file as seen from `directory`, or a program on the `PATH`.
    async fn has_script(&self, _directory: &str, _script: &str) -> Result<bool> {
        Ok(true)
    }

    /// Those of the usual places for a user's files that exist here.
    async fn usual_paths(&self) -> Result<Vec<QuotaPath>>;

    async fn quotas(&self, path: &QuotaPath) -> Result<Partial<Vec<Quota>>>;

    /// Readings from before hpctop started, oldest first. Only a simulation has any.
    fn past_quotas(&self, _path: &QuotaPath) -> Vec<(Time, Vec<Quota>)> {
        Vec::new()
    }

    /// Walks `folder`, which is a path from `path`, and reports what it has found as it goes.
    async fn scan(
        &self,
        path: &QuotaPath,
        folder: &Path,
        progress: &mut (dyn for<'s> FnMut(&'s Scan) + Send),
    ) -> Result<Scan>;

    /// What a file holds past `position`, which it moves on. `None` if the file does not exist.
    async fn read_log(&self, path: &str, position: &mut LogPosition) -> Result<Option<LogChunk>>;

    /// Where the last `count` lines of a file begin, which is the start if it does not exist.
    async fn start_of_last_lines(&self, path: &str, count: u32) -> Result<LogPosition>;

    /// The lines of a log that may hold a URL, in their order. `None` if the file does not exist.
    async fn lines_with_urls(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let chunk = self.read_log(path, &mut LogPosition::default()).await?;
        Ok(chunk.map(|chunk| chunk.bytes))
    }

    /// The ports of `job` on `node`, in a simulation. A real node must be entered.
    fn simulated_ports(&self, _job: &Job, _node: &str) -> Option<NodePorts> {
        None
    }

    /// For each job the end of its stderr or, if that is empty or missing, of its stdout.
    async fn read_tails(&self, logs: &[&Logs]) -> Result<Vec<Option<Tail>>> {
        let mut tails = Vec::new();
        for logs in logs {
            tails.push(tails::read_singly(self, logs).await?);
        }
        Ok(tails)
    }
}

/// The bytes of a capture in `tests/samples`.
#[cfg(test)]
fn sample(name: &str) -> Vec<u8> {
    let path = format!("{}/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read(path).unwrap()
}
