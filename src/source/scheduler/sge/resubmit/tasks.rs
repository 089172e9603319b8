//! Runs any set of an array's tasks as one job, although `qsub -t` takes only a range.
//!
//! The range is submitted on hold, its other tasks are deleted, and the rest are released. A job
//! for each run of tasks would not share the throttle, and would tell the script another range.

use crate::{
    model::{Field, Objection, TaskMask, TaskSet},
    source::scheduler::sge::{range::TaskRange, record::Record},
};

/// The name in a job's context under which it notes the tasks that it has kept. The deleted ones
/// leave no record, so a later rerun would otherwise take them for tasks that never started.
pub const MARK: &str = "hpctop_tasks";

/// A comma would end the note.
const SEPARATOR: &str = "+";

/// A longer note is left without its value.
const MAX_MARK_BYTES: usize = 1000;

/// Far above any cell's `max_aj_tasks`. It bounds the work on each key.
pub const MAX_TASKS: u64 = 2_000_000;

/// Passes on only the line of `qsub -terse` that names an array. A site's banner must not reach
/// `qdel`, which would take its words for the names of jobs.
const FIND_ID: &str = r"grep -Exm1 '[0-9]+\.[0-9-]+:[0-9]+'";

/// A range to submit, and what of it must not run.
#[derive(Debug)]
pub struct Cut {
    range: TaskRange,
    kept: TaskSet,
    deleted: Option<TaskSet>,
}

impl Cut {
    /// The `old` range's step is kept wherever `tasks` are among it. If `keeps_range`, so are its
    /// ends.
    pub fn new(
        tasks: &TaskSet,
        old: Option<TaskRange>,
        keeps_range: bool,
    ) -> Result<Self, Objection> {
        let too_many = || {
            let reason = format!("they must lie within a range of {MAX_TASKS}");
            Objection::to(Field::Tasks, reason)
        };
        if u64::from(tasks.count()) > MAX_TASKS {
            return Err(too_many());
        }

        let wanted = TaskMask::of(tasks);
        let holds_all = |range: &TaskRange| {
            range.count() <= MAX_TASKS && wanted.without(&TaskMask::of(&range.tasks())).is_empty()
        };

        let range = match old.filter(holds_all) {
            Some(old) if keeps_range => Some(old),
            Some(old) => TaskRange::spanning(&wanted, old.step),
            // The user has written a range of their own, perhaps with a step.
            None => TaskRange::parse(&tasks.to_string()).or(TaskRange::spanning(&wanted, 1)),
        };
        let range = range.filter(holds_all).ok_or_else(too_many)?;
        if range.first == 0 {
            return Err(Objection::to(
                Field::Tasks,
                "Grid Engine counts them from 1",
            ));
        }

        let deleted = TaskMask::of(&range.tasks()).without(&wanted);
        Ok(Self {
            range,
            kept: wanted.to_short_set(),
            deleted: (!deleted.is_empty()).then(|| deleted.to_short_set()),
        })
    }

    /// Those of `qsub`.
    pub fn options(&self) -> Vec<String> {
        let mut words = vec!["-t".to_owned(), self.range.to_string()];
        if self.deleted.is_none() {
            return words;
        }

        let kept = self.kept.to_string().replace(',', SEPARATOR);
        let mark = if kept.len() <= MAX_MARK_BYTES {
            format!("{MARK}={kept}")
        } else {
            MARK.to_owned()
        };

        words.extend(["-h".to_owned(), "-ac".to_owned(), mark]);
        words
    }

    /// `qsub` with what must follow it. The line prints the id only once all is done.
    pub fn around(&self, qsub: &str, stays_held: bool) -> String {
        let Some(deleted) = &self.deleted else {
            return qsub.to_owned();
        };

        // `qdel 16.2,4` would delete job 4.
        let ids = format!("$job.{deleted}").replace(',', " $job.");
        let release = if stays_held { "" } else { " && qrls $job" };

        format!("job=$({qsub} | {FIND_ID}) && job=${{job%.*}} && qdel {ids}{release} && echo $job")
    }
}

/// Whether `line` has been through [`Cut::around`], and got steps there.
pub fn has_steps(line: &str) -> bool {
    line.contains(FIND_ID)
}

/// The tasks in the value of [`MARK`].
pub fn marked(value: &str) -> Option<TaskSet> {
    TaskSet::parse(&value.replace(SEPARATOR, ","))
}

/// Those of a job's `range` that it was submitted for. `None` if they were too many to note.
pub fn meant_to_run(record: &Record, range: TaskRange) -> Option<TaskSet> {
    let mut context = record.list("context").into_iter();

    match context.find(|item| item.text("VA_variable") == MARK) {
        Some(mark) => marked(&mark.text("VA_value")),
        None => Some(range.tasks()),
    }
}
