//! For how long the jobs that have been suspended have run.
//!
//! Only `TimeUsed` says that. It is no field of the listing, as it would change the record of every
//! running job at every poll. So it is asked for only when the record of such a job has changed.

use super::Jobs;
use crate::{
    model::{Job, JobState, RunTime, Time, units},
    source::{
        Result,
        scheduler::slurm::{Slurm, complaints},
        succeeded,
    },
    transport::Command,
};
use foldhash::HashMap;
use std::sync::Arc;

/// Of more jobs than this, all are listed.
const MAX_NAMED: usize = 500;

/// The listed jobs that are known to have been suspended in their present run, by their numbers.
#[derive(Default)]
pub struct Suspensions(HashMap<u64, Suspended>);

struct Suspended {
    /// As the listing gave it.
    listed: Arc<Job>,
    /// With its run time. `None` until that has been read.
    timed: Option<Arc<Job>>,
}

impl Suspensions {
    /// Takes in a listing, and gives the places in it of the jobs that have been suspended.
    fn see(&mut self, jobs: &[Arc<Job>]) -> Vec<usize> {
        let mut before = std::mem::take(&mut self.0);
        let mut places = Vec::new();

        for (place, job) in jobs.iter().enumerate() {
            let earlier = if before.is_empty() {
                None
            } else {
                before.remove(&job.number)
            };
            let earlier = earlier.filter(|earlier| earlier.listed.started == job.started);
            if earlier.is_none() && job.run_time == RunTime::SinceStart {
                continue;
            }

            let suspended = match earlier {
                Some(earlier) if earlier.listed == *job => earlier,
                earlier => Suspended {
                    listed: job.clone(),
                    timed: timed_without_asking(job, earlier),
                },
            };
            self.0.insert(job.number, suspended);
            places.push(place);
        }
        places
    }

    fn untimed(&self) -> Vec<u64> {
        let untimed = self.0.iter().filter(|(_, job)| job.timed.is_none());
        let mut numbers: Vec<_> = untimed.map(|(&number, _)| number).collect();
        numbers.sort_unstable();
        numbers
    }

    /// Takes in lines of a job's number, its state and its `TimeUsed`, which were printed `now`.
    fn learn(&mut self, answer: &str, now: Time) {
        for line in answer.lines() {
            let words: Vec<_> = line.split(' ').collect();
            let &[number, state, used] = words.as_slice() else {
                continue;
            };
            let suspended = number
                .parse()
                .ok()
                .and_then(|number| self.0.get_mut(&number));
            let Some((suspended, used)) = suspended.zip(units::parse_seconds(used)) else {
                continue;
            };

            // A job whose state has changed since the listing is timed after the next one.
            if suspended.timed.is_none() && suspended.listed.native_state == state {
                suspended.timed = Some(Arc::new(Job {
                    run_time: run_time(&suspended.listed, used, now),
                    ..Job::clone(&suspended.listed)
                }));
            }
        }
    }

    /// What to show in place of a `listed` job.
    fn shown(&self, listed: &Job) -> Arc<Job> {
        let timed = self.0.get(&listed.number).and_then(|job| job.timed.clone());

        timed.unwrap_or_else(|| {
            Arc::new(Job {
                run_time: RunTime::Unknown,
                ..listed.clone()
            })
        })
    }
}

/// A site's `PrologSlurmctld` puts off the end of every job as a suspension does. So a job that ends
/// keeps the pause that it was known to have, or each ending would cost a call.
fn timed_without_asking(job: &Arc<Job>, earlier: Option<Suspended>) -> Option<Arc<Job>> {
    if matches!(job.run_time, RunTime::Resumed { .. }) {
        return Some(job.clone());
    }

    let run_time = earlier?.timed?.run_time;
    let is_ending = job.state == JobState::Ending || job.is_over();
    if !is_ending || !matches!(run_time, RunTime::Resumed { .. }) {
        return None;
    }

    Some(Arc::new(Job {
        run_time,
        ..Job::clone(job)
    }))
}

fn run_time(job: &Job, used: u64, now: Time) -> RunTime {
    let clock_runs = job.state == JobState::Running || job.native_state == "STOPPED";

    match job.started {
        Some(started) if clock_runs => RunTime::Resumed {
            paused: units::between(started, now).saturating_sub(used),
        },
        _ => RunTime::Fixed(used),
    }
}

