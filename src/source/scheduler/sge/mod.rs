//! Grid Engine: Sun's, Son of Grid Engine, Univa's and Altair's, and Open Cluster Scheduler.

pub mod actions;
pub mod cell;
pub mod details;
pub(super) mod detect;
pub mod history;
pub mod hosts;
pub mod jobs;

use crate::source::{
    ClusterId, Error, Gaps, HistoryQuery, Partial, Result, Scheduler, SchedulerInfo, succeeded,
};
use crate::{
    config::Host,
    model::{
        Action, Details, Document, Job, JobState, Node, Outcome, Queues, Target, Text, Time,
        WaitReason,
    },
    transport::{Command, Output, Shell, quote},
};
use async_trait::async_trait;
pub use cell::Cell;
use foldhash::HashMap;
use std::{sync::Arc, time::Duration};
use tokio::sync::{Mutex, OnceCell};

/// Its name in the config file.
pub const NAME: &str = "sge";

pub struct GridEngine {
    shell: Shell,
    info: SchedulerInfo,
    /// As configured.
    gpu_resource: Option<String>,
    cell: OnceCell<Partial<Cell>>,
    /// How many GPUs each host has. `qhost` shows only how many are left.
    capacity: Mutex<HashMap<Text, Option<u32>>>,
    /// The hosts of parallel jobs, by id and start, for one user's listing and for everyone's.
    spread: [Mutex<HashMap<Run, Text>>; 2],
}

type Run = (Text, Option<Time>);

impl GridEngine {
    pub fn new(shell: Shell, version: Text, host: &Host) -> Self {
        let resource = host.gpu_resource.as_deref().unwrap_or("gpu");
        let info = SchedulerInfo {
            name: "Grid Engine",
            kind: NAME,
            version,
            cluster: Text::default(),
            caveat: None,
            pace: Duration::from_secs(5),
            capabilities: actions::CAPABILITIES,
            gpu_template: format!("qsub -P {{account}} -q {{queue}} -l {resource}={{gpus}} job.sh"),
            plain_template: "qsub -P {account} -q {queue} job.sh".to_owned(),
            accounting_lag: 20,
        };
        Self {
            shell,
            info,
            gpu_resource: host.gpu_resource.clone(),
            cell: OnceCell::new(),
            capacity: Mutex::default(),
            spread: Default::default(),
        }
    }

    /// Times are printed in the client's zone, with no offset.
    async fn run(&self, command: &str) -> Result<Output> {
        let tool = command.split(' ').next().unwrap_or(command);
        succeeded(
            tool,
            self.shell
                .run(Command::listing(format!("export TZ=UTC; {command}"), "</"))
                .await,
        )
    }

    async fn cell(&self) -> Result<&Partial<Cell>> {
        self.cell.get_or_try_init(|| self.read_cell()).await
    }

    /// A site may forbid qconf, which leaves a doubt. A qmaster that is down is an error, so it is asked again.
    async fn read_cell(&self) -> Result<Partial<Cell>> {
        let mut gaps = Gaps::default();
        let mut read = |output: &Output| match Error::of("qconf", output) {
            _ if output.status == 0 && !output.stdout.is_empty() => Ok(output.text().into_owned()),
            error @ Error::Unreachable(_) => Err(error),
            error => Ok(gaps
                .or_doubt(Err(error), "GPU requests and limits may be misread")
                .unwrap_or_default()),
        };
        let unanswered = |error| Error::unanswered("qconf", error);

        let scripts = ["qconf -sc", "qconf -sql", "qconf -sconf", "qconf -ssconf"];
        let [complexes, names, global, scheduling] =
            self.shell.run_all(scripts, 30).await.map_err(unanswered)?;
        let complexes = read(&complexes)?;
        let names = read(&names)?;
        let settings = read(&global)? + &read(&scheduling)?;

        let names: Vec<_> = names
            .lines()
            .filter(|name| !name.contains(' ') && !name.starts_with('-'))
            .collect();
        let mut queues = String::new();
        if !names.is_empty() {
            let script = format!("qconf -sq {}", quote(&names.join(",")));
            let [output] = self
                .shell
                .run_all([&script], 30)
                .await
                .map_err(unanswered)?;
            queues = read(&output)?;
        }

        gaps.doubts.truncate(1);
        Ok(Partial {
            value: Cell::parse(&complexes, &queues, &settings, self.gpu_resource.as_deref()),
            gaps,
        })
    }

