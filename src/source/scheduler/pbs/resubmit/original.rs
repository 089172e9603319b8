//! From what is recorded of a job to its submission.

use super::{arguments, directives::Directives, options, script_path, write::SubmitWriter};
use crate::{
    model::{Dependency, Field, Job, Resources, Submission, Text, Words},
    source::scheduler::{
        pbs::{
            Flavour, depend,
            details::submission::{ScriptPath, variable},
            jobs,
            record::Record,
            request::{Request, Site, Style},
        },
        recorded::Recorded,
        script_file::Seen,
    },
};
use std::sync::Arc;

/// What a job asks of its nodes if it has no `select`.
const JOB_WIDE_RESOURCES: [&str; 6] = ["ncpus", "mem", "vmem", "nodes", "host", "arch"];

const GUESSED_PATH: &str =
    "The script's path is a guess: with -d or -w, TORQUE does not record where qsub ran.";
const FROM_STDIN: &str = "Its script came from stdin, and PBS does not show its copy.";
const THROTTLE_IN_SCRIPT: &str = "its script sets max_run_subjobs, and PBS refuses a second value";

pub struct Original<'a> {
    pub site: Site<'a>,
    /// The job, or the whole of its array.
    pub whole: &'a Job,
    /// That of `whole`.
    pub record: &'a Record<'a>,
    /// The record that has the request.
    pub requested: &'a Record<'a>,
    pub recorded: &'a Recorded,
    /// The routing queue that it came through.
    pub entrance: Option<Text>,
}

