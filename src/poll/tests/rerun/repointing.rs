//! Which jobs are offered for repointing, and when their commands are held back.

use super::*;
use crate::{
    model::{Outcome, Prerequisite, Repointing},
    poll::Inquiry,
    source::scheduler::slurm,
};

fn waiting(id: &str, awaited: &[&str]) -> Job {
    let prerequisite = |id: &&str| Prerequisite::required(slurm::id::target(id).unwrap());

    Job {
        prerequisites: awaited.iter().map(prerequisite).collect(),
        ..job(id, JobState::Pending)
    }
}

#[tokio::test(start_paused = true)]
async fn each_job_that_waits_for_a_task_that_runs_again_is_offered_once() {
    let cluster = Cluster::with([
        job("7_[9-10]", JobState::Pending),
        waiting("20_1", &["7"]),
        waiting("20_[2-5]", &["7"]),
        waiting("21", &["7_3"]),
        waiting("22", &["7_4"]),
        waiting("23", &["70"]),
    ]);
    cluster.state().submits = vec![accepts("30_3")];

    let mut dashboard = Dashboard::of(&cluster).await;
    let report = dashboard.submit(order("7_3", &["3"])).await;
    assert!(report.has_dependents);

    let request = Request::Ask(2, Inquiry::Repointing(report));
    dashboard.hub.send(HOST, request);
    let Answer::Repointings(offers) = dashboard.answer().await else {
        panic!("no offers");
    };

    let ids: Vec<_> = offers.iter().map(|it| it.dependent.whole_id()).collect();
    assert_eq!(ids, ["20", "21"]);
    assert!(offers[0].caveat.as_ref().unwrap().contains("2 old tasks"));
}

#[tokio::test(start_paused = true)]
async fn a_dependent_that_has_changed_since_the_offer_is_left_alone() {
    let cluster = Cluster::with([waiting("20", &["7", "8"]), job("21", JobState::Running)]);
    let mut dashboard = Dashboard::of(&cluster).await;

    let offer = |id| Repointing {
        dependent: Arc::new(waiting(id, &["7"])),
        commands: Ok(vec![CommandLine::new("scontrol".to_owned())]),
        caveat: None,
    };
    let old = Arc::new(job("7", JobState::Failed));
    let request = Request::Repoint(2, old, vec![offer("20"), offer("21")]);
    dashboard.hub.send(HOST, request);

    let Answer::Repointed(results) = dashboard.answer().await else {
        panic!("no results");
    };
    let outcomes: Vec<_> = results.into_iter().map(|it| it.outcome).collect();
    assert_eq!(
        outcomes,
        [
            "its dependencies have changed meanwhile",
            "it is no longer waiting"
        ]
        .map(|why| Outcome::Refused(why.to_owned()))
    );
}
