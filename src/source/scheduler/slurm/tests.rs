//! The parsers on captures of real servers.

use super::{
    actions, chains, gres, id,
    jobs::{self, Known, Listing},
    nodes,
    queues::{self, AccountCheck, AccountTree, Config, Limits, Member},
};
use crate::{
    model::{Action, Job, JobState::*, Node, NodeState, Queues, WaitReason},
    source::{Partial, sample},
    transport::Output,
};
use std::sync::Arc;

const TOKEN: &str = "~k3q9~";

/// Small and odd, so that chunks end in the middle of fields and tokens.
const CHUNK_SIZE: usize = 97;

fn text(name: &str) -> String {
    String::from_utf8_lossy(&sample(name)).into_owned()
}

fn listed(bytes: &[u8], known: &mut Known) -> Option<Vec<Arc<Job>>> {
    let mut listing = Listing::new(TOKEN, known);
    for chunk in bytes.chunks(CHUNK_SIZE) {
        listing.push(chunk);
    }
    listing.finish().map(|jobs| jobs.value)
}

fn find<'a>(jobs: &'a [Arc<Job>], id: &str) -> &'a Job {
    jobs.iter()
        .find(|job| job.id == id)
        .unwrap_or_else(|| panic!("no job {id}"))
}

fn queue_of_22_05() -> Vec<Arc<Job>> {
    listed(&sample("slurm-22.05/squeue-O.out"), &mut Known::default()).unwrap()
}

#[test]
fn the_resources_in_the_queue_of_22_05() {
    let jobs = queue_of_22_05();
    let job = |id| find(&jobs, id);

    assert_eq!(job("6").gpu_label(), "3×k80");
    assert_eq!(job("7").gpu_label(), "1×gpu");
    assert_eq!(job("8").gpu_label(), "2×p100");
    assert_eq!(job("9").gpu_label(), "2×v100");
    assert_eq!(job("10").gpu_label(), "2×gpu");
    assert_eq!(job("15+1").gpu_label(), "1×t4");
    assert_eq!(job("5").gpu_label(), "");

    let train = job("5");
    assert_eq!(train.cpus, Some(16));
    assert_eq!(train.memory, Some(32 << 30));
    assert_eq!(train.time_limit, Some(259_200));

    let unlimited = job("6");
    assert_eq!(unlimited.time_limit, None);
    assert_eq!(unlimited.progress(i64::MAX), None);
}

#[test]
fn the_states_and_names_in_the_queue_of_22_05() {
    let jobs = queue_of_22_05();
    let job = |id| find(&jobs, id);
    assert_eq!(jobs.len(), 32);

    let waiting = job("11_[4-20%3]");
    assert_eq!(waiting.tasks(), 17);
    assert_eq!(waiting.situation().as_str(), "array limit of 3");
    assert_eq!(job("11_1").number, 12);

    assert_eq!(job("2").state, Failed);
    assert_eq!(job("2").exit_code, Some(3));

    let never_ran = job("4");
    assert_eq!(never_ran.state, Cancelled);
    assert_eq!(never_ran.started, None);
    assert_eq!(never_ran.exit_code, None);

    for (id, state, wait) in [
        ("23", Pending, WaitReason::Dependency),
        ("25", Held, WaitReason::HeldByUser),
        ("26", Held, WaitReason::HeldByAdmin),
    ] {
        assert_eq!(job(id).state, state, "{id}");
        assert_eq!(job(id).wait, Some(wait), "{id}");
    }

    assert_eq!(job("30").name, "line1\nline2");
    assert_eq!(job("32").name, "latin1-\u{fffd}");
}

#[test]
fn dependencies_in_both_formats() {
    let modern = sample("slurm-22.05/squeue-O-chains.out");
    let old = sample("slurm-22.05/squeue-old-chains.out");
    let listings = [
        listed(&modern, &mut Known::default()).unwrap(),
        jobs::parse_old(&old, "", TOKEN).unwrap().value,
    ];

    for mut jobs in listings {
        chains::mark_stuck(&mut jobs);
        let awaited = |id| -> Vec<_> {
            let targets = find(&jobs, id).awaited();
            targets.map(|target| target.id.as_str()).collect()
        };

        assert!(awaited("33").is_empty());
        assert_eq!(awaited("34_[1-6]"), ["33"]);
        assert_eq!(awaited("35"), ["34", "33"]);
        assert_eq!(awaited("36"), ["34_2", "33"]);

        let stuck = jobs.iter().filter(|job| job.never_starts());
        assert!(stuck.map(|job| job.name.as_str()).eq(["doomed", "behind"]));
    }
}

