//! The parsers on captures of real servers.

use super::{
    jobs::{Known, Listing},
    queues::{Limits, Member},
    *,
};
use crate::{
    model::{JobState::*, NodeState, WaitReason},
    source::sample,
};

const TOKEN: &str = "~k3q9~";

fn text(name: &str) -> String {
    String::from_utf8_lossy(&sample(name)).into_owned()
}

fn listed(bytes: &[u8], known: &mut Known) -> Option<Vec<Arc<Job>>> {
    let mut listing = Listing::new(TOKEN, known);
    bytes.chunks(97).for_each(|chunk| listing.push(chunk));
    listing.finish().map(|jobs| jobs.value)
}

fn find<'a>(jobs: &'a [Arc<Job>], id: &str) -> &'a Job {
    jobs.iter()
        .find(|job| job.id == id)
        .unwrap_or_else(|| panic!("no job {id}"))
}

fn gpus(jobs: &[Arc<Job>], id: &str) -> String {
    find(jobs, id).gpu_label()
}

#[test]
fn the_queue_of_22_05() {
    let jobs = listed(&sample("slurm-22.05/squeue-O.out"), &mut Known::default()).unwrap();
    assert_eq!(jobs.len(), 32);
    assert_eq!(
        ["6", "7", "8", "9", "10", "15+1", "5"].map(|id| gpus(&jobs, id)),
        ["3×k80", "1×gpu", "2×p100", "2×v100", "2×gpu", "1×t4", ""]
    );
    let waiting = find(&jobs, "11_[4-20%3]");
    assert_eq!(
        (
            waiting.tasks(),
            waiting.situation().as_str(),
            find(&jobs, "11_1").number
        ),
        (17, "array limit of 3", 12)
    );
    assert_eq!(
        (find(&jobs, "2").state, find(&jobs, "2").exit_code),
        (Failed, Some(3))
    );
    assert_eq!(
        (
            find(&jobs, "4").state,
            find(&jobs, "4").started,
            find(&jobs, "4").exit_code
        ),
        (Cancelled, None, None)
    );
    assert_eq!(
        ["23", "25", "26"].map(|id| (find(&jobs, id).state, find(&jobs, id).wait.unwrap())),
        [
            (Pending, WaitReason::Dependency),
            (Held, WaitReason::HeldByUser),
            (Held, WaitReason::HeldByAdmin)
        ]
    );
    assert_eq!(
        ["30", "32"].map(|id| find(&jobs, id).name.as_str()),
        ["line1\nline2", "latin1-\u{fffd}"]
    );
    let train = find(&jobs, "5");
    assert_eq!(
        (train.cpus, train.memory, train.time_limit),
        (Some(16), Some(32 << 30), Some(259_200))
    );
    assert_eq!(
        (
            find(&jobs, "6").time_limit,
            find(&jobs, "6").progress(i64::MAX)
        ),
        (None, None)
    );
}

#[test]
fn the_queues_of_17_11_and_18_08() {
    for release in ["17.11", "18.08"] {
        let jobs = jobs::parse_old(
            &sample(&format!("slurm-{release}/squeue-any.out")),
            &text(&format!("slurm-{release}/squeue-tres.out")),
            TOKEN,
        )
        .unwrap()
        .value;
        assert_eq!(
            (
                jobs.len(),
                jobs.iter().filter(|job| job.state == Running).count()
            ),
            (37, 17)
        );
        assert_eq!(
            ["7", "8", "9", "10", "11", "16+1", "23", "38"].map(|id| gpus(&jobs, id)),
            [
                "3×k80",
                "1×gpu",
                "2×p100",
                "2×v100",
                "2×gpu",
                "1×t4",
                "1×p100",
                "2×v100,t4"
            ]
        );
        assert_eq!(
            (
                find(&jobs, "3").exit_code,
                find(&jobs, "4").signal,
                find(&jobs, "4").ending().as_str()
            ),
            (Some(3), Some(15), "timeout")
        );
        assert_eq!(
            [find(&jobs, "6").memory, find(&jobs, "18").memory],
            [Some(32 << 30), Some(4000 << 20)]
        );
        assert_eq!(
            jobs.iter()
                .find(|job| job.parsed_id.number == 28)
                .unwrap()
                .tasks(),
            24
        );
    }
}

