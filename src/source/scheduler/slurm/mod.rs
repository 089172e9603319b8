//! Slurm, from 17.11 on.

pub mod actions;
pub mod chains;
mod cluster;
pub mod details;
pub(super) mod detect;
mod fields;
pub mod gres;
pub mod history;
pub mod jobs;
pub mod nodes;
pub mod queues;

use crate::source::{
    ClusterId, Error, HistoryQuery, Partial, Result, Scheduler, SchedulerInfo, facts::Facts,
    succeeded,
};
use crate::{
    model::{Action, Details, Document, Job, Node, Outcome, Placement, Queues, Target, Text},
    transport::{Command, Output, Shell, quote},
};
use async_trait::async_trait;
use cluster::Cluster;
use jobs::{Known, Listing};
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};
use tokio::sync::Mutex;

/// Its name in the config file.
pub const NAME: &str = "slurm";

/// Without the second, long array ids are cut.
const SETTINGS: &str = "export SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0";

pub struct Slurm {
    shell: Shell,
    info: SchedulerInfo,
    /// `None` if its tools do not say.
    release: Option<(u32, u32)>,
    cluster: Cluster,
    groups: Vec<String>,
    /// Goes before every command.
    preamble: String,
    /// Whether each tool's `-O` takes a suffix and knows our fields. Its own refusal turns it off.
    modern_squeue: AtomicBool,
    modern_sinfo: AtomicBool,
    /// For one user's listing, and for everyone's.
    known: [Mutex<Known>; 2],
    chains: [Mutex<chains::Chains>; 2],
    limits: Mutex<queues::LimitCache>,
}

impl Slurm {
    pub async fn open(shell: Shell, version: Text, facts: &Facts) -> Result<Self> {
        let mut numbers = version
            .split(['.', '-'])
            .map_while(|number| number.parse().ok());
        let release = numbers.next().zip(numbers.next());
        let is_modern = release.is_none_or(|release| release >= (20, 2));

        let cluster = Cluster::find(&shell, facts.get("slurm_clusters")).await?;
        let choice = if cluster.is_remote {
            format!("export SLURM_CLUSTERS={}", quote(&cluster.name))
        } else {
            "unset SLURM_CLUSTERS".to_owned()
        };
        let caveat = cluster.has_others.then(|| {
            format!(
                "SLURM_CLUSTERS names several clusters, and this is only {}. For another, add a host with: setup = \"export SLURM_CLUSTERS=NAME\"",
                cluster.name
            )
        });

        let variables: Vec<_> = facts
            .get("slurm_variables")
            .split_whitespace()
            .map(quote)
            .collect();
        let info = SchedulerInfo {
            name: "Slurm",
            kind: NAME,
            version,
            cluster: cluster.name.clone(),
            caveat,
            pace: Duration::from_secs(2),
            capabilities: actions::CAPABILITIES,
            gpu_template:
                "srun -A {account} -p {queue} --gres=gpu:{model}:{gpus} -c {cores} --pty bash"
                    .to_owned(),
            plain_template: "srun -A {account} -p {queue} --pty bash".to_owned(),
            accounting_lag: 0,
        };
        Ok(Self {
            shell,
            cluster,
            info,
            release,
            groups: facts
                .get("groups")
                .split_whitespace()
                .map(str::to_owned)
                .collect(),
            preamble: format!(
                "unset SQUEUE_FORMAT {}; {choice}; {SETTINGS}",
                variables.join(" ")
            ),
            modern_squeue: AtomicBool::new(is_modern),
            modern_sinfo: AtomicBool::new(is_modern),
            known: Default::default(),
            chains: Default::default(),
            limits: Mutex::default(),
        })
    }

    fn script(&self, body: &str) -> String {
        format!("{}\n{body}", self.preamble)
    }

    /// For the tools that ignore `SLURM_CLUSTERS`.
    fn cluster_option(&self) -> String {
        if self.cluster.is_remote {
            format!(" -M {}", quote(&self.cluster.name))
        } else {
            String::new()
        }
    }

    fn is_before(&self, release: (u32, u32)) -> bool {
        self.release.is_some_and(|own| own < release)
    }

    async fn run(&self, tool: &str, body: &str) -> Result<Output> {
        succeeded(
            tool,
            self.shell
                .run(Command::listing(self.script(body), "~"))
                .await,
        )
    }

