//! Writes the `qsub` that runs a job again.

use super::{
    SIZE_VARIABLES,
    original::{AFTER, AFTER_EACH_TASK, Original, Program},
    send::qsub_with,
    tasks::Cut,
};
use crate::{
    model::{
        CommandLine, Field, Objection, Rerun, ScriptChoice, SubmitCommand, SubmitCommands,
        Variables,
    },
    source::{
        resolve,
        scheduler::{sge::counting::Counting, submit::MAX_COMMAND, words},
    },
};

#[derive(Debug)]
pub struct Qsub {
    original: Original,
    /// What the script's file holds now.
    file_text: Option<String>,
    counting: Counting,
}

impl SubmitCommands for Qsub {
    fn commands(&self, rerun: &Rerun) -> Result<Vec<SubmitCommand>, Objection> {
        let has_option = |option| rerun.options.iter().any(|word| word == option);
        if has_option("-t") {
            let reason = "give the tasks in their own field, and not with -t";
            return Err(Objection::to(Field::Options, reason));
        }

        let cut = match &rerun.tasks {
            Some(tasks) => Some(Cut::new(
                tasks,
                self.original.range,
                self.needs_its_range(rerun),
            )?),
            None => None,
        };

        let mut line = self.qsub(rerun, cut.as_ref())?;
        if let Some(cut) = &cut {
            line = cut.around(&line, has_option("-h"));
        }
        let line = words::in_directory(self.origin(rerun), &line);

        let variables = if has_option("-v") || has_option("-V") {
            self.original.variables.clone()
        } else {
            Variables::default()
        };
        check_length(line.len() + qsub_with(&variables).len())?;

        Ok(vec![SubmitCommand {
            line: CommandLine::new(line).with_variables(variables),
            tasks: rerun.tasks.clone(),
        }])
    }
}

impl Qsub {
    pub fn new(original: Original, file_text: Option<String>, counting: Counting) -> Self {
        Self {
            original,
            file_text,
            counting,
        }
    }

    /// The command line wins over the script's `#$` lines, so it gives the whole request.
    fn qsub(&self, rerun: &Rerun, cut: Option<&Cut>) -> Result<String, Objection> {
        let mut words = vec!["qsub".to_owned(), "-terse".to_owned()];

        if self.origin(rerun) == rerun.directory {
            words.push("-cwd".to_owned());
        } else {
            words.extend(["-wd".to_owned(), rerun.directory.clone()]);
        }
        if self.has_directive(rerun, "-sync") {
            words.extend(["-sync".to_owned(), "n".to_owned()]);
        }

        words.extend(self.request_options(rerun)?);
        words.extend(cut.into_iter().flat_map(Cut::options));
        words.extend(dependency_options(rerun));
        words.extend_from_slice(&rerun.options);

        let is_command = rerun.options.windows(2).any(|pair| pair == ["-b", "y"]);
        let mut input = String::new();
        match (&rerun.script, &self.original.program, &self.original.stored) {
            (ScriptChoice::File(command), ..) if is_command => words.push(command.clone()),
            (ScriptChoice::File(path), ..) => words.push(resolve(&rerun.directory, path)),
            (ScriptChoice::Stored, Program::Command(command), _) => words.push(command.clone()),
            (ScriptChoice::Stored, _, Some(script)) => {
                input = format!("printf %s {} | ", words::word(script));
                words.push("--".to_owned());
            }
            (ScriptChoice::Stored, _, None) => {
                return Err(Objection::to(Field::Script, "there is no stored copy"));
            }
        }
        words.extend_from_slice(&rerun.arguments);

        Ok(input + &words::join(words))
    }

    fn request_options(&self, rerun: &Rerun) -> Result<Vec<String>, Objection> {
        let change = &rerun.change;
        let mut request = self.original.request.with(change, &self.counting)?;

        // Without an option, the script's own would count again.
        let gpu_resource = &self.counting.gpu_resource;
        let gives_up_gpus = change.resources.gpus == Some(0);
        if gives_up_gpus && self.has_directive(rerun, &format!("{gpu_resource}=")) {
            request.set(gpu_resource, "0".to_owned());
        }
        if request.throttle == Some(0) && !change.touches(Field::Throttle) {
            request.throttle = None;
        }

        request.options(&Field::MODIFIABLE)
    }

    /// Where `qsub` runs.
    fn origin<'a>(&'a self, rerun: &'a Rerun) -> &'a str {
        let has_moved = self.original.directory.as_ref() != Some(&rerun.directory);

        match &self.original.submitted_from {
            Some(origin) if !has_moved => origin,
            _ => &rerun.directory,
        }
    }

    /// The script that `rerun` runs. `None` if it has not been read, or is a command.
    fn text(&self, rerun: &Rerun) -> Option<&str> {
        let program = &self.original.program;

        match &rerun.script {
            ScriptChoice::Stored => self.original.stored.as_deref(),
            ScriptChoice::File(path) if program.path() == Some(path.as_str()) => {
                self.file_text.as_deref()
            }
            ScriptChoice::File(_) => None,
        }
    }

    fn has_directive(&self, rerun: &Rerun, words: &str) -> bool {
        let mut lines = self.text(rerun).unwrap_or_default().lines();
        lines.any(|line| line.starts_with("#$") && line.contains(words))
    }

    /// Whether the ends of the array's range may matter. A program that was not read may use them.
    fn needs_its_range(&self, rerun: &Rerun) -> bool {
        let is_free_of_them = |text: &str| !SIZE_VARIABLES.iter().any(|name| text.contains(name));
        let mut dependencies = rerun.dependencies.iter();

        !self.text(rerun).is_some_and(is_free_of_them)
            || dependencies.any(|dependency| dependency.condition == AFTER_EACH_TASK)
    }
}

fn dependency_options(rerun: &Rerun) -> Vec<String> {
    let mut words = Vec::new();

    for (condition, option) in [(AFTER, "-hold_jid"), (AFTER_EACH_TASK, "-hold_jid_ad")] {
        let ids: Vec<_> = rerun
            .dependencies
            .iter()
            .filter(|dependency| dependency.condition == condition)
            .map(|dependency| dependency.id.as_str())
            .collect();

        if !ids.is_empty() {
            words.extend([option.to_owned(), ids.join(",")]);
        }
    }
    words
}

fn check_length(bytes: usize) -> Result<(), Objection> {
    if bytes <= MAX_COMMAND {
        return Ok(());
    }

    Err(Objection::general(format!(
        "its tasks, script and variables make a command of {} KiB, and the limit is {} KiB. \
         Give fewer tasks, or a script's file",
        bytes.div_ceil(1024),
        MAX_COMMAND / 1024
    )))
}