impl Original<'_> {
    /// `None` if a record cannot be read.
    pub fn into_submission(self, seen: Seen) -> Option<Submission> {
        let directives = Directives::of(seen.text.as_deref().unwrap_or_default());
        let script_has_throttle = directives.sets("max_run_subjobs");

        let mut request = self.request(&directives)?;
        if script_has_throttle {
            request.fix(Field::Throttle, THROTTLE_IN_SCRIPT);
        }

        let program = arguments::program(self.record);
        let mut script = seen.script;
        script.is_stored = program.is_some();

        let mut caveats = seen.caveats;
        caveats.extend(self.caveats(&request, &directives));

        Some(Submission {
            request: request.shown.clone(),
            directory: seen.directory,
            script,
            arguments: match self.site.flavour {
                Flavour::Torque => arguments::of_torque(self.record),
                Flavour::OpenPbs => arguments::of_openpbs(self.record),
            },
            options: self.options(&request, &directives),
            tasks: self.whole.array.as_ref().map(|array| array.tasks.clone()),
            dependencies: self.dependencies(),
            caveats,
            writer: Arc::new(SubmitWriter {
                request,
                program,
                directory_option: self.directory_option(&directives),
                script_has_throttle,
            }),
        })
    }

    fn request(&self, directives: &Directives) -> Option<Request> {
        let mut job = jobs::job(self.requested, self.site.flavour, self.site.gpu_resource)?;
        job.array = self.whole.array.clone();
        if let Some(entrance) = &self.entrance {
            job.queue = entrance.clone();
        }

        Some(Request::read(
            self.requested,
            &job,
            self.site,
            self.style(directives),
        ))
    }

    /// The rerun must ask as its script and its other options do.
    fn style(&self, directives: &Directives) -> Style {
        let is_set = |key: &str| {
            directives.sets(key) || options::value_in_lists(self.recorded, "-l", key).is_some()
        };
        let is_job_wide =
            JOB_WIDE_RESOURCES.into_iter().any(is_set) || is_set(self.site.gpu_resource);

        // The server packs a job for which it has made the `select` itself.
        let is_packed = self.record.find("Resource_List", "place") == Some("pack");

        if is_set("select") || is_set("place") {
            Style::Select
        } else if is_job_wide || is_packed {
            Style::JobWide
        } else {
            Style::Select
        }
    }

    fn has_option(&self, option: &str) -> bool {
        self.recorded
            .options
            .iter()
            .any(|given| given.name == option)
    }

    fn directory_option(&self, directives: &Directives) -> Option<&'static str> {
        if self.site.flavour == Flavour::OpenPbs {
            None
        } else if variable(self.record, "PBS_O_INITDIR").is_some() {
            Some("-d")
        } else {
            (self.has_option("-w") || directives.has_option("-w")).then_some("-w")
        }
    }

    fn options(&self, request: &Request, directives: &Directives) -> Words {
        let resources = request.resource_list(&Resources::default());
        let resources = resources.unwrap_or_default();
        let logs = self.absolute_logs(directives);

        let is_set_anew = |name: &str| {
            name == request.account_option
                || logs.iter().any(|(option, _)| *option == name)
                || resources.iter().any(|list| options::list_sets(list, name))
        };
        let mut others =
            options::others(self.recorded, self.record, self.site.flavour, is_set_anew);

        for (option, path) in &logs {
            others.words.extend([(*option).to_owned(), path.clone()]);
        }
        others
    }

    /// The values of `-o` and `-e`, where the rerun starts from another folder than `qsub` did. A
    /// relative path would then lead elsewhere.
    fn absolute_logs(&self, directives: &Directives) -> Vec<(&'static str, String)> {
        let mut logs = Vec::new();
        if self.directory_option(directives).is_none() {
            return logs;
        }

        for (option, key, letter) in [("-o", "Output_Path", 'o'), ("-e", "Error_Path", 'e')] {
            if !self.has_option(option) && !directives.has_option(option) {
                continue;
            }

            // To a folder, TORQUE has added a name with the old job's number.
            let path = options::log_path(self.record, key);
            let path = match path.rfind('/') {
                Some(slash) if path.ends_with(&format!(".{letter}{}", self.whole.number)) => {
                    &path[..=slash]
                }
                _ => path,
            };
            logs.push((option, path.to_owned()));
        }
        logs
    }

    /// The server takes a dependency off the record once it is met.
    fn dependencies(&self) -> Vec<Dependency> {
        let pending = depend::dependencies(self.record);
        if !pending.is_empty() {
            return pending;
        }

        depend::parse(&self.submitted_dependencies())
    }

    fn submitted_dependencies(&self) -> String {
        options::value_in_lists(self.recorded, "-W", "depend").unwrap_or_default()
    }

    fn caveats(&self, request: &Request, directives: &Directives) -> Vec<String> {
        let submitted = self.submitted_dependencies();
        let is_other_kind = |clause: &str| !clause.starts_with("after");
        let is_openpbs = self.site.flavour == Flavour::OpenPbs;

        let had_environment = self.has_option("-V") || directives.has_option("-V");

        let conditional = [
            (
                !had_environment,
                "The environment of the shell that submitted it is lost, so PBS_O_PATH and the \
                 like are those of hpctop's login.",
            ),
            (
                had_environment,
                "With -V it had the environment of the shell that submitted it, which is lost. \
                 The new job gets that of hpctop's login.",
            ),
            (
                directives.inherits_a_variable(),
                "A `#PBS -v` line took a value from the shell that submitted it, which is lost. \
                 Give it in the options, as -v NAME=VALUE.",
            ),
            (
                self.has_option("-h"),
                "It was submitted with a hold, and the new job is not.",
            ),
            (
                self.has_option("-a"),
                "Its time to start, from -a, is dropped.",
            ),
            (
                submitted.split_terminator(',').any(is_other_kind),
                "Its dependencies that are not of an `after` kind are dropped.",
            ),
            (
                directives.sets("depend"),
                "Its script has a dependency in a #PBS line, which holds for the new job too.",
            ),
            (
                is_openpbs && request.shown.throttle > Some(0),
                "PBS takes one range of tasks for an array. If there are several, each has the \
                 throttle.",
            ),
        ];

        let holding = conditional.into_iter().filter(|(holds, _)| *holds);
        let holding = holding.map(|(_, caveat)| caveat.to_owned());
        self.script_caveat().into_iter().chain(holding).collect()
    }

    fn script_caveat(&self) -> Option<String> {
        if let Some(program) = arguments::program(self.record) {
            return Some(format!(
                "It ran the program {program} in place of a script."
            ));
        }

        match script_path(self.record, self.recorded) {
            Some(ScriptPath::Known(_)) => None,
            Some(ScriptPath::Guessed(_)) => Some(GUESSED_PATH.to_owned()),
            None => Some(FROM_STDIN.to_owned()),
        }
    }
}
