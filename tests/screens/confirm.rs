//! The question before an action shows its commands.

use crate::{shown, stage};
use hpctop::{app::dialogs::AnyDialog, model::CommandLine};
use std::sync::Arc;

const SMALL: (u16, u16) = (80, 24);

#[test]
fn each_action_shows_its_command() {
    let cases = [
        ("2 / 4 8 2 0 enter Q", "$ scontrol requeue 4820 "),
        ("2 / 4 8 1 5 enter Q", "$ scontrol requeue 4815 "),
        ("2 / 4 8 1 5 enter c", "$ scancel -v 4815 "),
        (
            "2 / 4 8 1 5 enter T 9 0 m enter",
            "$ scontrol update JobId=4815 TimeLimit=1:30:00 ",
        ),
    ];

    for (keys, command) in cases {
        let screen = shown(&mut stage::app(), SMALL, keys);
        assert!(screen.contains(command), "{screen}");
        assert!(!screen.contains("likewise"), "{screen}");
    }
}

#[test]
fn each_host_is_told_in_its_schedulers_words() {
    for host in ["p o n y o", "g e n i u s"] {
        let keys = format!("2 / h o s t : {host} enter * c");
        let screen = shown(&mut stage::app(), SMALL, &keys);

        assert!(screen.contains("$ qdel "), "{screen}");
    }
}

#[test]
fn many_jobs_leave_room_for_a_command_a_count_and_the_question() {
    let screen = shown(&mut stage::app(), SMALL, "2 a * c");

    for words in ["│ $ ", "and likewise for ", "↓ ", "y yes, cancel"] {
        assert!(screen.contains(words), "no {words:?} in\n{screen}");
    }
}

#[test]
fn a_command_too_long_for_its_room_is_marked_as_cut() {
    let mut app = stage::app();
    shown(&mut app, SMALL, "2 / 4 8 1 5 enter c");

    let Some(AnyDialog::Confirm(dialog)) = app.dialogs.last_mut() else {
        panic!("there is no question");
    };
    let tasks = "1,".repeat(10_000);
    dialog.commands = vec![Ok(CommandLine::new(format!("scancel 7_[{tasks}2]")))];

    let screen = shown(&mut app, SMALL, "");
    for words in ["$ scancel", "… │", "y yes, cancel"] {
        assert!(screen.contains(words), "no {words:?} in\n{screen}");
    }
}

#[test]
fn history_names_requeue_only_while_the_scheduler_has_the_job() {
    const KEYS: &str = "7 / 4 8 2 0 enter";

    let screen = shown(&mut stage::app(), SMALL, KEYS);
    assert!(screen.contains("Q requeue"), "{screen}");

    let mut app = stage::app();
    let host = Arc::make_mut(&mut app.shared.hosts[0]);
    host.mine.value = Some(Arc::default());
    host.expired = Arc::default();

    let screen = shown(&mut app, SMALL, KEYS);
    assert!(screen.contains("B script"), "{screen}");
    assert!(!screen.contains("Q requeue"), "{screen}");
}
