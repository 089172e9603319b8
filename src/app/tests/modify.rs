//! `M`, and the relative limits of `T`.

use super::*;
use crate::{
    app::form::Stage,
    model::{
        Action, Change, CommandLine, JobRequest, Modification, Modified, ModifyCommands, Objection,
        Outcome, Resources, WaitingJob,
    },
    poll::{Answer, Inquiry, Ticket, Update},
    source::scheduler::slurm::id::target,
};

#[derive(Debug)]
struct Writer;

impl ModifyCommands for Writer {
    fn commands(&self, _change: &Change) -> Result<Vec<CommandLine>, Objection> {
        Ok(vec![CommandLine::new("alter".to_owned())])
    }
}

fn waiting(id: &str, hours: u64) -> Arc<Job> {
    Arc::new(Job {
        time_limit: Some(hours * 3600),
        ..Job::clone(&job(id, JobState::Pending, "x"))
    })
}

fn requests(app: &mut App) -> impl Iterator<Item = Request> + use<> {
    let effects = app.take_effects().into_iter();

    effects.filter_map(|effect| match effect {
        Effect::Request(_, request) => Some(request),
        _ => None,
    })
}

fn answer(app: &mut App, ticket: Ticket, answer: Answer) {
    app.on_update(A, Update::Answer(ticket, answer));
    work(app);
}

/// Answers the form's inquiry. Each job has as many hours as its number says.
fn fill_form(app: &mut App) {
    let asked = requests(app).find_map(|request| match request {
        Request::Ask(ticket, Inquiry::Waiting(jobs)) => Some((ticket, jobs)),
        _ => None,
    });
    let (ticket, jobs) = asked.unwrap();

    let read = |job: &SelectedJob| {
        let resources = Resources {
            time: Some(job.key.number * 3600),
            ..Resources::default()
        };
        Ok(WaitingJob {
            target: target(&job.id).unwrap(),
            request: JobRequest {
                resources,
                ..JobRequest::default()
            },
            writer: Arc::new(Writer),
        })
    };
    answer(
        app,
        ticket,
        Answer::Waiting(jobs.iter().map(read).collect()),
    );
    answer(app, ticket, Answer::Limits(Box::default()));
}

/// Confirms the form, and gives what that sends.
fn confirm(app: &mut App) -> (Ticket, Vec<Modification>) {
    press(app, "enter y");

    let sent = requests(app).find_map(|request| match request {
        Request::Modify(ticket, modifications) => Some((ticket, modifications)),
        _ => None,
    });
    sent.unwrap()
}

/// Each job's number and new hours.
fn hours(modifications: &[Modification]) -> Vec<(u64, u64)> {
    let of_one = |each: &Modification| {
        (
            each.job.key.number,
            each.change.resources.time.unwrap() / 3600,
        )
    };
    let mut hours: Vec<_> = modifications.iter().map(of_one).collect();
    hours.sort_unstable();
    hours
}

/// Job 1 is changed, and job 2 has this outcome.
fn finish(app: &mut App, ticket: Ticket, sent: &[Modification], of_second: Outcome) {
    let result = |each: &Modification| match each.job.key.number {
        1 => Modified::unchanged(&each.job, Outcome::Done),
        _ => Modified::unchanged(&each.job, of_second.clone()),
    };

    answer(
        app,
        ticket,
        Answer::Modified(sent.iter().map(result).collect()),
    );
}

/// Doubles the time of two marked jobs.
fn doubling() -> (App, Ticket, Vec<Modification>) {
    let mut app = app(&[&[waiting("1", 1), waiting("2", 2)]]);
    press(&mut app, "2 * M 2 x");
    fill_form(&mut app);

    let (ticket, sent) = confirm(&mut app);
    (app, ticket, sent)
}

