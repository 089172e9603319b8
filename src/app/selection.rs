//! From the cursor or the marks to the exact jobs that a dialog shows, and from there to requests.

use super::{App, GpuId, Overlay, Page, Pane, Row, Underway, View};
use crate::{
    config::{Role, Verb},
    model::{Action, Gpu, HostId, Job, JobKey, SelectedJob, Selection},
    poll::Request,
};
use std::sync::Arc;

/// Fixed when the dialog opens: no refresh changes what `y` does.
#[derive(Debug, Clone, PartialEq)]
pub struct Confirm {
    pub action: Action,
    pub jobs: Vec<SelectedJob>,
    /// Chosen jobs that the action does not apply to.
    pub skipped: u64,
}

/// The entries of a row that an action could still change.
fn live_entries(row: &Row) -> impl Iterator<Item = (HostId, &Arc<Job>)> {
    row.entries().filter(|(_, job)| !job.is_over())
}

/// An array is chosen whole only if the filter hides none of it.
fn add_row(selection: &mut Selection, row: &Row) {
    for (host, job) in live_entries(row) {
        if row.is_whole_array() {
            selection.add_array(host, job)
        } else {
            selection.add(host, job)
        }
    }
}

impl App {
    /// The job that the open page, or else the cursor, is on.
    pub fn subject(&self) -> Option<(HostId, Arc<Job>)> {
        let holder = |host, gpu: &Gpu| Some((host, gpu.jobs.first()?.clone()));
        match (self.overlays.last(), self.focus) {
            (
                Some(Overlay::Page {
                    page: Page::Job { host, job, .. },
                    ..
                }),
                _,
            ) => Some((*host, self.current(*host, job))),
            (
                Some(Overlay::Page {
                    page: Page::Gpu(card),
                    ..
                }),
                _,
            ) => holder(card.host, self.card(card)?),
            (Some(Overlay::Log(log)), _) => Some((log.host, self.current(log.host, &log.job))),
            (_, Pane::Jobs | Pane::History) => {
                let row = self
                    .selected_row(self.focus)
                    .filter(|row| !matches!(row, Row::Fold(fold) if fold.is_group()))?;
                Some((row.lead().0, row.lead().1.clone()))
            }
            (_, Pane::Gpus) => {
                let (host, gpu) = self.index.gpus.device(self.cursors[Pane::Gpus].row)?;
                holder(host, gpu)
            }
            _ => None,
        }
    }

    /// It is found whether or not the table still shows it.
    pub fn card(&self, card: &GpuId) -> Option<&Gpu> {
        self.hosts[card.host]
            .inventory
            .gpus
            .iter()
            .find(|gpu| card.is_same(&GpuId::of(card.host, gpu)))
    }

    /// The newest record of a job that is still going.
    pub fn current(&self, host: HostId, job: &Arc<Job>) -> Arc<Job> {
        if job.is_over() {
            return job.clone();
        }

        let key = JobKey::of(host, job);
        let is_same = |known: &&Arc<Job>| {
            known.parsed_id == job.parsed_id && known.id == job.id && key.names(known)
        };
        self.hosts[host]
            .known_jobs()
            .find(is_same)
            .unwrap_or(job)
            .clone()
    }

    /// A job that ends keeps its mark. Otherwise the next action would fall on the row under the cursor instead.
    pub fn is_marked(&self, row: &Row) -> bool {
        !self.marks.is_empty() && row.entries().any(|(host, job)| self.marks.holds(host, job))
    }

    pub(super) fn toggle_mark(&mut self) {
        let index = self.index.clone();
        let Some(row) = index.jobs.rows.get(self.cursors[Pane::Jobs].row) else {
            return;
        };

        if !self.is_marked(row) {
            add_row(&mut self.marks, row);
        } else if row.is_whole_array() {
            self.marks.remove_array(row.lead().0, row.lead().1);
        } else {
            for (host, job) in row.entries() {
                self.marks.remove(host, job, self.hosts[host].known_jobs());
            }
        }
        self.place_cursor(Pane::Jobs, self.cursors[Pane::Jobs].row + 1);
    }

    pub(super) fn mark_all(&mut self) {
        let rows = || {
            self.index
                .jobs
                .rows
                .iter()
                .filter(|row| !matches!(row, Row::Job { nested: true, .. }))
        };
        if rows()
            .flat_map(live_entries)
            .all(|(host, job)| self.marks.holds(host, job))
        {
            self.marks = Selection::default();
        } else {
            rows().for_each(|row| add_row(&mut self.marks, row));
        }
    }

    /// `None` if neither the cursor nor a mark is on anything.
    fn chosen(&self) -> Option<Selection> {
        let mut selection = Selection::default();
        let is_on_table = self.overlays.is_empty() && self.focus == Pane::Jobs;

        match self.overlays.last() {
            None if is_on_table && !self.marks.is_empty() => return Some(self.marks.clone()),
            None if is_on_table => add_row(&mut selection, self.selected_row(Pane::Jobs)?),
            Some(Overlay::Page {
                page:
                    Page::Job {
                        host,
                        job,
                        is_array: true,
                        ..
                    },
                ..
            }) => selection.add_array(*host, job),
            _ => {
                let (host, job) = self.subject()?;
                selection.add(host, &job);
            }
        }
        Some(selection)
    }

    /// The dialog for `action` on what is chosen. `None`, with a word to the user, if it would reach nothing.
    pub(super) fn prepare(&mut self, action: Action) -> Option<Confirm> {
        let Some(chosen) = self.chosen() else {
            self.say(Role::Waiting, "nothing to do: no job is selected");
            return None;
        };

        let mut confirm = Confirm {
            action,
            jobs: Vec::new(),
            skipped: 0,
        };
        for (host, snapshot) in HostId::each(&self.hosts) {
            let is_shown = |job: &Job| {
                let is_listed = self.query.everyone || job.user == snapshot.user;
                self.view == View::Gpus
                    || (is_listed && self.query.filters[Pane::Jobs].accepts(snapshot.name(), job))
            };
            let resolved = chosen.resolve(action, host, snapshot.known_jobs(), is_shown);
            confirm.jobs.extend(resolved.jobs);
            confirm.skipped += resolved.skipped;
        }

        if confirm.jobs.is_empty() {
            let why = if chosen == self.marks && !chosen.is_empty() {
                let back = self.config.keys.label(Verb::Back);
                format!(
                    "no marked job is {}. {back} clears the marks",
                    action.needs()
                )
            } else {
                format!("that is for a {} job", action.needs())
            };
            self.say(Role::Waiting, format!("nothing to do: {why}"));
            return None;
        }
        Some(confirm)
    }

    pub(super) fn carry_out(&mut self, Confirm { action, jobs, .. }: Confirm) {
        let ticket = self.ticket();
        for on_host in jobs.chunk_by(|a, b| a.key.host == b.key.host) {
            self.request(
                on_host[0].key.host,
                Request::Act(ticket, action, on_host.to_vec()),
            );
        }

        self.underway.push(Underway {
            ticket,
            action,
            total: jobs.len(),
            sent: 0,
            outcomes: Vec::new(),
        });
        if self.overlays.is_empty() && self.focus == Pane::Jobs {
            self.marks = Selection::default();
        }
    }
}
