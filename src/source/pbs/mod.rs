//! TORQUE, with or without Moab, and OpenPBS or PBS Professional.

pub mod actions;
pub mod details;
pub mod jobs;
pub mod moab;
pub mod nodes;
pub mod queues;
pub mod record;
mod resources;

use super::{Error, Past, Result, Scheduler, SchedulerInfo, detect::Facts, succeeded};
use crate::{
    config::{Host, SchedulerKind},
    model::{Action, Details, Document, Job, Node, Outcome, Placement, Queues, Target, Text},
    transport::{Command, Output, Shell, quote},
};
use async_trait::async_trait;
use foldhash::HashMap;
use jobs::Listing;
use record::Format;
use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};
use tokio::sync::Mutex;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flavour {
    Torque,
    /// OpenPBS and PBS Professional.
    Open,
}

/// One way to ask for full records. `-x` means XML on TORQUE and finished jobs on OpenPBS.
struct Way {
    qstat: &'static str,
    format: Format,
    /// It takes `-u` without turning into a table.
    by_user: bool,
}

impl Flavour {
    /// Best first. Older releases refuse the first with a usage error.
    fn ways(self) -> &'static [Way] {
        const fn way(qstat: &'static str, format: Format, by_user: bool) -> Way {
            Way { qstat, format, by_user }
        }
        const TORQUE: [Way; 3] = [
            way("qstat -f -x -t", Format::Xml, true),
            way("qstat -f -x -t", Format::Xml, false),
            way("qstat -f -t", Format::Text, false),
        ];
        const OPEN: [Way; 2] = [way("qstat -f -w -t", Format::Text, false), way("qstat -f -t", Format::Text, false)];
        if self == Self::Torque { &TORQUE } else { &OPEN }
    }
}

