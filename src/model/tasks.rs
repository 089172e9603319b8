//! Sets of array tasks, kept as ranges so that a million tasks cost a few bytes.

use super::units::digits;
use rangemap::RangeInclusiveSet;
use std::{fmt, ops::RangeInclusive};

/// Bounds the work that one range with a step can cause. No scheduler allows so long an array.
const MAX_SPANS: usize = 4 << 20;
/// The most parts in a list that is written without steps.
const MAX_PARTS: usize = 5000;

/// Neighbouring tasks, with no gap between them.
type Span = RangeInclusive<u32>;

/// Every `step`th task from `first`, up to `last` at most.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Range {
    pub first: u32,
    pub last: u32,
    step: u32,
}

impl Range {
    fn without_gaps(first: u32, last: u32) -> Self {
        Self {
            first,
            last,
            step: 1,
        }
    }

    /// Reads `7`, `4-20` or `10-14:2`.
    fn parse(text: &str) -> Option<Self> {
        let (span, step) = text.split_once(':').unwrap_or((text, "1"));
        let (first, last) = span.split_once('-').unwrap_or((span, span));
        let range = Self {
            first: digits(first)?,
            last: digits(last)?,
            step: digits(step)?,
        };

        let is_valid = range.first <= range.last && range.step > 0;
        is_valid.then_some(range)
    }

    pub fn count(self) -> u32 {
        ((self.last - self.first) / self.step).saturating_add(1)
    }

    /// One span if it has no gaps, and otherwise one for each task.
    fn spans(self) -> impl Iterator<Item = Span> {
        let has_gaps = self.step > 1;
        let last_start = if has_gaps { self.last } else { self.first };
        let starts = (self.first..=last_start).step_by(self.step as usize);

        starts.take(MAX_SPANS).map(move |start| {
            let end = if has_gaps { start } else { self.last };
            start..=end
        })
    }

    pub fn contains(self, task: u32) -> bool {
        (self.first..=self.last).contains(&task) && (task - self.first).is_multiple_of(self.step)
    }

    /// Whether the two have a task in common.
    fn meets(self, other: Self) -> bool {
        let from = self.first.max(other.first);
        let to = self.last.min(other.last);
        if from > to {
            return false;
        }

        let (sparse, dense) = if self.step >= other.step {
            (self, other)
        } else {
            (other, self)
        };
        let tasks_before_overlap = (from - sparse.first).div_ceil(sparse.step);

        // Modulo `dense.step`, the tasks of `sparse` repeat after that many, so the search can end
        // there.
        (sparse.first..=to)
            .step_by(sparse.step as usize)
            .skip(tasks_before_overlap as usize)
            .take(dense.step as usize)
            .any(|task| dense.contains(task))
    }

    /// Makes `task` its last, if its tasks are then still evenly spaced. Returns whether it did.
    fn try_extend(&mut self, task: u32) -> bool {
        if task <= self.last {
            return false;
        }

        let gap = task - self.last;
        let is_single = self.first == self.last;
        if !is_single && gap != self.step {
            return false;
        }

        self.last = task;
        self.step = gap;
        true
    }
}

impl fmt::Display for Range {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { first, last, step } = *self;

        if first == last {
            write!(out, "{first}")
        } else if step == 1 {
            write!(out, "{first}-{last}")
        } else {
            write!(out, "{first}-{last}:{step}")
        }
    }
}

/// Task numbers, as in `4-20`, `10-14:2` or `6,8,22-40:2`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TaskSet(Vec<Range>);

impl TaskSet {
    pub fn one(task: u32) -> Self {
        Self(vec![Range::without_gaps(task, task)])
    }

    pub fn parse(text: &str) -> Option<Self> {
        let ranges = text.split(',').map(Range::parse).collect::<Option<_>>()?;
        Some(Self(ranges))
    }

    pub fn count(&self) -> u32 {
        self.0
            .iter()
            .map(|range| range.count())
            .fold(0, u32::saturating_add)
    }

    pub fn first(&self) -> u32 {
        self.0.first().map_or(0, |range| range.first)
    }

    /// The set as `1,3,5,9-20`, for tools that read no steps. `None` if that would be very long.
    pub fn without_steps(&self) -> Option<String> {
        let ranges: Vec<_> = self
            .spans()
            .take(MAX_PARTS + 1)
            .map(|span| Range::without_gaps(*span.start(), *span.end()))
            .collect();
        if ranges.len() > MAX_PARTS {
            return None;
        }

        Some(Self(ranges).to_string())
    }

    /// Whether the two have a task in common.
    pub fn meets(&self, other: &Self) -> bool {
        self.0
            .iter()
            .any(|ours| other.0.iter().any(|&theirs| ours.meets(theirs)))
    }