impl Slurm {
    /// Gives those of `jobs` that have been suspended their run times.
    /// `whose` is the option of `squeue` that chose them.
    pub(super) async fn time_suspended(
        &self,
        whose: &str,
        jobs: &mut Jobs,
        suspensions: &mut Suspensions,
    ) {
        let places = suspensions.see(&jobs.value);

        let untimed = suspensions.untimed();
        if !untimed.is_empty() {
            let answer = self.read_times_used(whose, &untimed).await;
            let consequence = "the run time of suspended jobs is unknown";
            if let Some(answer) = jobs.gaps.or_doubt(answer, consequence) {
                suspensions.learn(&answer, self.host_time());
            }
        }

        for place in places {
            jobs.value[place] = suspensions.shown(&jobs.value[place]);
        }
    }

    async fn read_times_used(&self, whose: &str, numbers: &[u64]) -> Result<String> {
        let which = if numbers.len() <= MAX_NAMED {
            let numbers: Vec<_> = numbers.iter().map(u64::to_string).collect();
            format!(" -j {}", numbers.join(","))
        } else {
            String::new()
        };

        let (squeue, states) = (self.squeue(), self.every_state());
        let script = self.script(&format!(
            "{squeue} -h -t {states}{whose}{which} -o '%A %T %M'"
        ));
        let command = Command::listing(script, ":");
        let output = succeeded("squeue", self.shell.run(command).await)?;
        complaints::check("squeue", &output)?;

        Ok(output.text().into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::scheduler::slurm::jobs::Row;

    /// Job 7, which started at 1000.
    fn listing(state: &str, end: &str, time_limit: &str) -> Vec<Arc<Job>> {
        let row = Row {
            id: "7",
            state,
            start: "1000",
            end,
            time_limit,
            nodes: "n1",
            ..Row::default()
        };
        vec![Arc::new(row.job().unwrap())]
    }

    #[test]
    fn a_suspended_job_is_timed_once_and_its_clock_stands_still() {
        let mut suspensions = Suspensions::default();
        let jobs = listing("SUSPENDED", "1600", "10:00");

        assert_eq!(suspensions.see(&jobs), [0]);
        assert_eq!(suspensions.shown(&jobs[0]).elapsed(1127), None);

        suspensions.learn("Welcome\n7 SUSPENDED 0:07\n", 1127);
        let shown = suspensions.shown(&jobs[0]);
        assert_eq!(shown.elapsed(9000), Some(7));
        assert_eq!(shown.time_left(9000), Some(593));
        assert_eq!(shown.deadline(), None);

        suspensions.see(&jobs);
        assert!(suspensions.untimed().is_empty());
        assert!(Arc::ptr_eq(&shown, &suspensions.shown(&jobs[0])));
    }

    #[test]
    fn the_end_of_a_resumed_job_tells_its_pause() {
        let mut suspensions = Suspensions::default();
        let jobs = listing("RUNNING", "1720", "10:00");
        suspensions.see(&jobs);

        assert!(suspensions.untimed().is_empty());
        assert_eq!(jobs[0].elapsed(1130), Some(10));
        assert_eq!(jobs[0].deadline(), Some(1720));

        let jobs = listing("COMPLETED", "1140", "10:00");
        suspensions.see(&jobs);
        assert!(suspensions.untimed().is_empty());
        assert_eq!(suspensions.shown(&jobs[0]).elapsed(1200), Some(20));
    }

    #[test]
    fn a_job_with_no_limit_is_timed_again_when_it_resumes() {
        let mut suspensions = Suspensions::default();
        suspensions.see(&listing("SUSPENDED", "NONE", "UNLIMITED"));

        let jobs = listing("RUNNING", "NONE", "UNLIMITED");
        suspensions.see(&jobs);
        suspensions.learn("7 RUNNING 0:08", 1128);
        assert_eq!(suspensions.shown(&jobs[0]).elapsed(1130), Some(10));

        assert!(suspensions.see(&listing("PENDING", "N/A", "")).is_empty());
    }
}
