//! TORQUE, with or without Moab, and OpenPBS or PBS Professional.

pub mod actions;
pub mod details;
pub(super) mod detect;
pub mod jobs;
pub mod moab;
pub mod nodes;
pub mod queues;
pub mod record;
mod resources;

use crate::source::{
    ClusterId, Error, Gaps, HistoryQuery, Partial, Result, Scheduler, SchedulerInfo, facts::Facts,
    succeeded,
};
use crate::{
    config::Host,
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

/// The name of TORQUE in the config file.
pub const TORQUE_NAME: &str = "torque";
/// The name of OpenPBS and PBS Professional in the config file.
pub const PBS_NAME: &str = "pbs";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Flavour {
    Torque,
    /// OpenPBS and PBS Professional.
    Open,
}

/// One way to ask for full records. `-x` means XML on TORQUE and finished jobs on OpenPBS.
struct QstatForm {
    qstat: &'static str,
    format: Format,
    /// It takes `-u` without turning into a table.
    by_user: bool,
}

impl Flavour {
    /// Best first. Older releases refuse the first with a usage error.
    fn qstat_forms(self) -> &'static [QstatForm] {
        const fn qstat_form(qstat: &'static str, format: Format, by_user: bool) -> QstatForm {
            QstatForm {
                qstat,
                format,
                by_user,
            }
        }
        const TORQUE: [QstatForm; 3] = [
            qstat_form("qstat -f -x -t", Format::Xml, true),
            qstat_form("qstat -f -x -t", Format::Xml, false),
            qstat_form("qstat -f -t", Format::Text, false),
        ];
        const OPEN: [QstatForm; 2] = [
            qstat_form("qstat -f -w -t", Format::Text, false),
            qstat_form("qstat -f -t", Format::Text, false),
        ];
        if self == Self::Torque { &TORQUE } else { &OPEN }
    }
}

/// Which jobs to list.
#[derive(Clone, Copy)]
enum Which<'a> {
    Queued(Option<&'a str>),
    /// Everyone's, with OpenPBS's history.
    Finished,
    Ids {
        ids: &'a [Text],
        finished: bool,
    },
}

/// How many ids go in one call.
const IDS: usize = 500;

pub struct Pbs {
    shell: Shell,
    info: SchedulerInfo,
    flavour: Flavour,
    gpu_resource: String,
    /// Which of [`Flavour::qstat_forms`] this release accepts.
    qstat_form: AtomicUsize,
    moab: moab::Moab,
    /// What the jobs on TORQUE's GPU nodes hold, as its node list does not say.
    held: Mutex<HashMap<Text, Box<[Placement]>>>,
}

impl Pbs {
    pub fn new(shell: Shell, flavour: Flavour, version: Text, host: &Host, facts: &Facts) -> Self {
        let gpu_resource = host
            .gpu_resource
            .clone()
            .unwrap_or_else(|| "ngpus".to_owned());
        let moab = moab::Moab::new(facts, flavour);
        let (name, kind, request) = match flavour {
            Flavour::Torque => (
                if moab.is_there() {
                    "TORQUE with Moab"
                } else {
                    "TORQUE"
                },
                TORQUE_NAME,
                "nodes=1:ppn={cores}:gpus={gpus}".to_owned(),
            ),
            Flavour::Open => (
                "PBS",
                PBS_NAME,
                format!("select=1:ncpus={{cores}}:{gpu_resource}={{gpus}}:gpu_model={{model}}"),
            ),
        };
        let info = SchedulerInfo {
            name,
            kind,
            version,
            cluster: Text::default(),
            caveat: None,
            pace: Duration::from_secs(10),
            capabilities: match flavour {
                Flavour::Torque => actions::TORQUE_CAPABILITIES,
                Flavour::Open => actions::CAPABILITIES,
            },
            gpu_template: format!("qsub -I -A {{account}} -q {{queue}} -l {request}"),
            plain_template: "qsub -I -A {account} -q {queue}".to_owned(),
            accounting_lag: 0,
        };
        Self {
            shell,
            info,
            flavour,
            gpu_resource,
            qstat_form: AtomicUsize::new(0),
            moab,
            held: Mutex::default(),
        }
    }

    /// Times in text are in the client's zone, with no offset. Ids hold brackets, which are no patterns.
    fn command(script: &str) -> Command {
        Command::listing(format!("export TZ=UTC; set -f; {script}"), "state")
    }

