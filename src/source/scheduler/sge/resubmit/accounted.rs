//! What accounting keeps of a submission: the request, and on Univa's and Altair's the command.

use super::{
    options::Options,
    original::{Original, Program},
    tasks::MAX_TASKS,
};
use crate::{
    model::{Job, TaskMask, TaskSet, Text, Time, Words, units::digits},
    source::{
        Error, HistoryQuery, Result, Scheduler,
        scheduler::sge::{
            GridEngine,
            history::{self, Record},
            range::TaskRange,
            request::{Parallel, Request},
        },
    },
};
use std::collections::BTreeMap;

const MAX_JOBS: usize = 10_000;

/// What `qrsh`, `qlogin` and `qsh` call a job that has neither a name nor a command.
const INTERACTIVE_NAMES: [&str; 3] = ["QRLOGIN", "QLOGIN", "INTERACTIVE"];

const LOST_ARGUMENTS: &str = "Grid Engine forgets them when a job ends";
const SKIPPED_TASKS: &str = "Some of its tasks have no accounting record. They are taken to have \
    been deleted on purpose, as by a partial rerun, and run only if you name them.";
const LOST_REQUESTS: &str = "accounting has not kept its requests (-l)";
const LOST_SUBMISSION: &str = "Grid Engine forgets a job's script, arguments, directory and \
    environment when it ends, and options such as -o and -tc that no `#$` line gives. The dashboard \
    saves those of the jobs that it sees in the queue.";

/// Notes on the user's jobs in the answers of `qacct` so far. It reads its whole file for each
/// question, so it is not asked again.
#[derive(Default)]
pub struct AccountingNotes(BTreeMap<u64, Note>);

/// What the tasks of an array share.
#[derive(Debug, Clone)]
pub struct Note {
    owner: Text,
    submitted: Option<Time>,
    name: String,
    project: String,
    account: String,
    /// The options by which the scheduler tells kinds of jobs apart. Some releases print none.
    category: String,
    granted: Option<Parallel>,
    directory: String,
    command: String,
    /// Those that have a record.
    tasks: TaskMask,
}

impl AccountingNotes {
    /// Takes in the jobs of `user` in an answer of `qacct -j`.
    pub fn learn(&mut self, text: &str, user: &str) {
        let mut jobs = BTreeMap::<u64, Note>::new();

        for record in history::records(text).filter(|record| record.get("owner") == user) {
            let Some(number) = digits(record.get("jobnumber")) else {
                continue;
            };

            // The newest record comes first. An older job may have had the same number.
            let note = jobs.entry(number).or_insert_with(|| Note::of(record));
            let submitted = record.time("qsub_time");
            let is_same_job = submitted.zip(note.submitted).is_none_or(|(a, b)| a == b);
            if is_same_job && let Some(task) = digits(record.get("taskid")) {
                note.tasks.insert(&TaskSet::one(task));
            }
        }

        for (number, mut note) in jobs {
            // An answer may have only the tasks that ended since the one before.
            if let Some(earlier) = self.0.get(&number)
                && earlier.submitted == note.submitted
            {
                note.tasks = note.tasks.with(&earlier.tasks);
            }
            self.0.insert(number, note);
        }
        while self.0.len() > MAX_JOBS {
            self.0.pop_first();
        }
    }

    pub fn of(&self, job: &Job) -> Option<&Note> {
        let note = self.0.get(&job.number)?;
        note.original().is_of(job).then_some(note)
    }
}

impl Note {
    fn of(record: Record) -> Self {
        let environment = record.name("granted_pe");

        Self {
            owner: record.get("owner").into(),
            submitted: record.time("qsub_time"),
            name: record.get("jobname").to_owned(),
            project: record.name("project").to_owned(),
            account: record.name("account").to_owned(),
            category: record.get("category").to_owned(),
            granted: (!environment.is_empty()).then(|| Parallel {
                environment: environment.to_owned(),
                slots: record.get("slots").to_owned(),
            }),
            directory: record.get("cwd").to_owned(),
            command: record.name("submit_cmd").to_owned(),
            tasks: TaskMask::default(),
        }
    }

    /// Without what only its command line tells.
    pub fn original(&self) -> Original {
        let category = Category::parse(&self.category);
        let range = TaskRange::covering(&self.tasks);

        let mut options = category.options;
        options.add_account(&self.account);
        options.add_wishes(&category.soft_resources, &category.soft_queues);
        if self.category.is_empty() {
            options.0.doubt = Some(LOST_REQUESTS.to_owned());
        }

        Original {
            owner: self.owner.clone(),
            submitted: self.submitted,
            request: Request {
                name: self.name.clone(),
                resources: category.resources,
                queues: category.queues,
                project: self.project.clone(),
                parallel: category.parallel.or_else(|| self.granted.clone()),
                throttle: range.map(|_| 0),
            },
            program: if category.is_immediate || INTERACTIVE_NAMES.contains(&self.name.as_str()) {
                Program::Interactive
            } else {
                Program::Unknown
            },
            arguments: Words {
                words: Vec::new(),
                doubt: Some(LOST_ARGUMENTS.to_owned()),
            },
            options: options.0,
            directory: (self.directory.starts_with('/')).then(|| self.directory.clone()),
            range,
            ..Original::default()
        }
    }

