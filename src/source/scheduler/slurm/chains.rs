//! Jobs that wait for one that can never start. Slurm marks only the first of such a chain.

use super::{Slurm, actions};
use crate::{
    model::{Job, JobIndex, Target, Text, WaitReason},
    source::{Error, Partial, Result, succeeded},
    transport::Command,
};
use foldhash::{HashMap, HashSet};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

/// A user may give a job another dependency, and nothing in the listing shows that.
const CHAINS_LAST: Duration = Duration::from_secs(30);

/// The jobs that a dependency holds back, and which of them are stuck. It is asked again when those change.
#[derive(Default)]
pub struct Chains {
    read: Option<Instant>,
    waiting: Vec<(Text, Option<WaitReason>)>,
    stuck: HashSet<Text>,
}

/// What one job waits for. `afterok:5:6,after:7` needs all of them, and `afterok:5?after:7` any one.
struct Dependency {
    needs_all: bool,
    on: Vec<Target>,
}

impl Dependency {
    fn parse(text: &str) -> Self {
        let clauses = text
            .split([',', '?'])
            .map(|clause| clause.split_once(':').unwrap_or((clause, "")));
        let mut on = Vec::new();
        let mut has_other_ways = false;
        for (condition, ids) in clauses {
            // `singleton` names no job, and `aftercorr` waits task by task.
            if ids.is_empty() || condition == "aftercorr" {
                has_other_ways = true;
                continue;
            }
            let id =
                |word: &str| actions::target(word.split(['(', '+']).next()?.trim_end_matches("_*"));
            on.extend(ids.split(':').filter_map(id));
        }

        let needs_all = !text.contains('?');
        if !needs_all && has_other_ways {
            on.clear();
        }
        Self { needs_all, on }
    }
}

/// The ids of the jobs that wait, at any remove, for one whose dependency has failed.
/// `dependencies` has lines of an id and its `Dependency` field.
pub fn stuck(jobs: &[Arc<Job>], dependencies: &str) -> HashSet<Text> {
    let index = JobIndex::new(jobs);
    let dependencies: HashMap<_, _> = dependencies
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(id, text)| (id, Dependency::parse(text)))
        .collect();

    let mut dependants = HashMap::<u64, Vec<(&Job, &Dependency)>>::default();
    for job in jobs
        .iter()
        .filter(|job| job.wait == Some(WaitReason::Dependency))
    {
        let Some(dependency) = dependencies.get(job.id.as_str()) else {
            continue;
        };
        for target in &dependency.on {
            dependants
                .entry(target.number)
                .or_default()
                .push((job, dependency));
        }
    }

    let has_failed = |job: &Job| job.wait == Some(WaitReason::DependencyFailed);
    let mut stuck = HashSet::<Text>::default();
    let mut to_visit: HashSet<u64> = jobs
        .iter()
        .filter(|job| has_failed(job))
        .map(|job| job.parsed_id.number)
        .collect();
    while !to_visit.is_empty() {
        for number in std::mem::take(&mut to_visit) {
            for (job, dependency) in dependants.get(&number).into_iter().flatten() {
                let never_ends = |target| {
                    index
                        .covered(target)
                        .iter()
                        .any(|other| has_failed(other) || stuck.contains(&other.id))
                };
                let mut targets = dependency.on.iter();
                let is_stuck = if dependency.needs_all {
                    targets.any(never_ends)
                } else {
                    targets.all(never_ends)
                };
                if is_stuck && stuck.insert(job.id.clone()) {
                    to_visit.insert(job.parsed_id.number);
                }
            }
        }
    }
    stuck
}

impl Slurm {
    /// `whose` is the option that chose `jobs`.
    pub(super) async fn mark_stuck(
        &self,
        whose: &str,
        jobs: &mut Partial<Vec<Arc<Job>>>,
        chains: &mut Chains,
    ) {
        if !jobs
            .value
            .iter()
            .any(|job| job.wait == Some(WaitReason::DependencyFailed))
        {
            return;
        }

        let held_back = jobs.value.iter().filter(|job| {
            matches!(
                job.wait,
                Some(WaitReason::Dependency | WaitReason::DependencyFailed)
            )
        });
        let waiting: Vec<_> = held_back.map(|job| (job.id.clone(), job.wait)).collect();
        let is_current = waiting == chains.waiting
            && chains.read.is_some_and(|read| read.elapsed() < CHAINS_LAST);
        if !is_current
            && waiting
                .iter()
                .any(|(_, wait)| *wait == Some(WaitReason::Dependency))
        {
            let dependencies = self.read_dependencies(whose).await;
            let Some(dependencies) = jobs.gaps.or_doubt(dependencies, "more jobs may be stuck")
            else {
                return;
            };
            *chains = Chains {
                read: Some(Instant::now()),
                waiting,
                stuck: stuck(&jobs.value, &dependencies),
            };
        }

        for job in &mut jobs.value {
            if job.wait == Some(WaitReason::Dependency) && chains.stuck.contains(&job.id) {
                Arc::make_mut(job).wait = Some(WaitReason::DependencyStuck);
            }
        }
    }

    async fn read_dependencies(&self, whose: &str) -> Result<String> {
        let command = Command::listing(
            self.script(&format!("squeue --local -h -a -t PD{whose} -o '%i %E'")),
            " ",
        );
        let output = succeeded("squeue", self.shell.run(command).await)?;
        if !output.text().contains("after") && !output.text().contains("singleton") {
            return Err(Error::unreadable("squeue", &self.info));
        }
        Ok(output.text().into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::scheduler::slurm::jobs::identity;

    #[test]
    fn a_chain_is_stuck_to_its_end_unless_it_has_another_way() {
        let waits = [
            ("3", "afterok:2(unfulfilled)"),
            ("4_[1-9]", "afterany:9,after:3+10"),
            ("5", "afterok:4_*(unfulfilled)"),
            ("6", "afterok:2?afterok:9"),
            ("7", "afterok:2?singleton"),
            ("8", "afterok:9"),
            ("9", "singleton"),
        ];
        let job = |id, wait| {
            Arc::new(Job {
                wait: Some(wait),
                ..identity(id).unwrap()
            })
        };
        let mut jobs: Vec<_> = waits
            .iter()
            .map(|(id, _)| job(id, WaitReason::Dependency))
            .collect();
        jobs.push(job("2", WaitReason::DependencyFailed));

        let dependencies: String = waits
            .iter()
            .map(|(id, text)| format!("{id} {text}\n"))
            .collect();
        assert_eq!(
            stuck(&jobs, &dependencies),
            ["3", "4_[1-9]", "5"].into_iter().map(Text::from).collect()
        );
    }
}
