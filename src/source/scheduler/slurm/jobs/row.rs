//! From the fields of one record to a job.

use super::state;
use crate::{
    model::{
        Job, JobState, RunTime, Time, WaitReason,
        units::{self, digits},
    },
    source::scheduler::slurm::{
        chains,
        fields::{self, MIB, NO_VALUE},
        gres::{self, JobGpus, Request},
        id::identity,
    },
};

/// What `squeue -O` is asked for, in the order that [`Row::new`] takes.
pub const FIELDS: [&str; 22] = [
    "JobID",
    "JobArrayID",
    "Partition",
    "UserName",
    "Account",
    "Dependency",
    "State",
    "Reason",
    "PriorityLong",
    "SubmitTime",
    "StartTime",
    "EndTime",
    "TimeLimit",
    "NumNodes",
    "NodeList",
    "NumTasks",
    "tres-alloc",
    "tres-per-node",
    "tres-per-job",
    "tres-per-task",
    "exit_code",
    "Name",
];

/// A job with no time limit can read as having one of a year.
const UNLIMITED: &str = "365-00:00:00";

/// Slurm plans as if a job with no limit ran for a year, and so expects those behind it to start
/// in the rest of that year. A start further than this from the submission is taken for such a one.
const LONGEST_TRUE_WAIT: u64 = 90 * 24 * 3600;

/// A job as `squeue` or `sacct` prints it. A field that the tool does not print is empty.
#[derive(Clone, Copy, Default)]
pub struct Row<'a> {
    /// The raw id. Each task of an array has its own.
    pub number: &'a str,
    /// The id that people use, such as `11_3`.
    pub id: &'a str,
    pub partition: &'a str,
    pub user: &'a str,
    pub account: &'a str,
    /// Such as `afterok:5(unfulfilled)`. It changes only as those jobs start and end.
    pub dependency: &'a str,
    pub state: &'a str,
    pub reason: &'a str,
    pub priority: &'a str,
    pub submit: &'a str,
    /// An estimate while the job waits.
    pub start: &'a str,
    pub end: &'a str,
    pub time_limit: &'a str,
    pub node_count: &'a str,
    pub nodes: &'a str,
    pub task_count: &'a str,
    /// The resources of the whole job, such as `cpu=4,mem=8G,gres/gpu=2`.
    pub tres: &'a str,
    pub tres_per_node: &'a str,
    pub tres_per_job: &'a str,
    pub tres_per_task: &'a str,
    pub exit_code: &'a str,
    pub name: &'a str,
}

