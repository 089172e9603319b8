//! How a job was submitted: from where, with which script, and in what environment.

use crate::source::{
    logs::resolve,
    scheduler::pbs::record::{Record, value_of},
};

/// The options of `qsub` that are known to take no value.
const FLAGS: [&str; 3] = ["-V", "-h", "-I"];

/// The value of a variable in the job's environment.
pub fn variable(record: &Record, name: &str) -> Option<String> {
    // A comma in a value is written `\,`. A NUL stands in for it while the list is split.
    let list = record.get("Variable_List").replace("\\,", "\0");
    let value = list.split(',').find_map(|pair| value_of(pair, name))?;

    Some(value.replace('\0', ","))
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

pub fn script_path(record: &Record) -> Option<String> {
    Some(resolve(&directory(record)?, script(record)?))
}
