//! Moving up and down on the map, where each queue starts a new line.

use super::rows::NodeList;
use std::ops::Range;

/// The map as it was last drawn.
pub struct Map<'a> {
    pub list: &'a NodeList,
    /// How many nodes fit on a line. At least one does.
    pub columns: usize,
}

impl Map<'_> {
    /// The node above `from`, or `from` itself on the first line.
    pub fn above(&self, from: usize) -> usize {
        let Some(place) = self.group_of(from) else {
            return from;
        };
        let group = &self.list.groups[place].range;

        if from >= group.start + self.columns {
            return from - self.columns;
        }
        if place == 0 {
            return from;
        }

        let above = &self.list.groups[place - 1].range;
        let column = (from - group.start) % self.columns;

        (self.last_line(above) + column).min(above.end - 1)
    }

    /// The node below `from`, or `from` itself on the last line.
    pub fn below(&self, from: usize) -> usize {
        let Some(place) = self.group_of(from) else {
            return from;
        };
        let group = &self.list.groups[place].range;

        if from < self.last_line(group) {
            return (from + self.columns).min(group.end - 1);
        }
        let Some(below) = self.list.groups.get(place + 1) else {
            return from;
        };

        let column = (from - group.start) % self.columns;

        (below.range.start + column).min(below.range.end - 1)
    }

    fn group_of(&self, node: usize) -> Option<usize> {
        let mut groups = self.list.groups.iter();

        groups.position(|group| group.range.contains(&node))
    }

    /// The first node on a group's last line.
    fn last_line(&self, group: &Range<usize>) -> usize {
        let full_lines = (group.len() - 1) / self.columns;

        group.start + full_lines * self.columns
    }
}
