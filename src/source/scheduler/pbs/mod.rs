//! TORQUE, with or without Moab, and OpenPBS or PBS Professional.

pub mod actions;
mod cached;
mod depend;
pub mod details;
pub(super) mod detect;
pub mod forgotten;
pub mod jobs;
pub mod moab;
pub mod modify;
pub mod nodes;
mod qstat;
pub mod queues;
pub mod record;
pub mod request;
mod resources;
pub mod resubmit;
pub mod routing;
pub mod templates;
pub mod usage;

use crate::{
    config::Host,
    model::{
        Action, CommandLine, Details, Document, Job, Node, Outcome, Placement, Queues, Submission,
        Submitted, Target, Text, UsageReading, WaitingJob,
    },
    source::{
        ClusterId, Error, Gaps, HistoryQuery, Partial, Result, Scheduler, SchedulerInfo,
        UsageQuality, cached::Cached, facts::Facts, processes::JobMarks, succeeded,
    },
    transport::{Command, Output, Shell, quote},
};
use async_trait::async_trait;
use foldhash::{HashMap, HashSet};
use forgotten::Memory;
use moab::Moab;
use nodes::TorqueNode;
use qstat::{History, IDS_PER_CALL, Which};
use routing::Routing;
use std::{
    sync::{Arc, atomic::AtomicUsize},
    time::Duration,
};
use tokio::sync::Mutex;

/// The name of TORQUE in the config file.
pub const TORQUE_NAME: &str = "torque";
/// The name of OpenPBS and PBS Professional in the config file.
pub const PBS_NAME: &str = "pbs";

const DEFAULT_GPU_RESOURCE: &str = "ngpus";
const PACE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flavour {
    Torque,
    /// OpenPBS and PBS Professional.
    OpenPbs,
}

pub struct Pbs {
    shell: Shell,
    info: SchedulerInfo,
    flavour: Flavour,
    gpu_resource: String,
    /// The index in [`Self::qstat_forms`] of the best form that this release has not refused.
    qstat_form: AtomicUsize,
    moab: Moab,
    queue_cache: queues::Cache,
    routing: Routing,
    /// What OpenPBS keeps of finished tasks. It is asked when one is first missed.
    memory: Cached<Memory>,
    /// The GPUs that jobs hold on TORQUE's GPU nodes, as its list of nodes does not say.
    placements_by_job: Mutex<HashMap<Text, Box<[Placement]>>>,
}

impl Pbs {
    pub fn new(shell: Shell, flavour: Flavour, version: Text, host: &Host, facts: &Facts) -> Self {
        let gpu_resource = host.gpu_resource.as_deref().unwrap_or(DEFAULT_GPU_RESOURCE);
        let moab = Moab::new(facts, flavour);

        Self {
            shell,
            info: info(flavour, version, gpu_resource, &moab),
            flavour,
            gpu_resource: gpu_resource.to_owned(),
            qstat_form: AtomicUsize::new(0),
            moab,
            queue_cache: queues::Cache::new(facts),
            routing: Routing::new(),
            memory: Cached::default(),
            placements_by_job: Mutex::default(),
        }
    }

