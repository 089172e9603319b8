use super::*;
use crate::model::{
    limits::tests::lenient_site,
    units::{DAY, GIB, HOUR},
};

#[test]
fn what_ran_out_is_doubled_and_nothing_else() {
    assert_eq!(plain("timeout").proposal(), typed(&[(Field::Time, "2h")]));
    assert_eq!(
        plain("out of memory").proposal(),
        typed(&[(Field::Memory, "8G")])
    );

    for how in ["failed", "completed", "node failure", "running"] {
        assert!(plain(how).proposal().is_empty(), "{how}");
    }
}

#[test]
fn the_mend_stays_within_the_queue() {
    let mut facts = plain("timeout");
    facts.submission.request.resources.time = Some(3 * HOUR);

    assert_eq!(facts.proposal().get(Field::Time), Some("4h"));
    assert_note(
        &facts,
        &facts.proposal(),
        "It ran out of time at 3h. This asks for 4h.",
    );
    assert_note(
        &facts,
        &Typed::default(),
        "!It ran out of time at 3h, and this asks for no more. Try 4h.",
    );
}

#[test]
fn at_the_queues_limit_another_queue_is_named_if_the_user_has_one() {
    let mut facts = plain("timeout");
    facts.submission.request.resources.time = Some(4 * HOUR);

    assert!(facts.proposal().is_empty());
    assert_note(
        &facts,
        &Typed::default(),
        "!It ran out of time at 4h, and its queue allows no more. Queue long allows 8h.",
    );

    facts.submission.request.resources.time = Some(7 * DAY);
    facts.submission.request.resources.queue = Some("long".into());
    assert!(!notes(&facts, &Typed::default()).contains("private"));
}

#[test]
fn only_a_job_that_was_exempt_from_its_queues_limit_is_mended_beyond_it() {
    let mut facts = plain("timeout");
    facts.limits = lenient_site();

    for (had, gets) in [(3, "4h"), (5, "10h")] {
        facts.submission.request.resources.time = Some(had * HOUR);

        assert_eq!(facts.proposal().get(Field::Time), Some(gets));
        assert!(facts.draft(&facts.proposal()).plan.is_ok());
    }
}

#[test]
fn more_memory_is_sought_only_on_nodes_with_the_jobs_gpus() {
    let mut facts = plain("out of memory");
    let resources = &mut facts.submission.request.resources;
    resources.queue = Some("gpu".into());
    resources.gpus = Some(2);
    resources.memory = Some(20 * GIB);

    assert_eq!(facts.proposal().get(Field::Memory), Some("32G"));
    assert!(facts.draft(&facts.proposal()).plan.is_ok());
}

#[test]
fn an_unknown_limit_is_not_doubled() {
    let mut facts = plain("out of memory");
    facts.submission.request.resources.memory = None;

    assert!(facts.proposal().is_empty());
    assert_note(
        &facts,
        &Typed::default(),
        "!It ran out of memory at a limit that is not recorded",
    );
}

#[test]
fn only_the_tasks_that_run_again_call_for_a_mend() {
    let entries = vec![
        tasks("1", "timeout"),
        tasks("2", "out of memory"),
        tasks("3", "completed"),
    ];
    let mut facts = facts_of(entries, Some("1-3"), true);

    let all = [
        (Field::Tasks, "1-2"),
        (Field::Time, "2h"),
        (Field::Memory, "8G"),
    ];
    assert_eq!(facts.proposal(), typed(&all));
    assert!(!notes(&facts, &typed(&[(Field::Tasks, "2")])).contains("out of time"));

    facts.named = TaskSet::parse("2");
    assert_eq!(facts.proposal(), typed(&[(Field::Memory, "8G")]));
}