/// Which jobs to list.
#[derive(Clone, Copy)]
enum Which<'a> {
    Queued(Option<&'a str>),
    /// OpenPBS's history.
    Finished(Option<&'a str>),
    Ids(&'a [Text]),
}

pub struct Pbs {
    shell: Shell,
    info: SchedulerInfo,
    flavour: Flavour,
    gpu_resource: String,
    /// Which of [`Flavour::ways`] this release accepts.
    way: AtomicUsize,
    moab: moab::Moab,
    /// What the jobs on TORQUE's GPU nodes hold, as its node list does not say.
    held: Mutex<HashMap<Text, Box<[Placement]>>>,
}

impl Pbs {
    pub fn new(shell: Shell, flavour: Flavour, version: Text, host: &Host, facts: &Facts) -> Self {
        let gpu_resource = host.gpu_resource.clone().unwrap_or_else(|| "ngpus".to_owned());
        let moab = moab::Moab::new(facts, flavour);
        let (name, kind, request) = match flavour {
            Flavour::Torque => (
                if moab.is_there() { "TORQUE with Moab" } else { "TORQUE" },
                SchedulerKind::Torque,
                "nodes=1:ppn={cores}:gpus={gpus}".to_owned(),
            ),
            Flavour::Open => (
                "PBS",
                SchedulerKind::Pbs,
                format!("select=1:ncpus={{cores}}:{gpu_resource}={{gpus}}:gpu_model={{model}}"),
            ),
        };
        let info = SchedulerInfo {
            name,
            kind,
            version,
            pace: Duration::from_secs(10),
            // Moab's reservations and one-user-per-node rules are invisible to pbsnodes, as are its tools to some users.
            free_is_upper_bound: flavour == Flavour::Torque,
            gpu_template: format!("qsub -I -A {{account}} -q {{queue}} -l {request}"),
            plain_template: "qsub -I -A {account} -q {queue}".to_owned(),
            accounting_lag: 0,
        };
        Self { shell, info, flavour, gpu_resource, way: AtomicUsize::new(0), moab, held: Mutex::default() }
    }

    /// Times in text are in the client's zone, with no offset. Ids hold brackets, which are no patterns.
    fn command(script: &str) -> Command {
        Command::listing(format!("export TZ=UTC; set -f; {script}"), "state")
    }

    fn way(&self) -> &'static Way {
        &self.flavour.ways()[self.way.load(Ordering::Relaxed)]
    }

    fn listing_script(&self, which: Which) -> String {
        let Way { qstat, by_user, .. } = self.way();
        // With no ids, qstat would list everyone.
        let selected = |options: &str, user| {
            format!("ids=$(qselect {options} -u {}) || exit; [ -z \"$ids\" ] || {qstat} {options} $ids", quote(user))
        };
        match (which, self.flavour) {
            (Which::Queued(Some(user)), Flavour::Open) => selected("", user),
            (Which::Queued(Some(user)), Flavour::Torque) if *by_user => format!("{qstat} -u {}", quote(user)),
            (Which::Queued(_), _) => (*qstat).to_owned(),
            (Which::Finished(Some(user)), _) => selected("-x", user),
            (Which::Finished(None), _) => format!("{qstat} -x"),
            (Which::Ids(ids), _) => format!("{qstat} {}", ids.iter().map(|id| quote(id)).collect::<Vec<_>>().join(" ")),
        }
    }

    async fn list(&self, which: Which<'_>) -> Result<Vec<Job>> {
        loop {
            let at = self.way.load(Ordering::Relaxed);
            let mut listing = Listing::new(self.way().format, self.flavour, &self.gpu_resource);
            let output =
                self.shell.stream(Self::command(&self.listing_script(which)), |chunk| listing.push(chunk)).await;
            let output = output.map_err(|error| Error::unanswered("qstat", error))?;
            match output.status {
                2 if at + 1 < self.flavour.ways().len() => self.way.store(at + 1, Ordering::Relaxed),
                _ if output.stderr.contains("not configured to maintain job history") => {
                    return Err(Error::of("qstat", &output));
                }
                // Some of the jobs named have ended meanwhile.
                0 | 35 | 153 => return listing.finish().ok_or_else(|| Error::unreadable("qstat", &self.info)),
                _ => return Err(Error::of("qstat", &output)),
            }
        }
    }

    async fn run(&self, tool: &str, script: &str) -> Result<Output> {
        succeeded(tool, self.shell.run(Self::command(script)).await)
    }

    /// Looks up the jobs that are new on GPU nodes since the last call.
    async fn add_torque_gpus(&self, nodes: &mut [nodes::TorqueNode]) -> Result<()> {
        let mut held = self.held.lock().await;
        let wanted: foldhash::HashSet<_> = nodes.iter().flat_map(nodes::TorqueNode::jobs_to_look_up).cloned().collect();
        held.retain(|id, _| wanted.contains(id));
        let new: Vec<_> =
            wanted.into_iter().filter(|id| !held.contains_key(id) && actions::target(id).is_some()).collect();
        for ids in new.chunks(500) {
            // A site may hide other users' jobs. Their nodes' use is then unknown.
            held.extend(
                self.list(Which::Ids(ids)).await.unwrap_or_default().into_iter().map(|job| (job.id, job.placements)),
            );
        }
        nodes.iter_mut().for_each(|node| node.count_gpus(&held));
        Ok(())
    }
}

#[async_trait]
impl Scheduler for Pbs {
    fn info(&self) -> &SchedulerInfo {
        &self.info
    }

    async fn jobs(&self, user: Option<&str>) -> Result<Vec<Arc<Job>>> {
        let mut jobs = self.list(Which::Queued(user)).await?;
        jobs.retain(|job| user.is_none_or(|user| job.user == user));
        self.moab.mark_blocked(&self.shell, &mut jobs).await;
        Ok(jobs.into_iter().map(Arc::new).collect())
    }

    async fn nodes(&self) -> Result<Vec<Node>> {
        let script = if self.flavour == Flavour::Torque { "pbsnodes -a" } else { "pbsnodes -av" };
        let output = match self.run("pbsnodes", script).await {
            Err(Error::Refused(why)) if why.contains("no node list") => return Ok(Vec::new()),
            result => result?,
        };
        let nodes = match self.flavour {
            Flavour::Open => nodes::parse_vnodes(&output.stdout, &self.gpu_resource),
            Flavour::Torque => {
                let mut nodes = nodes::parse_torque(&output.stdout);
                self.add_torque_gpus(&mut nodes).await?;
                nodes.into_iter().map(|node| node.node).collect()
            }
        };
        if nodes.is_empty() && !output.stdout.trim_ascii().is_empty() {
            Err(Error::unreadable("pbsnodes", &self.info))
        } else {
            Ok(nodes)
        }
    }

    async fn queues(&self, user: &str) -> Result<Queues> {
        let output = self.run("qstat", "qstat -f -Q").await?;
        let list = queues::parse(&output.stdout, user).ok_or_else(|| Error::unreadable("qstat -Q", &self.info))?;
        let reservations = match self.flavour {
            Flavour::Open => self
                .run("pbs_rstat", "pbs_rstat -f")
                .await
                .map(|output| queues::reservations(&output.stdout, user))
                .unwrap_or_default(),
            Flavour::Torque => Vec::new(),
        };
        Ok(Queues { list, reservations, my_job_limit: None, balances: self.moab.balances(&self.shell).await })
    }

    async fn cluster(&self) -> Option<String> {
        // Only a name with a domain tells one site's server from another's.
        let output = self.run("qstat", "qstat -B -f | grep -E '^Server: |server_host'").await.ok()?;
        Some(output.text().into_owned()).filter(|names| names.contains('.') && !names.contains("local"))
    }

    fn target(&self, id: &str) -> Option<Target> {
        actions::target(id)
    }

    async fn act(&self, action: Action, targets: &[Target]) -> Vec<Outcome> {
        let orders = targets.iter().map(|target| actions::command(action, target));
        super::actions::send(&self.shell, orders.collect(), actions::refusal).await
    }

    async fn history(&self, query: Past<'_>) -> Result<Vec<Job>> {
        let mut jobs = match (self.flavour, query) {
            (Flavour::Torque, _) => return Err(Error::Unsupported("TORQUE shows users no accounting".to_owned())),
            (Flavour::Open, Past::Since(user, _)) => self.list(Which::Finished(user)).await?,
            (Flavour::Open, Past::Job(target)) => self.list(Which::Ids(&["-x".into(), target.id.clone()])).await?,
        };
        jobs.retain(Job::is_over);
        Ok(jobs)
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
