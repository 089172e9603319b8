//! Shows and copies the line that gets some GPUs.

use super::{Dialog, start::StartDialog, text::TextPage};
use crate::{
    app::{
        handler::{Handler, Hint, TakesVerbs, hint},
        movement::Movement,
        shared::{Command, Shared},
        views::gpus::ChosenGpu,
    },
    config::{Role, Verb},
    model::Gpu,
};

pub struct TakePage {
    chosen: ChosenGpu,
    pub page: TextPage,
}

impl TakePage {
    pub fn open(chosen: ChosenGpu, shared: &mut Shared) {
        if let Some(page) = offer(&chosen, shared) {
            shared.open(Self { chosen, page });
        }
    }

    fn start(&mut self, shared: &mut Shared) {
        shared.command(Command::CloseDialog);
        StartDialog::open_on_gpu(self.chosen.clone(), shared);
    }

    /// The count stays as it was if no line gets the new one.
    fn recount(&mut self, shared: &mut Shared, change: impl FnOnce(&ChosenGpu, &mut Shared)) {
        let before = shared.gpu_count;
        change(&self.chosen, shared);
        if shared.gpu_count == before {
            return;
        }

        match offer(&self.chosen, shared) {
            Some(page) => self.page = page,
            None => shared.gpu_count = before,
        }
    }
}

/// Copies the line and gives its page, or says why there is none.
fn offer(chosen: &ChosenGpu, shared: &mut Shared) -> Option<TextPage> {
    let gpus = match chosen.obtainable(shared) {
        Ok(gpus) => gpus,
        Err(why) => {
            shared.say(Role::Waiting, why);
            return None;
        }
    };

    let host = &shared.hosts[chosen.host];
    let line = host.request_line(&gpus, chosen.queue.as_deref(), shared.now);

    let mut text = format!("{line}\n\nRun it on {}.", host.host.login_name());
    match gpus.len() {
        _ if Gpu::are_all_free(&gpus) => {}
        1 => text += " None is free now, so it would wait.",
        _ => text += " They are not all free now, so it would wait.",
    }

    shared.copy(&line);
    Some(TextPage::new(format!("Take {}", chosen.name(shared)), text))
}

impl TakesVerbs for TakePage {
    fn handler(&self, verb: Verb) -> Option<Handler<Self>> {
        match verb {
            Verb::Start => Some(Self::start),
            Verb::MoreGpus => Some(|page, shared| page.recount(shared, ChosenGpu::ask_for_more)),
            Verb::FewerGpus => Some(|page, shared| {
                page.recount(shared, |_, shared| shared.ask_for_fewer_gpus());
            }),
            _ => None,
        }
    }
}

impl Dialog for TakePage {
    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        vec![
            hint(Verb::Back, "back"),
            hint(Verb::Start, "start"),
            hint(Verb::MoreGpus, "more GPUs"),
            hint(Verb::FewerGpus, "fewer"),
        ]
    }

    fn on_movement(&mut self, movement: Movement, shared: &Shared) {
        self.page.on_movement(movement, shared);
    }
}
