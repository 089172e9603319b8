//! A rerun's facts, as the tests of its rules make them.

mod mend;
mod script;
mod tasks;

use super::*;
use crate::model::{
    ArrayPart, Causes, CommandLine, FileState, Job, JobState, Script, ScriptFile, SubmitCommands,
    limits::tests::{request, site, typed},
};
use std::sync::Arc;

#[derive(Debug)]
struct Writer;

impl SubmitCommands for Writer {
    fn commands(&self, rerun: &Rerun) -> Result<Vec<SubmitCommand>, Objection> {
        Ok(vec![SubmitCommand {
            line: CommandLine::new("submit".to_owned()),
            tasks: rerun.tasks.clone(),
        }])
    }
}

/// `how` is a state's name, `vanished`, or the reason why it failed.
fn job(how: &str) -> Job {
    let (state, reason) = match how {
        "completed" => (JobState::Completed, ""),
        "cancelled" => (JobState::Cancelled, ""),
        "running" => (JobState::Running, ""),
        "failed" => (JobState::Failed, ""),
        "vanished" => (JobState::Unknown, ""),
        reason => (JobState::Failed, reason),
    };

    Job {
        state,
        reason: reason.into(),
        vanished: how == "vanished",
        ..Job::default()
    }
}

fn tasks(list: &str, how: &str) -> Job {
    let part = ArrayPart {
        id: "7".into(),
        tasks: TaskSet::parse(list).unwrap(),
        limit: None,
        notation: None,
    };

    Job {
        array: Some(Box::new(part)),
        ..job(how)
    }
}

fn facts_of(entries: Vec<Job>, submitted: Option<&str>, is_complete: bool) -> RerunFacts {
    let entries: Vec<_> = entries.into_iter().map(Arc::new).collect();
    let tasks = submitted.and_then(TaskSet::parse);
    let file = ScriptFile {
        path: "/work/job.sh".to_owned(),
        state: FileState::Unchanged,
    };

    RerunFacts {
        past: PastRun::of(&entries, tasks.as_ref(), is_complete, &Causes::default()),
        submission: Submission {
            request: request(),
            directory: Some("/work".to_owned()),
            script: Script {
                is_stored: true,
                file: Some(file),
                ..Script::default()
            },
            arguments: Words::default(),
            options: Words::default(),
            tasks,
            dependencies: Vec::new(),
            caveats: Vec::new(),
            writer: Arc::new(Writer),
        },
        awaited: Vec::new(),
        named: None,
        limits: site(),
    }
}

fn plain(how: &str) -> RerunFacts {
    facts_of(vec![job(how)], None, true)
}

fn rerun(facts: &RerunFacts, fields: &[(Field, &str)]) -> Result<Rerun, String> {
    match facts.draft(&typed(fields)).plan {
        Ok(plan) => Ok(plan.rerun),
        Err(objection) => Err(objection.to_string()),
    }
}

/// One to a line, with `!` before each warning.
fn notes(facts: &RerunFacts, typed: &Typed) -> String {
    let line = |note: &Note| {
        let mark = if note.is_warning() { "!" } else { "" };
        format!("{mark}{}\n", note.text())
    };
    facts.draft(typed).notes.iter().map(line).collect()
}

#[track_caller]
fn assert_note(facts: &RerunFacts, typed: &Typed, expected: &str) {
    let notes = notes(facts, typed);
    assert!(
        notes.lines().any(|note| note.starts_with(expected)),
        "{notes}"
    );
}

#[test]
fn every_field_typed_as_it_is_shown_changes_nothing() {
    let mut facts = facts_of(vec![tasks("2", "failed")], Some("2-40:2"), true);
    facts.submission.request.throttle = Some(3);
    facts.submission.arguments.words = ["a b", "", "$(x)\n'"].map(String::from).into();

    let mut shown = Typed::default();
    for field in facts.fields() {
        shown.set(field, facts.present(field));
    }

    let untouched = facts.draft(&Typed::default());
    assert_eq!(facts.draft(&shown), untouched);
    assert!(untouched.plan.unwrap().rerun.change.is_empty());
}

#[test]
fn a_doubt_stands_until_the_words_are_given() {
    let mut facts = plain("failed");
    facts.submission.arguments = Words {
        words: vec!["a".to_owned(), "b".to_owned()],
        doubt: Some("quotes are lost".to_owned()),
    };

    let doubt = Objection::to(Field::Arguments, "quotes are lost");
    assert_eq!(facts.draft(&Typed::default()).doubts, [doubt]);

    for (line, expected) in [("'a b'", vec!["a b"]), ("", vec![])] {
        let draft = facts.draft(&typed(&[(Field::Arguments, line)]));
        assert_eq!(draft.doubts, []);
        assert_eq!(draft.plan.unwrap().rerun.arguments, expected);
    }
    assert_eq!(
        rerun(&facts, &[(Field::Arguments, "'a")]).unwrap_err(),
        "arguments: a ' is not closed"
    );
}

#[test]
fn a_lost_directory_must_be_given_whole() {
    let mut facts = plain("failed");
    facts.submission.directory = None;
    let directory = |text| rerun(&facts, &[(Field::Directory, text)]).map(|run| run.directory);

    assert!(directory("").unwrap_err().starts_with("directory: "));
    assert!(directory("~/runs").unwrap_err().contains("starting with /"));
    assert_eq!(directory("/my runs ").unwrap(), "/my runs ");
}

#[test]
fn only_dependencies_that_are_not_over_are_kept() {
    let old = Job {
        submitted: Some(100),
        ..job("failed")
    };
    let stranger = Job {
        user: "other".into(),
        submitted: Some(900),
        ..job("running")
    };
    let others = [
        ("1", vec![]),
        ("2", vec![job("completed")]),
        ("3", vec![job("timeout")]),
        ("4", vec![tasks("1", "completed"), tasks("2", "running")]),
        ("5", vec![stranger]),
    ];

    let mut facts = plain("failed");
    for (id, entries) in &others {
        let dependency = Dependency {
            condition: "afterok".into(),
            id: (*id).into(),
            must_succeed: true,
        };
        facts.awaited.push(Awaited::of(dependency, &old, entries));
    }

    let kept = rerun(&facts, &[]).unwrap().dependencies;
    assert_eq!(kept, [facts.awaited[3].dependency.clone()]);

    let nothing = Typed::default();
    assert_note(&facts, &nothing, "Its dependencies on 1, 2, 5 are dropped");
    assert_note(
        &facts,
        &nothing,
        "!Its dependency on 3 is dropped, although",
    );
    assert_note(&facts, &nothing, "It still waits for 4.");
}