    fn qstat_form(&self) -> &'static QstatForm {
        &self.flavour.qstat_forms()[self.qstat_form.load(Ordering::Relaxed)]
    }

    fn listing_script(&self, which: Which) -> String {
        let QstatForm { qstat, by_user, .. } = self.qstat_form();
        match which {
            Which::Queued(Some(user)) if *by_user => format!("{qstat} -u {}", quote(user)),
            Which::Queued(_) => (*qstat).to_owned(),
            Which::Finished => format!("{qstat} -x"),
            Which::Ids { ids, finished } => {
                let history = if finished && self.flavour == Flavour::Open {
                    " -x"
                } else {
                    ""
                };
                let words: Vec<_> = ids.iter().map(|id| quote(id)).collect();
                format!("{qstat}{history} {}", words.join(" "))
            }
        }
    }

    /// On OpenPBS, `qstat -u` prints only a table.
    async fn list_selected(&self, user: &str, finished: bool) -> Result<Partial<Vec<Job>>> {
        let script = format!(
            "qselect {}-u {}",
            if finished { "-x " } else { "" },
            quote(user)
        );
        let output = self
            .shell
            .run(Command::new(script).timeout(120).landmark("."))
            .await;
        let output = output.map_err(|error| Error::unanswered("qselect", error))?;
        if has_no_history(&output) {
            return Err(Error::Unsupported(output.complaint()));
        }

        let text = succeeded("qselect", Ok(output))?.text().into_owned();
        let lines = text
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with(|c: char| c.is_ascii_digit()));
        let ids = Partial::collect(lines.map(|line| Some(actions::target(line)?.id)));
        let ids = ids.filter(|ids| !ids.value.is_empty() || text.trim().is_empty());
        let ids = ids.ok_or_else(|| Error::unreadable("qselect", &self.info))?;

        // With no ids there is no call: qstat would list everyone.
        let mut jobs = Partial {
            value: Vec::new(),
            gaps: ids.gaps,
        };
        for ids in ids.value.chunks(IDS) {
            let more = self.list(Which::Ids { ids, finished }).await?;
            jobs.value.extend(more.value);
            jobs.gaps.add(&more.gaps);
        }
        Ok(jobs)
    }

    async fn list(&self, which: Which<'_>) -> Result<Partial<Vec<Job>>> {
        loop {
            let at = self.qstat_form.load(Ordering::Relaxed);
            let mut listing =
                Listing::new(self.qstat_form().format, self.flavour, &self.gpu_resource);
            let output = self
                .shell
                .stream(Self::command(&self.listing_script(which)), |chunk| {
                    listing.push(chunk)
                })
                .await;
            let output = output.map_err(|error| Error::unanswered("qstat", error))?;
            match output.status {
                2 if at + 1 < self.flavour.qstat_forms().len() => {
                    self.qstat_form.store(at + 1, Ordering::Relaxed)
                }
                _ if has_no_history(&output) => return Err(Error::Unsupported(output.complaint())),
                // Some of the jobs named have ended meanwhile.
                0 | 35 | 153 => {
                    // It finds each job that it is given, or fails.
                    let must_find = output.status == 0 && matches!(which, Which::Ids { .. });
                    let jobs = listing
                        .finish()
                        .filter(|jobs| !must_find || !jobs.value.is_empty());
                    return jobs.ok_or_else(|| Error::unreadable("qstat", &self.info));
                }
                _ => return Err(Error::of("qstat", &output)),
            }
        }
    }

    async fn run(&self, tool: &str, script: &str) -> Result<Output> {
        succeeded(tool, self.shell.run(Self::command(script)).await)
    }

    /// Looks up the jobs that are new on GPU nodes since the last call.
    async fn add_torque_gpus(&self, nodes: &mut [nodes::TorqueNode], gaps: &mut Gaps) {
        let mut held = self.held.lock().await;
        let wanted: foldhash::HashSet<_> = nodes
            .iter()
            .flat_map(nodes::TorqueNode::jobs_to_look_up)
            .cloned()
            .collect();
        held.retain(|id, _| wanted.contains(id));
        let mut new: Vec<_> = wanted
            .into_iter()
            .filter(|id| !held.contains_key(id) && actions::target(id).is_some())
            .collect();
        new.sort();
        for ids in new.chunks(IDS) {
            // A site may hide other users' jobs. Their nodes' use is then unknown.
            let jobs = self
                .list(Which::Ids {
                    ids,
                    finished: false,
                })
                .await;
            let Some(jobs) = gaps.or_doubt(jobs, "the use of some GPUs is unknown") else {
                break;
            };
            held.extend(jobs.value.into_iter().map(|job| (job.id, job.placements)));
        }
        nodes.iter_mut().for_each(|node| node.count_gpus(&held));
    }
}

