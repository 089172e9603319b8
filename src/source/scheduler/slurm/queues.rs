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
const FAILURE_LASTS: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct LimitCache(Option<(Instant, Partial<Limits>)>);

/// A user's associations and the site's QoS, as `sacctmgr -nP` prints them. Empty without accounting.
#[derive(Default)]
pub struct Limits {
    /// `account|partition|maxsubmit|maxjobs|qos|defaultqos`
    pub associations: String,
    /// `name|maxsubmitpu|maxjobspu|preemptmode`
    pub qos: String,
}

fn rows<const N: usize>(text: &str) -> impl Iterator<Item = [&str; N]> {
    text.lines()
        .filter_map(|line| line.split('|').collect::<Vec<_>>().try_into().ok())
}

/// How many jobs may be submitted, and how many may run.
type Caps = [Option<u32>; 2];

impl Limits {
    fn associations(&self) -> impl Iterator<Item = [&str; 6]> {
        rows(&self.associations)
    }

    fn of_qos(&self, name: &str) -> Caps {
        rows(&self.qos)
            .find(|[qos, _, _, _]| *qos == name)
            .map_or([None; 2], |[_, submit, run, _]| {
                [submit.parse().ok(), run.parse().ok()]
            })
    }

    /// The most that any of the user's accounts allows. A QoS overrides its association.
    fn of_partition(&self, partition: &str) -> Caps {
        let caps = self
            .associations()
            .filter(|[_, only, ..]| *only == partition)
            .map(|[_, _, submit, run, allowed, default]| {
                let qos = self.of_qos(if default.is_empty() && !allowed.contains(',') {
                    allowed
                } else if default.is_empty() {
                    "normal"
                } else {
                    default
                });
                [qos[0].or(submit.parse().ok()), qos[1].or(run.parse().ok())]
            });
        caps.reduce(|a, b| [0, 1].map(|which| a[which].zip(b[which]).map(|(a, b)| a.max(b))))
            .unwrap_or_default()
    }
}

/// Whom access lists are checked against.
pub struct Member<'a> {
    pub user: &'a str,
    pub groups: &'a [String],
    pub limits: &'a Limits,
}

impl Member<'_> {
    fn accounts(&self) -> Vec<&str> {
        self.limits
            .associations()
            .map(|[account, ..]| account)
            .collect()
    }

    fn is_kept_out(&self, partition: &str) -> bool {
        // What is not known of the user keeps them out of nothing.
        let fails = |allow: &str, deny: &str, own: &[&str]| {
            let (allowed, denied) = (
                fields::list(setting(partition, allow)),
                fields::list(setting(partition, deny)),
            );
            let passes = |name: &&str| {
                (allowed.is_empty()
                    || allowed == ["ALL"]
                    || allowed.iter().any(|item| item == name))
                    && denied.iter().all(|item| item != name)
            };
            !own.is_empty() && !own.iter().any(passes)
        };
        let groups: Vec<_> = self.groups.iter().map(String::as_str).collect();
        let qos: Vec<_> = self
            .limits
            .associations()
            .flat_map(|[_, _, _, _, qos, _]| qos.split(','))
            .filter(|qos| !qos.is_empty())
            .collect();
        (setting(partition, "RootOnly") == "YES" && self.user != "root")
            || fails("AllowGroups", "DenyGroups", &groups)
            || fails("AllowAccounts", "DenyAccounts", &self.accounts())
            || fails("AllowQos", "DenyQos", &qos)
    }

    fn may_use(&self, reservation: &str) -> bool {
        let admits = |key, own: &[&str]| {
            let names = fields::list(setting(reservation, key));
            let named = own.iter().any(|own| {
                names
                    .iter()
                    .any(|name| name.trim_start_matches('-') == *own)
            });
            names.first().map(|first| named != first.starts_with('-'))
        };
        let groups: Vec<_> = self.groups.iter().map(String::as_str).collect();
        let verdicts = [
            admits("Users", &[self.user]),
            admits("Groups", &groups),
            admits("Accounts", &self.accounts()),
        ];
        verdicts.contains(&Some(true)) && !verdicts.contains(&Some(false))
    }
}

