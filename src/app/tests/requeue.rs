//! What `Q` reaches among jobs that run and jobs that have ended.

use super::*;
use crate::model::Action;
use JobState::*;

/// The action and the ids that the confirmation shows, and how many jobs it leaves alone.
fn proposed(app: &App) -> Option<(Action, Vec<&str>, u64)> {
    let proposal = dialog(app)?;
    let ids = proposal.jobs.iter().map(|job| job.id.as_str()).collect();

    Some((proposal.action, ids, proposal.skipped))
}

fn array(states: &[(&str, JobState)]) -> App {
    let tasks = states.iter().map(|&(id, state)| job(id, state, "x"));
    app(&[&tasks.collect::<Vec<_>>()])
}

#[test]
fn a_job_that_has_ended_is_requeued_and_takes_no_other_action() {
    for state in [Failed, Cancelled, Completed] {
        let mut app = app(&[&[job("7", state, "x")]]);

        press(&mut app, "c");
        assert_eq!(proposed(&app), None);

        press(&mut app, "Q");
        assert_eq!(proposed(&app), Some((Action::RequeueEnded, vec!["7"], 0)));

        press(&mut app, "y");
        assert_eq!(sent(&mut app), [(A, "7".to_owned())]);
    }
}

#[test]
fn an_array_with_running_tasks_gives_only_those() {
    let mut app = array(&[("7_1", Failed), ("7_2", Running), ("7_[3-5]", Pending)]);

    press(&mut app, "Q");
    assert_eq!(proposed(&app), Some((Action::Requeue, vec!["7_2"], 3)));
}

#[test]
fn an_array_that_has_ended_keeps_its_completed_tasks() {
    let mut app = array(&[
        ("7_1", Completed),
        ("7_2", Failed),
        ("7_3", Cancelled),
        ("7_[4-9]", Cancelled),
    ]);

    press(&mut app, "Q");
    let expected = (Action::RequeueEnded, vec!["7_2", "7_3"], 7);
    assert_eq!(proposed(&app), Some(expected));
}

#[test]
fn a_job_that_waits_or_has_left_the_queue_is_not_requeued() {
    let vanished = Arc::new(Job {
        vanished: true,
        ..Job::clone(&job("7", Unknown, "x"))
    });

    for job in [vanished, job("7", Pending, "x")] {
        let mut app = app(&[&[job]]);

        press(&mut app, "Q");
        assert_eq!(proposed(&app), None);
    }
}

#[test]
fn history_reaches_a_job_for_as_long_as_the_scheduler_lists_it() {
    let ended = Arc::new(vec![job("7", Failed, "x")]);

    for is_listed in [true, false] {
        let mut host = Snapshot::clone(&snapshot("a", &[]));
        host.history.value = Some(ended.clone());
        if is_listed {
            host.expired = ended.clone();
        }

        let mut app = app(&[&[]]);
        app.on_snapshot(A, Arc::new(host));
        press(&mut app, "7 Q");
        assert_eq!(proposed(&app).is_some(), is_listed);
    }
}

#[test]
fn history_never_reaches_a_later_job_with_the_same_id() {
    let submitted_at = |time| {
        Arc::new(Job {
            submitted: Some(time),
            ..Job::clone(&job("7", Failed, "x"))
        })
    };

    for (listed, is_reached) in [(100, true), (900, false)] {
        let mut host = Snapshot::clone(&snapshot("a", &[submitted_at(listed)]));
        host.history.value = Some(Arc::new(vec![submitted_at(100)]));

        let mut app = app(&[&[]]);
        app.on_snapshot(A, Arc::new(host));
        press(&mut app, "7 Q");
        assert_eq!(proposed(&app).is_some(), is_reached);
    }
}
