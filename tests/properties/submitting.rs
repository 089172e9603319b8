//! The parsers that every scheduler uses to submit a job again.

use hpctop::{
    model::text,
    source::scheduler::{
        recorded::{self, Hints, KnownOption, Takes},
        script_file, words,
    },
    transport::Output,
};

const fn option(names: &'static [&'static str], takes: Takes) -> KnownOption {
    KnownOption { names, takes }
}

const TABLE: [KnownOption; 5] = [
    option(&["--hold", "-a"], Takes::Nothing),
    option(&["--nice", "-b"], Takes::Attached),
    option(&["--nodes", "-c"], Takes::Word),
    option(&["--name", "-d"], Takes::Text),
    option(&["--wrap", "-e"], Takes::Rest),
];

pub fn check(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for start in [
        "", "-", "--", "-a", "-b", "-c ", "-d ", "--name=", "--wrap=",
    ] {
        splits_without_loss(&format!("{start}{text}"));
    }

    let quoted = words::word(&text);
    assert!(!quoted.replace(['\n', '\t'], "").contains(text::is_unsafe));

    script_file::parse(&Output {
        stdout: [b"hpctop-script ", bytes].concat(),
        ..Output::default()
    });
}

/// Whatever the reading, its words are the line's. Only the `--` that ends the options is dropped.
fn splits_without_loss(line: &str) {
    let last_word = line.rsplit(' ').next().unwrap_or_default();
    let hints = Hints {
        values: &[("--name", "a b")],
        scripts: &[last_word.to_owned()],
    };
    let recorded = recorded::split(line, &TABLE, &hints);

    let options = recorded.other_options(&[]).words;
    let rest = [Vec::from_iter(recorded.script), recorded.arguments.words].concat();
    let joined = |between: &[String]| [&options[..], between, &rest].concat().join(" ");

    assert!(
        joined(&[]) == line || joined(&["--".to_owned()]) == line,
        "{line:?}"
    );
}