    /// Works out an array's range and tasks. Those that have `departed` from the queue include the
    /// ones that were deleted before they started, and so have no record.
    pub fn guess_tasks(&self, original: &mut Original, departed: &TaskMask) {
        let Some(last_started) = self.tasks.tasks().last() else {
            return;
        };

        original.range = TaskRange::covering(&self.tasks.with(departed));
        original.caveats.extend(original.range.map(|range| {
            format!("Its range is taken to be {range}, from the tasks that are still known.")
        }));

        // Tasks start in order, so an array that was only cancelled has skipped none.
        let first_deleted = departed.without(&self.tasks).tasks().next();
        if first_deleted.is_some_and(|task| task < last_started) {
            original.tasks = Some(self.tasks.to_short_set());
            original.caveats.push(SKIPPED_TASKS.to_owned());
        }
    }
}

/// The field `category`, such as `-u ana -q all.q -l h_rt=60 -soft -l fast=TRUE -pe smp 4`.
#[derive(Default)]
struct Category {
    resources: Vec<(String, String)>,
    queues: Vec<String>,
    soft_resources: Vec<(String, String)>,
    soft_queues: Vec<String>,
    parallel: Option<Parallel>,
    /// `-now y`, which is the default of the interactive tools alone.
    is_immediate: bool,
    options: Options,
}

impl Category {
    fn parse(text: &str) -> Self {
        let mut category = Self::default();
        let mut is_soft = false;

        let mut words = text.split_whitespace();
        while let Some(option) = words.next() {
            let mut value = || words.next().unwrap_or_default();

            match option {
                "-soft" => is_soft = true,
                "-hard" => is_soft = false,
                "-l" if is_soft => category.soft_resources.extend(requests(value())),
                "-l" => category.resources.extend(requests(value())),
                "-q" if is_soft => category.soft_queues.extend(items(value())),
                "-q" => category.queues.extend(items(value())),
                "-pe" => {
                    let environment = value().to_owned();
                    let slots = value().to_owned();
                    category.parallel = Some(Parallel { environment, slots });
                }
                "-I" => category.is_immediate = value() == "y",
                "-masterq" | "-ckpt" | "-ar" => category.options.add(option, value()),
                _ => {}
            }
        }

        category
    }
}

fn items(list: &str) -> impl Iterator<Item = String> {
    list.split(',').map(str::to_owned)
}

fn requests(list: &str) -> impl Iterator<Item = (String, String)> {
    list.split(',').map(|request| {
        let (name, value) = request.split_once('=').unwrap_or((request, "TRUE"));
        (name.to_owned(), value.to_owned())
    })
}

impl GridEngine {
    pub(super) async fn original_from_accounting(&self, job: &Job) -> Result<Original> {
        let note = self.accounting_note(job).await?;
        let mut original = note.original();

        if note.command.is_empty() {
            original.caveats.push(LOST_SUBMISSION.to_owned());
        } else {
            self.add_command_line(&mut original, &note.command).await?;
        }

        if original.range.is_some() && original.tasks.is_none() {
            note.guess_tasks(&mut original, &self.departed_tasks(job).await);
        }
        Ok(original)
    }

    /// Those of the array of `job` that the cell still lists as finished, if it keeps any.
    async fn departed_tasks(&self, job: &Job) -> TaskMask {
        let departed = self.read_departed_jobs(&job.user).await.unwrap_or_default();
        let of_array = departed.iter().filter(|other| other.number == job.number);

        let mut tasks = TaskMask::default();
        for array in of_array.filter_map(|other| other.array.as_ref()) {
            if tasks.count() + u64::from(array.tasks.count()) <= MAX_TASKS {
                tasks.insert(&array.tasks);
            }
        }
        tasks
    }

    async fn accounting_note(&self, job: &Job) -> Result<Note> {
        let noted = async || self.accounting_notes.lock().await.of(job).cloned();
        if let Some(note) = noted().await {
            return Ok(note);
        }

        if let Some(target) = self.target(&job.number.to_string()) {
            self.read_history(HistoryQuery::Job(&target)).await?;
        }

        noted().await.ok_or_else(|| {
            let why = "Grid Engine has forgotten it, and accounting has no record of it yet";
            Error::Refused(why.to_owned())
        })
    }
}
