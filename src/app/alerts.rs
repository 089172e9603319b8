//! Notices that come from watching the snapshots, whichever view is on screen: idle GPUs, and
//! quotas that fill.

use super::shared::Shared;
use crate::{
    model::{Gpu, HostId, Text, Time, units},
    poll::{Link, Notice, NoticeKind, Snapshot},
};
use foldhash::HashSet;

/// One of the user's GPUs that has been idle for longer than `idle_after`.
pub struct IdleGpu<'a> {
    pub host: HostId,
    pub gpu: &'a Gpu,
    pub seconds: u64,
}

pub fn my_idle_gpus(shared: &Shared) -> impl Iterator<Item = IdleGpu<'_>> {
    let idle_after = shared.config.idle_after.as_secs();
    let connected = HostId::each(&shared.hosts).filter(|(_, snapshot)| snapshot.link == Link::Up);

    connected.flat_map(move |(host, snapshot)| {
        let now = snapshot.clock(shared.now);

        snapshot.inventory.with_readings().filter_map(move |gpu| {
            let seconds = gpu.idle_seconds(now)?;
            let is_wasted = seconds >= idle_after && gpu.users().contains(&snapshot.user.as_str());

            is_wasted.then_some(IdleGpu { host, gpu, seconds })
        })
    })
}

/// What a notice of idle GPUs is about: a job, or a machine where no job is known.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Holder {
    host: HostId,
    name: Text,
}

impl IdleGpu<'_> {
    fn holder(&self) -> Holder {
        let name = match self.gpu.jobs.first() {
            Some(job) => job.array.as_ref().map_or(&job.id, |array| &array.id),
            None => &self.gpu.node.name,
        };

        Holder {
            host: self.host,
            name: name.clone(),
        }
    }

    fn notice(&self) -> Notice {
        let what = format!("has left a GPU idle for {}", units::rough(self.seconds));

        match self.gpu.jobs.first() {
            Some(job) => Notice::about(job, NoticeKind::IdleGpu, &what),
            None => Notice {
                kind: NoticeKind::IdleGpu,
                job: None,
                message: format!("your process on {} {what}", self.gpu.node.name),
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

        let mut holders = HashSet::default();
        let mut notices = Vec::new();

        for idle in my_idle_gpus(shared).filter(|idle| idle.seconds <= seconds_watched) {
            let holder = idle.holder();
            let is_known = self.told.contains(&holder) || holders.contains(&holder);

            if !is_known {
                notices.push((idle.host, idle.notice()));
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
