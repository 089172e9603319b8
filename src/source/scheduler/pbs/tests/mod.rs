//! The parsers on captures of real servers.

use super::*;
use crate::{
    model::{Dependency, JobState::*, NodeState, WaitReason},
    source::sample,
};

fn listed(bytes: &[u8], format: Format, flavour: Flavour) -> Option<Vec<Job>> {
    let mut listing = Listing::new(format, flavour, "ngpus");
    bytes.chunks(333).for_each(|chunk| listing.push(chunk));
    listing.finish().map(|jobs| jobs.value)
}

fn torque(name: &str) -> Vec<Job> {
    listed(
        &sample(&format!("torque-6.1.3/{name}")),
        if name.ends_with("xml") {
            Format::Xml
        } else {
            Format::Text
        },
        Flavour::Torque,
    )
    .unwrap()
}

fn open(name: &str) -> Vec<Job> {
    listed(
        &sample(&format!("openpbs-23.06.06/{name}")),
        Format::Text,
        Flavour::Open,
    )
    .unwrap()
}

fn find<'a>(jobs: &'a [Job], id: &str) -> &'a Job {
    jobs.iter()
        .find(|job| job.id.split('.').next() == Some(id))
        .unwrap_or_else(|| panic!("no job {id}"))
}

#[test]
fn torque_jobs_read_alike_from_xml_and_text() {
    for jobs in [torque("qstat-x-t.xml"), torque("qstat-f-1-t.txt")] {
        assert_eq!(jobs.len(), 32);
        let sizes = [
            "50004", "50005", "50006", "50008[5]", "50009", "50011", "50012", "50014",
        ]
        .map(|id| (find(&jobs, id).cpus.unwrap(), find(&jobs, id).gpus.unwrap()));
        assert_eq!(
            sizes,
            [
                (40, 0),
                (9, 1),
                (36, 4),
                (2, 0),
                (72, 8),
                (8, 0),
                (1, 0),
                (12, 0)
            ]
        );
        assert_eq!(
            ["50001", "50002", "50003", "50021"].map(|id| find(&jobs, id).ending()),
            ["completed", "exit 3", "timeout", "cancelled"]
        );
        let waits = ["50008[6]", "50011", "50012", "50013"]
            .map(|id| (find(&jobs, id).state, find(&jobs, id).wait.unwrap()));
        assert_eq!(
            waits,
            [
                (Pending, WaitReason::ArrayLimit),
                (Held, WaitReason::HeldByUser),
                (Pending, WaitReason::Dependency),
                (Pending, WaitReason::BeginTime)
            ]
        );
        assert_eq!(
            (
                find(&jobs, "50017").state,
                find(&jobs, "50020").name.as_str()
            ),
            (Pending, "a,b&c<d>\"e\"\\f")
        );
        assert_eq!(
            (
                find(&jobs, "50006").nodes.as_str(),
                find(&jobs, "50006").placements[0].devices.len()
            ),
            ("r2g02,r2g01", 2)
        );
    }
    assert_eq!(
        (
            torque("qstat-f.txt").len(),
            torque("qstat-x.some-gone.xml").len(),
            torque("empty.qstat-x.xml").len()
        ),
        (21, 2, 0)
    );
}

#[test]
fn openpbs_jobs() {
    let jobs = open("qstat-x-f-w-t.txt");
    assert_eq!(
        (
            jobs.len(),
            open("qstat-f-w-t.txt").len(),
            open("qstat-f.txt").len()
        ),
        (36, 31, 20)
    );
    assert_eq!(
        ["0", "1", "2", "21"].map(|id| find(&jobs, id).ending()),
        ["completed", "exit 3", "timeout", "cancelled"]
    );
    let span = find(&jobs, "5");
    assert_eq!(
        (
            span.cpus,
            span.gpus,
            span.nodes.as_str(),
            span.placements[0].gpus
        ),
        (Some(20), Some(3), "gpu02", 3)
    );
    assert_eq!(
        ["8[1]", "8[3]", "8[5]", "9", "24"].map(|id| find(&jobs, id).state),
        [Completed, Running, Pending, Suspended, Pending]
    );
    assert_eq!(
        ["10", "11", "12", "13", "14", "15"].map(|id| find(&jobs, id).wait.unwrap()),
        [
            WaitReason::Resources,
            WaitReason::Limit,
            WaitReason::NeverFits,
            WaitReason::HeldByUser,
            WaitReason::Dependency,
            WaitReason::BeginTime
        ]
    );
    assert_eq!(
        (
            find(&jobs, "8[5]").exit_code,
            find(&jobs, "17").name.as_str()
        ),
        (None, "1e5")
    );
}

#[test]
fn a_parent_alone_a_held_parent_and_an_unknown_letter() {
    let record = |id, state, more| {
        format!("Job Id: {id}\n    Job_Owner = a@b\n    job_state = {state}\n{more}\n")
    };
    let text = record("946[].srv", "B", "    array_indices_submitted = 1-8\n")
        + &record("947[].srv", "H", "    Hold_Types = u\n")
        + &record("947[1].srv", "Q", "")
        + &record("948.srv", "Z", "");
    let jobs = listed(text.as_bytes(), Format::Text, Flavour::Open).unwrap();
    assert_eq!(
        jobs.iter()
            .map(|job| (job.state, job.tasks()))
            .collect::<Vec<_>>(),
        [(Running, 8), (Held, 1), (Unknown, 1)]
    );
}