    /// For a reply that does not grow with the cluster.
    async fn ask(&self, tool: &str, body: &str) -> Result<Output> {
        succeeded(tool, self.shell.run(Command::new(self.script(body))).await)
    }

    async fn list_nodes(&self) -> Result<Partial<Vec<Node>>> {
        let token = self.shell.token();
        let unreadable = || Error::unreadable("sinfo", &self.info);
        if self.modern_sinfo.load(Ordering::Relaxed) {
            // The token shows in ps here, so it is not the one that frames job names.
            let token = format!("~{}", &crate::transport::random_token()[..6]);
            let output = self
                .run(
                    "sinfo",
                    &format!(
                        "sinfo -h -a -N -O {}",
                        quote(&fields::format(&nodes::FIELDS, &token))
                    ),
                )
                .await?;
            if !refuses_a_field(&output) {
                check("sinfo", &output)?;
                return nodes::parse(&output.stdout, &token).ok_or_else(unreadable);
            }
            self.modern_sinfo.store(false, Ordering::Relaxed);
        }
        let format = nodes::OLD_FORMAT.replace('§', token);
        let output = self
            .run(
                "sinfo",
                &format!("SINFO_FORMAT={} sinfo -h -a -N", quote(&format)),
            )
            .await?;
        check("sinfo", &output)?;

        let usage = Command::listing(self.script("scontrol -a -d -o show node"), "NodeName=");
        let usage = succeeded("scontrol", self.shell.run(usage).await)?;
        if !output.stdout.is_empty() && !usage.text().contains("NodeName=") {
            return Err(Error::unreadable("scontrol", &self.info));
        }
        nodes::parse_old(&output.stdout, &usage.text(), token).ok_or_else(unreadable)
    }

    /// `None` if a field was refused.
    async fn modern_jobs(
        &self,
        squeue: &str,
        known: &mut Known,
    ) -> Result<Option<Partial<Vec<Arc<Job>>>>> {
        let token = self.shell.token();
        // In the environment, as ps would show the token in an argument.
        let script = self.script(&format!(
            "SQUEUE_FORMAT2={} exec {squeue}",
            quote(&fields::format(&jobs::FIELDS, token))
        ));
        let mut listing = Listing::new(token, known);
        let output = self
            .shell
            .stream(Command::listing(script, token), |chunk| listing.push(chunk))
            .await;
        let output = output.map_err(|error| Error::unanswered("squeue", error))?;
        if refuses_a_field(&output) {
            self.modern_squeue.store(false, Ordering::Relaxed);
            return Ok(None);
        }

        check("squeue", &output)?;
        listing
            .finish()
            .map(Some)
            .ok_or_else(|| Error::unreadable("squeue", &self.info))
    }

    async fn old_jobs(&self, squeue: &str, known: &mut Known) -> Result<Partial<Vec<Arc<Job>>>> {
        let token = self.shell.token();
        let format = jobs::OLD_FORMAT.replace('§', token);
        let output = self
            .run(
                "squeue",
                &format!("SQUEUE_FORMAT={} exec {squeue}", quote(&format)),
            )
            .await?;
        check("squeue", &output)?;
        if let Some(jobs) = known.same_as_last(&output.stdout) {
            return Ok(jobs);
        }

        let totals = Command::listing(
            self.script(&format!("{squeue} -O {}", jobs::TOTALS_FORMAT)),
            "cpu=",
        );
        let totals = succeeded("squeue", self.shell.run(totals).await)?;
        let mut jobs = jobs::parse_old(&output.stdout, &totals.text(), token)
            .ok_or_else(|| Error::unreadable("squeue", &self.info))?;

        if totals.stdout.trim_ascii().is_empty() && !jobs.value.is_empty() {
            jobs.gaps
                .doubts
                .push("memory and exit codes are unknown: squeue -O printed nothing".to_owned());
        } else {
            known.remember(&output.stdout, &jobs);
        }
        Ok(jobs)
    }
}

/// Slurm reports an unknown field on stderr, and exits with 0.
fn refuses_a_field(output: &Output) -> bool {
    output.stderr.contains("format specification")
}

