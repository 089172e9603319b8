use super::*;
use crate::model::ScriptChoice;
use FileState::{Changed, Missing, Unchanged};

fn with_script(is_stored: bool, state: Option<FileState>) -> RerunFacts {
    let mut facts = plain("failed");
    let script = &mut facts.submission.script;

    script.is_stored = is_stored;
    script.file = script
        .file
        .take()
        .zip(state)
        .map(|(file, state)| ScriptFile { state, ..file });
    facts
}

fn chosen(facts: &RerunFacts, text: &str) -> Result<ScriptChoice, String> {
    rerun(facts, &[(Field::Script, text)]).map(|rerun| rerun.script)
}

fn file(path: &str) -> ScriptChoice {
    ScriptChoice::File(path.to_owned())
}

#[test]
fn the_stored_copy_is_run_unless_the_file_is_the_same_or_all_there_is() {
    let cases = [
        (true, Some(Unchanged), file("/work/job.sh"), false),
        (true, Some(Changed), ScriptChoice::Stored, true),
        (true, Some(Missing), ScriptChoice::Stored, false),
        (true, None, ScriptChoice::Stored, false),
        (false, Some(Unchanged), file("/work/job.sh"), false),
        (false, Some(Changed), file("/work/job.sh"), true),
    ];

    for (is_stored, state, expected, warns) in cases {
        let facts = with_script(is_stored, state);

        assert_eq!(chosen(&facts, ""), Ok(expected));
        assert_eq!(notes(&facts, &Typed::default()).starts_with('!'), warns);
    }
}

#[test]
fn a_script_that_is_not_there_is_named() {
    let missing = "script: /work/job.sh is missing, so give the path of another";

    assert_eq!(
        chosen(&with_script(false, Some(Missing)), "").unwrap_err(),
        missing
    );
    assert_eq!(
        chosen(&with_script(true, Some(Missing)), "file").unwrap_err(),
        missing
    );
    assert!(chosen(&with_script(false, Some(Changed)), "stored").is_err());
    assert!(chosen(&with_script(false, None), "").is_err());
}

#[test]
fn the_user_may_choose_the_changed_file_or_any_other() {
    let facts = with_script(true, Some(Changed));

    assert_eq!(facts.script_choices(), ["stored", "file"]);
    assert_eq!(chosen(&facts, "file"), Ok(file("/work/job.sh")));
    assert_eq!(chosen(&facts, "my $(job).sh"), Ok(file("my $(job).sh")));
    assert_eq!(chosen(&facts, "--wrap=x"), Ok(file("./--wrap=x")));
    assert_note(
        &facts,
        &typed(&[(Field::Script, "file")]),
        "!The script is the file /work/job.sh as it is now. It has changed",
    );
}
