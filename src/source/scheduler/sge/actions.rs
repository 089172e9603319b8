//! The commands that change a Grid Engine job, and their refusals.

use crate::{
    model::{Action, ActionKind, Target, TaskSet},
    source::{
        Capabilities,
        scheduler::actions::{ActionCommand, digits, unsupported},
        xml::{Element, Elements},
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
    let mut requests = hard_requests(number, record).ok_or(UNREADABLE_REQUESTS)?;
    requests.retain(|request| !request.starts_with("h_rt="));
    requests.push(format!("h_rt={seconds}"));

    Ok(format!("qalter -l {} {number}", quote(&requests.join(","))))
}

/// The job's hard requests, each as `name=value`. `None` unless every request in the record is
/// accounted for, and can be given again.
fn hard_requests(number: u64, record: &str) -> Option<Vec<String>> {
    let elements = Elements::parse(record);

    let is_this_job = elements.text("JB_job_number") == number.to_string();
    // The parser stops at XML that is broken, which would hide the requests after it.
    let has_all = elements.named("CE_name").count() == record.matches("<CE_name>").count();
    // Open Cluster Scheduler can have a list for each of a job's scopes, but `-l` sets only one.
    let has_one_scope = elements.named("JRS_scope").all(|scope| scope.text() == "0");
    if !(is_this_job && has_all && has_one_scope) {
        return None;
    }

    let mut requests = Vec::new();
    let mut enclosing_list = "";

    for (index, element) in elements.0.iter().enumerate() {
        if element.name.starts_with("JB_") || element.name.starts_with("JRS_") {
            enclosing_list = element.name;
        }
        if element.name != "CE_name" {
            continue;
        }

        if enclosing_list.ends_with("_hard_resource_list") {
            requests.push(request(element, &elements.0[index + 1..])?);
        } else if !enclosing_list.ends_with("_soft_resource_list") {
            return None;
        }
    }

    Some(requests)
}

/// Joins the `name` of a request to its value, which is among the elements that follow it. `None`
/// if the value cannot be written in the list of `-l`.
fn request(name: &Element, following: &[Element]) -> Option<String> {
    let value = following
        .iter()
        .take_while(|element| element.name != "CE_name")
        .find(|element| element.name == "CE_stringval")?
        .text();

    if value.is_empty() || value.contains([',', ' ']) {
        return None;
    }

    Some(format!("{}={value}", name.text()))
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
