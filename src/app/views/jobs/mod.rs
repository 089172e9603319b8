//! The Jobs view: the queue, with marks, and a log beside it if wanted.

mod marks;

pub use marks::Marks;

use super::{View, ViewId};
use crate::{
    app::{
        dialogs::{Dialog, log::Log},
        handler::{Handler, Hint, TakesVerbs, hint},
        job_rows::{JobQuery, JobSource, Row, Sort},
        job_table::JobTable,
        shared::{Asked, Command, Shared},
        subject::Subject,
        table::AnyTable,
        typed_filter::TypedFilter,
    },
    config::{Column, Role, Verb},
    model::{Job, Selection},
    poll::{Answer, Demand, Need, Snapshot},
};
use std::time::Duration;

/// How long the cursor must rest on a job before its log is fetched.
const SIDE_LOG_DELAY: Duration = Duration::from_millis(400);

/// What to return to, while the table shows the jobs of a node or a queue.
struct DrillDown {
    from: ViewId,
    everyone: bool,
    filter: TypedFilter,
}

pub struct JobsView {
    pub table: JobTable,
    pub marks: Marks,
    pub side_log: Option<Log>,
    wants_side_log: bool,
    drill_down: Option<DrillDown>,
}

impl Default for JobsView {
    fn default() -> Self {
        let query = JobQuery {
            sort: Some(Sort::default()),
            ..JobQuery::default()
        };

        Self {
            table: JobTable::new(query),
            marks: Marks::default(),
            side_log: None,
            wants_side_log: false,
            drill_down: None,
        }
    }
}

impl AsMut<JobTable> for JobsView {
    fn as_mut(&mut self) -> &mut JobTable {
        &mut self.table
    }
}

/// What a table of the queue needs, in this view or in the Overview.
pub(super) fn queue_demand(shared: &Shared) -> Demand {
    let mut demand = Demand::default();

    if shared.everyone {
        demand.everyone = Need::Shown;
    } else {
        demand.mine = Need::Shown;
    }

    demand
}

impl JobsView {
    /// Whether the table would list `job`.
    pub fn shows(&self, host: &Snapshot, job: &Job, shared: &Shared) -> bool {
        let is_listed = shared.everyone || job.user == host.user;

        is_listed && self.table.filter().accepts(host.name(), job)
    }

    /// Shows everyone's jobs that `filter` accepts, until the user leaves this view.
    pub fn drill_down(&mut self, filter: String, shared: &mut Shared) {
        self.drill_down = Some(DrillDown {
            from: shared.view,
            everyone: shared.everyone,
            filter: self.table.filter().clone(),
        });

        shared.everyone = true;
        self.table
            .set_filter(TypedFilter::new(filter, &shared.config));

        shared.command(Command::Show(ViewId::Jobs));
    }

    fn leave_drill_down(&mut self, shared: &mut Shared) {
        if let Some(drill_down) = &self.drill_down {
            shared.command(Command::Show(drill_down.from));
        }
    }

    fn toggle_mark(&mut self, shared: &mut Shared) {
        let Some(row) = self.table.selected() else {
            return;
        };

        self.marks.toggle(row, shared);
        self.table.place_cursor(self.table.cursor() + 1);
    }

    fn toggle_all_marks(&mut self, _shared: &mut Shared) {
        self.marks.toggle_all(&self.table.rows().rows);
    }

    fn clear_marks(&mut self, _shared: &mut Shared) {
        self.marks.clear();
    }

    fn toggle_side_log(&mut self, shared: &mut Shared) {
        if !shared.drawn.has_room_for_log {
            shared.say(
                Role::Waiting,
                "the terminal is too narrow for a log beside the table",
            );
            return;
        }

        // The Overview shows no log, so from there the key always asks for it.
        let is_showing = self.wants_side_log && shared.view == ViewId::Jobs;
        self.wants_side_log = !is_showing;

        shared.command(Command::Show(ViewId::Jobs));
    }

    /// Keeps the log beside the table on the selected job.
    fn follow_cursor_with_log(&mut self, shared: &mut Shared) {
        let is_shown =
            self.wants_side_log && shared.view == ViewId::Jobs && shared.drawn.has_room_for_log;
        let wanted = if is_shown {
            self.table.selected().map(Row::lead)
        } else {
            None
        };

        let wanted_id = wanted.map(|(host, job)| (host, &job.id));
        let followed_id = self.side_log.as_ref().map(|log| (log.host, &log.job.id));
        let is_outdated = self
            .side_log
            .as_ref()
            .is_some_and(|log| log.is_outdated(shared));
        if wanted_id == followed_id && !is_outdated {
            return;
        }

        if let Some(log) = self.side_log.take() {
            log.stop(shared);
        }
        if let Some((host, job)) = wanted {
            self.side_log = Some(Log::start(host, job.clone(), SIDE_LOG_DELAY, shared));
        }
    }
}