#[test]
fn an_environment_forges_no_record() {
    let text = "Job Id: 1.s\n    Job_Owner = a@b\n    job_state = Q\n    Variable_List = A=\\\n\\\nJob Id: 2.s\\\n    job_state = R\\\n    comment = Can Never Run\n\n";
    let jobs = listed(text.as_bytes(), Format::Text, Flavour::Torque).unwrap();
    assert_eq!(
        (jobs.len(), jobs[0].state, jobs[0].wait),
        (1, Pending, None)
    );
}

#[test]
fn tables_and_half_documents_are_no_empty_queue() {
    let (table, xml) = (
        sample("torque-6.1.3/qstat.txt"),
        sample("torque-6.1.3/qstat-x-t.xml"),
    );
    for (bytes, format) in [
        (&table[..], Format::Text),
        (&table, Format::Xml),
        (&xml[..xml.len() / 2], Format::Xml),
    ] {
        assert_eq!(listed(bytes, format, Flavour::Torque), None);
    }
}

#[test]
fn torque_nodes_count_gpus_from_their_jobs() {
    let mut nodes = nodes::parse_torque(&sample("torque-6.1.3/pbsnodes-a.txt"))
        .unwrap()
        .value;
    nodes[5].count_gpus(&HashMap::default());
    assert_eq!(nodes[5].node.gpus_used(), None);
    let held = torque("qstat-x-t.xml")
        .into_iter()
        .map(|job| (job.id, job.placements))
        .collect();
    nodes.iter_mut().for_each(|node| node.count_gpus(&held));
    let seen: Vec<_> = nodes
        .iter()
        .map(|node| {
            (
                node.node.state,
                node.node.cpus_used.unwrap(),
                node.node.gpus_used().unwrap(),
                node.node.gpus_total(),
            )
        })
        .collect();
    use NodeState::*;
    assert_eq!(
        seen,
        [
            (Full, 36, 0, 0),
            (Mixed, 8, 0, 0),
            (Draining, 2, 0, 0),
            (Down, 0, 0, 0),
            (Down, 0, 0, 0),
            (Mixed, 27, 3, 4),
            (Mixed, 18, 2, 4),
            (Idle, 0, 0, 8)
        ]
    );
}

#[test]
fn slots_and_gpu_status_of_a_torque_node() {
    let text = "n1\n     state = free\n     np = 36\n     jobs = 15,21-22,24/81.srv\n     gpus = 2\n     gpu_status = \
        gpu[1]=gpu_product_name=P100;gpu_state=Unallocated;gpu_utilization=38%,gpu[0]=gpu_state=Exclusive;gpu_memory_used=485 MB,driver_ver=1\n";
    let node = nodes::parse_torque(text.as_bytes())
        .unwrap()
        .value
        .remove(0)
        .node;
    assert_eq!(
        (
            node.cpus_used,
            &node.gpus[0].devices[..],
            node.telemetry[0].load,
            node.telemetry[1].memory_used
        ),
        (Some(4), &[0][..], Some(38), Some(485 << 20))
    );
}

#[test]
fn vnodes_are_grouped_by_host() {
    let nodes = nodes::parse_vnodes(&sample("openpbs-23.06.06/pbsnodes-av.txt"), "ngpus")
        .unwrap()
        .value;
    let seen = |name: &str| {
        nodes
            .iter()
            .find(|node| node.name == name)
            .map(|node| {
                (
                    node.state,
                    node.cpus_used.unwrap(),
                    node.cpus_total.unwrap(),
                    node.gpus_used().unwrap(),
                )
            })
            .unwrap()
    };
    use NodeState::*;
    assert_eq!(nodes.len(), 8);
    assert_eq!(
        ["cn001", "cn002", "cn003", "cn005", "gpu02", "gpu03"].map(seen),
        [
            (Full, 16, 16, 0),
            (Mixed, 8, 16, 0),
            (Draining, 2, 16, 0),
            (Down, 0, 16, 0),
            (Mixed, 20, 32, 3),
            (Full, 2, 32, 1)
        ]
    );
    let two_slots = nodes::parse_vnodes(
        b"n\n     state = free\n     jobs = 81.srv/0, 81.srv/1\n     resources_assigned.ncpus = 2\n",
        "ngpus",
    );
    assert_eq!(two_slots.unwrap().value[0].cpus_used, Some(2));
}

