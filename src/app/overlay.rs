//! What can lie over a view, and the keys that each takes.

use super::{App, Confirm, GpuId, LogPane, cursor::step};
use crate::{
    config::{self, Key, Role, Verb},
    model::{Action, HostId, Job, Scan, Signal, one_of, units},
    poll::{JobInfo, Request, Ticket},
};
use crossterm::event::KeyCode;
use std::sync::Arc;
use strum::VariantArray;
use tui_input::{Input, backend::crossterm::EventHandler};

pub enum Overlay {
    /// Something to read. `inquiry` is the host and ticket of the answer that fills it.
    Page {
        page: Page,
        scroll: usize,
        inquiry: Option<(HostId, Ticket)>,
    },
    Log(LogPane),
    Hosts {
        cursor: usize,
    },
    Confirm {
        confirm: Confirm,
        scroll: usize,
    },
    /// The value that an action needs. Its jobs are fixed already.
    Ask {
        parameter: Parameter,
        confirm: Confirm,
        input: Input,
        error: Option<String>,
    },
    Palette {
        input: Input,
        cursor: usize,
    },
}

/// `None` while it is being fetched.
type Fetched<T> = Option<Result<T, String>>;

pub enum Page {
    Help,
    Journal,
    Job {
        host: HostId,
        job: Arc<Job>,
        job_info: Fetched<Box<JobInfo>>,
        /// It was opened from a folded array, which `job` speaks for.
        is_array: bool,
    },
    Text {
        title: String,
        text: Fetched<String>,
    },
    Gpu(GpuId),
    Scan {
        title: String,
        purges: bool,
        scan: Fetched<Scan>,
        done: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Parameter {
    Signal,
    TimeLimit,
}

impl Parameter {
    fn read(self, text: &str) -> Result<Action, String> {
        match self {
            Self::Signal => one_of(
                "signal",
                text.trim().to_uppercase().trim_start_matches("SIG"),
                Signal::VARIANTS,
                Into::into,
            )
            .map(|&signal| Action::Signal(signal)),
            // A bare number or `10:00` means one thing to Slurm and another to PBS.
            Self::TimeLimit => {
                let by_clock = (text.matches(':').count() == 2)
                    .then(|| units::parse_seconds(text.trim()))
                    .flatten();
                let by_unit = text
                    .contains(char::is_alphabetic)
                    .then(|| config::parse_duration(text).ok())
                    .flatten()
                    .map(|limit| limit.as_secs());
                let minutes = by_clock
                    .or(by_unit)
                    .filter(|&seconds| (1..1 << 31).contains(&seconds))
                    .map(|seconds| seconds.div_ceil(60));
                minutes
                    .map(|minutes| Action::TimeLimit(minutes * 60))
                    .ok_or_else(|| "write it like 90m, 12h, 2d or 12:00:00".to_owned())
            }
        }
    }
}

/// The verbs whose name or help holds every word of `text`, those whose name starts so first.
pub fn palette(app: &App, text: &str) -> Vec<Verb> {
    let text = text.to_lowercase();
    let matches = |verb: &Verb| {
        text.split_whitespace()
            .all(|word| verb.name().contains(word) || verb.help().to_lowercase().contains(word))
    };
    let mut verbs: Vec<_> = Verb::VARIANTS
        .iter()
        .copied()
        .filter(|&verb| verb != Verb::Palette && app.allows(verb))
        .filter(matches)
        .collect();
    verbs.sort_by_key(|verb| !verb.name().starts_with(text.trim()));
    verbs
}

pub(super) fn edit(input: &mut Input, key: Key) {
    input.handle_event(&crossterm::event::Event::Key(key.into()));
}

impl App {
    pub(super) fn open_page(&mut self, page: Page, inquiry: Option<(HostId, Ticket)>) {
        self.overlays.push(Overlay::Page {
            page,
            scroll: 0,
            inquiry,
        });
    }

    pub(super) fn open_confirm(&mut self, confirm: Confirm) {
        self.haste.dialog_shown = None;
        self.overlays.push(Overlay::Confirm { confirm, scroll: 0 });
    }

    pub(super) fn close_overlay(&mut self) {
        if let Some(
            Overlay::Page {
                inquiry: Some((host, ticket)),
                ..
            }
            | Overlay::Log(LogPane { host, ticket, .. }),
        ) = self.overlays.pop()
        {
            self.request(host, Request::Drop(ticket));
        }
    }

    /// Dialogs take keys as they are, whatever the keymap says. Says whether one was open.
    pub(super) fn dialog_key(&mut self, key: Key, is_deliberate: bool) -> bool {
        let page = self.drawn.overlay.1;
        let is_yes = matches!(key.typed(), Some('y' | 'Y'));
        match (self.overlays.pop(), key.code) {
            (
                Some(Overlay::Confirm { .. } | Overlay::Ask { .. } | Overlay::Palette { .. }),
                KeyCode::Esc,
            ) => {}
            (Some(Overlay::Confirm { .. }), _) if matches!(key.typed(), Some('n' | 'N')) => {}
            (Some(Overlay::Confirm { confirm, .. }), _) if is_yes && is_deliberate => {
                self.carry_out(confirm)
            }
            (Some(Overlay::Confirm { confirm, scroll }), _) => {
                if is_yes {
                    self.say(
                        Role::Waiting,
                        "that y came too quickly to be an answer. Press it again to go ahead",
                    );
                }
                let scroll = self
                    .config
                    .keys
                    .verb(key)
                    .and_then(|verb| {
                        step(
                            verb,
                            scroll,
                            page,
                            confirm.jobs.len().saturating_sub(page) + 1,
                        )
                    })
                    .unwrap_or(scroll);
                self.overlays.push(Overlay::Confirm { confirm, scroll });
            }
            (
                Some(Overlay::Ask {
                    parameter,
                    confirm,
                    input,
                    ..
                }),
                KeyCode::Enter,
            ) => match parameter.read(input.value()) {
                Ok(action) => self.open_confirm(Confirm { action, ..confirm }),
                Err(why) => self.overlays.push(Overlay::Ask {
                    parameter,
                    confirm,
                    input,
                    error: Some(why),
                }),
            },
            (
                Some(Overlay::Ask {
                    parameter,
                    confirm,
                    mut input,
                    ..
                }),
                _,
            ) => {
                edit(&mut input, key);
                self.overlays.push(Overlay::Ask {
                    parameter,
                    confirm,
                    input,
                    error: None,
                });
            }
            (Some(Overlay::Palette { input, cursor }), KeyCode::Enter) => {
                match palette(self, input.value()).get(cursor) {
                    Some(&verb) => self.perform(verb),
                    None => self.say(Role::Waiting, "no action matches that"),
                }
            }
            (Some(Overlay::Palette { mut input, cursor }), code) => {
                let movement = [
                    (KeyCode::Up, Verb::Up),
                    (KeyCode::Down, Verb::Down),
                    (KeyCode::PageUp, Verb::PageUp),
                    (KeyCode::PageDown, Verb::PageDown),
                ]
                .into_iter()
                .find(|(known, _)| *known == code);
                edit(&mut input, key);
                let cursor = movement
                    .and_then(|(_, verb)| {
                        step(verb, cursor, page, palette(self, input.value()).len())
                    })
                    .unwrap_or(0);
                self.overlays.push(Overlay::Palette { input, cursor });
            }
            (other, _) => {
                self.overlays.extend(other);
                return false;
            }
        }
        true
    }

    /// Says whether the overlay has dealt with `verb`.
    pub(super) fn overlay_verb(&mut self, verb: Verb) -> bool {
        let (page, lines, hosts) = (
            self.drawn.overlay.1,
            self.drawn.overlay_lines,
            self.hosts.len(),
        );
        let closes = match self.overlays.last() {
            None => return false,
            Some(Overlay::Page {
                page: Page::Help, ..
            }) => Verb::Help,
            Some(Overlay::Page {
                page: Page::Journal,
                ..
            }) => Verb::Notices,
            Some(Overlay::Hosts { .. }) => Verb::Hosts,
            Some(Overlay::Log(_)) => Verb::Log,
            Some(_) => Verb::Details,
        };
        if [Verb::Back, closes].contains(&verb) {
            self.close_overlay();
            return true;
        }
        match self.overlays.last_mut() {
            Some(Overlay::Page { scroll, .. }) => {
                step(verb, *scroll, page, lines.saturating_sub(page) + 1)
                    .map(|to| *scroll = to)
                    .is_some()
            }
            Some(&mut Overlay::Hosts { cursor })
                if matches!(verb, Verb::Details | Verb::Disconnect) =>
            {
                self.request(
                    HostId::at(cursor),
                    if verb == Verb::Details {
                        Request::Connect
                    } else {
                        Request::Disconnect
                    },
                );
                true
            }
            Some(Overlay::Hosts { cursor }) => step(verb, *cursor, page, hosts)
                .map(|to| *cursor = to)
                .is_some(),
            Some(Overlay::Log(_)) => self.log_verb(verb),
            _ => false,
        }
    }
}
