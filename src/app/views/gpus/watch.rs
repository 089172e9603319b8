//! The GPU models that the user wants to be told of when enough come free.

use crate::{
    app::shared::Shared,
    config::Role,
    model::{GpuPool, GpuStatus, HostId, Text, text},
    poll::{Notice, NoticeKind},
};

#[derive(Debug, Clone, PartialEq)]
struct Watch {
    host: HostId,
    label: Text,
    /// How many must be free on one node.
    count: u32,
}

impl Watch {
    fn is_on(&self, host: HostId, label: &str) -> bool {
        self.host == host && self.label == label
    }

    /// The model's pool, if one of its nodes has enough free.
    fn fulfilled<'a>(&self, shared: &'a Shared) -> Option<&'a GpuPool> {
        let host = &shared.hosts[self.host];

        // What was free when the host last answered may be taken by now.
        if host.are_gpus_old(shared.now) {
            return None;
        }

        let mut pools = host.inventory.by_model.iter();
        pools.find(|pool| pool.label == self.label && pool.best.free >= self.count)
    }

    /// What to tell the user, once it is fulfilled.
    fn news(&self, shared: &Shared) -> Option<String> {
        let pool = self.fulfilled(shared)?;
        let label = &self.label;

        if self.count == 1 {
            let gpus = text::count(pool.count(GpuStatus::Free), "GPU");
            return Some(format!("{gpus} free: {label}"));
        }

        let gpus = &shared.hosts[self.host].inventory.gpus;
        let node = &gpus[pool.best.first_gpu].node.name;
        Some(format!("{} GPUs free on {node}: {label}", pool.best.free))
    }
}

#[derive(Default)]
pub struct WatchList(Vec<Watch>);

impl WatchList {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many of that model are watched for, if any.
    pub fn count_of(&self, host: HostId, label: &str) -> Option<u32> {
        let watch = self.0.iter().find(|watch| watch.is_on(host, label))?;

        Some(watch.count)
    }

    /// Stops a watch on that model, and says whether there was one.
    pub(super) fn stop(&mut self, host: HostId, label: &str, shared: &mut Shared) -> bool {
        let Some(count) = self.count_of(host, label) else {
            return false;
        };
        self.0.retain(|watch| !watch.is_on(host, label));

        let what = format!("{label} on {}", shared.hosts[host].name());
        let message = match count {
            1 => format!("no longer watching for a {what}"),
            _ => format!("no longer watching for {count} {what}"),
        };
        shared.say(Role::Text, message);
        true
    }

    /// Watches for as many as the user wants, unless they are free already.
    pub(super) fn start(&mut self, host: HostId, label: Text, shared: &mut Shared) {
        let what = format!("{label} on {}", shared.hosts[host].name());
        let count = shared.gpu_count;
        let watch = Watch { host, label, count };

        let is_fulfilled = watch.fulfilled(shared).is_some();
        let message = match (is_fulfilled, count) {
            (true, 1) => format!("a {what} is free now"),
            (true, _) => format!("{count} {what} are free on one node now"),
            (false, 1) => format!("watching for a free {what}"),
            (false, _) => format!("watching for {count} free {what}, on one node"),
        };
        shared.say(Role::Good, message);

        if !is_fulfilled {
            self.0.push(watch);
        }
    }

    /// Tells of each model that has come free on `host`, and stops watching it.
    pub(super) fn tell_of_free(&mut self, host: HostId, shared: &mut Shared) {
        self.0.retain(|watch| {
            if watch.host != host {
                return true;
            }
            let Some(message) = watch.news(shared) else {
                return true;
            };

            let notice = Notice {
                kind: NoticeKind::FreeGpu,
                job: None,
                message,
            };
            shared.notify(host, notice);
            false
        });
    }
}
