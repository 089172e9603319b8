//! Grid Engine: Sun's, Son of Grid Engine, Univa's and Altair's, and Open Cluster Scheduler.

pub mod access;
pub mod actions;
pub mod cell;
pub mod counting;
pub mod details;
pub(super) mod detect;
pub mod history;
pub mod hosts;
pub mod interactive;
pub mod jobs;
mod limits;
pub mod modify;
mod qconf;
mod qstat;
pub mod queue_gpus;
mod queues;
mod range;
pub mod record;
mod request;
mod resources;
pub mod resubmit;
mod settings;
pub mod usage;

pub use cell::Cell;

use super::{Found, actions::ActionCommand};
use crate::{
    model::{
        Action, CommandLine, Details, Document, Job, Node, Outcome, Queues, Submission, Submitted,
        Target, Text, UsageReading, WaitingJob,
    },
    source::{
        ClusterId, Error, HistoryQuery, Partial, Result, Scheduler, SchedulerInfo, UsageQuality,
        processes::JobMarks, succeeded,
    },
    transport::{Command, Output, Shell, quote},
};
use access::Membership;
use async_trait::async_trait;
use counting::Environment;
use details::LogMemory;
use qconf::GpuCapacities;
use qstat::ParallelHosts;
use resubmit::{AccountingNotes, SavedJobs};
use std::{sync::Arc, time::Duration};
use tokio::sync::{Mutex, OnceCell};

/// Its name in the config file.
pub const NAME: &str = "sge";

const PACE: Duration = Duration::from_secs(5);
const ACCOUNTING_LAG_SECONDS: u64 = 20;

/// How the lines that hpctop offers begin.
const QSUB: &str = "qsub -P {account} -q {queue} -l hostname={node}";

/// Every record of a listing in XML contains this.
const XML_LANDMARK: &str = "</";

/// Prints `cell QMASTER TIME`. Two sites may both call their qmaster `master`, but they did not
/// install it in the same second.
const IDENTITY_SCRIPT: &str = concat!(
    r#"cd "$SGE_ROOT/${SGE_CELL:-default}/common" && "#,
    r#"echo "cell $(head -c 255 act_qmaster) $(stat -c %Y bootstrap)""#,
);

pub struct GridEngine {
    shell: Shell,
    info: SchedulerInfo,
    /// Who is logged in.
    user: Text,
    /// The name in the config file, if any. [`Cell`] has the one that is used.
    configured_gpu_resource: Option<String>,
    cell: OnceCell<Partial<Cell>>,
    /// That of the one user for whom a connection lists queues.
    membership: OnceCell<Partial<Membership>>,
    environments: OnceCell<Vec<Environment>>,
    gpu_capacities: Mutex<GpuCapacities>,
    log_memory: Mutex<LogMemory>,
    /// Shared with the host's other connections.
    saved_jobs: Arc<Mutex<SavedJobs>>,
    accounting_notes: Mutex<AccountingNotes>,
    parallel_hosts: ParallelHosts,
}

impl GridEngine {
    pub fn new(found: Found) -> Self {
        let Found {
            shell,
            version,
            host,
            facts,
            memory,
        } = found;

        let resource = host.gpu_resource.as_deref().unwrap_or("gpu");
        let info = SchedulerInfo {
            name: "Grid Engine",
            kind: NAME,
            version,
            cluster: Text::default(),
            caveat: None,
            pace: PACE,
            capabilities: actions::CAPABILITIES,
            action_writer: actions::writer(),
            gpu_template: format!("{QSUB} -l {resource}={{gpus}} job.sh"),
            plain_template: format!("{QSUB} job.sh"),
            interactive: interactive::interactive(resource),
            accounting_lag: ACCOUNTING_LAG_SECONDS,
        };

        Self {
            shell,
            info,
            user: facts.get("user").into(),
            configured_gpu_resource: host.gpu_resource.clone(),
            cell: OnceCell::new(),
            membership: OnceCell::new(),
            environments: OnceCell::new(),
            gpu_capacities: Mutex::default(),
            log_memory: Mutex::default(),
            saved_jobs: memory.grid_engine.clone(),
            accounting_notes: Mutex::default(),
            parallel_hosts: ParallelHosts::default(),
        }
    }

    /// The zone is set because times are printed in the client's zone, with no offset.
    async fn run(&self, script: &str) -> Result<Output> {
        let tool = script.split(' ').next().unwrap_or(script);
        let command = Command::listing(format!("export TZ=UTC; {script}"), XML_LANDMARK);

        succeeded(tool, self.shell.run(command).await)
    }

    async fn cell(&self) -> Result<&Partial<Cell>> {
        self.cell.get_or_try_init(|| self.read_cell()).await
    }

