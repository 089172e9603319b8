//! The GPU that the cursor points to, and how many like it the user wants.

use crate::{
    app::shared::Shared,
    config::{Role, Verb},
    model::{Gpu, HostId, Text},
};

#[derive(Debug, Clone)]
pub struct ChosenGpu {
    pub host: HostId,
    pub gpu: Gpu,
    /// The queue of its pool.
    pub queue: Option<Text>,
}

impl ChosenGpu {
    fn gather<'a>(&'a self, count: u32, shared: &'a Shared) -> Option<Vec<&'a Gpu>> {
        let inventory = &shared.hosts[self.host].inventory;

        inventory.gather(&self.gpu, self.queue.as_deref(), count)
    }

    /// As many as the user wants, or why no node has them.
    pub fn wanted<'a>(&'a self, shared: &'a Shared) -> Result<Vec<&'a Gpu>, String> {
        self.gather(shared.gpu_count, shared).ok_or_else(|| {
            let key = shared.config.keys.label(Verb::FewerGpus);
            format!("no node has {}. {key} asks for fewer", self.name(shared))
        })
    }

    /// As [`Self::wanted`], if they can be asked for. Only a scheduler queues a request for GPUs
    /// that are in use.
    pub fn obtainable<'a>(&'a self, shared: &'a Shared) -> Result<Vec<&'a Gpu>, String> {
        let gpus = self.wanted(shared)?;

        match gpus.len() {
            _ if self.gpu.scheduled || Gpu::are_all_free(&gpus) => Ok(gpus),
            1 => Err("that GPU is not free".to_owned()),
            count => Err(format!("{count} such GPUs are not free")),
        }
    }

    /// Those that the user wants.
    pub fn name(&self, shared: &Shared) -> String {
        self.name_of(shared.gpu_count)
    }

    /// `one v100` or `2 v100`, and `2 GPUs` if the model is unknown.
    fn name_of(&self, count: u32) -> String {
        match (count, self.gpu.model().is_empty()) {
            (1, true) => "one GPU".to_owned(),
            (_, true) => format!("{count} GPUs"),
            (1, false) => format!("one {}", self.gpu.label()),
            (_, false) => format!("{count} {}", self.gpu.label()),
        }
    }

    pub fn ask_for_more(&self, shared: &mut Shared) {
        let more = shared.gpu_count + 1;

        if self.gather(more, shared).is_some() {
            shared.gpu_count = more;
        } else {
            let why = format!("no node has {}", self.name_of(more));
            shared.say(Role::Waiting, why);
        }
    }
}

impl Shared {
    pub fn ask_for_fewer_gpus(&mut self) {
        self.gpu_count = self.gpu_count.saturating_sub(1).max(1);
    }
}
