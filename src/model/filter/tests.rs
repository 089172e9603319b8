use super::*;
use crate::model::{Job, JobState, ParsedId, Queue};

#[test]
fn terms() {
    let job = Job {
        id: "7".into(),
        name: "Été two words".into(),
        user: "anatol".into(),
        state: JobState::Pending,
        gpus: Some(1),
        gpu_type: "v100".into(),
        nodes: "c[01-03]".into(),
        ..Job::default()
    };
    let named = [("mine".to_owned(), "user:anatol".to_owned())];
    let accepts = |text| Filter::parse(text, &named).unwrap().accepts("teton", &job);

    for text in [
        "",
        "ANA",
        "été",
        "tet state:pend,held",
        "user:ana* gpu:v1",
        "!user:ana",
        "node:c02",
        "name:\"two words\"",
        "@mine",
        "status:PD",
        "user:",
        "!",
    ] {
        assert!(accepts(text), "{text}");
    }

    for text in [
        "user:ana",
        "!gpu:v100",
        "state:running",
        "ana nope",
        "host:tet",
        "id:77",
    ] {
        assert!(!accepts(text), "{text}");
    }
}

#[test]
fn a_mistyped_term_is_an_error_and_does_not_select_everything() {
    for (text, expected) in [
        ("!state:runing", "Did you mean `running`?"),
        ("!usr:ana", "Did you mean `user`?"),
        ("@nope", "unknown filter"),
        ("!@x", "cannot be negated"),
    ] {
        let error = Filter::parse(text, &[]).unwrap_err();
        assert!(error.contains(expected), "{text}");
    }
}

fn accepts(text: &str, item: &impl Filterable) -> bool {
    Filter::parse(text, &[]).unwrap().accepts("teton", item)
}

#[test]
fn every_result_that_history_shows_is_a_state() {
    let failed = |reason: &str| Job {
        state: JobState::Failed,
        reason: reason.into(),
        exit_code: Some(31),
        ..Job::default()
    };

    for (state, reason) in [
        ("timeout", "timeout"),
        ("TIME", "timeout"),
        ("failed", "timeout"),
        ("OUT_OF_MEMORY", "out of memory"),
        ("oom", "out of memory"),
        ("\"node failure\"", "node failure"),
        ("preempted", "preempted"),
        ("requeued", "requeued"),
        ("exit", ""),
        ("exit-31", ""),
    ] {
        assert!(
            accepts(&format!("state:{state}"), &failed(reason)),
            "{state}"
        );
    }

    assert!(!accepts("state:timeout", &failed("preempted")));
    assert!(!accepts("state:r", &failed("requeued")));
    assert!(!accepts("state:exit-3", &failed("")));
}

#[test]
fn so_are_the_other_words_of_a_state_column() {
    let vanished = Job {
        vanished: true,
        ..Job::default()
    };
    let forbidden = Queue {
        open: true,
        forbidden: true,
        ..Queue::default()
    };

    assert!(accepts("state:ended", &vanished));
    assert!(accepts("state:not-yours", &forbidden));
}

#[test]
fn a_task_is_found_by_its_own_number() {
    let task = Job {
        id: "11_1".into(),
        parsed_id: ParsedId::new(11, 1),
        number: 12,
        ..Job::default()
    };

    assert!(accepts("id:12", &task));
    assert!(!accepts("id:1", &task));
}
