//! Partitions, reservations and the limits of associations and QoS.

use super::{
    Slurm,
    fields::{self, setting},
};
use crate::{
    model::{Queue, Queues, Reservation, units},
    source::{Error, Gaps, Partial, Result},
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

/// Whom access lists are checked against.
pub struct Member<'a> {
    pub user: &'a str,
    pub groups: &'a [String],
    pub limits: &'a Limits,
}

impl Member<'_> {
    fn group_names(&self) -> Vec<&str> {
        self.groups.iter().map(String::as_str).collect()
    }

    fn account_names(&self) -> Vec<&str> {
        self.limits
            .associations()
            .map(|association| association.account)
            .collect()
    }

    fn qos_names(&self) -> Vec<&str> {
        self.limits
            .associations()
            .flat_map(|association| association.allowed_qos.split(','))
            .filter(|qos| !qos.is_empty())
            .collect()
    }

    /// `partition` is a line of `scontrol -o show partition`.
    pub(super) fn is_kept_out(&self, partition: &str) -> bool {
        let needs_root = setting(partition, "RootOnly") == "YES" && self.user != "root";

        needs_root
            || excludes(partition, "AllowGroups", "DenyGroups", &self.group_names())
            || excludes(
                partition,
                "AllowAccounts",
                "DenyAccounts",
                &self.account_names(),
            )
            || excludes(partition, "AllowQos", "DenyQos", &self.qos_names())
    }

    /// `reservation` is a line of `scontrol -o show reservation`.
    pub(super) fn may_use(&self, reservation: &str) -> bool {
        let verdicts = [
            verdict(setting(reservation, "Users"), &[self.user]),
            verdict(setting(reservation, "Groups"), &self.group_names()),
            verdict(setting(reservation, "Accounts"), &self.account_names()),
        ];

        verdicts.contains(&Verdict::Admitted) && !verdicts.contains(&Verdict::Refused)
    }
}

/// Whether a pair of a partition's access lists lets in none of the user's `own` names.
fn excludes(partition: &str, allow_key: &str, deny_key: &str, own: &[&str]) -> bool {
    // What is not known of the user keeps them out of nothing.
    if own.is_empty() {
        return false;
    }

    let allowed = fields::list(setting(partition, allow_key));
    let denied = fields::list(setting(partition, deny_key));
    let allows_all = allowed.is_empty() || allowed == ["ALL"];

    let is_let_in = |name: &&str| {
        let is_allowed = allows_all || allowed.iter().any(|item| item == name);
        let is_denied = denied.iter().any(|item| item == name);
        is_allowed && !is_denied
    };
    !own.iter().any(is_let_in)
}

/// What one of a reservation's access lists says of the user.
#[derive(PartialEq)]
enum Verdict {
    Admitted,
    Refused,
    /// The list is empty.
    Silent,
}

/// A list either names who may use the reservation, or with a `-` before each name, who may not.
fn verdict(list: &str, own: &[&str]) -> Verdict {
    let names = fields::list(list);
    let Some(first) = names.first() else {
        return Verdict::Silent;
    };

    let is_deny_list = first.starts_with('-');
    let is_named = names
        .iter()
        .any(|name| own.contains(&name.trim_start_matches('-')));

    let is_admitted = if is_deny_list { !is_named } else { is_named };
    if is_admitted {
        Verdict::Admitted
    } else {
        Verdict::Refused
    }
}

const SCONTROL_TIMEOUT_SECONDS: u64 = 60;

/// Reads the output of `scontrol -o show partition` and of `scontrol -o show reservation`.
pub fn parse(partitions: &str, reservations: &str, member: &Member) -> Queues {
    let list = partitions
        .lines()
        .filter(|line| line.starts_with("PartitionName="))
        .map(|line| queue(line, member))
        .collect();

    let reservations = reservations
        .lines()
        .filter(|line| line.starts_with("ReservationName="))
        .map(|line| reservation(line, member))
        .collect();

    Queues {
        list,
        reservations,
        my_job_limit: member.limits.of_cluster().submitted,
        balances: Vec::new(),
    }
}

fn queue(line: &str, member: &Member) -> Queue {
    let name = setting(line, "PartitionName");

    let by_qos = member.limits.of_qos(setting(line, "QoS"));
    let by_account = member.limits.of_partition(name);
    let caps = by_qos.or(by_account);

    let preemptible = match setting(line, "PreemptMode") {
        "" => None,
        "OFF" | "GANG" => Some(false),
        _ => Some(true),
    };

    Queue {
        name: name.into(),
        open: setting(line, "State") == "UP",
        forbidden: member.is_kept_out(line),
        time_limit: units::parse_seconds(setting(line, "MaxTime")),
        my_job_limit: caps.submitted,
        my_running_limit: caps.running,
        preemptible,
        tier: setting(line, "PriorityTier").parse().ok(),
        ..Queue::default()
    }
}

fn reservation(line: &str, member: &Member) -> Reservation {
    Reservation {
        name: setting(line, "ReservationName").into(),
        nodes: setting(line, "Nodes").into(),
        start: fields::time(setting(line, "StartTime")),
        end: fields::time(setting(line, "EndTime")),
        maintenance: setting(line, "Flags").contains("MAINT"),
        mine: member.may_use(line),
    }
}

impl Slurm {
    pub(super) async fn read_queues(&self, user: &str) -> Result<Partial<Queues>> {
        let show_partitions = self.script("scontrol -a -o show partition");
        let show_reservations = self.script("scontrol -o show reservation");
        let [partitions, reservations] = self
            .shell
            .run_all(
                [&show_partitions, &show_reservations],
                SCONTROL_TIMEOUT_SECONDS,
            )
            .await
            .map_err(|error| Error::unanswered("scontrol", error))?;
        if partitions.status != 0 {
            return Err(Error::of("scontrol", &partitions));
        }

        let mut cache = self.limits.lock().await;
        let limits = self.cached_limits(&mut cache, user).await;
        let member = Member {
            user,
            groups: &self.groups,
            limits: &limits.value,
        };

        let queues = parse(&partitions.text(), &reservations.text(), &member);
        if queues.list.is_empty() && !partitions.text().contains("No partitions") {
            return Err(Error::unreadable("scontrol", &self.info));
        }

        let mut gaps = limits.gaps.clone();
        let is_answer =
            !queues.reservations.is_empty() || reservations.text().contains("No reservations");
        if reservations.status != 0 || !is_answer {
            let error = Error::of("scontrol", &reservations);
            gaps.doubts
                .push(format!("reservations are unknown: {error}"));
        }

        Ok(Partial {
            value: queues,
            gaps,
        })
    }
}
