//! The list of hosts, where each can be connected or disconnected.

use super::Dialog;
use crate::{
    app::{
        handler::{Handler, Hint, TakesVerbs, hint},
        movement::Movement,
        shared::Shared,
    },
    config::Verb,
    model::HostId,
    poll::{Link, Request},
};

pub struct HostsDialog {
    pub cursor: usize,
}

impl HostsDialog {
    /// The cursor starts on the first host that is in trouble.
    pub fn new(shared: &Shared) -> Self {
        let troubled = shared.hosts.iter().position(|host| host.link != Link::Up);

        Self {
            cursor: troubled.unwrap_or(0),
        }
    }

    fn connect(&mut self, shared: &mut Shared) {
        shared.request(HostId::at(self.cursor), Request::Connect);
    }

    fn disconnect(&mut self, shared: &mut Shared) {
        shared.request(HostId::at(self.cursor), Request::Disconnect);
    }
}

impl TakesVerbs for HostsDialog {
    fn handler(&self, verb: Verb) -> Option<Handler<Self>> {
        match verb {
            Verb::Details => Some(Self::connect),
            Verb::Disconnect => Some(Self::disconnect),
            _ => None,
        }
    }
}

impl Dialog for HostsDialog {
    fn hints(&self, _shared: &Shared) -> Vec<Hint> {
        vec![
            hint(Verb::Back, "back"),
            hint(Verb::Details, "connect"),
            hint(Verb::Disconnect, "disconnect"),
            hint(Verb::Refresh, "refresh"),
        ]
    }

    fn closing_verb(&self) -> Verb {
        Verb::Hosts
    }

    fn on_movement(&mut self, movement: Movement, shared: &Shared) {
        let page = shared.drawn.dialog.height;

        self.cursor = movement.apply(self.cursor, page, shared.hosts.len());
    }
}
