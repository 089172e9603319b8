//! The commands that change a PBS job, and their refusals.

use crate::{
    model::{
        Action, ActionKind, Target, TaskSet, Text,
        units::{self, digits},
    },
    source::{
        Capabilities,
        scheduler::actions::{ActionCommand, ActionWriter, unsupported},
    },
    transport::{Output, quote},
};

/// There is no requeue, as both servers take `qrerun` only from operators.
pub const CAPABILITIES: Capabilities = Capabilities {
    actions: &[
        ActionKind::Cancel,
        ActionKind::Hold,
        ActionKind::Release,
        ActionKind::Signal,
        ActionKind::TimeLimit,
    ],
    can_resubmit: true,
    can_modify: true,
    free_count_caveat: None,
};

/// Moab's reservations and one-user-per-node rules are invisible to `pbsnodes`. Its tools are
/// hidden from some users, so any TORQUE is taken to have such rules.
pub const TORQUE_CAPABILITIES: Capabilities = Capabilities {
    free_count_caveat: Some("Moab's rules are invisible to pbsnodes"),
    ..CAPABILITIES
};

/// The exit status of TORQUE's `qrls` if the user has no hold. Its message blames a slot limit.
const NO_USER_HOLD: i32 = 70;
/// The exit status of any tool that is given an id which the server does not know.
pub(super) const UNKNOWN_JOB: i32 = 153;
/// The exit status for an element, as OpenPBS holds, releases and alters only whole arrays.
const NOT_FOR_AN_ELEMENT: i32 = 156;

/// Accepts only `123`, `123.server`, `123[].server` and `123[4].server`. Other words are dangerous:
/// TORQUE's `qdel all` would cancel everything.
pub fn target(id: &str) -> Option<Target> {
    let (job, server) = match id.split_once('.') {
        Some((job, server)) if is_server_name(server) => (job, server),
        Some(_) => return None,
        None => (id, ""),
    };

    let (number, tasks) = match job.split_once('[') {
        Some((number, "]")) => (number, None),
        Some((number, rest)) => {
            let task = digits(rest.strip_suffix(']')?)?;
            (number, Some(TaskSet::one(task)))
        }
        None => (job, None),
    };

    Some(Target {
        id: id.into(),
        number: digits(number)?,
        server: server.into(),
        tasks,
    })
}

/// The ids under which the server may know `target`. Users leave the brackets off an array's
/// number, but the server does not.
pub fn spellings(target: &Target) -> Vec<Text> {
    if target.id.contains('[') {
        return vec![target.id.clone()];
    }

    let as_array = match target.id.split_once('.') {
        Some((number, server)) => format!("{number}[].{server}"),
        None => format!("{}[]", target.id),
    };
    vec![target.id.clone(), as_array.into()]
}

fn is_server_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);

    !name.is_empty() && !name.ends_with('.') && name.bytes().all(is_allowed)
}

pub fn writer() -> ActionWriter {
    ActionWriter::new(target, command)
}

/// A command names one job. With several, its exit status would be only that of the last.
pub fn command(action: Action, target: &Target) -> ActionCommand {
    let tool = match action {
        Action::Cancel => "qdel".to_owned(),
        Action::Hold => "qhold".to_owned(),
        Action::Release => "qrls".to_owned(),
        Action::Requeue => return Err("PBS lets only operators requeue a job".to_owned()),
        Action::Signal(signal) => format!("qsig -s SIG{signal}"),
        Action::TimeLimit(seconds) => format!("qalter -l walltime={}", units::clock(seconds)),
        _ => return Err(unsupported("PBS", action)),
    };

    Ok(format!("{tool} {}", quote(&target.id)))
}

/// Why a command changed nothing, if it did not.
pub fn refusal(output: &Output) -> Option<String> {
    match output.status {
        0 => None,
        // TORQUE's `qhold` and `qrls` print nothing in this case.
        UNKNOWN_JOB if output.stdout.trim_ascii().is_empty() => Some("Unknown Job Id".to_owned()),
        NO_USER_HOLD => Some("it has no hold of yours".to_owned()),
        NOT_FOR_AN_ELEMENT => Some(format!(
            "{} (choose the whole array instead)",
            output.complaint()
        )),
        _ => Some(output.complaint()),
    }
}
