//! Where PBS puts a job's output and errors.

use super::submission;
use crate::{
    model::{Job, Logs},
    source::{
        logs::resolve,
        scheduler::pbs::{
            Flavour,
            record::{ARRAY_INDEX, Record},
        },
    },
};

const DELIVERED_LATE: &str =
    "PBS delivers the log only when the job ends, unless it is submitted with -k.";
const UNKNOWN_VARIABLE: &str =
    "The job's record lacks a variable in the log's name, so the path is a guess.";

/// No longer path can be opened.
const MAX_PATH: usize = 4096;

/// What PBS calls one of a job's two streams.
struct Stream {
    /// The attribute that holds its path, as `HOST:PATH`.
    key: &'static str,
    /// Its letter in `Keep_Files` and in the default name of its file.
    letter: char,
    /// The extension of a file that is named after the job's id.
    extension: &'static str,
}

const OUTPUT: Stream = Stream {
    key: "Output_Path",
    letter: 'o',
    extension: "OU",
};

const ERROR: Stream = Stream {
    key: "Error_Path",
    letter: 'e',
    extension: "ER",
};

pub fn find(record: &Record, job: &Job, flavour: Flavour) -> Option<Logs> {
    let path_of = |stream| path(record, job, flavour, stream);

    let (stdout, stderr) = match record.get("Join_Path") {
        "oe" => (path_of(OUTPUT)?, None),
        "eo" => (path_of(ERROR)?, None),
        _ => (path_of(OUTPUT)?, path_of(ERROR)),
    };

    let kept = record.get("Keep_Files");
    let is_still_spooled = !kept.contains([OUTPUT.letter, ERROR.letter]) && !job.is_over();

    let has_variable = stdout.contains('$') || stderr.iter().any(|path| path.contains('$'));
    let is_guess = flavour == Flavour::Torque && has_variable;
    let if_missing = if is_guess {
        Some(UNKNOWN_VARIABLE)
    } else {
        is_still_spooled.then_some(DELIVERED_LATE)
    };

    Some(Logs {
        stdout,
        stderr,
        is_guess,
        if_missing,
    })
}

fn path(record: &Record, job: &Job, flavour: Flavour, stream: Stream) -> Option<String> {
    let (_host, pattern) = record.get(stream.key).split_once(':')?;

    // With `-k`, the file stays in the home directory under its default name. OpenPBS's letter `d`
    // writes it directly to its path instead.
    let kept = record.get("Keep_Files");
    if kept.contains(stream.letter) && !kept.contains('d') {
        let home = submission::variable(record, "PBS_O_HOME")?;
        return Some(resolve(&home, &default_name(job, flavour, &stream)));
    }

    let path = match flavour {
        Flavour::Torque => expand(pattern, |name| variable(record, job, name)),
        Flavour::OpenPbs => pattern.replace(ARRAY_INDEX, &job.parsed_id.task.to_string()),
    };
    let is_directory = path.ends_with('/');
    if !is_directory {
        return Some(path);
    }

    let name = match flavour {
        Flavour::Torque => default_name(job, flavour, &stream),
        Flavour::OpenPbs => format!("{}.{}", job.id, stream.extension),
    };
    Some(path + &name)
}

/// `NAME.oNUMBER`. OpenPBS adds a task's index, which TORQUE has already put in its name.
fn default_name(job: &Job, flavour: Flavour, stream: &Stream) -> String {
    let name = format!("{}.{}{}", job.name, stream.letter, job.number);

    match (flavour, &job.array) {
        (Flavour::OpenPbs, Some(_)) => format!("{name}.{}", job.parsed_id.task),
        _ => name,
    }
}

/// A variable of the environment in which TORQUE delivers a job's log.
fn variable(record: &Record, job: &Job, name: &str) -> Option<String> {
    match name {
        "PBS_JOBID" => Some(job.id.to_string()),
        "PBS_JOBNAME" => Some(job.name.to_string()),
        "PBS_ARRAYID" => job.array.as_ref().map(|_| job.parsed_id.task.to_string()),
        "HOME" => submission::variable(record, "PBS_O_HOME"),
        _ => submission::variable(record, name),
    }
}

/// Replaces each `$NAME` and `${NAME}` whose value is known, and leaves the others as they are.
fn expand(pattern: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    let mut pieces = pattern.split('$');
    let mut path = pieces.next().unwrap_or_default().to_owned();

    for piece in pieces {
        let (name, rest) = split_name(piece);
        match value_of(name) {
            Some(value) if path.len() + value.len() <= MAX_PATH => path += &(value + rest),
            _ => path += &format!("${piece}"),
        }
    }

    path
}

/// Splits what follows a `$` into the variable's name and the rest.
fn split_name(text: &str) -> (&str, &str) {
    if let Some(braced) = text.strip_prefix('{').and_then(|text| text.split_once('}')) {
        return braced;
    }

    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()))
}
