use super::*;
use crate::{
    config::Host,
    model::{Action, JobState, Target, TaskSet, WaitReason},
    source::{self, scheduler::slurm::id::identity},
};
use JobState::*;

struct Watcher {
    tracker: Tracker,
    snapshot: Snapshot,
    now: Time,
}

impl Watcher {
    fn new() -> Self {
        Self {
            tracker: Tracker::default(),
            snapshot: Snapshot::new(Host::named("h")),
            now: 1000,
        }
    }

    /// The news of the next listing, ten seconds on.
    fn see(&mut self, jobs: &[(&str, JobState)]) -> Vec<String> {
        self.now += 10;
        let job = |&(id, state): &(&str, JobState)| {
            Arc::new(Job {
                state,
                name: "x".into(),
                nodes: "n".into(),
                started: Some(1000),
                time_limit: Some(600),
                ended: state.is_final().then_some(self.now),
                ..identity(id).unwrap()
            })
        };
        let listing = Arc::new(jobs.iter().map(job).collect());

        let tracked = self
            .tracker
            .update(&listing, Whose::Mine, &self.snapshot, self.now);
        self.snapshot.mine.value = Some(tracked.mine);

        let notices = tracked.notices.into_iter();
        notices.map(|notice| notice.message).collect()
    }

    fn shown(&self) -> Vec<String> {
        self.snapshot
            .mine
            .value
            .iter()
            .flat_map(|jobs| jobs.iter())
            .map(|job| format!("{} {}", job.id, job.state.name()))
            .collect()
    }
}

const NOTHING: [&str; 0] = [];

#[test]
fn a_jobs_life() {
    let mut watcher = Watcher::new();
    assert_eq!(
        watcher.see(&[("1", Pending), ("2", Running), ("3", Failed)]),
        NOTHING
    );
    assert_eq!(
        watcher.see(&[("1", Running), ("2", Pending), ("3", Failed)]),
        ["1 x started on n", "2 x was preempted or requeued"]
    );

    watcher.now += 520;
    assert_eq!(
        watcher.see(&[("1", Running)]),
        ["1 x reaches its time limit in 50s"]
    );
    assert_eq!(watcher.see(&[("1", Completed)]), ["1 x completed"]);
    assert_eq!(watcher.see(&[("1", Completed)]), NOTHING);
}

#[test]
fn a_job_that_is_listed_long_after_its_end_is_kept_off_the_screen() {
    let Watcher {
        mut tracker,
        snapshot,
        ..
    } = Watcher::new();
    let listing = Arc::new(vec![Arc::new(Job {
        state: Failed,
        ended: Some(1000),
        ..identity("7").unwrap()
    })]);

    for (now, shown, expired) in [(1000 + LINGER, 1, 0), (1001 + LINGER, 0, 1)] {
        let tracked = tracker.update(&listing, Whose::Mine, &snapshot, now);
        assert_eq!(
            (tracked.mine.len(), tracked.expired.len()),
            (shown, expired)
        );
    }
}

#[test]
fn an_array_is_announced_once_at_each_end() {
    let mut watcher = Watcher::new();
    watcher.see(&[("7_[1-3]", Pending)]);
    assert_eq!(
        watcher.see(&[("7_1", Running), ("7_2", Running), ("7_[3]", Pending)]),
        ["7 x started on n"]
    );
    assert_eq!(
        watcher.see(&[("7_1", Failed), ("7_2", Completed), ("7_3", Running)]),
        NOTHING
    );
    assert_eq!(
        watcher.see(&[("7_1", Failed), ("7_2", Completed), ("7_3", Completed)]),
        ["7 x ended: 2 completed, 1 failed"]
    );
    assert!(watcher.tracker.unresolved.is_empty());

    watcher.now += TALLY_LASTS;
    watcher.see(&[]);
    assert!(watcher.tracker.arrays.is_empty());
}

#[test]
fn a_job_that_vanishes_lingers_and_is_never_called_a_success() {
    let mut watcher = Watcher::new();
    watcher.see(&[("1", Running), ("2", Running)]);
    assert_eq!(watcher.see(&[]), NOTHING);
    assert_eq!(watcher.shown(), ["1 unknown", "2 unknown"]);

    let record = Job {
        state: Failed,
        exit_code: Some(3),
        ended: Some(1015),
        name: "x".into(),
        ..identity("1").unwrap()
    };
    assert_eq!(
        watcher.tracker.resolve(Ok(vec![record]), 1021)[0].message,
        "1 x failed: exit 3"
    );
    assert_eq!(
        watcher.tracker.resolve(Ok(vec![]), 1100)[0].message,
        "2 x left the queue; result unknown"
    );

    watcher.now += LINGER;
    watcher.see(&[]);
    assert_eq!(
        (
            watcher.shown().len(),
            watcher.tracker.finished(Whose::Mine).len()
        ),
        (0, 2)
    );
}

#[test]
fn my_own_cancel_is_no_news_and_many_endings_are_one() {
    let mut watcher = Watcher::new();
    let all = |state| ["1", "2", "3", "4", "5", "6"].map(|id| (id, state));
    watcher.see(&[&all(Running)[..], &[("9_1", Running)]].concat());

    let target = Target {
        id: "9_1".into(),
        number: 9,
        server: "".into(),
        tasks: Some(TaskSet::one(1)),
    };
    watcher.tracker.expected.add(Action::Cancel, &target, 1010);
    assert_eq!(
        watcher.see(&all(Completed)),
        ["1 x completed, and 5 more like it"]
    );
    assert_eq!(watcher.shown()[6], "9_1 cancelled");
}

