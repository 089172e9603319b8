//! Grid Engine: Sun's, Son of Grid Engine, Univa's and Altair's, and Open Cluster Scheduler.

pub mod actions;
pub mod cell;
pub mod details;
pub mod history;
pub mod hosts;
pub mod jobs;

use super::{Error, Past, Result, Scheduler, SchedulerInfo, succeeded};
use crate::{
    config::{Host, SchedulerKind},
    model::{Action, Details, Document, Job, JobState, Node, Outcome, Queues, Target, Text, Time, Wait},
    transport::{Command, Output, Shell, quote},
};
use async_trait::async_trait;
pub use cell::Cell;
use foldhash::HashMap;
use std::{sync::Arc, time::Duration};
use tokio::sync::{Mutex, OnceCell};

pub struct GridEngine {
    shell: Shell,
    info: SchedulerInfo,
    /// As configured.
    gpu_resource: Option<String>,
    cell: OnceCell<Cell>,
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
            kind: SchedulerKind::Sge,
            version,
            pace: Duration::from_secs(5),
            free_is_upper_bound: false,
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
        succeeded(tool, self.shell.run(Command::listing(format!("export TZ=UTC; {command}"), "</")).await)
    }

    async fn cell(&self) -> Result<&Cell> {
        let read = async || {
            let scripts = [
                "qconf -sc",
                "qconf -sq \"$(qconf -sql | head -c 65536 | paste -sd, -)\"",
                "qconf -sconf; qconf -ssconf",
            ];
            let [complexes, queues, settings] = self.shell.run_all(scripts, 30).await?;
            // A site may forbid qconf, but a qmaster that is down must be asked again.
            if complexes.text().contains("commlib error") {
                return Err(Error::of("qconf", &complexes));
            }
            Ok(Cell::parse(&complexes.text(), &queues.text(), &settings.text(), self.gpu_resource.as_deref()))
        };
        self.cell.get_or_try_init(read).await
    }

    /// A user's default options join every qstat, and a repeated option wins, so all are given.
    async fn list(&self, user: Option<&str>, options: &str) -> Result<Vec<Job>> {
        let cell = self.cell().await?;
        let script = format!("TZ=UTC exec qstat -xml -u {} {options}", quote(user.unwrap_or("*")));
        let mut listing = jobs::Listing::new(cell);
        succeeded("qstat", self.shell.stream(Command::listing(script, "</"), |chunk| listing.push(chunk)).await)?;
        listing.finish().ok_or_else(|| Error::unreadable("qstat", &self.info))
    }

    /// The listing names only the master host of a parallel job.
    async fn add_hosts(&self, jobs: &mut [Job], user: Option<&str>) -> Result<()> {
        let run = |job: &Job| (job.id.clone(), job.started);
        let is_parallel = |job: &Job| job.state.is_started() && job.cpus > Some(1);
        let mut spread = self.spread[usize::from(user.is_none())].lock().await;
        if jobs.iter().any(|job| is_parallel(job) && !spread.contains_key(&run(job))) {
            let mut hosts: HashMap<_, _> =
                self.list(user, "-s rs -g t").await?.into_iter().map(|job| (job.id, job.nodes)).collect();
            *spread = jobs
                .iter()
                .filter(|job| is_parallel(job))
                .map(|job| (run(job), hosts.remove(&job.id).unwrap_or_else(|| job.nodes.clone())))
                .collect();
        }
        for job in jobs {
            if let Some(hosts) = spread.get(&run(job)) {
                (job.nodes, job.node_count) = (hosts.clone(), Some(hosts.split(',').count() as u32));
            }
        }
        Ok(())
    }

    /// A dependency reads `hqw` too, and hides a hold by the user.
    async fn add_holds(&self, jobs: &mut [Job], user: Option<&str>) -> Result<()> {
        if jobs.iter().any(|job| job.wait == Some(Wait::Dependency)) {
            let held: foldhash::HashSet<_> = self.list(user, "-s hu").await?.into_iter().map(|job| job.id).collect();
            for job in jobs.iter_mut().filter(|job| job.wait == Some(Wait::Dependency) && held.contains(&job.id)) {
                (job.state, job.wait) = (JobState::Held, Some(Wait::HeldByUser));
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

    async fn jobs(&self, user: Option<&str>) -> Result<Vec<Arc<Job>>> {
        // -ext alone would drop the times; -pri brings them back.
        let mut jobs = self.list(user, "-s prs -r -ext -pri").await?;
        self.add_hosts(&mut jobs, user).await?;
        self.add_holds(&mut jobs, user).await?;
        Ok(jobs.into_iter().map(Arc::new).collect())
    }

    async fn nodes(&self) -> Result<Vec<Node>> {
        let resource = &self.cell().await?.gpu_resource;
        let output = self.run(&format!("qhost -xml -q -F {},slots", quote(resource))).await?;
        let hosts = hosts::parse(&output.text(), resource).ok_or_else(|| Error::unreadable("qhost", &self.info))?;
        let mut capacity = self.capacity.lock().await;
        let new: Vec<_> = hosts
            .iter()
            .filter(|host| host.gpus_left.is_some() && !capacity.contains_key(&host.node.name))
            .map(|host| &host.node.name)
            .collect();
        for names in new.chunks(200) {
            let words: Vec<_> = names.iter().map(|name| quote(name)).collect();
            let output = self.run(&format!("qconf -se {}; :", words.join("; qconf -se "))).await?;
            let found = cell::capacities(&output.text(), resource);
            capacity.extend(
                names.iter().map(|&name| (name.clone(), found.get(name.split('.').next().unwrap_or(name)).copied())),
            );
        }
        Ok(hosts
            .into_iter()
            .map(|host| {
                let total = capacity.get(&host.node.name).copied().flatten();
                host.with_capacity(total)
            })
            .collect())
    }

    async fn queues(&self, _user: &str) -> Result<Queues> {
        let output = self.run("qstat -xml -g c").await?;
        self.cell().await?.queues(&output.text()).ok_or_else(|| Error::unreadable("qstat -g c", &self.info))
    }

    async fn cluster(&self) -> Option<String> {
        // Two sites may both call their qmaster `master`, but did not install it in the same second.
        let script = r#"cd "$SGE_ROOT/${SGE_CELL:-default}/common" && cat act_qmaster && stat -c %Y bootstrap"#;
        Some(self.run(script).await.ok()?.text().into_owned())
    }

    fn target(&self, id: &str) -> Option<Target> {
        actions::target(id)
    }

    async fn act(&self, action: Action, targets: &[Target]) -> Vec<Outcome> {
        let orders = targets.iter().map(|target| actions::command(action, target));
        super::actions::send(&self.shell, orders.collect(), actions::refusal).await
    }

    async fn history(&self, query: Past<'_>) -> Result<Vec<Job>> {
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
