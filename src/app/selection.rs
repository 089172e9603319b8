//! From the cursor or the marks to the exact jobs that a dialog shows, and from there to requests.

use super::{App, Id, Overlay, Page, Pane, Row, Underway, View};
use crate::{
    config::Role,
    model::{Action, Job, JobState, Text},
    poll::Request,
};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

/// One id that will be sent.
#[derive(Debug, Clone, PartialEq)]
pub struct Order {
    pub id: Id,
    pub name: Text,
    pub user: Text,
    pub state: JobState,
    /// How many jobs or tasks it reaches.
    pub tasks: u64,
    /// The table does not show all of them now.
    pub hidden: bool,
}

/// Fixed when the dialog opens: no refresh changes what `y` does.
#[derive(Debug, Clone, PartialEq)]
pub struct Confirm {
    pub action: Action,
    pub orders: Vec<Order>,
    /// Chosen jobs that the action does not apply to.
    pub skipped: u64,
}

/// The ids that a row stands for. An array is named whole only if the filter hides none of it.
fn ids(row: &Row) -> Vec<Id> {
    match row {
        Row::Fold(fold) if fold.whole => vec![fold.id.clone()],
        Row::Fold(fold) => {
            fold.members.iter().filter(|(_, job)| !job.is_over()).map(|(host, job)| (*host, job.id.clone())).collect()
        }
        Row::Job { host, job, .. } => vec![(*host, job.id.clone())],
    }
}

impl App {
    /// The job that the open page, or else the cursor, is on.
    pub fn subject(&self) -> Option<(usize, Arc<Job>)> {
        match (self.overlays.last(), self.focus) {
            (Some(Overlay::Page { page: Page::Job { host, job, .. }, .. }), _) => {
                Some((*host, self.current(*host, job)))
            }
            (Some(Overlay::Log(log)), _) => Some((log.host, self.current(log.host, &log.job))),
            (_, Pane::Jobs | Pane::History) => {
                let row =
                    self.selected_row(self.focus).filter(|row| !matches!(row, Row::Fold(fold) if fold.is_group()))?;
                Some((row.lead().0, row.lead().1.clone()))
            }
            (_, Pane::Gpus) => self
                .index
                .gpus
                .device(self.cursors[Pane::Gpus].row)
                .and_then(|(host, gpu)| Some((host, gpu.jobs.first()?.clone()))),
            _ => None,
        }
    }

    /// The newest record of a job that is still going.
    pub fn current(&self, host: usize, job: &Arc<Job>) -> Arc<Job> {
        let newer = (!job.is_over())
            .then(|| self.hosts[host].known_jobs().find(|known| known.order == job.order && known.id == job.id));
        newer.flatten().unwrap_or(job).clone()
    }

    pub fn is_marked(&self, row: &Row) -> bool {
        let (host, job) = row.lead();
        let has = |id: &Text| self.marks.contains(&(host, id.clone()));
        !self.marks.is_empty() && (has(&job.id) || job.array.as_ref().is_some_and(|array| has(&array.id)))
    }

    pub(super) fn toggle_mark(&mut self) {
        let Some(row) = self.selected_row(Pane::Jobs) else { return };
        let (marked, mut ids, (host, job)) = (self.is_marked(row), ids(row), row.lead());
        let array = job.array.as_ref().map(|array| (host, array.id.clone()));
        let tasks = |array: &Id| {
            self.hosts[host]
                .known_jobs()
                .filter(|job| job.array.as_ref().is_some_and(|part| part.id == array.1))
                .map(|job| (host, job.id.clone()))
                .collect::<Vec<_>>()
        };
        let tasks = array.as_ref().filter(|_| marked).map(tasks).unwrap_or_default();
        match array {
            Some(array) if marked && ids == [array.clone()] => ids.extend(tasks),
            // One task taken out of a marked array leaves the others marked.
            Some(array) if marked && self.marks.remove(&array) => self.marks.extend(tasks),
            _ => {}
        }
        for id in ids {
            _ = if marked { self.marks.remove(&id) } else { self.marks.insert(id) };
        }
        self.place_cursor(Pane::Jobs, self.cursors[Pane::Jobs].row + 1);
    }

