//! Where a job runs, and where it writes its output and errors.

use crate::{
    model::{Job, Logs},
    source::{logs::resolve, xml::Elements},
};

#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Error,
}

/// A job without `-cwd` runs in its owner's home.
pub fn directory(elements: &Elements) -> String {
    let directory = elements.text("JB_cwd");

    if directory.is_empty() {
        home(elements)
    } else {
        directory.into_owned()
    }
}

/// The owner's home, from the job's environment. A variable's value follows its name.
fn home(elements: &Elements) -> String {
    for pair in elements.0.windows(2) {
        if let [name, value] = pair
            && name.name == "VA_variable"
            && name.text().ends_with("O_HOME")
        {
            return value.text().into_owned();
        }
    }

    String::new()
}

/// `NAME.oNUMBER`, or `NAME.oNUMBER.TASK` in an array.
pub fn default_name(job: &Job, stream: Stream) -> String {
    let letter = match stream {
        Stream::Output => 'o',
        Stream::Error => 'e',
    };
    let name = format!("{}.{letter}{}", job.name, job.number);

    match &job.array {
        Some(array) => format!("{name}.{}", array.tasks.first()),
        None => name,
    }
}

pub fn logs(elements: &Elements, job: &Job) -> Logs {
    let is_merged = elements.text("JB_merge_stderr") == "true";

    Logs {
        stdout: log_path(elements, job, Stream::Output),
        stderr: (!is_merged).then(|| log_path(elements, job, Stream::Error)),
        if_missing: None,
    }
}

fn log_path(elements: &Elements, job: &Job, stream: Stream) -> String {
    let list = match stream {
        Stream::Output => "JB_stdout_path_list",
        Stream::Error => "JB_stderr_path_list",
    };
    let pattern = elements.text_after(list, "PN_path").unwrap_or_default();

    let mut path = expand(&pattern, job, &home(elements));
    if path.is_empty() || path.ends_with('/') {
        path.push_str(&default_name(job, stream));
    }

    resolve(&directory(elements), &path)
}

/// Grid Engine shows a path as it was given, with its `~` and its variables.
fn expand(pattern: &str, job: &Job, home: &str) -> String {
    let path = match pattern.strip_prefix("~/") {
        Some(rest) => resolve(home, rest),
        None => pattern.to_owned(),
    };
    let master_host = job.nodes.split(',').next().unwrap_or_default();

    // The name goes last, as it may itself hold a `$`.
    path.replace("$JOB_ID", &job.number.to_string())
        .replace("$TASK_ID", &job.parsed_id.task.to_string())
        .replace("$HOME", home)
        .replace("$USER", &job.user)
        .replace("$HOSTNAME", master_host)
        .replace("$JOB_NAME", &job.name)
}
