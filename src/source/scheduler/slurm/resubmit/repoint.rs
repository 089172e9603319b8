//! Makes a job wait for a rerun, in place of the job that it reruns.

use super::dependencies::{Clause, Dependencies};
use crate::{
    model::{CommandLine, Job, JobState, TaskMask, TaskSet, Text},
    source::{
        Error, Result,
        scheduler::slurm::{
            Slurm,
            actions::{id_to_act_on, update},
            complaints, id, jobs,
        },
    },
    transport::quote,
};

/// How many of the old job's tasks one dependency may name.
const MAX_NAMED_TASKS: u64 = 1000;

/// One line of `squeue -o '%i %T %E'`.
#[derive(Debug)]
pub struct Entry {
    job: Job,
    state: JobState,
    dependencies: Dependencies,
}

impl Entry {
    fn may_yet_succeed(&self) -> bool {
        self.state.is_waiting() || matches!(self.state, JobState::Running | JobState::Suspended)
    }
}

impl Slurm {
    pub(in crate::source::scheduler::slurm) async fn read_repointing(
        &self,
        dependent: &Job,
        old: &Job,
        new: &[Text],
    ) -> Result<Vec<CommandLine>> {
        let [waiting, old] = [dependent, old].map(|job| job.parsed_id.number);
        let new = new.iter().map(|id| id::target(id).map(|job| job.number));
        let new: Vec<_> = new.flatten().collect();

        let numbers: Vec<_> = [waiting, old]
            .iter()
            .chain(&new)
            .map(u64::to_string)
            .collect();
        let command = format!(
            "{} -h -t {} -u {} -j {} -o '%i %T %E'",
            self.squeue(),
            self.every_state(),
            quote(&dependent.user),
            numbers.join(",")
        );
        let output = self.ask("squeue", &command).await?;
        complaints::check("squeue", &output)?;

        let entries = parse(&output.text());
        let updates = updates(&entries, waiting, old, &new).map_err(Error::Refused)?;

        let cluster = self.cluster_option();
        let line = |(id, dependencies): (String, Dependencies)| {
            update(&cluster, &id, &[format!("Dependency={dependencies}")])
        };
        Ok(updates.into_iter().map(line).collect())
    }
}

pub fn parse(listing: &str) -> Vec<Entry> {
    let entry = |line: &str| {
        let mut columns = line.split(' ');

        Some(Entry {
            job: id::identity(columns.next()?)?,
            state: jobs::state(columns.next()?),
            dependencies: Dependencies::parse(columns.next()?),
        })
    };

    listing.lines().filter_map(entry).collect()
}

/// The ids to update, which are those of the job numbered `waiting`, and their new dependencies.
pub fn updates(
    entries: &[Entry],
    waiting: u64,
    old: u64,
    new: &[u64],
) -> std::result::Result<Vec<(String, Dependencies)>, String> {
    let succession = Succession::new(entries, old, new);
    let mut updates = Vec::new();

    for entry in entries_of(entries, waiting).filter(|entry| entry.state.is_waiting()) {
        let dependencies = succession.replace_in(&entry.dependencies)?;
        if dependencies == entry.dependencies {
            continue;
        }

        if let Some(id) = succession.id_to_update(entry)? {
            updates.push((id, dependencies));
        }
    }

    if updates.is_empty() {
        return Err("it waits for nothing that was submitted again".to_owned());
    }
    Ok(updates)
}

fn entries_of(entries: &[Entry], number: u64) -> impl Iterator<Item = &Entry> {
    let is_its = move |entry: &&Entry| entry.job.parsed_id.number == number;
    entries.iter().filter(is_its)
}

fn tasks_in<'a>(entries: impl Iterator<Item = &'a Entry>) -> TaskMask {
    let mut tasks = TaskMask::default();
    for array in entries.filter_map(|entry| entry.job.array.as_ref()) {
        tasks.insert(&array.tasks);
    }
    tasks
}

/// Which jobs take over from the old one.
struct Succession {
    old: u64,
    /// Each new job, and its tasks if it is an array.
    new: Vec<(u64, TaskMask)>,
    /// The old job's tasks that have yet to end, and were not submitted again.
    going_on: TaskMask,
}

impl Succession {
    fn new(entries: &[Entry], old: u64, new: &[u64]) -> Self {
        let with_tasks = |&number: &u64| (number, tasks_in(entries_of(entries, number)));
        let new: Vec<_> = new.iter().map(with_tasks).collect();

        let live = entries_of(entries, old).filter(|entry| entry.may_yet_succeed());
        let mut going_on = tasks_in(live);
        for (_, tasks) in &new {
            going_on = going_on.without(tasks);
        }

        Self { old, new, going_on }
    }

    fn replace_in(&self, present: &Dependencies) -> std::result::Result<Dependencies, String> {
        let mut clauses = Vec::new();

        for clause in &present.clauses {
            let ids = self.successors(clause)?;
            if ids.len() > 1 && present.are_alternatives {
                return Err("Slurm cannot make several jobs one of its alternatives".to_owned());
            }

            clauses.extend(ids.into_iter().map(|id| Clause {
                id,
                ..clause.clone()
            }));
        }

        Ok(Dependencies {
            clauses,
            are_alternatives: present.are_alternatives,
        })
    }

    /// The ids for which to wait in place of the one in `clause`.
    fn successors(&self, clause: &Clause) -> std::result::Result<Vec<String>, String> {
        let unchanged = vec![clause.id.clone()];
        let Some(awaited) = id::target(&clause.id).filter(|job| job.number == self.old) else {
            return Ok(unchanged);
        };

        if let Some(task) = &awaited.tasks {
            let rerun = self.new.iter().find(|(_, tasks)| tasks.meets(task));
            return Ok(rerun.map_or(unchanged, |(number, _)| vec![format!("{number}_{task}")]));
        }

        let mut ids: Vec<_> = self.new.iter().map(|(id, _)| id.to_string()).collect();
        if self.is_task_by_task(clause) {
            return Ok(ids);
        }
        if self.going_on.count() > MAX_NAMED_TASKS {
            return Err(format!(
                "it must still wait for over {MAX_NAMED_TASKS} tasks of {}, which are too many to name",
                self.old
            ));
        }

        let going_on = self.going_on.tasks();
        ids.extend(going_on.map(|task| format!("{}_{task}", self.old)));
        Ok(ids)
    }

    fn is_task_by_task(&self, clause: &Clause) -> bool {
        clause.condition == "aftercorr" && clause.id == self.old.to_string()
    }

    /// Under `aftercorr`, only the tasks whose counterparts run again are changed.
    fn id_to_update(&self, entry: &Entry) -> std::result::Result<Option<String>, String> {
        let mut target = id::target(&entry.job.id).ok_or("its id is not one of Slurm's")?;

        let clauses = &entry.dependencies.clauses;
        let is_task_by_task = clauses.iter().any(|clause| self.is_task_by_task(clause));
        if let Some(tasks) = target.tasks.as_ref().filter(|_| is_task_by_task) {
            let Some(rerun) = self.rerun_among(tasks) else {
                return Ok(None);
            };
            target.tasks = Some(rerun);
        }

        let id = id_to_act_on(&target).ok_or("it has too many tasks to name")?;
        Ok(Some(id))
    }

    fn rerun_among(&self, tasks: &TaskSet) -> Option<TaskSet> {
        let rerun = self.new.iter().map(|(_, tasks)| tasks);
        let rerun = rerun.fold(TaskMask::default(), |all, more| all.with(more));
        rerun.within(tasks)
    }
}