    /// A user's default options join every qstat, and a repeated option wins, so all are given.
    async fn list(&self, user: Option<&str>, options: &str) -> Result<Partial<Vec<Job>>> {
        let cell = &self.cell().await?.value;
        let script = format!(
            "TZ=UTC exec qstat -xml -u {} {options}",
            quote(user.unwrap_or("*"))
        );
        let mut listing = jobs::Listing::new(cell);
        succeeded(
            "qstat",
            self.shell
                .stream(Command::listing(script, "</"), |chunk| listing.push(chunk))
                .await,
        )?;
        listing
            .finish()
            .ok_or_else(|| Error::unreadable("qstat", &self.info))
    }

    /// The listing names only the master host of a parallel job.
    async fn add_hosts(&self, jobs: &mut [Job], user: Option<&str>) -> Result<()> {
        let run = |job: &Job| (job.id.clone(), job.started);
        let is_parallel = |job: &Job| job.state.is_started() && job.cpus > Some(1);
        let mut spread = self.spread[usize::from(user.is_none())].lock().await;
        if jobs
            .iter()
            .any(|job| is_parallel(job) && !spread.contains_key(&run(job)))
        {
            let mut hosts: HashMap<_, _> = self
                .list(user, "-s rs -g t")
                .await?
                .value
                .into_iter()
                .map(|job| (job.id, job.nodes))
                .collect();
            *spread = jobs
                .iter()
                .filter(|job| is_parallel(job))
                .map(|job| {
                    (
                        run(job),
                        hosts.remove(&job.id).unwrap_or_else(|| job.nodes.clone()),
                    )
                })
                .collect();
        }
        for job in jobs {
            if let Some(hosts) = spread.get(&run(job)) {
                (job.nodes, job.node_count) =
                    (hosts.clone(), Some(hosts.split(',').count() as u32));
            }
        }
        Ok(())
    }

