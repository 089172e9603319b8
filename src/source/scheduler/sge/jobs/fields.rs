//! From one `<job_list>` element to a job.

use crate::{
    model::{
        ArrayPart, Job, JobState, Necessity, Notation, ParsedId, Prerequisite, Target, TaskSet,
        Text, Time, WaitReason,
        units::{self, digits},
    },
    source::{
        scheduler::sge::{cell::Cell, limits},
        xml::Elements,
    },
};
use chrono::NaiveDateTime;
use compact_str::format_compact;
use std::borrow::Cow;

const NOTATION: Notation = Notation {
    one: ".{}",
    several: ".{}",
};

/// A priority is a fraction with five decimals, and this makes it a whole number.
const PRIORITY_SCALE: f64 = 1e5;

/// An epoch time above this counts milliseconds.
const MAX_EPOCH_SECONDS: i64 = 100_000_000_000;

/// `None` if the element has no job number.
pub fn job(elements: &Elements, cell: &Cell, enclosing_queue: &str) -> Option<Job> {
    let number = digits(&elements.text("JB_job_number"))?;
    let native_state = elements.text("state");
    let hold = hold(elements, &native_state);
    let state = state(&native_state, hold);
    let slots = slots(elements);

    let mut job = Job {
        number,
        name: name(elements),
        user: elements.text("JB_owner").into(),
        account: elements.text("JB_project").into(),
        state,
        native_state: native_state.as_ref().into(),
        wait: wait_reason(state, hold),
        cpus: slots,
        gpus: gpus(elements, cell, slots),
        memory: cell.memory(|resource| request(elements, resource), slots),
        priority: priority(elements),
        submitted: submission_time(elements),
        ..Job::default()
    };

    set_id(&mut job, &elements.text("tasks"));
    set_queue_and_host(&mut job, elements, enclosing_queue);
    job.time_limit = time_limit(elements, cell, &job.queue);
    if state.is_started() {
        job.started = time(&elements.text("JAT_start_time"));
    } else if hold == Some(WaitReason::Dependency) {
        job.prerequisites = prerequisites(elements);
    }

    let waits_for_its_turn = state == JobState::Pending && job.wait.is_none();
    if waits_for_its_turn && let Some(excess) = excess(elements, cell, &job.queue) {
        job.wait = Some(WaitReason::NeverFits);
        job.reason = excess.into();
    }

    Some(job)
}

/// A row of an array has some of its tasks, and an id such as `16.4-20:1`.
fn set_id(job: &mut Job, task_list: &str) {
    let number = job.number;

    let Some(tasks) = TaskSet::parse(task_list) else {
        job.id = format_compact!("{number}");
        job.parsed_id = ParsedId::new(number, 0);
        return;
    };

    job.id = format_compact!("{number}.{task_list}");
    job.parsed_id = ParsedId::new(number, tasks.first());
    job.array = Some(Box::new(ArrayPart {
        id: format_compact!("{number}"),
        tasks,
        limit: None,
        notation: Some(&NOTATION),
    }));
}

/// A job that has started is in one queue instance, `QUEUE@HOST`. Any other job is shown in the
/// queues that it asks for.
fn set_queue_and_host(job: &mut Job, elements: &Elements, enclosing_queue: &str) {
    let mut instance = elements.text("queue_name");
    if instance.is_empty() {
        instance = enclosing_queue.into();
    }

    match instance.split_once('@') {
        Some((queue, host)) if job.state.is_started() => {
            job.queue = queue.into();
            job.nodes = host.into();
            job.node_count = (!host.is_empty()).then_some(1);
        }
        _ => job.queue = requested_queues(elements),
    }
}

fn requested_queues(elements: &Elements) -> Text {
    let names: Vec<_> = elements
        .named("hard_req_queue")
        .map(|queue| Text::from(queue.text().split('@').next().unwrap_or_default()))
        .collect();

    names.join(",").into()
}

fn name(elements: &Elements) -> Text {
    let mut name = elements.text("full_job_name");
    if name.is_empty() {
        name = elements.text("JB_name");
    }

    // Release 8.1.9 misspells this one entity in its lists.
    name.replace("%lt;", "<").into()
}

/// The letter `h` stands for a dependency as well as for a hold.
fn hold(elements: &Elements, letters: &str) -> Option<WaitReason> {
    if !letters.contains('h') {
        return None;
    }

    let has = |name| elements.named(name).next().is_some();
    if has("predecessor_jobs") || has("ad_predecessor_jobs") {
        Some(WaitReason::Dependency)
    } else {
        Some(WaitReason::Held)
    }
}

