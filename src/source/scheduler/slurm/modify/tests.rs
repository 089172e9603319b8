use super::{records, refusal, writer::waiting_job};
use crate::{
    model::{Change, Field, Resources, WaitingJob},
    source::scheduler::slurm::id::target,
    transport::Output,
};

const GIB: u64 = 1 << 30;

/// As Slurm 22.05 prints a job with one task, less the lines that are not read.
const RECORD: &str = "JobId=7 JobName=fit
   UserId=me(1001) GroupId=me(1001) MCS_label=N/A
   Priority=1 Nice=0 Account=(null) QOS=normal
   JobState=PENDING Reason=None Dependency=(null)
   RunTime=00:00:00 TimeLimit=01:00:00 TimeMin=N/A
   Partition=main AllocNode:Sid=head:4783
   NumNodes=1 NumCPUs=2 NumTasks=1 CPUs/Task=2 ReqB:S:C:T=0:0:*:*
   Socks/Node=* NtasksPerN:B:S:C=0:0:*:* CoreSpec=*
   MinCPUsNode=2 MinMemoryCPU=1G MinTmpDiskNode=0
   WorkDir=/tmp
   Power=

";

/// The record, with each first text replaced by the second.
fn record(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(RECORD.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

fn tasks(list: &str, edits: &[(&str, &str)]) -> String {
    let ids = format!("JobId=9 ArrayJobId=7 ArrayTaskId={list} ArrayTaskThrottle=2");
    record(edits).replace("JobId=7", &ids)
}

fn job(id: &str, text: &str) -> WaitingJob {
    waiting_job(&target(id).unwrap(), &records(text).unwrap(), "").unwrap()
}

/// The commands without their quotes, or the objection.
fn written(job: &WaitingJob, change: &Change) -> String {
    match job.writer.commands(change) {
        Ok(lines) => {
            let lines: Vec<_> = lines.iter().map(|line| line.as_str()).collect();
            let text = lines.join("; ").replace('\'', "");
            text.replace("scontrol update ", "")
        }
        Err(objection) => objection.reason,
    }
}

fn setting(job: &WaitingJob, edit: impl FnOnce(&mut Resources)) -> String {
    let mut change = Change::default();
    edit(&mut change.resources);
    written(job, &change)
}

#[test]
fn memory_for_each_cpu_stays_so() {
    let job = job("7", RECORD);

    assert_eq!(job.request.resources.memory, Some(2 * GIB));
    assert_eq!(
        setting(&job, |wanted| wanted.memory = Some(8 * GIB)),
        "JobId=7 MinMemoryCPU=4096"
    );
    assert_eq!(
        setting(&job, |wanted| wanted.cpus = Some(8)),
        "JobId=7 NumCPUs=8 CPUsPerTask=8 MinCPUsNode=8 MinMemoryCPU=1024"
    );
}

#[test]
fn cpus_are_shared_among_the_tasks() {
    let edits = [
        ("1 NumCPUs=2 NumTasks=1", "2-2 NumCPUs=8 NumTasks=4"),
        ("C=0:0:*:* Core", "C=2:0:*:* Core"),
        ("Node=2 MinMemoryCPU", "Node=4 MinMemoryNode"),
        ("Power=", "TresPerTask=cpu=2"),
    ];
    let job = job("7", &record(&edits));

    assert_eq!(job.request.nodes, Some(2));
    assert_eq!(
        setting(&job, |wanted| wanted.cpus = Some(12)),
        "JobId=7 NumCPUs=12 CPUsPerTask=3 MinCPUsNode=6 TresPerTask=cpu=3"
    );
    assert_eq!(
        setting(&job, |wanted| wanted.cpus = Some(6)),
        "the job has 4 tasks, so give a multiple of 4"
    );
}

#[test]
fn the_memory_of_a_job_that_may_spread_is_unknown() {
    let job = job(
        "7",
        &record(&[("CPUs=2 NumTasks=1", "CPUs=64 NumTasks=32")]),
    );

    assert_eq!(job.request.nodes, None);
    assert_eq!(job.request.resources.memory, None);
}

#[test]
fn gpus_keep_their_model_their_manner_and_their_neighbours() {
    let cases = [
        ("Power=", "Gres=gpu:2"),
        ("Gres=gpu:k80 Reservation=(null)", "Gres=gpu:k80:2"),
        ("TresPerNode=gres:ssd:9", "Gres=ssd:9,gpu:2"),
        (
            "TresPerNode=gres/gpu:v100:1,gres/ssd:9",
            "Gres=gpu:v100:2,ssd:9",
        ),
        ("TresPerJob=gres:gpu:t4:1", "TresPerJob=gres:gpu:t4:2"),
        (
            "TresPerTask=cpu=2,gres/gpu=1",
            "TresPerTask=cpu=2,gres/gpu=2",
        ),
    ];

    for (line, expected) in cases {
        let job = job("7", &record(&[("Power=", line)]));
        let command = setting(&job, |wanted| wanted.gpus = Some(2));
        assert_eq!(command, format!("JobId=7 {expected}"));
    }
}

#[test]
fn steps_that_would_ask_for_the_old_gpus_are_warned_of() {
    let caveats = |line: &str, gpus: u32| {
        let mut change = Change::default();
        change.resources.gpus = Some(gpus);

        let job = job("7", &record(&[("Power=", line)]));
        job.writer.caveats(&change).concat()
    };

    assert!(caveats("TresPerJob=gpu:2", 1).ends_with("--gpus, and so fail."));
    assert!(caveats("TresPerJob=gpu:2", 3).ends_with("use no more."));
    assert_eq!(caveats("TresPerNode=gpu:2", 3), "");
}

#[test]
fn what_slurm_would_only_pretend_to_do_is_refused() {
    let with_gpu = job("7", &record(&[("Power=", "TresPerNode=gpu:1")]));
    let refusal = setting(&with_gpu, |wanted| wanted.gpus = Some(0));
    assert!(refusal.starts_with("Slurm cannot"), "{refusal}");

    let lines = "MemPerTres=gpu:9\n   CpusPerTres=gpu:2\n   TresPerNode=gpu:k80:1,gpu:t4:1";
    let by_gpu = job("7", &record(&[("Power=", lines)]));
    for field in [Field::Memory, Field::Cpus, Field::Gpus] {
        assert!(by_gpu.request.why_fixed(field).is_some(), "{field:?}");
    }
}

#[test]
fn a_sites_default_for_each_gpu_does_not_fix_memory_that_the_job_asks_for() {
    let lines = ("Power=", "MemPerTres=gpu:9\n   TresPerNode=gres/gpu:1");
    let memory = |edits: &[(&str, &str)]| job("7", &record(edits)).request.resources.memory;

    assert_eq!(memory(&[lines]), Some(2 * GIB));

    let unasked = job("7", &record(&[lines, ("CPU=1G", "Node=0")]));
    assert!(unasked.request.why_fixed(Field::Memory).is_some());
}

#[test]
fn a_components_name_ends_before_the_list_of_components() {
    let heading = "HetJobId=7 HetJobOffset=0 JobName=fit\n   HetJobIdSet=7-8";

    assert_eq!(
        job("7", &record(&[("JobName=fit", heading)])).request.name,
        "fit"
    );
}

#[test]
fn only_the_waiting_tasks_of_an_array_are_named() {
    let running = tasks("1", &[("PENDING", "RUNNING")]);
    let text = running + &tasks("2", &[]) + &tasks("4-8:2%2", &[]);
    let mut change = Change {
        throttle: Some(5),
        ..Change::default()
    };
    change.resources.time = Some(61);

    assert_eq!(
        written(&job("7", &text), &change),
        "JobId=7_[2,4,6,8] TimeLimit=0:02:00; JobId=7 ArrayTaskThrottle=5"
    );

    let some = job("7_[1-5]", &text);
    assert!(some.request.why_fixed(Field::Throttle).is_some());
    assert_eq!(
        setting(&some, |wanted| wanted.queue = Some("big".into())),
        "JobId=7_[2,4] Partition=big"
    );
}

#[test]
fn what_tasks_do_not_agree_on_is_unknown() {
    let edits = [("01:00:00", "02:00:00"), ("=1G", "=2G")];
    let request = job("7", &(tasks("1", &edits) + &tasks("2-9", &[]))).request;

    assert_eq!(request.resources.time, None);
    assert_eq!(request.resources.queue.as_deref(), Some("main"));
    assert!(request.why_fixed(Field::Memory).is_some());
}

#[test]
fn a_name_or_a_path_sets_nothing() {
    let name = "a NumCPUs=9 $(b)\n   TresPerJob=gpu:3";
    let edits = [("fit", name), ("/tmp", "/a TresPerNode=gpu:1 NumCPUs=5")];
    let request = job("7", &record(&edits)).request;

    assert_eq!(request.name, name);
    assert_eq!(request.resources.cpus, Some(2));
    assert_eq!(request.resources.gpus, Some(0));
}

#[test]
fn a_cut_record_is_not_read() {
    let cut = RECORD.split("   WorkDir").next().unwrap();

    assert_eq!(records(cut), None);
    assert_eq!(records(&tasks("1-2,4,7,...", &[])), None);
}

#[test]
fn tasks_that_went_well_do_not_hide_a_complaint() {
    let output = Output {
        status: 1,
        stdout: b"7_2: Job is no longer pending execution\n7_3-9: No error\n".to_vec(),
        ..Output::default()
    };

    let reason = refusal(&output).unwrap();
    assert!(reason.contains("no longer pending"), "{reason}");
}