#[test]
fn a_second_try_reaches_only_the_jobs_that_were_refused() {
    let (mut app, ticket, sent) = doubling();
    assert_eq!(hours(&sent), [(1, 2), (2, 4)]);
    assert!(app.views.jobs.marks.is_empty());

    finish(&mut app, ticket, &sent, Outcome::Refused("no".to_owned()));
    assert_eq!(journal(&app), ["1 of 2 jobs changed as asked"]);

    fill_form(&mut app);
    assert_eq!(hours(&confirm(&mut app).1), [(2, 4)]);
}

#[test]
fn nothing_is_sent_again_after_a_lost_answer() {
    let (mut app, ticket, sent) = doubling();
    finish(&mut app, ticket, &sent, Outcome::Unknown("cut".to_owned()));

    let Some(AnyDialog::Modify(dialog)) = app.dialogs.last() else {
        panic!("the form has closed");
    };
    assert_eq!(dialog.form.stage, Stage::Finished);
}

#[test]
fn failures_are_listed_although_the_form_was_closed() {
    let (mut app, ticket, sent) = doubling();
    press(&mut app, "esc");
    finish(&mut app, ticket, &sent, Outcome::Refused("no".to_owned()));

    assert!(matches!(app.dialogs.last(), Some(AnyDialog::Text(_))));
    assert!(app.shared.sending.is_empty());
}

#[test]
fn what_a_hidden_form_held_comes_back_once_and_only_for_the_refused_job() {
    let (mut app, ticket, sent) = doubling();
    press(&mut app, "esc");
    finish(&mut app, ticket, &sent, Outcome::Refused("no".to_owned()));
    press(&mut app, "esc");

    let mut typed_on = |filter: &str| {
        filter_jobs(&mut app, filter);
        work(&mut app);
        press(&mut app, "M");

        let Some(AnyDialog::Modify(dialog)) = app.dialogs.last() else {
            panic!("there is no form");
        };
        let typed: Vec<_> = dialog.form.all_typed().values().cloned().collect();
        press(&mut app, "esc");
        typed
    };

    assert!(typed_on("id:1").is_empty());
    assert_eq!(typed_on("id:2"), ["2x"]);
    assert!(typed_on("id:2").is_empty());
}

#[test]
fn one_form_holds_the_waiting_jobs_of_one_host() {
    let mut two_hosts = app(&[&[waiting("1", 1)], &[waiting("1", 1)]]);
    press(&mut two_hosts, "2 * M");
    assert!(two_hosts.dialogs.is_empty());

    let mut running = app(&[&three()]);
    press(&mut running, "2 M");
    assert!(running.dialogs.is_empty());
}

#[test]
fn a_time_limit_for_waiting_jobs_goes_through_the_form_with_the_same_keys() {
    let mut app = app(&[&[waiting("1", 1), waiting("2", 2)]]);
    press(&mut app, "2 * T 2 x enter y");
    fill_form(&mut app);

    let Some(AnyDialog::Modify(dialog)) = app.dialogs.last() else {
        panic!("there is no form");
    };
    assert_eq!(dialog.form.stage, Stage::Asking);
    assert_eq!(dialog.form.content.rows.len(), 1);
    assert_eq!(hours(&confirm(&mut app).1), [(1, 2), (2, 4)]);
}

#[test]
fn a_relative_time_limit_counts_from_the_one_that_the_jobs_share() {
    let limit = |jobs: &[Arc<Job>], keys: &str| {
        let mut app = app(&[jobs]);
        press(&mut app, &format!("2 * T {keys} enter"));
        dialog(&app).map(|proposal| proposal.action)
    };
    let running = Arc::new(Job {
        state: JobState::Running,
        ..Job::clone(&waiting("2", 2))
    });
    let alike = [waiting("1", 2), running.clone()];
    let unlike = [waiting("1", 1), running];

    assert_eq!(limit(&alike, "+ 1 h"), Some(Action::TimeLimit(3 * 3600)));
    assert_eq!(limit(&alike, "2 x"), Some(Action::TimeLimit(4 * 3600)));
    assert_eq!(limit(&unlike, "2 x"), None);
    assert_eq!(limit(&unlike, "6 1 s"), Some(Action::TimeLimit(120)));
}
