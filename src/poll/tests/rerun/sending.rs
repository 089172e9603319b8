//! Each command is sent once, and a job whose answer is lost is looked for.

use super::*;
use crate::{source::Error, transport::ConnectError};

fn loses_answer(makes: impl Into<Vec<Job>>) -> FakeSubmit {
    FakeSubmit {
        makes: makes.into(),
        answer: Submitted::Unknown("no answer".to_owned()),
        cuts_link: false,
    }
}

fn cuts_link(makes: impl Into<Vec<Job>>) -> FakeSubmit {
    FakeSubmit {
        cuts_link: true,
        ..loses_answer(makes)
    }
}

/// Its queue has job 8, which is named as the new one will be, and is as young.
async fn dashboard(submits: impl Into<Vec<FakeSubmit>>) -> (Cluster, Dashboard) {
    let cluster = Cluster::with([new_job("8")]);
    cluster.state().submits = submits.into();

    let dashboard = Dashboard::of(&cluster).await;
    (cluster, dashboard)
}

fn sent(cluster: &Cluster) -> usize {
    cluster.times_of("a submit").len()
}

#[tokio::test(start_paused = true)]
async fn the_new_job_is_listed_by_the_time_of_the_report() {
    let (_cluster, mut dashboard) = dashboard([accepts("9")]).await;
    let report = dashboard.submit(order("7", &[""])).await;

    assert_eq!(report.describe(), "submitted again as 9");
    assert_eq!(report.made[0].listed.as_deref(), Some(&new_job("9")));
}

#[tokio::test(start_paused = true)]
async fn nothing_is_sent_after_a_refusal_and_the_report_says_which_tasks_went() {
    let refusal = FakeSubmit {
        answer: Submitted::Refused("too many jobs".to_owned()),
        ..loses_answer([])
    };
    let (cluster, mut dashboard) = dashboard([accepts("9_[1-2]"), refusal]).await;
    let report = dashboard.submit(order("7_1", &["1-2", "5", "9"])).await;

    assert_eq!(
        report.describe(),
        "submitted again as 9 (tasks 1-2). The other tasks: not submitted: too many jobs"
    );
    assert_eq!(sent(&cluster), 2);
}

#[tokio::test(start_paused = true)]
async fn another_users_job_is_not_sent() {
    let (cluster, mut dashboard) = dashboard([]).await;
    let mut order = order("7", &[""]);
    Arc::make_mut(&mut order.old).user = "bob".into();

    let report = dashboard.submit(order).await;
    assert!(report.describe().contains("it is a job of bob"));
    assert_eq!(sent(&cluster), 0);
}

#[tokio::test(start_paused = true)]
async fn the_job_is_found_over_a_new_link_and_nothing_is_sent_meanwhile() {
    let other_name = Job {
        name: "y".into(),
        ..new_job("10")
    };
    let (cluster, mut dashboard) = dashboard([cuts_link([new_job("9"), other_name])]).await;
    cluster.close_door("a", ConnectError::Unreachable("down".to_owned()));

    // The fake cluster would answer on the dead link, so it has nothing to show until it is back.
    let made = std::mem::take(&mut cluster.state().submits[0].makes);
    dashboard.send(order("7", &[""]));
    assert!(matches!(dashboard.answer().await, Answer::LookingForJob(_)));
    pass(10).await;

    let again = dashboard.submit(order("7", &[""])).await;
    assert!(again.describe().starts_with("not submitted"));

    cluster.state().queue.extend(made);
    cluster.state().closed_doors.clear();
    let report = dashboard.report().await;

    assert_eq!(report.new_ids(), ["9"]);
    assert!(report.made[0].is_guess);
    assert_eq!(sent(&cluster), 1);
}

#[tokio::test(start_paused = true)]
async fn a_job_that_has_already_ended_is_found_in_accounting() {
    let (cluster, mut dashboard) = dashboard([loses_answer([])]).await;
    cluster.state().accounting = vec![job("3", JobState::Completed), new_job("9")];

    assert_eq!(dashboard.submit(order("7", &[""])).await.new_ids(), ["9"]);
}

