//! Waiting for jobs to end.

use super::{
    fake::{Cluster, job},
    pass,
};
use crate::{
    config::Host,
    model::{Job, JobState, JobState::*},
    poll::{Owner, Progress, Verdict, once::Visit, wait},
    source::{Error, scheduler::slurm::id::target},
};
use tokio::time::Instant;

/// The verdict on each of `ids`, while `meanwhile` changes the cluster.
async fn verdicts(
    cluster: &Cluster,
    ids: &[&str],
    meanwhile: impl Future<Output = ()>,
) -> Vec<Verdict> {
    let mut visit = Visit::open(&[Host::named("a")], cluster.context()).await;
    let mut jobs: Vec<_> = ids
        .iter()
        .map(|id| Progress::new(target(id).unwrap()))
        .collect();

    let waiting = wait(&mut visit, &mut jobs, Owner::Usual, |_, _, _| {});
    let (result, ()) = tokio::join!(waiting, meanwhile);
    result.unwrap();

    jobs.into_iter()
        .map(|progress| progress.verdict.unwrap())
        .collect()
}

#[tokio::test(start_paused = true)]
async fn accounting_that_is_down_for_a_day_is_waited_for() {
    let cluster = Cluster::with([job("5_2", Completed)]);
    cluster.state().accounting = vec![job("5_1", Failed), job("5_2", Completed)];
    cluster.state().accounting_fault = Some(Error::Unreachable("down".to_owned()));

    let mend = async {
        pass(86_400).await;
        cluster.state().accounting_fault = None;
    };
    assert_eq!(
        verdicts(&cluster, &["5"], mend).await,
        [Verdict::NoSuccess("5_1: failed".to_owned())]
    );
}

#[tokio::test(start_paused = true)]
async fn accounting_that_refuses_leaves_all_results_unknown_after_one_patience() {
    let cluster = Cluster::default();
    let began = Instant::now();
    cluster.state().accounting_fault = Some(Error::Refused("denied".to_owned()));

    let unknown = Verdict::NoSuccess("result unknown: denied".to_owned());
    assert_eq!(
        verdicts(&cluster, &["1", "2", "3"], async {}).await,
        vec![unknown; 3]
    );
    assert!((600..700).contains(&began.elapsed().as_secs()));
}

#[tokio::test(start_paused = true)]
async fn an_older_job_or_another_users_never_stands_in() {
    let older = Job {
        submitted: Some(10),
        started: Some(20),
        ended: Some(30),
        ..job("7", Completed)
    };
    let theirs = Job {
        user: "bob".into(),
        ..job("7", Completed)
    };

    for record in [older, theirs] {
        let cluster = Cluster::with([job("7", Running)]);
        cluster.state().accounting = vec![record];
        let leave = async {
            pass(5).await;
            cluster.state().queue.clear();
        };
        assert_eq!(
            verdicts(&cluster, &["7"], leave).await,
            [Verdict::NoSuccess(
                "left the queue; result unknown".to_owned()
            )]
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_link_is_outlasted() {
    let cluster = Cluster::with([job("7", Running)]);
    let lose = async {
        pass(5).await;
        cluster.cut_link("a");
        cluster.state().queue = vec![job("7", Completed)];
    };
    assert_eq!(
        verdicts(&cluster, &["7"], lose).await,
        [Verdict::Success("completed".to_owned())]
    );
}

/// Task `11_1`, whose own number is 12.
fn task(state: JobState) -> Job {
    Job {
        number: 12,
        ..job("11_1", state)
    }
}

#[tokio::test(start_paused = true)]
async fn a_tasks_own_number_names_that_task_alone() {
    let cluster = Cluster::with([task(Running), job("11_2", Running)]);
    let fail = async {
        pass(100).await;
        cluster.state().queue[0] = task(Failed);
    };
    let failed = [Verdict::NoSuccess("11_1: failed".to_owned())];
    assert_eq!(verdicts(&cluster, &["12"], fail).await, failed);

    let cluster = Cluster::default();
    cluster.state().accounting = vec![task(Failed)];
    assert_eq!(verdicts(&cluster, &["12"], async {}).await, failed);
}

#[tokio::test(start_paused = true)]
async fn a_job_that_has_moved_is_followed_in_accounting() {
    let moved = Job {
        moved: true,
        started: None,
        ..job("7", Unknown)
    };

    // The cluster that it was submitted to keeps a copy, and the others do not.
    for queue in [vec![moved.clone()], Vec::new()] {
        let cluster = Cluster::with(queue);
        cluster.state().accounting = vec![moved.clone()];
        let complete = async {
            pass(3600).await;
            cluster.state().accounting = vec![job("7", Completed)];
        };

        assert_eq!(
            verdicts(&cluster, &["7"], complete).await,
            [Verdict::Success("completed".to_owned())]
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_wait_asks_ever_more_seldom() {
    let cluster = Cluster::with([job("7", Running)]);
    let complete = async {
        pass(3600).await;
        cluster.state().queue = vec![job("7", Completed)];
    };
    verdicts(&cluster, &["7"], complete).await;

    let calls = cluster.times_of("a mine");
    let pauses: Vec<_> = calls.windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert!(pauses.is_sorted());
    assert!(pauses[0].as_secs() <= 2);
    assert_eq!(pauses[25].as_secs(), 30);
    assert_eq!(pauses.last().unwrap().as_secs(), 30);
}

#[tokio::test(start_paused = true)]
async fn a_long_wait_still_sees_a_job_that_is_listed_only_briefly_after_its_end() {
    for runs_for in [1000, 1011, 1022] {
        let cluster = Cluster::with([job("7", Running)]);
        cluster.state().ended_job_lifetime = Some(std::time::Duration::from_secs(10));

        let end = async {
            pass(runs_for).await;
            cluster.state().queue = vec![job("7", Completed)];
            pass(10).await;
            cluster.state().queue.clear();
        };
        let completed = [Verdict::Success("completed".to_owned())];
        assert_eq!(verdicts(&cluster, &["7"], end).await, completed);
    }
}