#[test]
fn unchanged_records_are_not_parsed_again() {
    let (bytes, mut known) = (text("slurm-22.05/squeue-O.out"), Known::default());
    let before = listed(bytes.as_bytes(), &mut known).unwrap();
    let (first, rest) = bytes.split_once("\n").unwrap();
    let after = listed(
        format!("{}{first}\n", rest.replace("~train~", "~renamed~")).as_bytes(),
        &mut known,
    )
    .unwrap();
    let fresh: Vec<_> = after
        .iter()
        .filter(|job| !before.iter().any(|old| Arc::ptr_eq(old, job)))
        .map(|job| &job.name)
        .collect();
    assert_eq!((after.len(), fresh), (32, vec![&Text::from("renamed")]));
}

#[test]
fn a_bad_record_costs_itself_and_nonsense_is_no_empty_queue() {
    let good = text("slurm-22.05/squeue-O.out");
    let count = |text: &str| listed(text.as_bytes(), &mut Known::default()).map(|jobs| jobs.len());
    assert_eq!(count(&good.replacen("11_[4-20%3]", "what", 1)), Some(31));
    assert_eq!(count(&good.replace("~train~", "~\ntrain~")), Some(32));
    assert_eq!(
        [
            count("JOBID NAME\n1 x\n"),
            count(&good[..good.len() / 2]),
            count("")
        ],
        [None, None, Some(0)]
    );
    assert_eq!(
        jobs::parse_old(&sample("slurm-18.08/squeue-old.out"), "", TOKEN),
        None
    );
}

#[test]
fn a_bad_record_is_counted_and_a_wrappers_lines_are_not() {
    let good = text("slurm-22.05/squeue-O.out");
    let read = |text: &str| {
        let mut known = Known::default();
        let mut listing = Listing::new(TOKEN, &mut known);
        listing.push(text.as_bytes());
        listing.finish().unwrap()
    };
    assert_eq!(
        read(&good.replacen("11_[4-20%3]", "what", 1)).gaps.unparsed,
        1
    );
    assert_eq!(read(&format!("News\n{good}Goodbye\n")), read(&good));

    let good = text("slurm-22.05/sinfo-O.out");
    let read = |text: &str| nodes::parse(text.as_bytes(), TOKEN).unwrap();
    assert_eq!(read(&good.replacen("/32", "", 1)).gaps.unparsed, 1);
    assert_eq!(read(&format!("CLUSTER: lab\n{good}Goodbye\n")), read(&good));
}

#[test]
fn ids() {
    assert_eq!(jobs::identity("77_[9201-10000%500]").unwrap().tasks(), 800);
    assert!(jobs::identity("77_2").unwrap().parsed_id < jobs::identity("77_11").unwrap().parsed_id);
    for id in [
        "",
        "-u",
        "5 6",
        "5,6",
        "5;id",
        "5_",
        "5_[1",
        "5_[1%$(x)]",
        "5+",
        "5.0",
        "all",
        "5_*",
    ] {
        assert_eq!(actions::target(id), None, "{id}");
    }
    let cancel = |id| actions::command(Action::Cancel, &actions::target(id).unwrap(), "").unwrap();
    assert_eq!(
        ["11_[4-20%3]", "11_[1-5:2,9]", "15+1"].map(cancel),
        [
            "scancel -v '11_[4-20]'",
            "scancel -v '11_[1,3,5,9]'",
            "scancel -v 15+1"
        ]
    );
}

#[test]
fn refusals_are_read_whatever_the_exit_status() {
    let refusal = |name: &str, status| {
        actions::refusal(&Output {
            status,
            stdout: sample(&format!("slurm-22.05/{name}.err")),
            ..Output::default()
        })
    };
    assert_eq!(
        refusal("scancel-unknown", 0).unwrap(),
        "Invalid job id specified"
    );
    assert_eq!(
        refusal("scancel-foreign", 210).unwrap(),
        "Access/permission denied"
    );
    assert_eq!(
        refusal("hold-finished", 1).unwrap(),
        "Job has already finished"
    );
    assert_eq!(refusal("scancel-range", 0), None);
}

