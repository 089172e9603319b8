//! Writes the `sbatch` commands that run a job again.

use super::{dependencies::Dependencies, options::Options, request::Request, table};
use crate::{
    model::{
        CommandLine, Field, Objection, Rerun, ScriptChoice, SubmitCommand, SubmitCommands, TaskSet,
        units,
    },
    source::scheduler::{submit::MAX_COMMAND, words},
};

/// The most bytes in one command's list of tasks. Accounting keeps no longer a command line.
const MAX_TASK_LIST: usize = 60_000;

/// sbatch takes this word for the start of another component, wherever it stands.
const COMPONENT_SEPARATOR: &str = ":";

/// How a rerun gets the script that Slurm has kept.
#[derive(Debug, Clone, PartialEq)]
pub enum Stored {
    /// This command prints it.
    Printed(String),
    /// It is this command line of `--wrap`, which the user edits as the job's one argument.
    Wrapped(String),
}

#[derive(Debug, Default)]
pub struct Writer {
    /// The cluster that the command must name, if any.
    pub cluster: Option<String>,
    /// The options that give the old job's request.
    pub request: Options,
    /// The option with which the user asked for memory.
    pub memory_option: Option<&'static str>,
    pub past_nodes: Option<u32>,
    pub throttle: u32,
    pub dependencies: Dependencies,
    pub stored: Option<Stored>,
    /// The `#SBATCH` lines of the stored copy, and of the file as it is now.
    pub stored_directives: Options,
    pub file_directives: Options,
    pub directory: String,
    /// Where sbatch was run, if the job ran elsewhere. Scripts know it as `SLURM_SUBMIT_DIR`.
    pub submit_directory: Option<String>,
}

impl SubmitCommands for Writer {
    fn commands(&self, rerun: &Rerun) -> Result<Vec<SubmitCommand>, Objection> {
        let Some(tasks) = &rerun.tasks else {
            let line = self.line(rerun, None)?;
            return Ok(vec![SubmitCommand { line, tasks: None }]);
        };

        let lists = task_lists(tasks);
        let throttle = rerun.change.throttle.unwrap_or(self.throttle);
        if lists.len() > 1 && throttle > 0 {
            let reason = format!(
                "their list is over {} characters, and several jobs cannot share a throttle. \
                 Take fewer tasks, or no throttle",
                units::exact(MAX_TASK_LIST as u64)
            );
            return Err(Objection::to(Field::Tasks, reason));
        }

        let command = |list: &String| {
            let array = match throttle {
                0 => list.clone(),
                _ => format!("{list}%{throttle}"),
            };
            Ok(SubmitCommand {
                line: self.line(rerun, Some(&array))?,
                tasks: TaskSet::parse(list),
            })
        };
        lists.iter().map(command).collect()
    }
}

impl Writer {
    fn line(&self, rerun: &Rerun, array: Option<&str>) -> Result<CommandLine, Objection> {
        let directives = match (&rerun.script, &self.stored) {
            (ScriptChoice::Stored, Some(_)) => &self.stored_directives,
            _ => &self.file_directives,
        };
        let mut options = self.options(rerun, directives)?;

        if let Some(array) = array {
            options.set("--array", array);
        }

        // An empty value overrides the script's.
        let dependencies = self.dependencies.only(&rerun.dependencies);
        if !dependencies.clauses.is_empty() || directives.has("--dependency") {
            options.set("--dependency", dependencies);
        }

        let start = self.start_of(rerun);
        if start != rerun.directory || directives.has("--chdir") {
            options.set("--chdir", &rerun.directory);
        }

        let mut sbatch = vec!["sbatch".to_owned(), "--parsable".to_owned()];
        if let Some(cluster) = &self.cluster {
            sbatch.extend(["-M".to_owned(), cluster.clone()]);
        }
        sbatch.extend(options.words());

        let line = words::in_directory(start, &self.with_script(rerun, &words::join(sbatch))?);
        if line.len() > MAX_COMMAND {
            let limit = units::bytes(MAX_COMMAND as u64);
            let reason = format!("the command is longer than the limit of {limit}");
            return Err(Objection::general(reason));
        }
        Ok(CommandLine::new(line))
    }

