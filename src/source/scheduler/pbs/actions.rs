//! The commands that change a PBS job, and their refusals.

use crate::{
    model::{Action, ActionKind, Target, TaskSet},
    source::{
        Capabilities,
        scheduler::actions::{ActionCommand, clock, digits, unsupported},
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

/// Moab's reservations and one-user-per-node rules are invisible to `pbsnodes`. Its tools are
/// hidden from some users, so any TORQUE is taken to have such rules.
pub const TORQUE_CAPABILITIES: Capabilities = Capabilities {
    free_count_caveat: Some("Moab's rules are invisible to pbsnodes"),
    ..CAPABILITIES
};

/// `123`, `123.server`, `123[].server` or `123[4].server`. TORQUE's `qdel all` would cancel everything.
pub fn target(id: &str) -> Option<Target> {
    let (job, server) = id.split_once('.').unwrap_or((id, ""));
    if id.ends_with('.')
        || !server
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    {
        return None;
    }
    let (number, tasks) = match job.split_once('[') {
        Some((number, "]")) => (number, None),
        Some((number, task)) => (number, Some(TaskSet::one(digits(task.strip_suffix(']')?)?))),
        None => (job, None),
    };
    Some(Target {
        id: id.into(),
        number: digits(number)?,
        server: server.into(),
        tasks,
    })
}

/// One id a call: with several, the exit status is only the last one's.
pub fn command(action: Action, target: &Target) -> ActionCommand {
    let tool = match action {
        Action::Cancel => "qdel".to_owned(),
        Action::Hold => "qhold".to_owned(),
        Action::Release => "qrls".to_owned(),
        Action::Requeue => "qrerun".to_owned(),
        Action::Signal(signal) => format!("qsig -s SIG{signal}"),
        Action::TimeLimit(seconds) => format!("qalter -l walltime={}", clock(seconds)),
        _ => return Err(unsupported("PBS", action)),
    };
    Ok(format!("{tool} {}", quote(&target.id)))
}

pub fn refusal(output: &Output) -> Option<String> {
    match output.status {
        0 => None,
        // TORQUE's qhold and qrls say nothing here.
        153 if output.stdout.trim_ascii().is_empty() => Some("Unknown Job Id".to_owned()),
        70 => Some("it has no hold of yours".to_owned()),
        156 => Some(format!(
            "{} (hold the whole array instead)",
            output.complaint()
        )),
        _ => Some(output.complaint()),
    }
}