    /// What stands between its commas.
    pub(super) fn parts(&self) -> impl Iterator<Item = Self> {
        self.0.iter().map(|&range| Self(vec![range]))
    }

    pub(super) fn ranges(&self) -> &[Range] {
        &self.0
    }

    fn spans(&self) -> impl Iterator<Item = Span> {
        self.0.iter().flat_map(|range| range.spans())
    }
}

impl fmt::Display for TaskSet {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let parts: Vec<_> = self.0.iter().map(Range::to_string).collect();
        out.write_str(&parts.join(","))
    }
}

/// A set of task numbers to which tasks can be added, and from which they can be taken out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TaskMask(RangeInclusiveSet<u32>);

impl TaskMask {
    pub fn of(tasks: &TaskSet) -> Self {
        Self(tasks.spans().collect())
    }

    pub fn insert(&mut self, tasks: &TaskSet) {
        self.0.extend(tasks.spans());
    }

    pub fn remove(&mut self, tasks: &TaskSet) {
        for span in tasks.spans() {
            self.0.remove(span);
        }
    }

    pub fn count(&self) -> u64 {
        self.0
            .iter()
            .map(|span| u64::from(span.end() - span.start()) + 1)
            .sum()
    }

    /// Its tasks, written without steps.
    pub fn to_set(&self) -> TaskSet {
        let spans = self.0.iter();
        let ranges = spans.map(|span| Range::without_gaps(*span.start(), *span.end()));
        TaskSet(ranges.collect())
    }

    /// Its tasks, with a step wherever that makes the list shorter.
    pub fn to_short_set(&self) -> TaskSet {
        const FEWEST_WITH_A_STEP: u32 = 4;

        let mut joined = Vec::new();
        for span in self.0.iter() {
            push_span(&mut joined, *span.start(), *span.end());
        }

        let mut ranges = Vec::new();
        for range in joined {
            if range.count() >= FEWEST_WITH_A_STEP {
                ranges.push(range);
            } else {
                let spans = range.spans();
                ranges.extend(spans.map(|span| Range::without_gaps(*span.start(), *span.end())));
            }
        }
        TaskSet(ranges)
    }

    /// Each of its tasks, in order.
    pub fn tasks(&self) -> impl Iterator<Item = u32> {
        self.0.iter().cloned().flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The tasks that either has.
    pub fn with(&self, other: &Self) -> Self {
        Self(self.0.union(&other.0).collect())
    }

    /// The tasks that both have.
    pub fn shared_with(&self, other: &Self) -> Self {
        Self(self.0.intersection(&other.0).collect())
    }

    /// Its tasks that `other` lacks.
    pub fn without(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        for span in other.0.iter() {
            rest.0.remove(span.clone());
        }
        rest
    }

    /// Whether it has any of `tasks`.
    pub fn meets(&self, tasks: &TaskSet) -> bool {
        tasks.spans().any(|span| self.0.overlaps(&span))
    }

    /// Those of `tasks` that it has, if any.
    pub fn within(&self, tasks: &TaskSet) -> Option<TaskSet> {
        let mut ranges = Vec::new();
        for span in tasks.spans() {
            for own in self.0.overlapping(&span) {
                let first = *span.start().max(own.start());
                let last = *span.end().min(own.end());
                push_span(&mut ranges, first, last);
            }
        }

        (!ranges.is_empty()).then_some(TaskSet(ranges))
    }
}

/// Evenly spaced tasks join into one range with a step, so that their id stays short.
fn push_span(ranges: &mut Vec<Range>, first: u32, last: u32) {
    let joined = match ranges.last_mut() {
        Some(previous) if first == last => previous.try_extend(first),
        _ => false,
    };

    if !joined {
        ranges.push(Range::without_gaps(first, last));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(text: &str) -> TaskSet {
        TaskSet::parse(text).unwrap()
    }

    #[test]
    fn counts() {
        assert_eq!(set("9201-10000").count(), 800);
        assert_eq!(set("6,8,16,18,22-40:2").count(), 14);
        assert_eq!(set("0-4294967295").count(), u32::MAX);
        for bad in ["", "5-1", "1-5:0", "+1", "1-9999999999", "1,,2"] {
            assert_eq!(TaskSet::parse(bad), None, "{bad}");
        }
    }

    #[test]
    fn overlap_respects_steps() {
        assert!(set("10-14:2").meets(&set("12")));
        assert!(!set("10-14:2").meets(&set("11,13,16-20")));
        assert!(!set("0-4000000000:2").meets(&set("1-4000000001:2")));
        assert!(set("1-100:7").meets(&set("0-100:5")));
    }
}