#[tokio::test(start_paused = true)]
async fn of_two_new_jobs_neither_is_claimed() {
    let (_cluster, mut dashboard) = dashboard([loses_answer(["11", "12"].map(new_job))]).await;
    let report = dashboard.submit(order("7", &[""])).await;

    assert_eq!(
        report.describe(),
        "outcome unknown: no answer. It may be 11 or 12"
    );
}

#[tokio::test(start_paused = true)]
async fn a_job_that_is_left_on_hold_is_no_success() {
    let held = Job {
        state: JobState::Held,
        ..new_job("9_[1-5]")
    };
    let (_cluster, mut dashboard) = dashboard([loses_answer([held])]).await;
    let report = dashboard.submit(order("7_2", &["2,4"])).await;

    assert!(report.made.is_empty());
    assert!(report.describe().contains("It may be 9, which is on hold"));
}

#[tokio::test(start_paused = true)]
async fn a_job_that_shows_up_after_the_search_stops_the_next_attempt_once() {
    let (cluster, mut dashboard) = dashboard([loses_answer([]), accepts("10")]).await;

    let first = dashboard.submit(order("7", &[""])).await;
    assert!(
        first
            .describe()
            .ends_with("No new job named x has shown up")
    );

    cluster.state().queue.push(new_job("9"));
    let second = dashboard.submit(order("7", &[""])).await;
    assert!(second.describe().ends_with("seems to have made 9"));
    assert_eq!(sent(&cluster), 1);

    assert_eq!(dashboard.submit(order("7", &[""])).await.new_ids(), ["10"]);
}

#[tokio::test(start_paused = true)]
async fn a_namesake_with_other_tasks_or_an_earlier_time_is_named_and_not_claimed() {
    let tasks = |ids: &[&str]| ids.iter().copied().map(new_job).collect();
    let cases: [(Vec<Job>, &str, &str); 4] = [
        (tasks(&["9_2", "9_[4]"]), "2,4", "submitted again as 9"),
        (tasks(&["9_2", "9_[3-4]"]), "2,4", "It may be 9"),
        (tasks(&["9"]), "2,4", "It may be 9"),
        (vec![job("9", JobState::Pending)], "", "It may be 9"),
    ];

    for (made, list, expected) in cases {
        let (_cluster, mut dashboard) = dashboard([loses_answer(made)]).await;

        let words = dashboard.submit(order("7_1", &[list])).await.describe();
        assert!(words.contains(expected), "{words}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_rerun_of_another_job_is_not_taken_for_a_lost_one() {
    let (_cluster, mut dashboard) =
        dashboard([loses_answer([]), accepts("9"), accepts("10")]).await;

    dashboard.submit(order("7", &[""])).await;
    assert_eq!(dashboard.submit(order("6", &[""])).await.new_ids(), ["9"]);
    assert_eq!(dashboard.submit(order("7", &[""])).await.new_ids(), ["10"]);
}

#[tokio::test(start_paused = true)]
async fn accounting_that_stays_down_stops_the_next_attempt_only_once() {
    let (cluster, mut dashboard) = dashboard([loses_answer([]), accepts("9")]).await;
    cluster.state().accounting_fault = Some(Error::Unreachable("down".to_owned()));

    dashboard.submit(order("7", &[""])).await;
    let second = dashboard.submit(order("7", &[""])).await.describe();
    assert!(second.contains("may have made a job"), "{second}");

    assert_eq!(dashboard.submit(order("7", &[""])).await.new_ids(), ["9"]);
}

#[tokio::test(start_paused = true)]
async fn a_host_that_stays_down_ends_the_search_with_advice() {
    for why in [ConnectError::Unreachable, ConnectError::Refused] {
        let (cluster, mut dashboard) = dashboard([cuts_link([])]).await;
        cluster.close_door("a", why("down".to_owned()));

        let words = dashboard.submit(order("7", &[""])).await.describe();
        assert!(words.starts_with("outcome unknown"), "{words}");
        assert!(words.ends_with("so check the queue first"), "{words}");
    }
}
