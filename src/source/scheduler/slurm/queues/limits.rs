//! How many jobs a user may have, by association and by QoS.

use crate::{
    source::{Error, Result, scheduler::slurm::Slurm},
    transport::quote,
};

const SACCTMGR_TIMEOUT_SECONDS: u64 = 15;

const ASSOCIATION_FORMAT: &str = "account,partition,maxsubmit,maxjobs,qos,defaultqos";
const QOS_FORMAT: &str = "name,maxsubmitpu,maxjobspu,preemptmode,preempt,flags";

/// A user's associations and the site's QoS, as `sacctmgr -nP` prints them.
/// Both are empty at a site without accounting.
#[derive(Default)]
pub struct Limits {
    /// Lines of `account|partition|maxsubmit|maxjobs|qos|defaultqos`.
    pub associations: String,
    /// Lines of `name|maxsubmitpu|maxjobspu|preemptmode|preempt|flags`.
    pub qos: String,
}

/// How many jobs a user may have. `None` is no limit.
#[derive(Clone, Copy, Default)]
pub struct Caps {
    pub submitted: Option<u32>,
    pub running: Option<u32>,
}

impl Caps {
    fn parse(submitted: &str, running: &str) -> Self {
        Self {
            submitted: submitted.parse().ok(),
            running: running.parse().ok(),
        }
    }

    /// These caps, and those of `fallback` where these set none.
    pub fn or(self, fallback: Self) -> Self {
        Self {
            submitted: self.submitted.or(fallback.submitted),
            running: self.running.or(fallback.running),
        }
    }

    /// The most that either allows.
    fn loosest(self, other: Self) -> Self {
        let higher = |one: Option<u32>, other: Option<u32>| Some(one?.max(other?));
        Self {
            submitted: higher(self.submitted, other.submitted),
            running: higher(self.running, other.running),
        }
    }
}

/// What the user may do under one account.
pub struct Association<'a> {
    pub account: &'a str,
    /// Empty if it holds in every partition.
    partition: &'a str,
    caps: Caps,
    /// Joined by commas.
    pub allowed_qos: &'a str,
    default_qos: &'a str,
}

impl<'a> Association<'a> {
    /// The QoS of a job that names none.
    pub fn usual_qos(&self) -> &'a str {
        if !self.default_qos.is_empty() {
            self.default_qos
        } else if self.allowed_qos.contains(',') {
            "normal"
        } else {
            self.allowed_qos
        }
    }
}

pub struct Qos<'a> {
    pub name: &'a str,
    caps: Caps,
    /// What happens to its jobs when they are preempted. `cluster` leaves that to the cluster.
    pub preempt_mode: &'a str,
    /// The QoS whose jobs it may preempt, joined by commas.
    pub preempts: &'a str,
    /// Its jobs may run for longer than their partition's `MaxTime`.
    pub lifts_time_limit: bool,
}

/// The lines that have `N` fields.
fn rows<const N: usize>(text: &str) -> impl Iterator<Item = [&str; N]> {
    text.lines().filter_map(|line| {
        let fields: Vec<_> = line.split('|').collect();
        fields.try_into().ok()
    })
}

impl Limits {
    pub(super) fn associations(&self) -> impl Iterator<Item = Association<'_>> {
        rows(&self.associations).map(|row| {
            let [
                account,
                partition,
                submitted,
                running,
                allowed_qos,
                default_qos,
            ] = row;
            Association {
                account,
                partition,
                caps: Caps::parse(submitted, running),
                allowed_qos,
                default_qos,
            }
        })
    }

    pub(super) fn all_qos(&self) -> impl Iterator<Item = Qos<'_>> {
        rows(&self.qos).map(
            |[name, submitted, running, preempt_mode, preempts, flags]| Qos {
                name,
                caps: Caps::parse(submitted, running),
                preempt_mode,
                preempts,
                lifts_time_limit: flags.split(',').any(|flag| flag == "PartitionTimeLimit"),
            },
        )
    }

    pub(super) fn of_qos(&self, name: &str) -> Caps {
        let qos = self.all_qos().find(|qos| qos.name == name);
        qos.map(|qos| qos.caps).unwrap_or_default()
    }

    /// The most that any of the user's accounts allows. A QoS overrides its association.
    pub(super) fn of_partition(&self, partition: &str) -> Caps {
        self.associations()
            .filter(|association| association.partition == partition)
            .map(|association| self.of_qos(association.usual_qos()).or(association.caps))
            .reduce(Caps::loosest)
            .unwrap_or_default()
    }

    /// The caps of the associations that name no partition.
    pub(super) fn of_cluster(&self) -> Caps {
        self.of_partition("")
    }
}

impl Slurm {
    /// One database may serve several clusters, and each has its own associations.
    pub(super) async fn read_limits(&self, user: &str, cluster: &str) -> Result<Limits> {
        let filter = format!("user={} cluster={}", quote(user), quote(cluster));
        let show_associations = format!("show assoc {filter} format={ASSOCIATION_FORMAT}");
        let show_qos = format!("show qos format={QOS_FORMAT}");

        let [associations, qos] = self.ask_sacctmgr([&show_associations, &show_qos]).await?;
        Ok(Limits { associations, qos })
    }

    /// Whether the login is an operator's or an administrator's, from whom no job is hidden.
    pub(super) async fn read_is_operator(&self) -> Result<bool> {
        let query = r#"show user "$(id -un)" format=adminlevel"#;
        let [level] = self.ask_sacctmgr([query]).await?;

        Ok(matches!(level.trim(), "Operator" | "Administrator"))
    }

    /// [`Error::Unsupported`] at a site without accounting.
    pub(super) async fn ask_sacctmgr<const N: usize>(
        &self,
        queries: [&str; N],
    ) -> Result<[String; N]> {
        let commands = queries.map(|query| format!("sacctmgr -nP {query}"));
        let outputs = self
            .shell
            .run_all(
                commands.each_ref().map(String::as_str),
                SACCTMGR_TIMEOUT_SECONDS,
            )
            .await
            .map_err(|error| Error::unanswered("sacctmgr", error))?;

        if let Some(failed) = outputs.iter().find(|output| output.status != 0) {
            let has_no_accounting = failed.text().contains("not running a supported");
            if has_no_accounting {
                return Err(Error::Unsupported("the site has no accounting".to_owned()));
            }
            return Err(Error::of("sacctmgr", failed));
        }

        Ok(outputs.map(|output| output.text().into_owned()))
    }
}
