//! Advice names the key that mends a job, and only where that key works.

use crate::{shown, stage};
use hpctop::{
    app::App,
    config::Config,
    model::{JobState, WaitReason},
};
use std::sync::Arc;

const WIDE: (u16, u16) = (250, 70);

/// The demo with one job, which can never start.
fn with_hopeless_job() -> App {
    let mut app = stage::app();
    app.shared.hosts.truncate(1);

    let jobs = Arc::make_mut(&mut app.shared.hosts[0]).mine.value.as_mut();
    let jobs = Arc::make_mut(jobs.expect("the demo has jobs"));
    jobs.retain(|job| job.id == "4823");

    let job = Arc::make_mut(&mut jobs[0]);
    job.state = JobState::Pending;
    job.wait = Some(WaitReason::NeverFits);
    app
}

fn page_with(config: &str) -> String {
    let mut app = with_hopeless_job();
    app.shared.config = Config::parse(config, &[]).expect("a valid config");

    shown(&mut app, WIDE, "2 i enter")
}

#[test]
fn a_waiting_job_is_told_its_key_as_it_is_bound() {
    let cases = [
        ("", "Modify the job with M."),
        ("[keys]\nmodify = 'f4'", "Modify the job with f4."),
        ("[keys]\nmodify = []", "Modify the job with :modify."),
        ("read_only = true", "Modify the job."),
    ];

    for (config, advice) in cases {
        let screen = page_with(config);
        assert!(screen.contains(advice), "{screen}");
    }
}

#[test]
fn the_key_is_in_sight_on_a_small_screen() {
    let screen = shown(&mut with_hopeless_job(), (80, 24), "2");

    assert!(screen.contains("with M"), "{screen}");
}

#[test]
fn another_users_job_is_told_no_key() {
    let mut app = with_hopeless_job();
    Arc::make_mut(&mut app.shared.hosts[0]).user = "someone".into();

    let screen = shown(&mut app, WIDE, "2 i enter");
    assert!(screen.contains("Modify the job."), "{screen}");
}

#[test]
fn a_job_that_ran_out_is_told_how_to_get_more() {
    for keys in ["7 / 4 8 0 7 enter", "7 / 4 8 0 7 enter i enter"] {
        let screen = shown(&mut stage::app(), WIDE, keys);
        assert!(screen.contains("ask for more time with A"), "{screen}");
    }
}

#[test]
fn an_array_is_told_how_to_run_its_failed_tasks() {
    let screen = shown(&mut stage::app(), WIDE, "2 / 4 8 1 7 enter");

    assert!(screen.contains("A runs those again"), "{screen}");
}

#[test]
fn requeuing_a_job_that_has_ended_warns_of_its_log() {
    let screen = shown(&mut stage::app(), (80, 24), "2 / 4 8 2 0 enter Q");

    assert!(screen.contains("Requeue 1 job on teton?"), "{screen}");
    assert!(
        screen.contains("overwrites the log of the last."),
        "{screen}"
    );
}
