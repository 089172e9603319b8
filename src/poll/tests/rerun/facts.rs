//! Which records count for a job that is to run again.

use super::*;
use crate::{
    model::{Field, JobState::*, RerunFacts, Typed},
    poll::{FoundRerun, Inquiry, once::Visit},
    source::{Error, scheduler::slurm},
};

/// Tasks 1 to 10 of array 7, of which 3 and 8 have failed.
fn array() -> Vec<Job> {
    let task = |task| {
        let state = if task % 5 == 3 { Failed } else { Completed };
        job(&format!("7_{task}"), state)
    };
    (1..=10).map(task).collect()
}

fn failed_tasks(facts: &RerunFacts) -> Result<Vec<u32>, String> {
    let draft = facts.draft(&Typed::default().with(Field::Tasks, "failed"));
    let tasks = draft.plan.map_err(|why| why.reason)?.rerun.tasks.unwrap();

    Ok((1..=20)
        .filter(|&task| tasks.meets(&TaskSet::one(task)))
        .collect())
}

async fn find(cluster: &Cluster, id: &str) -> FoundRerun {
    let visit = Visit::open(&[Host::named("a")], cluster.context()).await;
    let found = FoundRerun::find(visit, &slurm::id::target(id).unwrap()).await;
    found.unwrap()
}

async fn ask(cluster: &Cluster, job: Job) -> Result<RerunFacts, String> {
    let mut dashboard = Dashboard::of(cluster).await;
    let inquiry = Inquiry::Rerun(Arc::new(job));
    cluster.state().calls.clear();
    dashboard.hub.send(HOST, Request::Ask(1, inquiry));

    loop {
        match dashboard.answer().await {
            Answer::Rerun(facts) => return Ok(*facts),
            Answer::Failed(why) => return Err(why),
            _ => {}
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_arrays_failed_tasks_take_one_call_to_accounting() {
    let cluster = Cluster::with([]);
    cluster.state().accounting = array();

    let facts = find(&cluster, "7").await.facts().await.unwrap();
    assert_eq!(failed_tasks(&facts), Ok(vec![3, 8]));
    assert_eq!(cluster.times_of("a history").len(), 1);

    let facts = ask(&cluster, job("7_1", Completed)).await.unwrap();
    assert_eq!(failed_tasks(&facts), Ok(vec![3, 8]));
    assert_eq!(cluster.times_of("a history").len(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_queue_is_enough_without_accounting_and_an_id_may_name_some_tasks() {
    let cluster = Cluster::with(array());
    cluster.state().accounting_fault = Some(Error::Unsupported("none".to_owned()));

    let found = find(&cluster, "7_[5-9]").await;
    assert_eq!(failed_tasks(&found.facts().await.unwrap()), Ok(vec![8]));
    assert_eq!(found.accounting_fault(), None);
}

#[tokio::test(start_paused = true)]
async fn accounting_that_is_down_or_empty_makes_no_task_count_as_failed() {
    for fault in [None, Some(Error::Unreachable("down".to_owned()))] {
        let cluster = Cluster::with([job("7_3", Failed)]);
        cluster.state().accounting_fault = fault;

        let facts = find(&cluster, "7").await.facts().await.unwrap();
        assert_eq!(failed_tasks(&facts), Ok(vec![3]));
        assert!(facts.past.may_hide_failures());
    }
}

#[tokio::test(start_paused = true)]
async fn the_records_of_an_earlier_job_with_the_same_id_do_not_count() {
    let earlier = Job {
        name: "other".into(),
        submitted: Some(10),
        ended: Some(20),
        ..job("7_15", Failed)
    };
    let cluster = Cluster::with([]);
    cluster.state().accounting = [vec![earlier], array()].concat();

    let facts = find(&cluster, "7").await.facts().await.unwrap();
    assert_eq!(failed_tasks(&facts), Ok(vec![3, 8]));
}

#[tokio::test(start_paused = true)]
async fn a_requeued_task_does_not_disown_the_others() {
    let cluster = Cluster::with([new_job("7_3")]);
    cluster.state().accounting = array();

    let facts = find(&cluster, "7").await.facts().await.unwrap();
    assert_eq!(failed_tasks(&facts), Ok(vec![8]));
}

#[tokio::test(start_paused = true)]
async fn a_job_whose_id_has_passed_on_and_another_users_are_refused() {
    let theirs = Job {
        user: "bob".into(),
        ..job("8", Running)
    };
    let cluster = Cluster::with([new_job("7"), theirs]);

    let why = ask(&cluster, job("7", Failed)).await.unwrap_err();
    assert!(why.starts_with("a later job"), "{why}");

    let why = find(&cluster, "8").await.facts().await.unwrap_err();
    assert!(why.to_string().starts_with("it is a job of bob"), "{why}");
}