    /// Those of the request, as the user has changed it, and the others.
    fn options(&self, rerun: &Rerun, directives: &Options) -> Result<Options, Objection> {
        let others = other_options(&rerun.options)?;
        let mut request = self.request.clone();
        if let Some(name) = &rerun.change.name {
            request.set("--job-name", name);
        }

        let all = directives.under(&request).under(&others);
        let present = Request::new(all, self.past_nodes);
        let mut wanted = rerun.change.resources.clone();

        // The command line cannot override the script's memory with another option.
        let scripts_option = directives.memory_option();
        if scripts_option.is_some() && scripts_option != request.memory_option() {
            wanted.memory = wanted.memory.or(present.memory());
            request = request.only(|name| !table::MEMORY.contains(&name));
        }

        let memory_option = scripts_option.or(self.memory_option).unwrap_or("--mem");
        let changed = present.options_for(&wanted, memory_option)?;

        // Unlike `under`, this keeps an option that the user gives twice.
        let mut given = request.under(&changed);
        given.append(others.only(|name| !changed.has(name)));
        Ok(given)
    }

    /// The directory in which to run sbatch.
    fn start_of<'a>(&'a self, rerun: &'a Rerun) -> &'a str {
        let is_relative =
            matches!(&rerun.script, ScriptChoice::File(path) if !path.starts_with('/'));

        match &self.submit_directory {
            Some(start) if rerun.directory == self.directory && !is_relative => start,
            _ => &rerun.directory,
        }
    }

    /// `sbatch`, which is the command with its options, given the script and its arguments.
    fn with_script(&self, rerun: &Rerun, sbatch: &str) -> Result<String, Objection> {
        let mut arguments = rerun.arguments.as_slice();

        let start = match (&rerun.script, &self.stored) {
            (ScriptChoice::Stored, Some(Stored::Wrapped(_))) => {
                let command = wrapped_command(arguments)?;
                return Ok(format!("{sbatch} --wrap={}", words::word(&command)));
            }
            (ScriptChoice::Stored, Some(Stored::Printed(print))) => {
                format!("{print} | {sbatch} /dev/stdin")
            }
            (ScriptChoice::Stored, None) => {
                return Err(Objection::to(Field::Script, "Slurm has no stored copy"));
            }
            (ScriptChoice::File(path), stored) => {
                // The file takes the place of the wrapped command.
                if matches!(stored, Some(Stored::Wrapped(old)) if arguments == [old.as_str()]) {
                    arguments = &[];
                }
                format!("{sbatch} {}", words::path(path))
            }
        };

        if arguments.iter().any(|word| word == COMPONENT_SEPARATOR) {
            let reason = "sbatch does not pass on a colon that stands alone";
            return Err(Objection::to(Field::Arguments, reason));
        }
        if arguments.is_empty() {
            return Ok(start);
        }
        Ok(format!("{start} {}", words::join(arguments)))
    }
}

/// A stray word would be taken for the script, and an option of the request would belie its field.
fn other_options(given: &[String]) -> Result<Options, Objection> {
    let (options, stray) = Options::of_words(given);
    let lacks_value = options.names().next_back().filter(|&last| {
        let is_bare = options.get(last).is_none();
        is_bare && table::needs_value(last)
    });

    let reason = if let Some(word) = stray {
        format!("{word:?} is no option. Write a value as in --option=value")
    } else if let Some(name) = options.names().find(|name| !table::is_other(name)) {
        format!("hpctop sets {name} itself, or has a field for it")
    } else if let Some(name) = lacks_value {
        format!("{name} needs a value")
    } else {
        return Ok(options);
    };
    Err(Objection::to(Field::Options, reason))
}

/// One word is the command line itself. Several are a program and its arguments.
fn wrapped_command(arguments: &[String]) -> Result<String, Objection> {
    match arguments {
        [] => {
            let reason = "give the command that --wrap is to run";
            Err(Objection::to(Field::Arguments, reason))
        }
        [line] => Ok(line.clone()),
        _ => Ok(words::join(arguments)),
    }
}

/// `tasks` as values of `--array`, of which each fits in one command.
fn task_lists(tasks: &TaskSet) -> Vec<String> {
    let mut lists: Vec<String> = Vec::new();

    for range in tasks.to_string().split(',') {
        match lists.last_mut() {
            Some(list) if list.len() + range.len() < MAX_TASK_LIST => {
                list.push(',');
                list.push_str(range);
            }
            _ => lists.push(range.to_owned()),
        }
    }
    lists
}
