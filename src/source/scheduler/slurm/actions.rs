//! The commands that change a Slurm job, and their refusals.

use super::{Slurm, id::target};
use crate::{
    model::{Action, ActionKind, CommandLine, Job, Target, units},
    source::{
        Capabilities, Error, Result,
        scheduler::{
            actions::{ActionCommand, ActionWriter, unsupported},
            words,
        },
    },
    transport::{Output, quote},
};

pub const CAPABILITIES: Capabilities = Capabilities {
    actions: &[
        ActionKind::Cancel,
        ActionKind::Hold,
        ActionKind::Release,
        ActionKind::Requeue,
        ActionKind::RequeueEnded,
        ActionKind::Signal,
        ActionKind::TimeLimit,
    ],
    can_resubmit: true,
    can_modify: true,
    free_count_caveat: None,
};

/// `cluster` is as for [`command`].
pub fn writer(cluster: String) -> ActionWriter {
    ActionWriter::new(target, move |action, job| command(action, job, &cluster))
}

/// The command for an action.
///
/// `cluster` is the option that names another cluster, if any.
pub fn command(action: Action, target: &Target, cluster: &str) -> ActionCommand {
    let id = id_to_act_on(target).ok_or("too many tasks to name; act on the whole array")?;
    let id = quote(&id);

    let command = match action {
        // Without -v, a cancel of a finished or unknown job fails silently.
        Action::Cancel => format!("scancel{cluster} -v {id}"),
        Action::Hold => format!("scontrol{cluster} hold {id}"),
        Action::Release => format!("scontrol{cluster} release {id}"),
        Action::Requeue | Action::RequeueEnded => format!("scontrol{cluster} requeue {id}"),
        // Without --full, the batch script itself gets no signal.
        Action::Signal(signal) => format!("scancel{cluster} -v --full --signal={signal} {id}"),
        Action::TimeLimit(seconds) => {
            format!(
                "scontrol{cluster} update JobId={id} TimeLimit={}",
                units::clock(seconds)
            )
        }
        _ => return Err(unsupported("Slurm", action)),
    };
    Ok(command)
}

/// The command that gives the job `id` some `KEY=VALUE` settings. `cluster` is as for [`command`].
pub(super) fn update(cluster: &str, id: &str, settings: &[String]) -> CommandLine {
    let job = words::word(&format!("JobId={id}"));
    let settings = words::join(settings);

    CommandLine::new(format!("scontrol{cluster} update {job} {settings}"))
}

/// `None` if the target's tasks are too many to list.
///
/// It is never the raw id of a task, as that of the last one to start names the whole array.
pub(super) fn id_to_act_on(target: &Target) -> Option<String> {
    match &target.tasks {
        // Slurm prints a throttle and steps in a range of tasks, and reads neither.
        Some(tasks) if target.id.contains('[') => {
            Some(format!("{}_[{}]", target.number, tasks.without_steps()?))
        }
        _ => Some(target.id.to_string()),
    }
}

/// Why Slurm refused an action, if it did. It may say so and still exit with 0.
pub fn refusal(output: &Output) -> Option<String> {
    let text = output.text();
    let Some(last_error) = text.lines().rfind(|line| line.contains("error:")) else {
        return (output.status != 0).then(|| output.complaint());
    };

    let reason = last_error.rsplit(": ").next()?;
    Some(reason.trim().to_owned())
}

/// As [`refusal`], in words that say why.
pub fn refusal_to_requeue(output: &Output) -> Option<String> {
    let reason = refusal(output)?;

    let plainer = if reason.contains("presently disabled") {
        "it was submitted with --no-requeue, or the site allows no requeue"
    } else if reason.contains("Invalid job id") {
        "Slurm no longer has it, so it can only be submitted again"
    } else {
        return Some(reason);
    };
    Some(plainer.to_owned())
}

impl Slurm {
    /// One word that names `job` to `scontrol show` and `squeue -j`.
    pub(super) fn address(&self, job: &Job) -> Result<String> {
        let target = target(&job.id)
            .ok_or_else(|| Error::Unparsable(format!("{:?} is not a Slurm job id", job.id)))?;

        // Waiting tasks share their array's record, and a component has a raw id of its own.
        let goes_by_number = job.id.contains(['[', '+']);
        if goes_by_number {
            Ok(job.number.max(target.number).to_string())
        } else {
            Ok(quote(&job.id))
        }
    }
}
