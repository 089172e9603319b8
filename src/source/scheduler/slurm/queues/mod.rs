//! From `scontrol` to partitions and reservations.

mod access;
mod limits;

pub use access::Member;
pub use limits::{LimitCache, Limits};

use super::{
    Slurm,
    fields::{self, setting},
};
use crate::{
    model::{Queue, Queues, Reservation, units},
    source::{Error, Partial, Result},
};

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
        hides_jobs: false,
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
        default_time_limit: units::parse_seconds(setting(line, "DefaultTime")),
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
        is_asked_by_name: true,
        my_accounts: Vec::new(),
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
