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

    Some(Logs {
        stdout,
        stderr,
        if_missing: is_still_spooled.then_some(DELIVERED_LATE),
    })
}

fn path(record: &Record, job: &Job, flavour: Flavour, stream: Stream) -> Option<String> {
    let (_host, pattern) = record.get(stream.key).split_once(':')?;

    // With `-k`, the file stays in the home directory under its default name. OpenPBS's letter `d`
    // writes it directly to its path instead.
    let kept = record.get("Keep_Files");
    if kept.contains(stream.letter) && !kept.contains('d') {
        let home = submission::variable(record, "PBS_O_HOME")?;
        return Some(resolve(&home, &default_name(job, &stream)));
    }

    let path = pattern.replace(ARRAY_INDEX, &job.parsed_id.task.to_string());
    let is_directory = path.ends_with('/');
    if !is_directory {
        return Some(path);
    }

    let name = if flavour == Flavour::OpenPbs && job.array.is_none() {
        format!("{}.{}", job.id, stream.extension)
    } else {
        default_name(job, &stream)
    };
    Some(path + &name)
}

/// `NAME.oNUMBER`, or `NAME.oNUMBER.TASK` in an array.
fn default_name(job: &Job, stream: &Stream) -> String {
    let name = format!("{}.{}{}", job.name, stream.letter, job.number);

    match job.array {
        Some(_) => format!("{name}.{}", job.parsed_id.task),
        None => name,
    }
}
