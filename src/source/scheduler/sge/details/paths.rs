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

/// A job's options for its logs, as it was submitted with them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Layout {
    pub directory: String,
    pub home: String,
    /// The value of `-o`, with its variables. Empty for the default.
    pub stdout: String,
    /// The same for `-e`. `None` if errors go to the same file.
    pub stderr: Option<String>,
}

impl Layout {
    pub fn of(elements: &Elements) -> Self {
        let pattern = |list| {
            let pattern = elements.text_after(list, "PN_path");
            pattern.unwrap_or_default().into_owned()
        };
        let is_merged = elements.text("JB_merge_stderr") == "true";

        Self {
            directory: directory(elements),
            home: home(elements),
            stdout: pattern("JB_stdout_path_list"),
            stderr: (!is_merged).then(|| pattern("JB_stderr_path_list")),
        }
    }

    /// That of a job that ran in `directory`, with no options for its logs.
    pub fn plain(directory: &str) -> Self {
        Self {
            directory: directory.to_owned(),
            stderr: Some(String::new()),
            ..Self::default()
        }
    }

    pub fn logs(&self, job: &Job) -> Logs {
        let stderr = self.stderr.as_ref();

        Logs {
            stdout: self.path(&self.stdout, job, Stream::Output),
            stderr: stderr.map(|pattern| self.path(pattern, job, Stream::Error)),
            ..Logs::default()
        }
    }

    fn path(&self, pattern: &str, job: &Job, stream: Stream) -> String {
        let mut path = expand(pattern, job, &self.home);
        if path.is_empty() || path.ends_with('/') {
            path.push_str(&default_name(job, stream));
        }

        resolve(&self.directory, &path)
    }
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
