//! The `qsub` commands of a rerun.

use crate::{
    model::{
        CommandLine, Field, Objection, Rerun, ScriptChoice, SubmitCommand, SubmitCommands,
        TaskMask, TaskSet,
    },
    source::scheduler::{
        pbs::{Flavour, depend, request::Request},
        words,
    },
};

/// How many arrays one rerun may become on OpenPBS.
const MAX_ARRAYS: usize = 100;

/// How many bytes a list of tasks may have on TORQUE. A longer one is split.
const MAX_TASK_LIST: usize = 1000;

/// TORQUE's node has 4,096 bytes for the script's path and its arguments. If they do not fit, it
/// runs the script without them.
const MAX_ARGUMENT_BYTES: usize = 3800;

#[derive(Debug)]
pub struct SubmitWriter {
    pub request: Request,
    /// What an OpenPBS job ran in place of a script.
    pub program: Option<String>,
    /// TORQUE's `-d` or `-w`, if the job had one.
    pub directory_option: Option<&'static str>,
    /// The script sets the throttle, and OpenPBS refuses a second one.
    pub script_has_throttle: bool,
}

impl SubmitCommands for SubmitWriter {
    fn commands(&self, rerun: &Rerun) -> Result<Vec<SubmitCommand>, Objection> {
        let start = self.tool_and_request(rerun)?;
        let end = self.options_and_script(rerun)?;
        let command = |array: Vec<String>, tasks| {
            let all = start.iter().chain(&array).chain(&end);
            SubmitCommand {
                line: CommandLine::new(words::in_directory(&rerun.directory, &words::join(all))),
                tasks,
            }
        };

        let Some(tasks) = &rerun.tasks else {
            return Ok(vec![command(Vec::new(), None)]);
        };
        let arrays = self.split(tasks)?.into_iter();
        Ok(arrays
            .map(|tasks| command(self.array_option(&tasks, rerun), Some(tasks)))
            .collect())
    }
}

impl SubmitWriter {
    /// The whole request is given, as it may have been changed since it was submitted.
    fn tool_and_request(&self, rerun: &Rerun) -> Result<Vec<String>, Objection> {
        let request = &self.request;
        if let Some(name) = &rerun.change.name {
            request.check_name(name)?;
        }
        let new = request.shown.with(&rerun.change);

        let mut words = vec!["qsub".to_owned()];
        if request.flavour == Flavour::OpenPbs {
            // Without it, qsub leaves a daemon behind.
            words.push("-f".to_owned());
        }
        let mut add = |option: &str, value: &str| {
            if !value.is_empty() {
                words.extend([option.to_owned(), value.to_owned()]);
            }
        };

        add("-N", &new.name);
        add("-q", &new.resources.queue.unwrap_or_default());
        add(
            request.account_option,
            &new.resources.account.unwrap_or_default(),
        );
        for resource in request.resource_list(&rerun.change.resources)? {
            add("-l", &resource);
        }
        if !rerun.dependencies.is_empty() {
            add("-W", &depend::attribute(&rerun.dependencies));
        }
        if let Some(option) = self.directory_option {
            add(option, &rerun.directory);
        }
        Ok(words)
    }

    /// The user's options come last, and so have the last word.
    fn options_and_script(&self, rerun: &Rerun) -> Result<Vec<String>, Objection> {
        let mut words = rerun.options.clone();

        match (&rerun.script, &self.program) {
            (ScriptChoice::File(path), _) => {
                words.extend(self.script_arguments(&rerun.arguments)?);
                words.push(path.clone());
            }
            (ScriptChoice::Stored, Some(program)) => {
                words.extend(["--".to_owned(), program.clone()]);
                words.extend(rerun.arguments.iter().cloned());
            }
            (ScriptChoice::Stored, None) => {
                return Err(Objection::to(Field::Script, "PBS does not show its copy"));
            }
        }
        Ok(words)
    }

    fn script_arguments(&self, arguments: &[String]) -> Result<Vec<String>, Objection> {
        if arguments.is_empty() {
            return Ok(Vec::new());
        }

        // The job's shell reads this text, so the words are quoted for it too.
        let text = words::join(arguments);
        let reason = match self.request.flavour {
            Flavour::OpenPbs => {
                "PBS gives a script none, so pass values with -v NAME=VALUE in the options"
                    .to_owned()
            }
            Flavour::Torque if text.len() > MAX_ARGUMENT_BYTES => {
                format!("TORQUE passes {MAX_ARGUMENT_BYTES} bytes of them at most")
            }
            Flavour::Torque => return Ok(vec!["-F".to_owned(), text]),
        };
        Err(Objection::to(Field::Arguments, reason))
    }

    /// The tasks of each new array. TORQUE takes a list without steps, and OpenPBS one range.
    fn split(&self, tasks: &TaskSet) -> Result<Vec<TaskSet>, Objection> {
        let mask = TaskMask::of(tasks);
        let lists = match self.request.flavour {
            Flavour::Torque => lists_that_fit(&mask.to_set().to_string()),
            Flavour::OpenPbs => {
                // Any two tasks are one range, given the right step.
                let ranges = mask.within(&mask.to_set()).map(|set| set.to_string());
                let ranges = ranges.iter().flat_map(|ranges| ranges.split(','));
                ranges.map(str::to_owned).collect()
            }
        };

        if lists.len() > MAX_ARRAYS {
            let reason = format!(
                "they would take {} arrays, and {MAX_ARRAYS} is the limit, so give some of them",
                lists.len()
            );
            return Err(Objection::to(Field::Tasks, reason));
        }
        Ok(lists
            .iter()
            .filter_map(|list| TaskSet::parse(list))
            .collect())
    }

    fn array_option(&self, tasks: &TaskSet, rerun: &Rerun) -> Vec<String> {
        let (option, mut value) = match self.request.flavour {
            Flavour::Torque => ("-t", tasks.to_string()),
            // A range must have two ends, but the step may pass the second.
            Flavour::OpenPbs if tasks.count() == 1 => {
                let task = u64::from(tasks.first());
                ("-J", format!("{task}-{}:2", task + 1))
            }
            Flavour::OpenPbs => ("-J", tasks.to_string()),
        };

        let throttle = rerun.change.throttle.or(self.request.shown.throttle);
        if let Some(throttle @ 1..) = throttle
            && !self.script_has_throttle
        {
            value += &format!("%{throttle}");
        }
        vec![option.to_owned(), value]
    }
}

/// Cuts `list` at its commas.
fn lists_that_fit(list: &str) -> Vec<String> {
    let mut lists: Vec<String> = Vec::new();

    for range in list.split(',') {
        match lists.last_mut() {
            Some(last) if last.len() + range.len() < MAX_TASK_LIST => *last += &format!(",{range}"),
            _ => lists.push(range.to_owned()),
        }
    }
    lists
}