impl<'a> Row<'a> {
    /// Names the fields of a record of [`FIELDS`].
    pub fn new(record: [&'a str; FIELDS.len()]) -> Self {
        let [
            number,
            id,
            partition,
            user,
            account,
            dependency,
            state,
            reason,
            priority,
            submit,
            start,
            end,
            time_limit,
            node_count,
            nodes,
            task_count,
            tres,
            tres_per_node,
            tres_per_job,
            tres_per_task,
            exit_code,
            name,
        ] = record;

        Self {
            number,
            id,
            partition,
            user,
            account,
            dependency,
            state,
            reason,
            priority,
            submit,
            start,
            end,
            time_limit,
            node_count,
            nodes,
            task_count,
            tres,
            tres_per_node,
            tres_per_job,
            tres_per_task,
            exit_code,
            name,
        }
    }

    /// `None` if the id is not a job's.
    pub fn job(&self) -> Option<Job> {
        let node_count = self.least_node_count();
        let gpus = self.gpus(node_count.unwrap_or(1));

        let mut job = Job {
            name: self.name.into(),
            user: self.user.into(),
            account: fields::value(self.account).into(),
            queue: self.partition.into(),
            native_state: self.state.into(),
            cpus: fields::lookup(self.tres, ',', "cpu").and_then(digits),
            gpus: Some(gpus.count),
            gpu_type: gpus.models,
            memory: self.memory(),
            nodes: fields::value(self.nodes).into(),
            node_count,
            priority: self.priority.parse().ok(),
            submitted: fields::time(self.submit),
            time_limit: self.limit_in_seconds(),
            ..identity(self.id)?
        };
        job.number = digits(self.number).unwrap_or(job.parsed_id.number);

        state::set_state(&mut job, self.state, fields::value(self.reason));
        self.set_start(&mut job);
        if job.state.is_final() {
            self.set_end(&mut job);
        } else if job.state.is_started() {
            job.run_time = self.run_time(&job);
        } else {
            job.prerequisites = chains::prerequisites(self.dependency);
        }

        Some(job)
    }

    /// A range such as `2-4` asks for at least the first.
    fn least_node_count(&self) -> Option<u32> {
        self.node_count.split('-').next().and_then(digits)
    }

    fn gpus(&self, node_count: u32) -> JobGpus {
        let task_count = digits(self.task_count)
            .filter(|&count| count < NO_VALUE)
            .unwrap_or(1);

        let requests = [
            Request::new(self.tres_per_node, node_count),
            Request::new(self.tres_per_job, 1),
            Request::new(self.tres_per_task, task_count),
        ];
        gres::of_job(self.tres, &requests)
    }

    fn memory(&self) -> Option<u64> {
        let size = fields::lookup(self.tres, ',', "mem")?;
        units::parse_bytes(size, MIB).filter(|&bytes| bytes > 0)
    }

    fn limit_in_seconds(&self) -> Option<u64> {
        if self.time_limit == UNLIMITED {
            return None;
        }

        units::parse_seconds(self.time_limit)
    }

    fn set_start(&self, job: &mut Job) {
        // Slurm gives a start time even to a job that was cancelled while it waited.
        let never_ran = job.state == JobState::Cancelled && job.nodes.is_empty();

        if job.state.is_waiting() {
            job.expected = fields::time(self.start).filter(|&start| is_believable(start, job));
        } else if !never_ran && !job.moved {
            job.started = fields::time(self.start);
        }
    }

    /// When Slurm resumes a job, it puts off the job's end by as long as that was suspended.
    fn run_time(&self, job: &Job) -> RunTime {
        if self.state == "SUSPENDED" {
            return RunTime::Unknown;
        }

        match job.deadline().zip(fields::time(self.end)) {
            Some((due, end)) if end > due && job.state != JobState::Ending => RunTime::Resumed {
                paused: units::between(due, end),
            },
            _ => RunTime::SinceStart,
        }
    }

    fn set_end(&self, job: &mut Job) {
        job.ended = fields::time(self.end);

        if job.started.is_some() {
            state::set_exit(job, self.exit_code);
        }
    }
}

/// Whether Slurm's estimate of a waiting job's `start` means anything.
fn is_believable(start: Time, job: &Job) -> bool {
    let was_asked_for = matches!(
        job.wait,
        Some(WaitReason::BeginTime | WaitReason::Reservation)
    );
    let wait = job.submitted.map(|time| units::between(time, start));

    was_asked_for || wait.is_none_or(|wait| wait <= LONGEST_TRUE_WAIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It was submitted at 1000.
    fn job(state: &str, reason: &str, start: &str) -> Job {
        let row = Row {
            id: "7",
            submit: "1000",
            state,
            reason,
            start,
            ..Row::default()
        };
        row.job().unwrap()
    }

    #[test]
    fn a_start_behind_a_job_with_no_limit_is_unknown() {
        let expected = |reason, start| job("PENDING", reason, start).expected;

        assert_eq!(expected("Resources", "31536900"), None);
        assert_eq!(expected("Priority", "31536900"), None);
        assert_eq!(expected("Resources", "605000"), Some(605_000));
        assert_eq!(expected("BeginTime", "31536900"), Some(31_536_900));
    }

    #[test]
    fn a_node_limit_may_only_mean_that_nodes_are_down() {
        let is_hopeless = |reason| job("PENDING", reason, "N/A").wait.unwrap().is_hopeless();

        assert!(!is_hopeless("PartitionNodeLimit"));
        assert!(is_hopeless("PartitionTimeLimit"));
    }

    #[test]
    fn a_revoked_copy_has_not_ended() {
        let copy = job("REVOKED", "None", "1010");

        assert!(!copy.is_over());
        assert_eq!(copy.elapsed(2000), None);
        assert_eq!(copy.situation(), "moved to another cluster");
    }
}
