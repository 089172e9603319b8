use super::*;
use crate::source::scheduler::local_shell;

const fn option(names: &'static [&'static str], takes: Takes) -> KnownOption {
    KnownOption { names, takes }
}

const TABLE: [KnownOption; 7] = [
    option(&["--job-name", "-J"], Takes::Text),
    option(&["--output", "-o"], Takes::Text),
    option(&["--nodes", "-N"], Takes::Word),
    option(&["--no-requeue"], Takes::Nothing),
    option(&["--hold", "-H"], Takes::Nothing),
    option(&["--nice"], Takes::Attached),
    option(&["--wrap"], Takes::Rest),
];

/// `r.sh` and `my run.sh` are files, and the job's name is `two words`.
fn read(line: &str) -> Recorded {
    let hints = Hints {
        values: &[("--job-name", "two words")],
        scripts: &["r.sh".to_owned(), "my run.sh".to_owned()],
    };
    split(line, &TABLE, &hints)
}

#[test]
fn options_are_known_in_every_spelling() {
    let recorded = read("-HN2 --nod 3 --nice --out=a.log --no-requeue -- r.sh");
    let names: Vec<_> = recorded.options.iter().map(|it| &it.name).collect();

    assert_eq!(
        names,
        ["--nodes", "--nodes", "--nice", "--output", "--no-requeue"]
    );
    assert_eq!(recorded.value("--nodes"), Some("3"));
    assert_eq!(recorded.script.as_deref(), Some("r.sh"));

    let others = recorded.other_options(&["--nice"]);
    assert_eq!(
        others.words,
        ["-HN2", "--nod", "3", "--out=a.log", "--no-requeue"]
    );
    assert_eq!(others.doubt, None);
}

#[test]
fn a_known_value_and_a_known_script_leave_no_doubt() {
    let recorded = read("-J two words my run.sh $x;y\nz");

    assert_eq!(recorded.other_options(&[]).words, ["-J", "two words"]);
    assert_eq!(recorded.other_options(&[]).doubt, None);
    assert_eq!(recorded.script.as_deref(), Some("my run.sh"));
    assert_eq!(recorded.arguments.words, ["$x;y\nz"]);
    assert_eq!(recorded.arguments.doubt, None);
}

#[test]
fn several_arguments_are_in_doubt_and_empty_ones_stay() {
    let arguments = read("r.sh arg one  -x ").arguments;

    assert_eq!(arguments.words, ["arg", "one", "", "-x", ""]);
    assert!(arguments.doubt.is_some());
    assert_eq!(read("r.sh").arguments, Words::default());
    assert_eq!(read(""), Recorded::default());
}

#[test]
fn a_text_runs_on_to_the_next_option_or_the_script_and_is_in_doubt() {
    for line in ["-o my log -H r.sh", "--output=my log r.sh"] {
        let recorded = read(line);

        assert_eq!(recorded.value("--output"), Some("my log"), "{line}");
        assert_eq!(recorded.script.as_deref(), Some("r.sh"));
        assert!(recorded.other_options(&[]).doubt.is_some());
        assert_eq!(recorded.other_options(&["--output"]).doubt, None);
    }
}

#[test]
fn without_a_file_to_go_by_the_start_of_the_script_is_in_doubt() {
    assert_eq!(read("-o log gone.sh").doubt, None);

    let recorded = read("-o my log gone.sh");
    assert!(recorded.other_options(&["--output"]).doubt.is_some());
}

#[test]
fn a_wrapped_command_is_one_value() {
    let recorded = read("--wrap=echo $(id) --all; exit 3 --nodes=2");

    assert_eq!(recorded.value("--wrap"), Some("echo $(id) --all; exit 3"));
    assert_eq!(recorded.value("--nodes"), Some("2"));
    assert_eq!(recorded.script, None);
}

#[test]
fn an_unknown_option_keeps_what_stands_before_the_script() {
    let recorded = read("--site-flag --site-size 3 r.sh");

    assert_eq!(recorded.value("--site-size"), Some("3"));
    assert_eq!(recorded.script.as_deref(), Some("r.sh"));
}

#[tokio::test]
async fn the_host_says_which_words_are_files_and_runs_none() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("my run.sh"), "").unwrap();
    let directory = folder.path().to_str().unwrap();

    let line = "-J $(touch ran) my run.sh ; touch ran";
    let scripts = existing_scripts(&local_shell().await, directory, line).await;

    assert_eq!(scripts.unwrap(), ["my run.sh"]);
    assert!(!folder.path().join("ran").exists());
}
