//! What a simulated site tells of a job's request and its submission.

use super::{
    Demo, USER,
    commands::{Dialect, ModifyWriter, SubmitWriter},
    world::Simulated,
};
use crate::{
    model::{
        CommandLine, Dependency, FileState, Job, JobRequest, Resources, Script, ScriptFile,
        Submission, Target, Text, WaitingJob, Words,
    },
    source::{Error, Result},
};
use std::sync::Arc;

const LOST_ENVIRONMENT: &str = "The environment of the shell that submitted it is lost. The new job gets that of a fresh login.";
const LOST_QUOTING: &str = "the scheduler recorded them without their quoting";

impl Demo {
    pub(super) fn dialect(&self) -> &'static Dialect {
        Dialect::of(self.plan.scheduler.kind)
    }

    pub(super) fn submission_of(&self, job: &Job) -> Result<Submission> {
        let world = self.world();
        let simulated = own(world.find(&job.id))?;
        let Simulated { job, plan } = simulated;

        let state = if plan.is_edited {
            FileState::Changed
        } else {
            FileState::Unchanged
        };
        let script = Script {
            is_stored: self.dialect().stored_script.is_some(),
            file: Some(ScriptFile {
                path: format!("{}/{}.sh", plan.directory(), plan.name),
                state,
            }),
            size_variables: Vec::from_iter(job.array.as_ref().map(|_| "SLURM_ARRAY_TASK_COUNT")),
        };

        Ok(Submission {
            request: request_of(job),
            directory: Some(plan.directory()),
            script,
            arguments: as_recorded(plan.arguments),
            options: Words::default(),
            tasks: world.all_tasks_of(job),
            dependencies: Vec::from_iter(plan.after.map(|awaited| world.dependency(awaited))),
            caveats: vec![LOST_ENVIRONMENT.to_owned()],
            writer: Arc::new(SubmitWriter {
                dialect: self.dialect(),
                id: job.id.clone(),
                request: request_of(job),
            }),
        })
    }

    pub(super) fn waiting_job(&self, target: &Target) -> Result<WaitingJob> {
        let world = self.world();
        let mut covered = world
            .simulated()
            .filter(|simulated| target.covers(&simulated.job))
            .peekable();
        own(covered.peek().copied())?;

        let Some(Simulated { job, .. }) = covered.find(|each| each.job.state.is_waiting()) else {
            return Err(Error::Refused("it no longer waits".to_owned()));
        };
        Ok(WaitingJob {
            target: target.clone(),
            request: request_of(job),
            writer: Arc::new(self.modify_writer(&target.id)),
        })
    }

    /// A simulated job waits for one other at most.
    pub(super) fn repoint(&self, dependent: &Job, new: &[Text]) -> Result<Vec<CommandLine>> {
        let world = self.world();
        let simulated = own(world.find(&dependent.id))?;

        let (Some(awaited), [id]) = (simulated.plan.after, new) else {
            return Err(Error::Refused("it waits for no such job".to_owned()));
        };
        let dependency = Dependency {
            id: id.clone(),
            ..world.dependency(awaited)
        };
        Ok(self.modify_writer(&dependent.id).wait_for(&dependency))
    }

    fn modify_writer(&self, id: &str) -> ModifyWriter {
        ModifyWriter {
            dialect: self.dialect(),
            id: id.into(),
        }
    }
}

/// The job that was found, if it is the user's.
fn own(found: Option<&Simulated>) -> Result<&Simulated> {
    match found {
        Some(simulated) if simulated.job.user == USER => Ok(simulated),
        Some(_) => Err(Error::Refused("Access/permission denied".to_owned())),
        None => Err(Error::Refused("Invalid job id specified".to_owned())),
    }
}

fn request_of(job: &Job) -> JobRequest {
    let nodes = u64::from(job.node_count.unwrap_or(1));

    JobRequest {
        resources: Resources {
            time: job.time_limit,
            memory: job.memory.map(|total| total / nodes),
            cpus: job.cpus,
            gpus: job.gpus.filter(|&gpus| gpus > 0),
            queue: Some(job.queue.clone()),
            account: Some(job.account.clone()),
        },
        name: job.name.to_string(),
        throttle: job.array.as_ref().map(|array| array.limit.unwrap_or(0)),
        nodes: job.node_count,
        // A simulated job takes whichever model its queue has.
        ..JobRequest::default()
    }
}

/// What is left of `arguments` once they have been joined by spaces.
fn as_recorded(arguments: &[&str]) -> Words {
    let words = arguments.iter().flat_map(|argument| argument.split(' '));
    let has_lost_quoting = arguments.iter().any(|argument| argument.contains(' '));

    Words {
        words: words.map(str::to_owned).collect(),
        doubt: has_lost_quoting.then(|| LOST_QUOTING.to_owned()),
    }
}
