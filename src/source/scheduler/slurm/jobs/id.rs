//! The forms of a job's id.

use crate::{
    model::{ArrayPart, Job, Notation, ParsedId, TaskSet},
    source::scheduler::actions::digits,
};

const NOTATION: Notation = Notation {
    one: "_{}",
    several: "_[{}]",
};

/// A job with only its id filled in: `5`, `11_3`, `11_[4-20%3]` or `15+1`.
pub fn identity(id: &str) -> Option<Job> {
    let (number, rest) = id.split_at(id.find(['_', '+']).unwrap_or(id.len()));
    let mut job = Job {
        id: id.into(),
        parsed_id: ParsedId::new(digits(number)?, 0),
        ..Job::default()
    };
    if let Some(component) = rest.strip_prefix('+') {
        job.parsed_id.task = digits(component)?;
        job.leads = job.parsed_id.task == 0;
    } else if let Some(tasks) = rest.strip_prefix('_') {
        let (tasks, limit) = match tasks.strip_prefix('[') {
            Some(list) => {
                let list = list.strip_suffix(']')?;
                let (list, limit) = list
                    .split_once('%')
                    .map_or(Some((list, None)), |(list, limit)| {
                        Some((list, Some(digits(limit)?)))
                    })?;
                (TaskSet::parse(list)?, limit)
            }
            None => (TaskSet::one(digits(tasks)?), None),
        };
        job.parsed_id.task = tasks.first();
        job.array = Some(Box::new(ArrayPart {
            id: number.into(),
            tasks,
            limit,
            notation: Some(&NOTATION),
        }));
    }
    Some(job)
}
