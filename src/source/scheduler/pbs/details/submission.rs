//! How a job was submitted: from where, with which script, and in what environment.

use crate::source::{
    logs::resolve,
    scheduler::pbs::record::{Record, value_of},
};

/// The options of `qsub` that are known to take no value.
const FLAGS: [&str; 9] = ["-E", "-f", "-h", "-I", "-n", "-V", "-X", "-x", "-z"];

/// The value of a variable in the job's environment.
pub fn variable(record: &Record, name: &str) -> Option<String> {
    let list = unescape(record.get("Variable_List"));
    let value = list.split('\0').find_map(|pair| value_of(pair, name))?;

    Some(value.to_owned())
}

/// Takes the backslashes off what a value must escape, and puts a NUL for each comma between two
/// variables.
fn unescape(list: &str) -> String {
    let mut plain = String::with_capacity(list.len());
    let mut characters = list.chars().peekable();

    while let Some(c) = characters.next() {
        let is_escaped = |next: &char| c == '\\' && ",'\"\\n".contains(*next);

        plain.push(match characters.next_if(is_escaped) {
            Some('n') => '\n',
            Some(escaped) => escaped,
            None if c == ',' => '\0',
            None => c,
        });
    }
    plain
}

pub fn directory(record: &Record) -> Option<String> {
    match record.find("", "init_work_dir") {
        Some(directory) => Some(directory.to_owned()),
        None => variable(record, "PBS_O_WORKDIR"),
    }
}

/// The last argument of `qsub`, if it looks like a file. The others can hold secrets.
pub fn script<'a>(record: &'a Record) -> Option<&'a str> {
    let arguments = record
        .find("", "submit_args")
        .or_else(|| record.find("", "Submit_arguments"))?;

    let mut from_the_end = arguments.rsplit(' ');
    let last = from_the_end.next()?;
    let before_last = from_the_end.next().unwrap_or_default();

    let is_value_of_option = before_last.starts_with('-') && !FLAGS.contains(&before_last);
    let looks_like_file = !last.starts_with('-') && !last.contains('=');
    (looks_like_file && !is_value_of_option).then_some(last)
}

/// Where a job's script was when it was submitted.
#[derive(Debug, PartialEq)]
pub enum ScriptPath {
    Known(String),
    /// The folder in which `qsub` ran is not recorded, so this takes it for the job's own.
    Guessed(String),
}

impl ScriptPath {
    pub fn path(&self) -> &str {
        let (Self::Known(path) | Self::Guessed(path)) = self;
        path
    }
}

pub fn script_path(record: &Record) -> Option<ScriptPath> {
    path_of(record, script(record)?)
}

/// `script` is as `qsub` was given it.
pub fn path_of(record: &Record, script: &str) -> Option<ScriptPath> {
    if script.starts_with('/') {
        return Some(ScriptPath::Known(script.to_owned()));
    }

    Some(match directory_of_qsub(record) {
        Some(directory) => ScriptPath::Known(resolve(&directory, script)),
        None => ScriptPath::Guessed(resolve(&directory(record)?, script)),
    })
}

/// The folder in which `qsub` ran. With TORQUE's `-d` or `-w`, the record has the folder that was
/// asked for in its place.
pub fn directory_of_qsub(record: &Record) -> Option<String> {
    let Some(initial) = variable(record, "PBS_O_INITDIR") else {
        return match torque_option(record, "-w") {
            Some(_) => None,
            None => directory(record),
        };
    };

    // A relative `-d` is added to that folder as it was written. One that is not among the
    // arguments came from the script, and can be recognised only if it is a dot.
    let asked = torque_option(record, "-d").unwrap_or(".");
    if asked.starts_with('/') {
        return None;
    }

    let directory = initial.strip_suffix(asked)?.strip_suffix('/')?;
    Some(directory.to_owned())
}

/// The value that TORQUE's `qsub` was last given for an option, as `-d sub` or as `-dsub`.
fn torque_option<'a>(record: &'a Record, option: &str) -> Option<&'a str> {
    let mut words = record.get("submit_args").split(' ');
    let mut value = None;

    while let Some(word) = words.next() {
        match word.strip_prefix(option) {
            Some("") => value = words.next(),
            Some(attached) => value = Some(attached),
            None => {}
        }
    }

    value
}