    pub(super) fn mark_all(&mut self) {
        let rows = self
            .index
            .jobs
            .rows
            .iter()
            .filter(|row| !matches!(row, Row::Job { nested: true, .. }) && !row.lead().1.is_over());
        let shown: Vec<_> = rows.flat_map(ids).collect();
        if shown.iter().all(|id| self.marks.contains(id)) { self.marks.clear() } else { self.marks.extend(shown) }
    }

    fn chosen(&self) -> HashSet<Id> {
        if let Some(Overlay::Page { page: Page::Job { array: Some(id), .. }, .. }) = self.overlays.last() {
            return [id.clone()].into_iter().collect();
        }
        let on_table = self.overlays.is_empty() && self.focus == Pane::Jobs;
        match self.selected_row(Pane::Jobs) {
            _ if on_table && !self.marks.is_empty() => self.marks.clone(),
            Some(row) if on_table => ids(row).into_iter().collect(),
            _ => self.subject().map(|(host, job)| (host, job.id.clone())).into_iter().collect(),
        }
    }

    /// The dialog for `action` on what is chosen. `None`, with a word to the user, if it would reach nothing.
    pub(super) fn prepare(&mut self, action: Action) -> Option<Confirm> {
        let chosen = self.chosen();
        let mut confirm = Confirm { action, orders: Vec::new(), skipped: 0 };
        let mut places = HashMap::<Id, usize>::default();
        // These would also hit an array's waiting tasks.
        let by_array = !matches!(action, Action::Requeue | Action::Signal(_));
        for (host, snapshot) in self.hosts.iter().enumerate().filter(|(host, _)| chosen.iter().any(|id| id.0 == *host))
        {
            let is_chosen = |id: &&Text| chosen.contains(&(host, Text::clone(id)));
            let leaders: HashMap<_, _> = snapshot
                .known_jobs()
                .filter(|job| job.leads && is_chosen(&&job.id))
                .map(|job| (job.order.0, &job.id))
                .collect();
            for job in snapshot.known_jobs().filter(|job| !job.is_over()) {
                let whole =
                    job.array.as_ref().map(|array| &array.id).filter(is_chosen).or(leaders.get(&job.order.0).copied());
                if whole.is_none() && !is_chosen(&&job.id) {
                    continue;
                }
                if !action.applies_to(job) {
                    confirm.skipped += u64::from(job.tasks());
                    continue;
                }
                let id = (host, whole.filter(|_| by_array || job.array.is_none()).unwrap_or(&job.id).clone());
                let place = *places.entry(id.clone()).or_insert(confirm.orders.len());
                if place == confirm.orders.len() {
                    confirm.orders.push(Order {
                        id,
                        name: job.name.clone(),
                        user: job.user.clone(),
                        state: job.state,
                        tasks: 0,
                        hidden: false,
                    });
                }
                let shown = self.query.filters[Pane::Jobs].accepts(snapshot.name(), job.as_ref())
                    && (self.query.everyone || job.user == snapshot.user);
                confirm.orders[place].tasks += u64::from(job.tasks());
                confirm.orders[place].hidden |= !shown && self.view != View::Gpus;
            }
        }
        if confirm.orders.is_empty() {
            let why = if chosen.is_empty() {
                "no job is selected".to_owned()
            } else {
                format!("that is for a {} job", action.needs())
            };
            self.say(Role::Waiting, format!("nothing to do: {why}"));
            return None;
        }
        Some(confirm)
    }

    pub(super) fn carry_out(&mut self, Confirm { action, orders, .. }: Confirm) {
        let ticket = self.ticket();
        for on_host in orders.chunk_by(|a, b| a.id.0 == b.id.0) {
            self.request(
                on_host[0].id.0,
                Request::Act(ticket, action, on_host.iter().map(|order| order.id.1.clone()).collect()),
            );
        }
        let tasks = orders.iter().map(|order| (order.id.clone(), order.tasks)).collect();
        self.underway.push(Underway { ticket, action, total: orders.len(), sent: 0, tasks, outcomes: Vec::new() });
        if self.overlays.is_empty() && self.focus == Pane::Jobs {
            self.marks.clear();
        }
    }
}
