//! From a job's records to its request, and to the commands that change it.

use super::{
    record::{Part, Record},
    shape::Shape,
};
use crate::{
    model::{
        Change, CommandLine, Field, JobRequest, ModifyCommands, Objection, Resources, Target,
        TaskMask, TaskSet, Text, WaitingJob, units,
    },
    source::{Error, Result, scheduler::slurm::actions::update},
};
use std::sync::Arc;

#[derive(Debug)]
struct Writer {
    /// The option that names another cluster, if any.
    cluster: String,
    /// Names the waiting part of the target, and no task that has started.
    id: String,
    number: u64,
    shape: Shape,
}

/// `records` are all those of the target's job or array.
pub(super) fn waiting_job(
    target: &Target,
    records: &[Record],
    cluster: &str,
) -> Result<WaitingJob> {
    let named: Vec<_> = records
        .iter()
        .filter(|record| is_named(target, record))
        .collect();
    let waiting: Vec<_> = named
        .iter()
        .copied()
        .filter(|record| record.is_waiting)
        .collect();
    let Some(first) = waiting.first() else {
        return Err(Error::Refused("it is no longer waiting".to_owned()));
    };

    let is_whole = target.tasks.is_none() && waiting.len() == named.len();
    let id = match first.part {
        _ if is_whole => target.number.to_string(),
        Part::Tasks(_) => id_of_tasks(target, &waiting)?,
        Part::Whole | Part::Component(_) => target.id.to_string(),
    };

    let writer = Writer {
        cluster: cluster.to_owned(),
        id,
        number: target.number,
        shape: first.shape.clone(),
    };
    Ok(WaitingJob {
        target: target.clone(),
        request: request(target, first, &waiting),
        writer: Arc::new(writer),
    })
}

fn is_named(target: &Target, record: &Record) -> bool {
    let is_among_tasks = match (&target.tasks, &record.part) {
        (None, _) => true,
        (Some(_), Part::Whole) => false,
        (Some(named), Part::Component(offset)) => named.meets(&TaskSet::one(*offset)),
        (Some(named), Part::Tasks(tasks)) => named.meets(tasks),
    };

    record.number == target.number && is_among_tasks
}

/// The array's own id would also lower the time limit of its running tasks.
fn id_of_tasks(target: &Target, waiting: &[&Record]) -> Result<String> {
    let mut mask = TaskMask::default();
    for record in waiting {
        if let Part::Tasks(tasks) = &record.part {
            mask.insert(tasks);
        }
    }

    let tasks = match &target.tasks {
        Some(named) => mask.within(named),
        None => Some(mask.to_set()),
    };
    match tasks.and_then(|tasks| tasks.without_steps()) {
        Some(list) => Ok(format!("{}_[{list}]", target.number)),
        None => Err(Error::Refused(
            "its waiting tasks are too many to name in one command".to_owned(),
        )),
    }
}

/// What `waiting`, of which `first` is one, all ask for. Where they differ, it is unknown.
fn request(target: &Target, first: &Record, waiting: &[&Record]) -> JobRequest {
    let named = |text: Text| (!text.is_empty()).then_some(text);
    let is_array = matches!(first.part, Part::Tasks(_));

    let mut request = JobRequest {
        resources: Resources {
            time: common(waiting, |record| record.time_limit).flatten(),
            queue: common(waiting, |record| record.partition.clone()).and_then(named),
            account: common(waiting, |record| record.account.clone()).and_then(named),
            ..Resources::default()
        },
        name: common(waiting, |record| record.name.clone()).unwrap_or_default(),
        throttle: is_array.then_some(first.throttle),
        ..JobRequest::default()
    };

    match common(waiting, |record| record.shape.clone()) {
        Some(shape) => add_shape(&mut request, &shape),
        None => {
            let why = "its parts ask for different amounts, so change them one by one";
            let fields = [Field::Memory, Field::Cpus, Field::Gpus];
            request.fixed = fields.map(|field| Objection::to(field, why)).into();
        }
    }

    if is_array && target.tasks.is_some() {
        let why = "it belongs to the whole array, and only some tasks are chosen";
        request.fixed.push(Objection::to(Field::Throttle, why));
    }
    request
}

fn add_shape(request: &mut JobRequest, shape: &Shape) {
    request.resources.memory = shape.memory_per_node();
    request.resources.cpus = Some(shape.cpus);
    request.nodes = shape.node_count();
    request.fixed = shape.fixed();

    if let Some(gpus) = shape.gpus() {
        request.resources.gpus = Some(gpus.count);
        request.gpu_model = gpus.models;
    }
}

/// The value that all `records` have.
fn common<T: PartialEq>(records: &[&Record], value: impl Fn(&Record) -> T) -> Option<T> {
    let mut values = records.iter().map(|record| value(record));
    let first = values.next()?;

    values.all(|other| other == first).then_some(first)
}

impl ModifyCommands for Writer {
    /// All the settings go in one command, so that the job cannot start between two of them, and so
    /// that Slurm checks a new time limit against the new partition.
    fn commands(&self, change: &Change) -> std::result::Result<Vec<CommandLine>, Objection> {
        let wanted = &change.resources;
        let mut settings = Vec::new();

        if let Some(seconds) = wanted.time {
            let whole_minutes = seconds.next_multiple_of(units::MINUTE);
            settings.push(format!("TimeLimit={}", units::clock(whole_minutes)));
        }
        settings.extend(self.shape.settings(wanted)?);
        if let Some(queue) = &wanted.queue {
            settings.push(format!("Partition={queue}"));
        }
        if let Some(account) = &wanted.account {
            settings.push(format!("Account={account}"));
        }
        if let Some(name) = &change.name {
            settings.push(format!("JobName={name}"));
        }

        let mut commands = Vec::new();
        if !settings.is_empty() {
            commands.push(update(&self.cluster, &self.id, &settings));
        }

        // Slurm 24.11 takes a throttle only with the array's own id.
        if let Some(throttle) = change.throttle {
            let setting = format!("ArrayTaskThrottle={throttle}");
            commands.push(update(&self.cluster, &self.number.to_string(), &[setting]));
        }
        Ok(commands)
    }

    fn caveats(&self, change: &Change) -> Vec<String> {
        let gpus = change.resources.gpus;

        Vec::from_iter(gpus.and_then(|gpus| self.shape.caveat_on_steps(gpus)))
    }

    fn memory_with(&self, cpus: u32) -> Option<u64> {
        self.shape.memory_with(cpus)
    }
}
