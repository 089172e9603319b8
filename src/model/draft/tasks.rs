//! Which of an array's tasks a rerun runs.

use super::RerunFacts;
use crate::model::{Field, Note, Objection, TaskMask, TaskSet, Typed, text};

const ALL: &str = "all";
const FAILED: &str = "failed";

/// The most that Slurm can be set to allow. It bounds the work that a typed range can cause.
const MOST_TASKS: u32 = 4_000_001;
/// A longer list is proposed as [`FAILED`], since nobody could edit it on one line.
const LONGEST_PROPOSAL: usize = 200;
/// A note cuts a longer list short.
const LONGEST_MENTION: usize = 40;

impl RerunFacts {
    pub(super) fn is_array(&self) -> bool {
        self.past.is_array || self.submission.tasks.is_some()
    }

    /// The tasks that the user's id stands for.
    pub(super) fn scope(&self) -> TaskMask {
        match &self.named {
            Some(named) if self.is_array() => TaskMask::of(named),
            _ => self.past.all.clone(),
        }
    }

    /// `None` if they are all that the id stands for, or if none is known not to have completed.
    pub(super) fn proposed_tasks(&self) -> Option<String> {
        let scope = self.scope();
        let unfinished = self.past.unfinished.shared_with(&scope);
        if !self.is_array() || unfinished.is_empty() || unfinished == scope {
            return None;
        }

        let list = unfinished.to_short_set().to_string();
        if list.len() > LONGEST_PROPOSAL {
            return Some(FAILED.to_owned());
        }
        Some(list)
    }

    /// `None` unless it is an array.
    pub(super) fn read_tasks(&self, typed: &Typed) -> Result<Option<TaskSet>, Objection> {
        let objection = |why: String| Objection::to(Field::Tasks, why);
        let given = typed.filled(Field::Tasks).map(str::trim);

        let tasks = match given {
            None => self.scope(),
            Some(ALL) => self.past.all.clone(),
            Some(FAILED) if self.is_array() => self.failed_tasks().map_err(objection)?,
            Some(FAILED) => self.failed_job().map_err(Objection::general)?,
            Some(list) if self.is_array() => read_list(list).map_err(objection)?,
            Some(_) => return Err(objection("only an array has tasks".to_owned())),
        };

        if !self.is_array() {
            return Ok(None);
        }
        if tasks.is_empty() {
            return Err(objection(
                "the list of its tasks is lost, so give one".to_owned(),
            ));
        }
        Ok(Some(tasks.to_short_set()))
    }

    fn failed_tasks(&self) -> Result<TaskMask, String> {
        let scope = self.scope();
        let unfinished = self.past.unfinished.shared_with(&scope);
        let unknown = self.past.unknown.shared_with(&scope);

        if !unfinished.is_empty() {
            Ok(unfinished)
        } else if !unknown.is_empty() {
            Err(format!(
                "none is known to have failed, and nothing tells how {} ended",
                mention(&unknown)
            ))
        } else if self.past.live.shared_with(&scope).is_empty() {
            Err("none has failed".to_owned())
        } else {
            Err("none has failed so far".to_owned())
        }
    }

    fn failed_job(&self) -> Result<TaskMask, &'static str> {
        let past = &self.past;

        if !past.unfinished.is_empty() {
            Ok(past.unfinished.clone())
        } else if !past.live.is_empty() {
            Err("the job has not failed: it is still in the queue")
        } else if !past.unknown.is_empty() {
            Err("the job is not known to have failed: nothing tells how it ended")
        } else {
            Err("the job has not failed: it completed")
        }
    }

    pub(super) fn task_notes(&self, tasks: Option<&TaskSet>) -> Vec<Note> {
        let Some(tasks) = tasks else {
            let is_live = !self.past.live.is_empty();
            let warning = "The job is still in the queue, and stays there. This adds a second one.";
            return Vec::from_iter(is_live.then(|| Note::Warning(warning.to_owned())));
        };

        let chosen = TaskMask::of(tasks);
        let mut notes = vec![Note::Info(self.choice_of(&chosen))];

        let never_started = self.past.never_started.shared_with(&chosen);
        if !never_started.is_empty() {
            notes.push(Note::Warning(format!(
                "Accounting has no record of {}, which counts as never started. But a site may \
                 also have removed old records.",
                mention(&never_started)
            )));
        }

        notes.extend(self.task_warnings(&chosen).into_iter().map(Note::Warning));
        notes
    }

    fn choice_of(&self, chosen: &TaskMask) -> String {
        let all = self.past.all.count();
        let count = text::count(chosen.count(), "task");

        if *chosen == self.past.all && all == 1 {
            "It runs its one task.".to_owned()
        } else if *chosen == self.past.all {
            format!("It runs all {count}.")
        } else if *chosen == self.past.unfinished {
            format!("It runs the {count} of {all} that did not complete.")
        } else {
            format!("It runs {count}, where the array had {all}.")
        }
    }

    fn task_warnings(&self, chosen: &TaskMask) -> Vec<String> {
        let past = &self.past;
        let mut warnings = Vec::new();

        let variables = &self.submission.script.size_variables;
        if *chosen != past.all && !variables.is_empty() {
            warnings.push(format!(
                "The script uses {}, which a rerun of other tasks changes. If it divides its work \
                 by that, these tasks will do the wrong part.",
                variables.join(" and ")
            ));
        }

        let live = past.live.shared_with(chosen);
        if !live.is_empty() {
            warnings.push(format!(
                "The queue still has {}, which will now run twice.",
                mention(&live)
            ));
        }

        let left_out = past.unknown.shared_with(&self.scope()).without(chosen);
        if !left_out.is_empty() {
            warnings.push(format!(
                "It leaves out {}, whose result is unknown.",
                mention(&left_out)
            ));
        }

        let new = chosen.without(&past.all);
        if past.may_lack_tasks && self.named.is_none() {
            warnings.push("The array may have had other tasks, which have no record.".to_owned());
        } else if !new.is_empty() && !past.may_lack_tasks {
            warnings.push(format!("The array did not have {}.", mention(&new)));
        }
        warnings
    }
}

/// Refuses what could be no array's tasks.
pub fn check_tasks(text: &str) -> Result<(), String> {
    match text.trim() {
        ALL | FAILED => Ok(()),
        list => read_list(list).map(|_| ()),
    }
}

fn read_list(list: &str) -> Result<TaskMask, String> {
    let parts: Vec<_> = list.split(',').map(str::trim).collect();
    let Some(tasks) = TaskSet::parse(&parts.join(",")) else {
        return Err(format!(
            "write them like 3,7,10-20 or 1-99:2, or as `{FAILED}` or `{ALL}`"
        ));
    };

    if tasks.count() > MOST_TASKS {
        return Err("no scheduler takes so many".to_owned());
    }
    Ok(TaskMask::of(&tasks))
}

/// `task 3`, `tasks 3,7-9`, or `250 tasks (3,7-9,…)`.
fn mention(tasks: &TaskMask) -> String {
    let list = tasks.to_short_set().to_string();
    let count = tasks.count();

    let start = list
        .get(..LONGEST_MENTION)
        .and_then(|start| start.rsplit_once(','));
    match start {
        Some((start, _)) => format!("{count} tasks ({start},…)"),
        None if count == 1 => format!("task {list}"),
        None => format!("tasks {list}"),
    }
}
