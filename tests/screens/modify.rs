//! The form that changes waiting jobs.

use crate::{shown, stage};
use hpctop::{app::App, config::Role};

const SMALL: (u16, u16) = (80, 24);

fn on_jobs(filter: &str) -> App {
    let mut app = stage::app();
    app.list_jobs(false, filter.to_owned());
    app
}

#[track_caller]
fn assert_shows(screen: &str, wanted: &[&str]) {
    for words in wanted {
        assert!(screen.contains(words), "no {words:?} in\n{screen}");
    }
}

#[test]
fn it_opens_at_once_and_keeps_what_is_typed_meanwhile() {
    let mut app = on_jobs("id:4822");

    let early = shown(&mut app, SMALL, "2 M 3 7 m");
    assert_shows(&early, &["Modify 4822 on teton", "Reading"]);

    let filled = shown(&mut app, SMALL, "rest");
    assert_shows(&filled, &["37m", "was ", "at most ", "$ "]);

    let asking = shown(&mut app, SMALL, "enter");
    assert_shows(&asking, &["Modify 1 job on teton?"]);
}

#[test]
fn what_could_never_start_is_not_asked_about() {
    let screen = shown(&mut on_jobs("id:4822"), SMALL, "2 M rest 9 9 9 d enter");

    assert_shows(&screen, &["Time: "]);
    assert!(!screen.contains("on teton?"), "{screen}");
}

#[test]
fn the_time_limit_alone_gets_the_same_check_and_its_command() {
    let refused = shown(&mut on_jobs("id:4822"), SMALL, "2 T 9 9 9 d enter rest");
    assert_shows(&refused, &["✗ Time: "]);

    let asking = shown(&mut on_jobs("id:4822"), SMALL, "2 T 3 7 m enter rest");
    assert_shows(&asking, &["TimeLimit=0:37:00", "Modify 1 job on teton?"]);
}

#[test]
fn a_long_refusal_is_read_to_its_end_but_covers_no_question() {
    let refusal = format!("{}the reason", "not changed: ".repeat(9));
    let mut app = on_jobs("id:4822");

    app.shared.say(Role::Bad, &refusal);
    assert_shows(&shown(&mut app, SMALL, "2"), &["the reason"]);

    let smallest = (50, 12);
    let editing = shown(&mut app, smallest, "M 3 7 m rest");
    assert_shows(&editing, &["not changed: ", "enter review"]);
    assert_shows(&shown(&mut app, smallest, "enter"), &["y yes"]);
}

#[test]
fn of_many_jobs_it_shows_what_they_share() {
    let screen = shown(&mut on_jobs("host:teton"), (120, 35), "2 * M rest");

    assert_shows(&screen, &["jobs on teton", "various", "as not waiting"]);
}
