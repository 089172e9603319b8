//! How many jobs a user may have, by association and by QoS.

use crate::{
    source::{Error, Gaps, Partial, Result, scheduler::slurm::Slurm},
    transport::quote,
};
use std::time::{Duration, Instant};

/// Limits change rarely, and the accounting database is slow.
const LIMITS_LAST: Duration = Duration::from_secs(600);

/// How long to go without limits that could not be read.
const FAILURE_LASTS: Duration = Duration::from_secs(60);

const SACCTMGR_TIMEOUT_SECONDS: u64 = 15;

const ASSOCIATION_FORMAT: &str = "account,partition,maxsubmit,maxjobs,qos,defaultqos";
const QOS_FORMAT: &str = "name,maxsubmitpu,maxjobspu,preemptmode";

/// A user's associations and the site's QoS, as `sacctmgr -nP` prints them.
/// Both are empty at a site without accounting.
#[derive(Default)]
pub struct Limits {
    /// Lines of `account|partition|maxsubmit|maxjobs|qos|defaultqos`.
    pub associations: String,
    /// Lines of `name|maxsubmitpu|maxjobspu|preemptmode`.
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

impl Association<'_> {
    /// The QoS of a job that names none.
    fn usual_qos(&self) -> &str {
        if !self.default_qos.is_empty() {
            self.default_qos
        } else if self.allowed_qos.contains(',') {
            "normal"
        } else {
            self.allowed_qos
        }
    }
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

    pub(super) fn of_qos(&self, name: &str) -> Caps {
        for [qos, submitted, running, _preempt_mode] in rows(&self.qos) {
            if qos == name {
                return Caps::parse(submitted, running);
            }
        }
        Caps::default()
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

/// The last answer of `sacctmgr`, or its failure.
#[derive(Default)]
pub struct LimitCache(Option<CachedLimits>);

struct CachedLimits {
    asked_at: Instant,
    limits: Partial<Limits>,
}

impl CachedLimits {
    fn is_fresh(&self) -> bool {
        let has_failed = !self.limits.gaps.doubts.is_empty();
        let lifetime = if has_failed {
            FAILURE_LASTS
        } else {
            LIMITS_LAST
        };
        self.asked_at.elapsed() < lifetime
    }
}

impl Slurm {
    /// The limits in `cache`, which are first read again if they are stale.
    pub(super) async fn cached_limits<'a>(
        &self,
        cache: &'a mut LimitCache,
        user: &str,
    ) -> &'a Partial<Limits> {
        let cached = match cache.0.take() {
            Some(cached) if cached.is_fresh() => cached,
            _ => CachedLimits {
                asked_at: Instant::now(),
                limits: self.read_limits(user).await,
            },
        };

        let cached = cache.0.insert(cached);
        &cached.limits
    }

    async fn read_limits(&self, user: &str) -> Partial<Limits> {
        let answer = self.ask_sacctmgr(user).await;

        let mut gaps = Gaps::default();
        let limits = gaps.or_doubt(answer, "your limits are unknown");
        Partial {
            value: limits.unwrap_or_default(),
            gaps,
        }
    }

    async fn ask_sacctmgr(&self, user: &str) -> Result<Limits> {
        let mut filter = format!("user={}", quote(user));
        if !self.cluster.name.is_empty() {
            filter += &format!(" cluster={}", quote(&self.cluster.name));
        }

        let show_associations =
            format!("sacctmgr -nP show assoc {filter} format={ASSOCIATION_FORMAT}");
        let show_qos = format!("sacctmgr -nP show qos format={QOS_FORMAT}");
        let outputs = self
            .shell
            .run_all([&show_associations, &show_qos], SACCTMGR_TIMEOUT_SECONDS)
            .await
            .map_err(|error| Error::unanswered("sacctmgr", error))?;

        if let Some(failed) = outputs.iter().find(|output| output.status != 0) {
            let has_no_accounting = failed.text().contains("not running a supported");
            if has_no_accounting {
                return Ok(Limits::default());
            }
            return Err(Error::of("sacctmgr", failed));
        }

        let [associations, qos] = outputs;
        Ok(Limits {
            associations: associations.text().into(),
            qos: qos.text().into(),
        })
    }
}
