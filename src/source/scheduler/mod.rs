//! The schedulers, a folder each, and what they have in common.
//!
//! A folder implements [`SchedulerKind`], by which it is found, and [`Scheduler`], by which it is
//! asked. [`KINDS`] is the one list of them.

mod actions;
mod interactive;
mod kind;
pub mod pbs;
pub mod recorded;
pub mod script_file;
pub mod sge;
pub mod slurm;
pub mod submit;
pub(super) mod version;
pub mod words;

pub use actions::ActionWriter;
pub use interactive::{InteractiveJobs, SubmitTools};
pub use kind::{Found, SchedulerKind, SchedulerMemory, VersionAnswer};

use super::{Error, Partial, Result, processes::JobMarks};
use crate::model::{
    Action, ActionKind, CommandLine, Details, Document, Job, Node, Outcome, Placement, Queues,
    Submission, Submitted, Target, Text, Time, UsageReading, WaitingJob,
};
use crate::transport::JobStep;
use async_trait::async_trait;
use std::{sync::Arc, time::Duration};

/// Every scheduler, in the order in which messages name them.
pub const KINDS: &[&dyn SchedulerKind] = &[
    &slurm::detect::SlurmKind,
    &pbs::detect::TorqueKind,
    &pbs::detect::PbsKind,
    &sge::detect::GridEngineKind,
];

/// The schedulers' names in the config file.
pub fn names() -> Vec<&'static str> {
    KINDS.iter().map(|kind| kind.name()).collect()
}

/// What is known of a host's scheduler once it is opened.
#[derive(Debug, Clone, PartialEq)]
pub struct SchedulerInfo {
    /// Its name for people, such as `Grid Engine`.
    pub name: &'static str,
    /// Its name in the config file, which is [`SchedulerKind::name`].
    pub kind: &'static str,
    pub version: Text,
    /// The cluster that the host's name or the user's environment chooses, if either does.
    pub cluster: Text,
    /// What the user should know of every listing.
    pub caveat: Option<String>,
    /// How often one user's jobs may be listed by default.
    pub pace: Duration,
    pub capabilities: Capabilities,
    pub action_writer: ActionWriter,
    /// The line that asks for GPUs, with the fields of `gpu_template`.
    pub gpu_template: String,
    /// The same for a node whose GPUs the scheduler does not count.
    pub plain_template: String,
    pub interactive: InteractiveJobs,
    /// How many seconds may pass between a job leaving the queue and accounting knowing of it.
    pub accounting_lag: u64,
}

/// What a scheduler can do and tell, so that the screen offers only that.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Capabilities {
    /// The actions that it has a command for.
    pub actions: &'static [ActionKind],
    /// Whether a job can be submitted again, with changes.
    pub can_resubmit: bool,
    /// Whether a waiting job's request can be changed in place.
    pub can_modify: bool,
    /// Why its counts of free CPUs and GPUs are only upper bounds, if they are.
    pub free_count_caveat: Option<&'static str>,
}

impl Capabilities {
    pub fn can(&self, action: ActionKind) -> bool {
        match action {
            ActionKind::Modify => self.can_modify,
            _ => self.actions.contains(&action),
        }
    }
}

/// Equal on two hosts only if they belong to one cluster.
#[derive(Debug, Clone, PartialEq)]
pub struct ClusterId {
    /// Does not change, but another site may have the same.
    pub name: String,
    /// Is unique among sites, but may change, as when the controller restarts.
    pub instance: String,
}

/// Which finished jobs to look up.
#[derive(Debug, Clone, Copy)]
pub enum HistoryQuery<'a> {
    /// Those of a user, or everyone's, that ended after a time.
    Since(Option<&'a str>, Time),
    Job(&'a Target),
}

/// How good a scheduler's own figures of what running jobs use are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum UsageQuality {
    /// It has none, and says so without a call.
    Absent,
    /// They do not tell what a job holds now, so its nodes are tried first.
    Poor,
    /// They may overstate memory or miss CPU time, so the nodes are asked before a warning.
    Rough,
    Exact,
}

/// The scheduler of one connected host.
#[async_trait]
pub trait Scheduler: Send + Sync {
    fn info(&self) -> &SchedulerInfo;

    /// The jobs of `user`, or everyone's, with the finished ones that it still lists.
    async fn jobs(&self, user: Option<&str>) -> Result<Partial<Vec<Arc<Job>>>>;

    /// The jobs of `user` that left the queue lately, where [`Self::jobs`] drops a job the moment it
    /// ends. They do not say how or when they ended.
    async fn departed_jobs(&self, _user: &str) -> Result<Vec<Job>> {
        Err(Error::Unsupported("its listing keeps them".to_owned()))
    }

    /// Notes where these live jobs write their logs, where the scheduler forgets that when they
    /// end. It asks only about those that are new to it.
    async fn remember_logs(&self, _jobs: &[Arc<Job>]) -> Result<()> {
        Err(Error::Unsupported("it remembers them itself".to_owned()))
    }

    async fn nodes(&self) -> Result<Partial<Vec<Node>>>;

    async fn queues(&self, user: &str) -> Result<Partial<Queues>>;

    /// `None` if nothing tells this cluster from others.
    async fn cluster(&self) -> Result<Option<ClusterId>>;

    /// For how long its listing keeps a job that has ended. `None` if that is unknown.
    async fn ended_job_lifetime(&self) -> Option<Duration> {
        None
    }

    /// `None` if its tools reach no cluster but their own.
    fn other_clusters(&self) -> Option<&dyn OtherClusters> {
        None
    }

    /// Which devices a running job holds, where the listing does not say.
    async fn placements(&self, _job: &Job) -> Result<Vec<Placement>> {
        Ok(Vec::new())
    }

