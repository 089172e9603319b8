//! Changes a waiting job's request or its dependencies, with `qalter`.

use super::{
    GridEngine, actions::UNREADABLE_REQUESTS, counting::Counting, range::TaskRange, record::Record,
    request::Request,
};
use crate::{
    model::{
        Change, CommandLine, Field, Job, ModifyCommands, Objection, Target, Text, WaitingJob,
        units::digits,
    },
    source::{Error, Result, scheduler::words},
};
use foldhash::HashMap;
use std::sync::Arc;

/// The record of each job comes with its whole environment.
const JOBS_PER_CALL: usize = 100;

const GONE: &str = "it has left the queue";

/// `qalter` ignores `NONE`, but drops a number that no job has.
const NO_JOB: u64 = 0;

#[derive(Debug)]
struct Qalter {
    number: u64,
    request: Request,
    counting: Arc<Counting>,
}

impl ModifyCommands for Qalter {
    /// One command holds all, as the qmaster makes every change in it or none.
    fn commands(&self, change: &Change) -> std::result::Result<Vec<CommandLine>, Objection> {
        let mut request = self.request.with(change, &self.counting)?;

        // `-l` cannot empty the list, so a request that every host meets stands in.
        if change.touches(Field::Gpus) && request.resources.is_empty() {
            request.set("arch", "*".to_owned());
        }

        let options = request.options(&change.fields())?;
        if options.is_empty() {
            return Ok(Vec::new());
        }
        Ok(vec![qalter(&options, self.number)])
    }

    fn memory_with(&self, cpus: u32) -> Option<u64> {
        let mut change = Change::default();
        change.resources.cpus = Some(cpus);

        let request = self.request.with(&change, &self.counting).ok()?;
        request.to_model(&self.counting).resources.memory
    }
}

impl GridEngine {
    pub(super) async fn read_waiting_jobs(&self, targets: &[Target]) -> Vec<Result<WaitingJob>> {
        let mut jobs = Vec::new();

        for targets in targets.chunks(JOBS_PER_CALL) {
            match self.read_some_waiting_jobs(targets).await {
                Ok(some) => jobs.extend(some),
                Err(error) => jobs.extend(targets.iter().map(|_| Err(error.clone()))),
            }
        }
        jobs
    }

    async fn read_some_waiting_jobs(&self, targets: &[Target]) -> Result<Vec<Result<WaitingJob>>> {
        let counting = Arc::new(self.counting().await?);
        let numbers: Vec<_> = targets.iter().map(|target| target.number).collect();
        let document = self.records(&numbers).await?.unwrap_or_default();

        // A rerun must ask for what the job was changed to.
        self.save_originals(&document).await;
        Ok(waiting_jobs(&document, targets, &counting))
    }

    pub(super) async fn read_repointing(
        &self,
        dependent: &Job,
        old: &Job,
        new: &[Text],
    ) -> Result<Vec<CommandLine>> {
        let new: Option<Vec<u64>> = new.iter().map(|id| digits(id)).collect();
        let new = new.ok_or_else(|| Error::unreadable("qsub", &self.info))?;

        let numbers = [&[dependent.number], new.as_slice()].concat();
        let document = self.records(&numbers).await?.unwrap_or_default();

        let record = Record::find(&document, dependent.number)
            .filter(|record| record.text("JB_owner") == dependent.user)
            .ok_or_else(|| Error::Refused(GONE.to_owned()))?;
        Ok(vec![repointing(&record, old.number, &new, &document)?])
    }
}

/// One for each of `targets`, from what `qstat -xml -j` has said of them.
pub fn waiting_jobs(
    document: &str,
    targets: &[Target],
    counting: &Arc<Counting>,
) -> Vec<Result<WaitingJob>> {
    let records: HashMap<_, _> = Record::all(document)
        .map(|record| (record.number, record))
        .collect();

    let read = |target: &Target| match records.get(&target.number) {
        Some(record) => waiting_job(record, target, counting),
        None => Err(Error::Refused(GONE.to_owned())),
    };
    targets.iter().map(read).collect()
}

fn waiting_job(record: &Record, target: &Target, counting: &Arc<Counting>) -> Result<WaitingJob> {
    let number = record.number;

    if target.tasks.is_some() {
        return Err(Error::Refused(format!(
            "Grid Engine has one request for a whole array, so change all of {number}"
        )));
    }
    if TaskRange::of(record).is_none() && record.has_started() {
        return Err(Error::Refused("it has started".to_owned()));
    }

    let request =
        Request::of(record).ok_or_else(|| Error::Unparsable(UNREADABLE_REQUESTS.to_owned()))?;

    Ok(WaitingJob {
        target: target.clone(),
        request: request.to_model(counting),
        writer: Arc::new(Qalter {
            number,
            request,
            counting: counting.clone(),
        }),
    })
}

/// Each option replaces its whole list. `document` has the records of the `new` jobs.
pub fn repointing(
    dependent: &Record,
    old: u64,
    new: &[u64],
    document: &str,
) -> Result<CommandLine> {
    let before = dependent.predecessors();
    if !before.iter().any(|list| list.contains(&old)) {
        return Err(Error::Refused(format!("it no longer waits for {old}")));
    }

    let mut after = before.clone();
    let [whole, by_task] = &mut after;
    let waited_by_task = by_task.contains(&old);
    whole.retain(|&number| number != old);
    by_task.retain(|&number| number != old);

    // Only arrays with the same range can wait task by task.
    for &number in new {
        let range = Record::find(document, number).and_then(|new| TaskRange::of(&new));
        if waited_by_task && range == TaskRange::of(dependent) {
            by_task.push(number);
        } else {
            whole.push(number);
        }
    }

    let mut options = Vec::new();
    for (place, option) in ["-hold_jid", "-hold_jid_ad"].into_iter().enumerate() {
        if after[place] != before[place] {
            options.extend([option.to_owned(), job_list(&after[place])]);
        }
    }
    Ok(qalter(&options, dependent.number))
}

fn job_list(numbers: &[u64]) -> String {
    if numbers.is_empty() {
        return NO_JOB.to_string();
    }

    let numbers: Vec<_> = numbers.iter().map(u64::to_string).collect();
    numbers.join(",")
}

fn qalter(options: &[String], number: u64) -> CommandLine {
    CommandLine::new(format!("qalter {} {number}", words::join(options)))
}
