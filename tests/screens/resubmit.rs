//! The form that submits a job again, and what follows it.

use crate::{shown, stage, text};
use crossterm::event::{KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use hpctop::{
    app::{
        App, Effect, KeyPress,
        dialogs::{AnyDialog, text::TextPage},
    },
    model::{
        CommandLine, HostId, Job, JobState, NewJob, Outcome, ParsedId, Repointed, Repointing,
        Resubmission, SubmitFailure, SubmitReport,
    },
    poll::{Answer, Request, Ticket, Update},
};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

const TETON: HostId = HostId::at(0);
const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (160, 45);

/// With the cursor on a job in the History view.
fn on_old_job(id: &str) -> App {
    let mut app = stage::app();
    shown(&mut app, SMALL, "7 /");
    app.on_paste(&format!("host:teton id:{id}"));
    shown(&mut app, SMALL, "enter");
    app
}

fn on_timeout() -> App {
    on_old_job("4807")
}

fn on_listed_job(filter: &str) -> App {
    let mut app = stage::app();
    app.list_jobs(filter.contains("user:"), format!("host:teton {filter}"));
    shown(&mut app, SMALL, "2");
    app
}

/// A `y` that comes so many `minutes` from now, and so long after every other key.
fn say_yes(app: &mut App, minutes: u64) {
    app.on_key(KeyPress {
        at: Instant::now() + Duration::from_secs(60 * minutes),
        ..stage::press("y")
    });
}

fn submissions(app: &mut App) -> Vec<(Ticket, Resubmission)> {
    let of_submission = |effect| match effect {
        Effect::Request(TETON, Request::Submit(ticket, order)) => Some((ticket, *order)),
        _ => None,
    };

    let effects = app.take_effects().into_iter();
    effects.filter_map(of_submission).collect()
}

/// Confirms the open question, which must send exactly one submission.
fn send(app: &mut App, minutes: u64) -> (Ticket, Resubmission) {
    say_yes(app, minutes);

    let mut sent = submissions(app);
    assert_eq!(sent.len(), 1);
    sent.remove(0)
}

fn answer(app: &mut App, ticket: Ticket, answer: Answer) {
    app.on_update(TETON, Update::Answer(ticket, answer));
}

fn report(app: &mut App, ticket: Ticket, report: SubmitReport) {
    answer(app, ticket, Answer::Submitted(Arc::new(report)));
}

/// Lists the job 4900, and gives the report that it was made.
fn success(app: &mut App, order: &Resubmission) -> SubmitReport {
    let job = Arc::new(Job {
        id: "4900".into(),
        parsed_id: ParsedId::new(4900, 0),
        name: order.name.as_str().into(),
        user: order.old.user.clone(),
        state: JobState::Pending,
        ..Job::default()
    });

    let mut host = app.shared.hosts[TETON].clone();
    let listing = Arc::make_mut(&mut host).mine.value.as_mut();
    Arc::make_mut(listing.expect("a listing")).push(job.clone());
    app.on_snapshot(TETON, host);

    SubmitReport {
        old: order.old.clone(),
        made: vec![NewJob {
            id: job.id.clone(),
            tasks: None,
            listed: Some(job),
            is_guess: false,
        }],
        failure: None,
        has_dependents: false,
    }
}

fn selected_id(app: &App) -> String {
    let subject = app.views.jobs.table.subject().expect("a job");
    subject.shown_id.into()
}

#[track_caller]
fn assert_has_line(screen: &str, parts: &[&str]) {
    let has_all = |line: &str| parts.iter().all(|part| line.contains(part));
    assert!(screen.lines().any(has_all), "no {parts:?} in\n{screen}");
}

fn line_of(screen: &str, words: &str) -> Option<usize> {
    screen.lines().position(|line| line.contains(words))
}

#[test]
fn the_form_opens_at_once_and_its_fields_stay_where_they_are() {
    for size in [SMALL, LARGE] {
        let mut app = on_timeout();
        let early = shown(&mut app, size, "A");
        assert_has_line(&early, &["Run 4807 again on teton", "timeout"]);
        assert_has_line(&early, &["Reading how it was submitted"]);

        let full = shown(&mut app, size, "rest");
        assert_has_line(&full, &["› Time", "was "]);
        assert_has_line(&full, &["$ ", "sbatch"]);
        if size == LARGE {
            assert_eq!(line_of(&early, "› Time"), line_of(&full, "› Time"));
        }
    }
}

#[test]
fn what_is_typed_before_the_facts_outlasts_them() {
    let mut app = on_timeout();
    shown(&mut app, SMALL, "A 7 h down 3 G enter");

    let screen = shown(&mut app, SMALL, "rest");
    assert_has_line(&screen, &["Time", " 7h "]);
    assert_has_line(&screen, &["› Memory", " 3G "]);
    assert!(!screen.contains("y yes"), "{screen}");
}

#[test]
fn y_is_only_a_letter_until_the_form_asks() {
    let mut app = on_timeout();
    shown(&mut app, SMALL, "A rest");
    say_yes(&mut app, 1);

    assert!(submissions(&mut app).is_empty());
    assert_has_line(&shown(&mut app, SMALL, ""), &["› Time", " y "]);
}

#[test]
fn facts_that_come_under_the_question_change_nothing_that_it_asks() {
    let mut app = on_timeout();
    shown(&mut app, SMALL, "A rest");
    let asking = shown(&mut app, SMALL, "enter");

    let dialog = app.dialogs.last().expect("the form").get();
    let ticket = dialog.awaits().expect("an inquiry").ticket;
    answer(&mut app, ticket, Answer::Failed("late news".to_owned()));
    assert_eq!(shown(&mut app, SMALL, ""), asking);

    assert_has_line(&shown(&mut app, SMALL, "esc"), &["late news"]);
}

#[test]
fn an_array_is_offered_its_failed_tasks_and_keeps_its_throttle() {
    let mut app = on_listed_job("lr-sweep");
    let screen = shown(&mut app, SMALL, "A rest");
    assert_has_line(&screen, &["› Tasks", "4,6,8,11-12,14,16", "was "]);
    assert_has_line(&screen, &["Throttle", " 3 "]);
    assert_has_line(&screen, &["Directory"]);

    let screen = shown(&mut app, SMALL, "enter");
    assert_has_line(&screen, &["▲", "SLURM_ARRAY_TASK_COUNT"]);
    assert_has_line(&screen, &["Submit 7 tasks on teton?"]);
}

#[test]
fn a_changed_file_is_pointed_out_and_can_be_chosen() {
    let mut app = on_listed_job("preprocess");
    let screen = shown(&mut app, SMALL, "A rest");
    assert_has_line(&screen, &["Script", "stored", "has changed since"]);

    let screen = shown(&mut app, LARGE, "pagedown up up up right");
    assert_has_line(&screen, &["› Script", "file", "was stored"]);
    assert_has_line(&screen, &["▲", "as it is now"]);
}

#[test]
fn doubtful_words_are_marked_until_they_are_corrected() {
    let mut app = on_old_job("4804");
    let screen = shown(&mut app, LARGE, "A rest pagedown up up");
    assert_has_line(&screen, &["› Arguments", "check these words"]);

    shown(&mut app, LARGE, "ctrl-u");
    app.on_paste("'two\rlines' '$(x)\t\x1b'\n");
    let screen = shown(&mut app, LARGE, "enter");
    assert!(!screen.contains("check these words"), "{screen}");
    assert_has_line(&screen, &["↵ is a line break", "⇥ is a tab"]);
    assert_has_line(&screen, &["'$(x)⇥'"]);

    let (_, order) = send(&mut app, 1);
    let words = shlex::split(order.commands[0].line.as_str()).unwrap();
    assert!(words.ends_with(&["two\nlines".into(), "$(x)\t".into()]));
}

#[test]
fn a_bad_value_is_refused_by_its_name_and_gets_the_focus() {
    let cases = [
        ("x", "Time"),
        ("9 9 9 d", "Time"),
        ("down 9 9 T", "Memory"),
        ("down down down down n o", "Queue"),
    ];

    for (keys, field) in cases {
        let mut app = on_timeout();
        shown(&mut app, SMALL, &format!("A rest {keys} pagedown enter"));
        let screen = shown(&mut app, SMALL, "");
        assert_has_line(&screen, &[&format!("✗ {field}: ")]);
        assert!(!screen.contains("sbatch"), "{screen}");

        let screen = shown(&mut app, SMALL, "ctrl-u");
        assert_has_line(&screen, &[&format!("› {field} ")]);
        assert_has_line(&screen, &["sbatch"]);
    }
}

#[test]
fn the_command_on_screen_is_sent_once() {
    let mut app = on_timeout();
    let screen = shown(&mut app, LARGE, "A rest 7 h enter");

    let (_, order) = send(&mut app, 1);
    for word in order.commands[0].line.as_str().split(' ') {
        assert!(screen.contains(word), "no {word} in\n{screen}");
    }

    assert_has_line(&shown(&mut app, LARGE, "enter"), &["Submitting…"]);
    say_yes(&mut app, 2);
    assert!(submissions(&mut app).is_empty());
}

#[test]
fn a_question_that_was_not_drawn_takes_no_answer() {
    let mut app = on_timeout();
    shown(&mut app, SMALL, "A rest enter");

    for key in ["n", "7", "h", "enter"] {
        app.on_key(stage::press(key));
    }
    say_yes(&mut app, 1);
    app.on_paste("y");
    assert!(submissions(&mut app).is_empty());

    shown(&mut app, SMALL, "");
    send(&mut app, 2);
}

#[test]
fn a_refusal_shows_in_the_form_with_what_was_typed() {
    let mut app = on_timeout();
    shown(&mut app, SMALL, "A rest 7 h enter");
    let (ticket, first) = send(&mut app, 1);

    let refusal = SubmitReport::refused(first.old.clone(), "no credits".to_owned());
    report(&mut app, ticket, refusal);
    let screen = shown(&mut app, SMALL, "");
    assert_has_line(&screen, &["│ ✗ Not submitted: no credits"]);
    assert_has_line(&screen, &["› Time", " 7h "]);

    shown(&mut app, SMALL, "enter");
    assert_eq!(send(&mut app, 2).1, first);
}

#[test]
fn what_a_hidden_form_held_comes_back_after_a_refusal() {
    let mut app = on_timeout();
    shown(&mut app, SMALL, "A rest 7 h enter");
    let (ticket, first) = send(&mut app, 1);
    shown(&mut app, SMALL, "esc");

    let refusal = SubmitReport::refused(first.old.clone(), "no credits".to_owned());
    report(&mut app, ticket, refusal);

    let screen = shown(&mut app, SMALL, "A rest");
    assert_has_line(&screen, &["› Time", " 7h "]);
    assert_has_line(&screen, &["filled in again"]);

    let screen = shown(&mut app, SMALL, "esc A rest");
    assert!(!screen.contains(" 7h "), "{screen}");
}

#[test]
fn nothing_is_sent_while_a_lost_job_is_looked_for() {
    let mut app = on_timeout();
    shown(&mut app, SMALL, "A rest enter");
    let (ticket, _) = send(&mut app, 1);

    let lost = Answer::LookingForJob("the link dropped".to_owned());
    answer(&mut app, ticket, lost);
    let screen = shown(&mut app, SMALL, "n enter");
    assert_has_line(&screen, &["Outcome unknown: the link dropped"]);
    assert_has_line(&screen, &["Looking for the new job"]);

    say_yes(&mut app, 2);
    assert!(submissions(&mut app).is_empty());
}

#[test]
fn a_rerun_that_partly_went_through_cannot_be_repeated() {
    let mut app = on_timeout();
    shown(&mut app, SMALL, "A rest enter");
    let (ticket, order) = send(&mut app, 1);

    let partly = SubmitReport {
        failure: Some(SubmitFailure::Refused("too many jobs".to_owned())),
        ..success(&mut app, &order)
    };
    report(&mut app, ticket, partly);
    assert_has_line(&shown(&mut app, LARGE, "n"), &["✗", "4900", "too many"]);

    shown(&mut app, LARGE, "enter");
    assert!(app.dialogs.is_empty());
    assert_eq!(selected_id(&app), "4900");
}

#[test]
fn the_cursor_goes_to_the_new_job_whatever_hides_it() {
    for (mut app, keys) in [
        (on_timeout(), "A"),
        (on_timeout(), "enter A"),
        (on_listed_job("state:failed preprocess"), "A"),
        (on_timeout(), "b right down A"),
    ] {
        shown(&mut app, SMALL, &format!("{keys} rest enter"));
        let (ticket, order) = send(&mut app, 1);

        let made = success(&mut app, &order);
        report(&mut app, ticket, made);
        let screen = shown(&mut app, SMALL, "");

        assert!(app.dialogs.is_empty(), "{screen}");
        assert_has_line(&screen, &["╭ Jobs"]);
        assert_has_line(&screen, &["submitted again as 4900"]);
        assert_eq!(selected_id(&app), "4900", "{keys}");
    }
}

#[test]
fn the_cursor_stays_if_the_form_was_hidden_and_the_user_has_gone_on() {
    for (keys, selected) in [("esc", "4900"), ("esc k", "4820")] {
        let mut app = on_listed_job("id:4820");
        shown(&mut app, SMALL, "A rest enter");
        let (ticket, order) = send(&mut app, 1);
        shown(&mut app, SMALL, keys);

        let made = success(&mut app, &order);
        report(&mut app, ticket, made);

        assert_has_line(&shown(&mut app, SMALL, ""), &["submitted again as 4900"]);
        assert_eq!(selected_id(&app), selected, "{keys}");
    }
}

#[test]
fn a_success_closes_the_form_and_not_a_page_that_has_opened_over_it() {
    let mut app = on_timeout();
    shown(&mut app, SMALL, "A rest enter");
    let (ticket, order) = send(&mut app, 1);

    let page = TextPage::new("Output".to_owned(), String::new());
    app.dialogs.push(page.into());
    let made = success(&mut app, &order);
    report(&mut app, ticket, made);

    assert!(matches!(app.dialogs.as_slice(), [AnyDialog::Text(_)]));
}

#[test]
fn an_offer_that_lay_beneath_a_question_takes_no_answer_until_it_is_drawn() {
    let mut app = on_listed_job("");
    shown(&mut app, SMALL, "A rest enter");
    let (ticket, order) = send(&mut app, 1);
    shown(&mut app, SMALL, "esc * c");

    let made = SubmitReport {
        has_dependents: true,
        ..success(&mut app, &order)
    };
    report(&mut app, ticket, made);
    let [AnyDialog::Repoint(offer), AnyDialog::Confirm(_)] = app.dialogs.as_slice() else {
        panic!("the offer is not beneath the question");
    };
    let ticket = offer.asked.ticket;
    let repointing = Repointing {
        dependent: order.old,
        commands: Ok(Vec::new()),
        caveat: None,
    };
    answer(&mut app, ticket, Answer::Repointings(vec![repointing]));

    say_yes(&mut app, 2);
    say_yes(&mut app, 3);
    assert!(matches!(app.dialogs.as_slice(), [AnyDialog::Repoint(_)]));
}

#[test]
fn the_list_of_failed_repointings_takes_no_keys_from_a_form() {
    let mut app = on_timeout();
    shown(&mut app, SMALL, "A rest");

    let refused = Repointed {
        dependent: Arc::default(),
        outcome: Outcome::Refused("it has started".to_owned()),
    };
    answer(&mut app, Ticket::MAX, Answer::Repointed(vec![refused; 2]));

    assert_has_line(&shown(&mut app, SMALL, "7 h"), &["› Time", " 7h "]);
    assert_has_line(&shown(&mut app, SMALL, "esc"), &["it has started"]);
}

#[test]
fn notes_that_are_cut_can_be_read_while_a_field_is_refused() {
    let mut app = on_listed_job("lr-sweep");
    let refused = shown(&mut app, SMALL, "A rest x enter");
    assert_has_line(&refused, &["enter shows all"]);
    assert!(!refused.contains("fresh login"), "{refused}");

    let whole = shown(&mut app, SMALL, "enter");
    assert_has_line(&whole, &["fresh login"]);
    assert_has_line(&whole, &["✗ Tasks: "]);

    say_yes(&mut app, 1);
    assert!(submissions(&mut app).is_empty());
    assert_eq!(shown(&mut app, SMALL, "esc"), refused);
}

#[test]
fn the_mouse_chooses_a_field_and_answers_no_question() {
    const CLICK: MouseEventKind = MouseEventKind::Down(MouseButton::Left);

    let point = |app: &mut App, kind, words: &str| {
        let event = MouseEvent {
            kind,
            column: 20,
            row: line_of(&shown(app, SMALL, ""), words).unwrap() as u16,
            modifiers: KeyModifiers::NONE,
        };
        app.on_mouse(event, Instant::now() + Duration::from_secs(60));
        shown(app, SMALL, "")
    };

    let mut app = on_timeout();
    shown(&mut app, SMALL, "A rest");
    assert_has_line(&point(&mut app, CLICK, " Queue "), &["› Queue"]);

    let turned = point(&mut app, MouseEventKind::ScrollDown, " Queue ");
    assert_has_line(&turned, &["› Account"]);

    let asking = shown(&mut app, SMALL, "enter");
    assert_eq!(point(&mut app, CLICK, "y yes"), asking);
    assert_eq!(point(&mut app, CLICK, "Overview"), asking);
}

#[test]
fn jobs_that_wait_for_the_old_one_are_repointed_after_a_question() {
    let mut app = on_listed_job("preprocess");
    shown(&mut app, SMALL, "A rest enter");
    let (ticket, order) = send(&mut app, 1);

    let made = SubmitReport {
        has_dependents: true,
        ..success(&mut app, &order)
    };
    report(&mut app, ticket, made);
    let Some(AnyDialog::Repoint(offer)) = app.dialogs.last() else {
        panic!("there is no offer");
    };
    let ticket = offer.asked.ticket;

    let repointing = |id: &str, commands| Repointing {
        dependent: Arc::new(Job {
            id: id.into(),
            ..Job::default()
        }),
        commands,
        caveat: None,
    };
    let possible = repointing("4821", Ok(vec![CommandLine::new("scontrol update".into())]));
    let impossible = repointing("4822", Err("it has two kinds".to_owned()));
    answer(
        &mut app,
        ticket,
        Answer::Repointings(vec![possible.clone(), impossible]),
    );

    let repointed = |app: &mut App| {
        let mut effects = app.take_effects().into_iter();
        effects.find_map(|effect| match effect {
            Effect::Request(TETON, Request::Repoint(_, _, repointings)) => Some(repointings),
            _ => None,
        })
    };
    say_yes(&mut app, 2);
    assert_eq!(repointed(&mut app), None);

    let screen = shown(&mut app, SMALL, "");
    assert_has_line(&screen, &["$ scontrol update"]);
    assert_has_line(&screen, &["It stays as it is: it has two kinds"]);
    assert_has_line(&screen, &["Have 1 job wait for 4900?"]);

    say_yes(&mut app, 3);
    assert_eq!(repointed(&mut app), Some(vec![possible]));
}

#[test]
fn only_my_own_jobs_open_the_form_and_not_in_read_only_mode() {
    let mut app = on_listed_job("!user:demo");
    assert_has_line(&shown(&mut app, LARGE, "A"), &["Only a job of yours"]);
    assert!(app.dialogs.is_empty());

    let mut app = on_timeout();
    app.shared.config.read_only = true;
    let screen = shown(&mut app, SMALL, "A");
    assert_has_line(&screen, &["read-only"]);
    assert!(app.dialogs.is_empty() && !screen.contains("run again"));
}

#[test]
fn the_key_is_named_where_a_rerun_would_help() {
    for (filter, is_named) in [
        ("preprocess", true),
        ("lr-sweep", true),
        ("notebook", false),
    ] {
        let screen = shown(&mut on_listed_job(filter), LARGE, "");
        let count = screen.matches("A run again").count();

        assert_eq!(count, if is_named { 2 } else { 0 }, "{screen}");
    }
}

#[test]
fn the_key_that_modifies_is_named_on_what_waits() {
    for (filter, is_named) in [("tokenize", true), ("lr-sweep", true), ("notebook", false)] {
        let screen = shown(&mut on_listed_job(filter), LARGE, "");
        let count = screen.matches("M modify").count();

        assert_eq!(count, if is_named { 2 } else { 0 }, "{screen}");
    }
}

#[test]
fn the_smallest_screen_keeps_the_focus_and_the_question_in_sight() {
    const SMALLEST: (u16, u16) = (50, 12);

    let mut app = on_listed_job("lr-sweep");
    shown(&mut app, SMALLEST, "A rest");
    for field in ["Directory", "Options", "Arguments", "Script", "Name"] {
        assert_has_line(&shown(&mut app, SMALLEST, "up"), &[&format!("› {field}")]);
    }

    let screen = text(&stage::ascii_screen(&mut app, SMALLEST, "enter"));
    assert_has_line(&screen, &["Submit 7 tasks", "y yes", "n edit"]);
    assert_eq!(screen.matches('?').count(), 1, "{screen}");
}