#[test]
fn nodes_in_both_formats() {
    let old = nodes::parse_old(
        &sample("slurm-17.11/sinfo-old.out"),
        &text("slurm-17.11/scontrol-nodes.out"),
        TOKEN,
    );
    for nodes in [
        nodes::parse(&sample("slurm-22.05/sinfo-O.out"), TOKEN)
            .unwrap()
            .value,
        old.unwrap().value,
    ] {
        let node = |name: &str| nodes.iter().find(|node| node.name == name).unwrap();
        assert_eq!(
            (
                nodes.len(),
                nodes.iter().map(Node::gpus_total).sum(),
                nodes.iter().filter_map(Node::gpus_used).sum()
            ),
            (11, 20, 11)
        );
        assert_eq!(
            ["c001", "c004", "c005", "cloud-01"].map(|name| node(name).state),
            [
                NodeState::Mixed,
                NodeState::Drained,
                NodeState::Down,
                NodeState::Off
            ]
        );
        assert_eq!(
            (
                node("c004").reason.as_str(),
                node("c005").load,
                node("c001").queues.len()
            ),
            ("bad DIMM | ticket #4711", None, 3)
        );
        assert_eq!(
            (
                node("k80-01").memory_used,
                node("mix-01").gpus[1].devices.as_slice()
            ),
            (Some(3000 << 20), &[2][..])
        );
    }
}

#[test]
fn placements_in_both_spellings() {
    let job = Job {
        nodes: "mix-01,v100-01".into(),
        ..Job::default()
    };
    for release in ["22.05", "17.11"] {
        let forged = format!(
            "JobName=x\n Nodes=k80-01 GRES=gpu:1(IDX:7)\n{}",
            text(&format!("slurm-{release}/scontrol-job-gpu.out"))
        );
        let placed: Vec<_> = gres::placements(&forged, &job)
            .into_iter()
            .map(|place| (place.node.to_string(), place.devices))
            .collect();
        assert_eq!(
            placed,
            [
                ("mix-01".to_owned(), vec![0]),
                ("v100-01".to_owned(), vec![0])
            ]
        );
    }
}

#[test]
fn partitions_reservations_and_limits() {
    let limits = Limits {
        associations: "lab||20||normal|\nlab|dev|2|1|debug|".into(),
        qos: "normal|||cluster\ndebug|||cluster\ngpu|8|4|cluster".into(),
    };
    let partitions = text("slurm-22.05/scontrol-partitions.out")
        + "PartitionName=gpu QoS=gpu AllowAccounts=physics PreemptMode=REQUEUE State=DRAIN\n";
    let read = |user| {
        queues::parse(
            &partitions,
            &text("slurm-22.05/scontrol-reservations.out"),
            &Member {
                user,
                groups: &[],
                limits: &limits,
            },
        )
    };
    let queues = read("labuser1");
    let [dev, gpu] = ["dev", "gpu"].map(|name| queues.get(name).unwrap());
    assert_eq!(
        (
            queues.list.len(),
            queues.my_job_limit,
            queues.get("teton-gpu").unwrap().time_limit
        ),
        (8, Some(20), None)
    );
    assert_eq!(
        (
            dev.open,
            dev.forbidden,
            dev.time_limit,
            dev.my_job_limit,
            dev.preemptible
        ),
        (true, false, Some(7200), Some(2), Some(false))
    );
    assert_eq!(
        (
            gpu.open,
            gpu.forbidden,
            gpu.my_job_limit,
            gpu.my_running_limit,
            gpu.preemptible
        ),
        (false, true, Some(8), Some(4), Some(true))
    );
    assert_eq!(
        [
            queues.reservations[0].mine,
            read("labuser3").reservations[0].mine
        ],
        [false, true]
    );
}
