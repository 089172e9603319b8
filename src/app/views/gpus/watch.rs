//! The GPU models that the user wants to be told of when one comes free.

use crate::{
    app::shared::Shared,
    config::Role,
    model::{GpuStatus, HostId, Text, text},
    poll::{Notice, NoticeKind},
};

#[derive(Debug, Clone, PartialEq)]
struct Model {
    host: HostId,
    label: Text,
}

impl Model {
    fn count_free(&self, shared: &Shared) -> u32 {
        let host = &shared.hosts[self.host];

        // What was free when the host last answered may be taken by now.
        if host.are_gpus_old(shared.now) {
            return 0;
        }

        let pools = host.inventory.by_model.iter();

        pools
            .filter(|pool| pool.label == self.label)
            .map(|pool| pool.count(GpuStatus::Free))
            .sum()
    }
}

#[derive(Default)]
pub struct WatchList(Vec<Model>);

impl WatchList {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, host: HostId, label: &str) -> bool {
        let mut models = self.0.iter();

        models.any(|model| model.host == host && model.label == label)
    }

    pub(super) fn toggle(&mut self, host: HostId, label: Text, shared: &mut Shared) {
        let what = format!("{label} on {}", shared.hosts[host].name());
        let model = Model { host, label };

        if self.0.contains(&model) {
            self.0.retain(|other| *other != model);
            shared.say(Role::Text, format!("no longer watching for a {what}"));
        } else if model.count_free(shared) > 0 {
            shared.say(Role::Good, format!("a {what} is free now"));
        } else {
            self.0.push(model);
            shared.say(Role::Good, format!("watching for a free {what}"));
        }
    }

    /// Tells of each model that has come free on `host`, and stops watching it.
    pub(super) fn tell_of_free(&mut self, host: HostId, shared: &mut Shared) {
        let has_come_free = |model: &mut Model| model.host == host && model.count_free(shared) > 0;
        let freed: Vec<Model> = self.0.extract_if(.., has_come_free).collect();

        for model in freed {
            let gpus = text::count(model.count_free(shared), "GPU");
            let notice = Notice {
                kind: NoticeKind::FreeGpu,
                job: None,
                message: format!("{gpus} free: {}", model.label),
            };

            shared.notify(host, notice);
        }
    }
}