impl TakesVerbs for JobsView {
    fn handler(&self, verb: Verb) -> Option<Handler<Self>> {
        match verb {
            Verb::Mark => Some(Self::toggle_mark),
            Verb::MarkAll => Some(Self::toggle_all_marks),
            Verb::SideLog => Some(Self::toggle_side_log),
            Verb::Back if !self.marks.is_empty() => Some(Self::clear_marks),
            Verb::Back if self.drill_down.is_some() => Some(Self::leave_drill_down),
            _ => self.table.handler(verb),
        }
    }
}

impl View for JobsView {
    fn demand(&self, shared: &Shared) -> Demand {
        let mut demand = queue_demand(shared);
        if shared.shows_inspector() {
            demand.my_gpus = Need::Shown;
        }

        demand
    }

    fn hints(&self, shared: &Shared) -> Vec<Hint> {
        let other_jobs = if shared.everyone { "mine" } else { "everyone" };

        let mut hints = vec![
            hint(Verb::Details, "details"),
            hint(Verb::Log, "log"),
            hint(Verb::EnterJob, "shell"),
            hint(Verb::Resubmit, "run again"),
            hint(Verb::Cancel, "cancel"),
            hint(Verb::Modify, "modify"),
            hint(Verb::Hold, "hold"),
            hint(Verb::Release, "release"),
            hint(Verb::Filter, "filter"),
            hint(Verb::Everyone, other_jobs),
            hint(Verb::Mark, "mark"),
            hint(Verb::Sort, "sort"),
            hint(Verb::Group, "group"),
            hint(Verb::SideLog, "side log"),
            hint(Verb::Hosts, "hosts"),
            hint(Verb::Notices, "notices"),
            hint(Verb::Palette, "more"),
            hint(Verb::Quit, "quit"),
        ];

        let subject = self.subject();
        hints.retain(|hint| match (hint.verb, &subject) {
            (Verb::Modify, _) if !self.marks.is_empty() => true,
            (Verb::EnterJob | Verb::Resubmit | Verb::Modify, None) => false,
            (Verb::Modify, Some(subject)) => {
                shared.suggests_modifying(subject.host, &subject.job, subject.is_fold())
            }
            (Verb::EnterJob, Some(subject)) => shared.can_enter(subject.host, &subject.job),
            (Verb::Resubmit, Some(subject)) => {
                shared.suggests_rerun(subject.host, &subject.job, subject.is_fold())
            }
            _ => true,
        });
        hints
    }

    fn table(&self) -> Option<&dyn AnyTable> {
        Some(&self.table)
    }

    fn table_mut(&mut self) -> Option<&mut dyn AnyTable> {
        Some(&mut self.table)
    }

    fn on_heading_click(&mut self, column: Column) {
        self.table.sort_by_heading(column);
    }

    fn takes_job_verbs(&self) -> bool {
        true
    }

    fn subject(&self) -> Option<Subject> {
        self.table.subject()
    }

    /// The marked jobs, or else the row under the cursor.
    fn selection(&self) -> Option<Selection> {
        if !self.marks.is_empty() {
            return Some(self.marks.selection().clone());
        }

        self.table.selected().map(marks::selection_of)
    }

    fn on_action_sent(&mut self) {
        self.marks.clear();
    }

    fn on_hide(&mut self, shared: &mut Shared) {
        if let Some(drill_down) = self.drill_down.take() {
            shared.everyone = drill_down.everyone;
            self.table.set_filter(drill_down.filter);
        }
    }

    fn settle(&mut self, shared: &mut Shared) {
        self.table.query.source = if shared.everyone {
            JobSource::Everyone
        } else {
            JobSource::Mine
        };
        self.table.follow_folding(shared);

        self.follow_cursor_with_log(shared);
    }

    fn awaits(&self) -> Option<Asked> {
        self.side_log.as_ref()?.awaits()
    }

    fn on_answer(&mut self, answer: Answer) {
        if let Some(log) = &mut self.side_log {
            log.on_answer(answer);
        }
    }
}