#[test]
fn an_unchanged_listing_is_the_same_list() {
    let mut watcher = Watcher::new();
    watcher.see(&[("1", Running)]);
    let first = watcher.snapshot.mine.value.clone().unwrap();
    watcher.see(&[("1", Running)]);
    assert!(Arc::ptr_eq(
        &first,
        watcher.snapshot.mine.value.as_ref().unwrap()
    ));
}

#[test]
fn a_job_that_can_never_start_is_announced_once() {
    let mut tracker = Tracker::default();
    let snapshot = Snapshot::new(Host::named("h"));
    let mut news = |wait| {
        let job = Job {
            state: Pending,
            wait: Some(wait),
            ..identity("1").unwrap()
        };
        tracker
            .update(&Arc::new(vec![Arc::new(job)]), Whose::Mine, &snapshot, 0)
            .notices
            .len()
    };
    assert_eq!(
        [
            WaitReason::Dependency,
            WaitReason::DependencyFailed,
            WaitReason::DependencyFailed
        ]
        .map(&mut news),
        [0, 1, 0]
    );
}

#[test]
fn every_task_near_its_limit_counts() {
    let mut watcher = Watcher::new();
    let tasks = ["7_5", "7_6", "7_7", "8_4"].map(|id| (id, Running));
    watcher.see(&tasks);

    watcher.now += 530;
    assert_eq!(
        watcher.see(&tasks),
        [
            "7 x has 3 tasks that near their time limit, the first in 50s",
            "8 x has a task, 8_4, that reaches its time limit in 50s"
        ]
    );
}

#[test]
fn a_requeued_task_that_fails_again_counts_once_among_all_that_failed() {
    let mut watcher = Watcher::new();
    let with_last = |state| {
        [
            ("7_1", Failed),
            ("7_2", Completed),
            ("7_3", Failed),
            ("7_4", state),
        ]
    };
    watcher.see(&with_last(Running));
    assert_eq!(
        watcher.see(&with_last(Failed)),
        ["7 x ended: 1 completed, 3 failed"]
    );

    watcher.see(&[("7_4", Running)]);
    assert_eq!(
        watcher.see(&[("7_4", Failed)]),
        ["7 x ended: 1 completed, 3 failed"]
    );
    watcher.see(&[("7_4", Running)]);
    assert_eq!(
        watcher.see(&[("7_4", Completed)]),
        ["7 x ended: 2 completed, 2 failed"]
    );
}

fn record(id: &str, state: JobState, ended: Time) -> Job {
    Job {
        state,
        name: "x".into(),
        submitted: Some(ended - 10),
        ended: Some(ended),
        ..identity(id).unwrap()
    }
}

#[test]
fn tasks_that_come_and_go_between_two_listings_count() {
    let mut watcher = Watcher::new();
    watcher.see(&[("7_[1-6]", Pending)]);
    watcher.see(&[("7_6", Running)]);
    watcher.see(&[]);
    assert_eq!(watcher.tracker.lookback(), Some(Lookback::Job("7".into())));

    let records = (1..=6)
        .map(|task| record(&format!("7_{task}"), Failed, 1005))
        .collect();
    assert_eq!(
        watcher.tracker.resolve(Ok(records), 1031)[0].message,
        "7 x ended: 6 failed"
    );
}

#[test]
fn neither_an_older_record_nor_failing_accounting_settles_how_a_job_ended() {
    let mut watcher = Watcher::new();
    watcher.see(&[("1", Running)]);
    watcher.see(&[]);

    let of_another = Job {
        user: "you".into(),
        ..record("1", Completed, 1015)
    };
    assert_eq!(
        watcher
            .tracker
            .resolve(Ok(vec![record("1", Completed, 500), of_another]), 1021),
        []
    );
    assert_eq!(
        watcher
            .tracker
            .resolve(Err(source::Error::Unreachable(String::new())), 1100),
        []
    );
    assert_eq!(
        watcher
            .tracker
            .resolve(Ok(vec![record("1", Failed, 1015)]), 1110)[0]
            .message,
        "1 x failed: failed"
    );
}

/// A job that has left the queue, as the scheduler then tells of it.
fn departed(id: &str) -> Job {
    Job {
        name: "x".into(),
        submitted: Some(1005),
        ..identity(id).unwrap()
    }
}

#[test]
fn a_job_that_comes_and_goes_between_two_listings_is_announced_once() {
    let mut watcher = Watcher::new();
    watcher.see(&[("2", Running)]);
    watcher.tracker.departures.see(vec![departed("1")]);

    let all = || ["1", "2", "3", "4_[1-2]"].map(departed).to_vec();
    watcher.tracker.departures.see(all());
    watcher.see(&[]);

    let records = ["1", "2", "3", "4_1", "4_2"].map(|id| record(id, Completed, 1015));
    let notices = watcher.tracker.resolve(Ok(records.into()), 1021);
    let messages: Vec<_> = notices.iter().map(|notice| &notice.message).collect();
    assert_eq!(
        messages,
        ["2 x completed", "3 x completed", "4 x ended: 2 completed"]
    );

    watcher.tracker.departures.see(all());
    watcher.see(&[]);
    assert!(watcher.tracker.unresolved.is_empty());
}

#[test]
fn accounting_is_asked_less_often_the_longer_it_knows_nothing() {
    let mut watcher = Watcher::new();
    watcher.see(&[("1", Running)]);
    watcher.see(&[]);

    let mut asked_after = Vec::new();
    for seconds in (0..120).step_by(4) {
        let now = watcher.now + seconds;
        if watcher.tracker.is_lookback_due(now) {
            watcher.tracker.resolve(Ok(vec![]), now);
            asked_after.push(seconds);
        }
    }

    assert_eq!(asked_after, [0, 4, 8, 16, 32, 48]);
}
