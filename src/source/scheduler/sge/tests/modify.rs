use super::*;
use crate::{
    model::{Field, Typed, WaitingJob},
    source::{
        Result,
        scheduler::sge::{
            actions::target,
            modify::{repointing, waiting_jobs},
            record::Record,
        },
    },
};
use std::sync::Arc;

/// Job 58 has 2 to 4 slots of one host, and asks for 1G and a GPU for each.
fn wide() -> String {
    text("qstat-j-options.xml")
}

/// Job 7, with these fields.
fn job_with(fields: &str) -> String {
    format!("<JB_job_number>7</JB_job_number>{fields}")
}

fn asking(name: &str, value: &str) -> String {
    job_with(&format!(
        "<JB_hard_resource_list><x><CE_name>{name}</CE_name><CE_stringval>{value}</CE_stringval>\
         </x></JB_hard_resource_list>"
    ))
}

fn read(document: &str, id: &str) -> Result<WaitingJob> {
    let targets = [target(id).unwrap()];
    waiting_jobs(document, &targets, &Arc::new(lab_counting())).remove(0)
}

/// The command that makes the changes, or the objection to them.
fn command(document: &str, changes: &[(Field, &str)]) -> String {
    let number = Record::all(document).next().unwrap().number;
    let job = read(document, &number.to_string()).unwrap();

    let mut typed = Typed::default();
    for &(field, text) in changes {
        typed.set(field, text);
    }

    let change = typed.change(&job.request);
    match change.and_then(|change| job.writer.commands(&change)) {
        Ok(lines) => lines[0].as_str().to_owned(),
        Err(objection) => objection.to_string(),
    }
}

#[test]
fn memory_and_gpus_are_those_of_all_the_slots() {
    let job = read(&wide(), "58").unwrap();

    assert_eq!(
        Field::MODIFIABLE.map(|field| job.request.text(field)),
        ["1m 40s", "2G", "2", "2", "all.q,gpu.q", "", "sge_all", "2"]
    );
    assert_eq!(job.request.nodes, Some(1));
    assert_eq!(job.writer.memory_with(8), Some(8 << 30));
}

#[test]
fn a_job_that_may_spread_has_the_memory_of_one_slot() {
    let spread = wide().replace("<JB_pe>smp", "<JB_pe>mpi");
    let request = read(&spread, "58").unwrap().request;

    assert_eq!(request.resources.memory, Some(1 << 30));
    assert_eq!(request.nodes, None);
}

#[test]
fn each_field_changes_only_itself() {
    let cases = [
        (
            Field::Time,
            "2h",
            "-l 'mem_free=10M,h_rt=2:00:00,h_vmem=1G,gpu=1,arch=lx*'",
        ),
        (
            Field::Memory,
            "3G",
            "-l 'mem_free=10M,h_rt=100,h_vmem=1536M,gpu=1,arch=lx*'",
        ),
        (
            Field::Gpus,
            "4",
            "-l 'mem_free=10M,h_rt=100,h_vmem=1G,gpu=2,arch=lx*'",
        ),
        (
            Field::Gpus,
            "0",
            "-l 'mem_free=10M,h_rt=100,h_vmem=1G,arch=lx*'",
        ),
        (Field::Cpus, "3", "-pe smp 3"),
        (Field::Queue, "short.q", "-q short.q"),
        (Field::Account, "lab", "-P lab"),
        (Field::Name, "a$(b)", "-N 'a$(b)'"),
        (Field::Throttle, "none", "-tc 0"),
    ];

    for (field, value, options) in cases {
        assert_eq!(
            command(&wide(), &[(field, value)]),
            format!("qalter {options} 58")
        );
    }
}

#[test]
fn memory_is_divided_among_the_new_cpus() {
    let changes = [(Field::Cpus, "4"), (Field::Memory, "8G")];

    assert_eq!(
        command(&job_with(""), &changes),
        "qalter -pe smp 4 -l h_vmem=2G 7"
    );
}

#[test]
fn a_gpus_model_stays_and_the_last_request_can_go() {
    assert_eq!(
        command(&asking("gpu", "1(V100)"), &[(Field::Gpus, "2")]),
        "qalter -l 'gpu=2(V100)' 7"
    );
    assert_eq!(
        command(&asking("gpu", "1"), &[(Field::Gpus, "0")]),
        "qalter -l 'arch=*' 7"
    );
}

#[test]
fn what_grid_engine_cannot_be_told_is_refused_by_its_field() {
    let in_fours = wide().replace("<JB_pe>smp", "<JB_pe>fours");
    let without_environment =
        job_with("<JB_hard_queue_list><x><QR_name>short.q</QR_name></x></JB_hard_queue_list>");
    let cases = [
        (
            wide(),
            Field::Gpus,
            "3",
            "gpus: they count for each of its 2 CPUs",
        ),
        (wide(), Field::Name, "two words", "name: "),
        (
            in_fours,
            Field::Cpus,
            "6",
            "cpus: fours gives 4 on each node",
        ),
        (
            without_environment,
            Field::Cpus,
            "2",
            "cpus: it has no parallel",
        ),
        (
            asking("tag", "a,b"),
            Field::Time,
            "1h",
            "its request for tag",
        ),
    ];

    for (document, field, value, start) in cases {
        let answer = command(&document, &[(field, value)]);
        assert!(answer.starts_with(start), "{answer}");
    }
}

#[test]
fn a_job_that_has_started_or_left_and_a_part_of_an_array_are_refused() {
    let running = job_with("<JB_ja_tasks><x><JAT_status>128</JAT_status></x></JB_ja_tasks>");
    let array = text("qstat-j-array.xml");

    assert!(read(&running, "7").is_err());
    assert!(read(&array, "7").is_err());
    assert!(read(&array, "16.5").is_err());
    assert!(read(&array, "16").is_ok());
}

#[test]
fn a_dependent_keeps_its_other_dependencies() {
    let array = |number: u64, last: u32, fields: &str| {
        format!(
            "<JB_job_number>{number}</JB_job_number>{fields}<JB_ja_structure><x><RN_min>1</RN_min>\
             <RN_max>{last}</RN_max><RN_step>1</RN_step></x></JB_ja_structure>"
        )
    };
    let waits = "<JB_jid_predecessor_list><x><JRE_job_number>1</JRE_job_number></x>\
        <x><JRE_job_number>2</JRE_job_number></x></JB_jid_predecessor_list>\
        <JB_ja_ad_predecessor_list><x><JRE_job_number>3</JRE_job_number></x>\
        </JB_ja_ad_predecessor_list>";
    let document = array(7, 9, waits) + &array(8, 9, "") + &array(9, 5, "");
    let dependent = Record::find(&document, 7).unwrap();
    let line = |old, new| {
        let line = repointing(&dependent, old, &[new], &document);
        line.map(|line| line.as_str().to_owned())
    };

    assert_eq!(line(1, 8).unwrap(), "qalter -hold_jid 2,8 7");
    assert_eq!(line(3, 8).unwrap(), "qalter -hold_jid_ad 8 7");
    assert_eq!(
        line(3, 9).unwrap(),
        "qalter -hold_jid 1,2,9 -hold_jid_ad 0 7"
    );
    assert!(line(4, 8).is_err());
}
