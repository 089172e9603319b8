//! Notices that come from watching the snapshots, whichever view is on screen: idle GPUs, and
//! quotas that fill.

use super::shared::Shared;
use crate::{
    model::{Gpu, HostId, Job, Process, Text, Time, units},
    poll::{Link, Notice, NoticeKind, Snapshot},
};
use foldhash::HashSet;
use std::sync::Arc;

/// One of the user's GPUs that has been idle for longer than `idle_after`.
pub struct IdleGpu<'a> {
    pub host: HostId,
    pub gpu: &'a Gpu,
    pub seconds: u64,
    /// The user's job that holds it.
    pub(super) job: Option<&'a Arc<Job>>,
    /// The user's process on it.
    pub(super) process: Option<&'a Process>,
}

pub fn my_idle_gpus(shared: &Shared) -> impl Iterator<Item = IdleGpu<'_>> {
    let idle_after = shared.config.idle_after.as_secs();
    let connected = HostId::each(&shared.hosts).filter(|(_, snapshot)| snapshot.link == Link::Up);

    connected.flat_map(move |(host, snapshot)| {
        let now = snapshot.clock(shared.now);

        snapshot.inventory.with_readings().filter_map(move |gpu| {
            let seconds = gpu.idle_seconds(now)?;
            let job = gpu.jobs.iter().find(|job| job.user == snapshot.user);
            let process = gpu.workers().find(|process| process.user == snapshot.user);
            let is_mine = job.is_some() || process.is_some();

            (is_mine && seconds >= idle_after).then_some(IdleGpu {
                host,
                gpu,
                seconds,
                job,
                process,
            })
        })
    })
}

/// What a notice of idle GPUs, or an entry of the attention line, is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Holder {
    /// A job or an array, by its id.
    Job(HostId, Text),
    /// A process of no known job, by its machine and its pid.
    Process(HostId, Text, Option<u32>),
}

impl IdleGpu<'_> {
    pub(super) fn holder(&self) -> Holder {
        let Some(job) = self.job else {
            let pid = self.process.map(|process| process.pid);
            return Holder::Process(self.host, self.gpu.node.name.clone(), pid);
        };

        let id = job.whole_id();
        Holder::Job(self.host, id.clone())
    }

    /// `k80 #2 on g1 (python, pid 4711)`.
    fn card_and_process(&self) -> String {
        let gpu = self.gpu;
        let card = match gpu.index {
            Some(index) => format!("{} #{index} on {}", gpu.label(), gpu.node.name),
            None => format!("{} on {}", gpu.label(), gpu.node.name),
        };

        match self.process {
            Some(process) if process.name.is_empty() => format!("{card} (pid {})", process.pid),
            Some(process) => format!("{card} ({}, pid {})", process.program(), process.pid),
            None => card,
        }
    }

    /// `others` is how many more GPUs its holder has left idle.
    fn notice(&self, others: usize) -> Notice {
        let time = units::rough(self.seconds);
        let mut what = format!(
            "has left a GPU idle for {time}: {}",
            self.card_and_process()
        );
        if others > 0 {
            what += &format!(", and {others} more");
        }

        match self.job {
            Some(job) => Notice::about(job, NoticeKind::IdleGpu, &what),
            None => Notice {
                kind: NoticeKind::IdleGpu,
                job: None,
                message: format!("your process {what}"),
            },
        }
    }
}

/// Tells of each holder once, until its GPUs work again.
pub(super) struct IdleAlerts {
    began: Time,
    told: HashSet<Holder>,
}

impl IdleAlerts {
    pub fn new(now: Time) -> Self {
        Self {
            began: now,
            told: HashSet::default(),
        }
    }

    pub fn tell_of_new(&mut self, shared: &mut Shared) {
        // What was idle before hpctop started is no news. The margin allows for the hosts' clocks.
        const MARGIN: u64 = 5;
        let seconds_watched = units::between(self.began, shared.now) + MARGIN;

        let mut idle_gpus: Vec<_> = my_idle_gpus(shared)
            .filter(|idle| idle.seconds <= seconds_watched)
            .collect();
        // A notice names its holder's first GPU, and one with a process gives more to act on.
        idle_gpus.sort_by_key(|idle| idle.process.is_none());

        let mut holders = HashSet::default();
        let mut notices = Vec::new();

        for idle in &idle_gpus {
            let holder = idle.holder();
            let is_known = self.told.contains(&holder) || holders.contains(&holder);

            if !is_known {
                let alike = idle_gpus.iter().filter(|other| other.holder() == holder);
                notices.push((idle.host, idle.notice(alike.count() - 1)));
            }
            holders.insert(holder);
        }

        self.told = holders;
        for (host, notice) in notices {
            shared.notify(host, notice);
        }
    }
}

/// Only a change for the worse is news, so the first reading is none.
pub(super) fn tell_of_quotas(host: HostId, before: &Snapshot, shared: &mut Shared) {
    let snapshot = shared.hosts[host].clone();

    for (old, new) in before.paths().iter().zip(snapshot.paths()) {
        let (Some(old_quota), Some(quota)) = (old.tightest(), new.tightest()) else {
            continue;
        };

        let is_worse = old.path == new.path && quota.state() > old_quota.state();
        if is_worse && let Some(alarm) = quota.alarm() {
            let notice = Notice {
                kind: NoticeKind::Quota,
                job: None,
                message: format!("{}: {alarm}", new.path.path),
            };

            shared.notify(host, notice);
        }
    }
}