#[test]
fn queue_limits() {
    let limits = |name: &str, user| {
        queues::parse(&sample(name), user)
            .unwrap()
            .value
            .iter()
            .map(|queue| {
                (
                    queue.open,
                    queue.time_limit.map(|limit| limit / 3600),
                    queue.my_job_limit,
                    queue.my_running_limit,
                )
            })
            .collect::<Vec<_>>()
    };
    let torque = limits("torque-6.1.3/qstat-f-Q.txt", "labuser1");
    assert_eq!(
        (torque.len(), torque[0], torque[3]),
        (
            6,
            (true, Some(1), Some(200), None),
            (true, Some(168), Some(3), Some(1))
        )
    );
    let open = |user| limits("openpbs-23.06.06/qstat-f-Q.txt", user);
    assert_eq!(
        (
            open("labuser1")[0].2,
            open("labuser3")[0].2,
            open("labuser1")[1].3
        ),
        (Some(50), Some(5), Some(1))
    );
}

#[test]
fn a_maintenance_reservation() {
    let text = "Resv ID: M7.srv\nReserve_Name = NULL\nreserve_start = Fri Dec 25 17:21:02 2026\nresv_nodes = (a:ncpus=1)+(g[0]:ncpus=1)\nAuthorized_Users = root@srv\n";
    let found = queues::reservations(text.as_bytes(), "ana").remove(0);
    assert_eq!(
        (
            found.name.as_str(),
            found.nodes.as_str(),
            found.start,
            found.maintenance,
            found.mine
        ),
        ("M7.srv", "a,g", Some(1_798_219_262), true, false)
    );
}

#[test]
fn moab_tells_blocked_jobs_and_balances() {
    let mut jobs = torque("qstat-x-t.xml");
    moab::mark(
        "eligible jobs---\n50014 u Idle 1\nblocked jobs---\nJOBID USERNAME STATE\n\n50009 u Deferred 1\n50010 u SystemHold 1\n",
        &mut jobs,
    );
    assert_eq!(
        ["50009", "50010", "50014"].map(|id| find(&jobs, id).situation()),
        [
            "blocked: Moab Deferred",
            "held by an administrator",
            "queued"
        ]
    );
    let table =
        "Id Name     Available\n-- -------- ---------\n7                 12\n8  my lab       3.5\n";
    assert_eq!(
        moab::balances(table),
        [("7".into(), 12.0), ("my lab".into(), 3.5)]
    );
}

#[test]
fn details_decode_paths_and_hide_the_environment() {
    let (jobs, bytes) = (
        open("qstat-f-w-t.txt"),
        record::undo_carets(&sample("openpbs-23.06.06/qstat-f-w-t.txt")),
    );
    let text = String::from_utf8_lossy(&bytes);
    let record = |id: &str| {
        record::Record::from_text(
            text.split("\n\n")
                .find(|record| record.starts_with(&format!("Job Id: {id}.")))
                .unwrap(),
        )
    };
    let details = |id| details::parse(&record(id), find(&jobs, id), Flavour::Open);
    assert!(
        details("22")
            .directory
            .unwrap()
            .starts_with("/home/labuser1/projects/données & résultats, 2026/")
    );
    assert_eq!(
        details("8[5]").logs.unwrap().stdout,
        "/home/labuser1/logs/sweep.5.out"
    );
    assert_eq!(
        details("14").dependencies,
        ["3.pbs01", "4.pbs01"].map(|id| Dependency {
            condition: "afterok".into(),
            id: id.into(),
            must_succeed: true
        })
    );
    assert!(
        record("24").without_secrets().contains("job_state = Q")
            && !record("24").without_secrets().contains("PBS_O_")
    );
}

#[test]
fn ids() {
    for id in ["all", "", "-p", "8[1-3].s", "8[.s", "8.s;id", "8.", "8 9"] {
        assert_eq!(actions::target(id), None, "{id}");
    }
    assert_eq!(
        actions::command(Action::Cancel, &actions::target("8[].s").unwrap()).unwrap(),
        "qdel '8[].s'"
    );
}

#[test]
fn a_bad_record_is_counted_and_a_wrappers_lines_are_not() {
    let listings = [
        ("torque-6.1.3/qstat-x-t.xml", Format::Xml, Flavour::Torque),
        (
            "openpbs-23.06.06/qstat-f-w-t.txt",
            Format::Text,
            Flavour::Open,
        ),
    ];
    for (file, format, flavour) in listings {
        let good = String::from_utf8_lossy(&sample(file)).into_owned();
        let read = |text: &str| {
            let mut listing = Listing::new(format, flavour, "ngpus");
            listing.push(text.as_bytes());
            listing.finish().unwrap()
        };
        assert_eq!(
            read(&good.replacen("Job_Owner", "what", 1)).gaps.unparsed,
            1,
            "{file}"
        );
        assert_eq!(
            read(&format!("News: none\n{good}Goodbye\n")),
            read(&good),
            "{file}"
        );
    }

    let good = String::from_utf8_lossy(&sample("openpbs-23.06.06/pbsnodes-av.txt")).into_owned();
    let read = |text: &str| nodes::parse_vnodes(text.as_bytes(), "ngpus").unwrap();
    assert_eq!(
        read(&good.replacen(" state =", " what =", 1)).gaps.unparsed,
        1
    );
    assert_eq!(read(&format!("News\n{good}")), read(&good));
}