/// The numbers that `-hold_jid` and `-hold_jid_ad` came to. The second waits task by task.
fn prerequisites(elements: &Elements) -> Box<[Prerequisite]> {
    let lists = [
        ("predecessor_jobs", Necessity::Required),
        ("ad_predecessor_jobs", Necessity::Uncertain),
    ];

    let mut prerequisites = Vec::new();
    for (name, necessity) in lists {
        for number in elements
            .named(name)
            .filter_map(|id| digits::<u64>(&id.text()))
        {
            let target = Target {
                id: format_compact!("{number}"),
                number,
                server: Text::default(),
                tasks: None,
            };
            prerequisites.push(Prerequisite { target, necessity });
        }
    }

    prerequisites.into()
}

/// A native state is a set of letters, such as `hqw`. The first test that it passes decides.
fn state(letters: &str, hold: Option<WaitReason>) -> JobState {
    if letters.contains('E') {
        JobState::Error
    } else if letters.contains('d') {
        JobState::Ending
    } else if letters.contains(['s', 'S', 'T']) {
        JobState::Suspended
    } else if letters.contains(['r', 't']) {
        JobState::Running
    } else if hold == Some(WaitReason::Held) {
        JobState::Held
    } else if letters.contains(['q', 'w', 'h']) {
        JobState::Pending
    } else {
        JobState::Unknown
    }
}

fn wait_reason(state: JobState, hold: Option<WaitReason>) -> Option<WaitReason> {
    match state {
        JobState::Error => Some(WaitReason::Error),
        JobState::Ending => None,
        _ => hold,
    }
}

/// What the job asks for of a resource, with `-l`.
fn request<'a>(elements: &Elements<'a>, resource: &str) -> Option<Cow<'a, str>> {
    elements
        .named("hard_request")
        .find(|request| request.attribute("name") == resource)
        .map(|request| request.text())
}

/// A row of a parallel job may count only the slots on one host, but `granted_pe` has the total.
fn slots(elements: &Elements) -> Option<u32> {
    digits(&elements.text("granted_pe")).or_else(|| digits(&elements.text("slots")))
}

fn gpus(elements: &Elements, cell: &Cell, slots: Option<u32>) -> Option<u32> {
    match request(elements, &cell.gpu_resource) {
        Some(request) => cell.gpus(&request, slots),
        None => Some(0),
    }
}

/// Why none of the `queues` that a waiting job asks for can ever run it, if none can.
fn excess(elements: &Elements, cell: &Cell, queues: &str) -> Option<String> {
    // A job that names none may run in any. So may, for all that is known, one that gives a pattern.
    let is_any_allowed = queues.split(',').any(|name| cell.queue(name).is_none());
    let is_allowed = |name: &str| is_any_allowed || queues.split(',').any(|asked| asked == name);

    elements.named("hard_request").find_map(|request| {
        let allowed = cell.queues.iter().filter(|queue| is_allowed(&queue.name));
        let limits = allowed.map(|queue| &queue.limits);

        limits::excess(&request.attribute("name"), &request.text(), limits)
    })
}

/// The job's own limit, or else its queue's.
fn time_limit(elements: &Elements, cell: &Cell, queue: &str) -> Option<u64> {
    request(elements, "h_rt")
        .and_then(|limit| units::parse_seconds(&limit))
        .or_else(|| cell.queue(queue)?.time_limit)
}

fn priority(elements: &Elements) -> Option<i64> {
    let fraction: f64 = elements.text("JAT_prio").parse().ok()?;
    Some((fraction * PRIORITY_SCALE) as i64)
}

/// Open Cluster Scheduler uses the second name.
fn submission_time(elements: &Elements) -> Option<Time> {
    time(&elements.text("JB_submission_time"))
        .or_else(|| time(&elements.text("JAT_submission_time")))
}

/// Reads `2026-12-25T16:22:39` in UTC, to which Univa and Open Cluster Scheduler add a fraction.
/// Also reads epoch seconds, and Univa's epoch milliseconds.
pub fn time(text: &str) -> Option<Time> {
    match digits::<i64>(text) {
        Some(0) => None,
        Some(milliseconds) if milliseconds > MAX_EPOCH_SECONDS => Some(milliseconds / 1000),
        Some(seconds) => Some(seconds),
        None => {
            let time: NaiveDateTime = text.replace(' ', "T").parse().ok()?;
            Some(time.and_utc().timestamp())
        }
    }
}