pub fn parse(partitions: &str, reservations: &str, member: &Member) -> Queues {
    let queue = |line: &str| {
        let name = setting(line, "PartitionName");
        let (by_qos, by_account) = (
            member.limits.of_qos(setting(line, "QoS")),
            member.limits.of_partition(name),
        );
        Queue {
            name: name.into(),
            open: setting(line, "State") == "UP",
            forbidden: member.is_kept_out(line),
            time_limit: units::parse_seconds(setting(line, "MaxTime")),
            my_job_limit: by_qos[0].or(by_account[0]),
            my_running_limit: by_qos[1].or(by_account[1]),
            preemptible: Some(setting(line, "PreemptMode"))
                .filter(|mode| !mode.is_empty())
                .map(|mode| !["OFF", "GANG"].contains(&mode)),
            tier: setting(line, "PriorityTier").parse().ok(),
            ..Queue::default()
        }
    };
    let reservation = |line: &str| Reservation {
        name: setting(line, "ReservationName").into(),
        nodes: setting(line, "Nodes").into(),
        start: fields::time(setting(line, "StartTime")),
        end: fields::time(setting(line, "EndTime")),
        maintenance: setting(line, "Flags").contains("MAINT"),
        mine: member.may_use(line),
    };
    Queues {
        list: partitions
            .lines()
            .filter(|line| line.starts_with("PartitionName="))
            .map(queue)
            .collect(),
        reservations: reservations
            .lines()
            .filter(|line| line.starts_with("ReservationName="))
            .map(reservation)
            .collect(),
        my_job_limit: member.limits.of_partition("")[0],
        balances: Vec::new(),
    }
}

impl Slurm {
    pub(super) async fn read_queues(&self, user: &str) -> Result<Partial<Queues>> {
        let scripts = [
            "scontrol -a -o show partition",
            "scontrol -o show reservation",
        ]
        .map(|command| self.script(command));
        let outputs = self.shell.run_all([&scripts[0], &scripts[1]], 60).await;
        let [partitions, reservations] =
            outputs.map_err(|error| Error::unanswered("scontrol", error))?;
        if partitions.status != 0 {
            return Err(Error::of("scontrol", &partitions));
        }

        let mut cache = self.limits.lock().await;
        let is_fresh = |(at, limits): &(Instant, Partial<Limits>)| {
            at.elapsed()
                < if limits.gaps.doubts.is_empty() {
                    LIMITS_LAST
                } else {
                    FAILURE_LASTS
                }
        };
        let (_, limits) = match cache.0.take().filter(is_fresh) {
            Some(fresh) => cache.0.insert(fresh),
            None => cache
                .0
                .insert((Instant::now(), self.read_limits(user).await)),
        };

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
            gaps.doubts.push(format!(
                "reservations are unknown: {}",
                Error::of("scontrol", &reservations)
            ));
        }
        Ok(Partial {
            value: queues,
            gaps,
        })
    }

    async fn read_limits(&self, user: &str) -> Partial<Limits> {
        let mut gaps = Gaps::default();
        let limits = gaps.or_doubt(self.ask_sacctmgr(user).await, "your limits are unknown");
        Partial {
            value: limits.unwrap_or_default(),
            gaps,
        }
    }

    async fn ask_sacctmgr(&self, user: &str) -> Result<Limits> {
        let cluster = if self.cluster.name.is_empty() {
            String::new()
        } else {
            format!(" cluster={}", quote(&self.cluster.name))
        };
        let associations = format!(
            "sacctmgr -nP show assoc user={}{cluster} format=account,partition,maxsubmit,maxjobs,qos,defaultqos",
            quote(user)
        );
        let qos = "sacctmgr -nP show qos format=name,maxsubmitpu,maxjobspu,preemptmode";
        let outputs = self.shell.run_all([&associations, qos], 15).await;
        let outputs = outputs.map_err(|error| Error::unanswered("sacctmgr", error))?;

        match outputs.iter().find(|output| output.status != 0) {
            Some(failed) if failed.text().contains("not running a supported") => {
                Ok(Limits::default())
            }
            Some(failed) => Err(Error::of("sacctmgr", failed)),
            None => Ok(Limits {
                associations: outputs[0].text().into(),
                qos: outputs[1].text().into(),
            }),
        }
    }
}