#[test]
fn the_queues_of_17_11_and_18_08() {
    for release in ["17.11", "18.08"] {
        let listing = sample(&format!("slurm-{release}/squeue-any.out"));
        let totals = text(&format!("slurm-{release}/squeue-tres.out"));
        let jobs = jobs::parse_old(&listing, &totals, TOKEN).unwrap().value;
        let job = |id| find(&jobs, id);

        assert_eq!(jobs.len(), 37);
        assert_eq!(jobs.iter().filter(|job| job.state == Running).count(), 17);

        assert_eq!(job("7").gpu_label(), "3×k80");
        assert_eq!(job("8").gpu_label(), "1×gpu");
        assert_eq!(job("9").gpu_label(), "2×p100");
        assert_eq!(job("10").gpu_label(), "2×v100");
        assert_eq!(job("11").gpu_label(), "2×gpu");
        assert_eq!(job("16+1").gpu_label(), "1×t4");
        assert_eq!(job("23").gpu_label(), "1×p100");
        assert_eq!(job("38").gpu_label(), "2×v100,t4");

        assert_eq!(job("3").exit_code, Some(3));
        assert_eq!(job("4").signal, Some(15));
        assert_eq!(job("4").ending().as_str(), "timeout");

        assert_eq!(job("6").memory, Some(32 << 30));
        assert_eq!(job("18").memory, Some(4000 << 20));

        let array = jobs.iter().find(|job| job.parsed_id.number == 28).unwrap();
        assert_eq!(array.tasks(), 24);
    }
}

#[test]
fn unchanged_records_are_not_parsed_again() {
    let listing = text("slurm-22.05/squeue-O.out");
    let mut known = Known::default();
    let before = listed(listing.as_bytes(), &mut known).unwrap();

    // One job is renamed, and the first moves to the end.
    let (first, rest) = listing.split_once("\n").unwrap();
    let changed = format!("{}{first}\n", rest.replace("~train~", "~renamed~"));
    let after = listed(changed.as_bytes(), &mut known).unwrap();

    let parsed_again: Vec<_> = after
        .iter()
        .filter(|job| !before.iter().any(|old| Arc::ptr_eq(old, job)))
        .map(|job| job.name.as_str())
        .collect();
    assert_eq!(after.len(), 32);
    assert_eq!(parsed_again, ["renamed"]);
}

#[test]
fn a_bad_record_costs_itself_and_nonsense_is_no_empty_queue() {
    let good = text("slurm-22.05/squeue-O.out");
    let count = |text: &str| listed(text.as_bytes(), &mut Known::default()).map(|jobs| jobs.len());

    assert_eq!(count(&good.replacen("11_[4-20%3]", "what", 1)), Some(31));
    assert_eq!(count(&good.replace("~train~", "~\ntrain~")), Some(32));
    assert_eq!(count("JOBID NAME\n1 x\n"), None);
    assert_eq!(count(&good[..good.len() / 2]), None);
    assert_eq!(count(""), Some(0));

    let lacks_a_token = sample("slurm-18.08/squeue-old.out");
    assert_eq!(jobs::parse_old(&lacks_a_token, "", TOKEN), None);
}

#[test]
fn a_bad_job_is_counted_and_a_wrappers_lines_are_not() {
    fn read(text: &str) -> Partial<Vec<Arc<Job>>> {
        let mut known = Known::default();
        let mut listing = Listing::new(TOKEN, &mut known);
        listing.push(text.as_bytes());
        listing.finish().unwrap()
    }

    let good = text("slurm-22.05/squeue-O.out");
    let damaged = good.replacen("11_[4-20%3]", "what", 1);

    assert_eq!(read(&damaged).gaps.unparsed, 1);
    assert_eq!(read(&format!("News\n{good}Goodbye\n")), read(&good));
}

#[test]
fn a_bad_node_is_counted_and_a_wrappers_lines_are_not() {
    let good = text("slurm-22.05/sinfo-O.out");
    let read = |text: &str| nodes::parse(text.as_bytes(), TOKEN).unwrap();

    assert_eq!(read(&good.replacen("/32", "", 1)).gaps.unparsed, 1);
    assert_eq!(read(&format!("CLUSTER: lab\n{good}Goodbye\n")), read(&good));
}

