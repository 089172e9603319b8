//! A job's arguments, which both servers keep apart from the rest of its command line.

use crate::{
    model::Words,
    source::scheduler::pbs::record::{ARRAY_INDEX, Record},
};
use quick_xml::escape::unescape;

const EXPANDED: &str = "TORQUE gave them to the job's shell, which may have expanded them";
const ESCAPED: &str = "PBS records newlines and some signs alike, so they may have been others";

/// TORQUE's `-F` is one text, which the job's shell reads.
pub fn of_torque(record: &Record) -> Words {
    let text = record.get("job_arguments");

    match shlex::split(text) {
        Some(words) => Words {
            words,
            doubt: is_more_than_words(text).then(|| EXPANDED.to_owned()),
        },
        None => Words {
            words: text.split(' ').map(str::to_owned).collect(),
            doubt: Some(EXPANDED.to_owned()),
        },
    }
}

/// Whether a shell would do more with `text` than split it and take off its quotes.
fn is_more_than_words(text: &str) -> bool {
    let mut quote = None;
    let mut characters = text.chars();

    while let Some(c) = characters.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => _ = characters.next(),
            (_, '$' | '`') => return true,
            (None, '\'' | '"') => quote = Some(c),
            (None, _) if ";&|<>()*?[{~#\n".contains(c) => return true,
            _ => {}
        }
    }
    false
}

/// The program of an OpenPBS job that was submitted as `qsub -- PROGRAM ARGUMENTS…`.
pub fn program(record: &Record) -> Option<String> {
    let tagged = record.find("", "executable")?;
    let program = tagged.strip_prefix("<jsdl-hpcpa:Executable>")?;

    Some(program.strip_suffix("</jsdl-hpcpa:Executable>")?.to_owned())
}

/// That program's arguments. A script takes none.
pub fn of_openpbs(record: &Record) -> Words {
    let list = record.get("argument_list");
    let tagged = list.split_terminator("</jsdl-hpcpa:Argument>");

    let word = |tagged: &str| {
        let escaped = tagged
            .strip_prefix("<jsdl-hpcpa:Argument>")
            .unwrap_or(tagged);
        let word = unescape(escaped).unwrap_or(escaped.into());
        word.replace("\\n", "\n")
    };
    Words {
        words: tagged.map(word).collect(),
        doubt: may_be_misread(list).then(|| ESCAPED.to_owned()),
    }
}

/// OpenPBS's `qstat` writes a newline as `\n` and a control as `^` and a sign, and does not escape
/// those characters themselves.
pub fn may_be_misread(text: &str) -> bool {
    let text = text.replace(ARRAY_INDEX, "");

    text.contains("\\n")
        || text.contains("\\f")
        || text.contains(['^', char::REPLACEMENT_CHARACTER])
}
