//! The page that shows what fills a directory, while the scan goes on.

use super::{Dialog, Fetched, Scroll};
use crate::{
    app::{
        handler::{Hint, TakesVerbs, hint},
        movement::Movement,
        shared::{Asked, Shared},
    },
    config::{QuotaPath, Verb},
    model::{HostId, Scan},
    poll::{Answer, Inquiry},
};

pub struct ScanPage {
    pub title: String,
    /// The site deletes old files there.
    pub purges: bool,
    pub scan: Fetched<Scan>,
    pub is_done: bool,
    pub scroll: Scroll,
    asked: Asked,
}

impl ScanPage {
    pub fn start(host: HostId, path: QuotaPath, shared: &mut Shared) -> Self {
        let title = format!("What fills {} on {}", path.path, shared.hosts[host].name());
        let purges = path.purge_after.is_some();
        let asked = shared.ask(host, Inquiry::Scan(path));

        Self {
            title,
            purges,
            scan: Fetched::Awaited,
            is_done: false,
            scroll: Scroll::default(),
            asked,
        }
    }
}

impl TakesVerbs for ScanPage {}

impl Dialog for ScanPage {
    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        if self.is_done {
            vec![hint(Verb::Back, "back"), hint(Verb::Down, "scroll")]
        } else {
            vec![hint(Verb::Back, "stop")]
        }
    }

    fn on_movement(&mut self, movement: Movement, shared: &Shared) {
        self.scroll.apply(movement, shared);
    }

    fn awaits(&self) -> Option<Asked> {
        Some(self.asked)
    }

    fn on_answer(&mut self, answer: Answer) {
        match answer {
            Answer::Scan { scan, done } => {
                self.scan = Fetched::Ready(scan);
                self.is_done = done;
            }
            Answer::Failed(why) => self.scan = Fetched::Failed(why),
            _ => {}
        }
    }
}
