use super::*;

fn chosen(facts: &RerunFacts, text: &str) -> Result<String, String> {
    let tasks = rerun(facts, &[(Field::Tasks, text)])?.tasks;
    Ok(tasks.map(|tasks| tasks.to_string()).unwrap_or_default())
}

fn sweep(is_complete: bool) -> RerunFacts {
    let entries = vec![
        tasks("1", "completed"),
        tasks("2", "failed"),
        tasks("3", "running"),
        tasks("4", "vanished"),
        tasks("5-6", "cancelled"),
    ];
    facts_of(entries, Some("1-8"), is_complete)
}

#[test]
fn a_task_without_a_record_never_started_only_if_the_records_are_complete() {
    let failed = typed(&[(Field::Tasks, "failed")]);

    assert_eq!(chosen(&sweep(true), "failed").unwrap(), "2,5-8");
    assert_note(
        &sweep(true),
        &failed,
        "!Accounting has no record of tasks 7-8",
    );
    assert_note(&sweep(true), &failed, "!It leaves out task 4, whose");

    assert_eq!(chosen(&sweep(false), "failed").unwrap(), "2,5-6");
    assert_note(&sweep(false), &failed, "!It leaves out tasks 4,7-8, whose");
}

#[test]
fn each_task_counts_by_its_last_run_in_any_order() {
    let run = |task, how, started| Job {
        started: Some(started),
        ..tasks(task, how)
    };
    let mut entries = vec![
        run("1", "timeout", 10),
        run("1", "completed", 20),
        run("2", "completed", 10),
        run("2", "failed", 20),
        run("3", "failed", 10),
        run("3", "running", 20),
        run("4", "vanished", 10),
        run("4", "completed", 10),
        tasks("4-5", "cancelled"),
    ];

    for _ in 0..2 {
        let facts = facts_of(entries.clone(), Some("1-5"), true);
        assert_eq!(facts.proposal(), typed(&[(Field::Tasks, "2,5")]));
        entries.reverse();
    }
}

#[test]
fn the_id_narrows_the_tasks_and_all_widens_them() {
    let mut facts = sweep(true);
    facts.named = TaskSet::parse("1-2");

    assert_eq!(chosen(&facts, "").unwrap(), "1-2");
    assert_eq!(chosen(&facts, "failed").unwrap(), "2");
    assert_eq!(chosen(&facts, "all").unwrap(), "1-8");
}

#[test]
fn a_typed_list_is_put_in_order_without_repeats() {
    let facts = sweep(true);

    assert_eq!(chosen(&facts, "7, 3,2-3").unwrap(), "2-3,7");
    assert_eq!(chosen(&facts, "1,3,5,7").unwrap(), "1-7:2");
    for bad in ["5-1", "1,,2", "1 2", "1-4%2", "0-4294967295:2"] {
        assert!(
            chosen(&facts, bad).unwrap_err().starts_with("tasks: "),
            "{bad}"
        );
    }
}

#[test]
fn nothing_is_run_as_failed_that_is_not_known_to_be() {
    let array = |how| facts_of(vec![tasks("1", how)], Some("1"), false);

    assert_eq!(
        chosen(&array("completed"), "failed").unwrap_err(),
        "tasks: none has failed"
    );
    assert!(
        chosen(&array("vanished"), "failed")
            .unwrap_err()
            .contains("task 1")
    );

    assert_eq!(chosen(&plain("timeout"), "failed").unwrap(), "");
    for how in ["completed", "running", "vanished"] {
        assert!(chosen(&plain(how), "failed").is_err(), "{how}");
    }
    assert!(chosen(&plain("failed"), "1").is_err());
}

#[test]
fn a_rerun_of_some_tasks_warns_of_the_arrays_size() {
    let mut facts = sweep(true);
    facts.submission.script.size_variables = vec!["TASK_COUNT"];

    assert_note(&facts, &facts.proposal(), "!The script uses TASK_COUNT");
    assert!(!notes(&facts, &Typed::default()).contains("TASK_COUNT"));
}

#[test]
fn work_that_is_still_queued_or_was_never_there_is_pointed_out() {
    let typed = typed(&[(Field::Tasks, "3,9")]);

    assert_note(&sweep(true), &typed, "!The queue still has task 3");
    assert_note(&sweep(true), &typed, "!The array did not have task 9");
    assert_note(&plain("running"), &Typed::default(), "!The job is still in");
}

#[test]
fn many_scattered_failures_are_proposed_in_a_word() {
    let has_failed = |task: u32| task.count_ones() == 5;
    let entries = (0..10_000).map(|task| {
        let how = if has_failed(task) {
            "failed"
        } else {
            "completed"
        };
        tasks(&task.to_string(), how)
    });
    let facts = facts_of(entries.collect(), Some("0-9999"), true);

    assert_eq!(facts.proposal(), typed(&[(Field::Tasks, "failed")]));

    let chosen = TaskSet::parse(&chosen(&facts, "failed").unwrap()).unwrap();
    let is_chosen = |task| chosen.meets(&TaskSet::one(task));
    assert!((0..10_000).all(|task| is_chosen(task) == has_failed(task)));
}
