//! Who takes a verb. Dispatch, the hints and the help page all go by [`App::route`].

use super::{
    App,
    dialogs::{AnyDialog, Dialog, start},
    handler::Hint,
    movement::Movement,
    shared::READ_ONLY,
    subject::Subject,
    verbs::{self, AppVerb, ViewVerb},
    views::{ViewId, gpus::GpusView},
};
use crate::config::{Role, Section, Verb};

enum Route {
    CloseDialog,
    Dialog,
    MoveInDialog(Movement),
    /// A verb that works everywhere, or on the job that has the focus.
    App(AppVerb),
    View(ViewId),
    MoveInView(ViewId, Movement),
    /// A verb that works alike in every view.
    AnyView(ViewId, ViewVerb),
}

impl App {
    /// Who takes `verb`, with `dialog` on top.
    fn route(&self, verb: Verb, dialog: Option<&dyn Dialog>) -> Option<Route> {
        let nearest = match dialog {
            Some(dialog) => route_in_dialog(verb, dialog),
            None => self.route_in_view(verb),
        };

        nearest.or_else(|| verbs::everywhere::handler(verb).map(Route::App))
    }

    fn route_in_view(&self, verb: Verb) -> Option<Route> {
        let delegate = self.view().delegate(verb, &self.shared);
        let id = delegate.unwrap_or(self.shared.view);
        let view = self.views.get(id);

        if view.takes(verb) {
            return Some(Route::View(id));
        }
        if let Some(movement) = Movement::of(verb)
            && view.table().is_some()
        {
            return Some(Route::MoveInView(id, movement));
        }
        if let Some(handler) = verbs::job::handler(verb)
            && view.takes_job_verbs()
        {
            return Some(Route::App(handler));
        }

        let handler = verbs::any_view::handler(verb, view)?;

        Some(Route::AnyView(id, handler))
    }

    pub(super) fn perform(&mut self, verb: Verb) {
        if self.shared.forbids(verb) {
            self.shared.say(Role::Waiting, READ_ONLY);
            return;
        }

        match self.route(verb, self.dialog()) {
            Some(route) => self.follow(route, verb),
            None => self.explain_untaken(verb),
        }

        self.run_commands();
    }

    fn follow(&mut self, route: Route, verb: Verb) {
        let dialog = self.dialogs.last_mut().map(AnyDialog::get_mut);

        match (route, dialog) {
            (Route::CloseDialog, _) => self.close_dialog(),
            (Route::Dialog, Some(dialog)) => dialog.perform(verb, &mut self.shared),
            (Route::MoveInDialog(movement), Some(dialog)) => {
                dialog.on_movement(movement, &self.shared)
            }
            (Route::Dialog | Route::MoveInDialog(_), None) => {}
            (Route::App(handler), _) => handler(self, verb),
            (Route::View(id), _) => self.views.get_mut(id).perform(verb, &mut self.shared),
            (Route::MoveInView(id, movement), _) => {
                self.views.get_mut(id).on_movement(movement, &self.shared)
            }
            (Route::AnyView(id, handler), _) => handler(self.views.get_mut(id), &mut self.shared),
        }
    }

    /// Says where a verb that does nothing here would work.
    fn explain_untaken(&mut self, verb: Verb) {
        // Over a page, the keys of the view beneath are simply idle.
        if let Some(dialog) = self.dialog()
            && !(dialog.takes_job_verbs() && needs_a_row(verb))
        {
            return;
        }

        let why = match verb {
            Verb::Sort | Verb::Reverse => "only the job tables can be sorted",
            Verb::Take | Verb::Watch | Verb::MoreGpus | Verb::FewerGpus => GpusView::NONE_SELECTED,
            Verb::Start => start::NONE_SELECTED,
            Verb::Scan => "select a path in the Quotas view first",
            _ if verb.action().is_some() => verbs::action::NOTHING_SELECTED,
            _ if needs_a_row(verb) && self.subject().is_none() => verbs::job::NONE_SELECTED,
            _ => return,
        };

        self.shared.say(Role::Waiting, why);
    }

    /// The dialog on top.
    pub(super) fn dialog(&self) -> Option<&dyn Dialog> {
        self.dialogs.last().map(AnyDialog::get)
    }

    /// The job that the open page, or else the cursor, is on.
    pub(super) fn subject(&self) -> Option<Subject> {
        match self.dialog() {
            Some(dialog) => dialog.subject(&self.shared),
            None => self.focused_view().subject(),
        }
    }

    /// What the footer names: the wishes of whatever has the focus, less the verbs that would do
    /// nothing now.
    pub fn hints(&self) -> Vec<Hint> {
        let dialog = self.dialog();
        let view = self.focused_view();

        let mut hints = match dialog {
            Some(dialog) => dialog.hints(&self.shared),
            None => view.hints(&self.shared),
        };

        let has_a_row = dialog.is_some() || view.table().is_some_and(|table| table.row_count() > 0);
        hints.retain(|hint| {
            let is_taken = self.shared.offers(hint.verb) && self.route(hint.verb, dialog).is_some();
            is_taken && (has_a_row || !needs_a_row(hint.verb))
        });

        hints
    }

    /// Whether `verb` would do anything once the dialog on top, such as the help page, is closed.
    pub fn takes_beneath_dialog(&self, verb: Verb) -> bool {
        let beneath = self.dialogs.iter().rev().nth(1).map(AnyDialog::get);

        self.route(verb, beneath).is_some()
    }
}

fn route_in_dialog(verb: Verb, dialog: &dyn Dialog) -> Option<Route> {
    if verb == Verb::Back || verb == dialog.closing_verb() {
        return Some(Route::CloseDialog);
    }
    if dialog.takes(verb) {
        return Some(Route::Dialog);
    }
    if let Some(movement) = Movement::of(verb) {
        return Some(Route::MoveInDialog(movement));
    }
    if dialog.takes_job_verbs() {
        return verbs::job::handler(verb).map(Route::App);
    }

    None
}

/// Whether `verb` works on the row under the cursor.
pub(super) fn needs_a_row(verb: Verb) -> bool {
    matches!(
        verb.section(),
        Section::Jobs | Section::Actions | Section::Logs
    )
}