    /// Whether this host reaches its nodes by their names. If it lists another cluster, the
    /// `gpu01` that SSH finds from here is a different machine.
    fn nodes_are_near(&self) -> bool {
        true
    }

    /// Its own ways of starting a program inside `job` on `node`, to try in turn. None of them may
    /// delay the job's own work. `gpus` is how many the job has there, if that is known.
    fn steps_into(&self, _job: &Job, _node: &str, _gpus: Option<u32>) -> Vec<JobStep> {
        Vec::new()
    }

    /// A command for a node, which makes the session of the shell that runs it part of `job`.
    fn attach_command(&self, _job: &Job) -> Option<String> {
        None
    }

    /// What each of these running jobs uses now, by the scheduler's own figures.
    async fn usage(&self, jobs: &[Arc<Job>]) -> Vec<Result<UsageReading>> {
        let error = Error::Unsupported("the scheduler does not measure jobs".to_owned());
        vec![Err(error); jobs.len()]
    }

    /// How far [`Self::usage`] can be trusted.
    async fn usage_quality(&self) -> UsageQuality {
        UsageQuality::Exact
    }

    /// The bytes that a running job may hold on each of its nodes. Empty if that is unknown.
    async fn memory_per_node(&self, _job: &Job) -> Vec<(Text, u64)> {
        Vec::new()
    }

    /// How to know the processes of `job` on `node`. `None` if nothing tells them from others.
    async fn job_marks(&self, _job: &Job, _node: &str) -> Option<JobMarks> {
        None
    }

    /// `None` unless `id` names one job, one array or some of its tasks.
    fn target(&self, id: &str) -> Option<Target>;

    /// One outcome for each target. `Done` here means only that the scheduler did not object.
    async fn act(&self, action: Action, targets: &[Target]) -> Vec<Outcome>;

    /// A script that cancels an interactive job if it is the user's and still waits, and otherwise
    /// does nothing. The host runs it when hpctop may be gone, so nobody reads its answer.
    fn withdrawal(&self, _target: &Target) -> Option<String> {
        None
    }

    /// Finished jobs, from accounting. [`Error::Unsupported`] where the site has none.
    async fn history(&self, query: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>>;

    async fn details(&self, job: &Job) -> Result<Details>;

    /// The `logs` and `directory` of each of one user's finished `jobs`, where they can be found.
    /// `listed` is that user's last listing. A real scheduler asks about all of them together.
    async fn log_paths(
        &self,
        jobs: &[Arc<Job>],
        _listed: &[Arc<Job>],
    ) -> Result<Vec<Option<Details>>> {
        let mut paths = Vec::new();
        for job in jobs {
            paths.push(self.details(job).await.ok());
        }
        Ok(paths)
    }

    async fn document(&self, job: &Job, which: Document) -> Result<String>;

    /// How `job`, which is the user's own, was submitted. It may have ended and left the queue.
    async fn submission(&self, _job: &Job) -> Result<Submission> {
        Err(self.cannot("submit a job again"))
    }

    /// Runs a line from a [`Submission`]'s writer, once.
    async fn submit(&self, _line: &CommandLine) -> Submitted {
        Submitted::Refused(self.cannot("submit a job").to_string())
    }

    /// The commands that make `dependent` wait for the jobs with the ids `new` in place of `old`,
    /// and keep its other dependencies.
    async fn repointing(
        &self,
        _dependent: &Job,
        _old: &Job,
        _new: &[Text],
    ) -> Result<Vec<CommandLine>> {
        Err(self.cannot("change a job's dependencies"))
    }

    /// Whether a job that is repointed goes on waiting for the old array's tasks that have yet to end
    /// and were not submitted again.
    fn repointing_keeps_live_tasks(&self) -> bool {
        false
    }

    /// The present request of each target, read afresh.
    async fn waiting_jobs(&self, targets: &[Target]) -> Vec<Result<WaitingJob>> {
        vec![Err(self.cannot("change a waiting job")); targets.len()]
    }

    /// Runs lines from a [`WaitingJob`]'s writer or from [`Self::repointing`], once. One outcome
    /// for each, where `Done` means only that the scheduler did not object.
    async fn send_changes(&self, lines: &[CommandLine]) -> Vec<Outcome> {
        let reason = self.cannot("change a waiting job").to_string();
        vec![Outcome::Refused(reason); lines.len()]
    }

    /// The error for a `deed` that hpctop has no command for on this scheduler.
    fn cannot(&self, deed: &str) -> Error {
        Error::Unsupported(format!("hpctop cannot {deed} on {}", self.info().name))
    }
}

/// The other clusters that a scheduler's tools reach from the same login.
#[async_trait]
pub trait OtherClusters: Send + Sync {
    /// Those that are in service. Each has passed [`crate::config::cluster_name`].
    async fn names(&self) -> Result<Vec<Text>>;

    /// Whether `user` has a job there that runs or waits.
    async fn has_jobs(&self, cluster: &str, user: &str) -> Result<bool>;
}

impl Error {
    /// For output that yields no record, which must never pass for an empty list.
    pub(super) fn unreadable(tool: &str, info: &SchedulerInfo) -> Self {
        Self::Unparsable(format!(
            "cannot parse the output of {tool} ({} {}). Please report this with a --debug-log",
            info.name, info.version
        ))
    }
}

/// A shell on this machine.
#[cfg(test)]
async fn local_shell() -> crate::transport::Shell {
    let connector = crate::transport::Connector::new(None, None);
    let login = connector.open(&["local".to_owned()], None, None).await;
    login.unwrap().shell
}
