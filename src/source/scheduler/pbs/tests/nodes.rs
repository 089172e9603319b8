use super::*;
use crate::{
    model::NodeState::*,
    source::scheduler::pbs::nodes::{TorqueNode, parse_torque, parse_vnodes},
};
use foldhash::HashMap;

#[test]
fn torque_nodes_count_gpus_from_their_jobs() {
    let listing = torque_sample("pbsnodes-a.txt");
    let mut nodes = parse_torque(&listing).unwrap().value;

    nodes[5].count_gpus(&HashMap::default());
    assert_eq!(nodes[5].node.gpus_used(), None);

    let placements_by_job = torque_jobs("qstat-x-t.xml")
        .into_iter()
        .map(|job| (job.id, job.placements))
        .collect();
    for node in &mut nodes {
        node.count_gpus(&placements_by_job);
    }

    let expected = [
        (Full, 36, 0, 0),
        (Mixed, 8, 0, 0),
        (Draining, 2, 0, 0),
        (Down, 0, 0, 0),
        (Down, 0, 0, 0),
        (Mixed, 27, 3, 4),
        (Mixed, 18, 2, 4),
        (Idle, 0, 0, 8),
    ];
    assert_eq!(nodes.len(), expected.len());

    for (TorqueNode { node, .. }, row) in nodes.iter().zip(expected) {
        let (state, cpus_used, gpus_used, gpus_total) = row;
        assert_eq!(node.state, state, "{}", node.name);
        assert_eq!(node.cpus_used, Some(cpus_used), "{}", node.name);
        assert_eq!(node.gpus_used(), Some(gpus_used), "{}", node.name);
        assert_eq!(node.gpus_total(), gpus_total, "{}", node.name);
    }
}

#[test]
fn slots_and_gpu_status_of_a_torque_node() {
    let text = concat!(
        "n1\n",
        "     state = free\n",
        "     np = 36\n",
        "     jobs = 15,21-22,24/81.srv\n",
        "     gpus = 2\n",
        "     gpu_status = ",
        "gpu[1]=gpu_product_name=P100;gpu_state=Unallocated;gpu_utilization=38%,",
        "gpu[0]=gpu_state=Exclusive;gpu_memory_used=485 MB,driver_ver=1\n",
    );

    let nodes = parse_torque(text.as_bytes()).unwrap().value;

    let node = &nodes[0].node;
    assert_eq!(node.cpus_used, Some(4));
    assert_eq!(node.gpus[0].devices, [0]);
    assert_eq!(node.telemetry[0].load, Some(38));
    assert_eq!(node.telemetry[1].memory_used, Some(485 << 20));
}

#[test]
fn vnodes_are_grouped_by_host() {
    let listing = openpbs_sample("pbsnodes-av.txt");
    let nodes = parse_vnodes(&listing, "ngpus").unwrap().value;
    assert_eq!(nodes.len(), 8);

    for (name, state, cpus_used, cpus_total, gpus_used) in [
        ("cn001", Full, 16, 16, 0),
        ("cn002", Mixed, 8, 16, 0),
        ("cn003", Draining, 2, 16, 0),
        ("cn005", Down, 0, 16, 0),
        ("gpu02", Mixed, 20, 32, 3),
        ("gpu03", Full, 2, 32, 1),
    ] {
        let node = nodes.iter().find(|node| node.name == name).unwrap();
        assert_eq!(node.state, state, "{name}");
        assert_eq!(node.cpus_used, Some(cpus_used), "{name}");
        assert_eq!(node.cpus_total, Some(cpus_total), "{name}");
        assert_eq!(node.gpus_used(), Some(gpus_used), "{name}");
    }
}

#[test]
fn a_job_on_two_slots_of_a_vnode_uses_two_cpus() {
    let text = concat!(
        "n\n",
        "     state = free\n",
        "     jobs = 81.srv/0, 81.srv/1\n",
        "     resources_assigned.ncpus = 2\n",
    );

    let nodes = parse_vnodes(text.as_bytes(), "ngpus").unwrap().value;

    assert_eq!(nodes[0].cpus_used, Some(2));
}

#[test]
fn a_bad_vnode_is_counted_and_a_wrappers_line_is_not() {
    let bytes = openpbs_sample("pbsnodes-av.txt");
    let good = String::from_utf8_lossy(&bytes);
    let read = |text: &str| parse_vnodes(text.as_bytes(), "ngpus").unwrap();

    let one_bad = good.replacen(" state =", " what =", 1);
    assert_eq!(read(&one_bad).gaps.unparsed, 1);
    assert_eq!(read(&format!("News\n{good}")), read(&good));
}
