//! Notices that come from comparing snapshots: idle GPUs, free GPUs and quotas.

use super::{App, Effect, Id};
use crate::{
    config::Role,
    model::{Gpu, GpuStatus, HostId, text, units},
    poll::{Link, Notice, NoticeKind, Snapshot},
};

impl App {
    pub(super) fn notify(&mut self, host: HostId, notice: Notice) {
        let role = match notice.kind {
            NoticeKind::Started | NoticeKind::Ended | NoticeKind::FreeGpu => Role::Good,
            NoticeKind::Failed | NoticeKind::Disconnected => Role::Bad,
            NoticeKind::Requeued
            | NoticeKind::NearLimit
            | NoticeKind::IdleGpu
            | NoticeKind::Quota => Role::Warning,
        };
        self.record(
            role,
            format!("{}: {}", self.hosts[host].name(), notice.message),
        );
        self.effects.push(Effect::Notify(host, notice));
    }

    /// My GPUs that have been idle for `idle_after`, each with its host and for how long.
    pub fn wasted(&self) -> impl Iterator<Item = (HostId, &Gpu, u64)> {
        HostId::each(self.hosts.iter())
            .filter(|(_, host)| host.link == Link::Up)
            .flat_map(move |(number, host)| {
                let idle = host.inventory.with_readings().filter_map(move |gpu| {
                    Some((number, gpu, gpu.idle_seconds(host.clock(self.now))?))
                });
                idle.filter(move |(_, gpu, seconds)| {
                    *seconds >= self.config.idle_after.as_secs()
                        && gpu.users().contains(&host.user.as_str())
                })
            })
    }

    /// Once for each job, or for each machine where no job is known, until its GPUs work again.
    pub(super) fn tell_of_idle_gpus(&mut self) {
        let notice = |(host, gpu, seconds): (HostId, &Gpu, u64)| {
            let what = format!("has left a GPU idle for {}", units::rough(seconds));
            let notice = match gpu.jobs.first() {
                Some(job) => Notice::about(job, NoticeKind::IdleGpu, &what),
                None => Notice {
                    kind: NoticeKind::IdleGpu,
                    job: None,
                    message: format!("your process on {} {what}", gpu.node.name),
                },
            };
            (
                (
                    host,
                    notice
                        .job
                        .as_ref()
                        .map_or(&gpu.node.name, |(id, _)| id)
                        .clone(),
                ),
                notice,
            )
        };
        // What was idle before hpctop started is no news.
        let is_news = |&(_, _, seconds): &(HostId, &Gpu, u64)| {
            seconds <= units::between(self.began, self.now) + 5
        };
        let idle: Vec<(Id, Notice)> = self.wasted().filter(is_news).map(notice).collect();
        self.told_idle
            .retain(|told| idle.iter().any(|(id, _)| id == told));
        for (id, notice) in idle {
            if self.told_idle.insert(id.clone()) {
                self.notify(id.0, notice);
            }
        }
    }

    /// Old figures offer nothing.
    fn free_of(&self, (host, label): &Id) -> u32 {
        if self.hosts[*host].are_gpus_old(self.now) {
            return 0;
        }
        self.hosts[*host]
            .inventory
            .by_model
            .iter()
            .filter(|pool| pool.label == label)
            .map(|pool| pool.count(GpuStatus::Free))
            .sum()
    }

    pub(super) fn toggle_watch(&mut self, id: Id) {
        let what = format!("{} on {}", id.1, self.hosts[id.0].name());
        if self.watched.remove(&id) {
            self.say(Role::Text, format!("no longer watching for a {what}"));
        } else if self.free_of(&id) > 0 {
            self.say(Role::Good, format!("a {what} is free now"));
        } else {
            self.say(Role::Good, format!("watching for a free {what}"));
            self.watched.insert(id);
        }
    }

    pub(super) fn tell_of_free_gpus(&mut self, host: HostId) {
        let freed: Vec<_> = self
            .watched
            .iter()
            .filter(|id| id.0 == host && self.free_of(id) > 0)
            .cloned()
            .collect();
        for id in freed {
            self.watched.remove(&id);
            self.notify(
                host,
                Notice {
                    kind: NoticeKind::FreeGpu,
                    job: None,
                    message: format!("{} free: {}", text::count(self.free_of(&id), "GPU"), id.1),
                },
            );
        }
    }

    /// Only a change for the worse is news, so the first reading is none.
    pub(super) fn tell_of_quotas(&mut self, host: HostId, before: &Snapshot) {
        let snapshot = self.hosts[host].clone();
        for (old, new) in before
            .paths()
            .iter()
            .zip(snapshot.paths())
            .filter(|(old, new)| old.path == new.path)
        {
            let worse = old
                .tightest()
                .zip(new.tightest())
                .filter(|(old, new)| new.state() > old.state());
            if let Some(alarm) = worse.and_then(|(_, quota)| quota.alarm()) {
                self.notify(
                    host,
                    Notice {
                        kind: NoticeKind::Quota,
                        job: None,
                        message: format!("{}: {alarm}", new.path.path),
                    },
                );
            }
        }
    }
}
