//! One entry of a scheduler's queue.

use super::{Prerequisite, TaskSet, Text, Time, WaitReason, hostlist, units};
use std::sync::Arc;

/// A listing. Listings share their jobs, so that an unchanged one is not parsed or stored twice.
pub type Jobs = Arc<Vec<Arc<Job>>>;

/// The states are in the order in which a table sorts them.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
pub enum JobState {
    Error,
    Running,
    Suspended,
    Ending,
    Pending,
    Held,
    #[default]
    Unknown,
    Failed,
    Cancelled,
    Completed,
}

impl JobState {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_waiting(self) -> bool {
        matches!(self, Self::Pending | Self::Held | Self::Error)
    }

    pub fn is_started(self) -> bool {
        matches!(self, Self::Running | Self::Suspended | Self::Ending)
    }

    pub fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Cancelled)
    }
}

/// Which tasks of which array an entry stands for.
#[derive(Debug, Clone, PartialEq)]
pub struct ArrayPart {
    /// The id that names the whole array in an action.
    pub id: Text,
    pub tasks: TaskSet,
    /// How many tasks may run at once.
    pub limit: Option<u32>,
    /// `None` if the scheduler has no id for only some of an entry's tasks.
    pub notation: Option<&'static Notation>,
}

/// What follows an array's id in the id of one task, and of several. `{}` stands for the tasks.
#[derive(Debug, PartialEq)]
pub struct Notation {
    pub one: &'static str,
    pub several: &'static str,
}

impl ArrayPart {
    /// The id that names these `tasks` of the array, if the scheduler has one.
    pub fn id_of(&self, tasks: &TaskSet) -> Option<Text> {
        let notation = self.notation?;
        let pattern = if tasks.count() == 1 {
            notation.one
        } else {
            notation.several
        };

        let suffix = pattern.replace("{}", &tasks.to_string());
        Some(self.id.clone() + &suffix)
    }

    /// As [`Self::id_of`], for the user to paste. Where no bracket closes the list, each range gets
    /// an id of its own, since `qdel 16.2,4` would delete job 4.
    pub fn arguments_for(&self, tasks: &TaskSet) -> Option<String> {
        if !self.has_open_list() {
            return self.id_of(tasks).map(String::from);
        }

        let ids: Option<Vec<_>> = tasks.parts().map(|part| self.id_of(&part)).collect();
        Some(ids?.join(" "))
    }

    fn has_open_list(&self) -> bool {
        self.notation
            .is_some_and(|notation| notation.several.ends_with("{}"))
    }
}

/// What a job holds on one node.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Placement {
    pub node: Text,
    pub gpus: u32,
    /// The scheduler's numbers for them, which need not be those of their device files. Empty where
    /// it does not say.
    pub devices: Vec<u32>,
    /// The name of the job's cgroup, if that may not hold the job's number.
    pub cgroup: Text,
}

/// What a job has used.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct JobUsage {
    pub cpu_seconds: Option<f64>,
    pub peak_memory: Option<u64>,
    /// The peak is that of one task, times the number of tasks.
    pub memory_is_estimate: bool,
}

/// How a job's run time is found. Time spent suspended is no part of it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum RunTime {
    #[default]
    SinceStart,
    /// Since its start, less the seconds for which it was suspended.
    Resumed { paused: u64 },
    /// In seconds. It is suspended, or has ended.
    Fixed(u64),
    /// It has been suspended, and the scheduler has not said for how long.
    Unknown,
}

/// The numbers in a job's id, by which ids are compared and sorted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ParsedId {
    /// The job's number, or its array's.
    pub number: u64,
    /// Its first task, or its component in a heterogeneous job. Otherwise 0.
    pub task: u32,
}

