use super::*;
use crate::model::{Job, JobState};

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