    fn site(&self) -> request::Site<'_> {
        request::Site {
            flavour: self.flavour,
            gpu_resource: &self.gpu_resource,
        }
    }

    /// The zone is set because times in text are in the client's zone, with no offset. Globbing is
    /// off because the brackets in ids are not patterns.
    fn command(script: &str) -> Command {
        Command::listing(format!("export TZ=UTC; set -f; {script}"), "state")
    }

    async fn run(&self, tool: &str, script: &str) -> Result<Output> {
        let output = self.shell.run(Self::command(script)).await;
        succeeded(tool, output)
    }

    /// `None` if the listing cannot be parsed.
    async fn torque_nodes(&self, listing: &[u8]) -> Option<Partial<Vec<Node>>> {
        let mut nodes = nodes::parse_torque(listing)?;
        self.count_gpus(&mut nodes.value, &mut nodes.gaps).await;

        Some(nodes.map(|nodes| nodes.into_iter().map(|torque| torque.node).collect()))
    }

    /// `None` if the listing cannot be parsed.
    async fn openpbs_nodes(&self, listing: &[u8]) -> Option<Partial<Vec<Node>>> {
        let mut gaps = Gaps::default();
        let ties = self.read_ties(&mut gaps).await;

        let mut nodes = nodes::parse_vnodes(listing, &self.gpu_resource, &ties)?;
        nodes.gaps.add(&gaps);
        Some(nodes)
    }

    /// Counts the GPUs in use. Only the jobs that are new since the last call are looked up.
    async fn count_gpus(&self, nodes: &mut [TorqueNode], gaps: &mut Gaps) {
        let mut known = self.placements_by_job.lock().await;

        let wanted: HashSet<_> = nodes
            .iter()
            .flat_map(TorqueNode::jobs_to_look_up)
            .cloned()
            .collect();
        known.retain(|id, _| wanted.contains(id));

        let mut new: Vec<_> = wanted
            .into_iter()
            .filter(|id| !known.contains_key(id) && actions::target(id).is_some())
            .collect();
        new.sort();

        for ids in new.chunks(IDS_PER_CALL) {
            // A site may hide other users' jobs. The use of their nodes is then unknown.
            let jobs = self.list(Which::Ids(ids, History::Excluded)).await;
            let Some(jobs) = gaps.or_doubt(jobs, "the use of some GPUs is unknown") else {
                break;
            };

            for job in jobs.value {
                known.insert(job.id, job.placements);
            }
        }

        for node in nodes {
            node.count_gpus(&known);
        }
    }
}

fn info(flavour: Flavour, version: Text, gpu_resource: &str, moab: &Moab) -> SchedulerInfo {
    let name = match flavour {
        Flavour::Torque if moab.is_there() => "TORQUE with Moab",
        Flavour::Torque => "TORQUE",
        Flavour::OpenPbs => "PBS",
    };
    let interactive = templates::interactive(flavour, gpu_resource);

    SchedulerInfo {
        name,
        kind: match flavour {
            Flavour::Torque => TORQUE_NAME,
            Flavour::OpenPbs => PBS_NAME,
        },
        version,
        cluster: Text::default(),
        caveat: None,
        pace: PACE,
        capabilities: match flavour {
            Flavour::Torque => actions::TORQUE_CAPABILITIES,
            Flavour::OpenPbs => actions::CAPABILITIES,
        },
        action_writer: actions::writer(),
        gpu_template: interactive.gpu_template.clone(),
        plain_template: interactive.plain_template.clone(),
        interactive,
        accounting_lag: 0,
    }
}

#[async_trait]
impl Scheduler for Pbs {
    fn info(&self) -> &SchedulerInfo {
        &self.info
    }

    /// The job's limits and cgroup then cover the session, which is killed when the job ends.
    fn attach_command(&self, job: &Job) -> Option<String> {
        const FIND_TOOL: &str =
            r#"PATH=$PATH:$(. "${PBS_CONF_FILE:-/etc/pbs.conf}" && echo "$PBS_EXEC/bin")"#;

        let id = quote(&job.id);
        let attach = format!("({FIND_TOOL}; timeout 3 pbs_attach -j {id} -p $$)");
        (self.flavour == Flavour::OpenPbs).then_some(attach)
    }

    async fn jobs(&self, user: Option<&str>) -> Result<Partial<Vec<Arc<Job>>>> {
        let mut jobs = match (self.flavour, user) {
            (Flavour::OpenPbs, Some(user)) => self.list_selected(user, History::Excluded).await?,
            _ => self.list(Which::Queued { user }).await?,
        };

        // An old release lists everyone's jobs, whoever was asked for.
        if let Some(user) = user {
            jobs.value.retain(|job| job.user == user);
        }

        self.routing
            .explain(&self.shell, &mut jobs.value, &mut jobs.gaps)
            .await;
        self.moab
            .mark_blocked(&self.shell, &mut jobs.value, &mut jobs.gaps)
            .await;

        Ok(jobs.map(|jobs| jobs.into_iter().map(Arc::new).collect()))
    }