#[test]
fn ids() {
    let job = |id| id::identity(id).unwrap();
    assert_eq!(job("77_[9201-10000%500]").tasks(), 800);
    assert!(job("77_2").parsed_id < job("77_11").parsed_id);

    let not_ids = [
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
    ];
    for id in not_ids {
        assert_eq!(id::target(id), None, "{id}");
    }

    let cancel = |id| actions::command(Action::Cancel, &id::target(id).unwrap(), "").unwrap();
    assert_eq!(cancel("11_[4-20%3]"), "scancel -v '11_[4-20]'");
    assert_eq!(cancel("11_[1-5:2,9]"), "scancel -v '11_[1,3,5,9]'");
    assert_eq!(cancel("15+1"), "scancel -v 15+1");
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
    let modern = nodes::parse(&sample("slurm-22.05/sinfo-O.out"), TOKEN);
    let usage = text("slurm-17.11/scontrol-nodes.out");
    let old = nodes::parse_old(&sample("slurm-17.11/sinfo-old.out"), &usage, TOKEN);

    for parsed in [modern, old] {
        let nodes = parsed.unwrap().value;
        let node = |name: &str| nodes.iter().find(|node| node.name == name).unwrap();

        assert_eq!(nodes.len(), 11);
        assert_eq!(nodes.iter().map(Node::gpus_total).sum::<u32>(), 20);
        assert_eq!(nodes.iter().filter_map(Node::gpus_used).sum::<u32>(), 11);

        assert_eq!(node("c001").state, NodeState::Mixed);
        assert_eq!(node("c004").state, NodeState::Drained);
        assert_eq!(node("c005").state, NodeState::Down);
        assert_eq!(node("cloud-01").state, NodeState::Off);

        assert_eq!(node("c004").reason, "bad DIMM | ticket #4711");
        assert_eq!(node("c005").load, None);
        assert_eq!(node("c001").queues.len(), 3);
        assert_eq!(node("k80-01").memory_used, Some(3000 << 20));
        assert_eq!(node("mix-01").gpus[1].devices, [2]);
    }
}

#[test]
fn placements_in_both_spellings() {
    let job = Job {
        nodes: "mix-01,v100-01".into(),
        ..Job::default()
    };

    for release in ["22.05", "17.11"] {
        let record = text(&format!("slurm-{release}/scontrol-job-gpu.out"));
        let forged = format!("JobName=x\n Nodes=k80-01 GRES=gpu:1(IDX:7)\n{record}");

        let placed: Vec<_> = gres::placements(&forged, &job)
            .iter()
            .map(|placement| format!("{} {:?}", placement.node, placement.devices))
            .collect();
        assert_eq!(placed, ["mix-01 [0]", "v100-01 [0]"]);
    }
}

fn queues_of(user: &str) -> Queues {
    let limits = Limits {
        associations: "lab||20||normal|\nlab|dev|2|1|debug|".into(),
        qos: "normal|||cluster||\ndebug|||cluster||\ngpu|8|4|cluster||".into(),
    };
    let member = Member {
        user,
        groups: &[],
        limits: &limits,
        account_tree: &AccountTree::default(),
        account_check: AccountCheck::ByName,
    };

    let partitions = text("slurm-22.05/scontrol-partitions.out")
        + "PartitionName=gpu QoS=gpu AllowAccounts=physics PreemptMode=REQUEUE State=DRAIN\n";
    let reservations = text("slurm-22.05/scontrol-reservations.out");
    queues::parse(&partitions, &reservations, &Config::default(), &member)
}

#[test]
fn partitions_and_limits() {
    let queues = queues_of("labuser1");
    assert_eq!(queues.list.len(), 8);
    assert_eq!(queues.my_job_limit, Some(20));
    assert_eq!(queues.get("teton-gpu").unwrap().time_limit, None);

    let dev = queues.get("dev").unwrap();
    assert!(dev.open);
    assert!(!dev.forbidden);
    assert_eq!(dev.time_limit, Some(7200));
    assert_eq!(dev.my_job_limit, Some(2));
    assert_eq!(dev.preemptible, Some(false));

    let gpu = queues.get("gpu").unwrap();
    assert!(!gpu.open);
    assert!(gpu.forbidden);
    assert_eq!(gpu.my_job_limit, Some(8));
    assert_eq!(gpu.my_running_limit, Some(4));
    assert_eq!(gpu.preemptible, Some(true));
}

#[test]
fn a_reservation_is_for_those_whom_it_names() {
    assert!(!queues_of("labuser1").reservations[0].mine);
    assert!(queues_of("labuser3").reservations[0].mine);
}
