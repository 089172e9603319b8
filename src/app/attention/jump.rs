//! From an entry to the thing itself: its view, with the cursor on it.

use super::{Place, Topic};
use crate::{
    app::{
        App, GpuId, RowId,
        dialogs::hosts::HostsDialog,
        table::AnyTable,
        typed_filter::TypedFilter,
        views::{
            View, ViewId,
            gpus::{Devices, GpusView},
        },
    },
    config::Role,
    model::{HostId, Job, Text},
};

impl App {
    pub(in crate::app) fn jump_to(&mut self, topic: &Topic) {
        let Some(concern) = self.shared.attention.find(topic) else {
            self.shared.say(Role::Waiting, "that needs you no longer");
            return;
        };

        match concern.place.clone() {
            Place::Host(host) => self.jump_to_host(host),
            Place::Job(host, job) => self.jump_to_job(host, &job),
            Place::Gpu(gpu) => self.jump_to_gpu(gpu),
            Place::Path(host, path) => self.jump_to_path(host, path),
        }
    }

    fn jump_to_host(&mut self, host: HostId) {
        self.show(self.shared.view);
        self.open_dialog(HostsDialog {
            cursor: host.place(),
        });
    }

    /// A job that has left the queue is in the history.
    fn jump_to_job(&mut self, host: HostId, job: &Job) {
        let mine = self.shared.hosts[host].mine.value.as_deref();
        let is_listed = mine.is_some_and(|mine| mine.iter().any(|listed| listed.id == job.id));

        if is_listed {
            self.show(ViewId::Jobs);
            // Everyone's listing may be older than mine, and lack the job.
            self.shared.everyone = false;
            self.views.jobs.table.reveal(host, job, &mut self.shared);
        } else {
            self.show(ViewId::History);
            self.views.history.table.reveal(host, job, &mut self.shared);
        }
    }

    fn jump_to_gpu(&mut self, gpu: GpuId) {
        self.show(ViewId::Gpus);

        let view = &mut self.views.gpus;
        view.set_filter(TypedFilter::default());
        view.focus(GpusView::DEVICES);
        view.devices.query.wanted = Devices::Idle;
        view.devices.seek(RowId::Gpu(gpu));
    }

    fn jump_to_path(&mut self, host: HostId, path: Text) {
        self.show(ViewId::Quotas);

        let table = &mut self.views.quotas.table;
        table.set_filter(TypedFilter::default());
        table.seek(RowId::Named(host, path));
    }
}
