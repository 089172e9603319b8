//! The form that starts an interactive job, or on a server without a scheduler a shell on some GPUs.

mod bare;
mod job;

use super::{Dialog, Modal};
use crate::{
    app::{
        form::{Content, Form, FormDialog, Plan},
        handler::{Hint, TakesVerbs},
        loan::Borrower,
        messages::Remark,
        shared::Shared,
        views::gpus::ChosenGpu,
    },
    config::Role,
    model::{Field, Gpu, GpuStatus, HostId, JobRequest, Objection, Text, Typed, text},
    poll::{Inquiry, Link, Snapshot, Start},
};
use job::JobDraft;

pub const NONE_SELECTED: &str = "select a GPU in the GPUs view, or a queue in Queues, first";

pub struct StartDialog {
    host: HostId,
    kind: Kind,
    pub form: Form<Start>,
}

enum Kind {
    Job(Box<JobDraft>),
    /// A card that no scheduler hands out, and how many were wanted when the form opened.
    Shell(Gpu, u32),
}

impl StartDialog {
    pub fn open_on_gpu(chosen: ChosenGpu, shared: &mut Shared) {
        if let Err(why) = chosen.obtainable(shared) {
            shared.say(Role::Waiting, why);
            return;
        }

        let ChosenGpu { host, gpu, queue } = chosen;
        let count = shared.gpu_count;
        let kind = if gpu.scheduled {
            let draft = JobDraft::on_gpu(&shared.hosts[host], gpu, queue, count);
            Kind::Job(Box::new(draft))
        } else {
            Kind::Shell(gpu, count)
        };

        shared.open(Self::new(host, kind, Field::Gpus));
    }

    pub fn open_on_queue(host: HostId, queue: Text, shared: &mut Shared) {
        let draft = JobDraft::on_queue(&shared.hosts[host], queue);

        shared.open(Self::new(host, Kind::Job(Box::new(draft)), Field::Time));
    }

    fn new(host: HostId, kind: Kind, focus: Field) -> Self {
        Self {
            host,
            kind,
            form: Form::new(focus),
        }
    }

    pub fn show_refusal(&mut self, why: &str) {
        let remark = Remark::bad(text::capitalized(why));

        self.form.reopen(vec![remark]);
    }
}

/// An empty field means none.
fn read_gpu_count(text: &str) -> Result<u32, Objection> {
    let typed = Typed::default().with(Field::Gpus, text);
    let change = typed.change(&JobRequest::default())?;

    Ok(change.resources.gpus.unwrap_or(0))
}

/// The newest record of a card. A scheduler gives any of a node's, so there a free one stands in.
fn newest_record<'a>(host: &'a Snapshot, chosen: &Gpu) -> Option<&'a Gpu> {
    let is_alike = |gpu: &&Gpu| gpu.node.name == chosen.node.name && gpu.label() == chosen.label();
    let mut alike = host.inventory.gpus.iter().filter(is_alike);

    if chosen.scheduled {
        alike.min_by_key(|gpu| gpu.status != GpuStatus::Free)
    } else {
        alike.find(|gpu| gpu.index == chosen.index)
    }
}

impl FormDialog for StartDialog {
    type Order = Start;

    fn form(&mut self) -> &mut Form<Start> {
        &mut self.form
    }

    fn catch_up(&mut self, shared: &Shared) {
        if let Kind::Job(draft) = &mut self.kind {
            draft.catch_up(&shared.hosts[self.host]);
        }
    }

    fn content(&self, shared: &Shared) -> Content<Start> {
        let host = &shared.hosts[self.host];

        let mut content = match &self.kind {
            Kind::Job(draft) => draft.content(host, &self.form, shared.now),
            Kind::Shell(gpu, count) => bare::content(host, gpu, *count, &self.form, shared.now),
        };

        if host.link != Link::Up {
            let why = format!("{} is not connected", host.name());
            content.plan = Plan::Objection(Objection::general(why));
        }
        content
    }

    fn send(&mut self, start: Start, shared: &mut Shared) {
        let host = shared.hosts[self.host].name();
        let banner = format!("on {host}: {}", start.line.as_str());
        let borrower = Borrower::Start {
            is_job: start.is_scheduled,
        };

        shared.lend_to(self.host, borrower, banner, Inquiry::Start(start));
    }
}

impl TakesVerbs for StartDialog {}

impl Dialog for StartDialog {
    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        Vec::new()
    }

    fn as_modal(&mut self) -> Option<&mut dyn Modal> {
        Some(self)
    }
}
