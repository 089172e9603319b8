//! From accounting's text for a 10,000-task array to the tasks that are to run again.

use super::visit;
use criterion::Criterion;
use hpctop::{
    model::{
        CommandLine, Field, JobRequest, Objection, Rerun, RerunFacts, Script, Submission,
        SubmitCommand, SubmitCommands, TaskSet, Typed, Words,
    },
    poll::FoundRerun,
    source::{demo, scheduler::slurm},
};
use std::sync::Arc;

const TASKS: u32 = 10_000;

/// They are unevenly spread, so that their list is long.
fn has_failed(task: u32) -> bool {
    task * 7919 % 1009 < 100
}

/// Each task has a row of its own, and one for its batch step.
fn sacct() -> String {
    let rows = |task: u32| {
        let state = if has_failed(task) {
            "TIMEOUT"
        } else {
            "COMPLETED"
        };
        let (number, user) = (task + 7, demo::USER);
        let run = format!("{state}~0:0~1000~1010~1070~cpu=1~n1~main~{user}~lab~1:00~1~1~1G~00:59");

        format!(
            "7_{task}~{number}~{run}~~~00:00:00~sweep~\n\
             7_{task}.batch~{number}.batch~{run}~500M~1~00:00:00~batch~\n"
        )
    };
    (1..=TASKS).map(rows).collect()
}

#[derive(Debug)]
struct Sbatch;

impl SubmitCommands for Sbatch {
    fn commands(&self, rerun: &Rerun) -> Result<Vec<SubmitCommand>, Objection> {
        let list = rerun.tasks.as_ref().unwrap();

        Ok(vec![SubmitCommand {
            line: CommandLine::new(format!("sbatch --array={list}")),
            tasks: rerun.tasks.clone(),
        }])
    }
}

pub fn submission() -> Submission {
    Submission {
        request: JobRequest::default(),
        directory: Some("/".to_owned()),
        script: Script {
            is_stored: true,
            ..Script::default()
        },
        arguments: Words::default(),
        options: Words::default(),
        tasks: TaskSet::parse(&format!("1-{TASKS}")),
        dependencies: Vec::new(),
        caveats: Vec::new(),
        writer: Arc::new(Sbatch),
    }
}

async fn facts(sacct: String) -> RerunFacts {
    let visit = visit(vec![Vec::new()], sacct).await;
    let found = FoundRerun::find(visit, &slurm::id::target("7").unwrap()).await;

    found.unwrap().facts().await.unwrap()
}

pub fn failed_tasks(criterion: &mut Criterion) {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .unwrap();

    let sacct = sacct();
    criterion.bench_function("rerun/10k tasks, the facts", |bench| {
        bench.iter(|| runtime.block_on(facts(sacct.clone())))
    });

    let facts = runtime.block_on(facts(sacct));
    let typed = Typed::default().with(Field::Tasks, "failed");
    let tasks = facts.draft(&typed).plan.unwrap().rerun.tasks.unwrap();
    let failed = (1..=TASKS).filter(|&task| has_failed(task));
    assert_eq!(tasks.count() as usize, failed.count());

    criterion.bench_function("rerun/10k tasks, a key in the form", |bench| {
        bench.iter(|| facts.draft(&typed))
    });
}
