//! Slurm, from 17.11 on.

pub mod actions;
mod amounts;
pub mod chains;
mod cluster;
mod complaints;
pub mod details;
pub(super) mod detect;
mod fields;
pub mod gres;
pub mod history;
pub mod id;
pub mod jobs;
pub mod modify;
pub mod nodes;
pub mod other_clusters;
pub mod queues;
mod record;
mod release;
pub mod resubmit;
mod step;
pub mod templates;
pub mod usage;
mod wrapper;

use crate::{
    model::{
        Action, CommandLine, Details, Document, Job, Node, Outcome, Placement, Queues, Submission,
        Submitted, Target, Text, Time, UsageReading, WaitingJob,
    },
    source::{
        ClusterId, HistoryQuery, OtherClusters, Partial, Result, Scheduler, SchedulerInfo,
        UsageQuality, facts::Facts, processes::JobMarks, succeeded,
    },
    transport::{Command, JobStep, Output, Shell, quote},
};
use async_trait::async_trait;
use cluster::Cluster;
use release::Release;
use std::{
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

/// Its name in the config file.
pub const NAME: &str = "slurm";

/// The first gives times in epoch seconds. Without the second, long array ids are cut.
const SETTINGS: &str = "export SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0";

const PACE: Duration = Duration::from_secs(2);

pub struct Slurm {
    shell: Shell,
    info: SchedulerInfo,
    /// `None` if its tools do not say.
    release: Option<Release>,
    cluster: Cluster,
    /// The user's Unix groups.
    groups: Vec<String>,
    /// Goes before every command.
    preamble: String,
    squeue: jobs::Dialect,
    /// Whether the `-O` of `sinfo` takes a suffix and knows our fields. A refusal turns it off.
    modern_sinfo: AtomicBool,
    one_users_jobs: jobs::Cache,
    everyones_jobs: jobs::Cache,
    query_range: history::QueryRange,
    node_cache: nodes::Cache,
    queue_cache: queues::Cache,
    usage_cache: usage::Cache,
}

impl Slurm {
    fn new(shell: Shell, version: Text, facts: &Facts, cluster: Cluster) -> Self {
        let release = Release::parse(&version);
        let is_modern = release.is_none_or(|release| release >= Release::FORMAT_SUFFIX);

        let groups = facts.get("groups").split_whitespace();

        Self {
            shell,
            info: info(version, &cluster),
            release,
            groups: groups.map(str::to_owned).collect(),
            preamble: preamble(facts.get("slurm_variables")),
            cluster,
            squeue: jobs::Dialect::new(is_modern),
            modern_sinfo: AtomicBool::new(is_modern),
            one_users_jobs: jobs::Cache::default(),
            everyones_jobs: jobs::Cache::default(),
            query_range: history::QueryRange::default(),
            node_cache: nodes::Cache::default(),
            queue_cache: queues::Cache::default(),
            usage_cache: usage::Cache::default(),
        }
    }

    /// `body`, in the environment that the parsers expect.
    fn script(&self, body: &str) -> String {
        format!("{}\n{body}", self.preamble)
    }

    fn cluster_option(&self) -> String {
        cluster_option(&self.cluster)
    }

    fn host_time(&self) -> Time {
        crate::clock::now().saturating_add(self.shell.skew())
    }

    /// False if the release is unknown.
    fn is_before(&self, release: Release) -> bool {
        self.release.is_some_and(|own| own < release)
    }

    /// False if the release is unknown.
    fn is_at_least(&self, release: Release) -> bool {
        self.release.is_some_and(|own| own >= release)
    }

    /// Runs a command that prints a listing whose fields end in a token.
    async fn list(&self, tool: &str, body: &str) -> Result<Output> {
        let command = Command::listing(self.script(body), "~");
        succeeded(tool, self.shell.run(command).await)
    }

    /// Runs a command whose reply does not grow with the cluster.
    async fn ask(&self, tool: &str, body: &str) -> Result<Output> {
        let command = Command::new(self.script(body));
        succeeded(tool, self.shell.run(command).await)
    }
}

/// The option that every call must carry. It is empty, or starts with a space.
///
/// `SLURM_CLUSTERS` would not do: scancel ignores it before 20.02.4, and a site's wrapper may
/// drop it. The call would then reach the local job of the same id.
fn cluster_option(cluster: &Cluster) -> String {
    if cluster.is_remote {
        format!(" -M {}", quote(&cluster.name))
    } else {
        String::new()
    }
}

fn info(version: Text, cluster: &Cluster) -> SchedulerInfo {
    let caveat = cluster.has_others.then(|| {
        format!(
            "SLURM_CLUSTERS names several clusters, and this host is only {}. \
             Each of the others is a host of its own, named HOST/CLUSTER",
            cluster.name
        )
    });

    let interactive = templates::interactive(&cluster.name);

    SchedulerInfo {
        name: "Slurm",
        kind: NAME,
        version,
        cluster: cluster.name.clone(),
        caveat,
        pace: PACE,
        capabilities: actions::CAPABILITIES,
        action_writer: actions::writer(cluster_option(cluster)),
        gpu_template: interactive.gpu_template.clone(),
        plain_template: interactive.plain_template.clone(),
        interactive,
        accounting_lag: 0,
    }
}

/// Unsets the user's `variables`, which would change what the tools do.
fn preamble(variables: &str) -> String {
    let variables: Vec<_> = variables.split_whitespace().map(quote).collect();
    let variables = variables.join(" ");

    format!("unset SQUEUE_FORMAT SLURM_CLUSTERS {variables}; {SETTINGS}")
}

#[async_trait]
impl Scheduler for Slurm {
    fn info(&self) -> &SchedulerInfo {
        &self.info
    }

    async fn jobs(&self, user: Option<&str>) -> Result<Partial<Vec<Arc<Job>>>> {
        self.read_jobs(user).await
    }

    async fn nodes(&self) -> Result<Partial<Vec<Node>>> {
        self.read_nodes().await
    }

    async fn queues(&self, user: &str) -> Result<Partial<Queues>> {
        self.read_queues(user).await
    }

    async fn cluster(&self) -> Result<Option<ClusterId>> {
        self.read_identity().await
    }

    async fn ended_job_lifetime(&self) -> Option<Duration> {
        self.min_job_age().await
    }

    fn other_clusters(&self) -> Option<&dyn OtherClusters> {
        Some(self)
    }

    async fn placements(&self, job: &Job) -> Result<Vec<Placement>> {
        self.read_placements(job).await
    }

    fn nodes_are_near(&self) -> bool {
        !self.cluster.is_remote
    }

    fn steps_into(&self, job: &Job, node: &str, gpus: Option<u32>) -> Vec<JobStep> {
        self.steps(job, node, gpus)
    }

    async fn usage(&self, jobs: &[Arc<Job>]) -> Vec<Result<UsageReading>> {
        self.read_usage(jobs).await
    }

    async fn usage_quality(&self) -> UsageQuality {
        self.sstat_quality().await
    }

    async fn memory_per_node(&self, job: &Job) -> Vec<(Text, u64)> {
        self.allocation(job).await.memory.clone()
    }

    async fn job_marks(&self, job: &Job, node: &str) -> Option<JobMarks> {
        Some(self.marks_of(job, node).await)
    }

    fn target(&self, id: &str) -> Option<Target> {
        id::target(id)
    }

    async fn act(&self, action: Action, targets: &[Target]) -> Vec<Outcome> {
        let cluster = self.cluster_option();
        let scripts = targets.iter().map(|target| {
            let command = actions::command(action, target, &cluster)?;
            Ok(self.script(&command))
        });

        let refusal = match action {
            Action::RequeueEnded => actions::refusal_to_requeue,
            _ => actions::refusal,
        };

        super::actions::send(&self.shell, scripts.collect(), refusal).await
    }

    async fn waiting_jobs(&self, targets: &[Target]) -> Vec<Result<WaitingJob>> {
        self.read_waiting_jobs(targets).await
    }

    async fn send_changes(&self, lines: &[CommandLine]) -> Vec<Outcome> {
        self.send_updates(lines).await
    }

    fn withdrawal(&self, target: &Target) -> Option<String> {
        Some(self.cancel_if_waiting(target))
    }

    async fn history(&self, query: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>> {
        self.read_history(query).await
    }

    async fn details(&self, job: &Job) -> Result<Details> {
        self.read_details(job).await
    }

    async fn log_paths(
        &self,
        jobs: &[Arc<Job>],
        listed: &[Arc<Job>],
    ) -> Result<Vec<Option<Details>>> {
        self.read_log_paths(jobs, listed).await
    }

    async fn document(&self, job: &Job, which: Document) -> Result<String> {
        self.read_document(job, which).await
    }

    async fn submission(&self, job: &Job) -> Result<Submission> {
        self.read_submission(job).await
    }

    async fn submit(&self, line: &CommandLine) -> Submitted {
        self.send_submission(line).await
    }

    async fn repointing(
        &self,
        dependent: &Job,
        old: &Job,
        new: &[Text],
    ) -> Result<Vec<CommandLine>> {
        self.read_repointing(dependent, old, new).await
    }

    fn repointing_keeps_live_tasks(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests;
