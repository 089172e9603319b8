//! Puts together all that was found of a job's submission.

use super::{
    accounting::Accounted,
    controller::Remembered,
    dependencies::Dependencies,
    invocation::{Invocation, as_accounted},
    options::Options,
    request::Request,
    stored::StoredScript,
    table,
    writer::{Stored, Writer},
};
use crate::{
    model::{
        Job, JobRequest, Submission, TaskSet, Words,
        units::{self, digits},
    },
    source::scheduler::script_file::Seen,
};
use std::sync::Arc;

pub struct Findings<'a> {
    pub job: &'a Job,
    pub remembered: Option<&'a Remembered>,
    pub accounted: Option<&'a Accounted>,
    pub stored: Option<&'a StoredScript>,
    pub invocation: Invocation,
    pub seen: Seen,
    pub directory: &'a str,
    pub submit_directory: Option<String>,
}

impl Findings<'_> {
    /// `cluster` is the one that a command must name, if any.
    pub fn into_submission(self, cluster: Option<String>) -> Submission {
        let asked = self.asked();
        let others = self.other_options();
        let request = self.request_options(&others);
        let dependencies = self.dependencies(&asked);
        let throttle = self.throttle(&asked);

        let all = self.directives().under(&request).under(&others);
        let described = JobRequest {
            throttle: self.job.array.as_ref().map(|_| throttle),
            ..Request::new(all, self.job.node_count).describe()
        };

        let memory_option = match self.invocation.options {
            Some(_) => asked.memory_option(),
            None => request.memory_option(),
        };

        Submission {
            request: self.without_guesses(described, &asked),
            directory: self.seen.directory.clone(),
            script: self.seen.script.clone(),
            arguments: with_doubt_of_bytes(self.arguments()),
            options: with_doubt_of_bytes(Words {
                words: others.words(),
                doubt: others.doubt().or(self.invocation.doubt.clone()),
            }),
            tasks: self.tasks(&asked),
            dependencies: dependencies.on_jobs(),
            caveats: self.caveats(&asked),
            writer: Arc::new(Writer {
                cluster,
                request,
                memory_option,
                past_nodes: self.job.node_count,
                throttle,
                dependencies,
                stored: self.stored_source(),
                stored_directives: self.directives(),
                file_directives: self.file_directives(),
                directory: self.directory.to_owned(),
                submit_directory: self.submit_directory,
            }),
        }
    }

    /// The text of the script that a rerun takes by default.
    pub fn script_text(&self) -> Option<String> {
        let stored = self.stored.map(|it| String::from_utf8_lossy(&it.bytes));
        let text = stored.map(String::from).or(self.seen.text.clone());

        text.or(self.invocation.is_wrapped.then(String::new))
    }

    pub fn directives(&self) -> Options {
        Options::of_script(&self.script_text().unwrap_or_default())
    }

    pub fn file_directives(&self) -> Options {
        Options::of_script(self.seen.text.as_deref().unwrap_or_default())
    }

    /// What its script and its command line say, as far as those are known.
    fn asked(&self) -> Options {
        let line = self.invocation.options.clone().unwrap_or_default();
        self.directives().under(&line)
    }

    fn other_options(&self) -> Options {
        let Some(remembered) = self.remembered else {
            return self.invocation.other_options().unwrap_or_default();
        };
        let Some(mut others) = self.invocation.other_options() else {
            let shown = remembered.other_options(self.job.started.is_some());
            return shown.beyond(&self.directives());
        };

        // The job may have been changed while it waited.
        let asked = self.asked().count("--ntasks");
        if let Some((asked, tasks)) = asked.zip(remembered.count("NumTasks"))
            && asked != tasks
        {
            others.set("--ntasks", tasks);
        }
        others
    }

    /// The request as the job had it in the end. It is given in full, so that what the user is shown
    /// holds whatever the script or the login's variables now say.
    fn request_options(&self, others: &Options) -> Options {
        let asked = self.asked();
        let request = self.listed(&asked).under(&asked.only(is_of_size));

        if let Some(remembered) = self.remembered {
            let mut request = request.under(&remembered.resource_options(&asked));

            // Only the command line could tell this from a site that does not count memory.
            let takes_all = remembered.setting("MinMemoryNode") == "0";
            if takes_all && self.invocation.options.is_none() && request.memory_option().is_none() {
                request.set("--mem", 0);
            }
            return request;
        }

        // Without the script, totals cannot be shared out: it may ask for any number of tasks.
        let Some(accounted) = self.accounted.filter(|_| self.script_text().is_some()) else {
            return request;
        };

        let all = self.directives().under(&request).under(others);
        let present = Request::new(all, self.job.node_count);
        request.under(&present.options_to_match(&accounted.resources(), accounted.nodes()))
    }

    /// The options for what every listing tells of a job.
    fn listed(&self, asked: &Options) -> Options {
        let job = self.job;
        let given = |name| asked.get(name).unwrap_or_default();

        let is_mangled = as_accounted(given("--job-name")) == job.name;
        let name = if is_mangled {
            given("--job-name")
        } else {
            &job.name
        };

        // A job that has started shows only the one that it got.
        let is_among = given("--partition").split(',').any(|it| it == job.queue);
        let partition = if is_among {
            given("--partition")
        } else {
            &job.queue
        };

        // The default limit of one partition would rule out those with a lower one.
        let awaits_default = job.queue.contains(',') && !asked.has("--time");
        let limit = job.time_limit;
        let limit = limit.filter(|_| !awaits_default || self.invocation.options.is_none());

        // Slurm lowers the limit of a job that has a least time.
        let time = match limit {
            Some(_) if asked.has("--time-min") && asked.has("--time") => given("--time").to_owned(),
            Some(seconds) => units::clock(seconds),
            None => given("--time").to_owned(),
        };

        let mut options = Options::default();
        for (option, value) in [
            ("--job-name", name),
            ("--partition", partition),
            ("--account", &job.account),
            ("--time", &time),
        ] {
            if !value.is_empty() {
                options.set(option, value);
            }
        }
        options
    }

    /// Without the controller's record or the script, a missing option is unknown and not a default.
    fn without_guesses(&self, mut request: JobRequest, asked: &Options) -> JobRequest {
        if self.remembered.is_some() || self.script_text().is_some() {
            return request;
        }

        request.nodes = None;
        request.resources.cpus = None;
        if !table::GPUS.iter().any(|option| asked.has(option)) {
            request.resources.gpus = None;
        }
        request
    }

    fn arguments(&self) -> Words {
        if let Some(arguments) = &self.invocation.arguments {
            return arguments.clone();
        }

        let text = self.script_text();
        let matters = text.is_none_or(|text| super::caveats::may_read_arguments(&text));
        Words {
            words: Vec::new(),
            doubt: matters.then(|| "this Slurm has no record of them".to_owned()),
        }
    }

    fn stored_source(&self) -> Option<Stored> {
        if let Some(command) = self.invocation.wrapped_command() {
            return Some(Stored::Wrapped(command.to_owned()));
        }

        Some(Stored::Printed(self.stored?.command.clone()))
    }

    fn dependencies(&self, asked: &Options) -> Dependencies {
        // They may have been changed since. The controller lists only those that are not yet met.
        let present = self.remembered.map(|it| it.setting("Dependency"));
        let present = present.filter(|text| !text.is_empty() && self.job.started.is_none());

        let text = present.or(asked.get("--dependency")).unwrap_or_default();
        let dependencies = Dependencies::parse(text);

        if dependencies.are_alternatives && self.job.started.is_some() {
            return Dependencies::default();
        }
        dependencies
    }

    fn throttle(&self, asked: &Options) -> u32 {
        let listed = self.job.array.as_ref().and_then(|array| array.limit);
        if let Some(remembered) = self.remembered {
            return remembered
                .count("ArrayTaskThrottle")
                .or(listed)
                .unwrap_or(0);
        }

        let given = asked.get("--array").and_then(|array| array.split_once('%'));
        let given = given.and_then(|(_, throttle)| digits(throttle));
        listed.or(given).unwrap_or(0)
    }

    fn tasks(&self, asked: &Options) -> Option<TaskSet> {
        self.job.array.as_ref()?;

        // The script's own list counts only if no other was given, and it is still as it was.
        let is_given = self.invocation.options.as_ref()?.has("--array");
        if !is_given && self.stored.is_none() && self.has_file_changed() {
            return None;
        }

        let list = asked.get("--array")?.split('%').next()?;
        TaskSet::parse(list.trim_matches(['[', ']']))
    }
}

/// Whether the option asks for CPUs, memory or GPUs.
fn is_of_size(name: &str) -> bool {
    name == "--cpus-per-task" || table::MEMORY.contains(&name) || table::GPUS.contains(&name)
}

fn with_doubt_of_bytes(mut words: Words) -> Words {
    let is_damaged = |word: &String| word.contains(char::REPLACEMENT_CHARACTER);

    if words.words.iter().any(is_damaged) {
        words.doubt = Some("they hold bytes that are not UTF-8".to_owned());
    }
    words
}
