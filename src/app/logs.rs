//! A log on screen: over the view, or beside the table.

use super::{App, Overlay, Pane, View, cursor::step};
use crate::{
    config::{Role, Verb},
    model::{HostId, Job},
    poll::{Inquiry, LogView, Request, Ticket},
};
use std::{sync::Arc, time::Duration};
use tui_input::Input;

pub struct LogPane {
    pub host: HostId,
    pub job: Arc<Job>,
    pub stderr: bool,
    pub(super) ticket: Ticket,
    /// `None` until the first answer.
    pub view: Option<LogView>,
    /// The number of the line at the bottom. `None` follows the end.
    pub bottom: Option<usize>,
    /// Cells scrolled off to the left.
    pub shift: usize,
    pub wrap: bool,
    /// In lower case.
    pub search: String,
}

impl LogPane {
    /// Moves to the next match below, or above. Says whether there is one.
    pub(super) fn find(&mut self, forwards: bool) -> bool {
        let Some(text) = self.view.as_ref().map(|view| &view.text) else {
            return false;
        };
        let (all, matches) = (text.numbers(), |&number: &usize| {
            text.matches(number, &self.search)
        });
        let from = self.bottom.unwrap_or(all.end).clamp(all.start, all.end);
        let (above, below) = (all.start..from, from + 1..all.end);
        let found = if forwards {
            below.chain(above).find(matches)
        } else {
            below.chain(above).rfind(matches)
        };
        self.bottom = found.or(self.bottom);
        found.is_some() || self.bottom.as_ref().is_some_and(matches)
    }
}

impl App {
    pub(super) fn start_log(
        &mut self,
        host: HostId,
        job: Arc<Job>,
        stderr: bool,
        delay: Duration,
    ) -> LogPane {
        let ticket = self.ask(
            host,
            Inquiry::Log {
                job: job.clone(),
                stderr,
                delay,
            },
        );
        LogPane {
            host,
            job,
            stderr,
            ticket,
            view: None,
            bottom: None,
            shift: 0,
            wrap: false,
            search: String::new(),
        }
    }

    pub(super) fn log_verb(&mut self, verb: Verb) -> bool {
        let page = self.drawn.overlay.1;
        let Some(Overlay::Log(log)) = self.overlays.last_mut() else {
            return false;
        };
        let lines = log.view.as_ref().map_or(0..0, |view| view.text.numbers());
        match verb {
            Verb::Wrap => log.wrap = !log.wrap,
            Verb::Fold => log.shift = log.shift.saturating_sub(20),
            Verb::Unfold => log.shift = (log.shift + 20).min(2000),
            Verb::Filter => self.typing = Some(Input::default()),
            Verb::NextMatch | Verb::PreviousMatch => {
                if !log.find(verb == Verb::NextMatch) {
                    self.say(Role::Waiting, "no match");
                }
            }
            Verb::OtherStream => {
                let (host, job, stderr) = (log.host, log.job.clone(), !log.stderr);
                self.replace_log(host, job, stderr);
            }
            Verb::NextTask | Verb::PreviousTask => {
                let (host, job, stderr) = (log.host, log.job.clone(), log.stderr);
                let known = self.hosts[host].known_jobs().chain(
                    self.hosts[host]
                        .history
                        .value
                        .iter()
                        .flat_map(|jobs| jobs.iter()),
                );
                let tasks = known.filter(|task| {
                    task.parsed_id.number == job.parsed_id.number
                        && task.server == job.server
                        && !task.state.is_waiting()
                });
                let next = if verb == Verb::NextTask {
                    tasks
                        .filter(|task| task.parsed_id > job.parsed_id)
                        .min_by_key(|task| task.parsed_id)
                } else {
                    tasks
                        .filter(|task| task.parsed_id < job.parsed_id)
                        .max_by_key(|task| task.parsed_id)
                };
                match next.cloned() {
                    Some(task) => self.replace_log(host, task, stderr),
                    None => self.say(Role::Waiting, "no further task has started"),
                }
            }
            _ => {
                let Some(to) = step(
                    verb,
                    log.bottom.unwrap_or(lines.end.saturating_sub(1)),
                    page,
                    lines.end,
                ) else {
                    return false;
                };
                let highest = if log.wrap {
                    lines.start
                } else {
                    lines.start + page.saturating_sub(1)
                };
                log.bottom = Some(to.max(highest)).filter(|&bottom| bottom + 1 < lines.end);
            }
        }
        true
    }

    fn replace_log(&mut self, host: HostId, job: Arc<Job>, stderr: bool) {
        let wrap = matches!(self.overlays.last(), Some(Overlay::Log(log)) if log.wrap);
        self.close_overlay();
        let log = self.start_log(host, job, stderr, Duration::ZERO);
        self.overlays.push(Overlay::Log(LogPane { wrap, ..log }));
    }

    /// Keeps the log beside the table on the selected job.
    pub(super) fn sync_side_log(&mut self) {
        let shown = self.wants_side_log && self.view == View::Jobs && self.drawn.has_room_for_log;
        let wanted = self
            .selected_row(Pane::Jobs)
            .filter(|_| shown)
            .map(|row| (row.lead().0, row.lead().1.clone()));
        if wanted.as_ref().map(|(host, job)| (*host, &job.id))
            != self.side_log.as_ref().map(|log| (log.host, &log.job.id))
        {
            if let Some(log) = self.side_log.take() {
                self.request(log.host, Request::Drop(log.ticket));
            }
            self.side_log = wanted
                .map(|(host, job)| self.start_log(host, job, false, Duration::from_millis(400)));
        }
    }
}
