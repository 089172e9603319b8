//! From `scontrol` to partitions and reservations.

mod access;
mod accounts;
mod config;
mod limits;
mod preemption;

pub use access::{AccountCheck, Member};
pub use accounts::AccountTree;
pub use config::{Config, Gathering};
pub use limits::Limits;

use super::{
    Slurm,
    fields::{self, setting},
    release::Release,
};
use crate::{
    model::{Queue, Queues, Reservation, units},
    source::{Error, Gaps, Partial, Result, cached::Cached},
};
use preemption::Preemption;
use std::{sync::Arc, time::Duration};

const SCONTROL_TIMEOUT_SECONDS: u64 = 60;

/// Settings and limits change rarely, and the accounting database is slow.
const SETTINGS_LAST: Duration = Duration::from_secs(600);

/// What is not read anew with every list of partitions.
#[derive(Default)]
pub struct Cache {
    config: Cached<Config>,
    limits: Cached<Limits>,
    account_tree: Cached<AccountTree>,
    is_operator: Cached<bool>,
}

/// Reads the output of `scontrol -o show partition` and of `scontrol -o show reservation`.
pub fn parse(partitions: &str, reservations: &str, config: &Config, member: &Member) -> Queues {
    let partitions: Vec<_> = partitions
        .lines()
        .filter(|line| line.starts_with("PartitionName="))
        .collect();
    let preemption = Preemption::new(&partitions, config, member);
    let list = partitions
        .iter()
        .map(|line| queue(line, member, &preemption))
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
        hides_jobs: config.hides_jobs,
        overcommits_memory: false,
        balances: Vec::new(),
    }
}

fn queue(line: &str, member: &Member, preemption: &Preemption) -> Queue {
    let name = setting(line, "PartitionName");
    let access = member.access_to_partition(line);

    let by_qos = member.limits.of_qos(setting(line, "QoS"));
    let by_account = member.limits.of_partition(name);
    let caps = by_qos.or(by_account);

    Queue {
        name: name.into(),
        open: setting(line, "State") == "UP",
        forbidden: !access.is_granted,
        my_accounts: access.accounts,
        time_limit: units::parse_seconds(setting(line, "MaxTime")),
        has_time_exemption: member.has_time_exemption_in(line),
        default_time_limit: units::parse_seconds(setting(line, "DefaultTime")),
        my_job_limit: caps.submitted,
        my_running_limit: caps.running,
        preemptible: preemption.is_preemptible(line),
        tier: preemption.tier(line),
        ..Queue::default()
    }
}

fn reservation(line: &str, member: &Member) -> Reservation {
    let access = member.access_to_reservation(line);
    let maintenance = setting(line, "Flags").contains("MAINT");

    Reservation {
        name: setting(line, "ReservationName").into(),
        nodes: setting(line, "Nodes").into(),
        start: fields::time(setting(line, "StartTime")),
        end: fields::time(setting(line, "EndTime")),
        maintenance,
        // Maintenance is often reserved for the account root, which lies above everyone's.
        mine: access.is_granted && !maintenance,
        is_asked_by_name: true,
        my_accounts: access.accounts,
    }
}

/// Whether any of the lines has a list of accounts under one of the `keys`.
fn lists_accounts(lines: &str, keys: &[&str]) -> bool {
    lines.lines().any(|line| {
        keys.iter()
            .any(|key| !matches!(setting(line, key), "" | "ALL"))
    })
}

impl Slurm {
    pub(super) async fn read_queues(&self, user: &str) -> Result<Partial<Queues>> {
        let cluster = self.cluster_option();
        let show_partitions = self.script(&format!("scontrol{cluster} -a -o show partition"));
        let show_reservations = self.script(&format!("scontrol{cluster} -o show reservation"));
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

        let mut gaps = Gaps::default();
        let config = self.config(&mut gaps).await;
        let limits = self.limits(user, &config, &mut gaps).await;
        let is_qos_unknown = !gaps.doubts.is_empty();

        let account_check = self.account_check(&config);
        let are_parents_checked = account_check == AccountCheck::WithParents
            && lists_accounts(&partitions.text(), &["AllowAccounts", "DenyAccounts"]);
        let are_parents_admitted =
            config.enforces_associations && lists_accounts(&reservations.text(), &["Accounts"]);
        let account_tree = if are_parents_checked || are_parents_admitted {
            self.account_tree(&config, &mut gaps).await
        } else {
            Arc::default()
        };

        let member = Member {
            user,
            groups: &self.groups,
            limits: &limits,
            account_tree: &account_tree,
            account_check,
        };
        let mut queues = parse(&partitions.text(), &reservations.text(), &config, &member);
        if queues.list.is_empty() && !partitions.text().contains("No partitions") {
            return Err(Error::unreadable("scontrol", &self.info));
        }
        for queue in &mut queues.list {
            queue.has_time_exemption |= is_qos_unknown;
        }
        queues.hides_jobs = queues.hides_jobs && !self.is_operator(&mut gaps).await;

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

    fn account_check(&self, config: &Config) -> AccountCheck {
        if self.is_before(Release::ACCOUNT_LISTS_COVER_SUBACCOUNTS) {
            AccountCheck::ByName
        } else if config.enforces_associations {
            AccountCheck::WithParents
        } else {
            AccountCheck::Off
        }
    }

    pub(super) async fn min_job_age(&self) -> Option<Duration> {
        self.settings().await.min_job_age
    }

    /// The defaults, if they cannot be read.
    pub(super) async fn settings(&self) -> Arc<Config> {
        self.config(&mut Gaps::default()).await
    }

    async fn config(&self, gaps: &mut Gaps) -> Arc<Config> {
        let cached = &self.queue_cache.config;
        let answer = cached.get(SETTINGS_LAST, self.read_config()).await;

        let consequence = "your limits and the site's settings are unknown";
        gaps.or_doubt(answer, consequence).unwrap_or_default()
    }

    async fn limits(&self, user: &str, config: &Config, gaps: &mut Gaps) -> Arc<Limits> {
        // Without the cluster's name, another's limits could pass for its own.
        if config.cluster.is_empty() {
            return Arc::default();
        }

        let read = self.read_limits(user, &config.cluster);
        let answer = self.queue_cache.limits.get(SETTINGS_LAST, read).await;

        let consequence = "your limits are unknown";
        gaps.or_doubt(answer, consequence).unwrap_or_default()
    }

    async fn account_tree(&self, config: &Config, gaps: &mut Gaps) -> Arc<AccountTree> {
        let read = self.read_account_tree(&config.cluster);
        let answer = self.queue_cache.account_tree.get(SETTINGS_LAST, read).await;

        let consequence = "what your accounts may use is unknown";
        gaps.or_doubt(answer, consequence).unwrap_or_default()
    }

    async fn is_operator(&self, gaps: &mut Gaps) -> bool {
        let cached = &self.queue_cache.is_operator;
        let answer = cached.get(SETTINGS_LAST, self.read_is_operator()).await;

        let is_operator = gaps.or_doubt(answer, "whether you see all jobs is unknown");
        is_operator.is_some_and(|is_operator| *is_operator)
    }
}

#[cfg(test)]
mod tests;
