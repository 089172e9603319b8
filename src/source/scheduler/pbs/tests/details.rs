use super::*;
use crate::{
    model::{Dependency, Details},
    source::scheduler::pbs::{
        details::parse,
        record::{Record, undo_carets},
    },
};

const LISTING: &str = "qstat-f-w-t.txt";

/// The decoded text of one job in [`LISTING`].
fn record_text(id: &str) -> String {
    let bytes = undo_carets(&openpbs_sample(LISTING));
    let heading = format!("Job Id: {id}.");

    String::from_utf8_lossy(&bytes)
        .split("\n\n")
        .find(|record| record.starts_with(&heading))
        .unwrap()
        .to_owned()
}

fn details(id: &str) -> Details {
    let jobs = openpbs_jobs(LISTING);
    let text = record_text(id);

    parse(&Record::from_text(&text), find(&jobs, id), Flavour::OpenPbs)
}

#[test]
fn paths_are_decoded() {
    let directory = details("22").directory.unwrap();
    assert!(directory.starts_with("/home/labuser1/projects/données & résultats, 2026/"));

    let logs = details("8[5]").logs.unwrap();
    assert_eq!(logs.stdout, "/home/labuser1/logs/sweep.5.out");
}

#[test]
fn each_job_in_a_clause_is_a_dependency() {
    let expected = ["3.pbs01", "4.pbs01"].map(|id| Dependency {
        condition: "afterok".into(),
        id: id.into(),
        must_succeed: true,
    });

    assert_eq!(details("14").dependencies, expected);
}

#[test]
fn the_environment_is_hidden() {
    let shown = Record::from_text(&record_text("24")).without_secrets();

    assert!(shown.contains("job_state = Q"));
    assert!(!shown.contains("PBS_O_"));
}

#[test]
fn torque_expands_the_variables_in_a_logs_path() {
    let logs = |pattern| {
        let output = format!("Output_Path = login:{pattern}");
        let attributes = ["Job_Name = a-2", "Variable_List = RUN=x\\,y", &output];
        let job = job_of(Flavour::Torque, "7[2].s", "R", &attributes);
        let text = record("7[2].s", "R", &attributes);

        let details = parse(&Record::from_text(&text), &job, Flavour::Torque);
        details.logs.unwrap()
    };

    let known = logs("/l/${PBS_JOBNAME}_$PBS_ARRAYID.$RUN");
    assert_eq!(known.stdout, "/l/a-2_2.x,y");

    let unknown = logs("/l/$PBS_JOBIDS/${RUN/$");
    assert_eq!(unknown.stdout, "/l/$PBS_JOBIDS/${RUN/$");
    assert!(unknown.if_missing.unwrap().contains("guess"));
}