impl ParsedId {
    pub const fn new(number: u64, task: u32) -> Self {
        Self { number, task }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Job {
    /// The scheduler's own id, as actions take it.
    pub id: Text,
    pub parsed_id: ParsedId,
    /// The number in the job's cgroup, which for an array task is not the one in its id.
    pub number: u64,
    /// The server that numbered it, where one listing can hold the jobs of several.
    pub server: Text,
    pub array: Option<Box<ArrayPart>>,
    pub name: Text,
    /// The scheduler has made its name from its array's, by adding `-` and the task's index.
    pub name_has_task: bool,
    pub user: Text,
    pub account: Text,
    pub queue: Text,
    pub state: JobState,
    /// The scheduler's own word for the state.
    pub native_state: Text,
    /// Why it waits or how it ended, in the scheduler's words.
    pub reason: Text,
    pub wait: Option<WaitReason>,
    /// The jobs that it waits for. Empty once it has started.
    pub prerequisites: Box<[Prerequisite]>,
    /// Over all its nodes. For an array, those of one task.
    pub cpus: Option<u32>,
    pub gpus: Option<u32>,
    pub gpu_type: Text,
    /// In bytes.
    pub memory: Option<u64>,
    /// A [`hostlist`].
    pub nodes: Text,
    pub node_count: Option<u32>,
    /// The features that it asks of its nodes, if the listing gives them.
    pub features: Box<[Text]>,
    /// Empty unless the listing says what the job holds where.
    pub placements: Box<[Placement]>,
    pub priority: Option<i64>,
    pub submitted: Option<Time>,
    pub started: Option<Time>,
    /// When the scheduler expects it to start, while it waits.
    pub expected: Option<Time>,
    pub ended: Option<Time>,
    pub run_time: RunTime,
    /// In seconds.
    pub time_limit: Option<u64>,
    pub exit_code: Option<i32>,
    pub signal: Option<u8>,
    pub usage: Option<Box<JobUsage>>,
    /// It leads a heterogeneous job, so an action on it reaches the other components too.
    pub leads: bool,
    /// It left the queue without saying how it ended.
    pub vanished: bool,
    /// Another cluster or server has taken it. This entry says nothing of how it goes there.
    pub moved: bool,
    /// In a history, a later run has the same id.
    pub is_earlier_run: bool,
}

impl Job {
    /// How many tasks it stands for. A plain job counts as one.
    pub fn tasks(&self) -> u32 {
        self.array.as_ref().map_or(1, |array| array.tasks.count())
    }

    /// Which tasks it stands for. The components of a heterogeneous job are numbered like tasks.
    pub fn task_set(&self) -> TaskSet {
        match &self.array {
            Some(array) => array.tasks.clone(),
            None => TaskSet::one(self.parsed_id.task),
        }
    }

    /// The id of its array if it is a part of one, and otherwise its own.
    pub fn whole_id(&self) -> &Text {
        self.array.as_ref().map_or(&self.id, |array| &array.id)
    }

    /// Its id, in a form that the scheduler's own commands take for no other job.
    pub fn id_to_paste(&self) -> String {
        let listed = self.array.as_ref().filter(|array| array.has_open_list());
        let arguments = listed.and_then(|array| array.arguments_for(&array.tasks));

        arguments.unwrap_or_else(|| self.id.to_string())
    }

    /// Whether the two are parts of one array, or of one job.
    pub fn is_sibling_of(&self, other: &Self) -> bool {
        self.parsed_id.number == other.parsed_id.number && self.server == other.server
    }

    /// The number that a task or a component has besides the one in its id.
    pub fn own_number(&self) -> Option<u64> {
        let is_another = self.number != 0 && self.number != self.parsed_id.number;
        is_another.then_some(self.number)
    }

    /// The name that it was submitted with, which all the tasks of an array share.
    pub fn given_name(&self) -> &str {
        match self.name.rsplit_once('-') {
            Some((name, _index)) if self.name_has_task => name,
            _ => &self.name,
        }
    }

    pub fn is_over(&self) -> bool {
        self.state.is_final() || self.vanished
    }

    /// Whether `other` is a record of the same run of the same job, in the same state. A new
    /// reason to wait counts as a new state.
    pub fn is_same_run_and_state(&self, other: &Self) -> bool {
        self.id == other.id
            && self.user == other.user
            && self.submitted == other.submitted
            && self.started == other.started
            && self.state == other.state
            && self.wait == other.wait
    }

    pub fn has_completed(&self) -> bool {
        self.state == JobState::Completed
    }

    /// Also true of a running job with a hold, and of waiting tasks of which only some are held.
    pub fn has_hold(&self) -> bool {
        self.state == JobState::Held || self.wait.is_some_and(WaitReason::is_hold)
    }

    pub fn uses_gpus(&self) -> bool {
        self.gpus.is_some_and(|gpus| gpus > 0)
    }

    /// Whether it could run on a GPU of this type. An unnamed type, on either side, fits any.
    pub(super) fn accepts_gpu_type(&self, kind: &str) -> bool {
        self.gpu_type.is_empty() || kind.is_empty() || self.gpu_type == kind
    }

    /// For how many seconds it has run, or ran.
    pub fn elapsed(&self, now: Time) -> Option<u64> {
        let paused = match self.run_time {
            RunTime::SinceStart => 0,
            RunTime::Resumed { paused } => paused,
            RunTime::Fixed(seconds) => return Some(seconds),
            RunTime::Unknown => return None,
        };

        let until = if self.is_over() { self.ended? } else { now };
        Some(units::between(self.started?, until).saturating_sub(paused))
    }

    /// When a running job reaches its time limit. A suspended one does not near it.
    pub fn deadline(&self) -> Option<Time> {
        let paused = match self.run_time {
            RunTime::SinceStart => 0,
            RunTime::Resumed { paused } => paused,
            RunTime::Fixed(_) | RunTime::Unknown => return None,
        };

        let span = self.time_limit?.checked_add(paused)?;
        self.started?.checked_add_unsigned(span)
    }

    /// From when a running job is near its time limit: within a tenth of it, or within a quarter
    /// of an hour if that is less.
    pub fn nears_limit_at(&self) -> Option<Time> {
        const LONGEST_WARNING: u64 = 15 * units::MINUTE;

        if self.state != JobState::Running {
            return None;
        }

        let warning = (self.time_limit? / 10).min(LONGEST_WARNING);
        Some(self.deadline()?.saturating_sub_unsigned(warning))
    }

    /// For how many more seconds it may run.
    pub fn time_left(&self, now: Time) -> Option<u64> {
        Some(self.time_limit?.saturating_sub(self.elapsed(now)?))
    }

    /// The share of its time limit that it has used.
    pub fn progress(&self, now: Time) -> Option<f64> {
        let elapsed = self.elapsed(now)?;
        let limit = self.time_limit.filter(|&limit| limit > 0)?;

        Some(elapsed as f64 / limit as f64)
    }

    /// Empty if the list is malformed or past [`hostlist::MAX_NODES`].
    pub fn node_names(&self) -> Vec<Text> {
        hostlist::expand(&self.nodes, hostlist::MAX_NODES).unwrap_or_default()
    }

    /// `3×k80`, `2×gpu`, or nothing.
    pub fn gpu_label(&self) -> String {
        match self.gpus {
            Some(0) | None => String::new(),
            Some(count) if self.gpu_type.is_empty() => format!("{count}×gpu"),
            Some(count) => format!("{count}×{}", self.gpu_type),
        }
    }
}
