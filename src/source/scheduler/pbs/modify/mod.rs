//! Reads a waiting job for `qalter` and `qmove`, and points it at other jobs.

mod write;

use super::{
    Flavour, Pbs, depend, jobs,
    qstat::{History, IDS_PER_CALL},
    record::{Format, Record},
    request::{Request, Site, Style},
};
use crate::{
    model::{CommandLine, Field, Job, Target, TaskMask, Text, WaitingJob},
    source::{Error, Result},
};
use std::sync::Arc;
use write::{ModifyWriter, SlotHolds};

/// TORQUE moves an array's tasks one by one.
const MAX_MOVED_TASKS: usize = 200;

const ONLY_WHOLE_ARRAYS: &str = "PBS changes only a whole array, so choose all its waiting tasks";
const HAS_BEGUN: &str = "PBS moves no array that has begun";
const UNSEEN_THROTTLE: &str = "TORQUE shows it only while it holds tasks back, and none is held";
const TASKS_DIFFER: &str = "its tasks ask for different amounts, so choose fewer";

impl Pbs {
    pub(super) async fn read_waiting_jobs(&self, targets: &[Target]) -> Vec<Result<WaitingJob>> {
        let mut waiting = Vec::new();

        for targets in targets.chunks(IDS_PER_CALL) {
            let ids: Vec<_> = targets.iter().map(|target| target.id.clone()).collect();
            let listing = self.fetch_records(&ids, History::Excluded).await;
            let entries = listing.map(|text| entries(&text, self.qstat_form().format, self.site()));

            for target in targets {
                waiting.push(match &entries {
                    Ok(entries) => waiting_job(target, entries),
                    Err(error) => Err(error.clone()),
                });
            }
        }
        waiting
    }

    pub(super) async fn read_repointing(
        &self,
        dependent: &Job,
        old: &Job,
        new: &[Text],
    ) -> Result<Vec<CommandLine>> {
        // Every task of a TORQUE array has the dependencies, and on OpenPBS only the array has.
        let whole = dependent
            .array
            .as_ref()
            .map_or(&dependent.id, |array| &array.id);
        let text = match self.flavour {
            Flavour::Torque => self.record_of(&dependent.id).await?,
            Flavour::OpenPbs => self.record_of_whole(dependent).await?,
        };
        let record = Record::parse(&text, self.qstat_form().format);

        let line = depend::repointing(&record, self.flavour, whole, old, new)?;
        Ok(vec![line])
    }
}

/// A job, a task, or on OpenPBS an array that is listed beside its tasks.
pub struct Entry {
    job: Job,
    request: Request,
    /// The letters of its holds.
    holds: Text,
}

impl Entry {
    fn is_whole_array(&self) -> bool {
        let array = self.job.array.as_ref();
        array.is_some_and(|array| array.id == self.job.id)
    }

    fn has_user_hold(&self) -> bool {
        self.holds.contains('u')
    }

    /// TORQUE's hold on the tasks beyond an array's throttle.
    fn has_slot_hold(&self) -> bool {
        self.holds.contains('l')
    }
}

pub fn entries(listing: &[u8], format: Format, site: Site) -> Vec<Entry> {
    let mut entries = Vec::new();

    jobs::each_record(listing, format, |record| {
        if let Some(job) = jobs::job(record, site.flavour, site.gpu_resource) {
            entries.push(Entry {
                // `qalter` takes a `select` for any job, in whichever style it was submitted.
                request: Request::read(record, &job, site, Style::Select),
                holds: record.get("Hold_Types").into(),
                job,
            });
        }
    });
    entries
}

pub fn waiting_job(target: &Target, entries: &[Entry]) -> Result<WaitingJob> {
    let is_covered = |entry: &&Entry| target.covers(&entry.job);
    let covered: Vec<_> = entries.iter().filter(is_covered).collect();

    let is_waiting = |entry: &&Entry| entry.job.state.is_waiting() && !entry.is_whole_array();
    let waiting: Vec<_> = covered.iter().copied().filter(is_waiting).collect();
    let Some(first) = waiting.first() else {
        return Err(Error::Refused("it no longer waits".to_owned()));
    };

    let writer = match (first.request.flavour, &first.job.array) {
        (_, None) => of_job(first),
        (Flavour::OpenPbs, Some(_)) => of_openpbs_array(target, &covered)?,
        (Flavour::Torque, Some(_)) if target.tasks.is_some() => {
            let mut writer = of_job(first);
            writer.request.shown.throttle = None;
            writer
        }
        (Flavour::Torque, Some(array)) => of_torque_array(&array.id, &covered, &waiting),
    };

    Ok(WaitingJob {
        target: target.clone(),
        request: writer.request.shown.clone(),
        writer: Arc::new(writer),
    })
}