    /// A dependency reads `hqw` too, and hides a hold by the user.
    async fn add_holds(&self, jobs: &mut [Job], user: Option<&str>) -> Result<()> {
        if jobs
            .iter()
            .any(|job| job.wait == Some(WaitReason::Dependency))
        {
            let held: foldhash::HashSet<_> = self
                .list(user, "-s hu")
                .await?
                .value
                .into_iter()
                .map(|job| job.id)
                .collect();
            for job in jobs
                .iter_mut()
                .filter(|job| job.wait == Some(WaitReason::Dependency) && held.contains(&job.id))
            {
                (job.state, job.wait) = (JobState::Held, Some(WaitReason::HeldByUser));
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Scheduler for GridEngine {
    fn info(&self) -> &SchedulerInfo {
        &self.info
    }

    async fn jobs(&self, user: Option<&str>) -> Result<Partial<Vec<Arc<Job>>>> {
        // -ext alone would drop the times; -pri brings them back.
        let mut jobs = self.list(user, "-s prs -r -ext -pri").await?;
        self.add_hosts(&mut jobs.value, user).await?;
        self.add_holds(&mut jobs.value, user).await?;
        jobs.gaps.add(&self.cell().await?.gaps);
        Ok(jobs.map(|jobs| jobs.into_iter().map(Arc::new).collect()))
    }

    async fn nodes(&self) -> Result<Partial<Vec<Node>>> {
        let cell = self.cell().await?;
        let resource = &cell.value.gpu_resource;
        let output = self
            .run(&format!("qhost -xml -q -F {},slots", quote(resource)))
            .await?;
        let Partial {
            value: hosts,
            mut gaps,
        } = hosts::parse(&output.text(), resource)
            .ok_or_else(|| Error::unreadable("qhost", &self.info))?;
        gaps.add(&cell.gaps);

        let mut capacity = self.capacity.lock().await;
        let with_gpus = || {
            hosts
                .iter()
                .filter(|host| host.gpus_left.is_some())
                .map(|host| &host.node.name)
        };
        let new: Vec<_> = with_gpus()
            .filter(|&name| !capacity.contains_key(name))
            .collect();
        for names in new.chunks(200) {
            let words: Vec<_> = names.iter().map(|name| quote(name)).collect();
            let output = self
                .run(&format!("qconf -se {}; :", words.join("; qconf -se ")))
                .await?;
            if let error @ Error::Unreachable(_) = Error::of("qconf", &output) {
                return Err(error);
            }

            let found = cell::capacities(&output.text(), resource);
            capacity.extend(names.iter().map(|&name| {
                (
                    name.clone(),
                    found.get(name.split('.').next().unwrap_or(name)).copied(),
                )
            }));
        }

        let capacity_of = |name: &Text| capacity.get(name).copied().flatten();
        if let Some(name) = with_gpus().find(|name| capacity_of(name).is_none()) {
            gaps.doubts.push(format!(
                "GPUs in use are not all counted: qconf -se gave no total for {name}"
            ));
        }
        let node = |host: hosts::ExecHost| {
            let total = capacity_of(&host.node.name);
            host.with_capacity(total)
        };
        Ok(Partial {
            value: hosts.into_iter().map(node).collect(),
            gaps,
        })
    }

    async fn queues(&self, _user: &str) -> Result<Partial<Queues>> {
        let output = self.run("qstat -xml -g c").await?;
        let cell = self.cell().await?;
        let mut queues = cell
            .value
            .queues(&output.text())
            .ok_or_else(|| Error::unreadable("qstat -g c", &self.info))?;
        queues.gaps.add(&cell.gaps);
        Ok(queues)
    }

    async fn cluster(&self) -> Result<Option<ClusterId>> {
        // Two sites may both call their qmaster `master`, but did not install it in the same second.
        let script = r#"cd "$SGE_ROOT/${SGE_CELL:-default}/common" && echo "cell $(head -c 255 act_qmaster) $(stat -c %Y bootstrap)""#;
        let output = succeeded(
            "the cell's files",
            self.shell.run(Command::new(script)).await,
        )?;

        let text = output.text();
        let instance = text.lines().find_map(|line| line.strip_prefix("cell "));
        let instance = instance.ok_or_else(|| Error::unreadable("act_qmaster", &self.info))?;
        Ok(
            (instance.split_whitespace().count() == 2).then(|| ClusterId {
                name: "cell".to_owned(),
                instance: instance.to_owned(),
            }),
        )
    }

    fn target(&self, id: &str) -> Option<Target> {
        actions::target(id)
    }

    async fn act(&self, action: Action, targets: &[Target]) -> Vec<Outcome> {
        let mut action_commands = Vec::new();
        for target in targets {
            action_commands.push(match action {
                Action::TimeLimit(seconds) if target.tasks.is_none() => {
                    match self.record(target.number).await {
                        Ok(Some(record)) => {
                            actions::time_limit_command(target.number, seconds, &record)
                        }
                        Ok(None) => Err("it has left the queue".to_owned()),
                        Err(error) => Err(format!(
                            "its other requests cannot be read, and would be lost: {error}"
                        )),
                    }
                }
                _ => actions::command(action, target),
            });
        }
        super::actions::send(&self.shell, action_commands, actions::refusal).await
    }

    async fn history(&self, query: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>> {
        self.read_history(query).await
    }

    async fn details(&self, job: &Job) -> Result<Details> {
        self.read_details(job).await
    }

    async fn document(&self, job: &Job, which: Document) -> Result<String> {
        self.read_document(job, which).await
    }
}

#[cfg(test)]
mod tests;
