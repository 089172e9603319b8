//! The options that `qsub` was given, from the line that the server has recorded.

use super::arguments::may_be_misread;
use crate::{
    model::Words,
    source::scheduler::{
        pbs::{Flavour, details::submission::variable, record::Record},
        recorded::{self, Hints, KnownOption, Recorded, RecordedOption, Takes},
    },
};

macro_rules! options {
    ($($takes:ident: $($name:literal)*;)*) => {
        &[$($(KnownOption { names: &[$name], takes: Takes::$takes },)*)*]
    };
}

/// Those of both flavours. No letter takes a value in one and none in the other.
const QSUB_OPTIONS: &[KnownOption] = options! {
    Nothing: "-E" "-f" "-G" "-h" "-I" "-n" "-V" "-X" "-x" "-z";
    Word: "-a" "-b" "-c" "-i" "-j" "-J" "-k" "-K" "-l" "-L" "-m" "-M" "-N" "-p" "-q" "-r" "-R" "-S" "-t" "-T" "-u";
    Text: "-A" "-C" "-d" "-D" "-e" "-F" "-o" "-P" "-v" "-w" "-W";
};

/// The rerun sets these anew, or must not have them: `-z` would hide the new id.
const LEFT_OUT: [&str; 10] = ["-a", "-A", "-d", "-F", "-h", "-N", "-q", "-t", "-w", "-z"];

/// The same for `-W`. With `block`, `qsub` would wait for the job's end.
const LEFT_OUT_ATTRIBUTES: [&str; 4] = ["block", "depend", "job_array_request", "max_run_subjobs"];

/// What followed `qsub`.
pub fn line(record: &Record, directory: Option<&str>) -> String {
    let Some(line) = record.find("", "Submit_arguments") else {
        return record.get("submit_args").to_owned();
    };

    // OpenPBS writes a newline as `\n`. The directory is the one path that is known to hold one.
    match directory {
        Some(directory) => line.replace(&directory.replace('\n', "\\n"), directory),
        None => line.to_owned(),
    }
}

/// The path of `-o` or `-e`, whose attribute is `key`.
pub fn log_path<'a>(record: &'a Record, key: &str) -> &'a str {
    let (_host, path) = record.get(key).split_once(':').unwrap_or_default();
    path
}

/// `scripts` are the parts of `line` that name files.
pub fn split(line: &str, record: &Record, directory: &str, scripts: &[String]) -> Recorded {
    let mut values = vec![
        ("-A", record.get("Account_Name")),
        ("-F", record.get("job_arguments")),
        ("-P", record.get("project")),
        ("-d", directory),
        ("-w", directory),
    ];
    for (option, key) in [("-o", "Output_Path"), ("-e", "Error_Path")] {
        let path = log_path(record, key);
        let relative = path
            .strip_prefix(directory)
            .and_then(|rest| rest.strip_prefix('/'));

        values.push((option, path));
        values.extend(relative.map(|relative| (option, relative)));
    }
    values.retain(|(_, value)| !value.is_empty());

    let hints = Hints {
        values: &values,
        scripts,
    };
    let mut recorded = recorded::split(line, QSUB_OPTIONS, &hints);

    // TORQUE takes options after the script too.
    let rest = std::mem::take(&mut recorded.arguments).words.join(" ");
    if record.find("", "executable").is_none() {
        let later = recorded::split(&rest, QSUB_OPTIONS, &hints);
        recorded.options.extend(later.options);

        if let Some(stray) = later.script {
            recorded.doubt = Some(format!("it is not recorded what {stray} belongs to"));
        }
    }
    recorded
}

/// The options that a rerun repeats. `is_set_anew` tells the further options and resources that it
/// sets itself.
pub fn others(
    recorded: &Recorded,
    record: &Record,
    flavour: Flavour,
    is_set_anew: impl Fn(&str) -> bool,
) -> Words {
    let mut words = Vec::new();
    let mut doubt = None;

    for option in &recorded.options {
        let name = option.name.as_str();
        let is_ours = flavour == Flavour::OpenPbs && matches!(name, "-f" | "-J");
        if is_ours || LEFT_OUT.contains(&name) || is_set_anew(name) {
            continue;
        }

        let list = option.value.as_deref().unwrap_or_default();
        let kept = match name {
            "-l" => list_without(list, &is_set_anew),
            "-W" => list_without(list, |key| LEFT_OUT_ATTRIBUTES.contains(&key)),
            _ => list.to_owned(),
        };
        if kept == list {
            words.extend(option.words.iter().cloned());
        } else if !kept.is_empty() {
            words.extend([name.to_owned(), kept]);
        }

        doubt = doubt.or_else(|| doubt_of(option, record, flavour));
    }

    Words {
        words,
        doubt: doubt.or_else(|| recorded.doubt.clone()),
    }
}

fn doubt_of(option: &RecordedOption, record: &Record, flavour: Flavour) -> Option<String> {
    let name = option.name.as_str();
    let value = option.value.as_deref().unwrap_or_default();

    if !QSUB_OPTIONS.iter().any(|known| known.names == [name]) {
        Some(format!("{name} may be part of the value before it"))
    } else if flavour == Flavour::OpenPbs && may_be_misread(value) {
        Some(format!(
            "PBS does not record every sign in the value of {name}"
        ))
    } else if name == "-v" {
        doubt_of_variables(value, record)
    } else {
        option.doubt.clone()
    }
}

/// The job's environment tells whether the list after `-v` was read to its true end. Nothing of the
/// environment is shown that was not on the command line.
fn doubt_of_variables(list: &str, record: &Record) -> Option<String> {
    let is_inherited = |entry: &&str| !entry.contains('=') && variable(record, entry).is_some();
    if let Some(name) = list.split(',').find(is_inherited) {
        return Some(format!(
            "-v took {name} from the shell that submitted it, so give it as {name}=VALUE"
        ));
    }

    let unquoted = |text: &str| text.replace(['"', '\'', '\\'], "");
    let is_last_entry = |entry: &str| {
        entry.split_once('=').is_some_and(|(name, value)| {
            variable(record, name.trim()).is_some_and(|known| unquoted(&known) == unquoted(value))
        })
    };

    let after_commas = list
        .rmatch_indices(',')
        .map(|(place, _)| &list[place + 1..]);
    let is_whole = after_commas.chain([list]).any(is_last_entry);
    (!is_whole).then(|| "it is not recorded where the value of -v ends".to_owned())
}

/// The entries of `a=1,depend=afterok:3,afterany:4`, with their keys. A piece without a key goes on
/// with the entry before it.
fn pieces(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split(',').scan("", |key, piece| {
        if let Some((own, _)) = piece.split_once('=') {
            *key = own;
        }
        Some((*key, piece))
    })
}

fn list_without(list: &str, is_left_out: impl Fn(&str) -> bool) -> String {
    let kept = pieces(list).filter(|(key, _)| !is_left_out(key));
    kept.map(|(_, piece)| piece).collect::<Vec<_>>().join(",")
}

pub fn list_sets(list: &str, key: &str) -> bool {
    pieces(list).any(|(own, _)| own == key)
}

/// The last value that `key` has in the lists after `option`.
pub fn value_in_lists(recorded: &Recorded, option: &str, key: &str) -> Option<String> {
    let given = recorded.options.iter().filter(|given| given.name == option);
    let mut lists = given.filter_map(|given| given.value.as_deref());
    let list = lists.rfind(|list| list_sets(list, key))?;

    let entry = list_without(list, |other| other != key);
    Some(entry.split_once('=')?.1.to_owned())
}
