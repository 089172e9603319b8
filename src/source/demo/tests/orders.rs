//! The demo must obey the lines that it writes.

use super::{demo, sites, teton};
use crate::{
    model::{Change, Job, Outcome, Rerun, Resources, ScriptChoice, Submitted, TaskSet, WaitReason},
    source::{Scheduler, demo::Demo},
};

fn job(demo: &Demo, id: &str) -> Job {
    demo.world().find(id).unwrap().job.clone()
}

fn larger(queue: &str) -> Change {
    Change {
        resources: Resources {
            time: Some(5400),
            memory: Some(3 << 30),
            cpus: Some(2),
            gpus: Some(1),
            queue: Some(queue.into()),
            account: Some("lab".into()),
        },
        name: Some("it's {id} $(new)".to_owned()),
        throttle: None,
    }
}

async fn resubmit(demo: &Demo, id: &str, change: Change, tasks: Option<&str>) -> Submitted {
    let submission = demo.submission(&job(demo, id)).await.unwrap();
    let script = if submission.script.is_stored {
        ScriptChoice::Stored
    } else {
        ScriptChoice::File(submission.script.file.unwrap().path)
    };
    let rerun = Rerun {
        change,
        tasks: tasks.and_then(TaskSet::parse),
        directory: submission.directory.unwrap(),
        script,
        arguments: submission.arguments.words,
        options: Vec::new(),
        dependencies: Vec::new(),
    };

    let commands = submission.writer.commands(&rerun).unwrap();
    demo.submit(&commands[0].line).await
}

#[tokio::test]
async fn every_site_gives_a_new_job_what_was_asked() {
    for (site, id, queue) in [
        (0, "4820", "gpu"),
        (1, "77", "gpu.q"),
        (2, "50324.moab", "qgpu"),
    ] {
        let demo = demo(&sites::ALL[site]);
        let change = larger(queue);

        let Submitted::Job(new) = resubmit(&demo, id, change.clone(), None).await else {
            panic!("{id} was not submitted");
        };

        let request = demo.submission(&job(&demo, &new)).await.unwrap().request;
        assert_eq!(request.resources, change.resources);
        assert_eq!(Some(request.name), change.name);
    }
}

#[tokio::test]
async fn a_waiting_job_takes_each_change() {
    for (site, id, queue) in [(0, "4823", "gpu"), (1, "82", "gpu.q")] {
        let demo = demo(&sites::ALL[site]);
        let targets = [demo.target(id).unwrap()];
        let change = larger(queue);

        let before = demo.waiting_jobs(&targets).await.remove(0).unwrap();
        let lines = before.writer.commands(&change).unwrap();
        assert_eq!(demo.send_changes(&lines).await, vec![Outcome::Done; 7]);

        let after = demo.waiting_jobs(&targets).await.remove(0).unwrap();
        assert_eq!(after.request.resources, change.resources);
    }
}

#[tokio::test]
async fn an_array_runs_only_the_tasks_given_and_keeps_its_throttle() {
    let demo = teton();

    let submitted = resubmit(&demo, "4817_4", Change::default(), Some("4,6,11-12")).await;
    let Submitted::Job(new) = submitted else {
        panic!("{submitted:?}");
    };

    let task = job(&demo, &format!("{new}_6"));
    let submission = demo.submission(&task).await.unwrap();
    assert_eq!(submission.tasks, TaskSet::parse("4,6,11-12"));
    assert_eq!(submission.request.throttle, Some(3));
}

#[tokio::test]
async fn a_stuck_dependent_waits_for_the_new_job() {
    let demo = teton();
    let Submitted::Job(new) = resubmit(&demo, "4820", Change::default(), None).await else {
        panic!("it was not submitted");
    };

    let (dependent, old) = (job(&demo, "4821"), job(&demo, "4820"));
    let lines = demo.repointing(&dependent, &old, &[new]).await.unwrap();
    assert_eq!(demo.send_changes(&lines).await, [Outcome::Done]);
    assert_eq!(job(&demo, "4821").wait, Some(WaitReason::Dependency));
}

#[tokio::test]
async fn another_account_is_refused() {
    let mut change = Change::default();
    change.resources.account = Some("physics".into());

    let submitted = resubmit(&teton(), "4820", change, None).await;
    assert!(matches!(submitted, Submitted::Refused(why) if why.contains("account")));
}
