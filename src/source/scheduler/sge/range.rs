//! The tasks of an array. `qsub -t` takes one range, and no list.

use super::record::{Record, kind};
use crate::model::{TaskMask, TaskSet};
use std::fmt;

/// Every `step`th task from `first`, up to `last` at most.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TaskRange {
    pub first: u32,
    pub last: u32,
    pub step: u32,
}

impl TaskRange {
    pub fn one(task: u32) -> Self {
        Self {
            first: task,
            last: task,
            step: 1,
        }
    }

    fn new(first: u32, last: u32, step: u32) -> Option<Self> {
        (first <= last && step > 0).then_some(Self { first, last, step })
    }

    /// `None` unless the job is an array. Any other job has the range of the one task 1.
    pub fn of(record: &Record) -> Option<Self> {
        let item = *record.list("ja_structure").first()?;
        let range = Self::new(
            item.integer("RN_min")?,
            item.integer("RN_max")?,
            item.integer("RN_step")?,
        )?;

        (record.is(kind::ARRAY) || range != Self::one(1)).then_some(range)
    }

    /// Reads `7`, `1-20` or `2-40:2`.
    pub fn parse(text: &str) -> Option<Self> {
        let (span, step) = text.split_once(':').unwrap_or((text, "1"));
        let (first, last) = span.split_once('-').unwrap_or((span, span));

        Self::new(first.parse().ok()?, last.parse().ok()?, step.parse().ok()?)
    }

    /// From the first of `tasks` to the last, by `step`.
    pub fn spanning(tasks: &TaskMask, step: u32) -> Option<Self> {
        let in_order = tasks.to_set();
        let last = in_order.to_string().rsplit([',', '-']).next()?.parse();

        Self::new(in_order.first(), last.ok()?, step)
    }

    /// The shortest range that has all of `tasks`.
    pub fn covering(tasks: &TaskMask) -> Option<Self> {
        let first = tasks.tasks().next()?;
        let last = tasks.tasks().last()?;
        let distances = tasks.tasks().map(|task| task - first);

        Self::new(first, last, distances.fold(0, common_divisor).max(1))
    }

    pub fn count(self) -> u64 {
        u64::from((self.last - self.first) / self.step) + 1
    }

    pub fn tasks(self) -> TaskSet {
        TaskSet::parse(&self.to_string()).unwrap_or_else(|| TaskSet::one(self.first))
    }
}

impl fmt::Display for TaskRange {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { first, last, step } = *self;

        match step {
            1 if first == last => write!(out, "{first}"),
            1 => write!(out, "{first}-{last}"),
            _ => write!(out, "{first}-{last}:{step}"),
        }
    }
}

/// The greatest.
fn common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}
