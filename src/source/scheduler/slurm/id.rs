//! The forms of a job's id.

use crate::model::{ArrayPart, Job, Notation, ParsedId, Target, TaskSet, units::digits};

const NOTATION: Notation = Notation {
    one: "_{}",
    several: "_[{}]",
};

/// A job with only its id filled in.
///
/// The id names a plain job (`5`), a task of an array (`11_3`), an array's waiting tasks with its
/// throttle (`11_[4-20%3]`), or a component of a heterogeneous job (`15+1`).
pub fn identity(id: &str) -> Option<Job> {
    let number_end = id.find(['_', '+']).unwrap_or(id.len());
    let (number, suffix) = id.split_at(number_end);
    let mut job = Job {
        id: id.into(),
        parsed_id: ParsedId::new(digits(number)?, 0),
        ..Job::default()
    };

    if let Some(component) = suffix.strip_prefix('+') {
        job.parsed_id.task = digits(component)?;
        job.leads = job.parsed_id.task == 0;
    } else if let Some(tasks) = suffix.strip_prefix('_') {
        let array = array_part(number, tasks)?;
        job.parsed_id.task = array.tasks.first();
        job.array = Some(Box::new(array));
    }

    Some(job)
}

/// What an id names, or `None` if it is not one of Slurm's.
pub fn target(id: &str) -> Option<Target> {
    let job = identity(id)?;

    // The first component of a heterogeneous job stands for all of them.
    let is_later_component = id.contains('+') && !job.leads;
    let tasks = match job.array {
        Some(array) => Some(array.tasks),
        None if is_later_component => Some(TaskSet::one(job.parsed_id.task)),
        None => None,
    };

    Some(Target {
        id: id.into(),
        number: job.parsed_id.number,
        server: Default::default(),
        tasks,
    })
}

/// Whether a tool has left out the end of an array's list of tasks.
pub fn is_cut(id: &str) -> bool {
    id.contains("_[") && (!id.ends_with(']') || id.contains(".."))
}

/// The id of those tasks that a cut id names for certain.
pub fn without_cut_end(id: &str) -> Option<String> {
    // The last item may have lost digits, or the end of its range.
    let before_dots = id.split('.').next()?;
    let (whole_items, _) = before_dots.rsplit_once([',', '%'])?;
    Some(format!("{whole_items}]"))
}

/// Whether a job was submitted to a federation, which keeps the number of its first cluster in
/// the top six bits of its id.
pub fn is_federated(number: u64) -> bool {
    number >= 1 << 26
}

/// `text` is what follows the underscore: `3` or `[4-20%3]`.
fn array_part(number: &str, text: &str) -> Option<ArrayPart> {
    let mut limit = None;
    let tasks = match text.strip_prefix('[') {
        Some(bracketed) => {
            let mut list = bracketed.strip_suffix(']')?;
            if let Some((ranges, throttle)) = list.split_once('%') {
                list = ranges;
                limit = Some(digits(throttle)?);
            }
            TaskSet::parse(list)?
        }
        None => TaskSet::one(digits(text)?),
    };

    Some(ArrayPart {
        id: number.into(),
        tasks,
        limit,
        notation: Some(&NOTATION),
    })
}
