//! One waiting job's change, as the user is asked about it.

use super::WaitingJob;
use crate::model::{
    Change, CommandLine, Field, JobRequest, Limits, Note, Objection, SelectedJob, Target, Typed,
    values,
};

/// Fixed before the user is asked: exactly these commands are sent.
#[derive(Debug, Clone, PartialEq)]
pub struct Modification {
    pub job: SelectedJob,
    pub target: Target,
    /// The request that the commands were written for.
    pub before: JobRequest,
    pub change: Change,
    pub commands: Vec<CommandLine>,
    /// What the user should know before they agree.
    pub notes: Vec<Note>,
}

impl Modification {
    /// What `typed` comes to for one job. `None` if the job has all that already.
    pub fn plan(
        job: &SelectedJob,
        waiting: &WaitingJob,
        typed: &Typed,
        limits: &Limits,
    ) -> Result<Option<Self>, Objection> {
        let before = &waiting.request;
        let mut change = limits.settle(typed, before)?;
        if change.is_empty() {
            return Ok(None);
        }

        let mut notes = Vec::new();
        let mut effect = change.clone();
        if let Some(memory) = following_memory(waiting, &change) {
            if typed.filled(Field::Memory).is_some() {
                // The present amount was given, so it is to stay.
                change.resources.memory = before.resources.memory;
            } else {
                effect.resources.memory = Some(memory);
                notes.push(check_following(memory, before, &effect, limits)?);
            }
        }
        notes.extend(limits.warnings(before, &effect));
        notes.extend(
            waiting
                .writer
                .caveats(&change)
                .into_iter()
                .map(Note::Warning),
        );

        Ok(Some(Self {
            job: job.clone(),
            target: waiting.target.clone(),
            before: before.clone(),
            commands: waiting.writer.commands(&change)?,
            change,
            notes,
        }))
    }
}

/// The job's memory after `change`, if that moves it without setting it.
fn following_memory(waiting: &WaitingJob, change: &Change) -> Option<u64> {
    if change.touches(Field::Memory) {
        return None;
    }

    waiting.writer.memory_with(change.resources.cpus?)
}

/// Refuses CPUs that bring more `memory` than the job could get, and otherwise tells of it. `effect`
/// is the change with that memory in it.
fn check_following(
    memory: u64,
    before: &JobRequest,
    effect: &Change,
    limits: &Limits,
) -> Result<Note, Objection> {
    let size = values::memory(memory);

    match limits.check(before, effect) {
        Ok(()) => Ok(Note::Info(format!(
            "It asks for memory by the CPU, so its memory becomes {size}."
        ))),
        Err(Objection { reason, .. }) => Err(Objection::to(
            Field::Cpus,
            format!("its memory would follow them to {size}, and {reason}"),
        )),
    }
}
