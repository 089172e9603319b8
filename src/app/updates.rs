//! How news from the hosts and from the worker changes the state.

use super::{App, Effect, Index, Overlay, Page, Pane};
use crate::{
    config::{Connect, Role, Verb},
    model::{HostId, Outcome, SelectedJob, Time, units},
    poll::{Answer, Link, LogView, Request, Snapshot, Ticket, Update},
};
use std::sync::Arc;
use strum::VariantArray;

impl App {
    pub fn on_tick(&mut self, now: Time) {
        self.now = now;
        self.toast.take_if(|toast| toast.until <= now);
        // A login that has timed out takes its question with it.
        if self
            .prompts
            .front()
            .is_some_and(|prompt| prompt.reply.is_closed())
        {
            self.prompts.pop_front();
            self.answer.reset();
        }
        for host in HostId::all().take(self.hosts.len()) {
            let Snapshot {
                host: config, link, ..
            } = &*self.hosts[host];
            if config.connect == Connect::OnDemand
                && *link == Link::Up
                && units::between(self.last_key, now) > config.disconnect_after.as_secs()
            {
                self.request(host, Request::Disconnect);
            }
        }
        self.tell_of_idle_gpus();
        self.settle();
    }

    pub fn on_snapshot(&mut self, host: HostId, snapshot: Arc<Snapshot>) {
        let before = std::mem::replace(&mut self.hosts[host], snapshot);
        self.tell_of_quotas(host, &before);
        self.tell_of_free_gpus(host);
    }

    /// Whether the worker has anything to do.
    pub fn needs_index(&self) -> bool {
        self.index.query != self.query
            || self.index.hosts.len() != self.hosts.len()
            || self
                .index
                .hosts
                .iter()
                .zip(&self.hosts)
                .any(|(old, new)| !Arc::ptr_eq(old, new))
    }

    /// Returns the index that it replaces, which may be slow to drop.
    pub fn on_index(&mut self, index: Arc<Index>) -> Arc<Index> {
        let answered = |index: &Index| {
            index
                .hosts
                .iter()
                .filter(|host| host.jobs(index.query.everyone).value.is_some())
                .count()
        };
        let arriving = answered(&index) != answered(&self.index) || index.query != self.index.query;
        let before = |&pane: &Pane| {
            let (row, is_jobs) = (
                self.cursors[pane].row,
                matches!(pane, Pane::Jobs | Pane::History),
            );
            let array = self
                .selected_row(pane)
                .filter(|_| is_jobs)
                .and_then(|row| Some(row.lead().1.array.as_ref()?.id.clone()));
            let sticks = self.cursors[pane].moved || (pane == Pane::Jobs && !arriving);
            (pane, self.identity(pane, row).filter(|_| sticks), array)
        };
        let places: Vec<_> = Pane::VARIANTS.iter().map(before).collect();
        let old = std::mem::replace(&mut self.index, index);
        for (pane, id, array) in places {
            if id.is_none() {
                self.cursors[pane].row = 0;
            }
            self.follow(pane, id, array);
        }
        self.settle();
        self.take_deferred_keys();
        old
    }

    pub fn on_update(&mut self, host: HostId, update: Update) {
        match update {
            Update::Changed => {}
            Update::Notice(notice) => self.notify(host, notice),
            Update::Sent(ticket, count) => self
                .underway
                .iter_mut()
                .filter(|underway| underway.ticket == ticket)
                .for_each(|underway| underway.sent += count),
            Update::Outcomes(ticket, outcomes) => self.on_outcomes(ticket, outcomes),
            Update::Answer(ticket, answer) => self.on_answer(host, ticket, answer),
        }
    }

    fn on_outcomes(&mut self, ticket: Ticket, outcomes: Vec<(SelectedJob, Outcome)>) {
        let Some(place) = self
            .underway
            .iter()
            .position(|underway| underway.ticket == ticket)
        else {
            return;
        };
        self.underway[place].outcomes.extend(outcomes);
        if self.underway[place].outcomes.len() < self.underway[place].total {
            return;
        }

        let report = self.underway.remove(place).report(&self.hosts);
        self.record(
            if report.succeeded {
                Role::Good
            } else {
                Role::Bad
            },
            report.summary.clone(),
        );
        if report.lines.len() > 1 {
            // Beneath any dialog that is open, which keeps the keys.
            let page = Page::Text {
                title: report.summary.clone(),
                text: Some(Ok(report.lines.join("\n"))),
            };
            self.overlays.insert(
                0,
                Overlay::Page {
                    page,
                    scroll: 0,
                    inquiry: None,
                },
            );
        }
        self.effects.push(Effect::Report(report));
    }

    fn on_answer(&mut self, host: HostId, ticket: Ticket, answer: Answer) {
        if let Some((_, verb)) = self.pending_verb.take_if(|(waiting, _)| *waiting == ticket) {
            return self.finish_pending_verb(host, verb, answer);
        }
        let logs = self.overlays.iter_mut().filter_map(|overlay| {
            if let Overlay::Log(log) = overlay {
                Some(log)
            } else {
                None
            }
        });
        if let Some(log) = logs
            .chain(&mut self.side_log)
            .find(|log| log.ticket == ticket)
        {
            log.view = match answer {
                Answer::Log(view) => Some(view),
                Answer::Failed(why) => Some(LogView {
                    trouble: Some(why),
                    ..LogView::default()
                }),
                _ => None,
            };
            return;
        }
        let Some(Overlay::Page { page, .. }) = self
            .overlays
            .iter_mut()
            .find(|overlay| matches!(overlay, Overlay::Page { inquiry, .. } if *inquiry == Some((host, ticket))))
        else {
            return;
        };
        match (page, answer) {
            (Page::Job { job_info, .. }, Answer::Details(found)) => *job_info = Some(Ok(found)),
            (Page::Text { text, .. }, Answer::Document(found)) => *text = Some(Ok(found)),
            (
                Page::Scan { scan, done, .. },
                Answer::Scan {
                    scan: found,
                    done: ended,
                },
            ) => (*scan, *done) = (Some(Ok(found)), ended),
            (Page::Job { job_info, .. }, Answer::Failed(why)) => *job_info = Some(Err(why)),
            (Page::Text { text, .. }, Answer::Failed(why)) => *text = Some(Err(why)),
            (Page::Scan { scan, .. }, Answer::Failed(why)) => *scan = Some(Err(why)),
            _ => {}
        }
    }

    fn finish_pending_verb(&mut self, host: HostId, verb: Verb, answer: Answer) {
        let details = match answer {
            Answer::Details(job_info) => job_info.details,
            Answer::Failed(why) => {
                return self.say(Role::Bad, format!("{}: {why}", self.hosts[host].name()));
            }
            _ => return,
        };
        match (
            verb,
            details.logs,
            details.directory.zip(self.hosts[host].about.clone()),
        ) {
            (Verb::CopyPath, Some(logs), _) => self.copy(logs.stdout),
            (Verb::Shell, _, Some((directory, about))) => self
                .effects
                .push(Effect::Shell(about.route.clone(), directory)),
            _ => self.say(Role::Waiting, "the scheduler no longer says where that is"),
        }
    }
}
