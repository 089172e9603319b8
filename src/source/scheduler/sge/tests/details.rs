use super::*;
use crate::{
    model::Details,
    source::scheduler::sge::details::{LogMemory, parse},
};
use std::sync::Arc;

fn details(file: &str, id: &str) -> Details {
    let jobs = jobs_in("qstat-jobs.xml");
    parse(&text(file), find(&jobs, id), 0)
}

#[test]
fn a_task_has_its_own_log() {
    let task = details("qstat-j-array.xml", "16.2");

    let stdout = task.logs.unwrap().stdout;
    assert!(stdout.ends_with("/labuser1/jid-16-2_jname-array.log"));
}

#[test]
fn an_escape_in_the_environment_does_no_harm() {
    let logs = details("qstat-j-illformed.xml", "21").logs.unwrap();

    assert!(logs.stdout.ends_with("/labuser3/a<b>&\"c\".o21"));
}

#[test]
fn a_job_in_error_says_why() {
    let remarks = details("qstat-j-error.xml", "11").remarks;
    let says_why = |remark: &String| remark.contains("can't open output file");

    assert!(remarks.iter().any(says_why));
}

#[test]
fn each_job_is_asked_about_once_and_an_array_as_one_job() {
    let jobs: Vec<_> = jobs_in("qstat-jobs.xml")
        .into_iter()
        .map(Arc::new)
        .collect();
    let mut memory = LogMemory::default();

    let asked = memory.unknown(&jobs);
    assert_eq!(asked.iter().filter(|job| job.number == 16).count(), 1);

    memory.learn(&asked, &text("qstat-j-array.xml"));
    assert!(memory.unknown(&jobs).is_empty());
}

#[test]
fn a_job_that_is_changed_as_it_waits_is_asked_about_again() {
    let waiting = find(&jobs_in("qstat-jobs.xml"), "9").clone();
    let mut memory = LogMemory::default();
    memory.learn(&[&waiting], "");

    let changed = Job {
        time_limit: Some(1),
        ..waiting
    };
    assert_eq!(memory.unknown(&[Arc::new(changed)]).len(), 1);
}
