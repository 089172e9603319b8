//! Jobs that wait for one that can never start. Slurm marks only the first of such a chain.

use super::{Slurm, id};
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

/// Which jobs were stuck when their dependencies were last read.
#[derive(Default)]
pub struct Chains {
    read_at: Option<Instant>,
    /// The dependencies are read again when these change.
    blocked: Vec<Blocked>,
    stuck: HashSet<Text>,
}

/// A job that a dependency holds back.
#[derive(PartialEq)]
struct Blocked {
    id: Text,
    /// Slurm itself says that the dependency will never be met.
    has_failed: bool,
}

impl Chains {
    fn is_current(&self, blocked: &[Blocked]) -> bool {
        self.blocked == blocked && self.read_at.is_some_and(|at| at.elapsed() < CHAINS_LAST)
    }
}

fn awaits_dependency(job: &Job) -> bool {
    job.wait == Some(WaitReason::Dependency)
}

fn has_failed_dependency(job: &Job) -> bool {
    job.wait == Some(WaitReason::DependencyFailed)
}

fn blocked(jobs: &[Arc<Job>]) -> Vec<Blocked> {
    jobs.iter()
        .filter(|job| awaits_dependency(job) || has_failed_dependency(job))
        .map(|job| Blocked {
            id: job.id.clone(),
            has_failed: has_failed_dependency(job),
        })
        .collect()
}

/// What one job waits for.
struct Dependency {
    /// `afterok:5:6,after:7` needs all of its jobs, and `afterok:5?after:7` any one.
    needs_all: bool,
    on: Vec<Target>,
}

impl Dependency {
    fn parse(text: &str) -> Self {
        let mut on = Vec::new();
        let mut has_other_ways = false;

        for clause in text.split([',', '?']) {
            let (condition, ids) = clause.split_once(':').unwrap_or((clause, ""));

            // `singleton` names no job, and `aftercorr` waits task by task.
            if ids.is_empty() || condition == "aftercorr" {
                has_other_ways = true;
                continue;
            }

            on.extend(ids.split(':').map(awaited_id).filter_map(id::target));
        }

        // A job that one of those clauses may start by itself is never known to be stuck.
        let needs_all = !text.contains('?');
        if !needs_all && has_other_ways {
            on.clear();
        }

        Self { needs_all, on }
    }

    fn is_never_met(&self, never_starts: impl Fn(&Target) -> bool) -> bool {
        if self.needs_all {
            self.on.iter().any(never_starts)
        } else {
            self.on.iter().all(never_starts)
        }
    }
}

/// The id in one word of a dependency: `5(unfulfilled)`, `6_*` for a whole array, or `7+10` with a
/// delay in minutes.
pub(super) fn awaited_id(word: &str) -> &str {
    let id = word.split(['(', '+']).next().unwrap_or(word);
    id.trim_end_matches("_*")
}

/// A job, with what it waits for.
struct Dependant<'a> {
    job: &'a Job,
    dependency: &'a Dependency,
}

/// For each job's number, the jobs that wait for it.
fn dependants<'a>(
    jobs: &'a [Arc<Job>],
    dependencies: &'a HashMap<&str, Dependency>,
) -> HashMap<u64, Vec<Dependant<'a>>> {
    let mut dependants = HashMap::<u64, Vec<Dependant>>::default();

    for job in jobs.iter().filter(|job| awaits_dependency(job)) {
        let Some(dependency) = dependencies.get(job.id.as_str()) else {
            continue;
        };

        for target in &dependency.on {
            let waiting = dependants.entry(target.number).or_default();
            waiting.push(Dependant { job, dependency });
        }
    }
    dependants
}

/// The ids of the jobs that wait, directly or through others, for one whose dependency has failed.
/// `dependencies` has lines of an id and its `Dependency` field.
pub fn stuck(jobs: &[Arc<Job>], dependencies: &str) -> HashSet<Text> {
    let index = JobIndex::new(jobs);
    let dependencies: HashMap<_, _> = dependencies
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(id, text)| (id, Dependency::parse(text)))
        .collect();
    let dependants = dependants(jobs, &dependencies);

    let mut stuck = HashSet::<Text>::default();
    let mut to_visit: HashSet<u64> = jobs
        .iter()
        .filter(|job| has_failed_dependency(job))
        .map(|job| job.parsed_id.number)
        .collect();

    // Each round goes one link further down the chains.
    while !to_visit.is_empty() {
        let round = std::mem::take(&mut to_visit);
        let suspects = round.iter().filter_map(|number| dependants.get(number));

        for Dependant { job, dependency } in suspects.flatten() {
            let is_stuck = dependency.is_never_met(|target| never_starts(target, &index, &stuck));
            if !is_stuck {
                continue;
            }

            let is_new = stuck.insert(job.id.clone());
            if is_new {
                to_visit.insert(job.parsed_id.number);
            }
        }
    }
    stuck
}

/// Whether `target`, or some task of it, is known never to start.
fn never_starts(target: &Target, index: &JobIndex, stuck: &HashSet<Text>) -> bool {
    index
        .covered(target)
        .iter()
        .any(|job| has_failed_dependency(job) || stuck.contains(&job.id))
}

impl Slurm {
    /// Gives the stuck ones among `jobs` that as their reason to wait.
    /// `whose` is the option of `squeue` that chose them.
    pub(super) async fn mark_stuck(
        &self,
        whose: &str,
        jobs: &mut Partial<Vec<Arc<Job>>>,
        chains: &mut Chains,
    ) {
        if !jobs.value.iter().any(|job| has_failed_dependency(job)) {
            return;
        }

        let blocked = blocked(&jobs.value);
        let may_be_stuck = blocked.iter().any(|job| !job.has_failed);
        if may_be_stuck && !chains.is_current(&blocked) {
            let answer = self.read_dependencies(whose).await;
            let Some(dependencies) = jobs.gaps.or_doubt(answer, "more jobs may be stuck") else {
                return;
            };

            *chains = Chains {
                read_at: Some(Instant::now()),
                blocked,
                stuck: stuck(&jobs.value, &dependencies),
            };
        }

        for job in &mut jobs.value {
            if awaits_dependency(job) && chains.stuck.contains(&job.id) {
                Arc::make_mut(job).wait = Some(WaitReason::DependencyStuck);
            }
        }
    }

    async fn read_dependencies(&self, whose: &str) -> Result<String> {
        let squeue = self.squeue();
        let script = self.script(&format!("{squeue} -h -t PD{whose} -o '%i %E'"));
        let command = Command::listing(script, " ");
        let output = succeeded("squeue", self.shell.run(command).await)?;

        // This is asked only while some job has a dependency, so a true answer names one.
        let text = output.text();
        let names_a_dependency = text.contains("after") || text.contains("singleton");
        if !names_a_dependency {
            return Err(Error::unreadable("squeue", &self.info));
        }

        Ok(text.into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::scheduler::slurm::id::identity;

    fn job(id: &str, wait: WaitReason) -> Arc<Job> {
        Arc::new(Job {
            wait: Some(wait),
            ..identity(id).unwrap()
        })
    }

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

        let mut jobs = Vec::new();
        let mut dependencies = String::new();
        for (id, dependency) in waits {
            jobs.push(job(id, WaitReason::Dependency));
            dependencies += &format!("{id} {dependency}\n");
        }
        jobs.push(job("2", WaitReason::DependencyFailed));

        let expected = ["3", "4_[1-9]", "5"].into_iter().map(Text::from).collect();
        assert_eq!(stuck(&jobs, &dependencies), expected);
    }
}
