//! Sets of array tasks, kept as ranges so that a million tasks cost a few bytes.

use rangemap::RangeInclusiveSet;
use std::{fmt, ops::RangeInclusive};

/// Task numbers, as in `4-20`, `10-14:2` or `6,8,22-40:2`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TaskSet(Vec<Range>);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Range {
    pub first: u32,
    pub last: u32,
    step: u32,
}

impl Range {
    /// Its runs of neighbouring tasks. No scheduler allows an array as long as the bound.
    fn spans(self) -> impl Iterator<Item = RangeInclusive<u32>> {
        const MAX_SPANS: usize = 4 << 20;
        let is_solid = self.step == 1;
        let starts = (self.first..=if is_solid { self.first } else { self.last })
            .step_by(self.step as usize);
        starts
            .take(MAX_SPANS)
            .map(move |start| start..=if is_solid { self.last } else { start })
    }

    pub fn contains(self, task: u32) -> bool {
        (self.first..=self.last).contains(&task) && (task - self.first).is_multiple_of(self.step)
    }

    fn meets(self, other: Self) -> bool {
        let (from, to) = (self.first.max(other.first), self.last.min(other.last));
        if from > to {
            return false;
        }
        let (wide, fine) = if self.step >= other.step {
            (self, other)
        } else {
            (other, self)
        };
        // The remainders repeat after `fine.step` strides, so the search can end there.
        (wide.first..=to)
            .step_by(wide.step as usize)
            .skip((from - wide.first).div_ceil(wide.step) as usize)
            .take(fine.step as usize)
            .any(|task| fine.contains(task))
    }
}

impl TaskSet {
    pub fn one(task: u32) -> Self {
        Self(vec![Range {
            first: task,
            last: task,
            step: 1,
        }])
    }

    pub fn parse(text: &str) -> Option<Self> {
        let number = |text: &str| {
            text.bytes()
                .all(|byte| byte.is_ascii_digit())
                .then(|| text.parse().ok())?
        };
        let range = |part: &str| {
            let (span, step) = part.split_once(':').unwrap_or((part, "1"));
            let (first, last) = span.split_once('-').unwrap_or((span, span));
            let range = Range {
                first: number(first)?,
                last: number(last)?,
                step: number(step)?,
            };
            (range.first <= range.last && range.step > 0).then_some(range)
        };
        text.split(',').map(range).collect::<Option<_>>().map(Self)
    }

    pub fn count(&self) -> u32 {
        let size = |range: &Range| ((range.last - range.first) / range.step).saturating_add(1);
        self.0.iter().map(size).fold(0, u32::saturating_add)
    }

    pub fn first(&self) -> u32 {
        self.0.first().map_or(0, |range| range.first)
    }

    /// The set as `1,3,5,9-20`, for tools that read no steps. `None` if that would be very long.
    pub fn without_steps(&self) -> Option<String> {
        const MAX_PARTS: usize = 5000;
        let parts = self.spans().map(|span| {
            Range {
                first: *span.start(),
                last: *span.end(),
                step: 1,
            }
            .to_string()
        });
        let parts: Vec<_> = parts.take(MAX_PARTS + 1).collect();
        (parts.len() <= MAX_PARTS).then(|| parts.join(","))
    }

    pub(super) fn ranges(&self) -> &[Range] {
        &self.0
    }

    fn spans(&self) -> impl Iterator<Item = RangeInclusive<u32>> {
        self.0.iter().flat_map(|range| range.spans())
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.0
            .iter()
            .any(|ours| other.0.iter().any(|&theirs| ours.meets(theirs)))
    }
}

impl fmt::Display for Range {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self { first, last, .. } if first == last => write!(out, "{first}"),
            Self {
                first,
                last,
                step: 1,
            } => write!(out, "{first}-{last}"),
            Self { first, last, step } => write!(out, "{first}-{last}:{step}"),
        }
    }
}

impl fmt::Display for TaskSet {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(
            &self
                .0
                .iter()
                .map(Range::to_string)
                .collect::<Vec<_>>()
                .join(","),
        )
    }
}

/// Task numbers that are added and taken out one by one.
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
        tasks.spans().for_each(|span| self.0.remove(span));
    }

    pub fn count(&self) -> u64 {
        self.0
            .iter()
            .map(|span| u64::from(span.end() - span.start()) + 1)
            .sum()
    }

    pub fn meets(&self, tasks: &TaskSet) -> bool {
        tasks.spans().any(|span| self.0.overlaps(&span))
    }

    /// Those of `tasks` that it has, if any.
    pub fn within(&self, tasks: &TaskSet) -> Option<TaskSet> {
        let mut ranges: Vec<Range> = Vec::new();
        for span in tasks.spans() {
            for own in self.0.overlapping(&span) {
                let (first, last) = (*span.start().max(own.start()), *span.end().min(own.end()));

                // Evenly spaced tasks become one range again, so that their id stays short.
                match ranges
                    .last_mut()
                    .filter(|before| first == last && first > before.last)
                {
                    Some(before) if before.first == before.last => {
                        (before.last, before.step) = (first, first - before.first)
                    }
                    Some(before) if first - before.last == before.step => before.last = first,
                    _ => ranges.push(Range {
                        first,
                        last,
                        step: 1,
                    }),
                }
            }
        }
        (!ranges.is_empty()).then_some(TaskSet(ranges))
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
