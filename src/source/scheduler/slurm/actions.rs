//! The commands that change a Slurm job, and their refusals.

use super::{Slurm, jobs};
use crate::{
    model::{Action, ActionKind, Job, Target},
    source::{
        Capabilities, Error, Result,
        scheduler::actions::{ActionCommand, clock, unsupported},
    },
    transport::{Output, quote},
};

pub const CAPABILITIES: Capabilities = Capabilities {
    actions: &[
        ActionKind::Cancel,
        ActionKind::Hold,
        ActionKind::Release,
        ActionKind::Requeue,
        ActionKind::Signal,
        ActionKind::TimeLimit,
    ],
    free_count_caveat: None,
};

pub fn target(id: &str) -> Option<Target> {
    let job = jobs::identity(id)?;
    let component =
        (id.contains('+') && !job.leads).then(|| crate::model::TaskSet::one(job.parsed_id.task));
    Some(Target {
        id: id.into(),
        number: job.parsed_id.number,
        server: Default::default(),
        tasks: job.array.map(|array| array.tasks).or(component),
    })
}

/// Never the raw id of a task: that of the last one to start names the whole array.
/// `cluster` is the option that names another cluster, if any: before 20.02.4, scancel ignores `SLURM_CLUSTERS`.
pub fn command(action: Action, target: &Target, cluster: &str) -> ActionCommand {
    let id = match (&target.tasks, target.id.contains('[')) {
        // Slurm prints a throttle and steps in a range, and reads neither.
        (Some(tasks), true) => format!(
            "{}_[{}]",
            target.number,
            tasks
                .without_steps()
                .ok_or("too many tasks to name; act on the whole array")?
        ),
        _ => target.id.to_string(),
    };
    let id = quote(&id);
    Ok(match action {
        // Without -v, a cancel of a finished or unknown job fails silently.
        Action::Cancel => format!("scancel{cluster} -v {id}"),
        Action::Hold => format!("scontrol hold {id}"),
        Action::Release => format!("scontrol release {id}"),
        Action::Requeue => format!("scontrol requeue {id}"),
        // Without --full, the batch script itself gets no signal.
        Action::Signal(signal) => format!("scancel{cluster} -v --full --signal={signal} {id}"),
        Action::TimeLimit(seconds) => {
            format!("scontrol update JobId={id} TimeLimit={}", clock(seconds))
        }
        _ => return Err(unsupported("Slurm", action)),
    })
}

pub fn refusal(output: &Output) -> Option<String> {
    let text = output.text();
    match text.lines().rev().find(|line| line.contains("error:")) {
        Some(line) => line
            .rsplit(": ")
            .next()
            .map(|reason| reason.trim().to_owned()),
        None => (output.status != 0).then(|| output.complaint()),
    }
}

impl Slurm {
    /// One word that names `job` to `scontrol show` and `squeue -j`. Waiting tasks share their array's record.
    pub(super) fn address(&self, job: &Job) -> Result<String> {
        let target = target(&job.id)
            .ok_or_else(|| Error::Unparsable(format!("{:?} is not a Slurm job id", job.id)))?;
        Ok(if job.id.contains(['[', '+']) {
            job.number.max(target.number).to_string()
        } else {
            quote(&job.id)
        })
    }
}
