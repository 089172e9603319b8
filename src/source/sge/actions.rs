//! The commands that change a Grid Engine job, and their refusals.

use crate::{
    model::{Action, Target, TaskSet},
    source::actions::{Order, digits},
    transport::Output,
};

/// `16`, `16.5` or `16.6,8,22-40:2`. Grid Engine would also take a name or a pattern.
pub fn target(id: &str) -> Option<Target> {
    let (number, tasks) = match id.split_once('.') {
        Some((number, tasks)) => (number, Some(TaskSet::parse(tasks)?)),
        None => (id, None),
    };
    Some(Target { id: id.into(), number: digits(number)?, tasks })
}

pub fn command(action: Action, target: &Target) -> Order {
    // `qdel 16.12,13` would delete task 16.12 and job 13, so each part is an argument of its own.
    let ids = match target.id.split_once('.') {
        Some((number, tasks)) => tasks.split(',').map(|part| format!("{number}.{part}")).collect::<Vec<_>>().join(" "),
        None => target.id.to_string(),
    };
    let tool = match action {
        Action::Cancel => "qdel",
        Action::Hold => "qhold",
        Action::Release => "qrls",
        Action::Requeue => "qmod -rj",
        Action::ClearError => "qmod -cj",
        Action::Signal(_) => return Err("Grid Engine has no command that sends a signal".to_owned()),
        // `qalter -l` replaces the whole list of requests, so the others are read and given again.
        Action::TimeLimit(seconds) if target.tasks.is_none() => {
            let others = format!(
                r"qstat -j {ids} | sed -n '/^env_list/q; s/^hard resource_list: *//p' | tr , '\n' | grep -v '^h_rt=' | tr '\n' ,"
            );
            return Ok(format!("qalter -l \"$({others})h_rt={seconds}\" {ids}"));
        }
        Action::TimeLimit(_) => return Err("Grid Engine has one time limit for a whole array".to_owned()),
    };
    Ok(format!("{tool} {ids}"))
}

/// `qmod` exits with 1 when it succeeds.
pub fn refusal(output: &Output) -> Option<String> {
    let succeeded = ["cleared error state", "Pushed rescheduling"].iter().any(|sign| output.text().contains(sign));
    let refused = ["not rerunable", "denied"].iter().any(|sign| output.text().contains(sign));
    (refused || (output.status != 0 && !succeeded)).then(|| output.complaint())
}
