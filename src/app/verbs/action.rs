//! From the cursor or the marks to the exact jobs that a dialog shows, and from there to requests.

use crate::{
    app::{
        App, Underway,
        dialogs::{
            confirm::{ConfirmDialog, Proposal},
            modify::ModifyDialog,
            parameter::{Parameter, ParameterDialog, PresentLimit},
        },
        shared::may_do,
    },
    config::{Role, Verb},
    model::{Action, Field, HostId, Job, SelectedJob, Selection},
    poll::Request,
};
use std::sync::Arc;

pub const NOTHING_SELECTED: &str = "nothing to do: no job is selected";

/// Opens the dialog for the action of `verb`, or says why that would reach no job.
pub fn propose(app: &mut App, verb: Verb) {
    let Some(action) = verb.action() else {
        return;
    };

    let selection = match app.dialog() {
        Some(dialog) => dialog.selection(&app.shared),
        None => app.focused_view().selection(),
    };
    let Some(selection) = selection else {
        app.shared.say(Role::Waiting, NOTHING_SELECTED);
        return;
    };

    let mut proposal = resolve(app, action, &selection);
    if proposal.jobs.is_empty()
        && let Some(fallback) = action.fallback()
    {
        proposal = resolve(app, fallback, &selection);
    }

    if let Some(why) = objection(app, verb, &selection, &proposal) {
        app.shared
            .say(Role::Waiting, format!("nothing to do: {why}"));
        return;
    }

    if action == Action::Modify {
        match ModifyDialog::start(proposal, None, &mut app.shared) {
            Ok(dialog) => app.open_dialog(dialog),
            Err(why) => app.shared.say(Role::Waiting, why),
        }
        return;
    }

    if matches!(action, Action::TimeLimit(_))
        && let Some(dialog) = time_limit_form(app, &selection)
    {
        return app.open_dialog(dialog);
    }

    match Parameter::of(action, || present_limit(app, &selection)) {
        Some(parameter) => app.open_dialog(ParameterDialog::new(parameter, proposal)),
        None => app.open_dialog(ConfirmDialog::new(proposal, &app.shared)),
    }
}

/// The form checks the queue's limit and shows the command. `None` unless it takes all the jobs,
/// which must be the user's own and still wait.
fn time_limit_form(app: &mut App, selection: &Selection) -> Option<ModifyDialog> {
    let proposal = resolve(app, Action::Modify, selection);

    let is_modifiable = |job: &SelectedJob| {
        let host = &app.shared.hosts[job.key.host];
        job.user == host.login() && may_do(host, Action::Modify)
    };
    if proposal.skipped > 0 || !proposal.jobs.iter().all(is_modifiable) {
        return None;
    }

    ModifyDialog::start(proposal, Some(Field::Time), &mut app.shared).ok()
}

fn present_limit(app: &App, selection: &Selection) -> PresentLimit {
    let mut limits = HostId::each(&app.shared.hosts).flat_map(|(host, snapshot)| {
        let is_reached = move |job: &&Arc<Job>| !job.is_over() && selection.holds(host, job);
        snapshot
            .known_jobs()
            .filter(is_reached)
            .map(|job| job.time_limit)
    });

    let first = limits.next().flatten();
    if limits.all(|limit| limit == first) {
        PresentLimit::Common(first)
    } else {
        PresentLimit::Various
    }
}

/// The jobs that `action` would reach now.
fn resolve(app: &App, action: Action, selection: &Selection) -> Proposal {
    let shows_every_job = app.view().ignores_job_filter();
    let mut proposal = Proposal {
        action,
        jobs: Vec::new(),
        skipped: 0,
    };

    for (host, snapshot) in HostId::each(&app.shared.hosts) {
        let is_shown =
            |job: &Job| shows_every_job || app.views.jobs.shows(snapshot, job, &app.shared);
        let resolved = selection.resolve(action, host, snapshot.jobs_for(action), is_shown);

        proposal.jobs.extend(resolved.jobs);
        proposal.skipped += resolved.skipped;
    }

    proposal
}

/// Why there is no point in asking.
fn objection(app: &App, verb: Verb, selection: &Selection, proposal: &Proposal) -> Option<String> {
    let (needed_state, deed) = match proposal.action {
        Action::RequeueEnded => ("running or just ended", "requeue a job that has ended"),
        action => (action.needs(), verb.help()),
    };
    let alternative = alternative_to(app, proposal.action);

    let Some(first) = proposal.jobs.first() else {
        let marks = &app.views.jobs.marks;
        if marks.is_empty() || selection != marks.selection() {
            return Some(format!("that is for a {needed_state} job{alternative}"));
        }

        let back = app.shared.config.keys.label(Verb::Back);
        return Some(format!(
            "no marked job is {needed_state}. {back} clears the marks"
        ));
    };

    // Where only some hosts cannot do it, the results say so for each of their jobs.
    let hosts = &app.shared.hosts;
    let is_possible = |job: &SelectedJob| may_do(&hosts[job.key.host], proposal.action);
    if proposal.jobs.iter().any(is_possible) {
        return None;
    }

    let host = &hosts[first.key.host];

    Some(format!(
        "{} on {} cannot {deed}{alternative}",
        host.scheduler()?.name,
        host.name()
    ))
}

/// A sentence to append to an objection, or nothing.
fn alternative_to(app: &App, action: Action) -> String {
    if action != Action::RequeueEnded || !app.shared.offers(Verb::Resubmit) {
        return String::new();
    }

    let key = app.shared.config.keys.label(Verb::Resubmit);
    format!(". {key} submits it again")
}

/// Sends an action that the user has confirmed, as one request to each host.
pub fn send(app: &mut App, action: Action, jobs: &[SelectedJob]) {
    let ticket = app.shared.new_ticket();

    for on_host in jobs.chunk_by(|a, b| a.key.host == b.key.host) {
        let request = Request::Act(ticket, action, on_host.to_vec());
        app.shared.request(on_host[0].key.host, request);
    }
    app.underway.push(Underway::new(ticket, action, jobs.len()));

    // An action that was begun on a page has not used the view's marks.
    if app.dialogs.is_empty() {
        app.focused_view_mut().on_action_sent();
    }
}