    async fn nodes(&self) -> Result<Partial<Vec<Node>>> {
        let script = match self.flavour {
            Flavour::Torque => "pbsnodes -a",
            Flavour::OpenPbs => "pbsnodes -av",
        };
        let output = match self.run("pbsnodes", script).await {
            Err(Error::Refused(why)) if why.contains("no node list") => {
                return Ok(Partial::default());
            }
            result => result?,
        };

        let nodes = match self.flavour {
            Flavour::Torque => self.torque_nodes(&output.stdout).await,
            Flavour::OpenPbs => self.openpbs_nodes(&output.stdout).await,
        };

        // A server without nodes refuses, as above, so an empty list has been misread.
        nodes
            .filter(|nodes| !nodes.value.is_empty())
            .ok_or_else(|| Error::unreadable("pbsnodes", &self.info))
    }

    async fn queues(&self, user: &str) -> Result<Partial<Queues>> {
        self.read_queues(user).await
    }

    async fn cluster(&self) -> Result<Option<ClusterId>> {
        let output = self.run("qstat", "qstat -B -f").await?;

        let name: String = output
            .text()
            .lines()
            .filter(|line| line.starts_with("Server: ") || line.contains("server_host"))
            .collect();
        if name.is_empty() {
            return Err(Error::unreadable("qstat -B", &self.info));
        }

        // Only a name with a domain tells one site's server from another's.
        let is_unique = name.contains('.') && !name.contains("local");
        Ok(is_unique.then(|| ClusterId {
            name,
            instance: String::new(),
        }))
    }

    async fn usage(&self, jobs: &[Arc<Job>]) -> Vec<Result<UsageReading>> {
        self.read_usage(jobs).await
    }

    async fn usage_quality(&self) -> UsageQuality {
        UsageQuality::Poor
    }

    async fn job_marks(&self, job: &Job, _node: &str) -> Option<JobMarks> {
        Some(usage::marks_of(job))
    }

    fn target(&self, id: &str) -> Option<Target> {
        actions::target(id)
    }

    async fn act(&self, action: Action, targets: &[Target]) -> Vec<Outcome> {
        let commands = targets
            .iter()
            .map(|target| actions::command(action, target))
            .collect();

        super::actions::send(&self.shell, commands, actions::refusal).await
    }

    fn withdrawal(&self, target: &Target) -> Option<String> {
        Some(templates::cancel_if_waiting(target))
    }

    async fn history(&self, query: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>> {
        if self.flavour == Flavour::Torque {
            let why = "TORQUE shows users no accounting";
            return Err(Error::Unsupported(why.to_owned()));
        }

        let mut jobs = match query {
            HistoryQuery::Since(Some(user), _) => {
                self.list_selected(user, History::Included).await?
            }
            HistoryQuery::Since(None, _) => self.list(Which::AllWithHistory).await?,
            HistoryQuery::Job(target) => {
                let ids = actions::spellings(target);
                self.list(Which::Ids(&ids, History::Included)).await?
            }
        };

        jobs.value.retain(Job::is_over);
        Ok(jobs)
    }

    async fn details(&self, job: &Job) -> Result<Details> {
        self.read_details(job).await
    }

    async fn log_paths(
        &self,
        jobs: &[Arc<Job>],
        _listed: &[Arc<Job>],
    ) -> Result<Vec<Option<Details>>> {
        self.read_log_paths(jobs).await
    }

    async fn document(&self, job: &Job, which: Document) -> Result<String> {
        self.read_document(job, which).await
    }

    async fn submission(&self, job: &Job) -> Result<Submission> {
        self.read_submission(job).await
    }

    async fn submit(&self, line: &CommandLine) -> Submitted {
        let new_id = match self.flavour {
            Flavour::Torque => resubmit::new_torque_id,
            Flavour::OpenPbs => resubmit::new_id,
        };
        super::submit::once(&self.shell, line.as_str(), new_id).await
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
