//! The commands that change a Grid Engine job, and their refusals.

use crate::{
    model::{Action, ActionKind, Target, TaskSet},
    source::{
        Capabilities,
        scheduler::actions::{ActionCommand, digits, unsupported},
        xml::Elements,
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
    free_count_caveat: None,
};

/// `16`, `16.5` or `16.6,8,22-40:2`. Grid Engine would also take a name or a pattern.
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

/// A time limit for a whole job goes by [`time_limit_command`].
pub fn command(action: Action, target: &Target) -> ActionCommand {
    // `qdel 16.12,13` would delete task 16.12 and job 13, so each part is an argument of its own.
    let ids = match target.id.split_once('.') {
        Some((number, tasks)) => tasks
            .split(',')
            .map(|part| format!("{number}.{part}"))
            .collect::<Vec<_>>()
            .join(" "),
        None => target.id.to_string(),
    };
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
    Ok(format!("{tool} {ids}"))
}

/// `qalter -l` replaces the whole list of requests, so the others are given again. `record` is from `qstat -xml -j`.
pub fn time_limit_command(number: u64, seconds: u64, record: &str) -> ActionCommand {
    let mut requests = hard_requests(number, record)
        .ok_or("its other requests cannot be read, and would be lost")?;
    requests.retain(|request| !request.starts_with("h_rt="));
    requests.push(format!("h_rt={seconds}"));
    Ok(format!("qalter -l {} {number}", quote(&requests.join(","))))
}

/// Each as `name=value`. `None` unless every request in the record is accounted for, and can be given again.
fn hard_requests(number: u64, record: &str) -> Option<Vec<String>> {
    let elements = Elements::parse(record);
    let names = elements.named("CE_name").count();
    if elements.text("JB_job_number") != number.to_string()
        || names != record.matches("<CE_name>").count()
    {
        return None;
    }

    // Open Cluster Scheduler can have a list for each of a job's scopes, of which `-l` sets one.
    let is_hard = |list: &str| list.ends_with("_hard_resource_list");
    if elements.named("JRS_scope").any(|scope| scope.text() != "0") {
        return None;
    }

    let mut requests = Vec::new();
    let mut list = "";
    for (place, element) in elements.0.iter().enumerate() {
        if element.name.starts_with("JB_") || element.name.starts_with("JRS_") {
            list = element.name;
        } else if element.name == "CE_name" && is_hard(list) {
            let mut own = elements.0[place + 1..]
                .iter()
                .take_while(|next| next.name != "CE_name");
            let value = own.find(|next| next.name == "CE_stringval")?.text();
            if value.is_empty() || value.contains([',', ' ']) {
                return None;
            }
            requests.push(format!("{}={value}", element.text()));
        } else if element.name == "CE_name" && !list.ends_with("_soft_resource_list") {
            return None;
        }
    }
    Some(requests)
}

/// `qmod` exits with 1 when it succeeds.
pub fn refusal(output: &Output) -> Option<String> {
    let succeeded = ["cleared error state", "Pushed rescheduling"]
        .iter()
        .any(|sign| output.text().contains(sign));
    let refused = ["not rerunable", "denied"]
        .iter()
        .any(|sign| output.text().contains(sign));
    (refused || (output.status != 0 && !succeeded)).then(|| output.complaint())
}
