//! From one record to a job.

use super::state;
use crate::{
    model::{ArrayPart, Job, JobUsage, ParsedId, TaskSet, WaitReason},
    source::scheduler::pbs::{
        Flavour, actions,
        record::Record,
        resources::{self, Resources},
    },
};
use compact_str::format_compact;

/// The project that OpenPBS gives to a job that names none.
const DEFAULT_PROJECT: &str = "_pbs_project_default";

/// `None` unless the record has a valid id, a state and an owner.
pub fn job(record: &Record, flavour: Flavour, gpu_resource: &str) -> Option<Job> {
    let target = actions::target(&record.name)?;
    let name = record.get("Job_Name");
    let letter = record.find("", "job_state")?;
    let user = record.find("", "Job_Owner")?.split('@').next()?;

    let is_task = target.tasks.is_some();
    let array = array(record, target.tasks);
    let first_task = array.as_ref().map_or(0, |array| array.tasks.first());
    let resources = match flavour {
        Flavour::Torque => Resources::of_torque(record),
        Flavour::OpenPbs => Resources::of_openpbs(record, gpu_resource),
    };

    let mut job = Job {
        id: target.id,
        server: target.server,
        parsed_id: ParsedId::new(target.number, first_task),
        number: target.number,
        array,
        name: name.into(),
        name_has_task: flavour == Flavour::Torque && is_task && ends_in_task(name, first_task),
        user: user.into(),
        account: account(record).into(),
        queue: record.get("queue").into(),
        native_state: letter.into(),
        cpus: resources.cpus,
        gpus: Some(resources.gpus),
        memory: resources::memory(record, resources.cpus),
        node_count: resources.node_count,
        features: resources::features(record),
        submitted: record.time("", "ctime"),
        time_limit: record.seconds("Resource_List", "walltime"),
        ..Job::default()
    };

    state::set(&mut job, record, flavour);
    if !job.state.is_waiting() && !state::is_forgotten_task(&job, record) {
        set_run(&mut job, record, resources);
    }

    Some(job)
}

/// A task that its owner has renamed no longer does.
fn ends_in_task(name: &str, task: u32) -> bool {
    name.rsplit_once('-')
        .is_some_and(|(_, index)| index.parse() == Ok(task))
}

fn account<'a>(record: &'a Record) -> &'a str {
    let account = record
        .find("", "Account_Name")
        .or_else(|| record.find("", "project"));

    match account {
        None | Some(DEFAULT_PROJECT) => "",
        Some(name) => name,
    }
}

/// The part of an array that a record stands for: one element, or all the tasks of a parent that
/// is listed without its elements.
fn array(record: &Record, element: Option<TaskSet>) -> Option<Box<ArrayPart>> {
    let (number, after_number) = record.name.split_once('[')?;
    let (_, server_suffix) = after_number.split_once(']')?;
    let limit = element.is_none().then(|| running_limit(record)).flatten();
    let tasks = element.or_else(|| submitted_tasks(record));

    Some(Box::new(ArrayPart {
        id: format_compact!("{number}[]{server_suffix}"),
        tasks: tasks.unwrap_or(TaskSet::one(0)),
        limit,
        notation: None,
    }))
}

/// The tasks in a request such as `1-8%2`, where the limit on running tasks follows the `%`.
fn submitted_tasks(record: &Record) -> Option<TaskSet> {
    let request = record
        .find("", "array_indices_submitted")
        .or_else(|| record.find("", "job_array_request"))?;

    TaskSet::parse(request.split('%').next()?)
}

/// How many of a whole array's tasks may run at once.
fn running_limit(record: &Record) -> Option<u32> {
    let in_request = || {
        record
            .get("job_array_request")
            .split_once('%')?
            .1
            .parse()
            .ok()
    };

    record.number("", "max_run_subjobs").or_else(in_request)
}

/// Adds what is known only of a job that has stopped waiting: when and where it ran, and its usage.
fn set_run(job: &mut Job, record: &Record, resources: Resources) {
    job.started = record
        .time("", "start_time")
        .or_else(|| record.time("", "stime"));

    // A job that is held after its start keeps running.
    let is_held = job.state.is_started() && record.get("Hold_Types").contains('u');
    job.wait = is_held.then_some(WaitReason::HeldByUser);

    job.usage = usage(record);
    job.nodes = resources.nodes();
    job.placements = resources.placements.into();
}

fn usage(record: &Record) -> Option<Box<JobUsage>> {
    let cpu_seconds = record.seconds("resources_used", "cput");
    let usage = JobUsage {
        cpu_seconds: cpu_seconds.map(|seconds| seconds as f64),
        peak_memory: record.size("resources_used", "mem"),
        memory_is_estimate: false,
    };

    (usage != JobUsage::default()).then(|| Box::new(usage))
}