    /// A new time limit must repeat the job's other requests, so this reads them first.
    async fn time_limit_command(&self, number: u64, seconds: u64) -> ActionCommand {
        match self.record(number).await {
            Ok(Some(record)) => actions::time_limit_command(number, seconds, &record),
            Ok(None) => Err("it has left the queue".to_owned()),
            Err(error) => Err(format!("{}: {error}", actions::UNREADABLE_REQUESTS)),
        }
    }
}

#[async_trait]
impl Scheduler for GridEngine {
    fn info(&self) -> &SchedulerInfo {
        &self.info
    }

    async fn jobs(&self, user: Option<&str>) -> Result<Partial<Vec<Arc<Job>>>> {
        let jobs = self.read_jobs(user).await?;
        Ok(jobs.map(|jobs| jobs.into_iter().map(Arc::new).collect()))
    }

    async fn departed_jobs(&self, user: &str) -> Result<Vec<Job>> {
        self.read_departed_jobs(user).await
    }

    async fn remember_logs(&self, jobs: &[Arc<Job>]) -> Result<()> {
        self.read_layouts(jobs).await
    }

    async fn nodes(&self) -> Result<Partial<Vec<Node>>> {
        let cell = self.cell().await?;
        let resource = &cell.value.gpu_resource;

        let script = format!("qhost -xml -q -F {},slots", quote(resource));
        let output = self.run(&script).await?;
        let mut hosts = hosts::parse(&output.text(), resource)
            .ok_or_else(|| Error::unreadable("qhost", &self.info))?;
        hosts.gaps.add(&cell.gaps);

        let mut nodes = self.add_gpu_capacities(hosts, resource).await?;
        self.add_queue_gpus(&mut nodes, &cell.value).await;
        Ok(nodes)
    }

    async fn queues(&self, user: &str) -> Result<Partial<Queues>> {
        let output = self.run("qstat -xml -g c").await?;
        let cell = self.cell().await?;
        let read_membership = || self.read_membership(&cell.value, user);
        let membership = self.membership.get_or_try_init(read_membership).await?;

        let mut queues = cell
            .value
            .queues(&output.text(), &membership.value)
            .ok_or_else(|| Error::unreadable("qstat -g c", &self.info))?;
        queues.gaps.add(&cell.gaps);
        queues.gaps.add(&membership.gaps);

        Ok(queues)
    }

    async fn cluster(&self) -> Result<Option<ClusterId>> {
        let output = self.shell.run(Command::new(IDENTITY_SCRIPT)).await;
        let output = succeeded("the cell's files", output)?;

        let text = output.text();
        let Some(instance) = text.lines().find_map(|line| line.strip_prefix("cell ")) else {
            return Err(Error::unreadable("act_qmaster", &self.info));
        };

        let has_name_and_time = instance.split_whitespace().count() == 2;
        Ok(has_name_and_time.then(|| ClusterId {
            name: "cell".to_owned(),
            instance: instance.to_owned(),
        }))
    }

    async fn usage(&self, jobs: &[Arc<Job>]) -> Vec<Result<UsageReading>> {
        self.read_usage(jobs).await
    }

    async fn usage_quality(&self) -> UsageQuality {
        UsageQuality::Poor
    }

    async fn job_marks(&self, job: &Job, node: &str) -> Option<JobMarks> {
        Some(usage::marks_of(job, node))
    }

    fn target(&self, id: &str) -> Option<Target> {
        actions::target(id)
    }

    async fn act(&self, action: Action, targets: &[Target]) -> Vec<Outcome> {
        let mut commands = Vec::new();

        for target in targets {
            let command = match action {
                Action::TimeLimit(seconds) if target.tasks.is_none() => {
                    self.time_limit_command(target.number, seconds).await
                }
                _ => actions::command(action, target),
            };
            commands.push(command);
        }

        super::actions::send(&self.shell, commands, actions::refusal).await
    }

    fn withdrawal(&self, target: &Target) -> Option<String> {
        Some(interactive::cancel_if_waiting(target))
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
        resubmit::run_qsub(&self.shell, line).await
    }

    async fn repointing(
        &self,
        dependent: &Job,
        old: &Job,
        new: &[Text],
    ) -> Result<Vec<CommandLine>> {
        self.read_repointing(dependent, old, new).await
    }

    async fn waiting_jobs(&self, targets: &[Target]) -> Vec<Result<WaitingJob>> {
        self.read_waiting_jobs(targets).await
    }

    async fn send_changes(&self, lines: &[CommandLine]) -> Vec<Outcome> {
        let commands = lines.iter().map(|line| Ok(line.as_str().to_owned()));
        super::actions::send(&self.shell, commands.collect(), actions::refusal).await
    }
}

#[cfg(test)]
mod tests;