fn of_job(entry: &Entry) -> ModifyWriter {
    let id = &entry.job.id;

    ModifyWriter {
        request: entry.request.clone(),
        id: id.clone(),
        tasks: None,
        to_move: vec![id.clone()],
        unheld: Vec::from_iter((!entry.has_user_hold()).then(|| id.clone())),
        slot_holds: None,
    }
}

/// A change to the array reaches only the tasks that wait.
fn of_openpbs_array(target: &Target, covered: &[&Entry]) -> Result<ModifyWriter> {
    let whole = covered.iter().find(|entry| entry.is_whole_array());
    let Some(whole) = whole.filter(|_| target.tasks.is_none()) else {
        return Err(Error::Refused(ONLY_WHOLE_ARRAYS.to_owned()));
    };

    let mut writer = of_job(whole);
    if covered.iter().any(|entry| !entry.job.state.is_waiting()) {
        writer.request.fix(Field::Queue, HAS_BEGUN);
    }
    Ok(writer)
}

/// Each task is a job of its own. `waiting` is not empty.
fn of_torque_array(id: &Text, covered: &[&Entry], waiting: &[&Entry]) -> ModifyWriter {
    let mut request = shared_request(waiting);
    if waiting.len() > MAX_MOVED_TASKS {
        let reason = format!("TORQUE moves tasks one by one, so choose {MAX_MOVED_TASKS} at most");
        request.fix(Field::Queue, &reason);
    }

    // The record keeps the throttle that was submitted, whatever has been set since.
    let slot_holds = slot_holds(covered);
    request.shown.throttle = Some(slot_holds.map_or(0, |holds| holds.throttle));
    if slot_holds.is_none() {
        request.fix(Field::Throttle, UNSEEN_THROTTLE);
    }

    let mut tasks = TaskMask::default();
    for entry in waiting {
        tasks.insert(&entry.job.task_set());
    }
    let has_begun = waiting.len() < covered.len();
    let unheld = waiting.iter().filter(|entry| !entry.has_user_hold());

    ModifyWriter {
        request,
        id: id.clone(),
        tasks: has_begun.then(|| tasks.to_set()),
        to_move: waiting.iter().map(|entry| entry.job.id.clone()).collect(),
        unheld: unheld.map(|entry| entry.job.id.clone()).collect(),
        slot_holds,
    }
}

/// The request of the first of `tasks`, without what the others do not share.
fn shared_request(tasks: &[&Entry]) -> Request {
    let first = &tasks[0].request;
    let mut shared = first.clone();

    for other in tasks.iter().map(|task| &task.request.shown.resources) {
        let resources = &mut shared.shown.resources;
        resources
            .time
            .take_if(|_| other.time != first.shown.resources.time);
        resources
            .queue
            .take_if(|queue| other.queue.as_ref() != Some(queue));
        resources
            .account
            .take_if(|account| other.account.as_ref() != Some(account));
    }

    if tasks
        .iter()
        .any(|task| task.request.amounts != first.amounts)
    {
        for field in [Field::Memory, Field::Cpus, Field::Gpus] {
            shared.fix(field, TASKS_DIFFER);
        }
    }
    shared
}

/// `None` unless the throttle holds some of the array's `tasks` back.
fn slot_holds(tasks: &[&Entry]) -> Option<SlotHolds> {
    let count = |is_counted: fn(&Entry) -> bool| {
        tasks.iter().filter(|task| is_counted(task)).count() as u32
    };
    let live = count(|task| !task.job.is_over());
    let free = count(|task| !task.job.is_over() && !task.has_slot_hold());

    (free < live).then_some(SlotHolds {
        throttle: free,
        live_tasks: live,
        has_ended_tasks: live < tasks.len() as u32,
    })
}
