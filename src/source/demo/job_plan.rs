//! How a simulated job is described.

use super::USER;

pub const MINUTE: u64 = 60;
pub const HOUR: u64 = 60 * MINUTE;

/// A notebook's user walks away after this many seconds.
pub const NOTEBOOK_WORKS_FOR: u64 = 2 * HOUR + 29 * MINUTE;

/// The tasks of an array differ in length by up to this many seconds.
const TASK_SPREAD: u64 = 110;

/// A task that is too large for its card fails in its first epoch, after this many seconds.
const TIME_TO_FILL_A_CARD: u64 = 75;

/// A job to submit. Its times are in seconds.
#[derive(Clone, Copy)]
pub struct JobPlan {
    pub number: u64,
    pub user: &'static str,
    pub name: &'static str,
    pub program: Program,
    /// Those of its script.
    pub arguments: &'static [&'static str],
    /// Its script's file has changed since it was submitted.
    pub is_edited: bool,
    pub queue: &'static str,
    /// They share its CPUs and memory evenly.
    pub nodes: u32,
    pub gpus: u32,
    /// More than one makes an array.
    pub tasks: u32,
    /// How long before the simulation's start it was submitted.
    pub age: u64,
    /// How long it waits for resources at least.
    pub queued: u64,
    /// How long it would run with no time limit.
    pub duration: u64,
    pub time_limit: u64,
    pub is_held: bool,
    pub after: Option<Awaited>,
    /// The tasks that fail, and how. A plain job is task 0.
    pub failures: &'static [(u32, Failure)],
}

impl JobPlan {
    /// One task of the user's, which starts at once and succeeds.
    pub const PLAIN: Self = Self {
        number: 0,
        user: USER,
        name: "",
        program: Program::Batch,
        arguments: &[],
        is_edited: false,
        queue: "",
        nodes: 1,
        gpus: 0,
        tasks: 1,
        age: 0,
        queued: 0,
        duration: 0,
        time_limit: 0,
        is_held: false,
        after: None,
        failures: &[],
    };

    pub fn directory(&self) -> String {
        format!("/scratch/{}/{}", self.user, self.name)
    }

    pub fn failure_of(&self, task: u32) -> Option<Failure> {
        let (_, failure) = self.failures.iter().find(|(failed, _)| *failed == task)?;
        Some(*failure)
    }

    /// How long that task would run with no time limit.
    pub fn duration_of(&self, task: u32) -> u64 {
        match self.failure_of(task) {
            Some(Failure::Timeout) => self.time_limit * 2,
            Some(Failure::CudaMemory) => TIME_TO_FILL_A_CARD,
            _ => self.duration + u64::from(task) * 47 % TASK_SPREAD,
        }
    }
}

/// What a job runs, which decides its log and how it uses its GPUs.
#[derive(Clone, Copy, PartialEq)]
pub enum Program {
    Training,
    /// Molecular dynamics.
    Dynamics,
    /// Its user has walked away, so it holds a GPU and does nothing.
    Notebook,
    /// Works through files.
    Batch,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Failure {
    Timeout,
    /// The kernel kills it.
    OutOfMemory,
    CudaMemory,
    NanLoss,
    MissingFile,
}

/// The job that another waits for.
#[derive(Clone, Copy)]
pub struct Awaited {
    pub number: u64,
    pub must_succeed: bool,
}

impl Awaited {
    pub const fn end_of(number: u64) -> Self {
        Self {
            number,
            must_succeed: false,
        }
    }

    pub const fn success_of(number: u64) -> Self {
        Self {
            number,
            must_succeed: true,
        }
    }
}
