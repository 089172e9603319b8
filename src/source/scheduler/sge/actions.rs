//! The commands that change a Grid Engine job, and their refusals.

use super::{record::Record, resources};
use crate::{
    model::{Action, ActionKind, Target, TaskSet, units::digits},
    source::{
        Capabilities,
        scheduler::actions::{ActionCommand, ActionWriter, unsupported},
    },
    transport::{Output, quote},
};

pub const CAPABILITIES: Capabilities = Capabilities {
    actions: &[
        ActionKind::Cancel,
        ActionKind::Hold,
        ActionKind::Release,
        ActionKind::Requeue,
        ActionKind::TimeLimit,
        ActionKind::ClearError,
    ],
    can_resubmit: true,
    can_modify: true,
    free_count_caveat: None,
};

pub(super) const UNREADABLE_REQUESTS: &str = "its other requests cannot be read, and would be lost";

const SIGNS_OF_SUCCESS: [&str; 2] = ["cleared error state", "Pushed rescheduling"];
const SIGNS_OF_REFUSAL: [&str; 2] = ["not rerunable", "denied"];

/// Accepts only ids such as `16`, `16.5` and `16.6,8,22-40:2`. Grid Engine itself would also take
/// a name or a pattern.
pub fn target(id: &str) -> Option<Target> {
    let (number, tasks) = match id.split_once('.') {
        Some((number, tasks)) => (number, Some(TaskSet::parse(tasks)?)),
        None => (id, None),
    };

    Some(Target {
        id: id.into(),
        number: digits(number)?,
        server: Default::default(),
        tasks,
    })
}

/// A job's other requests are read only as its time limit is sent, so words stand in for them.
pub fn writer() -> ActionWriter {
    ActionWriter::new(target, |action, job| match action {
        Action::TimeLimit(seconds) if job.tasks.is_none() => {
            let requests = format!("<its other requests>,h_rt={seconds}");
            Ok(requests_command(job.number, &requests))
        }
        _ => command(action, job),
    })
}

/// The time limit of a whole job is changed by [`time_limit_command`] instead.
pub fn command(action: Action, target: &Target) -> ActionCommand {
    let tool = match action {
        Action::Cancel => "qdel",
        Action::Hold => "qhold",
        Action::Release => "qrls",
        Action::Requeue => "qmod -rj",
        Action::ClearError => "qmod -cj",
        Action::TimeLimit(_) => {
            return Err("Grid Engine has one time limit for a whole array".to_owned());
        }
        _ => return Err(unsupported("Grid Engine", action)),
    };

    Ok(format!("{tool} {}", arguments(&target.id)))
}

/// `qdel 16.12,13` would delete task 16.12 and job 13, so each part of a list of tasks becomes an
/// argument of its own.
fn arguments(id: &str) -> String {
    let Some((number, tasks)) = id.split_once('.') else {
        return id.to_owned();
    };

    let ids: Vec<_> = tasks
        .split(',')
        .map(|part| format!("{number}.{part}"))
        .collect();
    ids.join(" ")
}

/// `qalter -l` replaces the whole list of requests, so the others are given again. `record` is
/// from `qstat -xml -j`.
pub fn time_limit_command(number: u64, seconds: u64, record: &str) -> ActionCommand {
    let requests = Record::find(record, number).and_then(|record| record.hard_requests());
    let mut requests = requests.ok_or(UNREADABLE_REQUESTS)?;
    requests.retain(|(name, _)| name != "h_rt");
    requests.push(("h_rt".to_owned(), seconds.to_string()));

    Ok(requests_command(number, &resources::list(&requests)?))
}

fn requests_command(number: u64, list: &str) -> String {
    format!("qalter -l {} {number}", quote(list))
}

/// Why a command changed nothing, if it did not. The exit status is not enough to tell, as `qmod`
/// exits with 1 when it succeeds.
pub fn refusal(output: &Output) -> Option<String> {
    let text = output.text();
    let says_any = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));

    let has_failed = output.status != 0 && !says_any(&SIGNS_OF_SUCCESS);
    let is_refused = has_failed || says_any(&SIGNS_OF_REFUSAL);
    is_refused.then(|| output.complaint())
}