/// OpenPBS says so on stderr, and may exit with 0.
fn has_no_history(output: &Output) -> bool {
    output
        .stderr
        .contains("not configured to maintain job history")
}

#[async_trait]
impl Scheduler for Pbs {
    fn info(&self) -> &SchedulerInfo {
        &self.info
    }

    async fn jobs(&self, user: Option<&str>) -> Result<Partial<Vec<Arc<Job>>>> {
        let mut jobs = match (self.flavour, user) {
            (Flavour::Open, Some(user)) => self.list_selected(user, false).await?,
            _ => self.list(Which::Queued(user)).await?,
        };
        jobs.value
            .retain(|job| user.is_none_or(|user| job.user == user));
        self.moab
            .mark_blocked(&self.shell, &mut jobs.value, &mut jobs.gaps)
            .await;
        Ok(jobs.map(|jobs| jobs.into_iter().map(Arc::new).collect()))
    }

    async fn nodes(&self) -> Result<Partial<Vec<Node>>> {
        let script = if self.flavour == Flavour::Torque {
            "pbsnodes -a"
        } else {
            "pbsnodes -av"
        };
        let output = match self.run("pbsnodes", script).await {
            Err(Error::Refused(why)) if why.contains("no node list") => {
                return Ok(Partial::default());
            }
            result => result?,
        };

        let unreadable = || Error::unreadable("pbsnodes", &self.info);
        let nodes = match self.flavour {
            Flavour::Open => {
                nodes::parse_vnodes(&output.stdout, &self.gpu_resource).ok_or_else(unreadable)?
            }
            Flavour::Torque => {
                let mut nodes = nodes::parse_torque(&output.stdout).ok_or_else(unreadable)?;
                self.add_torque_gpus(&mut nodes.value, &mut nodes.gaps)
                    .await;
                nodes.map(|nodes| nodes.into_iter().map(|node| node.node).collect())
            }
        };
        if nodes.value.is_empty() {
            Err(unreadable())
        } else {
            Ok(nodes)
        }
    }

    async fn queues(&self, user: &str) -> Result<Partial<Queues>> {
        let output = self.run("qstat", "qstat -f -Q").await?;
        let Partial {
            value: list,
            mut gaps,
        } = queues::parse(&output.stdout, user)
            .ok_or_else(|| Error::unreadable("qstat -Q", &self.info))?;

        let mut reservations = Vec::new();
        if self.flavour == Flavour::Open {
            let output = gaps.or_doubt(
                self.run("pbs_rstat", "pbs_rstat -f").await,
                "reservations are unknown",
            );
            reservations = queues::reservations(&output.unwrap_or_default().stdout, user);
        }

        let balances = self.moab.balances(&self.shell, &mut gaps).await;
        Ok(Partial {
            value: Queues {
                list,
                reservations,
                my_job_limit: None,
                balances,
            },
            gaps,
        })
    }

    async fn cluster(&self) -> Result<Option<ClusterId>> {
        let text = self.run("qstat", "qstat -B -f").await?.text().into_owned();
        let name: String = text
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

    fn target(&self, id: &str) -> Option<Target> {
        actions::target(id)
    }

    async fn act(&self, action: Action, targets: &[Target]) -> Vec<Outcome> {
        let action_commands = targets
            .iter()
            .map(|target| actions::command(action, target));
        super::actions::send(&self.shell, action_commands.collect(), actions::refusal).await
    }

    async fn history(&self, query: HistoryQuery<'_>) -> Result<Partial<Vec<Job>>> {
        let mut jobs = match (self.flavour, query) {
            (Flavour::Torque, _) => {
                return Err(Error::Unsupported(
                    "TORQUE shows users no accounting".to_owned(),
                ));
            }
            (Flavour::Open, HistoryQuery::Since(Some(user), _)) => {
                self.list_selected(user, true).await?
            }
            (Flavour::Open, HistoryQuery::Since(None, _)) => self.list(Which::Finished).await?,
            (Flavour::Open, HistoryQuery::Job(target)) => {
                self.list(Which::Ids {
                    ids: std::slice::from_ref(&target.id),
                    finished: true,
                })
                .await?
            }
        };
        jobs.value.retain(Job::is_over);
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
