//! How a job was submitted, and how that is read from its record in the queue.

use super::{options, tasks};
use crate::{
    model::{Dependency, Job, TaskSet, Text, Time, Variables, Words},
    source::{
        resolve,
        scheduler::sge::{
            range::TaskRange,
            record::{Record, kind},
            request::Request,
        },
    },
};

/// The conditions of a dependency on a whole job, and of one that goes task by task.
pub const AFTER: &str = "after";
pub const AFTER_EACH_TASK: &str = "after each task of";

/// `qsub` notes facts of its own among the variables, under names that start so.
const OWN_VARIABLES: &str = "__SGE_PREFIX__";

/// Every shell has these, so a job that has them all was submitted with `-V`.
const SIGNS_OF_A_WHOLE_ENVIRONMENT: [&str; 3] = ["PATH", "HOME", "PWD"];

/// The new submission has its own of these. The last ones lead `qsub` to its cell.
const NOT_CARRIED_OVER: [&str; 8] = [
    "_",
    "PWD",
    "OLDPWD",
    "TERM",
    "SGE_ROOT",
    "SGE_CELL",
    "SGE_QMASTER_PORT",
    "SGE_EXECD_PORT",
];

#[derive(Debug, Clone, Default)]
pub struct Original {
    pub owner: Text,
    pub submitted: Option<Time>,
    pub request: Request,
    pub program: Program,
    /// The qmaster's copy of the script.
    pub stored: Option<String>,
    pub arguments: Words,
    pub options: Words,
    /// The values for the `-v` or `-V` among its options.
    pub variables: Variables,
    /// Where it ran.
    pub directory: Option<String>,
    /// Where `qsub` ran, if that is elsewhere. The job knows it as `SGE_O_WORKDIR`.
    pub submitted_from: Option<String>,
    pub range: Option<TaskRange>,
    /// Those of the range that were meant to run, if that is known.
    pub tasks: Option<TaskSet>,
    pub dependencies: Vec<Dependency>,
    pub caveats: Vec<String>,
}

/// What a job runs.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Program {
    /// By its whole path.
    Script(String),
    /// A script from the standard input of `qsub`.
    Stdin,
    /// What followed `-b y`.
    Command(String),
    Interactive,
    #[default]
    Unknown,
}

impl Program {
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Script(path) => Some(path),
            _ => None,
        }
    }

    fn of(record: &Record, submitted_from: Option<&str>) -> Self {
        let file = record.text("JB_script_file");

        match submitted_from {
            _ if record.is(kind::INTERACTIVE) => Self::Interactive,
            _ if record.is(kind::BINARY) => Self::Command(file),
            _ if file == "STDIN" => Self::Stdin,
            _ if file.is_empty() => Self::Unknown,
            Some(directory) => Self::Script(resolve(directory, file.trim_start_matches("./"))),
            None if file.starts_with('/') => Self::Script(file),
            None => Self::Unknown,
        }
    }
}

impl Original {
    /// `None` if some of the job's requests cannot be read. It lacks the stored script.
    pub fn of(record: &Record) -> Option<Self> {
        let environment: Vec<_> = record
            .list("env_list")
            .into_iter()
            .map(|item| (item.text("VA_variable"), item.text("VA_value")))
            .collect();

        // A job without `-cwd` or `-wd` runs in its owner's home.
        let home = noted_path(&environment, "O_HOME");
        let directory = match record.text("JB_cwd") {
            path if path.is_empty() => home,
            path if path.starts_with('/') => Some(path),
            path => home.map(|home| resolve(&home, &path)),
        };
        let submitted_from = noted_path(&environment, "O_WORKDIR").or(directory.clone());

        let range = TaskRange::of(record);
        let mut original = Self {
            owner: record.text("JB_owner").into(),
            submitted: record.submitted(),
            request: Request::of(record)?,
            program: Program::of(record, submitted_from.as_deref()),
            arguments: arguments(record),
            options: options::of(record),
            submitted_from: submitted_from.filter(|from| Some(from) != directory.as_ref()),
            directory,
            range,
            tasks: range.and_then(|range| tasks::meant_to_run(record, range)),
            dependencies: dependencies(record),
            caveats: options::caveats(record),
            ..Self::default()
        };

        original.carry_over(environment);
        Some(original)
    }

    /// Whether `job` is this one or a task of it, and not an earlier one with its number. A live
    /// task may have started before the time of submission, which a requeue of another task resets.
    pub fn is_of(&self, job: &Job) -> bool {
        let known_since = job.submitted.or(job.started);
        let is_later = self
            .submitted
            .zip(known_since)
            .is_some_and(|(ours, its)| ours > its);

        self.owner == job.user && !(is_later && job.is_over())
    }

    /// Roughly how many bytes it holds.
    pub fn size(&self) -> usize {
        let words = [
            self.variables.assignments(),
            &self.arguments.words,
            &self.options.words,
        ];
        let word_size = |word: &String| size_of::<String>() + word.len();

        let of_words: usize = words.into_iter().flatten().map(word_size).sum();
        size_of::<Self>() + of_words + self.stored.as_ref().map_or(0, String::len)
    }

    /// Adds the option that passes the variables on. It holds none of their values.
    fn carry_over(&mut self, mut environment: Vec<(String, String)>) {
        let has = |wanted: &&str| environment.iter().any(|(name, _)| name == wanted);
        let is_whole = SIGNS_OF_A_WHOLE_ENVIRONMENT.iter().all(has);

        environment.retain(|(name, _)| is_carried_over(name));
        self.variables = Variables::new(&environment);

        let words = &mut self.options.words;
        let caveat = if is_whole {
            words.push("-V".to_owned());
            "With -V it gets the old job's environment, which is not shown."
        } else if !environment.is_empty() {
            let names: Vec<_> = environment.into_iter().map(|(name, _)| name).collect();
            words.extend(["-v".to_owned(), names.join(",")]);
            "The variables after -v get the old job's values, which are not shown."
        } else {
            return;
        };
        self.caveats.push(caveat.to_owned());
    }
}

/// `env` would take a name with a leading dash for an option.
fn is_carried_over(name: &str) -> bool {
    let is_valid = !name.is_empty() && !name.starts_with('-') && !name.contains(['=', ',']);

    is_valid && !name.starts_with(OWN_VARIABLES) && !NOT_CARRIED_OVER.contains(&name)
}

/// A directory that `qsub` has noted.
fn noted_path(environment: &[(String, String)], fact: &str) -> Option<String> {
    let mut variables = environment.iter();
    let (_, path) = variables.find(|(name, _)| name.strip_prefix(OWN_VARIABLES) == Some(fact))?;

    path.starts_with('/').then(|| path.clone())
}

/// The record has each by itself, so their quoting is not in doubt.
fn arguments(record: &Record) -> Words {
    let words = record.column("job_args", "ST_name");
    let is_damaged = |word: &String| word.contains(char::REPLACEMENT_CHARACTER);

    Words {
        doubt: (words.iter().any(is_damaged))
            .then(|| "they hold bytes that are not UTF-8, which are lost".to_owned()),
        words,
    }
}

/// Grid Engine lets a job start however its predecessors have ended.
fn dependencies(record: &Record) -> Vec<Dependency> {
    let mut dependencies = Vec::new();

    for (condition, numbers) in [AFTER, AFTER_EACH_TASK]
        .into_iter()
        .zip(record.predecessors())
    {
        dependencies.extend(numbers.iter().map(|number| Dependency {
            condition: condition.into(),
            id: number.to_string().into(),
            must_succeed: false,
        }));
    }
    dependencies
}
