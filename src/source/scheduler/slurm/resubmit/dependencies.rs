//! The value of `--dependency`, kept whole so that a part of it can be changed.

use crate::{model::Dependency, source::scheduler::slurm::chains::awaited_id};
use std::fmt;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Dependencies {
    pub clauses: Vec<Clause>,
    /// Any one of the clauses will do.
    pub are_alternatives: bool,
}

/// One condition on one job.
#[derive(Debug, Clone, PartialEq)]
pub struct Clause {
    pub condition: String,
    /// Empty for `singleton`.
    pub id: String,
    /// In minutes, or empty.
    pub delay: String,
}

impl Dependencies {
    /// Reads what sbatch takes, and what squeue prints: `afterok:5:6,after:7_*+10(unfulfilled)`.
    pub fn parse(text: &str) -> Self {
        let mut clauses = Vec::new();

        for part in text.split([',', '?']) {
            let part = part.split('(').next().unwrap_or_default();

            match part.split_once(':') {
                Some((condition, jobs)) => {
                    clauses.extend(jobs.split(':').map(|job| Clause::new(condition, job)));
                }
                None if part == "singleton" => clauses.push(Clause::new(part, "")),
                // A bare id is the oldest form. `0` is a way to say none.
                None if part.starts_with(|c| matches!(c, '1'..='9')) => {
                    clauses.push(Clause::new("afterany", part));
                }
                None => {}
            }
        }

        Self {
            clauses,
            are_alternatives: text.contains('?'),
        }
    }

    pub fn on_jobs(&self) -> Vec<Dependency> {
        self.clauses.iter().filter_map(Clause::dependency).collect()
    }

    /// The clauses for `kept`, and those that name no job.
    pub fn only(&self, kept: &[Dependency]) -> Self {
        let is_kept = |clause: &Clause| clause.dependency().is_none_or(|own| kept.contains(&own));

        let mut fewer = self.clone();
        fewer.clauses.retain(is_kept);
        fewer
    }
}

impl Clause {
    fn new(condition: &str, job: &str) -> Self {
        let delay = job.split_once('+').map_or("", |(_, delay)| delay);

        Self {
            condition: condition.to_owned(),
            id: awaited_id(job).to_owned(),
            delay: delay.to_owned(),
        }
    }

    fn dependency(&self) -> Option<Dependency> {
        (!self.id.is_empty()).then(|| Dependency {
            condition: self.condition.as_str().into(),
            id: self.id.as_str().into(),
            must_succeed: matches!(self.condition.as_str(), "afterok" | "aftercorr"),
        })
    }
}

impl fmt::Display for Clause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.condition)?;

        if !self.id.is_empty() {
            write!(out, ":{}", self.id)?;
        }
        if !self.delay.is_empty() {
            write!(out, "+{}", self.delay)?;
        }
        Ok(())
    }
}

impl fmt::Display for Dependencies {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let clauses: Vec<_> = self.clauses.iter().map(Clause::to_string).collect();
        let separator = if self.are_alternatives { "?" } else { "," };

        out.write_str(&clauses.join(separator))
    }
}