/// It does the same for an unknown user, and sometimes for a controller that does not answer.
fn check(tool: &str, output: &Output) -> Result<()> {
    let failed = ["Invalid user", "timed out", "Unable to contact"]
        .iter()
        .any(|sign| output.stderr.contains(sign));
    if output.status != 0 || failed {
        Err(Error::of(tool, output))
    } else {
        Ok(())
    }
}

#[async_trait]
impl Scheduler for Slurm {
    fn info(&self) -> &SchedulerInfo {
        &self.info
    }

    async fn jobs(&self, user: Option<&str>) -> Result<Partial<Vec<Arc<Job>>>> {
        // Only a single -u is filtered by the controller. --local saves it a call; -a shows hidden partitions.
        let whose = user
            .map(|user| format!(" -u {}", quote(user)))
            .unwrap_or_default();
        let squeue = format!("squeue --local -h -a -t all{whose}");
        let which = usize::from(user.is_none());

        let mut known = self.known[which].lock().await;
        let mut modern = None;
        if self.modern_squeue.load(Ordering::Relaxed) {
            modern = self.modern_jobs(&squeue, &mut known).await?;
        }
        let mut jobs = match modern {
            Some(jobs) => jobs,
            None => self.old_jobs(&squeue, &mut known).await?,
        };

        self.mark_stuck(&whose, &mut jobs, &mut *self.chains[which].lock().await)
            .await;
        Ok(jobs)
    }

    async fn nodes(&self) -> Result<Partial<Vec<Node>>> {
        let mut nodes = self.list_nodes().await?;
        if nodes.value.is_empty() {
            nodes.gaps.doubts.push("sinfo lists no nodes".to_owned());
        }
        Ok(nodes)
    }

    async fn queues(&self, user: &str) -> Result<Partial<Queues>> {
        self.read_queues(user).await
    }

    async fn cluster(&self) -> Result<Option<ClusterId>> {
        self.read_identity().await
    }

    async fn placements(&self, job: &Job) -> Result<Vec<Placement>> {
        let output = self
            .ask(
                "scontrol",
                &format!("scontrol -d show job {}", self.address(job)?),
            )
            .await?;
        if !output.text().contains("JobId=") {
            return Err(Error::unreadable("scontrol", &self.info));
        }
        Ok(gres::placements(&output.text(), job))
    }

    fn nodes_are_near(&self) -> bool {
        !self.cluster.is_remote
    }

    fn way_into(&self, job: &Job, node: &str) -> Option<String> {
        let here = if self.cluster.name.is_empty() {
            ""
        } else {
            "env -u SLURM_CLUSTERS "
        };
        let srun = format!(
            "{here}srun --jobid={} --overlap --quiet -J hpctop -N1 -n1 -w {} sh",
            job.number,
            quote(node)
        );

        // Before 22.05, --overlap shares only CPUs: the job's own next step would wait for ours to give back its GPUs.
        (self.release >= Some((22, 5))).then_some(srun)
    }

    fn target(&self, id: &str) -> Option<Target> {
        actions::target(id)
    }

    async fn act(&self, action: Action, targets: &[Target]) -> Vec<Outcome> {
        let cluster = self.cluster_option();
        let action_commands = targets.iter().map(|target| {
            actions::command(action, target, &cluster).map(|command| self.script(&command))
        });
        super::actions::send(&self.shell, action_commands.collect(), actions::refusal).await
    }

    async fn history(&self, query: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>> {
        self.read_history(query).await
    }

    async fn details(&self, job: &Job) -> Result<Details> {
        self.read_details(job).await
    }

    async fn document(&self, job: &Job, which: Document) -> Result<String> {
        let id = self.address(job)?;
        let command = match which {
            Document::Record => format!("SLURM_TIME_FORMAT=standard scontrol -d show job {id}"),
            Document::Script if self.is_before((18, 8)) => {
                return Err(Error::Unsupported(
                    "Slurm before 18.08 can write a job's script only to a file".to_owned(),
                ));
            }
            Document::Script => format!("scontrol write batch_script {id} -"),
        };
        let output = self.ask("scontrol", &command).await?;
        if output.stdout.is_empty() {
            Err(Error::of("scontrol", &output))
        } else {
            Ok(output.text().into_owned())
        }
    }
}

#[cfg(test)]
mod tests;
